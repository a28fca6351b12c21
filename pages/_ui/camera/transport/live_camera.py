"""The server's state of the browser's camera, from Start camera to Stop."""

import math
import secrets
import time
from collections.abc import Callable
from typing import Literal

from pages._ui.camera.transport.messages import (
    BrowserMessage,
    CameraEndedMessage,
    CameraOpenedMessage,
)
from pages._ui.camera.transport.webrtc_supervisor import WebRtcSupervisor
from prlib.locales import Message
from prlib.vision.live import LiveStream

FALLBACK_NOTICE_SECONDS = 3
"""After JPEG frames for this long, the status changes from "connecting" to "fallback"."""

_ERROR_KEYS_BY_BROWSER_ERROR = {
    "NotAllowedError": "camera.error.permission_denied",
    "SecurityError": "camera.error.permission_denied",
    "NotFoundError": "camera.error.device_not_found",
    "InsecureContextError": "camera.error.insecure_context",
}
_DEFAULT_ERROR_KEY = "camera.error.device_unavailable"

type TransportState = Literal["connecting", "webrtc", "fallback"]


class LiveCamera:
    """Records the events of the camera's socket, on the event loop, for the next script run.

    Args:
        stream: Processes the frames of both transports.
        device_id: The camera to open, or None for the browser's default.
        clock: Returns the time in seconds. It must be the clock of the WebRTC track.

    Attributes:
        id: Identifies this start of the camera to the browser.
        stream: Processes the frames of both transports.
        device_id: The camera that is open, or that the user has just selected.
        device_labels: The label of each available camera, by device ID.
        webrtc: The WebRTC connection.
        revision: Increases with each event that the page must render.
        has_ended: Whether the browser or the session has closed the camera.
        error_message: The reason that the browser has closed it, if that was an error.
    """

    def __init__(
        self,
        stream: LiveStream,
        device_id: str | None = None,
        *,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.id = secrets.token_hex(4)
        self.stream = stream
        self.device_id = device_id
        self.device_labels: dict[str, str] = {}
        self.webrtc = WebRtcSupervisor(clock)
        self.revision = 0
        self.has_ended = False
        self.error_message: Message | None = None
        self._clock = clock
        self._first_frame_time = math.inf

    @property
    def transport_state(self) -> TransportState:
        """The transport to report to the user."""
        if self.webrtc.is_active:
            return "webrtc"
        is_overdue = self._clock() - self._first_frame_time > FALLBACK_NOTICE_SECONDS
        return "fallback" if is_overdue else "connecting"

    def handle_message(self, message: BrowserMessage) -> None:
        """Record that the browser has opened or closed the camera."""
        match message:
            case CameraOpenedMessage():
                self.device_labels, self.device_id = message.device_labels, message.device_id
                self._first_frame_time = math.inf
                self.revision += 1
            case CameraEndedMessage(error_name):
                if error_name is not None:
                    error_key = _ERROR_KEYS_BY_BROWSER_ERROR.get(error_name, _DEFAULT_ERROR_KEY)
                    self.error_message = Message(error_key)
                self.has_ended = True

    def record_jpeg_frame(self) -> None:
        """Record an annotated JPEG frame. The first of each opened camera starts WebRTC."""
        if self._first_frame_time == math.inf:
            self._first_frame_time = self._clock()
            self.webrtc.request_attempt()
            self.revision += 1

    def close(self) -> None:
        """End the socket and the WebRTC track."""
        self.has_ended = True
        self.webrtc.end_attempt()
