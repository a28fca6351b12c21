"""Normalisation of image size, intensity range and impulse noise.

It converts any face set to the one form for which the constants of `RobustLDA` were chosen.
"""

import cv2
import numpy as np

from prlib.imaging import resize_image
from prlib.recognition._robust.cells import CELL_SIZE_PIXELS

_TARGET_CELL_COUNT = 285
_MIN_CELLS_PER_SIDE = 2
# A probe can be much brighter than every training image, so 255 would clip too much.
_MAX_GREY_LEVEL = 10 * 255
# A pixel that differs from its 3×3 median by more than this is impulse noise.
_IMPULSE_THRESHOLD_LEVELS = 24.5
# An image is denoised if its impulse count exceeds the training maximum by this fraction of pixels.
_IMPULSE_MARGIN_FRACTION = 0.02
_DENOISING_PASS_COUNT = 3


class FacePreprocessor:
    """Rescale, denoise and resize faces, with parameters estimated from a training set.

    Args:
        training_images: Grey images in any units, shape (n, h, w).

    Attributes:
        output_shape: (height, width) of the output, which has about 285 cells in the aspect ratio
            of the input. It is (57, 45) for ORL.
    """

    def __init__(self, training_images: np.ndarray) -> None:
        _, height, width = training_images.shape
        self.output_shape = _compute_output_shape(height, width)
        self._black_level = float(training_images.min(initial=0))
        self._units_per_level = (float(training_images.max()) - self._black_level) / 255 or 1.0
        max_training_count = max(
            np.count_nonzero(self._detect_impulses(_convert_for_opencv(image))[0])
            for image in training_images
        )
        self._max_impulse_count = max_training_count + _IMPULSE_MARGIN_FRACTION * height * width

    def transform(self, images: np.ndarray) -> np.ndarray:
        """Preprocess images.

        Args:
            images: Images of the training images' size and units, shape (n, h, w).

        Returns:
            `float32` images, shape (n, *output_shape). Black is 0, and the brightest training
            pixel is 255.
        """
        denoised = (self._remove_impulse_noise(_convert_for_opencv(image)) for image in images)
        resized = np.stack(
            [resample_image(image.astype(np.float32), self.output_shape) for image in denoised]
        )
        return ((resized - self._black_level) / self._units_per_level).clip(0, _MAX_GREY_LEVEL)

    def inverse_transform(self, image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        """Convert one preprocessed `image` to the training units and to `shape` (height, width)."""
        return self._black_level + self._units_per_level * resample_image(image, shape)

    def _detect_impulses(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mask of impulse-noise pixels, and the 3×3 median of every pixel."""
        medians = cv2.medianBlur(image, 3)
        deviations = np.maximum(image, medians) - np.minimum(image, medians)
        return deviations > np.float32(_IMPULSE_THRESHOLD_LEVELS * self._units_per_level), medians

    def _remove_impulse_noise(self, image: np.ndarray) -> np.ndarray:
        """Replace impulses by local medians, if there are more than in any training image."""
        is_impulse, medians = self._detect_impulses(image)
        if np.count_nonzero(is_impulse) > self._max_impulse_count:
            for _ in range(_DENOISING_PASS_COUNT):
                image = np.where(is_impulse, medians, image)
                is_impulse, medians = self._detect_impulses(image)
        return image


def resample_image(image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Resize to `shape` (height, width): by area averaging to shrink, bilinearly to enlarge."""
    is_shrinking = image.size > shape[0] * shape[1]
    return resize_image(image, shape, interpolation="area" if is_shrinking else "linear")


def _compute_output_shape(height: int, width: int) -> tuple[int, int]:
    row_count = round((_TARGET_CELL_COUNT * height / width) ** 0.5)
    max_row_count = _TARGET_CELL_COUNT // _MIN_CELLS_PER_SIDE
    row_count = min(max(row_count, _MIN_CELLS_PER_SIDE), max_row_count)
    column_count = round(_TARGET_CELL_COUNT / row_count)
    return CELL_SIZE_PIXELS * row_count, CELL_SIZE_PIXELS * column_count


def _convert_for_opencv(image: np.ndarray) -> np.ndarray:
    """Keep `uint8`, whose median filter is much faster, and convert others to `float32`."""
    return np.ascontiguousarray(image, np.uint8 if image.dtype == np.uint8 else np.float32)
