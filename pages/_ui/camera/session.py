"""The camera lab's state in one browser tab."""

import threading
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import msgspec
from starlette.websockets import WebSocket

from pages._ui.camera.enrolment_state import EnrolmentSource, EnrolmentState
from pages._ui.camera.error_state import ErrorState
from pages._ui.camera.explorer_state import ExplanationView, ExplorerServer
from pages._ui.camera.gallery_editor import GalleryEditor
from pages._ui.camera.media_source import AnnotationInputs, MediaSource
from pages._ui.camera.still_renderer import Preview, StillRenderer
from pages._ui.camera.training.state import TrainingState, TrainingView
from pages._ui.camera.transport.frame_socket import serve_frame_socket
from pages._ui.camera.transport.live_camera import LiveCamera
from pages._ui.server.lab_session import LabSession
from pages._ui.server.transfers import UploadedFile
from prlib.errors import InputError
from prlib.jobs import Job
from prlib.locales import Language
from prlib.vision import CameraExperiment, DetectorSettings
from prlib.vision.effects import Effect
from prlib.vision.live import FrameRate, LiveStream
from prlib.vision.region_review import RegionEdits
from prlib.vision.scene import Look
from prlib.vision.still_image import StillImage

if TYPE_CHECKING:
    from prlib.vision.video import AnnotatedVideo

FRAME_FILE_NAME = "frame.png"
"""The name under which a frozen frame is downloaded."""

ViewName = Literal["live", "explanation", "training"]


class CameraSnapshot(msgspec.Struct):
    """What the browser stores. It has no image, and no name of a person.

    Attributes:
        settings: The detector's settings.
        effect: The effect applied to each face.
        boxes: Whether boxes and labels are drawn.
        explanation: The state of "How it works".
        file_name: The name of the source's file, or "" for the sample image.
        has_gallery: Whether anyone is enrolled.
        view_name: The open view.
        training: The selections in "Train".
        has_cascade: Whether the user has trained or uploaded a cascade.
    """

    settings: DetectorSettings
    effect: Effect
    boxes: bool
    explanation: ExplanationView
    file_name: str
    has_gallery: bool
    view_name: ViewName = "live"
    training: TrainingView = msgspec.field(default_factory=TrainingView)
    has_cascade: bool = False


@dataclass
class CameraSession(LabSession[CameraSnapshot]):
    """The only source of truth of the camera page.

    Attributes:
        settings: The detector's settings.
        effect: The effect applied to each face.
        boxes: Whether boxes and labels are drawn.
        language: The language of text that is drawn on images.
        source: The input of "How it works" and the report, shown while the camera is off.
        previous_source: The source that `undo_source_change` restores, if any.
        missing_file_name: The file that a server restart or an eviction has discarded, or "".
        camera: The live camera, or None while it is off.
        camera_error: The reason that the camera has stopped by itself.
        device_id: The camera that was last open, or None for the browser's default.
        has_frozen_frame: Whether `source` is a frame of the current stream.
        frame_rates: The frame rate under each setting, accumulated over all streams.
        gallery_editor: The enrolled people.
        enrolment: The state of the enrolment form.
        view_name: The open view.
        explanation: The state of "How it works".
        explorer: Serves the feature and the window that the user drags there.
        training: The state of "Train", with the user's cascade.
    """

    lab_name = "camera"
    snapshot_type = CameraSnapshot

    settings: DetectorSettings = field(default_factory=DetectorSettings)
    effect: Effect = "none"
    boxes: bool = True
    language: Language = "en"
    source: MediaSource = field(default_factory=MediaSource)
    previous_source: MediaSource | None = None
    missing_file_name: str = ""
    camera: LiveCamera | None = None
    camera_error: ErrorState = field(default_factory=ErrorState)
    device_id: str | None = None
    has_frozen_frame: bool = False
    frame_rates: dict[DetectorSettings, FrameRate] = field(default_factory=dict)
    gallery_editor: GalleryEditor = field(default_factory=GalleryEditor)
    enrolment: EnrolmentState = field(default_factory=EnrolmentState)
    view_name: ViewName = "live"
    explanation: ExplanationView = field(default_factory=ExplanationView)
    explorer: ExplorerServer = field(default_factory=ExplorerServer)
    training: TrainingState = field(default_factory=TrainingState)
    _preview_lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def look(self) -> Look:
        """The rendering options."""
        return Look(self.effect, self.boxes, self.language)

    @property
    def still_image(self) -> StillImage:
        """The image of `source`."""
        return self.source.still_image

    @property
    def experiment(self) -> CameraExperiment:
        """The experiment that reproduces the results on `still_image`."""
        digest = self.still_image.digest
        feature, window = self.explanation.get_probes(digest)
        experiment = CameraExperiment(
            self.settings, self.effect, self.boxes, digest, feature=feature, window=window
        )
        if self.look.is_anonymising:
            added_boxes, removed_boxes = self.source.get_edited_boxes()
            experiment = msgspec.structs.replace(
                experiment, added_boxes=added_boxes, removed_boxes=removed_boxes
            )
        return self.training.complete_experiment(experiment)

    @property
    def annotation_inputs(self) -> AnnotationInputs:
        """The inputs that an annotated video must have been made with to be shown."""
        people, edits = self.gallery_editor.people, RegionEdits()
        if self.look.is_anonymising:
            people, edits = (), self.source.review.edits
        cascade = self.training.compared_cascade
        return AnnotationInputs(self.settings, self.effect, self.boxes, people, edits, cascade)

    @property
    def annotated_video(self) -> AnnotatedVideo | None:
        """The annotated video, if one exists for the current settings and gallery."""
        job = self.source.completed_job
        return job.result if job and job.inputs == self.annotation_inputs else None

    @property
    def reviewable_video(self) -> AnnotatedVideo | None:
        """The anonymised video for the current settings, even if it lacks the latest edits."""
        job, inputs = self.source.completed_job, self.annotation_inputs
        if job and isinstance(job.inputs, AnnotationInputs) and self.look.is_anonymising:
            return job.result if job.inputs._replace(edits=inputs.edits) == inputs else None
        return None

    def create_snapshot(self) -> CameraSnapshot:
        """Return the settings, and what would have to be uploaded again."""
        is_frame = self.still_image.source == "camera_frame"
        file_name = FRAME_FILE_NAME if is_frame else self.still_image.file_name
        editor = self.gallery_editor
        return CameraSnapshot(
            self.settings,
            self.effect,
            self.boxes,
            self.explanation,
            file_name=file_name or self.missing_file_name,
            has_gallery=bool(editor.people) or editor.is_missing,
            view_name=self.view_name,
            training=self.training.view,
            has_cascade=self.training.current is not None or self.training.is_missing,
        )

    def restore_snapshot(self, snapshot: CameraSnapshot) -> None:
        """Restore the settings, and record what is missing."""
        self.settings, self.effect, self.boxes = snapshot.settings, snapshot.effect, snapshot.boxes
        self.view_name, self.explanation = snapshot.view_name, snapshot.explanation
        self.missing_file_name = snapshot.file_name
        self.gallery_editor.is_missing = snapshot.has_gallery
        self.training.view, self.training.is_missing = snapshot.training, snapshot.has_cascade

    def get_byte_count(self) -> int:
        """Estimate the memory of the sources, the gallery, and all uploaded samples."""
        return (
            sum(source.get_byte_count() for source in (self.source, self.previous_source) if source)
            + self.gallery_editor.get_byte_count()
            + self.training.get_byte_count()
            + sum(len(file.data) for file in self.enrolment.files)
        )

    def on_page_leave(self) -> None:
        """Stop the camera, so that a return to the page does not open it."""
        self.stop_camera()

    def close(self) -> None:
        """Stop the camera and the jobs."""
        self.stop_camera()
        self.enrolment.cancel_request()
        self.source.cancel_annotation()
        self.training.close()
        self._set_previous_source(None)

    def process_events(self, language: Language, pending_sources: set[EnrolmentSource]) -> None:
        """Apply the outcomes of background work, and pass the settings on to the stream.

        Args:
            language: The page's language.
            pending_sources: The enrolment sources for which an upload is in transit.
        """
        self.language = language
        if self.camera and self.camera.has_ended:
            self.camera_error.message = self.camera.error_message
            self.stop_camera()
        viewer_source = self.camera.stream if self.camera else self.still_image
        self.enrolment.advance_request(self.gallery_editor, viewer_source, pending_sources)
        self._configure_stream()
        if self.view_name != "explanation" or self.look.is_anonymising:
            self.explorer.clear_subject()

    def edit_setting(self, field_name: str, value: object) -> None:
        """Replace one field of `settings`. A float is rounded to the step of its slider."""
        value = round(value, 2) if isinstance(value, float) else value
        self.settings = msgspec.structs.replace(self.settings, **{field_name: value})

    def restore_experiment(self, experiment: CameraExperiment) -> None:
        """Restore the settings, then raise `InputError` if the experiment used another image."""
        self.training.restore_experiment(experiment)
        self.restore_settings(experiment)
        self.explanation.restore_probes(experiment)
        self.explorer.reset_boxes()
        if experiment.digest is None:
            self.load_sample()
        elif experiment.digest != self.still_image.digest:
            raise InputError("camera.error.restored_without_image")
        self.source.restore_edited_boxes(experiment.added_boxes, experiment.removed_boxes)

    def restore_settings(self, inputs: CameraExperiment | AnnotationInputs) -> None:
        """Copy `settings`, `effect` and `boxes`, and whether an annotation compared cascades."""
        self.settings, self.effect, self.boxes = inputs.settings, inputs.effect, inputs.boxes
        if isinstance(inputs, AnnotationInputs):
            self.training.view.is_compared = inputs.cascade is not None

    def load_file(self, files: list[UploadedFile]) -> None:
        """Stop the camera and show an uploaded file. An `InputError` leaves both unchanged."""
        self._switch_to_source(MediaSource.from_file(*files[0]))
        self.enrolment.upload_counts["viewer"] += 1

    def load_sample(self) -> None:
        """Stop the camera and show the sample image."""
        self._switch_to_source(MediaSource())

    def undo_source_change(self) -> None:
        """Restore the previous source, with its annotation."""
        if source := self.previous_source:
            self.previous_source = None
            self._switch_to_source(source)

    def create_still_renderer(self) -> StillRenderer:
        """Capture the current inputs of the still image's rendering."""
        gallery, edits = self.gallery_editor.copy_gallery(), self.source.get_still_edits()
        cascade = self.training.compared_cascade
        return StillRenderer(self.still_image, self.settings, self.look, gallery, edits, cascade)

    def get_preview_job(self) -> Job[Preview]:
        """Return the job that annotates `still_image` under the current settings and gallery."""
        renderer = self.create_still_renderer()

        def create_preview(job: Job[Preview]) -> Preview:
            # A detection cannot be interrupted, so superseded jobs queue here and end without one.
            with self._preview_lock:
                job.report_progress(0)
                return renderer.create_preview()

        people = self.gallery_editor.people
        inputs = (self.source, self.settings, self.look, people, renderer.edits, renderer.cascade)
        return self.jobs.get_or_start("preview", inputs, create_preview)

    def update_annotation(self) -> None:
        """Annotate the source under the current inputs, if it is a video and that is not done."""
        gallery = self.gallery_editor.copy_gallery()
        self.source.start_annotation(self.annotation_inputs, self.language, gallery)

    def select_view(self, view_name: ViewName) -> None:
        """Open a view. "How it works" gets a frame of the stream to explain."""
        self.view_name = view_name
        if view_name == "explanation":
            self._freeze_frame_by_default()

    def start_camera(self) -> None:
        """Turn the camera on, and make it the source of enrolment."""
        if self.camera:
            return
        self.camera = LiveCamera(LiveStream(self.frame_rates), self.device_id)
        self._configure_stream()
        self.has_frozen_frame = False
        self.camera_error.clear()
        self.enrolment.select_source("viewer")

    def freeze_frame(self) -> None:
        """Use the stream's latest frame, if there is one, as the source."""
        if self.camera and (frame := self.camera.stream.latest_frame):
            still_image = StillImage(
                frame.image, "camera_frame", tracked_faces=frame.scene.all_faces
            )
            self._set_source(MediaSource(still_image))
            self.has_frozen_frame = True

    def stop_camera(self) -> None:
        """Turn the camera off, and keep its last frame unless there is a frozen one or a video."""
        self._freeze_frame_by_default()
        self._release_camera()

    async def serve_socket(self, websocket: WebSocket) -> None:
        """Exchange frames with the browser for as long as the current camera is on."""
        if camera := self.camera:
            await serve_frame_socket(websocket, camera)

    def _freeze_frame_by_default(self) -> None:
        if not self.has_frozen_frame and not self.source.is_video:
            self.freeze_frame()

    def _release_camera(self) -> None:
        if camera := self.camera:
            self.camera = None
            self.device_id = camera.device_id
            camera.close()
            self.training.finish_recording()

    def _configure_stream(self) -> None:
        if self.camera:
            stream = self.camera.stream
            stream.settings, stream.look = self.settings, self.look
            stream.gallery = self.gallery_editor.gallery
            stream.cascade = self.training.compared_cascade
            stream.recording = self.training.samples.recording

    def _switch_to_source(self, source: MediaSource) -> None:
        self._release_camera()
        self.camera_error.clear()
        self._set_source(source)

    def _set_source(self, source: MediaSource) -> None:
        """Replace the source. Neither the sample nor a frame replaces a file kept for Undo."""
        kind = self.still_image.source
        previous = self.previous_source
        has_previous_file = previous is not None and bool(previous.still_image.file_name)
        if kind != "sample" and not (kind == "camera_frame" and has_previous_file):
            self._set_previous_source(self.source)
        self.jobs.clear()  # The preview and the explanation refer to the replaced image.
        self.source = source
        self.missing_file_name = ""

    def _set_previous_source(self, source: MediaSource | None) -> None:
        if self.previous_source:
            self.previous_source.cancel_annotation()
        self.previous_source = source
