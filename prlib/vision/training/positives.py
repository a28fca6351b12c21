"""Positive patches from face images."""

from collections.abc import Iterable

import cv2
import numpy as np

from prlib.imaging import compute_scaled_shape, resize_image
from prlib.validation import validate_integer
from prlib.vision.detection.cascade_detector import CascadeDetector
from prlib.vision.detection.haar_cascade import load_cascade
from prlib.vision.detection.settings import DetectorSettings
from prlib.vision.training.face_model import render_faces
from prlib.vision.training.patches import (
    PATCH_SIDE_PIXELS,
    convert_to_grey_images,
    resize_patches,
)

_PATCH_SHAPE = (PATCH_SIDE_PIXELS, PATCH_SIDE_PIXELS)
_SEARCH_SIDE_PIXELS = 72
_SEARCH_MARGIN_PIXELS = 12
_SEARCH_SETTINGS = DetectorSettings(neighbours=1, smallest_face=28)
_BOX_SCALE = 0.8
"""The side of a patch relative to OpenCV's box, which includes hair and background."""


def generate_face_patches(count: int = 4000, seed: int = 0) -> np.ndarray:
    """Render frontal faces of random synthetic people, from the forehead to the chin.

    Args:
        count: Number of patches.
        seed: Seed of the random generator.

    Returns:
        ``uint8`` patches, shape (count, 24, 24).
    """
    validate_integer("count", count)
    return render_faces(count, np.random.default_rng(seed))


def crop_face_patches(images: Iterable[np.ndarray]) -> np.ndarray:
    """Crop the face from each image of a face set.

    OpenCV's cascade locates the faces. An image in which it finds none gets the median box of the
    others. If it finds fewer than a tenth, each patch is the central square of its image.

    Args:
        images: Grey or BGR ``uint8`` images with one face each.

    Returns:
        ``uint8`` patches, shape (n_images, 24, 24).

    Raises:
        InputError: If `images` is not a sequence of images.
    """
    greys = convert_to_grey_images("images", images)
    detector = CascadeDetector(load_cascade("alt2"), _SEARCH_SETTINGS)
    squares = [_locate_face(detector, image) for image in greys]
    found = [square for square in squares if square is not None]
    if 10 * len(found) <= len(greys):
        squares, default_square = [None] * len(greys), np.array([0.5, 0.5, 1])
    else:
        default_square = np.median(found, axis=0)
    crops = []
    for image, square in zip(greys, squares, strict=True):
        x, y, side = default_square if square is None else square
        height, width = image.shape
        crops.append(_crop_square(image, x * width, y * height, min(side, 1) * min(height, width)))
    return resize_patches(crops, _PATCH_SHAPE)


def _locate_face(detector: CascadeDetector, image: np.ndarray) -> np.ndarray | None:
    """Return the face's centre relative to width and height, and its side to the shorter one."""
    small = resize_image(
        image, compute_scaled_shape(image.shape, _SEARCH_SIDE_PIXELS), interpolation="antialiased"
    )
    boxes, _ = detector.detect_with_scores(np.pad(small, _SEARCH_MARGIN_PIXELS, mode="edge"))
    if not len(boxes):
        return None
    x, y, side, _ = boxes[0]
    centre = np.array([x, y + 0.04 * side]) + side / 2 - _SEARCH_MARGIN_PIXELS
    return np.append(centre / small.shape[::-1], _BOX_SCALE * side / min(small.shape))


def _crop_square(image: np.ndarray, x: float, y: float, side: float) -> np.ndarray:
    size = max(round(side), 1)
    return cv2.getRectSubPix(image, (size, size), (x - 0.5, y - 0.5))
