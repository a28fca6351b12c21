"""A few seconds of a live stream, as samples for the training of a cascade."""

import io
import math
import threading
import zipfile
from collections.abc import Iterable

import numpy as np

from prlib.imaging import encode_png, ensure_grey
from prlib.vision.detection.detections import Detections
from prlib.vision.training.collector import PatchCollector

RECORDING_SECONDS = 6
MIN_FRAME_COUNT = 30
"""A slow stream is recorded for longer, until it has delivered this many frames."""
BACKGROUND_INTERVAL_SECONDS = 0.25


class Recording:
    """Collects the patches of one tracked object, or else whole frames as backgrounds.

    `add_frame` may run on another thread than `stop`. Read the samples after `stop`.

    Args:
        collector: Tracks the object. If None, only backgrounds are recorded.

    Attributes:
        collector: Holds the object's patches, and the frames without it.
        frames: The grey frames, if there is no `collector`.
        progress: The completed fraction, from 0 to 1.
        has_ended: Whether the recording is complete or stopped.
    """

    def __init__(self, collector: PatchCollector | None = None) -> None:
        self.collector = collector
        self.frames: list[np.ndarray] = []
        self.progress = 0.0
        self.has_ended = False
        self._frame_count = 0
        self._start_time: float | None = None
        self._next_background_time = -math.inf
        self._lock = threading.Lock()

    def add_frame(self, frame: np.ndarray, seconds: float) -> Detections:
        """Record a grey or BGR frame with its timestamp, and return the object's box, if seen."""
        with self._lock:
            if self.has_ended:
                return Detections()
            if self._start_time is None:
                self._start_time = seconds
            box = None
            if self.collector is not None:
                box = self.collector.update(frame)
            elif seconds >= self._next_background_time:
                self.frames.append(ensure_grey(frame).copy())
                self._next_background_time = seconds + BACKGROUND_INTERVAL_SECONDS
            self._frame_count += 1
            time_fraction = (seconds - self._start_time) / RECORDING_SECONDS
            self.progress = min(time_fraction, self._frame_count / MIN_FRAME_COUNT, 1)
            self.has_ended = self.progress == 1
            return Detections() if box is None else Detections([box])

    def stop(self) -> None:
        """End the recording, once the frame in progress is added."""
        with self._lock:
            self.has_ended = True


def encode_image_archive(images: Iterable[np.ndarray]) -> bytes:
    """Return a zip file of numbered PNG images, which the readers of samples accept."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for number, image in enumerate(images, 1):
            archive.writestr(f"{number:04}.png", encode_png(image))
    return buffer.getvalue()
