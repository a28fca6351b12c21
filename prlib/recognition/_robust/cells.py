"""The grid of square cells on which occlusion is estimated, and the features of a cell.

Images are as in `prlib.recognition.gradients`, with sides that are multiples of the cell size.
"""

import numpy as np

from prlib.recognition.gradients import apply_gaussian_pooling, decompose_gradients

CELL_SIZE_PIXELS = 3

_POOLING_SIGMA_PIXELS = 1.2
_HIGH_PASS_SIGMA_PIXELS = 0.7
_TEXTURE_EPSILON = 1e-3


def compute_cell_gradients(levels: np.ndarray) -> np.ndarray:
    """Pool the orientation maps of gamma-corrected images (n, h, w) to (n, 8, rows, columns)."""
    return np.sqrt(_pool_cells(decompose_gradients(levels)))


def compute_cell_features(levels: np.ndarray, cell_gradients: np.ndarray) -> np.ndarray:
    """Describe each cell by its eight orientation strengths, texture energy and brightness.

    Args:
        levels: Gamma-corrected images, shape (n, h, w).
        cell_gradients: Their `compute_cell_gradients`.

    Returns:
        Features, shape (n, n_cells, 10).
    """
    levels = levels[:, None]
    high_pass = levels - apply_gaussian_pooling(levels, _HIGH_PASS_SIGMA_PIXELS)
    texture_energy = np.log(_pool_cells(np.abs(high_pass)) + _TEXTURE_EPSILON)
    features = np.concatenate([cell_gradients, texture_energy, _pool_cells(levels)], axis=1)
    return features.reshape(*features.shape[:2], -1).mT


def split_into_cells(images: np.ndarray, grid_shape: tuple[int, int]) -> np.ndarray:
    """Rearrange images (n, h, w) as (n, n_cells, pixels per cell), in row-major order."""
    row_count, column_count = grid_shape
    cells = images.reshape(-1, row_count, CELL_SIZE_PIXELS, column_count, CELL_SIZE_PIXELS)
    return cells.swapaxes(2, 3).reshape(-1, row_count * column_count, CELL_SIZE_PIXELS**2)


def merge_cells(cells: np.ndarray, grid_shape: tuple[int, int]) -> np.ndarray:
    """Invert `split_into_cells`."""
    row_count, column_count = grid_shape
    images = cells.reshape(-1, row_count, column_count, CELL_SIZE_PIXELS, CELL_SIZE_PIXELS)
    image_shape = (row_count * CELL_SIZE_PIXELS, column_count * CELL_SIZE_PIXELS)
    return images.swapaxes(2, 3).reshape(-1, *image_shape)


def _pool_cells(maps: np.ndarray) -> np.ndarray:
    return apply_gaussian_pooling(maps, _POOLING_SIGMA_PIXELS, CELL_SIZE_PIXELS)
