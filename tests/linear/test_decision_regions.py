"""Decision boundaries and regions, for a quadratic discriminant between two rings."""

import numpy as np
import pytest

from prlib.linear.decision_regions import DecisionGrid, extract_region_above
from tests.support.linear_problems import make_comparison


@pytest.fixture(scope="module")
def comparison():
    return make_comparison("rings", rules=("pinv",), degree=2)


@pytest.fixture(scope="module")
def grid(comparison):
    return DecisionGrid.from_comparison(comparison, width=400, height=300)


@pytest.fixture(scope="module")
def class_margins(comparison, grid):
    result = comparison.runs[0].result
    return grid.compute_class_margins(result.basis, result.weights)


def compute_polygon_area(vertices):
    x, y = vertices.T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def test_discriminant_is_zero_on_boundary(comparison, grid, class_margins):
    (boundary,) = grid.extract_boundaries(class_margins)
    scores = comparison.runs[0].result.compute_scores(boundary)
    assert np.abs(scores).max() < 1e-3


def test_regions_partition_grid_along_boundary(grid, class_margins):
    (boundary,) = grid.extract_boundaries(class_margins)
    outer_area, inner_area = (
        compute_polygon_area(extract_region_above(grid.x_values, grid.y_values, margins, level=0))
        for margins in class_margins
    )
    assert inner_area == pytest.approx(compute_polygon_area(boundary))
    assert inner_area + outer_area == pytest.approx(np.ptp(grid.x_values) * np.ptp(grid.y_values))
