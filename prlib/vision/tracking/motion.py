"""Per-tile motion detection by differencing low-resolution frames."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from prlib.vision.detection.pose import Pose
from prlib.vision.detection.proposals import ScanTile
from prlib.vision.detection.pyramid import ImagePyramid

CELLS_PER_MIN_FACE = 3
"""Grid cells along one side of the smallest face."""
MOTION_THRESHOLD_GREY_LEVELS = 2
"""The constant part of the difference above which a cell has changed."""
MOTION_THRESHOLD_STD_RATIO = 0.2
"""The part that is proportional to the standard deviation of the frame."""
ONSET_ACTIVITY_RATIO = 3
"""At an onset, a difference also exceeds this multiple of the recent differences nearby."""
ACTIVITY_DECAY_PER_FRAME = 0.9


class TileMotion(NamedTuple):
    """Boolean masks of shape (n_tiles,).

    Attributes:
        has_motion: The tiles that contain a changed cell.
        has_onset: The tiles in which a change is abrupt, such as a cut or an object that appears.
    """

    has_motion: np.ndarray
    has_onset: np.ndarray


class TileMotionDetector:
    """Detect which tiles have changed, in a stream of frames of one size.

    A cell's reference value is replaced only when the cell changes, so slow changes accumulate
    until they are detected.

    Args:
        pyramid: The first frame.
        tiles: The tiles to monitor.
        min_face_size: Size of the smallest object whose motion is detected, in pixels.
    """

    def __init__(
        self, pyramid: ImagePyramid, tiles: Sequence[ScanTile], min_face_size: float
    ) -> None:
        self._cell_size = min(min_face_size / CELLS_PER_MIN_FACE, pyramid.width, pyramid.height)
        self._previous_cells = self._downsample_frame(pyramid)
        self._reference = self._previous_cells.copy()
        self._activity = np.zeros(self._reference.shape, np.float32)
        bounds = [self._compute_cell_bounds(tile) for tile in tiles]
        left, top, right, bottom = np.array(bounds, int).reshape(-1, 4).T
        pitch = self._reference.shape[1] + 1
        self._corner_indices = np.array([top, top, bottom, bottom]) * pitch + [left, right] * 2

    def detect_motion(self, pyramid: ImagePyramid) -> TileMotion:
        """Compare the next frame with the reference and the previous frame, and update both."""
        cells = self._downsample_frame(pyramid)
        std = cv2.meanStdDev(cells)[1].item()
        threshold = MOTION_THRESHOLD_GREY_LEVELS + MOTION_THRESHOLD_STD_RATIO * std
        is_changed = cv2.absdiff(cells, self._reference) > threshold
        np.copyto(self._reference, cells, where=is_changed)

        differences = cv2.absdiff(cells, self._previous_cells)
        is_onset = differences > threshold + ONSET_ACTIVITY_RATIO * self._activity
        nearby_differences = cv2.dilate(differences, np.ones((3, 3), np.uint8))
        self._activity = np.maximum(ACTIVITY_DECAY_PER_FRAME * self._activity, nearby_differences)
        self._previous_cells = cells
        return TileMotion(self._select_tiles(is_changed), self._select_tiles(is_onset))

    def _select_tiles(self, cell_mask: np.ndarray) -> np.ndarray:
        """Return the mask of the tiles that contain a cell of `cell_mask`."""
        sums = cv2.integral(cell_mask.view(np.uint8)).take(self._corner_indices)
        return sums[0] + sums[3] > sums[1] + sums[2]

    def _downsample_frame(self, pyramid: ImagePyramid) -> np.ndarray:
        """Return the frame with one pixel per grid cell."""
        centre_cell = Pose(pyramid.width / 2, pyramid.height / 2, self._cell_size)
        return pyramid.extract_patch(
            centre_cell,
            pose_size=1,
            width=round(pyramid.width / self._cell_size),
            height=round(pyramid.height / self._cell_size),
        )

    def _compute_cell_bounds(self, tile: ScanTile) -> np.ndarray:
        """Return ``[[left, top], [right, bottom]]`` of a tile's bounding box, in grid cells."""
        window = tile.centre_window
        cos, sin = abs(window.x_axis.real), abs(window.x_axis.imag)
        width, height = tile.width + 0.5, tile.height + 0.5
        half_extent = np.array([width * cos + height * sin, height * cos + width * sin]) / 2
        corners = np.array([window.x, window.y]) + np.array([-half_extent, half_extent])
        return (corners / self._cell_size).round().clip(0, self._reference.shape[::-1])
