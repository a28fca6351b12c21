"""The face set of one session: the selected set, the one that it replaced, and any upload."""

import os
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec

from pages._ui.faces.dataset.pending_upload import PendingUpload
from pages._ui.server.transfers import UploadedFile
from prlib.datasets import FaceSet, fetch_orl, load_faces
from prlib.datasets.faces.orl import is_orl_cached
from prlib.datasets.practice import practice_faces
from prlib.errors import InputError
from prlib.jobs import Job
from prlib.locales import Message

type DatasetKind = Literal["practice", "preloaded", "orl", "upload"]

_MAX_NAME_LENGTH = 200


class NamedDataset(NamedTuple):
    """A face set, its source, and its name: a `Message`, or else a file name."""

    faces: FaceSet
    kind: DatasetKind
    name: str


class DatasetSnapshot(msgspec.Struct, frozen=True):
    """What the browser stores about the selected set, which never includes its images."""

    kind: DatasetKind = "practice"
    name: Annotated[str, msgspec.Meta(max_length=_MAX_NAME_LENGTH)] = ""


class DatasetState:
    """The data set part of the face lab's session.

    Attributes:
        default: The set at the path in the environment variable PRLIB_FACES, or else the practice
            set.
        preload_error: Why the set in PRLIB_FACES could not be loaded, or None.
        current: The selected set.
        replaced: The last uploaded set that was replaced, which `undo_replacement` selects again.
        upload: The upload that has not been confirmed, or None.
        is_dialog_open: Whether the upload dialog is shown. Closing it keeps `upload`.
        orl_job: The running or failed download of ORL, or None.
    """

    def __init__(self) -> None:
        self.default, self.preload_error = load_default_dataset(os.environ.get("PRLIB_FACES"))
        self.current = self.default
        self.replaced: NamedDataset | None = None
        self.upload: PendingUpload | None = None
        self.is_dialog_open = False
        self.orl_job: Job[NamedDataset] | None = None
        self._missing: DatasetSnapshot | None = None

    @property
    def faces(self) -> FaceSet:
        """The selected set."""
        return self.current.faces

    @property
    def is_shared(self) -> bool:
        """Whether every session can select `faces`, so that results on it may be shared."""
        return self.current.kind != "upload"

    @property
    def missing_names(self) -> list[str]:
        """The name of the set that was selected before a server restart, until one is selected."""
        return [self._missing.name] if self._missing else []

    def select(self, dataset: NamedDataset) -> None:
        """Make `dataset` the selected set, and cancel a download that would replace it."""
        if self.current.kind == "upload":
            self.replaced = self.current
        self.current = dataset
        self._missing = None
        self._cancel_download()

    def undo_replacement(self) -> None:
        """Select `replaced` again. If that replaces an upload, it can be undone in turn."""
        dataset, self.replaced = self.replaced, None
        if dataset:
            self.select(dataset)

    def start_download(self) -> None:
        """Download ORL in a job. `collect_download` selects the result."""
        self._cancel_download()
        self.orl_job = Job(_download_orl)

    def collect_download(self) -> None:
        """Select ORL if its download has completed."""
        if self.orl_job and self.orl_job.result:
            self.select(self.orl_job.result)

    def set_dialog_open(self, is_open: bool) -> None:
        """Show or hide the upload dialog."""
        self.is_dialog_open = is_open

    def receive_files(self, files: list[UploadedFile]) -> None:
        """Start reading `files` in place of any pending upload, and show the dialog."""
        self.discard_upload()
        self.upload = PendingUpload(files)
        self.is_dialog_open = True

    def confirm_upload(self, faces: FaceSet) -> None:
        """Select `faces`, which the dialog shows, unless the upload has changed since."""
        if self.upload and self.upload.faces is faces:
            self.select(NamedDataset(faces, "upload", self.upload.name))
            self.discard_upload()
            self.is_dialog_open = False

    def discard_upload(self) -> None:
        """Release the pending upload, if there is one."""
        if self.upload:
            self.upload.job.cancel()
        self.upload = None

    def create_snapshot(self) -> DatasetSnapshot:
        """Return the kind and the name of the selected set."""
        name = str(self.current.name)[:_MAX_NAME_LENGTH]
        return self._missing or DatasetSnapshot(self.current.kind, name)

    def restore_snapshot(self, snapshot: DatasetSnapshot) -> None:
        """Select the snapshot's set if the server has it, and otherwise report it as missing."""
        if snapshot.kind not in ("orl", "upload"):
            return
        self._missing = snapshot
        if snapshot.kind == "orl" and is_orl_cached():
            self.select(load_orl_dataset())

    def get_byte_count(self) -> int:
        """Estimate the memory of the uploads."""
        datasets = [d for d in (self.current, self.replaced) if d and d.kind == "upload"]
        pending_byte_count = self.upload.get_byte_count() if self.upload else 0
        return pending_byte_count + sum(dataset.faces.images.nbytes for dataset in datasets)

    def close(self) -> None:
        """Cancel the jobs."""
        self.discard_upload()
        self._cancel_download()

    def _cancel_download(self) -> None:
        if self.orl_job:
            self.orl_job.cancel()
        self.orl_job = None


@lru_cache(maxsize=1)
def load_default_dataset(path: str | None) -> tuple[NamedDataset, Message | None]:
    """Load the set at `path`, or else the practice set. Also return the load error, if any."""
    error_message = None
    if path:
        try:
            return NamedDataset(load_faces(path), "preloaded", Path(path).name), None
        except InputError as error:
            error_message = error.message
    name = Message("upload.dataset.practice")
    return NamedDataset(practice_faces(), "practice", name), error_message


@cache
def load_orl_dataset() -> NamedDataset:
    """Load ORL once for all sessions, downloading it if necessary."""
    return NamedDataset(fetch_orl(), "orl", Message("upload.dataset.orl"))


def _download_orl(job: Job[NamedDataset]) -> NamedDataset:
    job.report_progress(0, Message("upload.download_orl.progress"))
    return load_orl_dataset()
