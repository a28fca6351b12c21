"""Enrolment of one person from a live stream."""

import math

import numpy as np

from prlib.vision.detection.detections import Detections
from prlib.vision.gallery.sample_collector import SampleCollector

ENROLMENT_TIMEOUT_SECONDS = 8.0
"""After this time on one track, the enrolment completes with the chips collected so far."""
_TRACK_LOSS_TIMEOUT_SECONDS = 1.0


class LiveEnrolment:
    """Collects chips from the track of the largest face.

    If that track ends, the collection restarts, so that chips of two people are never mixed.

    Args:
        name: The name under which the person will be enrolled.

    Attributes:
        progress: The completed fraction, from 0 to 1.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.progress = 0.0
        self._collector = SampleCollector()
        self._track_id: int | None = None
        self._track_start_time = -math.inf
        self._last_seen_time = -math.inf

    @property
    def chips(self) -> np.ndarray:
        """The chips collected from the current track, `uint8` of shape (n_chips, 96, 96)."""
        return self._collector.chips

    @property
    def is_complete(self) -> bool:
        """Whether enough chips are collected, or the timeout has passed with at least one."""
        return self.progress >= 1

    def add_frame(self, frame: np.ndarray, faces: Detections, seconds: float) -> None:
        """Process the next frame of the stream.

        Args:
            frame: A grey or BGR `uint8` image.
            faces: The tracked faces in `frame`.
            seconds: The frame's timestamp.
        """
        if self.is_complete or not faces:
            return
        if self._track_id not in faces.ids:
            if seconds - self._last_seen_time < _TRACK_LOSS_TIMEOUT_SECONDS:
                return
            self._restart_collection(faces, seconds)

        face = faces[faces.ids == self._track_id]
        self._last_seen_time = seconds
        self._collector.add_frame(frame, face.boxes[0], face.angles[0])
        elapsed_seconds = seconds - self._track_start_time
        timeout_progress = elapsed_seconds / ENROLMENT_TIMEOUT_SECONDS if len(self.chips) else 0
        self.progress = min(1.0, max(self._collector.progress, timeout_progress))

    def _restart_collection(self, faces: Detections, seconds: float) -> None:
        widths = faces.boxes[:, 2]
        self._track_id = faces.ids[widths.argmax()]
        self._collector = SampleCollector()
        self._track_start_time = seconds
