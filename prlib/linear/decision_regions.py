"""Decision regions and boundaries, from discriminants evaluated on a grid."""

from dataclasses import dataclass
from typing import Self, cast

import numpy as np
from contourpy import contour_generator

from prlib.linear.comparison import RuleComparison
from prlib.linear.criteria import compute_margins, compute_scores
from prlib.linear.features import PolynomialBasis
from prlib.linear.projection import Projection
from prlib.linear.sensitivity import CriterionSurface
from prlib.linear.training_run import TrainingSet
from prlib.linear.viewport import fit_view

_GRID_SPACING_PIXELS = 4
_CONTOUR_AREA_FRACTIONS = np.linspace(0.1, 0.95, 9) ** 2
"""The fraction of the weight space chart that each contour of the criterion encloses."""


@dataclass(frozen=True, eq=False)
class DecisionGrid:
    """A regular grid over the viewport of a training set.

    Attributes:
        x_values: Increasing x coordinates, shape (n_columns,).
        y_values: Increasing y coordinates, shape (n_rows,).
        class_count: The number of classes.
        projection: The plane that contains the grid.
    """

    x_values: np.ndarray
    y_values: np.ndarray
    class_count: int
    projection: Projection

    @classmethod
    def from_comparison(cls, comparison: RuleComparison, width: int, height: int) -> Self:
        """Create the grid for a figure of the points, of `width` by `height` pixels."""
        projection, viewport = fit_view(comparison.experiment)
        x_values, y_values = viewport.create_grid(width, height, _GRID_SPACING_PIXELS)
        return cls(x_values, y_values, comparison.training_set.class_count, projection)

    @np.errstate(all="ignore")
    def compute_class_margins(self, basis: PolynomialBasis, weights: np.ndarray) -> np.ndarray:
        """Compute the margin of each class over all other classes at each node.

        Args:
            basis: The features that `weights` apply to.
            weights: Shape (n_discriminants, n_terms + 1).

        Returns:
            Finite margins, shape (n_classes, n_rows, n_columns). Each class has a positive margin
            in its decision region.
        """
        nodes = np.stack(np.meshgrid(self.x_values, self.y_values), axis=-1).reshape(-1, 2)
        scores = compute_scores(weights, basis.transform(self.projection.lift(nodes)))
        margins = [
            compute_margins(scores, np.full(len(nodes), label)) for label in range(self.class_count)
        ]
        return np.nan_to_num(margins).reshape(-1, len(self.y_values), len(self.x_values))

    def extract_boundaries(self, class_margins: np.ndarray) -> list[np.ndarray]:
        """Extract the curves along which the predicted class changes.

        Args:
            class_margins: The result of `compute_class_margins`.

        Returns:
            Polylines, each of shape (n_vertices, 2).
        """
        if self.class_count == 2:  # Both classes have the same boundary.
            class_margins = class_margins[1:]
        boundaries = []
        for margins in class_margins:
            lines = contour_generator(self.x_values, self.y_values, margins).lines(0)
            boundaries += cast(list[np.ndarray], lines)
        return boundaries


def extract_region_above(
    x_values: np.ndarray, y_values: np.ndarray, values: np.ndarray, level: float
) -> np.ndarray:
    """Extract the region of a grid in which the values exceed a level.

    Args:
        x_values: Increasing x coordinates, shape (n_columns,).
        y_values: Increasing y coordinates, shape (n_rows,).
        values: Shape (n_rows, n_columns).
        level: The contour level.

    Returns:
        One polygon, shape (n_vertices, 2), in which zero-width edges connect the components and
        holes. It has no vertices if the region is empty.
    """
    generator = contour_generator(x_values, y_values, values, fill_type="OuterOffset")
    components = zip(*generator.filled(level, np.inf), strict=True)
    rings = [ring for vertices, offsets in components for ring in np.split(vertices, offsets[1:-1])]
    if not rings:
        return np.empty((0, 2))
    first_vertex = rings[0][:1]
    return np.vstack([part for ring in rings for part in (ring, first_vertex)])


def extract_weight_space_regions(
    surface: CriterionSurface, margin: float
) -> tuple[list[np.ndarray], np.ndarray]:
    """Extract the polygons of a weight space chart, each as from `extract_region_above`.

    Args:
        surface: The criterion on a grid of weights.
        margin: The value that every ``a·y`` exceeds in the solution region.

    Returns:
        Nested regions of decreasing criterion, and the solution region.
    """
    grid = (surface.x_values, surface.y_values)
    negated_criterion = -np.nan_to_num(surface.criterion_values, nan=np.inf)
    levels = np.quantile(negated_criterion, 1 - _CONTOUR_AREA_FRACTIONS, method="lower")
    regions = [extract_region_above(*grid, negated_criterion, level) for level in np.unique(levels)]
    return regions, extract_region_above(*grid, np.nan_to_num(surface.min_margins), margin)


def find_misclassified_points(
    training_set: TrainingSet, basis: PolynomialBasis, weights: np.ndarray
) -> np.ndarray:
    """Select the points that are outside the decision region of their class, or on its boundary.

    Args:
        training_set: The points.
        basis: The features that `weights` apply to.
        weights: Shape (n_discriminants, n_terms + 1).

    Returns:
        Samples, shape (n_errors, n_features).
    """
    scores = compute_scores(weights, basis.transform(training_set.X))
    is_correct = compute_margins(scores, training_set.labels) > 0
    return training_set.X[~is_correct]
