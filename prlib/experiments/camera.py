"""Running a camera experiment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from prlib.errors import InputError
from prlib.vision import CameraExperiment, DetectorSettings, FaceDetector
from prlib.vision.detection.cascade_files import read_cascade
from prlib.vision.detection.haar_cascade import HaarCascade
from prlib.vision.experiment import compute_image_digest
from prlib.vision.explanation import CascadeExplanation, explain
from prlib.vision.live import FrameRate
from prlib.vision.sample import sample_photo
from prlib.vision.scene import Scene
from prlib.vision.training.cascade import ProgressCallback, repeat_training
from prlib.vision.training.positives import generate_face_patches

if TYPE_CHECKING:
    from prlib.vision.scoring.detector_score import DetectorScore
    from prlib.vision.video import AnnotatedVideo

_DIGEST_PREFIX_LENGTH = 12


@dataclass(frozen=True)
class CameraResults:
    """The results of the camera lab.

    Attributes:
        image: The grey or BGR input image.
        scene: The faces in `image`.
        explanation: The intermediate results of the cascade on `image`.
        frame_rates: The live stream's frame rate under each measured detector setting.
        video: The annotated video file, if any.
        cascade: The trained or uploaded cascade. Only a `TrainedCascade` has records of training.
        scores: Each detector's curve and errors on annotated photos, by `SavedScore.detector`.
    """

    image: np.ndarray
    scene: Scene
    explanation: CascadeExplanation
    frame_rates: Mapping[DetectorSettings, FrameRate]
    video: AnnotatedVideo | None
    cascade: HaarCascade | None = None
    scores: Mapping[str, DetectorScore] = field(default_factory=dict)


def run_camera_experiment(
    experiment: CameraExperiment,
    image: np.ndarray | None = None,
    progress: ProgressCallback | None = None,
) -> CameraResults:
    """Detect the faces in an experiment's image, and restore its cascade.

    A cascade from generated samples is trained again, which restores its records. Any other is
    read from the experiment, as is one that this machine does not reproduce exactly.

    Args:
        experiment: The saved settings.
        image: The grey or BGR image that the experiment was made with. Optional for the sample.
        progress: See `train_cascade`.

    Returns:
        The results, without names, frame rates or a video, which an experiment does not store.

    Raises:
        InputError: If `image` is missing or not the experiment's, or a box or the cascade is
            invalid.
    """
    image = _resolve_image(experiment, image)
    scene = Scene(FaceDetector(experiment.settings).detect(image))
    if experiment.added_boxes or experiment.removed_boxes:
        scene = scene.edit_regions(image, experiment.added_boxes, experiment.removed_boxes)
    cascade = _restore_cascade(experiment, progress)
    return create_camera_results(experiment, image, scene, cascade=cascade)


def create_camera_results(
    experiment: CameraExperiment,
    image: np.ndarray,
    scene: Scene,
    frame_rates: Mapping[DetectorSettings, FrameRate] | None = None,
    video: AnnotatedVideo | None = None,
    cascade: HaarCascade | None = None,
    scores: Mapping[str, DetectorScore] | None = None,
) -> CameraResults:
    """Combine existing results with a trace of the cascade on the image.

    Args:
        experiment: The settings that produced `scene`.
        image: The grey or BGR input image.
        scene: The faces in `image`.
        frame_rates: The live stream's measurements. They are copied, as the stream may add more.
        video: The annotated video file, if any.
        cascade: The trained or uploaded cascade, if any.
        scores: The detectors' scores on annotated photos, if any.

    Returns:
        Everything that the report presents.
    """
    frame_rates = dict(frame_rates or {})
    explanation = explain(image, experiment.settings)
    return CameraResults(image, scene, explanation, frame_rates, video, cascade, dict(scores or {}))


def _restore_cascade(
    experiment: CameraExperiment, progress: ProgressCallback | None
) -> HaarCascade | None:
    if experiment.cascade_xml is None:
        return None
    saved = read_cascade(experiment.cascade_xml, "cascade_xml")
    run = experiment.training
    if run and run.uses_generated_samples:
        retrained = repeat_training(run, generate_face_patches(), progress=progress)
        if retrained.to_xml() == experiment.cascade_xml:
            return retrained
    return saved


def _resolve_image(experiment: CameraExperiment, image: np.ndarray | None) -> np.ndarray:
    if experiment.digest is None:
        sample = sample_photo()
        if image is not None and not np.array_equal(image, sample):
            raise InputError("camera.error.image_not_sample")
        return sample
    if image is None:
        raise InputError("camera.error.image_required")
    digest = compute_image_digest(image)
    if digest != experiment.digest:
        raise InputError(
            "camera.error.digest_mismatch",
            expected=experiment.digest[:_DIGEST_PREFIX_LENGTH],
            actual=digest[:_DIGEST_PREFIX_LENGTH],
        )
    return image
