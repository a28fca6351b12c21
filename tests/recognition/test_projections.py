"""Eigenfaces, Fisherfaces, Direct LDA and nearest neighbour, against reference implementations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from prlib.recognition import DirectLDA, Eigenfaces, Fisherfaces, NearestNeighbour
from tests.recognition import reference_implementations as reference
from tests.support.synthetic_faces import flatten_images, make_faces

CLASS_SIZES = (3, 6, 4, 2, 5)


@pytest.fixture(params=[(12, 10), (4, 3)], ids=["high_dimensional", "low_dimensional"])
def dataset(request):
    """Training rows, their labels and probe rows, with more or fewer pixels than images."""
    images, labels = make_faces(CLASS_SIZES, request.param, noise=30)
    probes, _ = make_faces(CLASS_SIZES, request.param, noise=30, sample_seed=1)
    return flatten_images(images), labels, flatten_images(probes)


def assert_axes_equal_up_to_sign(actual, expected):
    signs = np.sign(np.vecdot(actual, expected))[:, None]
    assert_allclose(actual, signs * expected, atol=1e-6 * np.abs(expected).max())


def assert_model_matches_axes(recogniser, expected_axes, dataset):
    X, y, probes = dataset
    recogniser.fit(X, y)
    distances = [reference.compute_class_distances(expected_axes, X, y, probe) for probe in probes]
    assert_axes_equal_up_to_sign(recogniser.components_, expected_axes)
    assert_allclose(-recogniser.class_scores(probes), distances, rtol=1e-5)


def test_eigenfaces_matches_sklearn_pca(dataset):
    X, y, probes = dataset
    model = Eigenfaces(7).fit(X, y)
    pca = PCA(7, svd_solver="full").fit(X)
    assert_axes_equal_up_to_sign(model.components_, pca.components_)
    assert_allclose(model.spectrum_[:7], pca.explained_variance_)
    assert_allclose(model.spectrum_.sum(), X.var(axis=0, ddof=1).sum())
    coordinates = model.transform(probes)
    pca_coordinates = pca.transform(probes)
    assert_allclose(np.abs(coordinates), np.abs(pca_coordinates), atol=1e-6)
    assert_allclose(model.inverse_transform(coordinates), pca.inverse_transform(pca_coordinates))


def test_component_count_is_capped_at_rank():
    images, labels = make_faces((2, 2, 2))
    assert len(Eigenfaces(80).fit(images, labels).components_) == 5
    assert len(Eigenfaces(None).fit(images[[0, 1, 2, 2]], labels[:4]).components_) == 2
    for image in images:
        assert len(Eigenfaces().fit([image] * 6, labels).components_) == 0


@pytest.mark.parametrize(
    "recogniser", [Fisherfaces(), Fisherfaces(n_components=2, regularisation=2)], ids=repr
)
def test_regularised_fisherfaces_matches_reference(recogniser, dataset):
    X, y, _ = dataset
    ridge = reference.compute_ridge(X, y, recogniser.regularisation)
    axes = reference.compute_regularised_lda_axes(X, y, ridge)[: recogniser.n_components]
    assert_model_matches_axes(recogniser, axes, dataset)


@pytest.mark.parametrize(
    ("form", "compute_axes"),
    [
        ("textbook", reference.compute_pca_lda_axes),
        ("pseudo_inverse", reference.compute_pseudo_inverse_lda_axes),
    ],
)
def test_unregularised_fisherfaces_matches_reference(form, compute_axes, dataset):
    X, y, _ = dataset
    assert_model_matches_axes(Fisherfaces(form=form), compute_axes(X, y), dataset)


@pytest.mark.parametrize("recogniser", [DirectLDA(), DirectLDA(regularisation=0)], ids=repr)
def test_direct_lda_matches_reference(recogniser, dataset):
    X, y, _ = dataset
    ridge = reference.compute_ridge(X, y, recogniser.regularisation)
    assert_model_matches_axes(recogniser, reference.compute_direct_lda_axes(X, y, ridge), dataset)


@pytest.mark.parametrize("form", ["textbook", "pseudo_inverse"])
def test_fisherfaces_matches_sklearn_lda_with_full_rank_scatter(form):
    images, labels = make_faces((20,) * 4, (3, 3), noise=30)
    lda = LinearDiscriminantAnalysis(solver="eigen").fit(flatten_images(images), labels)
    expected = reference.normalise_rows(lda.scalings_.T[:3])
    assert_axes_equal_up_to_sign(Fisherfaces(form=form).fit(images, labels).components_, expected)


def test_nearest_neighbour_matches_sklearn(dataset):
    X, y, probes = dataset
    model = NearestNeighbour().fit(X, y)
    sklearn_model = KNeighborsClassifier(1).fit(X, y)
    assert_array_equal(model.predict(probes), sklearn_model.predict(probes))
    distances, indices = sklearn_model.kneighbors(probes[:1], len(X))
    (evidence,) = model.explain(probes[0])
    assert_array_equal(evidence.indices, indices[0])
    assert_allclose(evidence.distances, distances[0])


def test_projection_works_as_pipeline_transformer():
    pipeline = make_pipeline(Fisherfaces(), LinearSVC()).fit(*make_faces())
    assert pipeline.score(*make_faces(sample_seed=1)) == 1
