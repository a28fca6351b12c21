"""Conversion of pixel values of any range and dtype to `uint8`."""

import numpy as np
from numpy.typing import NDArray

# Rescaling works in blocks of this size, which bounds its float64 temporaries.
_BLOCK_PIXEL_COUNT = 2**20
# With a maximum at or below these values, the data is not taken for dark 0-1 or 0-255 images.
_UNIT_RANGE_THRESHOLD = 0.5
_BYTE_RANGE_THRESHOLD = 16
_MID_GREY = 127.5
# A signed image saturates at this quantile of its magnitudes, so outliers keep the contrast.
_SATURATION_QUANTILE = 0.999


def infer_intensity_range(values: np.ndarray) -> tuple[float, float]:
    """Infer which values represent black and white.

    A conventional range is preferred if the data fits it: [0, 1], [-1, 1], or [0, 2**bits - 1]
    for 8 or more bits. Otherwise the range follows the extremes of the data.

    Args:
        values: Non-empty array of pixel values.

    Returns:
        The (black, white) values, with black < white.
    """
    minimum = float(values.min())
    maximum = float(values.max())
    if values.dtype == np.uint8 and maximum > 1:
        return 0, 255

    has_unit_maximum = _UNIT_RANGE_THRESHOLD < maximum <= 1
    if minimum < 0:
        if minimum >= -1 and has_unit_maximum:
            return -1, 1
        # `minimum / 2` keeps the range non-empty for a constant negative image.
        return minimum, max(maximum, minimum / 2)
    if has_unit_maximum or maximum == 0:
        return 0, 1
    if maximum > _BYTE_RANGE_THRESHOLD and (maximum <= 255 or values.dtype.kind in "iu"):
        bit_depth = max(8, int(maximum).bit_length())
        return 0, 2**bit_depth - 1
    return 0, maximum


def rescale_to_uint8(values: np.ndarray, reference: np.ndarray | None = None) -> NDArray[np.uint8]:
    """Map the inferred intensity range linearly to 0-255.

    Args:
        values: Pixel values of one image or of a stack of images.
        reference: Values from which to infer the range, by default `values`. Images that share
            a reference keep their relative brightness.

    Returns:
        An array of the same shape, which is `values` itself if no conversion is needed.
    """
    black, white = infer_intensity_range(values if reference is None else reference)
    if (black, white) == (0, 255) and values.dtype.kind in "iu":
        return values.astype(np.uint8, copy=False)

    rescaled = np.empty(values.shape, np.uint8)
    block_length = max(1, _BLOCK_PIXEL_COUNT // values[0].size)
    for start in range(0, len(values), block_length):
        block = slice(start, start + block_length)
        rescaled[block] = np.rint((values[block].astype(float) - black) / (white - black) * 255)
    return rescaled


def clip_to_uint8(image: np.ndarray) -> NDArray[np.uint8]:
    """Round `image` and clip it to 0-255, without rescaling."""
    return np.rint(image).clip(0, 255).astype(np.uint8)


def normalise_signed_images(images: np.ndarray) -> NDArray[np.uint8]:
    """Scale signed images, such as eigenfaces, for display.

    Args:
        images: Array of shape (n, h, w).

    Returns:
        An array of the same shape, in which zero is mid-grey and each image spans 0-255.
    """
    amplitudes = np.quantile(np.abs(images), _SATURATION_QUANTILE, axis=(1, 2), keepdims=True)
    amplitudes = np.where(amplitudes > 0, amplitudes, 1)
    return clip_to_uint8(_MID_GREY + _MID_GREY * images / amplitudes)
