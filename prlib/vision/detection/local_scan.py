"""A dense scan of the windows around one pose."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from prlib.vision.detection.engine.evaluator import count_passed_stages
from prlib.vision.detection.haar_cascade import load_cascade
from prlib.vision.detection.pose import Pose
from prlib.vision.detection.pyramid import ImagePyramid

RELAXED_SKIPPED_STAGE_COUNT = 4
"""Final stages omitted by the relaxed cascade, which has higher recall and more false positives."""
SHIFT_COUNT = 8
"""Window positions along each axis, one pixel apart at the cascade's resolution."""
SCALES = 1.1 ** np.arange(-2, 3)
"""Face sizes relative to the size of the pose."""
WINDOW_TO_FACE_RATIO = 1.045
"""The mean accepted window is this much larger than a face's box, which excludes the background."""

_PATCH_FACE_PIXELS = 40
_PATCH_SIDE_PIXELS = 68
_MIN_STD = 5


class CandidateDetection(NamedTuple):
    """A possible face. Candidates sort by `votes`.

    Attributes:
        votes: The number of accepted windows, or a score derived from it. 0 if rejected.
        pose: The estimated pose.
    """

    votes: float
    pose: Pose


class LocalScan(NamedTuple):
    """The result of a cascade on the windows around a pose.

    Attributes:
        pose: The centre of the scan.
        offsets: The arguments of `Pose.apply_offset` for each window, shape (n_windows, 4).
        remaining_stage_counts: The number of stages that each window did not pass, shape
            (n_windows,). 0 for an accepted window.
    """

    pose: Pose
    offsets: np.ndarray
    remaining_stage_counts: np.ndarray

    def sum_votes(self, decay: float = 0) -> float:
        """Return the votes of `count_votes`, without a pose."""
        return float(_tabulate_powers(decay).take(self.remaining_stage_counts).sum())

    def count_votes(self, decay: float = 0) -> CandidateDetection:
        """Sum the windows' votes, and average their poses by those votes.

        Args:
            decay: A window's vote is this to the power of its remaining stage count. With 0, only
                accepted windows vote.

        Returns:
            The sum and the mean pose, or 0 and `pose` if no window votes.
        """
        weights = _tabulate_powers(decay).take(self.remaining_stage_counts)
        votes = float(weights.sum())
        if not votes:
            return CandidateDetection(0, self.pose)
        mean_offset = weights @ self.offsets / votes
        return CandidateDetection(votes, self.pose.apply_offset(*mean_offset.tolist()))


def scan_neighbourhood(
    pyramid: ImagePyramid,
    pose: Pose,
    cascade_name: str,
    *,
    equalise: bool = False,
    mirror: bool = False,
    rotations: tuple[float, ...] = (0,),
    skipped_stage_count: int = 0,
) -> LocalScan:
    """Evaluate the windows that are within about 20% of a pose in position and size.

    Args:
        pyramid: The source image.
        pose: Centre, size and rotation of the search.
        cascade_name: The cascade to run.
        equalise: Whether to equalise the patch's histogram. Otherwise its range is stretched.
        mirror: Whether to flip each window horizontally.
        rotations: The rotations of the windows relative to `pose`, in degrees.
        skipped_stage_count: Number of final cascade stages to omit.

    Returns:
        The result for each window.
    """
    cascade = load_cascade(cascade_name)
    patch = pyramid.extract_patch(pose, _PATCH_FACE_PIXELS, _PATCH_SIDE_PIXELS)
    if equalise:
        patch = cv2.equalizeHist(patch)
    else:
        cv2.normalize(patch, patch, 0, 255, cv2.NORM_MINMAX)
    sampling_map, offsets = _create_sampling_grid(cascade.window_size, mirror, rotations)
    views = cv2.remap(patch, *sampling_map, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    side = views.shape[1]
    stage_count = len(cascade.stages) - skipped_stage_count
    passed_counts = count_passed_stages(
        cascade, views.reshape(-1, side, side), stage_count=stage_count, min_std=_MIN_STD
    )
    return LocalScan(pose, offsets, stage_count - passed_counts.ravel())


@cache
def _create_sampling_grid(
    window_size: int, mirror: bool, rotations: tuple[float, ...]
) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
    """Return the ``cv2.remap`` maps of one view per rotation and scale, and the window offsets."""
    angles, scales = np.meshgrid(rotations, SCALES, indexing="ij")
    # One pixel of each view as the vector x + iy, in units of the pose's size.
    window_axes = WINDOW_TO_FACE_RATIO * scales * np.exp(1j * np.radians(angles))
    pixel_steps = window_axes.reshape(-1, 1, 1) / window_size

    def create_points(side: int) -> np.ndarray:
        y, x = np.indices((side, side)) - (side - 1) / 2
        return pixel_steps * ((-x if mirror else x) + 1j * y)

    pixels = np.vstack(list(create_points(window_size + SHIFT_COUNT - 1))) * _PATCH_FACE_PIXELS
    coordinates = np.dstack([pixels.real, pixels.imag]) + (_PATCH_SIDE_PIXELS - 1) / 2
    sampling_map = cv2.convertMaps(coordinates.astype(np.float32), np.empty(0), cv2.CV_16SC2)
    centres = create_points(SHIFT_COUNT).ravel()
    offsets = np.column_stack(
        [centres.real, centres.imag, scales.repeat(SHIFT_COUNT**2), angles.repeat(SHIFT_COUNT**2)]
    )
    return sampling_map, offsets


@cache
def _tabulate_powers(base: float) -> np.ndarray:
    return float(base) ** np.arange(np.iinfo(np.int8).max + 1)
