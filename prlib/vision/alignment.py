"""Alignment of an arbitrary image to the framing of a face set."""

from collections.abc import Iterable
from itertools import product

import numpy as np
from sklearn.preprocessing import normalize

from prlib.imaging import ensure_grey, resize_image
from prlib.vision.cropping import find_largest_face
from prlib.vision.detection.pyramid import ImagePyramid

# The search grid around the initial crop. Shifts are fractions of the crop's width.
_SEARCH_SCALES = np.geomspace(0.8, 1.25, 7)
_SEARCH_SHIFTS = np.linspace(-0.12, 0.12, 9)
_THUMBNAIL_SIDE_PIXELS = 20
_MAX_CANDIDATE_WIDTH_PIXELS = 2 * _THUMBNAIL_SIDE_PIXELS
# The mean face is resized to this width, because the detector misses very small faces.
_DETECTION_WIDTH_PIXELS = 128
_MAX_DETECTION_ASPECT_RATIO = 2


def align_to_gallery(image: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """Crop the largest face of an image in the way that the gallery images are cropped.

    The recognisers compare pixels by position. The face is therefore placed where the gallery's
    mean face is, and the crop is refined by a grid search for the highest correlation with any
    gallery image. An image that has the gallery's size, or no detected face, is only resized.

    Args:
        image: A `uint8` grey or BGR image of any size.
        gallery: `uint8` grey images, shape (n, h, w).

    Returns:
        A `uint8` grey image, shape (h, w).

    Raises:
        InputError: `image` is not a grey or BGR `uint8` image.
    """
    grey = ensure_grey(image)
    _, height, width = gallery.shape
    face = None if grey.shape == (height, width) else find_largest_face(grey)
    if face is None:
        return resize_image(grey, (height, width), interpolation="antialiased")

    initial_crop = face.apply_offset(*_estimate_crop_offset(gallery))
    # Try the detected angle and the upright crop.
    rotations = {0, -initial_crop.angle}
    offsets = product(_SEARCH_SHIFTS, _SEARCH_SHIFTS, _SEARCH_SCALES, rotations)
    crops = [initial_crop.apply_offset(*offset) for offset in offsets]

    pyramid = ImagePyramid(grey)
    patch_width = min(width, _MAX_CANDIDATE_WIDTH_PIXELS)
    patch_height = max(patch_width * height // width, 1)
    patches = [
        pyramid.extract_patch(crop, patch_width, patch_width, patch_height) for crop in crops
    ]
    correlations = _compute_thumbnail_vectors(patches) @ _compute_thumbnail_vectors(gallery).T
    best_crop = crops[correlations.max(axis=1).argmax()]
    return pyramid.extract_patch(best_crop, width, width, height)


def _estimate_crop_offset(gallery: np.ndarray) -> tuple[float, float, float]:
    """Return the (dx, dy, scale) that maps the mean face's detection box to the whole image."""
    _, gallery_height, gallery_width = gallery.shape
    aspect_ratio = np.clip(
        gallery_height / gallery_width, 1 / _MAX_DETECTION_ASPECT_RATIO, _MAX_DETECTION_ASPECT_RATIO
    )
    width = _DETECTION_WIDTH_PIXELS
    height = int(width * aspect_ratio)
    mean_face = gallery.mean(axis=0).astype(np.uint8)
    face = find_largest_face(resize_image(mean_face, (height, width), interpolation="antialiased"))
    if face is None:
        # The detector fails on very tight crops, in which the face fills the image.
        return 0, 0, 1
    dx = (width / 2 - face.x) / face.size
    dy = (height / 2 - face.y) / face.size
    return dx, dy, width / face.size


def _compute_thumbnail_vectors(images: Iterable[np.ndarray]) -> np.ndarray:
    """Return centred unit rows, whose inner products are the correlations of the thumbnails."""
    shape = (_THUMBNAIL_SIDE_PIXELS, _THUMBNAIL_SIDE_PIXELS)
    rows = np.array([resize_image(image, shape, interpolation="area").ravel() for image in images])
    return normalize(rows - rows.mean(axis=1, keepdims=True))
