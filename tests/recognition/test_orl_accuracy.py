"""Published and measured accuracies on ORL at 92×112."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from prlib.recognition import TPTSR, BaggingLDA, DirectLDA, Eigenfaces, Fisherfaces
from tests.recognition.reference_implementations import compute_tptsr_residuals
from tests.support.synthetic_faces import flatten_images

INDICES_BY_PERSON = np.arange(400).reshape(40, 10)
HEIGHT = 112
WIDTH = 92


@pytest.fixture(scope="module")
def train_set(orl):
    images, labels = orl
    indices = INDICES_BY_PERSON[:, :5].ravel()
    return images[indices], labels[indices]


@pytest.fixture(scope="module")
def held_out_set(orl):
    images, labels = orl
    indices = INDICES_BY_PERSON[:, 5:].ravel()
    return images[indices], labels[indices]


def iter_random_splits(train_per_person):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        shuffled = np.array([rng.permutation(indices) for indices in INDICES_BY_PERSON])
        yield shuffled[:, :train_per_person].ravel(), shuffled[:, train_per_person:].ravel()


def compute_accuracy_percent(recogniser, orl, train_per_person):
    images, labels = orl
    accuracies = [
        recogniser.fit(images[train], labels[train]).score(images[test], labels[test])
        for train, test in iter_random_splits(train_per_person)
    ]
    return 100 * np.mean(accuracies)


def make_occluded_copies(images, rng):
    """Return copies with a black square and with a noise square over 30% of each image."""
    side = round((0.3 * HEIGHT * WIDTH) ** 0.5)
    corners = rng.integers(0, (HEIGHT - side + 1, WIDTH - side + 1), (len(images), 2))
    black_occluded = images.copy()
    noise_occluded = images.copy()
    for index, (top, left) in enumerate(corners):
        square = np.s_[index, top : top + side, left : left + side]
        black_occluded[square] = 0
        noise_occluded[square] = rng.integers(0, 256, (side, side))
    return black_occluded, noise_occluded


@pytest.mark.parametrize(
    ("recogniser", "expected"),
    [
        (Eigenfaces(40), 0.885),
        (Eigenfaces(80), 0.895),
        (Fisherfaces(form="textbook"), 0.815),  # Equal to OpenCV's FisherFaceRecognizer.
        (TPTSR(50, 0.01), 0.925),
    ],
    ids=repr,
)
def test_accuracy_on_first_five_split(recogniser, expected, train_set, held_out_set):
    assert recogniser.fit(*train_set).score(*held_out_set) == expected


@pytest.mark.parametrize("component_count", [5, 40, 80])
def test_eigenfaces_predictions_match_sklearn(component_count, train_set, held_out_set):
    images, labels = train_set
    probes, _ = held_out_set
    reference = make_pipeline(PCA(component_count, svd_solver="full"), KNeighborsClassifier(1))
    expected = reference.fit(flatten_images(images), labels).predict(flatten_images(probes))
    assert_array_equal(Eigenfaces(component_count).fit(images, labels).predict(probes), expected)


@pytest.mark.slow
def test_tptsr_predictions_match_reference(train_set, held_out_set):
    images, labels = train_set
    probes, _ = held_out_set
    residuals_by_probe = compute_tptsr_residuals(
        flatten_images(images), labels, flatten_images(probes), neighbour_count=50, mu=0.01
    )
    expected = [min(residuals, key=residuals.get) for residuals in residuals_by_probe]
    assert_array_equal(TPTSR(50, 0.01).fit(images, labels).predict(probes), expected)


@pytest.mark.parametrize(
    ("recogniser", "expected"),
    [(Eigenfaces(80), [67.2, 80.3, 86.9, 93.8]), (TPTSR(), [69.4, 83.2, 90.1, 95.6])],
    ids=["Eigenfaces", "TPTSR"],
)
def test_accuracy_on_random_splits_matches_reference(recogniser, expected, orl):
    percents = [compute_accuracy_percent(recogniser, orl, count) for count in (1, 2, 3, 5)]
    assert percents == pytest.approx(expected, abs=0.051)


def test_default_fisherfaces_reaches_shrinkage_lda_accuracy(orl):
    assert compute_accuracy_percent(Fisherfaces(), orl, train_per_person=5) >= 95.6


def test_direct_lda_needs_regularisation_with_two_images_per_person(orl):
    assert compute_accuracy_percent(DirectLDA(regularisation=0), orl, train_per_person=2) < 50
    assert compute_accuracy_percent(DirectLDA(), orl, train_per_person=2) > 80


@pytest.mark.slow
def test_bagging_lda_accuracy_with_and_without_occlusion(orl):
    images, labels = orl
    rng = np.random.default_rng(0)
    accuracies = []
    for train, test in iter_random_splits(train_per_person=5):
        model = BaggingLDA().fit(images[train], labels[train])
        probe_sets = (images[test], *make_occluded_copies(images[test], rng))
        accuracies.append([model.score(probes, labels[test]) for probes in probe_sets])
    clean_accuracy, black_accuracy, noise_accuracy = np.mean(accuracies, axis=0)
    assert clean_accuracy >= 0.94
    assert black_accuracy >= 0.8
    assert noise_accuracy >= 0.8
