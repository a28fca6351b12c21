"""Infer the shape and orientation of face images from their pixels."""

import math

import numpy as np

from prlib.datasets.faces.load_options import ImageShape
from prlib.imaging import resize_image

MAX_PIXEL_MAGNITUDE = 1e30
"""A pixel of this magnitude or more is corrupt, as is NaN."""

MIN_SIDE_PIXELS = 5
"""The minimum height and width of a face image."""

MAX_ASPECT_RATIO = 3
"""The maximum ratio of a face image's longer side to its shorter side."""

_MAX_SAMPLE_IMAGES = 64
_MAX_MEAN_FACE_IMAGES = 500
_THUMBNAIL_SHAPE = (32, 32)
# How much more symmetric the transposed mean face must be for the images to count as transposed.
_STORED_SHAPE_MARGIN = 0.4
_PORTRAIT_MARGIN = 0.3


def sample_images(images: np.ndarray) -> np.ndarray:
    """Take an evenly spaced sample, to estimate statistics of a large set quickly.

    Args:
        images: Any numeric array with the images along axis 0.

    Returns:
        At most 64 images as floats, with corrupt pixels set to 0.
    """
    step = math.ceil(len(images) / _MAX_SAMPLE_IMAGES)
    sample = images[::step].astype(float)
    return np.where(np.abs(sample) < MAX_PIXEL_MAGNITUDE, sample, 0)


def compute_roughness(images: np.ndarray) -> float:
    """Measure how much adjacent pixels differ, along the axis where they differ more.

    Args:
        images: Floats, shape (n_images, height, width).

    Returns:
        The mean absolute difference of adjacent pixels relative to the mean absolute deviation,
        scaled to be 1 for white noise. Faces give less than 0.5, and constant images give 1.
    """
    deviation = np.abs(images - images.mean(axis=(1, 2), keepdims=True)).mean()
    adjacent_difference = max(np.abs(np.diff(images, axis=axis)).mean() for axis in (1, 2))
    return float(adjacent_difference / deviation / math.sqrt(2)) if deviation else 1.0


def list_candidate_shapes(pixel_count: int) -> list[ImageShape]:
    """Return each plausible (height, width) of a face with `pixel_count` pixels, by height."""
    min_side = max(MIN_SIDE_PIXELS, math.ceil(math.sqrt(pixel_count / MAX_ASPECT_RATIO)))
    heights = range(min_side, pixel_count // min_side + 1)
    return [(height, pixel_count // height) for height in heights if pixel_count % height == 0]


def is_transposed(images: np.ndarray, was_flattened: bool) -> bool:
    """Test whether the mean face is more symmetric top to bottom than left to right.

    Args:
        images: `uint8`, shape (n_images, height, width).
        was_flattened: Whether the images were reshaped from vectors. Both orientations are then
            equally likely, except that faces are rarely wider than high. Images with a stored
            shape are assumed to be upright unless the evidence is strong.

    Returns:
        True if swapping the two image axes makes the faces upright.
    """
    step = math.ceil(len(images) / _MAX_MEAN_FACE_IMAGES)
    mean_face = images[::step].mean(axis=0).round().astype(np.uint8)
    height, width = mean_face.shape
    thumbnail = resize_image(mean_face, _THUMBNAIL_SHAPE, interpolation="antialiased").astype(float)
    margin = _PORTRAIT_MARGIN * np.sign(height - width) if was_flattened else _STORED_SHAPE_MARGIN
    return bool(_compute_symmetry(thumbnail.T) > _compute_symmetry(thumbnail) + margin)


def _compute_symmetry(image: np.ndarray) -> float:
    """Return the correlation of the horizontal gradients with those of the mirror image."""
    gradients = np.diff(image, axis=1)
    energy = (gradients**2).sum()
    return float(-(gradients * gradients[:, ::-1]).sum() / (energy or 1))
