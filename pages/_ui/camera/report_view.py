"""The export bar, whose report analyses the still image."""

import streamlit as st

from pages._ui.camera.session import FRAME_FILE_NAME, CameraSession
from pages._ui.camera.still_view import format_image_source
from pages._ui.common.export_bar import render_export_bar
from pages._ui.common.i18n import get_language, t
from prlib.locales import Language, join_sentences
from prlib.report.camera import build_report
from prlib.report.camera.code_snippet import generate_image_code, generate_video_code
from prlib.report.document import Report


def render_report_bar(session: CameraSession) -> None:
    """Render the export bar for the current still image and settings."""
    experiment, still_image, language = session.experiment, session.still_image, get_language()
    renderer = session.create_still_renderer()
    frame_rates, video = session.frame_rates.copy(), session.annotated_video

    cascade = session.training.cascade
    scores = session.training.scoring.get_scores(cascade, session.settings)

    def build_current_report(language: Language) -> Report:
        from prlib.experiments.camera import create_camera_results

        image, scene = still_image.pixels, renderer.get_scene()
        results = create_camera_results(
            experiment, image, scene, frame_rates, video, cascade=cascade, scores=scores
        )
        return build_report(experiment, results, language)

    generate_code = generate_video_code if session.source.is_video else generate_image_code
    code_snippet = generate_code(
        experiment,
        still_image.file_name or FRAME_FILE_NAME,
        session.annotation_inputs.edits,
        session.training.get_file_names(),
    )
    render_export_bar(
        experiment,
        build_current_report,
        code_snippet,
        session.restore_experiment,
        still_image.pixels,
    )
    if session.camera:
        sentences = [t("camera.explanation.uses_still_image"), format_image_source(still_image)]
        st.caption(join_sentences(sentences, language))
