"""Per-tab state that outlives Streamlit's sessions, and its eviction."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, cast

import msgspec
from starlette.websockets import WebSocket

from pages._ui.server.lab_session import LabSession
from pages._ui.server.transfers import Download, UploadQueue
from prlib.locales import LANGUAGES, Language

type SocketHandler = Callable[[WebSocket], Awaitable[None]]

PAGE_TARGET = "page"
"""The rerun target that stands for the whole page."""

_LANGUAGE_SNAPSHOT_NAME = "language"
# Covers the Streamlit session and small objects, and so bounds the number of idle workspaces.
_BASE_BYTE_COUNT = 2 * 2**20

_logger = logging.getLogger(__name__)


class Workspace:
    """Everything that the server holds for one browser tab.

    Args:
        snapshots: JSON documents that the browser has stored, by name. They are untrusted.

    Attributes:
        language: The selected language, or None to follow the browser's.
        sessions: The session of each lab that the tab has opened, by lab name.
        uploads: The queue of each uploader, by key.
        unacknowledged_batch_ids: Delivered batches of which the browser has not been told.
        downloads: The downloads that the browser has not yet saved, by ID.
        socket_handlers: The handlers of the binary WebSocket route, by name.
        rerun_conditions: Predicates by rerun target. Each is removed when it triggers its rerun.
        run_lock: Held during a page run, because a run from before a reload may still be active.
        origin: The Origin header of the tab's latest connection.
        document_id: Identifies the tab's current page load.
        is_reload: Whether that load was a reload or a reconnection, whose URL can be outdated,
            rather than a followed link.
        page_name: The page of the current visit.
        streamlit_session_ids: The Streamlit sessions that refer to the workspace, latest last.
        is_closed: Whether the workspace has been evicted.
        has_unsaved_edits: Set it after changing a session outside a run, as a socket handler
            does, to send the snapshots to the browser.
    """

    def __init__(self, snapshots: Mapping[str, str] | None = None) -> None:
        self._stored_snapshots = dict(snapshots or {})
        stored_language = self._stored_snapshots.get(_LANGUAGE_SNAPSHOT_NAME)
        self.language: Language | None = next(
            (language for language in LANGUAGES if language == stored_language), None
        )
        self.sessions: dict[str, LabSession[Any]] = {}
        self.uploads: defaultdict[str, UploadQueue] = defaultdict(UploadQueue)
        self.unacknowledged_batch_ids: list[str] = []
        self.downloads: dict[str, Download] = {}
        self.socket_handlers: dict[str, SocketHandler] = {}
        self.rerun_conditions: dict[str, Callable[[], bool]] = {}
        self.run_lock = threading.RLock()
        self.origin: str | None = None
        self.document_id: str | None = None
        self.is_reload = False
        self.page_name: str | None = None
        self.streamlit_session_ids: list[str] = []
        self.is_closed = False
        self.has_unsaved_edits = False
        self._visit: tuple[str | None, str] | None = None
        self._entered_session: LabSession[Any] | None = None

    def begin_page_run(self, page_name: str) -> None:
        """Record the page that is running, and end the previous visit if it has changed."""
        self.page_name = page_name
        self.rerun_conditions.clear()
        visit = (self.document_id, page_name)
        if visit != self._visit:
            self._visit = visit
            previous_session, self._entered_session = self._entered_session, None
            if previous_session is not None:
                previous_session.on_page_leave()

    def request_page_rerun(self) -> None:
        """Make the browser rerun the page, unless a page run starts first. Thread-safe."""
        self.rerun_conditions[PAGE_TARGET] = lambda: True

    def get_session[T: LabSession[Any]](self, session_type: type[T]) -> T:
        """Return a lab's session, which is created from the browser's snapshot on first use."""
        lab_name = session_type.lab_name
        if lab_name not in self.sessions:
            self.sessions[lab_name] = self._create_session(session_type)
        session = self.sessions[lab_name]
        if self._entered_session is None and self.page_name in (lab_name, None):
            self._entered_session = session
            session.on_page_enter()
        return cast("T", session)

    def create_snapshots(self) -> dict[str, str]:
        """Return the documents that the browser should store, by name."""
        snapshots = {
            lab_name: msgspec.json.encode(session.create_snapshot()).decode()
            for lab_name, session in list(self.sessions.items())
        }
        if self.language:
            snapshots[_LANGUAGE_SNAPSHOT_NAME] = self.language
        return snapshots

    def get_byte_count(self) -> int:
        """Estimate the memory that eviction would free."""
        return (
            _BASE_BYTE_COUNT
            + sum(map(len, list(self._stored_snapshots.values())))
            + sum(session.get_byte_count() for session in list(self.sessions.values()))
            + sum(queue.get_byte_count() for queue in list(self.uploads.values()))
            + sum(len(download.job.result or b"") for download in list(self.downloads.values()))
        )

    def close(self) -> None:
        """Cancel all jobs, close the sessions and drop all data."""
        self.is_closed = True
        for download in self.downloads.values():
            download.job.cancel()
        sessions = list(self.sessions.values())
        self._entered_session = None
        self.sessions.clear()
        self.uploads.clear()
        self.downloads.clear()
        self.socket_handlers.clear()
        self.rerun_conditions.clear()
        for session in sessions:
            session.jobs.clear()
            session.close()

    def _create_session[T: LabSession[Any]](self, session_type: type[T]) -> T:
        session = session_type()
        document = self._stored_snapshots.pop(session_type.lab_name, None)
        if document is None:
            return session
        try:
            session.restore_snapshot(msgspec.json.decode(document, type=session_type.snapshot_type))
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            _logger.warning("Ignored an invalid %s snapshot: %s", session_type.lab_name, error)
            return session_type()
        return session


class WorkspaceRegistry:
    """The workspaces of a server by token. Use it only on the event loop.

    A workspace is idle while its tab has no connection, and only idle workspaces are evicted.

    Args:
        idle_timeout_seconds: Idle time after which a workspace is evicted.
        idle_byte_budget: Limit on the total size of idle workspaces.
        grace_seconds: Idle time before a workspace counts towards the budget, so that a reload
            never evicts it.
        clock: Returns the current time in seconds.
    """

    def __init__(
        self,
        idle_timeout_seconds: float,
        idle_byte_budget: float,
        grace_seconds: float = 30.0,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.workspaces: dict[str, Workspace] = {}
        self._idle_timeout_seconds = idle_timeout_seconds
        self._idle_byte_budget = idle_byte_budget
        self._grace_seconds = grace_seconds
        self._clock = clock
        self._idle_since: dict[str, float] = {}

    def acquire(self, token: str, snapshots: Mapping[str, str]) -> Workspace:
        """Mark a tab as connected, and return its workspace, created from `snapshots` if absent."""
        self._idle_since.pop(token, None)
        if token not in self.workspaces:
            self.workspaces[token] = Workspace(snapshots)
        return self.workspaces[token]

    def release(self, token: str) -> None:
        """Mark a tab as disconnected."""
        self._idle_since[token] = self._clock()

    def evict_idle_workspaces(self) -> list[Workspace]:
        """Close and return the workspaces that exceed the timeout or the budget.

        The budget goes to the most recently used workspaces first.
        """
        evicted_workspaces = []
        remaining_bytes = self._idle_byte_budget
        for token, idle_since in reversed(list(self._idle_since.items())):
            idle_seconds = self._clock() - idle_since
            workspace = self.workspaces[token]
            byte_count = workspace.get_byte_count() if idle_seconds >= self._grace_seconds else 0
            if idle_seconds < self._idle_timeout_seconds and byte_count <= remaining_bytes:
                remaining_bytes -= byte_count
                continue
            del self.workspaces[token], self._idle_since[token]
            workspace.close()
            evicted_workspaces.append(workspace)
        return evicted_workspaces
