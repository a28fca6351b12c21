"""Image resizing. Recognition results depend on the filter, so callers always name it."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from PIL import Image

type Interpolation = Literal["nearest", "linear", "cubic", "area", "antialiased"]

# From this magnification, `resize_to_max_side` shows individual pixels.
_MIN_NEAREST_SCALE = 3


def resize_image(
    image: np.ndarray, shape: Sequence[int], *, interpolation: Interpolation
) -> np.ndarray:
    """Resize an image to a given shape.

    Args:
        image: Array of shape (h, w) or (h, w, channels).
        shape: Output (height, width) in pixels.
        interpolation: ``"nearest"``, ``"linear"``, ``"cubic"`` and ``"area"`` are OpenCV's
            filters. ``"antialiased"`` is Pillow's bilinear filter, whose support grows with the
            reduction factor; it does not import OpenCV.

    Returns:
        The resized image, with the dtype of `image`.
    """
    height, width = shape
    if interpolation == "antialiased":
        return np.asarray(Image.fromarray(image).resize((width, height), Image.Resampling.BILINEAR))

    import cv2

    flags = {
        "nearest": cv2.INTER_NEAREST,
        "linear": cv2.INTER_LINEAR,
        "cubic": cv2.INTER_CUBIC,
        "area": cv2.INTER_AREA,
    }
    return cv2.resize(image, (width, height), interpolation=flags[interpolation])


def downscale_image(
    image: np.ndarray, max_side: int, *, interpolation: Interpolation
) -> np.ndarray:
    """Reduce an image, keeping its aspect ratio, so that no side exceeds `max_side`.

    Args:
        image: Array of shape (h, w) or (h, w, channels).
        max_side: Maximum height and width in pixels.
        interpolation: See `resize_image`. With ``"antialiased"``, a large reduction starts with
            a faster box filter, and a single-channel image may have any numeric dtype.

    Returns:
        The reduced image, or `image` itself if it already fits.
    """
    height, width = image.shape[:2]
    scale = max_side / max(height, width)
    if scale >= 1:
        return image
    if interpolation == "antialiased":
        # Pillow does not resample most other dtypes.
        thumbnail = Image.fromarray(image if image.dtype == np.uint8 else image.astype(np.float32))
        thumbnail.thumbnail((max_side, max_side), Image.Resampling.BILINEAR)
        return np.asarray(thumbnail).astype(image.dtype, copy=False)
    shape = (max(1, round(height * scale)), max(1, round(width * scale)))
    return resize_image(image, shape, interpolation=interpolation)


def resize_to_max_side(image: np.ndarray, max_side: int) -> np.ndarray:
    """Enlarge or reduce an image for display, keeping its aspect ratio.

    The filter depends on the scale. A strong enlargement uses nearest-neighbour interpolation, so
    that a low-resolution face shows the pixels that a recogniser receives.

    Args:
        image: Array of shape (h, w) or (h, w, channels).
        max_side: Length of the longer output side in pixels.

    Returns:
        An image of shape ``compute_scaled_shape(image.shape, max_side)``.
    """
    scale = max_side / max(image.shape[:2])
    interpolation: Interpolation
    if scale >= _MIN_NEAREST_SCALE:
        interpolation = "nearest"
    elif scale > 1:
        interpolation = "cubic"
    else:
        interpolation = "area"
    shape = compute_scaled_shape(image.shape, max_side)
    return resize_image(image, shape, interpolation=interpolation)


def compute_scaled_shape(shape: Sequence[int], max_side: int) -> tuple[int, int]:
    """Scale an image shape so that its longer side is `max_side`.

    Args:
        shape: Image shape, starting with (height, width).
        max_side: Length of the longer side in pixels.

    Returns:
        The scaled (height, width), each at least 1.
    """
    height, width = shape[:2]
    longer_side = max(height, width)
    scaled_height = max(round(max_side * height / longer_side), 1)
    scaled_width = max(round(max_side * width / longer_side), 1)
    return scaled_height, scaled_width
