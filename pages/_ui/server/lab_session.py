"""The base class of the object that owns a lab's state in one browser tab."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

import msgspec

from prlib.jobs import JobGroup


class LabSession[S: msgspec.Struct](ABC):
    """The only source of truth of a lab. A subclass must be constructible without arguments.

    Attributes:
        lab_name: Name of the lab's page, such as ``"linear"``.
        snapshot_type: The struct `S`, against which a snapshot from the browser is validated.
    """

    lab_name: ClassVar[str]
    snapshot_type: ClassVar[type[msgspec.Struct]]

    @cached_property
    def jobs(self) -> JobGroup:
        """The session's jobs, which are cancelled when the workspace is evicted."""
        return JobGroup()

    @abstractmethod
    def create_snapshot(self) -> S:
        """Return what the browser stores: settings, points and file names, but never faces.

        It is called on the event loop after every run, so it must be fast and not use Streamlit.
        """

    @abstractmethod
    def restore_snapshot(self, snapshot: S) -> None:
        """Initialise a new session from the browser's snapshot, which is untrusted input.

        Raises:
            ValueError: The snapshot is invalid. A default session is used instead.
        """

    @abstractmethod
    def get_byte_count(self) -> int:
        """Estimate the memory of the uploads and results that only this session holds."""

    def on_page_enter(self) -> None:  # noqa: B027
        """Handle a page load or a navigation to the lab. A reconnection is neither."""

    def on_page_leave(self) -> None:  # noqa: B027
        """Handle the end of a visit, at the first run after a navigation or a reload."""

    def close(self) -> None:  # noqa: B027
        """Release streams and other resources on eviction. It must not use Streamlit."""
