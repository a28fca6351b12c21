"""The user's cascade, and the job that trains it."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import numpy as np

from pages._ui.camera.error_state import ErrorState
from pages._ui.camera.training.samples import TrainingSamples
from pages._ui.camera.training.scoring_state import ScoringState
from pages._ui.camera.training.training_job import CustomCascade, TrainingInputs, TrainingJob
from pages._ui.server.transfers import UploadedFile
from prlib.errors import InputError
from prlib.locales import Message
from prlib.report.camera.round_numbers import clamp_round_numbers, list_round_numbers
from prlib.report.camera.training_code import FileNames
from prlib.vision import CameraExperiment
from prlib.vision.detection.haar_cascade import HaarCascade
from prlib.vision.training.records import TrainedCascade
from prlib.vision.training.settings import BackgroundSource, PositiveSource, TrainingSettings

if TYPE_CHECKING:
    from prlib.datasets import FaceSet

PATCH_UPLOADER_KEY = "camera.patch_files"
PHOTO_UPLOADER_KEY = "camera.background_files"
ROUND_INTERVAL_SECONDS = 1.2

SectionName = Literal["boosting", "stages", "score"]

_Number = Annotated[int, msgspec.Meta(ge=1)]


class TrainingView(msgspec.Struct):
    """The selections in "Train", which the browser stores.

    Attributes:
        settings: The parameters of the next training.
        positive_source: Where its positives come from.
        background_source: Where its backgrounds come from.
        section_name: The open tab of the results.
        stage_number: The 1-based stage that is shown. It may exceed the stage count.
        round_number: Likewise, the round of that stage.
        is_compared: Whether the viewer shows the boxes of the user's cascade and of OpenCV's.
    """

    settings: TrainingSettings = msgspec.field(default_factory=TrainingSettings)
    positive_source: PositiveSource = "generated"
    background_source: BackgroundSource = "generated"
    section_name: SectionName = "boosting"
    stage_number: _Number = 1
    round_number: _Number = 1
    is_compared: bool = True


@dataclass
class TrainingState:
    """The part of the camera session behind "Train".

    Attributes:
        view: The user's selections.
        samples: The uploaded and recorded samples.
        scoring: The photos with true boxes, and the scores on them.
        current: The cascade in use, if any.
        previous: The cascade that `undo_replacement` restores, if any.
        job: The running or failed training, if any.
        is_start_pending: Whether the training starts as soon as its uploads have been read.
        is_missing: Whether a server restart or an eviction has discarded the cascade.
        recording_box: ``x, y, width, height`` of the object in the stream, or None for the default.
        next_round_time: While the rounds play, the `time.monotonic` at which the next is due.
        error: Why the last action was refused.
    """

    view: TrainingView = field(default_factory=TrainingView)
    samples: TrainingSamples = field(default_factory=TrainingSamples)
    scoring: ScoringState = field(default_factory=ScoringState)
    current: CustomCascade | None = None
    previous: CustomCascade | None = None
    job: TrainingJob | None = None
    is_start_pending: bool = False
    is_missing: bool = False
    recording_box: tuple[int, int, int, int] | None = None
    next_round_time: float | None = None
    error: ErrorState = field(default_factory=ErrorState)
    _is_waiting_for_samples: bool = False
    _face_set: FaceSet | None = None

    @property
    def cascade(self) -> HaarCascade | None:
        """The cascade in use, if any."""
        return self.current.cascade if self.current else None

    @property
    def compared_cascade(self) -> HaarCascade | None:
        """The cascade whose boxes the viewer shows beside OpenCV's, if any."""
        return self.cascade if self.view.is_compared else None

    @property
    def is_training(self) -> bool:
        """Whether a training is running, or waits for its uploads."""
        return self.is_start_pending or (self.job is not None and self.job.job.is_running)

    def edit_setting(self, field_name: str, value: object) -> None:
        """Replace one field of the settings. A float loses its slider's rounding error."""
        value = round(value, 10) if isinstance(value, float) else value
        self.view.settings = msgspec.structs.replace(self.view.settings, **{field_name: value})

    def select_source(self, field_name: str, source: str) -> None:
        """Set `positive_source` or `background_source`, and clear an error about the last one."""
        setattr(self.view, field_name, source)
        self.error.clear()

    def get_round_numbers(self, cascade: TrainedCascade) -> tuple[int, int]:
        """Return the 1-based numbers of the stage and the round of `cascade` to show."""
        return clamp_round_numbers(cascade, (self.view.stage_number, self.view.round_number))

    def select_stage(self, stage_number: int) -> None:
        """Pause on the first round of a stage."""
        self.view.stage_number = stage_number
        self.select_round(1)

    def select_round(self, round_number: int) -> None:
        """Pause on a round of the selected stage."""
        self.view.round_number, self.next_round_time = round_number, None

    def step_round(self, offset: int, *, is_playing: bool = False) -> None:
        """Move by `offset` rounds, across stages. Playing ends at the last round."""
        self.next_round_time = None
        if isinstance(cascade := self.cascade, TrainedCascade):
            numbers = list_round_numbers(cascade)
            index = numbers.index(self.get_round_numbers(cascade)) + offset
            if 0 <= index < len(numbers):
                self.view.stage_number, self.view.round_number = numbers[index]
                self.set_playing(is_playing)

    def set_playing(self, is_playing: bool) -> None:
        """Start or stop advancing by one round every `ROUND_INTERVAL_SECONDS`."""
        self.next_round_time = time.monotonic() + ROUND_INTERVAL_SECONDS if is_playing else None

    def get_file_names(self) -> FileNames:
        """Return the files that the code snippet reads."""
        names = self.current.file_names if self.current else FileNames()
        photos = self.scoring.photos.loaded
        return names._replace(annotated_photos=photos.name) if photos else names

    def request_training(self, face_set: FaceSet | None) -> None:
        """Start a training in `process_events`. `face_set` is the Faces lab's, if it is used."""
        if not self.is_training:
            self.error.clear()
            self.job, self.is_start_pending, self._face_set = None, True, face_set

    def process_events(self, pending_keys: Collection[str] = ()) -> None:
        """Apply an ended recording or training, and start a requested training if it can start.

        Args:
            pending_keys: The keys of the uploaders whose files are in transit.
        """
        samples, is_upload_pending = self.samples, bool(pending_keys)
        uploads = (PATCH_UPLOADER_KEY, samples.patches), (PHOTO_UPLOADER_KEY, samples.photos)
        for key, upload in uploads:
            upload.track_transfer(
                is_in_transit=key in pending_keys, is_required=self.is_start_pending
            )
        if samples.recording and samples.recording.has_ended:
            self.finish_recording()
        if self.job and not (self.job.job.is_running or self.job.is_collected):
            self._collect_result(self.job)
        if is_upload_pending or samples.is_loading:
            self.error.clear()  # It has asked for these samples.
        if self.next_round_time and time.monotonic() >= self.next_round_time:
            self.step_round(1, is_playing=True)
        self._is_waiting_for_samples = self.is_start_pending and samples.is_loading
        if self.is_start_pending and not (is_upload_pending or self._is_waiting_for_samples):
            face_set, self._face_set, self.is_start_pending = self._face_set, None, False
            with self.error.capture_errors():
                self.job = TrainingJob(self._collect_inputs(face_set))

    def create_event_condition(self) -> Callable[[], bool]:
        """Return a test of whether `process_events` has new work, for `rerun_page_when`."""
        jobs = [self.job.job] if self.job and not self.job.is_collected else []
        recording, is_waiting = self.samples.recording, self._is_waiting_for_samples
        return lambda: (
            any(not job.is_running for job in jobs)
            or (recording is not None and recording.has_ended)
            or (is_waiting and not self.samples.is_loading)
        )

    def start_recording(self, frame: np.ndarray, *, has_object: bool) -> None:
        """Record the object in `recording_box` of the latest `frame`, or else backgrounds."""
        from prlib.vision.live.recording import Recording
        from prlib.vision.training.collector import PatchCollector

        if self.samples.recording:
            return
        with self.error.capture_errors():
            box = self.get_recording_box(frame.shape)
            collector = PatchCollector(frame, box) if has_object else None
            self.samples.recording = Recording(collector)

    def finish_recording(self) -> None:
        """End the recording. The object's surroundings replace generated backgrounds."""
        recording = self.samples.recording
        self.samples.finish_recording()
        if recording and recording.progress < 1:
            self.is_start_pending, self._face_set = False, None
            self.error.message = Message("camera.recording.interrupted")
        elif recording and self.view.background_source == "generated":
            self.view.background_source = "webcam"

    def get_recording_box(self, frame_shape: tuple[int, ...]) -> tuple[int, int, int, int]:
        """Return `recording_box` if it lies inside the frame, and otherwise a central square."""
        height, width = frame_shape[:2]
        box = self.recording_box
        if box and box[0] + box[2] <= width and box[1] + box[3] <= height:
            return box
        size = min(height, width) // 3
        return (width - size) // 2, (height - size) // 2, size, size

    def load_cascade(self, files: list[UploadedFile]) -> None:
        """Use an uploaded OpenCV cascade. An `InputError` leaves the current one in place."""
        from prlib.vision.detection.cascade_files import read_cascade

        name, data = files[0]
        cascade = read_cascade(data, name)
        record = CameraExperiment().with_cascade(cascade)
        self._set_current(CustomCascade(cascade, record, FileNames(cascade=name)))

    def undo_replacement(self) -> None:
        """Use `previous` again. This can be undone in turn."""
        if self.previous:
            self._set_current(self.previous)

    def complete_experiment(self, experiment: CameraExperiment) -> CameraExperiment:
        """Return `experiment` with the cascade, the selected round and the scores."""
        scores = self.scoring.get_saved_scores(self.cascade, experiment.settings)
        experiment = msgspec.structs.replace(experiment, scores=scores)
        if self.current is None:
            return experiment
        return msgspec.structs.replace(
            experiment,
            training=self.current.record.training,
            cascade_xml=self.current.record.cascade_xml,
            boosting_round=(self.view.stage_number, self.view.round_number),
        )

    def restore_experiment(self, experiment: CameraExperiment) -> None:
        """Restore the cascade, its settings and the scores. Generated samples are trained again.

        Raises:
            InputError: If the experiment's XML is invalid. Nothing is changed then.
        """
        from prlib.vision.detection.cascade_files import read_cascade

        xml, run, view = experiment.cascade_xml, experiment.training, self.view
        if xml != (self.current and self.current.record.cascade_xml):
            self._set_current(None if xml is None else CustomCascade(read_cascade(xml), experiment))
            if self.job and self.job.is_replay:
                self.job.job.cancel()
            if run and run.uses_generated_samples and not self.is_training:
                self.job = TrainingJob(TrainingInputs(run.settings), replayed_run=run)
        view.stage_number, view.round_number = experiment.boosting_round
        if run:
            view.settings = run.settings
            view.positive_source, view.background_source = (
                run.positive_source,
                run.background_source,
            )
        self.scoring.restore_scores(experiment, self.cascade)

    def cancel_training(self) -> None:
        """Cancel the training. `process_events` keeps its finished stages."""
        self.is_start_pending, self._face_set = False, None
        if self.job:
            self.job.job.cancel()

    def get_byte_count(self) -> int:
        """Estimate the memory of the samples and the cascades."""
        xml_length = sum(
            len(item.record.cascade_xml or "") for item in (self.current, self.previous) if item
        )
        # A cascade's objects and records take several times the space of its XML.
        return self.samples.get_byte_count() + self.scoring.get_byte_count() + 20 * xml_length

    def close(self) -> None:
        """Cancel the jobs."""
        self.cancel_training()
        self.samples.patches.cancel_loading()
        self.samples.photos.cancel_loading()
        self.scoring.close()

    def _collect_inputs(self, face_set: FaceSet | None) -> TrainingInputs:
        view, samples = self.view, self.samples
        inputs = TrainingInputs(view.settings, view.positive_source, view.background_source)
        if (view.positive_source == "patches" and samples.patches.is_outdated) or (
            view.background_source == "photos" and samples.photos.is_outdated
        ):
            raise InputError("camera.samples.upload_failed")
        names = FileNames()
        match view.positive_source:
            case "face_set" if face_set is not None:
                from prlib.report.faces.code_snippet import generate_loader_code

                inputs = replace(inputs, positives=face_set.images)
                names = names._replace(face_set=generate_loader_code(face_set.origin))
            case "patches" if patches := samples.patches.loaded:
                content = patches.content
                inputs = replace(inputs, positives=content.positives, negatives=content.negatives)
                names = names._replace(positives=patches.name)
            case "webcam" if samples.recorded_patches is not None:
                inputs = replace(inputs, positives=samples.recorded_patches)
            case source if source != "generated":
                raise InputError(f"camera.samples.missing_positives.{source}")
        match view.background_source:
            case "photos" if photos := samples.photos.loaded:
                inputs = replace(inputs, backgrounds=photos.content.images)
                names = names._replace(backgrounds=photos.name)
            case "webcam" if samples.recorded_backgrounds:
                inputs = replace(inputs, backgrounds=samples.recorded_backgrounds)
            case background_source if background_source != "generated":
                raise InputError(f"camera.samples.missing_backgrounds.{background_source}")
        return replace(inputs, file_names=names)

    def _collect_result(self, job: TrainingJob) -> None:
        result, current = job.take_result(), self.current
        if job.job.status != "failed":
            self.job = None
        if result is None:
            return
        if not job.is_replay:
            self._set_current(result)
            self.select_stage(1)
        elif current and current.record.cascade_xml == result.record.cascade_xml:
            self.scoring.replace_cascade(current.cascade, result.cascade)
            self.current = current._replace(cascade=result.cascade)

    def _set_current(self, custom_cascade: CustomCascade | None) -> None:
        self.previous = self.current or self.previous
        if self.previous is custom_cascade:
            self.previous = None
        self.current = custom_cascade
        self.is_missing, self.next_round_time = False, None
        self.view.is_compared = True
