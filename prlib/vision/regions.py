"""Operations on sets of image regions, which are stored as `Detections`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from prlib.errors import InputError
from prlib.vision.detection.detections import Detections

UNCONFIRMED_ID = 0
"""The id of a region that may contain a face, and belongs to no track."""

_MAX_MATCH_DISTANCE = 0.4
"""Between two centres, in units of the larger size."""
_MAX_MATCH_SIZE_RATIO = 2
_COVERED_RADIUS = 0.62
"""Anonymisation covers at least this far from a region's centre, in units of its size."""
_MAX_COVERED_ANGLE_DEGREES = 30


def concatenate_regions(*parts: Detections) -> Detections:
    """Return the regions of all `parts`, in order and with their ids."""
    return Detections(
        np.concatenate([part.boxes for part in parts]),
        np.concatenate([part.ids for part in parts]),
        np.concatenate([part.angles for part in parts]),
    )


def rescale_regions(regions: Detections, factor: float) -> Detections:
    """Return `regions` in the coordinates of the image resized by `factor`."""
    boxes = regions.boxes * factor
    boxes[:, 2:] = np.maximum(boxes[:, 2:], 1)  # `Detections` requires a size of at least 1 pixel.
    return Detections(boxes, regions.ids, regions.angles)


def replace_ids(regions: Detections, ids: ArrayLike) -> Detections:
    """Return `regions` with other ids: one per region, or one for all."""
    return Detections(regions.boxes, np.broadcast_to(ids, len(regions)), regions.angles)


def match_regions(regions: Detections, others: Detections) -> np.ndarray:
    """Return whether each pair is similar in position and size, shape (n_regions, n_others)."""
    distances, sizes, other_sizes = _compare_regions(regions, others)
    larger_sizes = np.maximum(sizes, other_sizes)
    has_similar_size = larger_sizes <= _MAX_MATCH_SIZE_RATIO * np.minimum(sizes, other_sizes)
    return has_similar_size & (distances < _MAX_MATCH_DISTANCE * larger_sizes)


def drop_covered_regions(regions: Detections, retained_count: int = 0) -> Detections:
    """Drop each region that anonymising an earlier region of a similar size would cover too.

    Args:
        regions: In descending order of priority.
        retained_count: The number of leading regions that are kept in any case.

    Returns:
        The remaining regions, in order.
    """
    distances, sizes, other_sizes = _compare_regions(regions, regions)
    is_covered = (
        match_regions(regions, regions)
        & (distances + sizes / 2 <= _COVERED_RADIUS * other_sizes)
        & (abs(regions.angles[:, None] - regions.angles) <= _MAX_COVERED_ANGLE_DEGREES)
    )
    is_retained = np.arange(len(regions)) < retained_count
    for index in range(retained_count, len(regions)):
        is_retained[index] = not is_covered[index, is_retained].any()
    return regions[is_retained]


def convert_user_boxes(boxes: ArrayLike, image_shape: Sequence[float]) -> Detections:
    """Validate the boxes that a user has drawn, and convert each to the square that encloses it.

    Args:
        boxes: Rows of ``x, y, width, height`` in pixels.
        image_shape: The image's height and width.

    Returns:
        The squares, with `UNCONFIRMED_ID`. None is larger than twice the image's longer side.

    Raises:
        InputError: If a box is malformed, or lies entirely outside the image.
    """
    height, width = image_shape[:2]
    with np.errstate(invalid="ignore"):  # Coordinates beyond the integer range are clipped below.
        Detections(boxes)
    rows = np.reshape(np.asarray(boxes, float), (-1, 4))
    near_corners, far_corners = rows[:, :2], rows[:, :2] + rows[:, 2:]
    is_outside = ((near_corners >= (width, height)) | (far_corners <= 0)).any(axis=1)
    if is_outside.any():
        raise InputError(
            "anonymisation.error.box_outside_image",
            box=", ".join(f"{value:g}" for value in rows[is_outside][0]),
            size=f"{round(width)}×{round(height)}",
        )
    margin = max(width, height) / 2
    near_corners = np.maximum(near_corners, -margin)
    far_corners = np.minimum(far_corners, (width + margin, height + margin))
    sides = (far_corners - near_corners).max(axis=1, keepdims=True)
    squares = np.hstack([(near_corners + far_corners - sides) / 2, sides, sides])
    return replace_ids(Detections(squares), UNCONFIRMED_ID)


def _compare_regions(
    regions: Detections, others: Detections
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the centre distances (n, m), and both sets' sizes, shapes (n, 1) and (m,)."""
    distances = np.linalg.norm(regions.centres[:, None] - others.centres, axis=2)
    return distances, regions.boxes[:, 2:].mean(1, keepdims=True), others.boxes[:, 2:].mean(1)
