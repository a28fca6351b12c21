"""Assembly of the camera lab's report."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from prlib.locales import Language, Message, translate
from prlib.report.document import Analysis, Block, Figure, Paragraph, Report
from prlib.vision import CameraExperiment
from prlib.vision.scene import Look
from prlib.vision.training.records import TrainedCascade

if TYPE_CHECKING:
    from prlib.experiments.camera import CameraResults


def build_report(
    experiment: CameraExperiment, results: CameraResults, language: Language
) -> Report:
    """Build the report: the detections, the cascade's steps, and whatever else the user has run.

    Args:
        experiment: The settings that produced `results`.
        results: The results to present.
        language: The report's language.

    Returns:
        The report. Under an anonymising effect it omits every figure that could show a face.
    """
    # Imported here because the page imports this package at start-up, and Altair is slow to load.
    from prlib.report.camera import result_sections
    from prlib.report.camera.cascade_section import build_cascade_section
    from prlib.report.camera.probe_section import build_probe_section

    t = partial(translate, language)
    look = Look(experiment.effect, experiment.boxes, language)
    blocks = result_sections.build_detection_section(results.image, results.scene, look)
    step_blocks = [
        *build_cascade_section(results.explanation, language),
        *build_probe_section(experiment, results.explanation, results.cascade, language),
    ]
    blocks += [*_omit_images(step_blocks, look), Analysis("camera.cascade")]
    if results.frame_rates:
        blocks += result_sections.build_frame_rate_section(
            results.frame_rates, experiment.settings, language
        )
    if results.video:
        blocks += result_sections.build_video_section(results.video, language)
    blocks += _build_training_sections(experiment, results, look)

    settings = result_sections.format_detector_settings(experiment.settings, language)
    settings[t("camera.effect.label")] = t(f"camera.effect.{experiment.effect}")
    if experiment.training:
        settings |= result_sections.format_training_settings(experiment.training.settings, language)
    credits = [t("camera.credit.cascade")]
    if experiment.digest is None:
        credits.append(t("camera.credit.sample"))
    topics = ["camera.detection", "camera.adaboost", "camera.cascade_training"]
    if results.frame_rates or results.video:
        topics.append("camera.tracking")
    if experiment.scores:
        topics.append("camera.scoring")
    dataset_name = t("camera.report.own_image" if experiment.digest else "camera.report.sample")
    return Report(
        t("app.camera.title"),
        language,
        blocks,
        settings,
        credits,
        topics=topics,
        dataset_name=dataset_name,
    )


def rerun(
    experiment: CameraExperiment,
    image: np.ndarray | None,
    language: Language,
    progress: Callable[[float, Message], object] | None = None,
) -> Report:
    """Run a saved experiment and build its report.

    Args:
        experiment: The saved settings.
        image: The image that the experiment was made with, or None for the sample image.
        language: The report's language.
        progress: Receives the progress of a training on generated samples, which is repeated.

    Returns:
        The report.

    Raises:
        InputError: If `image` is missing or is not the experiment's image.
    """
    from prlib.experiments.camera import run_camera_experiment

    return build_report(experiment, run_camera_experiment(experiment, image, progress), language)


def _build_training_sections(
    experiment: CameraExperiment, results: CameraResults, look: Look
) -> list[Block]:
    """Build the rounds, the stages, the boxes and the scores of the user's cascade, if any."""
    from prlib.report.camera import boosting_section, result_sections, score_section

    language, cascade = look.language, results.cascade
    trained = cascade if isinstance(cascade, TrainedCascade) else None
    blocks: list[Block] = []
    if trained:
        blocks += boosting_section.build_boosting_section(
            trained, experiment.boosting_round, language
        )
    if experiment.training:
        blocks += boosting_section.build_stage_section(
            experiment.training, trained, experiment.boosting_round[0], language
        )
    blocks = _omit_images(blocks, look)
    if cascade:
        scene = results.scene.compare_cascade(results.image, cascade, experiment.settings)
        blocks += result_sections.build_comparison_section(results.image, scene, look)
    if experiment.scores:
        score_blocks = score_section.build_score_section(
            experiment.scores, results.scores, language
        )
        blocks += _omit_images(score_blocks, look)
    return blocks


def _omit_images(blocks: list[Block], look: Look) -> list[Block]:
    """Under an anonymising effect, replace the images among `blocks` by one notice."""
    kept_blocks: list[Block] = [
        block
        for block in blocks
        if not (isinstance(block, Figure) and isinstance(block.content, np.ndarray))
    ]
    if not look.is_anonymising or len(kept_blocks) == len(blocks):
        return blocks
    kept_blocks.insert(1, Paragraph(translate(look.language, "camera.report.figures_omitted")))
    return kept_blocks
