"""Lighting normalisation, and the options of Eigenfaces that serve the same purpose."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.evaluation import compare
from prlib.recognition import Eigenfaces, LightingNormaliser, NearestNeighbour
from prlib.recognition.lighting import normalise_lighting
from tests.recognition.estimators import parametrize_recognisers
from tests.support.synthetic_faces import flatten_images, make_faces

IMAGES, LABELS = make_faces()
PROBES, _ = make_faces(sample_seed=1)


def test_equalisation_matches_opencv():
    expected = [cv2.equalizeHist(image) for image in IMAGES]
    assert_array_equal(normalise_lighting(IMAGES, "equalise"), expected)
    assert_array_equal(normalise_lighting(IMAGES / 255, "equalise"), expected)


def test_tan_triggs_matches_published_formulas():
    levels = IMAGES[0].astype(float) ** 0.2
    response = gaussian_filter(levels, 1, mode="nearest") - gaussian_filter(
        levels, 2, mode="nearest"
    )
    response /= np.mean(np.abs(response) ** 0.1) ** 10
    response /= np.mean(np.minimum(10, np.abs(response)) ** 0.1) ** 10
    expected = 127.5 + 12.75 * 10 * np.tanh(response / 10)
    assert_allclose(normalise_lighting(IMAGES[:1], "tan_triggs")[0], expected, atol=0.51)


@pytest.mark.parametrize("method", ["equalise", "tan_triggs"])
@pytest.mark.parametrize("level", [0, 77, -3])
def test_constant_image_stays_constant(method, level):
    with np.errstate(all="raise"):
        assert np.ptp(normalise_lighting(np.full((1, 5, 4), level), method)) == 0


@parametrize_recognisers()
def test_lighting_parameter_normalises_training_and_probe_images(recogniser):
    images, probes = (normalise_lighting(batch, "tan_triggs") for batch in (IMAGES, PROBES))
    expected = clone(recogniser).fit(images, LABELS).class_scores(probes)
    model = clone(recogniser).set_params(lighting="tan_triggs").fit(IMAGES, LABELS)
    assert_allclose(model.class_scores(PROBES), expected)


def test_comparison_passes_images_to_methods_that_normalise_lighting():
    images, labels = make_faces((6,) * 8)
    slopes = np.random.default_rng(0).uniform(-1, 1, (len(images), 1, 1))
    images = (images * np.exp(slopes * np.linspace(-1, 1, 24) - 1)).astype(np.uint8)
    methods = {
        "plain": NearestNeighbour(),
        "parameter": NearestNeighbour(lighting="tan_triggs"),
        "pipeline": make_pipeline(LightingNormaliser(), KNeighborsClassifier(1)),
    }
    table = compare(FaceSet(images, labels), methods, train_per_person=1, repeats=2).table
    accuracies = table.groupby("method")["accuracy"].mean()
    assert accuracies["pipeline"] == accuracies["parameter"] > 1.2 * accuracies["plain"]


def test_lighting_rejects_rows_and_unknown_methods():
    with pytest.raises(InputError, match="lighting normalisation"):
        Eigenfaces(lighting="equalise").fit(flatten_images(IMAGES), LABELS)
    with pytest.raises(InputError, match="lighting normalisation"):
        LightingNormaliser().transform(flatten_images(IMAGES))
    with pytest.raises(InputError, match=r"lighting.*'gamma'"):
        Eigenfaces(lighting="gamma").fit(IMAGES, LABELS)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("skip_count", [0, 3])
def test_eigenfaces_options_match_scikit_learn(metric, whiten, skip_count):
    pca = PCA(skip_count + 6, whiten=whiten, svd_solver="full").fit(flatten_images(IMAGES))
    gallery, probes = (pca.transform(flatten_images(x))[:, skip_count:] for x in (IMAGES, PROBES))
    distances = cdist(probes, gallery, metric.replace("manhattan", "cityblock"))

    model = Eigenfaces(6, metric=metric, whiten=whiten, skip_components=skip_count)
    model.fit(IMAGES, LABELS)

    assert_allclose(
        -model.class_scores(PROBES), distances.reshape(-1, 5, 4).min(axis=2), rtol=1e-3, atol=1e-5
    )
    assert_allclose(
        model.explain(PROBES[0])[0].distances, np.sort(distances[0]), rtol=1e-3, atol=1e-5
    )


def test_whitened_eigenfaces_reconstruct_training_images():
    model = Eigenfaces(None, whiten=True).fit(IMAGES, LABELS)
    assert_allclose(
        model.inverse_transform(model.transform(IMAGES)), flatten_images(IMAGES), atol=0.01
    )


@pytest.mark.parametrize(("skip_count", "expected"), [(0, 19), (3, 16)])
def test_eigenfaces_reports_only_components_that_exist(skip_count, expected):
    model = Eigenfaces(200, skip_components=skip_count).fit(IMAGES, LABELS)
    assert model.n_components_ == len(model.components_) == expected


@pytest.mark.parametrize(
    "parameters",
    [{"skip_components": 19}, {"skip_components": -1}, {"metric": "l3"}, {"whiten": "yes"}],
    ids=repr,
)
def test_invalid_eigenfaces_option_is_named(parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        Eigenfaces(**parameters).fit(IMAGES, LABELS)
