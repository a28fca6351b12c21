"""The report's sections on the detections in an image, the live stream and a video file."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import altair as alt
import msgspec
import numpy as np
import pandas as pd

from prlib.imaging import downscale_image
from prlib.locales import Language, translate
from prlib.report.document import Analysis, Block, Figure, Heading, Paragraph, Table
from prlib.vision import DetectorSettings
from prlib.vision.effects.boxes import get_track_colour
from prlib.vision.live import FrameRate
from prlib.vision.scene import Look, Scene
from prlib.vision.training.settings import TrainingSettings
from prlib.vision.video import AnnotatedVideo
from prlib.vision.video.track_table import summarise_tracks

FIGURE_MAX_SIDE_PIXELS = 1600
MAX_CHART_TRACKS = 20
MAX_TABULATED_BOX_COUNT = 10


def build_detection_section(image: np.ndarray, scene: Scene, look: Look) -> list[Block]:
    """Build the annotated image and the table of its boxes.

    Args:
        image: The grey or BGR input image.
        scene: The faces in `image`.
        look: The rendering options, which include the language.

    Returns:
        A heading, a figure, a table and the place for the analysis.
    """
    t = partial(translate, look.language)
    faces = scene.faces
    rows = pd.DataFrame(faces.boxes, columns=_get_box_columns(look.language))
    rows.insert(0, t("camera.column.face"), faces.ids)
    rows[t("camera.column.angle")] = faces.angles.round(1)
    if scene.names is not None and not look.is_anonymising:
        rows[t("camera.column.name")] = scene.get_name_labels(look.language)

    height, width = image.shape[:2]
    caption = t("camera.report.image_caption", count=len(faces), width=width, height=height)
    annotated_image = downscale_image(
        scene.draw(image, look), FIGURE_MAX_SIDE_PIXELS, interpolation="area"
    )
    return [
        Heading(t("camera.report.detections_heading")),
        Figure("faces", caption, annotated_image),
        Table(
            "faces",
            t("camera.report.boxes_caption"),
            rows,
            personal_columns=(t("camera.column.name"),),
        ),
        Analysis("camera.detections"),
    ]


def build_comparison_section(image: np.ndarray, scene: Scene, look: Look) -> list[Block]:
    """Build the image with the `compared_boxes` of `scene`, and the table of them."""
    t = partial(translate, look.language)
    assert scene.compared_boxes is not None
    custom, opencv = scene.compared_boxes
    rows = pd.DataFrame(
        [
            [t(f"boosting.detector.{name}"), *box]
            for name, detections in (("custom", custom), ("opencv", opencv))
            for box in detections.boxes[:MAX_TABULATED_BOX_COUNT].tolist()
        ],
        columns=[t("boosting.column.detector"), *_get_box_columns(look.language)],
    )
    caption = t(
        "boosting.report.comparison_caption", custom_count=len(custom), opencv_count=len(opencv)
    )
    drawing = scene.draw(image, replace(look, boxes=True))
    table_caption = t("boosting.report.boxes_caption", limit=MAX_TABULATED_BOX_COUNT)
    return [
        Heading(t("boosting.report.heading")),
        Figure(
            "comparison",
            caption,
            downscale_image(drawing, FIGURE_MAX_SIDE_PIXELS, interpolation="area"),
        ),
        Table("compared-boxes", table_caption, rows),
    ]


def build_frame_rate_section(
    frame_rates: Mapping[DetectorSettings, FrameRate],
    report_settings: DetectorSettings,
    language: Language,
) -> list[Block]:
    """Build the table of the live stream's frame rates.

    Args:
        frame_rates: The frame rate under each measured setting.
        report_settings: The settings that the report lists. So that the table fits the page, a
            setting that has this value in every row gets no column, except the baseline toggle.
        language: The report's language.

    Returns:
        A heading, a table and the place for the analysis.
    """
    t = partial(translate, language)
    rows = [
        format_detector_settings(settings, language)
        | {
            t("camera.column.frame_rate"): round(rate.frames_per_second, 1),
            t("camera.column.frame_time"): round(rate.milliseconds_per_frame, 1),
        }
        for settings, rate in frame_rates.items()
    ]
    constant_columns = [
        label
        for label, value in format_detector_settings(report_settings, language).items()
        if label != t("camera.baseline.label") and all(row[label] == value for row in rows)
    ]
    table = pd.DataFrame(rows).drop(columns=constant_columns)
    return [
        Heading(t("camera.report.stream_heading")),
        Table("frame-rates", t("camera.report.frame_rates_caption"), table, is_reproducible=False),
        Analysis("camera.stream"),
    ]


def build_video_section(video: AnnotatedVideo, language: Language) -> list[Block]:
    """Build the summary of an annotated video.

    Args:
        video: The result of `annotate_video`.
        language: The report's language.

    Returns:
        A heading and a paragraph, followed by a timeline and a table if there is any track.
    """
    t = partial(translate, language)
    tracks = summarise_tracks(video.tracks)
    blocks: list[Block] = [
        Heading(t("camera.report.video_heading")),
        Paragraph(
            t("camera.video.summary", frame_count=video.frame_count, track_count=len(tracks))
        ),
    ]
    if tracks.empty:
        return blocks
    timeline = _create_timeline_chart(tracks.nlargest(MAX_CHART_TRACKS, "frames"), language)
    rows = tracks.rename(columns=lambda column: t(f"camera.column.{column}"))
    return [
        *blocks,
        Figure("tracks", t("camera.report.timeline_caption", limit=MAX_CHART_TRACKS), timeline),
        Table(
            "tracks",
            t("camera.report.tracks_caption"),
            rows,
            is_reproducible=False,
            personal_columns=(t("camera.column.name"),),
        ),
        Analysis("camera.video"),
    ]


def format_detector_settings(settings: DetectorSettings, language: Language) -> dict[str, str]:
    """Format the detector's settings for a table.

    Args:
        settings: The settings.
        language: The report's language.

    Returns:
        Each value as text, keyed by the label of its control on the page.
    """
    t = partial(translate, language)
    toggle_labels = {True: t("camera.value.on"), False: t("camera.value.off")}
    return {
        t("camera.baseline.label"): toggle_labels[settings.plain],
        t("camera.cascade.label"): settings.cascade,
        t("camera.scale_step.label"): str(settings.scale_step),
        t("camera.neighbours.label"): str(settings.neighbours),
        t("camera.smallest_face.label"): str(settings.smallest_face or t("camera.value.automatic")),
        t("camera.equalise.label"): toggle_labels[settings.equalise],
    }


def format_training_settings(settings: TrainingSettings, language: Language) -> dict[str, str]:
    """Format the parameters of a training, keyed by the labels of their controls on the page."""
    t = partial(translate, language)
    values = msgspec.structs.asdict(settings) | {
        "variant": t(f"camera.variant.{settings.variant}"),
        "mirror": t("camera.value.on" if settings.mirror else "camera.value.off"),
    }
    return {t(f"camera.{name}.label"): str(value) for name, value in values.items()}


def _get_box_columns(language: Language) -> list[str]:
    return [
        "x",
        "y",
        *(translate(language, f"camera.column.{name}") for name in ("width", "height")),
    ]


def _create_timeline_chart(tracks: pd.DataFrame, language: Language) -> alt.Chart:
    """Create a bar from each track's first to its last timestamp, in the colour of its box."""
    return (
        alt.Chart(tracks.assign(colour=tracks["track"].map(get_track_colour)))
        .mark_bar(cornerRadius=3)
        .encode(
            alt.X("first:Q", title=translate(language, "camera.column.time")),
            alt.X2("last"),
            alt.Y("track:O", title=translate(language, "camera.column.track")),
            alt.Color("colour:N", scale=None),
        )
    )
