"""One run of `train_cascade` in the background, whose finished stages outlive a cancellation."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from prlib.jobs import Job
from prlib.locales import Message
from prlib.report.camera.training_code import FileNames
from prlib.vision import CameraExperiment
from prlib.vision.detection.haar_cascade import HaarCascade
from prlib.vision.training.records import TrainedCascade
from prlib.vision.training.settings import (
    BackgroundSource,
    PositiveSource,
    TrainingRun,
    TrainingSettings,
)


class CustomCascade(NamedTuple):
    """A trained or uploaded cascade.

    Attributes:
        cascade: The cascade. A `TrainedCascade` also has its rounds and some of its samples.
        record: An experiment with its XML and, if it was trained, the record of the training.
        file_names: How the code snippet reads the samples, or the uploaded XML file.
    """

    cascade: HaarCascade
    record: CameraExperiment
    file_names: FileNames = FileNames()


@dataclass(frozen=True, eq=False)
class TrainingInputs:
    """The settings and the samples of a training.

    Attributes:
        settings: The parameters.
        positive_source: Where the positives come from.
        background_source: Where the backgrounds come from.
        positives: Patches, or the uncropped images of a face set. None to generate them.
        backgrounds: Images without the object. None to generate them.
        negatives: Patches without the object, if any.
        file_names: How the code snippet reads the samples.
    """

    settings: TrainingSettings
    positive_source: PositiveSource = "generated"
    background_source: BackgroundSource = "generated"
    positives: np.ndarray | None = None
    backgrounds: list[np.ndarray] | None = None
    negatives: np.ndarray | None = None
    file_names: FileNames = field(default_factory=FileNames)


class TrainingJob:
    """Starts to train on `inputs`.

    Args:
        inputs: The settings and the samples.
        replayed_run: An opened experiment's training, whose rounds are only computed again.

    Attributes:
        is_replay: Whether there is a `replayed_run`.
        job: Has the progress and any error.
        partial_cascade: The stages that have finished so far, if any.
        is_collected: Whether `take_result` has been called.
    """

    def __init__(self, inputs: TrainingInputs, *, replayed_run: TrainingRun | None = None) -> None:
        self.is_replay = replayed_run is not None
        self._replayed_run = replayed_run
        self.partial_cascade: TrainedCascade | None = None
        self.is_collected = False
        self._sources = (inputs.positive_source, inputs.background_source)
        self._file_names = inputs.file_names
        self.job = Job(lambda job: self._train_cascade(job, inputs))

    def take_result(self) -> CustomCascade | None:
        """Return the ended job's cascade, or None if no stage has finished."""
        self.is_collected = True
        partial = self.partial_cascade
        cascade = self.job.result or (partial and replace(partial, stop_reason="cancelled"))
        if cascade is None:
            return None
        record = CameraExperiment().with_cascade(cascade, *self._sources)
        return CustomCascade(cascade, record, self._file_names)

    def _train_cascade(self, job: Job[TrainedCascade], inputs: TrainingInputs) -> TrainedCascade:
        job.report_progress(0, Message("camera.samples.preparing"))
        from prlib.vision.training.cascade import repeat_training, train_cascade
        from prlib.vision.training.positives import crop_face_patches, generate_face_patches

        positives = generate_face_patches() if inputs.positives is None else inputs.positives
        if self._replayed_run:
            return repeat_training(self._replayed_run, positives, progress=job.report_progress)
        return train_cascade(
            crop_face_patches(positives) if inputs.positive_source == "face_set" else positives,
            inputs.backgrounds,
            inputs.settings,
            negatives=inputs.negatives,
            progress=job.report_progress,
            on_stage=lambda cascade: setattr(self, "partial_cascade", cascade),
        )
