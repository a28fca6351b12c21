"""Selection of diverse face chips from the frames of one track."""

import numpy as np
from numpy.typing import ArrayLike

from prlib.vision.detection.detections import Detections
from prlib.vision.gallery.face_chips import (
    CHIP_SIZE_PIXELS,
    compute_coarse_descriptors,
    extract_chips,
)

TARGET_CHIP_COUNT = 12

_COOLDOWN_FRAMES = 4
"""Frames skipped after each accepted chip, so that one fast head movement cannot fill the set."""
_DUPLICATE_SIMILARITY = 0.97


class SampleCollector:
    """Collects chips that differ from all earlier ones, up to `TARGET_CHIP_COUNT`.

    Attributes:
        chips: The accepted chips for `Gallery.add_chips`, `uint8` of shape (n_chips, 96, 96).
    """

    def __init__(self) -> None:
        self.chips = np.empty((0, CHIP_SIZE_PIXELS, CHIP_SIZE_PIXELS), np.uint8)
        self._descriptors: list[np.ndarray] = []
        self._frames_to_skip = 0

    @property
    def progress(self) -> float:
        """The fraction of the target count that is collected."""
        return len(self.chips) / TARGET_CHIP_COUNT

    @property
    def is_complete(self) -> bool:
        """Whether the target count is reached."""
        return len(self.chips) >= TARGET_CHIP_COUNT

    def add_frame(self, frame: np.ndarray, box: ArrayLike, angle: float = 0.0) -> bool:
        """Consider the face in the next frame of the track.

        Args:
            frame: A grey or BGR `uint8` image.
            box: The face's ``x, y, width, height`` in pixels.
            angle: The face's clockwise rotation in degrees.

        Returns:
            Whether the chip was accepted.
        """
        if self.is_complete:
            return False
        if self._frames_to_skip:
            self._frames_to_skip -= 1
            return False

        new_chips = extract_chips(frame, Detections(np.reshape(box, (1, -1)), angles=[angle]))
        descriptor = compute_coarse_descriptors(new_chips)[0]
        if any(descriptor @ other > _DUPLICATE_SIMILARITY for other in self._descriptors):
            return False
        self.chips = np.concatenate([self.chips, new_chips])
        self._descriptors.append(descriptor)
        self._frames_to_skip = _COOLDOWN_FRAMES
        return True
