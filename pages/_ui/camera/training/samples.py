"""The samples that the user has uploaded or recorded for training."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from pages._ui.server.transfers import UploadedFile
from prlib.jobs import Job
from prlib.locales import Message

if TYPE_CHECKING:
    from prlib.vision.live.recording import Recording
    from prlib.vision.training.sample_files import BackgroundSet, PatchSet


@dataclass(frozen=True, eq=False)
class LoadedFiles[T]:
    """What a reader made of an upload, and the `name` of its file or directory."""

    name: str
    content: T


@dataclass
class Upload[T]:
    """An upload that is read in a job. A refused one leaves the previous content in place.

    Attributes:
        job: Reads the latest files, or None before the first upload.
    """

    job: Job[LoadedFiles[T]] | None = None
    _previous: LoadedFiles[T] | None = None
    _is_awaited: bool = False
    _superseded_job: Job[LoadedFiles[T]] | None = None

    @property
    def loaded(self) -> LoadedFiles[T] | None:
        """The latest upload that could be read."""
        return (self.job and self.job.result) or self._previous

    @property
    def is_loading(self) -> bool:
        """Whether `loaded` is about to change."""
        return self.job is not None and self.job.is_running

    @property
    def is_outdated(self) -> bool:
        """Whether `loaded` precedes an awaited upload that has failed or was cancelled."""
        job = self.job
        is_replaced = job is not None and job is not self._superseded_job and job.result is not None
        return self._is_awaited and self.loaded is not None and not is_replaced

    def track_transfer(self, *, is_in_transit: bool, is_required: bool) -> None:
        """Record an unfinished upload. An ended one is forgotten unless it `is_required`."""
        if not is_required:
            self._is_awaited, self._superseded_job = False, None
        self._is_awaited |= is_in_transit or self.is_loading
        if is_in_transit:
            self._superseded_job = self.job

    def start_loading(
        self, files: list[UploadedFile], read_files: Callable[[dict[str, bytes]], T]
    ) -> None:
        """Pass the contents of `files`, by name, to `read_files` in a job."""
        self.cancel_loading()
        self._previous = self.loaded

        def load_files(job: Job[LoadedFiles[T]]) -> LoadedFiles[T]:
            job.report_progress(0, Message("camera.samples.reading"))
            loaded = LoadedFiles(_name_upload(files), read_files(_index_files(files)))
            job.report_progress(1)
            self._previous = None
            return loaded

        self.job = Job(load_files)

    def cancel_loading(self) -> None:
        """Cancel the job, if it is running."""
        if self.job:
            self.job.cancel()


@dataclass
class TrainingSamples:
    """Every source of samples that belongs to this tab.

    Attributes:
        patches: The uploaded patches.
        photos: The uploaded background photos.
        recording: The recording in progress, if any.
        recorded_patches: The patches of the recorded object, shape (n, height, width), if any.
        object_frames: The frames of that recording, with the object erased.
        background_frames: The frames of a recording without the object.
    """

    patches: Upload[PatchSet] = field(default_factory=Upload)
    photos: Upload[BackgroundSet] = field(default_factory=Upload)
    recording: Recording | None = None
    recorded_patches: np.ndarray | None = None
    object_frames: list[np.ndarray] = field(default_factory=list)
    background_frames: list[np.ndarray] = field(default_factory=list)

    @property
    def recorded_backgrounds(self) -> list[np.ndarray]:
        """All recorded frames that do not show the object."""
        return self.object_frames + self.background_frames

    @property
    def is_loading(self) -> bool:
        """Whether an upload is being read, or a recording has not been finished."""
        return self.patches.is_loading or self.photos.is_loading or self.recording is not None

    def load_patches(self, files: list[UploadedFile]) -> None:
        """Start to read positive patches, and any negative ones among them."""
        from prlib.vision.training.sample_files import load_patches

        self.patches.start_loading(files, load_patches)

    def load_photos(self, files: list[UploadedFile]) -> None:
        """Start to read background photos."""
        from prlib.vision.training.sample_files import load_backgrounds

        self.photos.start_loading(files, load_backgrounds)

    def finish_recording(self) -> None:
        """End `recording`, and keep its samples if it is complete."""
        recording, self.recording = self.recording, None
        if recording is None:
            return
        recording.stop()
        if recording.progress < 1:
            return
        if (collector := recording.collector) is not None:
            self.recorded_patches, self.object_frames = collector.patches, collector.backgrounds
        else:
            self.background_frames = recording.frames

    def get_byte_count(self) -> int:
        """Return the size of all images."""
        arrays = self.recorded_backgrounds
        if self.recorded_patches is not None:
            arrays.append(self.recorded_patches)
        if patches := self.patches.loaded:
            arrays += [patches.content.positives, patches.content.negatives]
        if photos := self.photos.loaded:
            arrays += photos.content.images
        return sum(array.nbytes for array in arrays)


def _name_upload(files: list[UploadedFile]) -> str:
    """Return the name of the only file or top-level directory, or else the first name and "…"."""
    first_name, *other_names = dict.fromkeys(file.name.partition("/")[0] for file in files)
    return f"{first_name}…" if other_names else first_name


def _index_files(files: list[UploadedFile]) -> dict[str, bytes]:
    """Return the contents by name. Files that share a name get numbered directories."""
    counts: Counter[str] = Counter()
    contents = {}
    for name, data in files:
        counts[name] += 1
        contents[name if counts[name] == 1 else f"{counts[name]}/{name}"] = data
    return contents
