"""Random Haar features, and their values on patches."""

import numpy as np

from prlib.vision.detection.haar_cascade import HaarFeature, WeightedRectangle

_RECTANGLES_PER_FEATURE = 3
# A feature is a grid of equal cells. Each layout lists rectangles of cells as x, y, width, height
# and weight, starting with the whole grid. The weights sum to 0 over the area.
_LAYOUTS = (
    ((0, 0, 2, 1, -1), (1, 0, 1, 1, 2)),
    ((0, 0, 1, 2, -1), (0, 1, 1, 1, 2)),
    ((0, 0, 3, 1, -1), (1, 0, 1, 1, 3)),
    ((0, 0, 1, 3, -1), (0, 1, 1, 1, 3)),
    ((0, 0, 2, 2, -1), (0, 0, 1, 1, 2), (1, 1, 1, 1, 2)),
    ((0, 0, 3, 3, -1), (1, 1, 1, 1, 9)),
)


def sample_features(
    window_shape: tuple[int, ...], count: int, rng: np.random.Generator, margin: int = 0
) -> np.ndarray:
    """Draw distinct edge, line, diagonal and centre-surround features, uniformly.

    Args:
        window_shape: Height and width of the window, in pixels.
        count: Number of features. A window with fewer yields all of its features.
        rng: The random generator.
        margin: Width of the window's border that no feature covers, in pixels.

    Returns:
        ``int32`` rectangles as x, y, width, height and weight, shape (n_features, 3, 5). An unused
        rectangle is all zeros.
    """
    height, width = (side - 2 * margin for side in window_shape)
    spans = [
        (_list_spans(width, layout[0][2]), _list_spans(height, layout[0][3])) for layout in _LAYOUTS
    ]
    starts = np.cumsum([0, *(len(columns) * len(rows) for columns, rows in spans)])
    indices = rng.choice(starts[-1], min(count, starts[-1]), replace=False)
    layout_indices = np.searchsorted(starts, indices, side="right") - 1
    features = np.zeros((len(indices), _RECTANGLES_PER_FEATURE, 5), np.int32)
    for layout_index, (layout, (columns, rows)) in enumerate(zip(_LAYOUTS, spans, strict=True)):
        is_selected = layout_indices == layout_index
        row, column = np.divmod(indices[is_selected] - starts[layout_index], max(len(columns), 1))
        (x, cell_width), (y, cell_height) = columns[column].T, rows[row].T
        scales = np.column_stack([cell_width, cell_height] * 2 + [np.ones_like(x)])
        rectangles = np.array(layout) * scales[:, None]
        rectangles[..., :2] += margin + np.column_stack([x, y])[:, None]
        features[is_selected, : len(layout)] = rectangles
    return features


def convert_to_haar_feature(rectangles: np.ndarray) -> HaarFeature:
    """Convert one row of `sample_features` to a cascade's representation."""
    outer, *inner = (
        WeightedRectangle(x, y, width, height, float(weight))
        for x, y, width, height, weight in rectangles.tolist()
        if weight
    )
    return HaarFeature(outer, tuple(inner))


class IntegralPatches:
    """Patches that are prepared for the evaluation of features.

    Args:
        patches: ``uint8``, shape (n_patches, height, width).
    """

    def __init__(self, patches: np.ndarray) -> None:
        patch_count, height, width = patches.shape
        self._pitch = width + 1
        integrals = np.zeros((height + 1, width + 1, patch_count), np.int32)
        integrals[1:, 1:] = patches.transpose(1, 2, 0)
        for y in range(height):
            integrals[y + 1] += integrals[y]
        for x in range(width):
            integrals[:, x + 1] += integrals[:, x]
        self._integrals = integrals.reshape((height + 1) * (width + 1), patch_count)
        # OpenCV measures the contrast without the window's border.
        interior = patches[:, 1:-1, 1:-1]
        energy = np.einsum("nyx,nyx->n", interior, interior, dtype=np.int64)
        total = interior.sum(axis=(1, 2), dtype=np.int64)
        deviation = np.sqrt((height - 2) * (width - 2) * energy - total**2)
        self._normalisers = (1 / np.where(deviation > 0, deviation, np.inf)).astype(np.float32)

    def __len__(self) -> int:
        return len(self._normalisers)

    def compute_values(self, features: np.ndarray) -> np.ndarray:
        """Evaluate features, with the normalisation of `DecisionNode`.

        Args:
            features: Rows of `sample_features` for this patch size, shape (n_features, 3, 5).

        Returns:
            ``float32`` values, shape (n_features, n_patches). They are 0 on a uniform patch.
        """
        from prlib.vision.training import kernels  # Imported lazily, because it imports Numba.

        x, y, width, height, weight = features.transpose(2, 0, 1)
        top, bottom = y * self._pitch + x, (y + height) * self._pitch + x
        terms = np.stack([top, top + width, bottom, bottom + width, weight], axis=-1)
        values = np.empty((len(features), len(self)), np.float32)
        kernels.compute_values(self._integrals, self._normalisers, terms, values)
        return values


def _list_spans(length: int, cell_count: int) -> np.ndarray:
    """List the start and cell size (n, 2) of each run of `cell_count` cells within `length`."""
    start, cell_size = np.mgrid[:length, 1 : length + 1].reshape(2, -1)
    return np.column_stack([start, cell_size])[start + cell_count * cell_size <= length]
