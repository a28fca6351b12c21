"""The feature extractor of PCANet: two stages of PCA filters, binary codes and block histograms."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from prlib.imaging import resize_image
from prlib.recognition._jit import compile_once
from prlib.recognition._sampling import select_by_brightness

FILTER_COUNT = 8
FILTER_SIDE_PIXELS = 5
BLOCK_SIDE_PIXELS = 12

_CODE_COUNT = 2**FILTER_COUNT
_PADDING_PIXELS = FILTER_SIDE_PIXELS // 2
_MAX_PIXEL_COUNT = 45 * 57
# Each image has thousands of patches, so more images barely change a 25×25 covariance.
_MAX_FILTER_TRAINING_IMAGES = 24
# A smaller response, on a scale of 0 to 1, is the rounding error of a flat region.
_MIN_RESPONSE = 1e-5


class PCANetFeatures:
    """PCANet's filters, learned from a set of images without their labels.

    Args:
        training_images: Grey images in any units, shape (n, h, w).

    Attributes:
        image_shape: (height, width) at which the filters run. An image of more than 45×57 pixels
            is reduced to about that count, at its own aspect ratio.
        first_filters: The filters of the first stage, shape (8, 5, 5).
        second_filters: The filters of the second stage, shape (8, 5, 5).
    """

    def __init__(self, training_images: np.ndarray) -> None:
        self.image_shape = _compute_reduced_shape(training_images.shape[1:])
        selected = select_by_brightness(training_images, _MAX_FILTER_TRAINING_IMAGES)
        images = [self._resize_image(image) for image in training_images[selected]]
        self.first_filters = _fit_filters([image[None] for image in images])
        self.second_filters = _fit_filters(
            [_apply_filters(image, self.first_filters) for image in images]
        )

    def compute_codes(self, image: np.ndarray) -> np.ndarray:
        """Compute one map of 8-bit codes for each first-stage filter.

        Args:
            image: A grey image of any size, shape (h, w).

        Returns:
            `uint8` codes, shape (8, *image_shape). Bit j is the sign of second-stage filter j.
        """
        responses = _apply_filters(self._resize_image(image), self.first_filters)
        correlate, pack_signs = compile_once(_correlate), compile_once(_pack_signs)
        codes = [pack_signs(correlate(response, self.second_filters)) for response in responses]
        return _remove_padding(np.stack(codes), self.image_shape)

    def compute_histograms(self, images: np.ndarray) -> np.ndarray:
        """Count the codes in 12×12 blocks that overlap by about half.

        Args:
            images: Grey images, shape (n, h, w).

        Returns:
            `uint8` counts, shape (n, 8 * n_blocks * 256). All rows have the same sum, so their
            square roots, which are the features, have the same norm.
        """
        tops, lefts = map(_compute_block_starts, self.image_shape)
        shape = (len(images), FILTER_COUNT, len(tops), len(lefts), _CODE_COUNT)
        histograms = np.zeros(shape, np.uint8)
        for image, image_histograms in zip(images, histograms, strict=True):
            compile_once(_count_codes)(self.compute_codes(image), tops, lefts, image_histograms)
        return histograms.reshape(len(images), -1)

    def _resize_image(self, image: np.ndarray) -> np.ndarray:
        levels = np.ascontiguousarray(image / (np.abs(image).max() or 1), np.float32)
        return resize_image(levels, self.image_shape, interpolation="area")


def count_features(image_shape: tuple[int, int]) -> int:
    """Return the number of histogram bins for training images of shape (height, width)."""
    tops, lefts = map(_compute_block_starts, _compute_reduced_shape(image_shape))
    return FILTER_COUNT * len(tops) * len(lefts) * _CODE_COUNT


def _compute_reduced_shape(image_shape: tuple[int, ...]) -> tuple[int, int]:
    height, width = image_shape
    scale = min((_MAX_PIXEL_COUNT / (height * width)) ** 0.5, 1)
    return max(round(scale * height), 1), max(round(scale * width), 1)


def _fit_filters(map_stacks: list[np.ndarray]) -> np.ndarray:
    """Return the leading principal axes of all mean-removed patches of the (k, h, w) stacks."""
    patch_size = FILTER_SIDE_PIXELS**2
    scatter = np.zeros((patch_size, patch_size))
    padding = (_PADDING_PIXELS, _PADDING_PIXELS)
    for maps in map_stacks:
        padded = np.pad(maps, ((0, 0), padding, padding), mode="reflect")
        patches = sliding_window_view(padded, maps.shape[1:], axis=(1, 2))
        columns = np.moveaxis(patches, 0, 2).reshape(patch_size, -1)
        columns = columns - columns.mean(axis=0)
        scatter += columns @ columns.T
    axes = np.linalg.eigh(scatter).eigenvectors.T[::-1][:FILTER_COUNT]
    return axes.reshape(-1, FILTER_SIDE_PIXELS, FILTER_SIDE_PIXELS).astype(np.float32, order="C")


def _apply_filters(image: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """Correlate an image (h, w), reflected at its edges, with each filter, to shape (8, h, w)."""
    return _remove_padding(compile_once(_correlate)(image, filters), image.shape)


def _remove_padding(flat_maps: np.ndarray, image_shape: tuple[int, ...]) -> np.ndarray:
    """Convert maps in the layout of `_correlate` to shape (k, h, w)."""
    height, width = image_shape
    return np.ascontiguousarray(flat_maps.reshape(len(flat_maps), height, -1)[:, :, :width])


def _compute_block_starts(length: int) -> np.ndarray:
    """Spread blocks evenly over a side, at least half a block apart."""
    last_start = max(length - BLOCK_SIDE_PIXELS, 0)
    block_count = 1 + last_start // (BLOCK_SIDE_PIXELS // 2)
    starts = np.linspace(0, last_start, block_count) if block_count > 1 else [last_start / 2]
    return np.rint(starts).astype(np.int64)


def _correlate(image: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """Return flat responses, shape (8, h * (w + 4)), so that LLVM vectorises one long loop."""
    height, width = image.shape
    stride = width + 2 * _PADDING_PIXELS
    padded = np.zeros((height + FILTER_SIDE_PIXELS) * stride, np.float32)
    for y in range(-_PADDING_PIXELS, height + _PADDING_PIXELS):
        source = image[abs(y if y < height else 2 * height - 2 - y) % height]
        row = padded[(y + _PADDING_PIXELS) * stride :]
        for x in range(width):
            row[_PADDING_PIXELS + x] = source[x]
        for offset in range(1, _PADDING_PIXELS + 1):
            row[_PADDING_PIXELS - offset] = source[offset % width]
            row[_PADDING_PIXELS + width - 1 + offset] = source[(width - 1 - offset) % width]
    responses = np.empty((len(filters), height * stride), np.float32)
    for filter_index in range(len(filters)):
        response = responses[filter_index]
        response[:] = 0
        for tap_row in range(FILTER_SIDE_PIXELS):
            a, b, c, d, e = filters[filter_index, tap_row]
            row = padded[tap_row * stride :]
            for i in range(len(response)):
                response[i] += (
                    a * row[i] + b * row[i + 1] + c * row[i + 2] + d * row[i + 3] + e * row[i + 4]
                )
    return responses


def _pack_signs(responses: np.ndarray) -> np.ndarray:
    codes = np.zeros(responses.shape[1], np.uint8)
    for bit in range(FILTER_COUNT):
        response, mask = responses[bit], np.uint8(1 << bit)
        for i in range(len(codes)):
            codes[i] |= mask if response[i] > np.float32(_MIN_RESPONSE) else np.uint8(0)
    return codes


def _count_codes(
    codes: np.ndarray, tops: np.ndarray, lefts: np.ndarray, histograms: np.ndarray
) -> None:
    for map_index in range(len(codes)):
        for row_index, top in enumerate(tops):
            for column_index, left in enumerate(lefts):
                histogram = histograms[map_index, row_index, column_index]
                for y in range(top, min(top + BLOCK_SIDE_PIXELS, codes.shape[1])):
                    for x in range(left, min(left + BLOCK_SIDE_PIXELS, codes.shape[2])):
                        histogram[codes[map_index, y, x]] += 1
