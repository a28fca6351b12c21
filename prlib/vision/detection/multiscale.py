"""The search over an image pyramid, with the windows and boxes of OpenCV's ``detectMultiScale``."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from prlib.vision.detection.engine.evaluator import Stride, count_passed_stages
from prlib.vision.detection.haar_cascade import HaarCascade
from prlib.vision.detection.parallel import map_in_threads

GROUPING_TOLERANCE = 0.2
"""The relative difference up to which windows are grouped."""
OPENCV_STRIPE_COLUMN_COUNT = 32
"""OpenCV divides each level into one stripe of rows per this many columns of the first level."""


class LevelScan(NamedTuple):
    """The windows of one pyramid level.

    Attributes:
        scale_factor: The factor by which the searched image is downscaled, in single precision.
        box_size: Width and height of a window, in pixels of the searched image.
        stride: Distance between adjacent windows, in pixels of the level.
        passed_stage_counts: The result of `count_passed_stages`, shape (n_rows, n_columns).
    """

    scale_factor: np.float32
    box_size: tuple[int, int]
    stride: Stride
    passed_stage_counts: np.ndarray

    def select_boxes(self, min_stage_count: int, step: int = 1) -> np.ndarray:
        """Return the box (n, 4) of every `step`-th window that passed `min_stage_count` stages."""
        indices = np.flatnonzero(self.passed_stage_counts >= min_stage_count)[::step]
        rows, columns = np.divmod(indices, self.passed_stage_counts.shape[1])
        boxes = np.empty((len(indices), 4), int)
        boxes[:, 0] = np.rint((columns * self.stride).astype(np.float32) * self.scale_factor)
        boxes[:, 1] = np.rint((rows * self.stride).astype(np.float32) * self.scale_factor)
        boxes[:, 2:] = self.box_size
        return boxes


def scan_pyramid(
    cascade: HaarCascade, grey: np.ndarray, scale_step: float, min_size: float
) -> list[LevelScan]:
    """Evaluate the windows that ``detectMultiScale`` evaluates.

    Args:
        cascade: The cascade.
        grey: ``uint8`` image, shape (height, width).
        scale_step: Scale ratio between consecutive levels, greater than 1.
        min_size: Minimum width and height of a box, in pixels.

    Returns:
        The levels in descending order of resolution. Empty if no box of `min_size` fits in `grey`,
        where OpenCV would search for the largest box that fits.
    """
    scale_factors = [
        factor
        for factor in _list_scale_factors(cascade, grey.shape, scale_step)
        if min(_compute_box_size(cascade, factor)) >= min_size
    ]
    if not scale_factors:
        return []
    _, first_width = _compute_level_shape(grey.shape, scale_factors[0])
    stripe_count = math.ceil((first_width + 1 - cascade.window_width) / OPENCV_STRIPE_COLUMN_COUNT)

    def scan_level(scale_factor: np.float32) -> LevelScan:
        image = resize_to_level(grey, scale_factor)
        stride: Stride = 1 if scale_factor >= 2 else 2
        counts = count_passed_stages(cascade, image, stride, skip_after_rejection=True)
        # OpenCV rounds down when it computes the stripe height, which can omit the last row.
        full_row_count = (len(image) + 1 - cascade.window_height) // stride
        stripe_height = max(math.ceil(full_row_count / max(stripe_count, 1)), 1)
        box_size = _compute_box_size(cascade, scale_factor)
        return LevelScan(scale_factor, box_size, stride, counts[: stripe_count * stripe_height])

    return map_in_threads(scan_level, scale_factors)


def resize_to_level(grey: np.ndarray, scale_factor: np.float32) -> np.ndarray:
    """Return the image of a pyramid level."""
    height, width = _compute_level_shape(grey.shape, scale_factor)
    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_LINEAR_EXACT)


def collect_boxes(levels: list[LevelScan], min_stage_count: int, step: int = 1) -> np.ndarray:
    """Concatenate the results of `LevelScan.select_boxes` for all levels."""
    level_boxes = [level.select_boxes(min_stage_count, step) for level in levels]
    return np.concatenate([np.empty((0, 4), int), *level_boxes])


def group_boxes(
    boxes: np.ndarray, min_neighbours: int, image_shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Average similar boxes, and clip the results to the image.

    Args:
        boxes: Accepted windows, shape (n_windows, 4).
        min_neighbours: A group needs more windows than this. 0 disables grouping.
        image_shape: Height and width of the searched image.

    Returns:
        The box of each group, shape (n_groups, 4), and its number of windows, shape (n_groups,).
    """
    grouped, counts = cv2.groupRectangles(boxes.tolist(), min_neighbours, GROUPING_TOLERANCE)
    groups = np.reshape(grouped, (-1, 4)).astype(int)
    groups[:, 2:] = np.minimum(groups[:, 2:], image_shape[::-1] - groups[:, :2])
    return groups, np.ravel(counts).astype(int)


def _list_scale_factors(
    cascade: HaarCascade, shape: tuple[int, ...], scale_step: float
) -> list[np.float32]:
    height, width = shape
    factors = []
    factor = 1.0
    while (
        round(cascade.window_width * factor) <= width
        and round(cascade.window_height * factor) <= height
    ):
        factors.append(np.float32(factor))
        factor *= scale_step
    return factors


def _compute_box_size(cascade: HaarCascade, scale_factor: np.float32) -> tuple[int, int]:
    return round(cascade.window_width * scale_factor), round(cascade.window_height * scale_factor)


def _compute_level_shape(shape: tuple[int, ...], scale_factor: np.float32) -> tuple[int, int]:
    return round(shape[0] / scale_factor), round(shape[1] / scale_factor)
