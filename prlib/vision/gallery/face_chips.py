"""Face chips: small, upright grey crops, which are all that a gallery stores of an image."""

from typing import NamedTuple

import cv2
import numpy as np

from prlib.imaging import ensure_grey
from prlib.recognition.gradients import (
    apply_gaussian_pooling,
    compute_orientation_maps,
    normalise_rows,
)
from prlib.vision.detection.detections import Detections
from prlib.vision.detection.pyramid import ImagePyramid

# Saved galleries depend on both sizes.
CHIP_SIZE_PIXELS = 96
FACE_SIZE_PIXELS = 64
"""The side of the detection box, which is centred in the chip."""


class _ViewTransform(NamedTuple):
    """A synthetic view: a scale factor, and a displacement in pixels per unit of depth."""

    scale: float
    shift_x: float
    shift_y: float


# In order of decreasing benefit, because a person with many chips gets only the first few.
_VIEW_TRANSFORMS = (
    _ViewTransform(1, 0, 0),
    _ViewTransform(1, 18, 0),
    _ViewTransform(1, -18, 0),
    _ViewTransform(0.84, 0, 0),
    _ViewTransform(1.2, 0, 0),
    _ViewTransform(1, 0, 18),
    _ViewTransform(1, 0, -18),
)
_MAX_VIEW_COUNT = 36

# The ellipsoid that models the head. Points at the pivot depth do not move when it rotates.
_HEAD_RADIUS_X_PIXELS = 40
_HEAD_RADIUS_Y_PIXELS = 60
_PIVOT_DEPTH = 0.8


def extract_chips(image: np.ndarray, faces: Detections) -> np.ndarray:
    """Crop, rotate and scale each face to a chip.

    Args:
        image: A grey or BGR `uint8` image.
        faces: The faces in `image`.

    Returns:
        `uint8` chips of shape (n_faces, 96, 96).

    Raises:
        InputError: If `image` is not a valid image.
    """
    pyramid = ImagePyramid(ensure_grey(image))
    chips = [
        pyramid.extract_patch(pose, FACE_SIZE_PIXELS, CHIP_SIZE_PIXELS) for pose in faces.poses
    ]
    return np.array(chips, np.uint8).reshape(-1, CHIP_SIZE_PIXELS, CHIP_SIZE_PIXELS)


def synthesise_views(chips: np.ndarray) -> np.ndarray:
    """Augment chips with changes of yaw, scale and pitch, modelling the head as an ellipsoid.

    Args:
        chips: One person's chips, shape (n_chips, 96, 96). More chips get fewer views each.

    Returns:
        The original chips followed by their warped copies, shape (n_views, 96, 96).
    """
    centre = (CHIP_SIZE_PIXELS - 1) / 2
    y, x = np.indices((CHIP_SIZE_PIXELS, CHIP_SIZE_PIXELS), np.float32) - centre
    squared_depth = 1 - (x / _HEAD_RADIUS_X_PIXELS) ** 2 - (y / _HEAD_RADIUS_Y_PIXELS) ** 2
    depth = np.sqrt(np.maximum(squared_depth, 0)) - _PIVOT_DEPTH

    views_per_chip = max(_MAX_VIEW_COUNT // len(chips), 1)
    views: list[np.ndarray] = []
    for transform in _VIEW_TRANSFORMS[:views_per_chip]:
        source_x = centre + x / transform.scale - transform.shift_x * depth
        source_y = centre + y / transform.scale - transform.shift_y * depth
        views.extend(
            cv2.remap(chip, source_x, source_y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
            for chip in chips
        )
    return np.stack(views)


def crop_face_regions(chips: np.ndarray) -> np.ndarray:
    """Crop the detection box from each chip.

    Args:
        chips: Shape (n_chips, 96, 96).

    Returns:
        `float32` images of shape (n_chips, 64, 64).
    """
    margin = (CHIP_SIZE_PIXELS - FACE_SIZE_PIXELS) // 2
    return chips[:, margin:-margin, margin:-margin].astype(np.float32)


def compute_coarse_descriptors(chips: np.ndarray) -> np.ndarray:
    """Compute low-resolution gradient descriptors, for detecting near-duplicate chips.

    Args:
        chips: Shape (n_chips, 96, 96).

    Returns:
        Unit vectors of shape (n_chips, n_features). Near-duplicates have a dot product near 1.
    """
    faces = apply_gaussian_pooling(crop_face_regions(chips), sigma=1.0, stride=2)
    orientation_maps = compute_orientation_maps(faces)
    return normalise_rows(apply_gaussian_pooling(orientation_maps, sigma=2.0, stride=4))


def select_diverse_chips(chips: np.ndarray, max_count: int) -> np.ndarray:
    """Reduce a set of chips by repeatedly removing the earlier chip of the most similar pair.

    Args:
        chips: Shape (n_chips, 96, 96).
        max_count: The maximum number of chips to keep.

    Returns:
        The remaining chips in their original order.
    """
    if len(chips) <= max_count:
        return chips
    descriptors = compute_coarse_descriptors(chips)
    # The offset of 1 makes every similarity non-negative, so that 0 can mark an excluded pair.
    similarities = np.triu(1 + descriptors @ descriptors.T, 1)
    is_selected = np.ones(len(chips), bool)
    for _ in range(len(chips) - max_count):
        removed_index = similarities.max(axis=1).argmax()
        is_selected[removed_index] = False
        similarities[removed_index, :] = 0
        similarities[:, removed_index] = 0
    return chips[is_selected]
