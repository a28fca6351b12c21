"""The numbers of `SubspaceAnalysis`, against scikit-learn."""

import numpy as np
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.feature_selection import f_classif

from prlib.errors import InputError
from prlib.evaluation.analysis import SubspaceAnalysis
from prlib.recognition import Fisherfaces
from tests.support.explanation_cases import EXPERIMENT, FACES, SPLIT, TRAIN_ROWS
from tests.support.synthetic_faces import flatten_images


@pytest.fixture(scope="module")
def analysis():
    return SubspaceAnalysis(FACES, SPLIT)


def test_component_count_matches_sklearn(analysis):
    assert analysis.count_components(0.9) == PCA(0.9).fit(TRAIN_ROWS).n_components_


@pytest.mark.parametrize("component_count", [0, 3, 20])
def test_reconstruction_matches_sklearn(analysis, component_count):
    image_index = SPLIT.test_indices[4]
    row = flatten_images(FACES.images[[image_index]])
    pca = PCA(component_count, svd_solver="full").fit(TRAIN_ROWS)
    expected = pca.mean_ + pca.transform(row) @ pca.components_
    expected_rmse = pytest.approx(np.sqrt(np.mean((row - expected) ** 2)), rel=1e-4)

    reconstruction = analysis.reconstruct_image(image_index, component_count)

    assert_allclose(reconstruction.image.ravel(), expected[0], atol=0.01)
    assert reconstruction.rmse == expected_rmse
    assert analysis.compute_reconstruction_errors(image_index)[component_count] == expected_rmse


def test_reconstruction_caps_component_count(analysis):
    assert analysis.reconstruct_image(0, 999).component_count == len(TRAIN_ROWS) - 1


@pytest.mark.parametrize(
    "indices", [SPLIT.train_indices, SPLIT.test_indices], ids=["train", "test"]
)
def test_fisher_ratio_is_unnormalised_f_statistic(analysis, indices):
    between_degrees_of_freedom = 6
    within_degrees_of_freedom = 14
    for model in (analysis.pca, analysis.fit_lda(Fisherfaces())):
        f_statistics, _ = f_classif(model.transform(FACES.images[indices]), FACES.labels[indices])
        expected = f_statistics * between_degrees_of_freedom / within_degrees_of_freedom
        assert_allclose(analysis.compute_fisher_ratios(model, indices), expected, rtol=1e-4)


def test_projection_is_fitted_on_selected_training_images(analysis):
    indices = np.flatnonzero(np.isin(FACES.labels, [1, 4]))
    is_train = np.isin(indices, SPLIT.train_indices)
    rows = flatten_images(FACES.images[indices])
    expected = PCA(2, svd_solver="full").fit(rows[is_train]).transform(rows)

    projection = analysis.project_people("pca", ["1", "4"])

    assert_allclose(np.abs(projection.points), np.abs(expected), atol=0.01)
    assert_array_equal(projection.is_train, is_train)


@pytest.mark.parametrize(
    ("method", "people", "message"),
    [("pca", ["1"], "at least two people.*got 1"), ("ica", ["1", "4"], "method.*'ica'")],
)
def test_projection_rejects_invalid_arguments(analysis, method, people, message):
    with pytest.raises(InputError, match=message):
        analysis.project_people(method, people)


def test_leave_one_out_analysis_has_several_test_images():
    experiment = replace(EXPERIMENT, protocol="leave_one_out")
    assert len(SubspaceAnalysis.from_experiment(experiment, FACES).split.test_indices) > 1
