"""The search for new faces, distributed over frames to bound the time per frame."""

from collections.abc import Iterator

import numpy as np

from prlib.vision.detection.detector import ROTATED_SCAN_SIZE_RATIO
from prlib.vision.detection.local_scan import RELAXED_SKIPPED_STAGE_COUNT
from prlib.vision.detection.pose import Pose
from prlib.vision.detection.proposals import (
    ScanTile,
    generate_tiles,
    generate_window_sizes,
    scan_tile,
)
from prlib.vision.detection.pyramid import ImagePyramid
from prlib.vision.detection.settings import DetectorSettings
from prlib.vision.tracking.motion import TileMotionDetector

SCAN_PERIOD_SECONDS = 0.48
"""Time between scans of a tile while the content of every tile changes."""
MAX_RATE_FACTOR = 4
"""If fewer tiles change, they are scanned up to this many times as often."""
ROTATED_RATE_FACTOR = 1 / 3
"""Multiplier of the scan rate of a rotated tile whose content changes."""
SCANS_UNTIL_STATIC = 4
"""Scans without motion after which a tile is static. A single sparse scan can miss a face."""
STATIC_RATE_FACTOR = 1 / 5
"""Multiplier of the scan rate of a static tile."""
ONSET_SCAN_COUNT = 5
"""Additional scans of a tile after an abrupt change, one per frame."""
MAX_ONSET_BUDGET = 2.0
"""The capacity of their token bucket, in scans of every tile."""
MAX_BURST_FACTOR = 4
"""The additional scans of a frame cost at most this multiple of its periodic scans' budget."""
ONSET_BUDGET_RATIO = 0.03
"""In the long term, they cost at most this multiple."""

MIN_SCANNED_FACE_PIXELS = 24
"""The lower bound on the face size."""
MIN_FACE_SIZE_DIVISOR = 60
"""The smallest face is at least the frame's mean side divided by this: 24 pixels at 1920×1080."""
STREAM_SCALE_STEP_EXPONENT = 3.5
"""Streams use ``settings.scale_step`` raised to this power."""
ROTATED_TILE_ANGLE_DEGREES = 30
"""The frame is also scanned at this rotation in both directions."""
ROTATED_SCALE_STEP_EXPONENT = 4
"""Replaces `STREAM_SCALE_STEP_EXPONENT` in those scans."""
MIN_RELAXED_RATE_FACTOR = 1.5
"""With a budget for at least this rate, the periodic scans use the relaxed cascade."""
BUSY_SKIPPED_STAGE_COUNT = 3
"""Otherwise they omit only this many final stages, which leaves fewer proposals to verify."""
STREAM_TILE_EXTENT_WINDOWS = 8
"""Maximum side length of a tile."""
MAX_TILE_JITTER_WINDOWS = 0.05
"""Maximum random shift of a tile along each axis."""

_GOLDEN_RATIO_CONJUGATE = (5**0.5 - 1) / 2


class TileScanScheduler:
    """Scan each tile of a stream periodically, and repeatedly after an abrupt change.

    The scans are sparser in scale than the detector's, and successive scans of a tile use
    different window sizes. Static tiles are scanned less often. All frames must have the same size.

    Args:
        pyramid: The first frame.
        settings: Detector parameters.

    Attributes:
        settings: The parameters for which the tiles were generated.
        min_face_size: The smallest face that is searched for, in pixels.
    """

    def __init__(self, pyramid: ImagePyramid, settings: DetectorSettings) -> None:
        self.settings = settings
        self.min_face_size = max(
            settings.smallest_face,
            pyramid.mean_side / MIN_FACE_SIZE_DIVISOR,
            MIN_SCANNED_FACE_PIXELS,
        )
        self._tiles: list[ScanTile] = []
        self._scale_steps: list[float] = []
        for size, angle, scale_step in self._generate_levels(pyramid):
            for tile in generate_tiles(pyramid, size, angle, STREAM_TILE_EXTENT_WINDOWS):
                self._tiles.append(tile)
                self._scale_steps.append(scale_step)
        tile_count = len(self._tiles)
        self._rng = np.random.default_rng(0)
        self._motion_detector = TileMotionDetector(pyramid, self._tiles, self.min_face_size)

        areas = np.array([tile.width * tile.height for tile in self._tiles])
        self._costs = areas / areas.sum()  # In units of one scan of every tile.
        is_rotated = np.array([tile.centre_window.angle != 0 for tile in self._tiles], bool)
        self._rate_factors = np.where(is_rotated, ROTATED_RATE_FACTOR, 1)
        # A tile is due when its phase reaches 1. The initial phases spread the cost evenly.
        self._phases = self._costs.cumsum() - self._costs
        self._scan_counts = np.zeros(tile_count, int)
        self._scans_since_motion = np.zeros(tile_count, int)
        self._pending_onset_scans = np.zeros(tile_count, int)
        self._onset_budget = MAX_ONSET_BUDGET

    def scan_due_tiles(self, pyramid: ImagePyramid, elapsed_seconds: float) -> list[Pose]:
        """Scan the tiles that are due.

        Args:
            pyramid: The current frame.
            elapsed_seconds: Time since the previous frame.

        Returns:
            The accepted windows, not yet clustered.
        """
        motion = self._motion_detector.detect_motion(pyramid)
        self._scans_since_motion[motion.has_motion] = 0
        self._pending_onset_scans[motion.has_onset] = ONSET_SCAN_COUNT
        elapsed_periods = min(elapsed_seconds / SCAN_PERIOD_SECONDS, 1)

        # The budget that the static tiles leave goes to the other tiles.
        is_active = self._scans_since_motion < SCANS_UNTIL_STATIC
        active_cost = float(self._costs @ is_active)
        active_budget = 1 - STATIC_RATE_FACTOR * (1 - active_cost)
        active_rate = active_budget / max(active_cost, active_budget / MAX_RATE_FACTOR)
        rates = np.where(is_active, active_rate * self._rate_factors, STATIC_RATE_FACTOR)
        periodic_indices = self._advance_phases(elapsed_periods * rates)

        is_busy = active_rate < MIN_RELAXED_RATE_FACTOR
        windows = []
        for indices, skipped_stage_count in [
            (
                periodic_indices,
                BUSY_SKIPPED_STAGE_COUNT if is_busy else RELAXED_SKIPPED_STAGE_COUNT,
            ),
            (self._select_onsets(elapsed_periods), RELAXED_SKIPPED_STAGE_COUNT),
        ]:
            for tile in map(self._jitter_tile, indices):
                windows += scan_tile(pyramid, tile, self.settings.cascade, skipped_stage_count)
        return windows

    def _advance_phases(self, increments: np.ndarray) -> list[int]:
        """Return the indices of the tiles that become due."""
        self._phases += increments
        due_indices = np.flatnonzero(self._phases >= 1)
        self._phases[due_indices] %= 1
        self._scans_since_motion[due_indices] += 1
        return due_indices.tolist()

    def _select_onsets(self, elapsed_periods: float) -> list[int]:
        """Spend a token bucket on the pending scans: the most pending first, then the largest."""
        self._onset_budget = min(
            self._onset_budget + ONSET_BUDGET_RATIO * elapsed_periods, MAX_ONSET_BUDGET
        )
        pending = np.flatnonzero(self._pending_onset_scans)[::-1]
        if not len(pending):
            return []
        pending = pending[np.argsort(-self._pending_onset_scans[pending], kind="stable")]
        costs = self._costs[pending]
        frame_budget = min(self._onset_budget, MAX_BURST_FACTOR * elapsed_periods)
        selected = pending[costs.cumsum() - costs < frame_budget]
        self._onset_budget -= self._costs[selected].sum()
        self._pending_onset_scans[selected] -= 1
        return selected.tolist()

    def _jitter_tile(self, index: int) -> ScanTile:
        """Shift and rescale a tile, so that its window grid does not miss one face repeatedly."""
        self._scan_counts[index] += 1
        exponent = float(self._scan_counts[index] * _GOLDEN_RATIO_CONJUGATE % 1) - 0.5
        scale = self._scale_steps[index] ** exponent
        dx, dy = self._rng.uniform(-MAX_TILE_JITTER_WINDOWS, MAX_TILE_JITTER_WINDOWS, 2).tolist()
        tile = self._tiles[index]
        centre_window = tile.centre_window.apply_offset(dx, dy, scale)
        return ScanTile(centre_window, tile.width / scale, tile.height / scale)

    def _generate_levels(self, pyramid: ImagePyramid) -> Iterator[tuple[float, float, float]]:
        """Yield each level's window size, angle and scale step. A level covers one step."""
        for angle in (-ROTATED_TILE_ANGLE_DEGREES, ROTATED_TILE_ANGLE_DEGREES, 0):
            exponent = ROTATED_SCALE_STEP_EXPONENT if angle else STREAM_SCALE_STEP_EXPONENT
            scale_step = self.settings.scale_step**exponent
            min_size = self.min_face_size * (ROTATED_SCAN_SIZE_RATIO if angle else 1)
            for size in generate_window_sizes(pyramid, min_size * scale_step**0.5, scale_step):
                yield size, angle, scale_step
