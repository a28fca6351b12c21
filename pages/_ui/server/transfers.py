"""The state of a tab's uploads and downloads, which is independent of script runs."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from prlib.errors import InputError
from prlib.jobs import Job


class UploadedFile(NamedTuple):
    """A file from the browser.

    Attributes:
        name: The file's name or, in a directory, its relative path with forward slashes.
        data: The file's contents.
    """

    name: str
    data: bytes


@dataclass
class UploadQueue:
    """The uploads of one uploader. A batch is the files of one selection or drop.

    Attributes:
        page_name: The page whose runs deliver the batches.
        on_upload: Receives each batch, or None if the uploader has not been rendered yet.
        max_bytes: The uploader's own limit on the size of a batch, if it has one.
        transferring_ids: IDs of the batches that the browser has announced but not yet sent.
        batches: Received batches that await delivery, by ID.
        finished_ids: IDs of the latest delivered or cancelled batches, whose requests are ignored.
        error: The reason that the last batch was refused.
    """

    page_name: str | None = None
    on_upload: Callable[[list[UploadedFile]], None] | None = None
    max_bytes: int | None = None
    transferring_ids: set[str] = field(default_factory=set)
    batches: dict[str, list[UploadedFile]] = field(default_factory=dict)
    finished_ids: deque[str] = field(default_factory=lambda: deque(maxlen=100))
    error: InputError | None = None

    @property
    def is_pending(self) -> bool:
        """Whether a batch is in transit or awaits delivery."""
        return bool(self.transferring_ids or self.batches)

    def has_received(self, batch_id: str) -> bool:
        """Return whether the batch has arrived completely, or is no longer expected."""
        return batch_id in self.batches or batch_id in self.finished_ids

    def get_byte_count(self) -> int:
        """Return the size of the batches that await delivery."""
        return sum(len(file.data) for batch in list(self.batches.values()) for file in batch)


class Download(NamedTuple):
    """A file that the user has requested and the browser has not yet saved.

    Attributes:
        key: Key of the download button.
        file_name: Suggested name of the file.
        mime_type: Media type of the file.
        job: Computes the file's contents.
    """

    key: str
    file_name: str
    mime_type: str
    job: Job[bytes]
