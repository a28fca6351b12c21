"""`HaarAdaBoost` against literal implementations."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeRegressor

from prlib.errors import InputError
from prlib.vision import HaarAdaBoost, load_patches
from prlib.vision.training.features import convert_to_haar_feature, sample_features


def create_patches(count, seed=0, offset=18):
    """Return overlapping classes, of which the positives have a brighter top left corner."""
    rng = np.random.default_rng(seed)
    patches = rng.integers(0, 200, (count, 8, 10), np.uint8)
    is_positive = np.arange(count) % 3 == 0
    patches[is_positive, :4, :4] += offset
    return patches, is_positive


def compute_values_literally(patches, features):
    interior = patches[:, 1:-1, 1:-1].astype(float)
    normalisers = interior.std(axis=(1, 2)) * interior[0].size
    values = [
        sum(
            weight * patches[:, y : y + h, x : x + w].sum(axis=(1, 2), dtype=int)
            for x, y, w, h, weight in rows
        )
        for rows in features.tolist()
    ]
    return (np.array(values) / normalisers).T


def boost_literally(values, labels, round_count):
    """Yield the feature, predictions, error and alpha of each round of the paper's table 1."""
    weights = np.where(labels, 1 / (2 * labels.sum()), 1 / (2 * (~labels).sum()))
    for _ in range(round_count):
        weights = weights / weights.sum()
        best = (None, None, np.inf)
        for feature, column in enumerate(values.T):
            is_below = column < np.unique(column)[1:, None]
            predictions = np.stack([is_below, ~is_below], axis=1).reshape(-1, len(labels))
            errors = (predictions != labels) @ weights
            index = np.argmax(errors <= errors.min() + 1e-12)
            if errors[index] < best[2] - 1e-12:
                best = (feature, predictions[index], errors[index])
        feature, prediction, error = best
        beta = error / (1 - error)
        weights = weights * beta ** (prediction == labels)
        yield feature, prediction, error, np.log(1 / beta)


@pytest.mark.parametrize(("sample_count", "seed"), [(30, 0), (90, 1), (600, 2)])
def test_choices_equal_literal_adaboost(sample_count, seed):
    # With 600 samples, most thresholds lie inside a histogram bin.
    patches, labels = create_patches(sample_count, seed)
    model = HaarAdaBoost(8, 37, random_state=seed).fit(patches, labels)
    values = model.compute_feature_values(patches)
    scores = np.zeros(sample_count)
    expected_rounds = boost_literally(values, labels, 8)
    for stump, (feature, prediction, error, alpha) in zip(
        model.stumps_, expected_rounds, strict=True
    ):
        assert stump.feature_index == feature
        assert stump.weighted_error == pytest.approx(error)
        scores += np.where(prediction, alpha, -alpha)
    np.testing.assert_allclose(model.decision_function(patches), scores, atol=1e-9)


def test_gentle_stumps_equal_weighted_regression_stumps():
    patches, labels = create_patches(200)
    model = HaarAdaBoost(6, 2, "gentle", random_state=0).fit(patches, labels)
    values = model.compute_feature_values(patches)
    signs = np.where(labels, 1, -1)
    expected = np.zeros(len(labels))
    for scores in model.staged_decision_function(patches):
        weights = np.exp(-signs * expected) / np.bincount(labels)[labels.astype(int)]
        expected += DecisionTreeRegressor(max_depth=1).fit(values, signs, weights).predict(values)
        np.testing.assert_allclose(scores, expected, atol=1e-9)


def test_gentle_screening_retains_the_best_feature():
    patches, labels = create_patches(600)
    model = HaarAdaBoost(1, 501, "gentle", random_state=0).fit(patches, labels)
    weights = 1 / np.bincount(labels)[labels.astype(int)]
    tree = DecisionTreeRegressor(max_depth=1)
    tree.fit(model.compute_feature_values(patches), labels, weights)
    assert model.stumps_[0].feature_index == tree.tree_.feature[0]


def test_feature_values_equal_normalised_pixel_sums():
    patches, labels = create_patches(20)
    model = HaarAdaBoost(1, 300, random_state=0).fit(patches, labels)
    expected = compute_values_literally(patches, model.features_)
    np.testing.assert_allclose(model.compute_feature_values(patches), expected, rtol=1e-6)


def test_window_of_24_pixels_has_the_known_number_of_features():
    features = sample_features((24, 24), 10**6, np.random.default_rng(0))
    # 162,336 edge, line and diagonal features, and 8,464 centre-surround features.
    assert len(np.unique(features.reshape(len(features), -1).view("V60"))) == 162_336 + 8_464
    assert (features[..., 2:].prod(axis=2).sum(axis=1) == 0).all()
    assert (features[..., :2] + features[..., 2:4]).max() == 24
    kinds = {convert_to_haar_feature(feature).kind for feature in features[:500]}
    assert kinds == {"edge", "line", "diagonal", "centre"}


def test_scikit_learn_protocol():
    patches, labels = create_patches(300, offset=55)
    names = np.where(labels, "face", "other")
    model = HaarAdaBoost(20, 300, random_state=0)
    with pytest.raises(NotFittedError):
        model.predict(patches)
    assert cross_val_score(model, patches, names, cv=3, scoring="roc_auc").min() > 0.65
    model.fit(patches, names)
    assert model.score(patches, names) > 0.8
    probabilities = model.predict_proba(patches)
    assert model.classes_[probabilities.argmax(axis=1)].tolist() == model.predict(patches).tolist()
    for copy in (clone(model).fit(list(patches), names), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_proba(patches), probabilities)


def test_perfect_stump_ends_fitting_and_uniform_patch_has_finite_score():
    patches, labels = create_patches(30)
    patches = patches // 8
    patches[labels, :4] += 150
    model = HaarAdaBoost(50, 300, random_state=0).fit(patches, labels)
    assert model.estimator_errors_.tolist() == [0]
    assert np.isfinite(model.decision_function(np.zeros_like(patches))).all()


PATCHES, LABELS = create_patches(12)


@pytest.mark.parametrize(
    ("parameters", "X", "y", "message"),
    [
        ({}, PATCHES, np.ones(12), "needs two classes, but all samples have the label 1.0"),
        ({}, PATCHES, np.arange(12) % 3, "exactly two classes, got 3"),
        ({}, PATCHES, np.where(LABELS, np.nan, 0), "missing label"),
        ({}, PATCHES, LABELS[:5], r"y must have shape \(12,\)"),
        ({}, PATCHES[:0], [], "at least one patch"),
        ({}, PATCHES.reshape(12, -1), LABELS, "X must be a sequence of images"),
        ({}, PATCHES / 255, LABELS, "float64"),
        ({}, [PATCHES[0], PATCHES[1, 1:]], [0, 1], "all of one size"),
        ({}, PATCHES[:, :2], LABELS, "sides of 4 to 128"),
        ({}, PATCHES * 0, LABELS, "No Haar feature separates"),
        ({}, PATCHES[[0, 0, 1, 1]], [0, 1, 0, 1], "No Haar feature separates"),
        ({"n_estimators": 0}, PATCHES, LABELS, "n_estimators"),
        ({"feature_count": 0}, PATCHES, LABELS, "feature_count"),
        ({"variant": "real"}, PATCHES, LABELS, "variant"),
        ({"random_state": -1}, PATCHES, LABELS, "random_state"),
    ],
)
def test_invalid_input_is_named(parameters, X, y, message):
    with pytest.raises(InputError, match=message):
        HaarAdaBoost(**parameters).fit(X, y)


def test_other_patch_size_is_rejected():
    model = HaarAdaBoost(1, 10).fit(PATCHES, LABELS)
    with pytest.raises(InputError, match=r"shape \(8, 10\), as in fit, got \(8, 9\)"):
        model.predict(PATCHES[:, :, 1:])


@pytest.mark.slow
def test_cbcl_is_loaded_and_separated(data_directory):
    faces, others, _ = load_patches(data_directory / "patches/cbcl_train.zip")
    assert (faces.shape, others.shape) == ((2429, 19, 19), (8548, 19, 19))
    X, y = np.concatenate([faces, others]), np.arange(10_977) < 2429
    is_held_out = np.arange(len(X)) // 100 % 4 == 3
    model = HaarAdaBoost(40, 500, random_state=0).fit(X[~is_held_out], y[~is_held_out])
    assert roc_auc_score(y[is_held_out], model.decision_function(X[is_held_out])) > 0.98
