"""The server's side of the camera transport, without a browser or a network."""

import asyncio
import json
import math
import queue
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from starlette.websockets import WebSocket

from pages._ui.camera.transport.frame_socket import MAX_FRAME_BYTES, serve_frame_socket
from pages._ui.camera.transport.ice_servers import get_rtc_configuration
from pages._ui.camera.transport.live_camera import FALLBACK_NOTICE_SECONDS, LiveCamera
from pages._ui.camera.transport.webrtc_supervisor import RETRY_DELAY_SECONDS, WEBRTC_TIMEOUT_SECONDS
from prlib.datasets import read_image
from prlib.errors import InputError
from prlib.imaging import encode_jpeg
from prlib.vision.live import LiveStream
from tests.support.fake_clock import FakeClock

RESPONSE_TIMEOUT_SECONDS = 120
JPEG_FRAME = encode_jpeg(np.zeros((48, 64, 3), np.uint8))


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def camera(clock):
    return LiveCamera(LiveStream(), "a", clock=clock)


@pytest.fixture
def socket(camera):
    """The browser's end of a socket that `serve_frame_socket` serves on a thread."""
    requests, responses = queue.Queue(), queue.Queue()

    async def send(message):
        responses.put(message)

    async def serve():
        websocket = WebSocket({"type": "websocket"}, partial(asyncio.to_thread, requests.get), send)
        await websocket.accept()
        await serve_frame_socket(websocket, camera)
        await websocket.close()

    def send_message(data):
        requests.put({"type": "websocket.receive", "text" if type(data) is str else "bytes": data})

    def receive_message():
        """Return the next text or bytes, or None for a control message."""
        message = responses.get(timeout=RESPONSE_TIMEOUT_SECONDS)
        return message.get("text", message.get("bytes"))

    with ThreadPoolExecutor(1) as executor:
        server = executor.submit(lambda: asyncio.run(serve()))
        requests.put({"type": "websocket.connect"})
        receive_message()
        yield SimpleNamespace(send=send_message, receive=receive_message)
        requests.put({"type": "websocket.disconnect", "code": 1000})
    server.result()


def start_attempt(camera, last_frame_time=-math.inf):
    """Start a WebRTC attempt with a mock track, and return the track."""
    camera.record_jpeg_frame()
    camera.webrtc.update_attempt("a")
    is_receiving = math.isfinite(last_frame_time)
    track = Mock(readyState="live", is_receiving=is_receiving, last_frame_time=last_frame_time)
    camera.webrtc.attempt.track = track
    return track


def test_ice_servers_are_empty_unless_configured(monkeypatch):
    monkeypatch.delenv("PRLIB_ICE_SERVERS", raising=False)
    assert get_rtc_configuration() == {"iceServers": []}

    monkeypatch.setenv("PRLIB_ICE_SERVERS", '[{"urls": "turn:localhost:3478", "username": "u"}]')
    expected_servers = [{"urls": "turn:localhost:3478", "username": "u"}]
    assert get_rtc_configuration() == {"iceServers": expected_servers}


@pytest.mark.parametrize("value", ["stun:localhost", "{}", '[{"urls": "localhost"}]'])
def test_invalid_ice_servers_raise(monkeypatch, value):
    monkeypatch.setenv("PRLIB_ICE_SERVERS", value)
    with pytest.raises(InputError, match="JSON list"):
        get_rtc_configuration()


def test_socket_annotates_frames_and_drops_invalid_ones(socket, camera):
    socket.send('{"type": "cameraOpened", "deviceLabels": {"b": "B"}, "deviceId": "b"}')
    for data in (b"", b"not an image", JPEG_FRAME[:100], JPEG_FRAME + bytes(MAX_FRAME_BYTES)):
        socket.send(data)
        assert socket.receive() == b""
    assert (camera.device_id, camera.device_labels) == ("b", {"b": "B"})
    assert not camera.webrtc.is_update_due("b")

    socket.send(JPEG_FRAME)
    assert read_image(socket.receive()).shape == (480, 640, 3)
    assert camera.webrtc.is_update_due("b")


def test_socket_answers_every_frame_of_burst_and_annotates_last(socket):
    for _ in range(20):
        socket.send(JPEG_FRAME)
    answers = [socket.receive() for _ in range(20)]
    assert answers[-1]


def test_jpeg_frame_is_not_processed_while_webrtc_is_active(socket, camera, clock):
    start_attempt(camera, last_frame_time=clock())
    assert json.loads(socket.receive()) == {"type": "transport", "isWebrtcActive": True}
    socket.send(JPEG_FRAME)
    assert socket.receive() == b""
    assert camera.stream.latest_frame is None
    assert camera.transport_state == "webrtc"


@pytest.mark.parametrize(
    ("text", "has_ended", "error_key"),
    [
        ('{"type": "cameraEnded", "errorName": null}', True, None),
        ('{"type": "cameraEnded", "errorName": "NotFoundError"}', True, "device_not_found"),
        ('{"type": "cameraEnded", "errorName": "AbortError"}', True, "device_unavailable"),
        ('{"type": "cameraOpened"}', False, None),
        ("{", False, None),
    ],
)
def test_socket_closes_after_final_or_invalid_message(socket, camera, text, has_ended, error_key):
    socket.send(text)
    assert socket.receive() is None
    assert camera.has_ended == has_ended
    assert getattr(camera.error_message, "key", None) == (error_key and f"camera.error.{error_key}")


def test_attempt_without_frames_times_out_and_is_not_repeated(camera, clock):
    track = start_attempt(camera)
    assert camera.transport_state == "connecting"
    clock.advance(FALLBACK_NOTICE_SECONDS + 1)
    assert camera.transport_state == "fallback"
    assert not camera.webrtc.is_update_due("a")

    clock.advance(WEBRTC_TIMEOUT_SECONDS)
    camera.webrtc.update_attempt("a")
    track.stop.assert_called_once()

    clock.advance(3600)
    camera.record_jpeg_frame()
    assert camera.webrtc.attempt is None
    assert not camera.webrtc.is_update_due("a")


def test_attempt_with_frames_is_repeated_after_delay(camera, clock):
    start_attempt(camera, last_frame_time=clock()).readyState = "ended"
    camera.webrtc.update_attempt("a")
    assert camera.webrtc.attempt is None
    assert not camera.webrtc.is_update_due("a")

    clock.advance(RETRY_DELAY_SECONDS)
    camera.webrtc.update_attempt("a")
    assert camera.webrtc.attempt is not None
