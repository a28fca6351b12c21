"""The fallback transport: JPEG frames over a binary WebSocket. See `messages` for the protocol."""

import asyncio
import logging
import time
from contextlib import suppress

import msgspec
from starlette.websockets import WebSocket

from pages._ui.camera.transport.live_camera import LiveCamera
from pages._ui.camera.transport.messages import BrowserMessage, TransportMessage
from prlib.errors import InputError

MAX_FRAME_AGE_SECONDS = 0.04
"""Frames arrive in bursts, so a frame is dropped for a newer one only when it is this old."""
MAX_FRAME_BYTES = 2**20

_QUEUE_LENGTH = 8
_POLL_SECONDS = 0.1

type _FrameQueue = asyncio.Queue[tuple[float, bytes]]

_logger = logging.getLogger(__name__)


async def serve_frame_socket(websocket: WebSocket, camera: LiveCamera) -> None:
    """Annotate the frames of `websocket` until it closes, `camera` ends or a message is invalid."""
    queue: _FrameQueue = asyncio.Queue(_QUEUE_LENGTH)
    tasks = [
        asyncio.create_task(_receive_messages(websocket, camera, queue)),
        asyncio.create_task(_answer_frames(websocket, camera, queue)),
    ]
    try:
        finished_tasks, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        # Sending on a socket that has just been closed raises RuntimeError.
        with suppress(RuntimeError):
            await asyncio.gather(*finished_tasks)
    finally:
        for task in tasks:
            task.cancel()


async def _receive_messages(websocket: WebSocket, camera: LiveCamera, queue: _FrameQueue) -> None:
    while (message := await websocket.receive())["type"] == "websocket.receive":
        if (text := message.get("text")) is not None:
            try:
                camera.handle_message(msgspec.json.decode(text, type=BrowserMessage))
            except msgspec.DecodeError as error:
                _logger.warning("Closed a camera socket after an invalid message: %s", error)
                return
        else:
            jpeg = message["bytes"]
            await queue.put((time.monotonic(), jpeg if len(jpeg) <= MAX_FRAME_BYTES else b""))


async def _answer_frames(websocket: WebSocket, camera: LiveCamera, queue: _FrameQueue) -> None:
    is_webrtc_active = False
    while not camera.has_ended:
        if camera.webrtc.is_active != is_webrtc_active:
            is_webrtc_active = not is_webrtc_active
            message = TransportMessage(is_webrtc_active)
            await websocket.send_text(msgspec.json.encode(message).decode())
        try:
            arrival_time, jpeg = await asyncio.wait_for(queue.get(), _POLL_SECONDS)
        except TimeoutError:
            continue
        is_outdated = not queue.empty() and time.monotonic() - arrival_time > MAX_FRAME_AGE_SECONDS
        output_jpeg = b""
        if not is_outdated and not camera.webrtc.is_active:
            with suppress(InputError):
                output_jpeg = await asyncio.to_thread(camera.stream.process_jpeg, jpeg)
                camera.record_jpeg_frame()
        await websocket.send_bytes(output_jpeg)
