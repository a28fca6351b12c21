"""The SVMs, 2DPCA, modular PCA, LBPH and PCANet, against independent references."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import correlate, map_coordinates
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.feature_extraction.image import extract_patches_2d
from sklearn.linear_model import Ridge
from sklearn.svm import SVC

from prlib.errors import InputError
from prlib.recognition import LBPH, RBFSVM, LinearSVM, ModularPCA, PCANet, TwoDPCA
from prlib.recognition.lbph import compute_lbp_codes
from prlib.recognition.pcanet_features import PCANetFeatures, count_features
from tests.recognition.reference_implementations import normalise_rows
from tests.support.synthetic_faces import flatten_images, make_faces

CLASS_SIZES = (3, 5, 4, 1, 4)
IMAGES, LABELS = make_faces(CLASS_SIZES, shape=(24, 18), noise=40)
PROBES, _ = make_faces((2,) * 5, shape=(24, 18), noise=40, sample_seed=1)


def compute_nearest_neighbour_scores(compute_distance, gallery, probes):
    distances = np.array([[compute_distance(probe, item) for item in gallery] for probe in probes])
    return -np.transpose([distances[:, label == LABELS].min(axis=1) for label in range(5)])


def compute_reference_lbp_codes(image, radius):
    rows, columns = np.indices(image.shape)[:, radius:-radius, radius:-radius]
    codes = np.zeros(rows.shape, int)
    for bit, angle in enumerate(np.arange(8) * np.pi / 4):
        points = (rows - radius * np.sin(angle), columns + radius * np.cos(angle))
        levels = map_coordinates(image.astype(float), points, order=1, mode="nearest")
        codes += 2**bit * (levels >= image[rows, columns] - 1e-6)
    return codes


def fit_reference_filters(maps):
    padded_maps = [np.pad(single_map, 2, mode="reflect") for single_map in maps]
    patches = np.vstack([extract_patches_2d(padded, (5, 5)) for padded in padded_maps])
    patches = patches.reshape(-1, 25)
    _, _, axes = np.linalg.svd(patches - patches.mean(axis=1, keepdims=True), full_matrices=False)
    return axes[:8].reshape(8, 5, 5)


def apply_reference_filters(image, filters):
    return [correlate(image, kernel, mode="mirror") for kernel in filters]


def compute_reference_pcanet_features(image, first_filters, second_filters):
    histograms = []
    for response in apply_reference_filters(image / image.max(), first_filters):
        outputs = apply_reference_filters(response, second_filters)
        codes = sum(2**bit * (output > 1e-5) for bit, output in enumerate(outputs))
        for top in (0, 6, 12):
            for left in (0, 6):
                block = codes[top : top + 12, left : left + 12]
                histograms.append(np.bincount(block.ravel(), minlength=256))
    return normalise_rows(np.sqrt(np.concatenate(histograms)))


@pytest.mark.parametrize("class_count", [2, 5])
@pytest.mark.parametrize(
    ("model", "reference"),
    [
        (LinearSVM(), SVC(C=100, kernel="linear")),
        (LinearSVM(C=0.3), SVC(C=0.3, kernel="linear")),
        (RBFSVM(C=2, gamma=0.7), SVC(C=2, gamma=0.7)),
    ],
    ids=["hard_margin", "soft_margin", "rbf"],
)
def test_svm_matches_scikit_learn_on_standardised_pixels(model, reference, class_count):
    images, labels = IMAGES[class_count > LABELS], LABELS[class_count > LABELS]
    rows = flatten_images(images)
    mean, scale = rows.mean(axis=0), np.sqrt(rows.var(axis=0).sum())
    reference = clone(reference).fit((rows - mean) / scale, labels)
    probe_rows = (flatten_images(PROBES) - mean) / scale

    model = clone(model).fit(images, labels)

    if class_count == 2:
        assert_array_equal(model.predict(PROBES), reference.predict(probe_rows))
    else:
        assert_allclose(
            model.class_scores(PROBES), reference.decision_function(probe_rows), atol=2e-3
        )


@pytest.mark.parametrize("model", [LinearSVM(), RBFSVM(gamma=0.7)], ids=repr)
def test_svm_gradient_matches_finite_difference_of_top_pair_decision(model):
    model = clone(model).fit(IMAGES, LABELS)
    rows = flatten_images(IMAGES)
    parameters = {"gamma": 0.7} if isinstance(model, RBFSVM) else {"kernel": "linear"}
    scale = np.sqrt(rows.var(axis=0).sum())
    for probe in PROBES[::2]:
        scores, gradient = model.explain(probe)
        best, second = np.argsort(-scores.scores)[:2]
        is_pair = np.isin(LABELS, [best, second])
        reference = SVC(C=100, **parameters).fit(rows[is_pair] / scale, LABELS[is_pair] == best)
        step = normalise_rows(gradient.images.ravel())
        after, before = reference.decision_function(
            (probe.ravel() + np.stack([step, -step])) / scale
        )
        assert np.linalg.norm(gradient.images) == pytest.approx((after - before) / 2, rel=0.01)


def test_two_d_pca_matches_reference():
    deviations = IMAGES - IMAGES.mean(axis=0)
    axes = np.linalg.svd(sum(image.T @ image for image in deviations)).U[:, :4]
    expected = compute_nearest_neighbour_scores(
        lambda a, b: np.linalg.norm(a - b, axis=0).sum(), IMAGES @ axes, PROBES @ axes
    )
    assert_allclose(TwoDPCA(4).fit(IMAGES, LABELS).class_scores(PROBES), expected)


def test_modular_pca_matches_reference():
    def extract_blocks(image):
        return [image[y : y + 8, x : x + 4].ravel() for y in (0, 8, 16) for x in (0, 4, 8, 12)]

    pca = PCA(6, svd_solver="full").fit(np.vstack([extract_blocks(image) for image in IMAGES]))
    gallery, probes = (
        np.array([pca.transform(extract_blocks(image)) for image in images])
        for images in (IMAGES, PROBES)
    )
    means = [gallery[label == LABELS].mean(axis=0) for label in range(5)]
    expected = [[-np.abs(probe - mean).mean() for mean in means] for probe in probes]
    assert_allclose(ModularPCA((3, 4), 6).fit(IMAGES, LABELS).class_scores(PROBES), expected)


@pytest.mark.parametrize("model", [TwoDPCA(None), ModularPCA((4, 3), None)], ids=repr)
def test_reconstruction_from_all_components_is_the_probe(model):
    reconstruction, _ = clone(model).fit(IMAGES, LABELS).explain(PROBES[0])
    assert_allclose(reconstruction.images[0], PROBES[0], atol=1e-6)


@pytest.mark.parametrize("radius", [1, 2, 3])
def test_lbp_codes_match_reference(radius):
    image = IMAGES[0].copy()
    image[:9, :9] = 77  # Every point ties with its centre.
    assert_array_equal(compute_lbp_codes(image, radius), compute_reference_lbp_codes(image, radius))


def test_lbph_matches_reference():
    def compute_histograms(image):
        codes = compute_reference_lbp_codes(image, 2)
        cells = [codes[y : y + 6, x : x + 7] for y in (0, 6, 12) for x in (0, 7)]
        return np.concatenate([np.bincount(cell.ravel(), minlength=256) / 42 for cell in cells])

    expected = compute_nearest_neighbour_scores(
        lambda a, b: 2 * np.sum((a - b)[a + b > 0] ** 2 / (a + b)[a + b > 0]),
        list(map(compute_histograms, IMAGES)),
        list(map(compute_histograms, PROBES)),
    )
    scores = LBPH(radius=2, grid=(3, 2)).fit(IMAGES, LABELS).class_scores(PROBES)
    assert_allclose(scores, expected, rtol=1e-5)


def test_pcanet_filters_match_reference():
    images = IMAGES / IMAGES.max(axis=(1, 2), keepdims=True)
    first_filters = fit_reference_filters(images)
    responses = np.vstack([apply_reference_filters(image, first_filters) for image in images])
    features = PCANetFeatures(IMAGES)
    for actual, expected in [
        (features.first_filters, first_filters),
        (features.second_filters, fit_reference_filters(responses)),
    ]:
        assert_allclose(np.abs(np.sum(actual * expected, axis=(1, 2))), 1, atol=1e-3)


def test_pcanet_scores_match_reference():
    model = PCANet(regularisation=0.3).fit(IMAGES, LABELS)
    filters = (model.features_.first_filters, model.features_.second_filters)
    train_features, probe_features = (
        [compute_reference_pcanet_features(image, *filters) for image in images]
        for images in (np.vstack([IMAGES, IMAGES[..., ::-1]]), PROBES)
    )
    reference = Ridge(alpha=0.3).fit(train_features, np.eye(5)[np.tile(LABELS, 2)])
    assert_allclose(model.class_scores(PROBES), reference.predict(probe_features), atol=1e-3)
    assert count_features(IMAGES.shape[1:]) == len(train_features[0])


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (LinearSVM(C=0), "C"),
        (RBFSVM(gamma=-1), "gamma"),
        (TwoDPCA(0), "n_components"),
        (ModularPCA(grid=3), "grid"),
        (ModularPCA(n_components=1.5), "n_components"),
        (LBPH(radius=0), "radius"),
        (LBPH(grid=(0, 2)), "grid"),
        (PCANet(regularisation=0), "regularisation"),
    ],
    ids=repr,
)
def test_invalid_parameter_is_named(model, name):
    with pytest.raises(InputError, match=name):
        model.fit(IMAGES, LABELS)
