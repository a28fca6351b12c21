"""The control channel between a tab and its workspace.

Streamlit's WebSocket carries only binary frames, so the channel uses text frames on the same
socket. Its messages are thus ordered with the user's clicks, and the first of them identifies the
workspace before the first run, without a round trip. frontend/connection.js is the other end.
"""

import asyncio
import logging
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

import msgspec
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketDisconnect

from pages._ui.server.internals import STREAM_PATH, is_script_finished_message
from pages._ui.server.workspace import Workspace, WorkspaceRegistry
from prlib.errors import InputError

CONNECTION_HEADER = "x-prlib-connection"
"""The request header through which a script run finds its connection."""

_POLL_SECONDS = 0.04
_MAX_MESSAGE_LENGTH = 8 * 2**20

_Identifier = Annotated[str, msgspec.Meta(max_length=100)]

_logger = logging.getLogger(__name__)
_connections: dict[str, Connection] = {}


class _Hello(msgspec.Struct, tag="hello", rename="camel"):
    token: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]
    document_id: _Identifier
    snapshots: dict[str, str]
    is_reload: bool = False


class _Transfers(msgspec.Struct, tag="transfers", rename="camel"):
    """All batches that the browser is uploading, as uploader keys by batch ID."""

    uploader_keys: dict[_Identifier, _Identifier]


class _DownloadSaved(msgspec.Struct, tag="downloadSaved", rename="camel"):
    download_id: _Identifier


_decoder = msgspec.json.Decoder(_Hello | _Transfers | _DownloadSaved)


def find_workspace(connection_id: str | None) -> Workspace | None:
    """Return the workspace of an open connection, or None."""
    connection = _connections.get(connection_id or "")
    return connection.workspace if connection else None


class ConnectionMiddleware:
    """Attaches a `Connection` to each of Streamlit's WebSockets."""

    def __init__(self, app: ASGIApp, registry: WorkspaceRegistry) -> None:
        self._app = app
        self._registry = registry

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle an ASGI request."""
        if scope["type"] != "websocket" or not scope["path"].endswith(STREAM_PATH):
            await self._app(scope, receive, send)
            return
        connection_id = secrets.token_hex(16)
        header_name = CONNECTION_HEADER.encode()
        headers = [header for header in scope["headers"] if header[0] != header_name]
        headers.append((header_name, connection_id.encode()))
        connection = Connection(self._registry, Headers(scope=scope).get("origin"), receive, send)
        _connections[connection_id] = connection
        try:
            await self._app({**scope, "headers": headers}, connection.receive, connection.send)
        finally:
            del _connections[connection_id]
            connection.close()


class Connection:
    """One WebSocket of a tab. It passes Streamlit's frames through, and handles the text frames.

    Attributes:
        workspace: The tab's workspace, or None before the browser's first message.
    """

    def __init__(
        self, registry: WorkspaceRegistry, origin: str | None, receive: Receive, send: Send
    ) -> None:
        self.workspace: Workspace | None = None
        self._registry = registry
        self._origin = origin
        self._receive = receive
        self._send = send
        self._token: str | None = None
        self._is_superseded = False
        self._push_task: asyncio.Task[None] | None = None
        self._sent_snapshots: dict[str, str] = {}
        self._announced_download_ids: set[str] = set()

    async def receive(self) -> Message:
        """Return the next ASGI message that is addressed to Streamlit."""
        while True:
            message = await self._receive()
            if message["type"] != "websocket.receive":
                return message
            if self._is_superseded:
                continue
            if message.get("text") is None:
                return message
            await self._handle_text(message["text"])

    async def send(self, message: Message) -> None:
        """Send one of Streamlit's ASGI messages. Changed snapshots precede the end of a run."""
        frame = message.get("bytes")
        if self.workspace and frame and is_script_finished_message(frame):
            await self._push_snapshots(self.workspace)
            while self.workspace.unacknowledged_batch_ids:
                batch_id = self.workspace.unacknowledged_batch_ids.pop(0)
                await self._push_message(type="uploadDelivered", id=batch_id)
        await self._send(message)

    def close(self) -> None:
        """Stop pushing, and start the workspace's idle time unless another connection has it."""
        if self._push_task:
            self._push_task.cancel()
        if self._token and not self._is_superseded:
            self._registry.release(self._token)

    async def _handle_text(self, text: str) -> None:
        try:
            message = _decoder.decode(text) if len(text) <= _MAX_MESSAGE_LENGTH else None
        except msgspec.DecodeError:
            message = None
        match message, self.workspace:
            case _Hello() as hello, None:
                await self._attach_workspace(hello)
            case _Transfers(uploader_keys), Workspace() as workspace:
                _update_transfers(workspace, uploader_keys)
            case _DownloadSaved(download_id), Workspace() as workspace:
                workspace.downloads.pop(download_id, None)
            case _:
                _logger.warning("Ignored an invalid control message of length %d.", len(text))

    async def _attach_workspace(self, hello: _Hello) -> None:
        workspace = self._registry.acquire(hello.token, hello.snapshots)
        is_new_document = workspace.document_id != hello.document_id
        for other in _connections.values():
            if other.workspace is workspace:
                other._is_superseded = True
        if is_new_document:
            for queue in list(workspace.uploads.values()):
                if queue.transferring_ids:
                    queue.transferring_ids.clear()
                    queue.error = InputError("app.uploader.interrupted")
        workspace.document_id = hello.document_id
        workspace.is_reload = hello.is_reload
        workspace.origin = self._origin
        self.workspace = workspace
        self._token = hello.token
        self._sent_snapshots = hello.snapshots
        self._push_task = asyncio.create_task(self._push_events(workspace))
        await self._push_message(type="welcome")

    async def _push_events(self, workspace: Workspace) -> None:
        """Poll the workspace, which other threads modify, and push what the browser must do."""
        while not self._is_superseded:
            if workspace.has_unsaved_edits:
                workspace.has_unsaved_edits = False
                await self._push_snapshots(workspace)
            for target, condition in list(workspace.rerun_conditions.items()):
                if _evaluate_condition(condition):
                    workspace.rerun_conditions.pop(target, None)
                    await self._push_message(type="rerun", target=target)
            for download_id, download in list(workspace.downloads.items()):
                is_ready = download.job.status == "completed"
                if is_ready and download_id not in self._announced_download_ids:
                    self._announced_download_ids.add(download_id)
                    await self._push_message(
                        type="download", id=download_id, fileName=download.file_name
                    )
            await asyncio.sleep(_POLL_SECONDS)
        await self._push_message(type="superseded")

    async def _push_snapshots(self, workspace: Workspace) -> None:
        try:
            snapshots = workspace.create_snapshots()
        except Exception:
            _logger.exception("create_snapshot failed. The browser keeps its previous snapshot.")
            return
        if changed_snapshots := dict(snapshots.items() - self._sent_snapshots.items()):
            self._sent_snapshots = snapshots
            await self._push_message(type="snapshots", snapshots=changed_snapshots)

    async def _push_message(self, **fields: object) -> None:
        text = msgspec.json.encode(fields).decode()
        # After a disconnection, the next connection sends the current state again.
        with suppress(OSError, RuntimeError, WebSocketDisconnect):
            await self._send({"type": "websocket.send", "text": text})


def _evaluate_condition(condition: Callable[[], bool]) -> bool:
    try:
        return condition()
    except Exception:
        _logger.exception("A rerun condition failed, and is treated as true.")
        return True


def _update_transfers(workspace: Workspace, uploader_keys: dict[str, str]) -> None:
    """Record which batches are in transit, and rerun the page if that changes `is_pending`."""
    for key in {*uploader_keys.values(), *workspace.uploads}:
        queue = workspace.uploads[key]
        was_pending = queue.is_pending
        # A proxy can still deliver a request that the browser has aborted.
        queue.finished_ids.extend(queue.transferring_ids - uploader_keys.keys())
        queue.transferring_ids = {
            batch_id
            for batch_id, uploader_key in uploader_keys.items()
            if uploader_key == key and not queue.has_received(batch_id)
        }
        if queue.is_pending != was_pending:
            if queue.is_pending:
                queue.error = None
            workspace.request_page_rerun()
