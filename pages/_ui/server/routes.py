"""Routes for uploads, downloads and binary WebSockets. Their data stays in memory."""

import asyncio
import io
from contextlib import suppress
from typing import Annotated

import msgspec
import streamlit as st
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.websockets import WebSocket, WebSocketDisconnect

from pages._ui.server.transfers import UploadedFile, UploadQueue
from pages._ui.server.workspace import Workspace, WorkspaceRegistry

TOKEN_HEADER = "x-prlib-token"
SOCKET_SUBPROTOCOL = "prlib"

_MAX_MANIFEST_BYTES = 8 * 2**20
_EVICTION_POLL_SECONDS = 1.0

_manifest_decoder = msgspec.json.Decoder(list[tuple[str, Annotated[int, msgspec.Meta(ge=0)]]])


def get_upload_limit(queue: UploadQueue) -> int:
    """Return the maximum total size of the files of one batch, in bytes."""
    server_limit = st.get_option("server.maxUploadSize") * 2**20
    return min(server_limit, queue.max_bytes or server_limit)


def create_workspace_routes(prefix: str, registry: WorkspaceRegistry) -> list[BaseRoute]:
    """Return the routes below the URL path `prefix` that serve the workspaces of `registry`."""

    def find_workspace(connection: HTTPConnection, token: str) -> Workspace | None:
        # Streamlit has checked the origin of the tab's own connection, also behind a proxy.
        workspace = registry.workspaces.get(token)
        origin = connection.headers.get("origin")
        return workspace if workspace and origin and origin == workspace.origin else None

    def authorise_request(request: Request) -> Workspace:
        workspace = find_workspace(request, request.headers.get(TOKEN_HEADER, ""))
        if workspace is None:
            raise HTTPException(403)
        return workspace

    async def receive_upload(request: Request) -> Response:
        return await _receive_upload(request, authorise_request(request))

    async def send_download(request: Request) -> Response:
        download = authorise_request(request).downloads.get(request.path_params["download_id"])
        if download is None or download.job.result is None:
            raise HTTPException(404)
        # The encoding header bypasses the gzip middleware: these formats are already compressed.
        headers = {"Cache-Control": "no-store", "Content-Encoding": "identity"}
        return Response(download.job.result, media_type=download.mime_type, headers=headers)

    async def serve_socket(websocket: WebSocket) -> None:
        # Browsers cannot set headers on a WebSocket, so the token is the last subprotocol.
        subprotocols = websocket.scope.get("subprotocols") or [""]
        await _serve_socket(websocket, find_workspace(websocket, subprotocols[-1]))

    # Downloads use POST too, because browsers omit the Origin header from a same-origin GET.
    return [
        Route(f"{prefix}/upload/{{key}}/{{batch_id}}", receive_upload, methods=["POST"]),
        Route(f"{prefix}/download/{{download_id}}", send_download, methods=["POST"]),
        WebSocketRoute(f"{prefix}/socket/{{name}}", serve_socket),
    ]


async def _receive_upload(request: Request, workspace: Workspace) -> Response:
    """Store a batch. The body is a line of JSON ``[[name, size], ...]``, then the contents."""
    queue = workspace.uploads.get(request.path_params["key"])
    if queue is None:
        raise HTTPException(404)
    max_bytes = get_upload_limit(queue)
    max_body_bytes = max_bytes + _MAX_MANIFEST_BYTES
    if int(request.headers.get("content-length", 0)) > max_body_bytes:
        raise HTTPException(413)
    body = io.BytesIO()
    try:
        async for chunk in request.stream():
            body.write(chunk)
            if body.tell() > max_body_bytes:
                raise HTTPException(413)
    except ClientDisconnect:
        raise HTTPException(400) from None
    files = _split_files(body, max_bytes)

    batch_id = request.path_params["batch_id"]
    if not queue.has_received(batch_id):
        queue.batches[batch_id] = files
    queue.transferring_ids.discard(batch_id)
    workspace.request_page_rerun()
    return Response(status_code=204)


def _split_files(body: io.BytesIO, max_bytes: int) -> list[UploadedFile]:
    body_size = body.tell()
    body.seek(0)
    try:
        manifest = _manifest_decoder.decode(body.readline(_MAX_MANIFEST_BYTES))
    except ValueError, msgspec.DecodeError:
        raise HTTPException(400) from None
    content_size = body_size - body.tell()
    if not manifest or sum(size for _, size in manifest) != content_size:
        raise HTTPException(400)
    if content_size > max_bytes:
        raise HTTPException(413)
    return [UploadedFile(name, body.read(size)) for name, size in manifest]


async def _serve_socket(websocket: WebSocket, workspace: Workspace | None) -> None:
    """Run the workspace's handler until it returns, the browser disconnects or eviction."""
    handler = workspace.socket_handlers.get(websocket.path_params["name"]) if workspace else None
    if workspace is None or handler is None:
        await websocket.close(WS_1008_POLICY_VIOLATION)
        return
    await websocket.accept(SOCKET_SUBPROTOCOL)
    task = asyncio.ensure_future(handler(websocket))
    try:
        while not task.done() and not workspace.is_closed:
            await asyncio.wait([task], timeout=_EVICTION_POLL_SECONDS)
    finally:
        task.cancel()
    with suppress(WebSocketDisconnect, asyncio.CancelledError):
        await task
    with suppress(WebSocketDisconnect, RuntimeError):
        await websocket.close()
