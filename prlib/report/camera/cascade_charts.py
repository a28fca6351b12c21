"""The charts of the "How it works" section."""

from collections.abc import Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd

from prlib.locales import Language, translate
from prlib.palette import COLOURS
from prlib.vision.explanation import CascadeExplanation

BLUE, ORANGE, GREEN = COLOURS[:3]
CHART_HEIGHT_PIXELS = 260
GREY_LEVEL_COUNT = 256
GREY_LEVELS_PER_BIN = 8


def create_histogram_chart(images: Mapping[str, np.ndarray], language: Language) -> alt.Chart:
    """Overlay the grey-level histograms of two images.

    Args:
        images: ``uint8`` greyscale images by legend label.
        language: The language of the axis titles.

    Returns:
        A step area chart of the fraction of pixels in each bin.
    """
    rows = pd.concat(_tabulate_histogram(label, image) for label, image in images.items())
    level_scale = alt.Scale(domain=[0, GREY_LEVEL_COUNT], nice=False)
    colour_scale = alt.Scale(domain=list(images), range=[BLUE, ORANGE])
    x_title = translate(language, "detection.axis.grey_level")
    y_title = translate(language, "detection.axis.pixel_fraction")
    return (
        alt.Chart(rows, width="container", height=CHART_HEIGHT_PIXELS)
        .mark_area(interpolate="step-after", fillOpacity=0.45)
        .encode(
            alt.X("level:Q", title=x_title, scale=level_scale),
            alt.Y("fraction:Q", title=y_title).stack(None).axis(format="%"),
            alt.Color("image:N", title=None, scale=colour_scale).legend(orient="top"),
        )
    )


def create_level_window_chart(explanation: CascadeExplanation, language: Language) -> alt.Chart:
    """Chart the number of evaluated windows on each pyramid level.

    Args:
        explanation: The result of `explain`.
        language: The language of the axis titles.

    Returns:
        A bar chart by face size, in which the level of the best window is green.
    """
    face_sizes = np.array([level.face_size for level in explanation.levels])
    window_counts = [level.count_survivors(0) for level in explanation.levels]
    best_window = explanation.best_window
    best_face_size = best_window.level.face_size if best_window else 0
    colours = np.where(face_sizes == best_face_size, GREEN, BLUE)
    return _create_bar_chart(
        pd.DataFrame({"x": face_sizes, "y": window_counts, "colour": colours}),
        x_title=translate(language, "detection.axis.face_size"),
        y_title=translate(language, "detection.axis.window_count"),
        y_scale=alt.Scale(),
        y_axis=alt.Axis(),
    )


def create_survivor_chart(
    explanation: CascadeExplanation, highlighted_stages: Sequence[int], language: Language
) -> alt.Chart:
    """Chart the number of windows that remain after each stage.

    Args:
        explanation: The result of `explain`.
        highlighted_stages: 1-based numbers of the stages whose bars are orange.
        language: The language of the axis titles.

    Returns:
        A bar chart on a symmetric logarithmic scale, which can also show a count of 0.
    """
    survivor_counts = explanation.survivor_counts
    stage_numbers = np.arange(len(survivor_counts))
    colours = np.where(np.isin(stage_numbers, highlighted_stages), ORANGE, BLUE)
    digit_count = len(str(survivor_counts[0]))
    ticks = [0, *(10**exponent for exponent in range(1, digit_count))]
    return _create_bar_chart(
        pd.DataFrame({"x": stage_numbers, "y": survivor_counts, "colour": colours}),
        x_title=translate(language, "detection.axis.stage"),
        y_title=translate(language, "detection.axis.passed_count"),
        y_scale=alt.Scale(type="symlog", nice=False),
        y_axis=alt.Axis(values=ticks),
    )


def _tabulate_histogram(label: str, image: np.ndarray) -> pd.DataFrame:
    """Return one row per bin edge. The last bin's value is repeated to complete its step."""
    bin_edges = np.arange(0, GREY_LEVEL_COUNT + 1, GREY_LEVELS_PER_BIN)
    counts, _ = np.histogram(image, len(bin_edges) - 1, (0, GREY_LEVEL_COUNT))
    fractions = np.append(counts, counts[-1]) / image.size
    return pd.DataFrame({"image": label, "level": bin_edges, "fraction": fractions})


def _create_bar_chart(
    rows: pd.DataFrame, *, x_title: str, y_title: str, y_scale: alt.Scale, y_axis: alt.Axis
) -> alt.Chart:
    """Create a bar chart from the columns ``x``, ``y`` and ``colour``."""
    return (
        alt.Chart(rows, width="container", height=CHART_HEIGHT_PIXELS)
        .mark_bar()
        .encode(
            alt.X("x:O", title=x_title).axis(labelAngle=0, labelOverlap=True, labelSeparation=4),
            alt.Y("y:Q", title=y_title, scale=y_scale, axis=y_axis),
            alt.Color("colour:N", scale=None),
            tooltip=[
                alt.Tooltip("x:O", title=x_title),
                alt.Tooltip("y:Q", title=y_title, format=","),
            ],
        )
    )
