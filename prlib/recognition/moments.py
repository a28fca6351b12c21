"""Gradient moments: which local gradient patterns occur together in each region of a face.

A histogram of patterns needs a codebook and tens of thousands of bins. Their second moments hold
as much information about identity in a tenth of the size, and are a few matrix products.

References:
    J. Carreira, R. Caseiro, J. Batista and C. Sminchisescu, "Semantic segmentation with
    second-order pooling", 2012.
"""

import numpy as np

from prlib.recognition._jit import compile_once
from prlib.recognition._sampling import select_by_brightness
from prlib.recognition.gradients import (
    ORIENTATION_COUNT,
    build_pooling_matrix,
    decompose_gradients,
    mirror_orientation_maps,
    pool_to_grid,
)

_REGION_SIDE_PIXELS = 7.7
_POINTS_PER_REGION_SIDE = 4
_POINT_SIGMA_PIXELS = 1.1
# The points whose orientation strengths form the pattern of a point, as (row, column) offsets.
_PATTERN_OFFSETS = np.array([(-1, -1), (-1, 1), (0, 0), (1, -1), (1, 1)])
_MIRRORED_OFFSET_INDICES = [1, 0, 2, 4, 3]
_COMPONENT_COUNT = 27
# A constant last coordinate, whose products with the others are their first moments.
_CONSTANT_COORDINATE = 0.2
_REGION_SIGMA_REGIONS = 0.6
_MAX_TRAINING_IMAGES = 16
_VARIANCE_EPSILON = 1e-6
_NORM_EPSILON = 1e-12


class GradientMoments:
    """A face descriptor that tolerates small changes of pose, and is equal for mirror images.

    Each point of a grid has a pattern: the eight orientation strengths at five nearby points. The
    patterns are whitened and scaled to unit norm. The descriptor of a region is the signed square
    root of their mean outer product, at unit norm, plus that of the mirror-image region.

    The constants suit faces of about 2,500 pixels. Only the whitening is learned, without labels.

    Args:
        levels: Gamma-corrected `float32` faces, shape (n, h, w). At most 16 are used.

    Attributes:
        grid_shape: The numbers of region rows and columns. A region has about 8×8 pixels.
    """

    def __init__(self, levels: np.ndarray) -> None:
        row_count, column_count = (
            max(round(length / _REGION_SIDE_PIXELS), 1) for length in levels.shape[1:]
        )
        self.grid_shape = (row_count, column_count)
        self._pattern_indices = _compute_pattern_indices(row_count, column_count)
        self._region_pooling = np.kron(
            build_pooling_matrix(row_count, _REGION_SIGMA_REGIONS, row_count),
            build_pooling_matrix(column_count, _REGION_SIGMA_REGIONS, column_count),
        )
        patterns = self._extract_patterns(
            levels[select_by_brightness(levels, _MAX_TRAINING_IMAGES)]
        )
        self._whitening, self._offset, parities = _fit_whitening(patterns)
        parities = np.append(parities, 1)
        self._mirror_signs = np.outer(parities, parities)[np.tril_indices(len(parities))].astype(
            np.float32
        )

    def compute_descriptors(
        self, levels: np.ndarray, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """Describe faces. A batch of about eight fits in the CPU cache, and is fastest.

        Args:
            levels: Gamma-corrected `float32` faces of the training size, shape (n, h, w).
            weights: A factor for each region before it is added to its mirror image, shape
                (n, *grid_shape). The default is 1.

        Returns:
            `float32` descriptors of the left half's regions, shape (n, rows, ⌈columns / 2⌉, 406).
        """
        if weights is None:
            weights = np.ones((len(levels), *self.grid_shape), np.float32)
        coordinates = self._extract_patterns(levels) @ self._whitening
        compile_once(_normalise_patterns)(coordinates, self._offset)
        points = coordinates.reshape(-1, _POINTS_PER_REGION_SIDE**2, _COMPONENT_COUNT + 1)
        # The copy selects BLAS's general product, which is faster here than its symmetric one.
        moments = compile_once(_pack_triangles)(points.mT @ points.copy())
        moments = self._region_pooling @ moments.reshape(len(levels), -1, moments.shape[1])
        moments = moments.reshape(*weights.shape, -1)
        roots = compile_once(_compute_signed_roots)(moments)
        scales = weights / np.sqrt(np.vecdot(roots, roots) + np.float32(_NORM_EPSILON))
        return compile_once(_add_mirror_regions)(roots, scales, self._mirror_signs)

    def _extract_patterns(self, levels: np.ndarray) -> np.ndarray:
        """Return the pattern of every point, region by region, shape (n * n_points, 40)."""
        row_count, column_count = self.grid_shape
        point_shape = (_POINTS_PER_REGION_SIDE * row_count, _POINTS_PER_REGION_SIDE * column_count)
        maps = pool_to_grid(decompose_gradients(levels), _POINT_SIGMA_PIXELS, point_shape)
        strengths = np.sqrt(maps).reshape(len(levels), ORIENTATION_COUNT, -1).mT.copy()
        patterns = strengths.take(self._pattern_indices, axis=1)
        return patterns.reshape(-1, len(_PATTERN_OFFSETS) * ORIENTATION_COUNT)


def _compute_pattern_indices(row_count: int, column_count: int) -> np.ndarray:
    """Return the flat indices of each pattern's five points, with the patterns in region order."""
    side = _POINTS_PER_REGION_SIDE
    region_rows, region_columns, rows, columns = np.indices((row_count, column_count, side, side))
    rows = (side * region_rows + rows).reshape(-1, 1) + _PATTERN_OFFSETS[:, 0]
    columns = (side * region_columns + columns).reshape(-1, 1) + _PATTERN_OFFSETS[:, 1]
    point_shape = (side * row_count, side * column_count)
    return np.ravel_multi_index((rows, columns), point_shape, mode="clip").ravel()


def _fit_whitening(patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whiten the patterns and their mirror images by PCA.

    Returns:
        The matrix, whose last column is zero; the product of the mean pattern and that matrix; and
        each component's parity, which is −1 if mirroring a pattern negates it and otherwise 1.
    """
    indices = np.arange(patterns.shape[1]).reshape(-1, ORIENTATION_COUNT, 1, 1)
    mirror = mirror_orientation_maps(indices)[_MIRRORED_OFFSET_INDICES].ravel()
    mean = patterns.mean(axis=0, dtype=float)
    mean = (mean + mean[mirror]) / 2
    deviations = patterns - mean.astype(np.float32)
    covariance = (deviations.T @ deviations).astype(float) / len(patterns)
    variances, axes = np.linalg.eigh((covariance + covariance[np.ix_(mirror, mirror)]) / 2)
    variances, axes = variances[-_COMPONENT_COUNT:], axes[:, -_COMPONENT_COUNT:]
    parities = np.where(np.sum(axes * axes[mirror], axis=0) < 0, -1, 1)
    whitening = np.pad(axes / np.sqrt(variances + _VARIANCE_EPSILON), ((0, 0), (0, 1)))
    return whitening.astype(np.float32), (mean @ whitening).astype(np.float32), parities


def _normalise_patterns(coordinates: np.ndarray, offset: np.ndarray) -> None:
    """Centre each row and scale it to unit norm in place, and set its last coordinate."""
    for row_index in range(len(coordinates)):
        squared_norm = np.float32(_NORM_EPSILON)
        for i in range(_COMPONENT_COUNT + 1):
            coordinates[row_index, i] -= offset[i]
        for i in range(_COMPONENT_COUNT):
            squared_norm += coordinates[row_index, i] * coordinates[row_index, i]
        scale = np.float32(1) / np.sqrt(squared_norm)
        for i in range(_COMPONENT_COUNT + 1):
            coordinates[row_index, i] *= scale
        coordinates[row_index, _COMPONENT_COUNT] = _CONSTANT_COORDINATE


def _pack_triangles(matrices: np.ndarray) -> np.ndarray:
    """Return the lower triangles as rows, minus the moments of isotropic patterns."""
    side = _COMPONENT_COUNT + 1
    triangles = np.empty((len(matrices), side * (side + 1) // 2), np.float32)
    for index in range(len(matrices)):
        for row in range(side):
            start = row * (row + 1) // 2
            for column in range(row + 1):
                triangles[index, np.uint64(start + column)] = matrices[index, row, column]
            triangles[index, start + row] -= _POINTS_PER_REGION_SIDE**2 / _COMPONENT_COUNT
        triangles[index, -1] = 0
    return triangles


def _compute_signed_roots(values: np.ndarray) -> np.ndarray:
    """Replace each value by the square root of its magnitude, with its sign."""
    flat_values = values.reshape(-1)
    for i in range(len(flat_values)):
        flat_values[i] = np.copysign(np.sqrt(abs(flat_values[i])), flat_values[i])
    return values


def _add_mirror_regions(values: np.ndarray, scales: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Scale each region, and add those of the right half to their counterparts on the left."""
    image_count, row_count, column_count, length = values.shape
    sums = np.empty((image_count, row_count, (column_count + 1) // 2, length), np.float32)
    for index, row, column in np.ndindex(sums.shape[:3]):
        left, right = values[index, row, column], values[index, row, -1 - column]
        left_scale, right_scale = scales[index, row, column], scales[index, row, -1 - column]
        for i in range(length):
            sums[index, row, column, i] = left_scale * left[i] + right_scale * signs[i] * right[i]
    return sums
