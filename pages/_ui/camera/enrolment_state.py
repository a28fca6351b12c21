"""The state of the enrolment form: its source, its images and the enrolment in progress."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from pages._ui.camera.error_state import ErrorState
from pages._ui.camera.gallery_editor import GalleryEditor
from pages._ui.server.transfers import UploadedFile
from prlib.errors import InputError, LimitExceededError
from prlib.jobs import Job
from prlib.locales import Message
from prlib.vision.gallery.names import normalise_name
from prlib.vision.live import LiveStream
from prlib.vision.still_image import StillImage

if TYPE_CHECKING:
    from prlib.vision.image_enrolment import EnrolmentSamples, SkippedImage

type EnrolmentSource = Literal["viewer", "images"]
"""The camera or the still image, whichever the viewer shows, or the images in the form."""

MAX_IMAGE_MEGABYTES = 500
"""Limit on the total size of the form's images."""


@dataclass
class EnrolmentRequest:
    """A submitted name. With neither `job` nor `stream`, it is waiting for an upload.

    Attributes:
        name: The normalised name.
        source: The source that was selected at submission.
        required_upload_count: The number of uploads to `source` that must have been accepted.
        files: The files that `job` reads.
        job: Extracts the samples from images.
        stream: The stream whose `enrolment` collects the samples.
    """

    name: str
    source: EnrolmentSource
    required_upload_count: int
    files: Sequence[UploadedFile] = ()
    job: Job[EnrolmentSamples] | None = None
    stream: LiveStream | None = None

    @property
    def is_waiting(self) -> bool:
        """Whether the collection of samples has not started."""
        return self.job is None and self.stream is None

    @property
    def has_ended(self) -> bool:
        """Whether the collection of samples has completed, failed or been cancelled."""
        if self.job:
            return not self.job.is_running
        enrolment = self.stream.enrolment if self.stream else None
        return enrolment is not None and enrolment.is_complete


@dataclass
class EnrolmentState:
    """Carries out one enrolment at a time, and only from the source that the user selected.

    Attributes:
        source: The selected source.
        files: The uploaded images that have not been enrolled.
        upload_counts: The number of accepted uploads to each source.
        request: The enrolment in progress, if any.
        skipped_images: The images that the last enrolment did not use.
        error: The reason that the last enrolment failed.
        initial_name: The initial value of the name input: the name of a failed enrolment.
        input_version: Changes whenever the name input must be reset to `initial_name`.
    """

    source: EnrolmentSource = "viewer"
    files: list[UploadedFile] = field(default_factory=list)
    upload_counts: Counter[EnrolmentSource] = field(default_factory=Counter)
    request: EnrolmentRequest | None = None
    skipped_images: Sequence[SkippedImage] = ()
    error: ErrorState = field(default_factory=ErrorState)
    initial_name: str = ""
    input_version: int = 0

    def select_source(self, source: EnrolmentSource) -> None:
        """Select the source of later enrolments."""
        self.source = source
        self.error.clear()

    def add_files(self, new_files: list[UploadedFile]) -> None:
        """Append uploaded images to `files`.

        Raises:
            LimitExceededError: If the total number or size would exceed its limit.
        """
        from prlib.vision.gallery.core import MAX_IMAGES_PER_ENROLMENT  # Loads scikit-learn.

        files = self.files + new_files
        if len(files) > MAX_IMAGES_PER_ENROLMENT:
            raise LimitExceededError(
                "gallery.error.too_many_images", limit=MAX_IMAGES_PER_ENROLMENT
            )
        if sum(len(file.data) for file in files) > MAX_IMAGE_MEGABYTES * 2**20:
            raise LimitExceededError("camera.error.images_too_large", limit=MAX_IMAGE_MEGABYTES)
        self.files = files
        self.upload_counts["images"] += 1
        self.skipped_images = ()
        self.error.clear()

    def clear_files(self) -> None:
        """Discard the uploaded images."""
        self.files = []
        self.skipped_images = ()

    def submit_name(self, name: str, is_upload_pending: bool) -> None:
        """Request an enrolment, which `advance_request` carries out.

        Args:
            name: The name as entered.
            is_upload_pending: Whether files for `source` are in transit. They are then required.
        """
        if self.request:
            if name:  # A repeated Enter submits the cleared input.
                self._reject_name(
                    name, Message("camera.error.enrolment_running", name=self.request.name)
                )
            return
        try:
            required_count = self.upload_counts[self.source] + is_upload_pending
            self.request = EnrolmentRequest(normalise_name(name), self.source, required_count)
        except InputError as error:
            self._reject_name(name, error.message)
        else:
            self.skipped_images = ()
            self.error.clear()
            self._set_initial_name("")

    def advance_request(
        self,
        editor: GalleryEditor,
        viewer_source: LiveStream | StillImage,
        pending_sources: set[EnrolmentSource],
    ) -> None:
        """Start the request once its upload has arrived, or store its samples once it has ended.

        Args:
            editor: Receives the samples.
            viewer_source: What the viewer shows.
            pending_sources: The sources for which an upload is in transit.
        """
        request = self.request
        if request is None:
            return
        try:
            if request.has_ended:
                self._store_samples(request, editor)
            elif request.stream and request.stream is not viewer_source:
                raise InputError("camera.error.enrolment_interrupted")
            elif request.is_waiting and request.source not in pending_sources:
                self._start_request(request, viewer_source)
        except InputError as error:
            self.cancel_request()
            self._reject_name(request.name, error.message)

    def cancel_request(self) -> None:
        """End the enrolment in progress, if any, and discard its samples."""
        request, self.request = self.request, None
        if request and request.job:
            request.job.cancel()
        if request and request.stream:
            request.stream.enrolment = None

    def _start_request(
        self, request: EnrolmentRequest, viewer_source: LiveStream | StillImage
    ) -> None:
        if self.upload_counts[request.source] < request.required_upload_count:
            raise InputError("camera.error.enrolment_upload_failed")
        if request.source == "images":
            if not self.files:
                raise InputError("camera.error.no_enrolment_images")
            request.files = tuple(self.files)
            request.job = _start_extraction(request.files)
        elif isinstance(viewer_source, StillImage):
            request.job = _start_extraction([(viewer_source.file_name, viewer_source.pixels)])
        else:
            from prlib.vision.gallery.enrolment import LiveEnrolment  # Loads scikit-learn.

            viewer_source.enrolment = LiveEnrolment(request.name)
            request.stream = viewer_source

    def _store_samples(self, request: EnrolmentRequest, editor: GalleryEditor) -> None:
        job = request.job
        if request.stream and request.stream.enrolment:
            editor.add_chips(request.name, request.stream.enrolment.chips)
        elif job and job.error:
            raise InputError("app.job.failed", reason=type(job.error).__name__)
        elif job and job.result:
            self.skipped_images = job.result.skipped_images if request.files else ()
            editor.add_chips(request.name, job.result.chips)
            used_ids = set(map(id, request.files))
            self.files = [file for file in self.files if id(file) not in used_ids]
        self.error.clear()
        self.cancel_request()

    def _reject_name(self, name: str, message: Message) -> None:
        self.error.message = message
        self._set_initial_name(name)

    def _set_initial_name(self, name: str) -> None:
        # The form clears its own input. Replacing it needlessly would discard the next name.
        if name or self.initial_name:
            self.initial_name = name
            self.input_version += 1


def _start_extraction(images: Sequence[tuple[str, bytes | np.ndarray]]) -> Job[EnrolmentSamples]:
    def extract(job: Job[EnrolmentSamples]) -> EnrolmentSamples:
        message = Message("camera.enrolment.running")
        job.report_progress(0, message)
        from prlib.vision.image_enrolment import extract_samples  # Loads scikit-learn.

        return extract_samples(images, lambda fraction: job.report_progress(fraction, message))

    return Job(extract)
