"""Test images do not leak into fitting or tuning, and only test images are corrupted."""

from dataclasses import replace

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from prlib.evaluation import CATALOGUE, FaceExperiment, Splitter, compare
from tests.support.evaluation import flatten_images, make_spy_classifier
from tests.support.face_sets import make_face_set

FACES = make_face_set()
SPLIT_OPTIONS = {"train_per_person": 4, "repeats": 1}
SPLIT = Splitter(train_per_person=(4,), repeats=1).get_first_split(FACES)


class FitObserver(ClassifierMixin, BaseEstimator):
    """A meta-estimator that passes each fitted clone of `estimator` to `on_fit`."""

    accepts_images = True

    def __init__(self, estimator, on_fit):
        self.estimator = estimator
        self.on_fit = on_fit

    def fit(self, X, y):
        self.model_ = clone(self.estimator).fit(X, y)
        self.on_fit(self.model_)
        return self

    def predict(self, X):
        return self.model_.predict(X)


def create_catalogue_methods(*, tune):
    experiment = FaceExperiment(tune=tune)
    return {key: experiment.create_estimator(key, FACES) for key in CATALOGUE}


def replace_images(indices):
    """Return a copy of `FACES` with unrelated images at `indices`."""
    images = FACES.images.copy()
    images[indices] = make_face_set(seed=1).images[indices] // 2
    return replace(FACES, images=images)


def hash_fitted_model(estimator, faces):
    """Run a comparison on `SPLIT`, and return a content hash of the one model that it fits."""
    models = []
    # `clone` deep-copies a bound method together with its list, but not a function.
    observer = FitObserver(estimator, on_fit=lambda model: models.append(model))
    compare(faces, {"method": observer}, share=False, n_jobs=1, **SPLIT_OPTIONS)
    (model,) = models
    return joblib.hash(model)


@pytest.mark.parametrize("tune", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("method_key", CATALOGUE)
def test_fitted_model_depends_only_on_training_images(method_key, tune):
    estimator = FaceExperiment(tune=tune).create_estimator(method_key, FACES)
    original_hash = hash_fitted_model(estimator, FACES)
    assert hash_fitted_model(estimator, replace_images(SPLIT.test_indices)) == original_hash
    assert hash_fitted_model(estimator, replace_images(SPLIT.train_indices[:1])) != original_hash


@pytest.mark.slow
def test_scores_in_gram_coordinates_do_not_depend_on_other_test_images():
    unchanged = slice(None, 3)
    changed = slice(3, None)
    methods = create_catalogue_methods(tune=True)
    modified_faces = replace_images(SPLIT.test_indices[changed])
    original_trials = compare(FACES, methods, scores=True, **SPLIT_OPTIONS).trials
    modified_trials = compare(modified_faces, methods, scores=True, **SPLIT_OPTIONS).trials

    assert len(original_trials) == len(CATALOGUE)
    for original, modified in zip(original_trials, modified_trials, strict=True):
        expected = original.score_summary.genuine_scores
        actual = modified.score_summary.genuine_scores
        assert modified.tuned_value == original.tuned_value, original.method
        assert actual[unchanged] == pytest.approx(expected[unchanged], rel=1e-4), original.method
        assert actual[changed] != pytest.approx(expected[changed], rel=1e-4), original.method


def test_methods_receive_clean_training_images_and_identical_corrupted_test_images():
    first_classifier, first_calls = make_spy_classifier()
    second_classifier, second_calls = make_spy_classifier()
    methods = {"first": first_classifier, "second": second_classifier}
    original_rows = flatten_images(FACES.images)
    compare(FACES, methods, spoil="texture", percent=[0, 30], **SPLIT_OPTIONS)

    assert_array_equal(flatten_images(FACES.images), original_rows)
    ((training_rows, _),) = first_calls.fit_inputs
    assert_array_equal(training_rows, original_rows[SPLIT.train_indices])
    assert_array_equal(first_calls.predict_inputs, second_calls.predict_inputs)
    test_rows = original_rows[SPLIT.test_indices]
    changed_fractions = [np.mean(probes != test_rows) for probes in first_calls.predict_inputs]
    assert changed_fractions == pytest.approx([0, 0.3], abs=0.02)
