"""The rectangle of the plane that a figure of the points shows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from prlib.linear.data_sets import split_points
from prlib.linear.experiment import LinearExperiment
from prlib.linear.projection import Projection

_DEFAULT_HALF_EXTENT = 5.0
_HALF_EXTENT_FACTOR = 0.6
"""Half the extent of the viewport, as a fraction of the range of the points."""
_MIN_HALF_EXTENT = 1e-100
_MIN_RELATIVE_HALF_EXTENT = 1e-12
"""Relative to the centre, so that float64 can still distinguish neighbouring pixels."""
_MAX_EQUAL_ASPECT_RATIO = 8


@dataclass(frozen=True)
class Viewport:
    """A rectangle in the units of the points.

    Attributes:
        centre: The (x, y) coordinates of the centre.
        half_extent: The minimum distances from the centre to the edges, along x and y.
        has_equal_aspect: Whether both axes use the same scale.
    """

    centre: tuple[float, float] = (0.0, 0.0)
    half_extent: tuple[float, float] = (_DEFAULT_HALF_EXTENT, _DEFAULT_HALF_EXTENT)
    has_equal_aspect: bool = True

    @classmethod
    def from_coordinates(cls, X: np.ndarray) -> Self:
        """Return the padded bounding box of `X`, shape (n_points, 2), or the default if empty."""
        if not len(X):
            return cls()
        centre = (X.max(axis=0) + X.min(axis=0)) / 2
        half_extent = np.ptp(X, axis=0) * _HALF_EXTENT_FACTOR
        is_degenerate = half_extent < _MIN_HALF_EXTENT
        fallback = _DEFAULT_HALF_EXTENT if is_degenerate.all() else half_extent.max()
        half_extent[is_degenerate] = fallback
        half_extent = np.maximum(half_extent, np.abs(centre) * _MIN_RELATIVE_HALF_EXTENT)
        has_equal_aspect = bool(half_extent.max() < _MAX_EQUAL_ASPECT_RATIO * half_extent.min())
        return cls(tuple(centre.tolist()), tuple(half_extent.tolist()), has_equal_aspect)

    def create_grid(self, width: int, height: int, spacing: int) -> tuple[np.ndarray, np.ndarray]:
        """Create a regular grid that covers an image of this viewport.

        Args:
            width: The width of the image, in pixels.
            height: The height of the image, in pixels.
            spacing: The approximate distance between nodes, in pixels.

        Returns:
            The increasing x and y coordinates of the nodes, in the units of the points.
        """
        size = np.array([width, height])
        half_extent = np.array(self.half_extent)
        if self.has_equal_aspect:
            half_extent = size * (half_extent / size).max()
        x_min, y_min = self.centre - half_extent
        x_max, y_max = self.centre + half_extent
        x_values = np.linspace(x_min, x_max, width // spacing + 1)
        y_values = np.linspace(y_min, y_max, height // spacing + 1)
        return x_values, y_values


def fit_view(experiment: LinearExperiment) -> tuple[Projection, Viewport]:
    """Fit a projection to the training points, and a viewport that also shows the test points."""
    split = split_points(experiment)
    table = np.array(split.training + split.test, dtype=float)
    X = table.reshape(-1, experiment.feature_count + 1)[:, :-1]
    projection = Projection.fit(X[: len(split.training)], experiment.view_features)
    return projection, Viewport.from_coordinates(projection.project(X))
