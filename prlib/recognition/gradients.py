"""Gradient orientation maps, the features of `RobustLDA` and of the camera's gallery.

Illumination changes the magnitude of a gradient far more than its orientation. All images in this
module are `float32` stacks of shape (n, h, w), with grey levels from 0 to 255.
"""

from functools import lru_cache

import numpy as np

from prlib.recognition._jit import compile_once

ORIENTATION_COUNT = 8

_GAMMA = 0.3
# Limits the slope of the power law at black, which would otherwise amplify noise in shadows.
_GAMMA_OFFSET_LEVELS = 2
_SMOOTHING_SIGMA_PIXELS = 0.5
_LOCAL_CONTRAST_SIGMA_PIXELS = 3.0
# Gradients below this fraction of the image's mean magnitude are not amplified to full contrast.
_CONTRAST_FLOOR_FRACTION = 0.15
_CONTRAST_EPSILON = 1e-4
_MIN_ROW_NORM = 1e-12
# The tails beyond this would be subnormal numbers, on which arithmetic is many times slower.
_GAUSSIAN_TRUNCATION_SIGMAS = 4


def apply_gamma_correction(images: np.ndarray) -> np.ndarray:
    """Apply a power law, so that a change of illumination has a similar effect at all levels."""
    return (images + _GAMMA_OFFSET_LEVELS) ** _GAMMA


def compute_orientation_maps(images: np.ndarray) -> np.ndarray:
    """Decompose the contrast-normalised gradient into eight orientations.

    The gradient of the gamma-corrected image is divided by the local mean gradient magnitude, and
    split between the two nearest orientations by the parallelogram rule.

    Args:
        images: Grey images, shape (n, h, w).

    Returns:
        Non-negative maps, shape (n, 8, h, w). Orientation 0 points right, and the others follow
        clockwise in steps of 45°.
    """
    smoothed = apply_gaussian_pooling(apply_gamma_correction(images), _SMOOTHING_SIGMA_PIXELS)
    return decompose_gradients(smoothed)


def decompose_gradients(levels: np.ndarray) -> np.ndarray:
    """As `compute_orientation_maps`, for gamma-corrected images and without smoothing them."""
    levels = np.ascontiguousarray(levels, np.float32)
    gradient_y, gradient_x, magnitude = compile_once(_compute_gradients)(levels)
    mean_magnitude = magnitude.mean(axis=(1, 2), keepdims=True)
    contrast = apply_gaussian_pooling(magnitude, _LOCAL_CONTRAST_SIGMA_PIXELS)
    contrast += _CONTRAST_FLOOR_FRACTION * mean_magnitude + _CONTRAST_EPSILON
    flat_arrays = (array.reshape(len(levels), -1) for array in (gradient_y, gradient_x, contrast))
    maps = compile_once(_split_orientations)(*flat_arrays)
    return maps.reshape(len(levels), ORIENTATION_COUNT, *levels.shape[1:])


def mirror_orientation_maps(maps: np.ndarray) -> np.ndarray:
    """Convert orientation maps, shape (n, 8, h, w), to those of the horizontally flipped images."""
    orientations = (ORIENTATION_COUNT // 2 - np.arange(ORIENTATION_COUNT)) % ORIENTATION_COUNT
    return maps[:, orientations, :, ::-1]


def apply_gaussian_pooling(maps: np.ndarray, sigma: float, stride: int = 1) -> np.ndarray:
    """Compute Gaussian-weighted local averages over the last two axes.

    Args:
        maps: Images or feature maps, shape (..., h, w).
        sigma: The standard deviation of the window, in pixels.
        stride: The approximate spacing of the windows, in pixels. They are placed symmetrically,
            so pooling commutes with a flip.

    Returns:
        The averages, shape (..., round(h / stride), round(w / stride)), with each side at least 1.
    """
    height, width = maps.shape[-2:]
    grid_shape = (max(round(height / stride), 1), max(round(width / stride), 1))
    return pool_to_grid(maps, sigma, grid_shape)


def pool_to_grid(maps: np.ndarray, sigma: float, grid_shape: tuple[int, int]) -> np.ndarray:
    """As `apply_gaussian_pooling`, with the numbers of window rows and columns given."""
    *batch_shape, height, width = maps.shape
    row_count, column_count = grid_shape
    pooled_rows = maps.reshape(-1, width) @ build_pooling_matrix(width, sigma, column_count).T
    pooled_rows = pooled_rows.reshape(*batch_shape, height, -1)
    return build_pooling_matrix(height, sigma, row_count) @ pooled_rows


def normalise_rows(values: np.ndarray) -> np.ndarray:
    """Flatten each sample and scale it to unit Euclidean norm.

    Args:
        values: Samples, shape (n, ...).

    Returns:
        Rows, shape (n, d). A zero sample stays zero.
    """
    rows = values.reshape(len(values), -1)
    norms = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return rows / np.maximum(norms, _MIN_ROW_NORM)[:, None]


@lru_cache(maxsize=64)
def build_pooling_matrix(length: int, sigma: float, window_count: int) -> np.ndarray:
    """Return Gaussian windows as rows that sum to 1, shape (window_count, length)."""
    centres = (np.arange(window_count) + 0.5) * length / window_count - 0.5
    offsets = (np.arange(length) - centres[:, None]) / sigma
    windows = np.exp(-0.5 * offsets**2) * (np.abs(offsets) < _GAUSSIAN_TRUNCATION_SIGMAS)
    return (windows / windows.sum(axis=1, keepdims=True)).astype(np.float32)


def _compute_gradients(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the y and x components of `numpy.gradient`, and the magnitude."""
    image_count, height, width = levels.shape
    gradient_y = np.empty_like(levels)
    gradient_x = np.empty_like(levels)
    for index in range(image_count):
        for y in range(height):
            above, below = max(y - 1, 0), min(y + 1, height - 1)
            scale = np.float32(1 / max(below - above, 1))
            for x in range(width):
                gradient_y[index, y, x] = scale * (
                    levels[index, below, x] - levels[index, above, x]
                )
            row, row_gradient = levels[index, y], gradient_x[index, y]
            for x in range(width - 2):
                row_gradient[x + 1] = np.float32(0.5) * (row[x + 2] - row[x])
            row_gradient[0] = row[min(1, width - 1)] - row[0]
            row_gradient[-1] = row[-1] - row[max(width - 2, 0)]
    return gradient_y, gradient_x, np.sqrt(gradient_y * gradient_y + gradient_x * gradient_x)


def _split_orientations(
    gradient_y: np.ndarray, gradient_x: np.ndarray, contrast: np.ndarray
) -> np.ndarray:
    """Apply the parallelogram rule to flat gradients, which are overwritten."""
    image_count, pixel_count = contrast.shape
    maps = np.empty((image_count, ORIENTATION_COUNT, pixel_count), np.float32)
    zero, root_two = np.float32(0), np.float32(2**0.5)
    for index in range(image_count):
        along, across = gradient_x[index], gradient_y[index]
        for i in range(pixel_count):
            along[i] /= contrast[index, i]
            across[i] /= contrast[index, i]
        for orientation in range(0, ORIENTATION_COUNT, 2):
            axial, diagonal = maps[index, orientation], maps[index, orientation + 1]
            for i in range(pixel_count):
                axial[i] = max(along[i] - abs(across[i]), zero)
                diagonal[i] = max(root_two * min(along[i], across[i]), zero)
                along[i] = -along[i]
            along, across = across, along  # With the negation, this rotates the axes by 90°.
    return maps
