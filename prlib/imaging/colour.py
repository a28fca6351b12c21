"""Conversion between greyscale and colour images."""

from typing import Literal

import numpy as np

from prlib.errors import InputError

# ITU-R BT.601 luma coefficients.
_LUMA_WEIGHTS = {"rgb": (0.299, 0.587, 0.114), "bgr": (0.114, 0.587, 0.299)}


def convert_to_grey(
    pixels: np.ndarray,
    *,
    channel_order: Literal["rgb", "bgr"],
    arithmetic: Literal["fixed_point", "float32", "float64"],
) -> np.ndarray:
    """Convert colour pixels to BT.601 luma.

    Args:
        pixels: Array whose last axis holds the colour channels. An alpha channel is ignored.
        channel_order: Order of the first three channels.
        arithmetic: How the weighted sum is computed. The results can differ by a grey level.
            ``"fixed_point"`` uses OpenCV and accepts a single image. ``"float32"`` rounds the
            sum to the dtype of `pixels`. ``"float64"`` returns it unrounded.

    Returns:
        An array of shape ``pixels.shape[:-1]``.
    """
    if arithmetic == "fixed_point":
        import cv2

        conversion = cv2.COLOR_BGR2GRAY if channel_order == "bgr" else cv2.COLOR_RGB2GRAY
        return cv2.cvtColor(pixels, conversion)

    grey = pixels[..., :3] @ np.array(_LUMA_WEIGHTS[channel_order], dtype=arithmetic)
    if arithmetic == "float64":
        return grey
    if pixels.dtype.kind != "f":
        grey = grey.round()
    return grey.astype(pixels.dtype)


def validate_image(image: object) -> None:
    """Check that `image` is a greyscale or BGR image in OpenCV's format.

    Args:
        image: Value to check.

    Raises:
        InputError: `image` is not a non-empty `uint8` array of shape (h, w) or (h, w, 3).
    """
    if not isinstance(image, np.ndarray):
        raise InputError("validation.image", found=type(image).__name__)
    has_image_shape = image.ndim >= 2 and image.shape[2:] in ((), (3,))
    if image.dtype != np.uint8 or not has_image_shape or image.size == 0:
        raise InputError("validation.image", found=f"{image.dtype} {image.shape}")


def ensure_grey(image: np.ndarray) -> np.ndarray:
    """Validate an image and convert it to greyscale if it has colour.

    Args:
        image: `uint8` array of shape (h, w), or (h, w, 3) in BGR order.

    Returns:
        A `uint8` array of shape (h, w). A greyscale input is not copied.

    Raises:
        InputError: `image` has another type or shape, or is empty.
    """
    validate_image(image)
    if image.ndim == 2:
        return image
    return convert_to_grey(image, channel_order="bgr", arithmetic="fixed_point")


def copy_as_bgr(image: np.ndarray) -> np.ndarray:
    """Return a writable BGR copy, shape (h, w, 3), of a greyscale or BGR image."""
    import cv2

    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image.copy()


def convert_hex_to_bgr(colour: str) -> tuple[int, ...]:
    """Convert a CSS colour such as ``"#2f7ed8"`` to OpenCV's (blue, green, red) tuple."""
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return blue, green, red
