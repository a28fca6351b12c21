"""The plane on which samples with more than two features are shown."""

import numpy as np
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

from prlib.linear import LinearSettings
from prlib.linear.comparison import compare_rules
from prlib.linear.data_sets import split_points
from prlib.linear.point_conversion import create_experiment_from_points
from prlib.linear.projection import Projection
from prlib.linear.viewport import fit_view

IRIS_X, IRIS_Y = load_iris(return_X_y=True)


def test_principal_components_match_scikit_learn():
    scaler = StandardScaler().fit(IRIS_X)
    pca = PCA(2).fit(scaler.transform(IRIS_X))
    expected = pca.transform(scaler.transform(IRIS_X))
    projection = Projection.fit(IRIS_X)
    assert_allclose(projection.project(IRIS_X), expected, atol=1e-9)
    assert_allclose(
        projection.lift(expected), scaler.inverse_transform(pca.inverse_transform(expected))
    )
    assert projection.format_axis_names("abcd", "en") == ["PC 1 (73%)", "PC 2 (23%)"]


def test_two_features_are_shown_exactly_and_the_others_are_regressed_on_them():
    coordinates = IRIS_X[:, [3, 0]]
    projection = Projection.fit(IRIS_X, (3, 0))
    assert_array_equal(projection.project(IRIS_X), coordinates)
    expected = LinearRegression().fit(coordinates, IRIS_X).predict(coordinates)
    assert_allclose(projection.lift(coordinates), expected)
    assert projection.format_axis_names("abcd", "en") == ["d", "a"]


@pytest.mark.parametrize("view_features", [None, (0, 2)])
@pytest.mark.parametrize("sample_count", [0, 1, 5])
def test_degenerate_samples_have_a_finite_projection(sample_count, view_features):
    X = np.full((sample_count, 3), 0.1)
    projection = Projection.fit(X, view_features)
    assert_allclose(projection.lift(projection.project(X)), X)


def test_neither_the_projection_nor_the_weights_depend_on_test_points():
    settings = LinearSettings(rules=("perceptron",), rescale=True, max_updates=20, test_share=0.3)
    experiment = replace(create_experiment_from_points(IRIS_X, IRIS_Y), settings=settings)
    held_out_indices = split_points(experiment).held_out_indices
    points = tuple(
        (9.0, -50.0, 3.0, 70.0, point[-1]) if index in held_out_indices else point
        for index, point in enumerate(experiment.points)
    )
    changed = replace(experiment, points=points, test_points=((1e3, 0.0, 5.0, 0.0, 1),))
    assert_array_equal(fit_view(changed)[0].matrix, fit_view(experiment)[0].matrix)
    runs = [compare_rules(item, allow_interpreted=True).runs[0] for item in (changed, experiment)]
    assert_array_equal(runs[0].weights, runs[1].weights)
