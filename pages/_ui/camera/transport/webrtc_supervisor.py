"""The policy for starting and abandoning WebRTC connections. It does not import aiortc."""

import math
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pages._ui.camera.transport.webrtc import StreamerTrack

WEBRTC_TIMEOUT_SECONDS = 45
"""An attempt is abandoned after this long without a frame."""
RETRY_DELAY_SECONDS = 5


@dataclass
class WebRtcAttempt:
    """One peer connection, with its own component and track.

    Attributes:
        device_id: The camera that it transmits.
        start_time: When it was created, in seconds of the supervisor's clock.
        id: Part of the component's key.
        track: The server's track, once the component has been rendered.
        has_failed: Whether the signalling has failed.
    """

    device_id: str | None
    start_time: float
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    track: StreamerTrack | None = None
    has_failed: bool = False

    @property
    def last_frame_time(self) -> float:
        """When the last frame arrived, or minus infinity before the first."""
        return self.track.last_frame_time if self.track else -math.inf


class WebRtcSupervisor:
    """Makes one attempt per request, and repeats only an attempt that has delivered frames.

    Args:
        clock: Returns the time in seconds. It must be the clock of the WebRTC track.

    Attributes:
        attempt: The connection that the page should render, if any.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.attempt: WebRtcAttempt | None = None
        self._clock = clock
        self._next_attempt_time = math.inf

    @property
    def is_active(self) -> bool:
        """Whether frames currently arrive over WebRTC."""
        attempt = self.attempt
        return attempt is not None and attempt.track is not None and attempt.track.is_receiving

    def request_attempt(self) -> None:
        """Make an attempt due as soon as there is no current one."""
        self._next_attempt_time = self._clock()

    def is_update_due(self, device_id: str | None) -> bool:
        """Return whether `update_attempt` would start or end an attempt."""
        attempt = self.attempt
        if attempt is None:
            return self._clock() >= self._next_attempt_time
        idle_seconds = self._clock() - max(attempt.start_time, attempt.last_frame_time)
        return (
            attempt.has_failed
            or attempt.device_id != device_id
            or (attempt.track is not None and attempt.track.readyState == "ended")
            or idle_seconds > WEBRTC_TIMEOUT_SECONDS
        )

    def update_attempt(self, device_id: str | None) -> None:
        """End an attempt that is over, or else start one for `device_id` if it is due."""
        if not self.is_update_due(device_id):
            return
        if self.attempt is None:
            self._next_attempt_time = math.inf
            self.attempt = WebRtcAttempt(device_id, self._clock())
            return
        if math.isfinite(self.attempt.last_frame_time):
            retry_time = self._clock() + RETRY_DELAY_SECONDS
            self._next_attempt_time = min(self._next_attempt_time, retry_time)
        self.end_attempt()

    def end_attempt(self) -> None:
        """Stop the current attempt's track, if any."""
        attempt, self.attempt = self.attempt, None
        if attempt and attempt.track:
            attempt.track.stop()
