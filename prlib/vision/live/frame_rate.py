"""Measurement of a stream's frame rate and processing time."""

from collections import deque
from dataclasses import dataclass
from statistics import median

import numpy as np

_UPDATE_INTERVAL_SECONDS = 0.5
"""Long enough that a displayed value can be read before it changes."""
_WINDOW_SECONDS = 2
_MAX_WINDOW_FRAMES = 120
_MIN_RECORDED_WINDOW_SECONDS = 1
_HISTORY_LENGTH = 60
"""30 seconds of measurements."""


@dataclass(frozen=True)
class FrameRate:
    """The throughput of a stream.

    Attributes:
        frames_per_second: The output frame rate.
        milliseconds_per_frame: The mean processing time of one frame.
    """

    frames_per_second: float
    milliseconds_per_frame: float


class FrameRateMeter:
    """Measures the frame rate over a 2-second sliding window, twice per second.

    Attributes:
        current: The latest measurement, or None before the first.
        median: The median of the last 30 seconds, which is robust to brief load on the machine.
            None until a window of over one second has been measured since the last `reset`.
    """

    def __init__(self) -> None:
        self.current: FrameRate | None = None
        self.median: FrameRate | None = None
        self._timings: deque[tuple[float, float]] = deque(maxlen=_MAX_WINDOW_FRAMES)
        self._history: deque[FrameRate] = deque(maxlen=_HISTORY_LENGTH)
        self._last_update_time = -np.inf

    def reset(self) -> None:
        """Discard all timings. `current` keeps its value until the next measurement."""
        self._timings.clear()
        self._history.clear()
        self.median = None

    def record_frame(self, start_time: float, duration: float) -> None:
        """Record one frame, and update the measurements if they are due.

        Args:
            start_time: When processing began, in seconds of a monotonic clock.
            duration: The processing time in seconds.
        """
        self._timings.append((start_time, duration))
        if start_time - self._last_update_time <= _UPDATE_INTERVAL_SECONDS:
            return
        window = [timing for timing in self._timings if start_time - timing[0] < _WINDOW_SECONDS]
        if len(window) < 2:
            return

        start_times, durations = np.transpose(window)
        window_seconds = np.ptp(start_times)
        self.current = FrameRate(
            frames_per_second=float((len(window) - 1) / window_seconds),
            milliseconds_per_frame=float(1000 * durations.mean()),
        )
        self._last_update_time = start_time
        if window_seconds > _MIN_RECORDED_WINDOW_SECONDS:
            self._history.append(self.current)
            self.median = FrameRate(
                median(rate.frames_per_second for rate in self._history),
                median(rate.milliseconds_per_frame for rate in self._history),
            )
