"""Properties that every recogniser must have."""

import pickle
import tracemalloc

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import estimator_checks_generator

from prlib.errors import InputError
from prlib.evaluation import CATALOGUE
from prlib.recognition import GramBasis
from prlib.recognition.evidence import (
    BlockVotes,
    ClassScores,
    FeatureImages,
    Neighbours,
    Occlusion,
    Representation,
)
from tests.recognition.estimators import ALL_RECOGNISERS, ROW_RECOGNISERS, parametrize_recognisers
from tests.support.synthetic_faces import flatten_images, make_faces

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

IMAGES, LABELS = make_faces()
PROBES, PROBE_LABELS = make_faces(sample_seed=1)
# The array API check applies only to estimators that declare support, and skips itself otherwise.
SKLEARN_CHECKS = [
    pytest.param(estimator, check, id=f"{recogniser!r}-{check.func.__name__}")
    for recogniser in ROW_RECOGNISERS
    for estimator, check in estimator_checks_generator(recogniser)
    if check.func.__name__ != "check_array_api_input"
]


def fit_and_score(recogniser, images=IMAGES, labels=LABELS, probes=PROBES):
    return clone(recogniser).fit(images, labels).class_scores(probes)


def assert_scores_close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-3, atol=1e-3 * np.abs(expected).max())


def convert_to_bgr(images):
    return np.stack([cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) for image in images])


def test_catalogue_lists_every_recogniser():
    catalogue_classes = {method.recogniser_class for method in CATALOGUE.values()}
    assert catalogue_classes == {type(recogniser) for recogniser in ALL_RECOGNISERS}


@pytest.mark.parametrize(("estimator", "check"), SKLEARN_CHECKS)
def test_sklearn_estimator_check(estimator, check):
    check(estimator)


@parametrize_recognisers()
def test_array_api_support_is_not_declared(recogniser):
    assert not get_tags(recogniser).array_api_support


@parametrize_recognisers()
def test_accuracy_on_unseen_images(recogniser):
    assert clone(recogniser).fit(IMAGES, LABELS).score(PROBES, PROBE_LABELS) >= 0.9


@parametrize_recognisers()
@pytest.mark.parametrize(
    "class_names",
    [
        np.array(["张三", "s10", "s2", "Zoë", ""]),
        np.array(["e", "d", "c", "b", "a"], dtype=object),
        np.array([700, -3, 12, 0, 5]),
        np.array([5.0, 4.0, 3.0, 2.0, 1.0]),
    ],
    ids=["strings", "objects", "non_consecutive", "floats"],
)
def test_predict_returns_original_labels(recogniser, class_names):
    expected = class_names[clone(recogniser).fit(IMAGES, LABELS).predict(PROBES)]
    model = clone(recogniser).fit(IMAGES, pd.Series(class_names[LABELS]))
    assert_array_equal(model.predict(PROBES), expected)


@parametrize_recognisers()
def test_binary_decision_function_sign_matches_prediction(recogniser):
    model = clone(recogniser).fit(IMAGES[LABELS < 2], LABELS[LABELS < 2])
    assert_array_equal(model.decision_function(PROBES) > 0, model.predict(PROBES))
    assert model.class_scores(PROBES).shape == (len(PROBES), 2)


@parametrize_recognisers()
@pytest.mark.parametrize("convert", [list, np.float32, np.int64, convert_to_bgr, np.asfortranarray])
def test_scores_are_independent_of_input_format(recogniser, convert):
    scores = fit_and_score(recogniser, convert(IMAGES), list(LABELS), convert(PROBES))
    assert_scores_close(scores, fit_and_score(recogniser))


@parametrize_recognisers(ROW_RECOGNISERS)
def test_colour_channels_are_bgr(recogniser):
    colour = np.stack([IMAGES, IMAGES[::-1], 255 - IMAGES], axis=-1)
    grey = np.stack([cv2.cvtColor(np.float32(image), cv2.COLOR_BGR2GRAY) for image in colour])
    assert_scores_close(fit_and_score(recogniser, colour), fit_and_score(recogniser, grey))


@parametrize_recognisers(ROW_RECOGNISERS)
def test_rows_and_images_give_equal_scores(recogniser):
    expected = fit_and_score(recogniser)
    probe_rows = flatten_images(PROBES)
    for training_samples in (flatten_images(IMAGES), IMAGES):
        scores = fit_and_score(recogniser, training_samples, LABELS, probe_rows)
        assert_scores_close(scores, expected)


@parametrize_recognisers()
@pytest.mark.parametrize("scale", [1e-6, 1 / 255, 257.0])
def test_predictions_are_invariant_to_intensity_scale(recogniser, scale):
    scores = fit_and_score(recogniser, scale * IMAGES, LABELS, scale * PROBES)
    assert_array_equal(scores.argmax(axis=1), fit_and_score(recogniser).argmax(axis=1))


@parametrize_recognisers()
def test_predictions_are_invariant_to_training_order(recogniser):
    order = np.random.default_rng(0).permutation(len(IMAGES))
    scores = fit_and_score(recogniser, IMAGES[order], LABELS[order])
    expected = fit_and_score(recogniser)
    assert_array_equal(scores.argmax(axis=1), expected.argmax(axis=1))
    if recogniser.rotation_invariant:  # The other methods subsample the training images.
        assert_scores_close(scores, expected)


@parametrize_recognisers()
def test_scoring_is_stateless(recogniser):
    model = clone(recogniser).fit(IMAGES, LABELS)
    initial_state = pickle.dumps(model)
    batch_scores = model.class_scores(PROBES)
    individual_scores = np.vstack([model.class_scores(probe[None]) for probe in PROBES[:4]])
    model.explain(PROBES[0])
    assert_scores_close(individual_scores, batch_scores[:4])
    assert pickle.dumps(model) == initial_state


@parametrize_recognisers()
def test_input_arrays_are_neither_modified_nor_aliased(recogniser):
    images = IMAGES.copy()
    probes = PROBES.copy()
    model = clone(recogniser).fit(images, LABELS)
    expected = model.class_scores(probes)
    assert_array_equal(images, IMAGES)
    assert_array_equal(probes, PROBES)
    images[:] = 0
    assert_array_equal(model.class_scores(probes), expected)


@parametrize_recognisers()
def test_refit_and_pickle_preserve_scores(recogniser):
    model = clone(recogniser).fit(*make_faces(counts=(3, 3), shape=(20, 16), seed=1))
    model.fit(IMAGES, LABELS)
    restored_model = pickle.loads(pickle.dumps(model))
    assert_allclose(restored_model.class_scores(PROBES), fit_and_score(recogniser), rtol=1e-5)


@parametrize_recognisers()
def test_grid_search_over_pipeline(recogniser):
    grid = {f"recogniser__{name}": [value] for name, value in recogniser.get_params().items()}
    grid["preprocess__func"] = [None, np.sqrt]
    pipeline = Pipeline([("preprocess", FunctionTransformer()), ("recogniser", recogniser)])
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise")
    search.fit(IMAGES.astype(float), LABELS)
    assert search.score(PROBES.astype(float), PROBE_LABELS) >= 0.9


@parametrize_recognisers()
def test_memory_is_not_quadratic_in_pixel_count(recogniser):
    # A d×d matrix would take 12,800 MB for a whole image, and 16 MB for a Bagging-LDA block.
    images, labels = make_faces(counts=(3, 3, 3), shape=(200, 200))
    fit_and_score(recogniser)  # Trigger lazy imports before measuring.
    tracemalloc.start()
    try:
        clone(recogniser).fit(images, labels).predict(images)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 15e6


@parametrize_recognisers([model for model in ALL_RECOGNISERS if model.rotation_invariant])
def test_gram_coordinates_and_pixels_give_equal_scores(recogniser):
    coordinates = GramBasis(flatten_images(np.vstack([IMAGES, PROBES]))).coordinates
    train_coordinates, probe_coordinates = np.split(coordinates, [len(IMAGES)])
    scores = fit_and_score(recogniser, train_coordinates, LABELS, probe_coordinates)
    assert_scores_close(scores, fit_and_score(recogniser))


@parametrize_recognisers([model for model in ALL_RECOGNISERS if model.nested_parameter])
def test_nested_scores_match_separate_fits(recogniser):
    values = [1, 2, 4, 15, 500]
    variants = [
        clone(recogniser).set_params(**{recogniser.nested_parameter: value}) for value in values
    ]
    nested_scores = clone(variants[-1]).fit(IMAGES, LABELS).iter_nested_scores(PROBES, values)
    for scores, variant in zip(nested_scores, variants, strict=True):
        assert_scores_close(scores, fit_and_score(variant))


@parametrize_recognisers()
def test_evidence_is_consistent_with_prediction(recogniser):
    model = clone(recogniser).fit(IMAGES, LABELS)
    for probe, prediction in zip(PROBES[::3], model.predict(PROBES[::3]), strict=True):
        evidence = next(
            item for item in model.explain(probe) if not isinstance(item, Occlusion | FeatureImages)
        )
        match evidence:
            case Neighbours(indices, distances):
                assert LABELS[indices[0]] == prediction
                assert_array_equal(distances, np.sort(distances))
            case Representation(_, reconstructions, residuals):
                assert residuals.argmin() == prediction
                assert reconstructions.shape == (5, *probe.shape)
            case BlockVotes(_, votes, weights):
                assert_allclose(weights @ votes, model.class_scores(probe[None])[0])
            case ClassScores(_, scores):
                assert_allclose(scores, model.class_scores(probe[None])[0])
            case _:
                pytest.fail(f"Unexpected evidence type: {type(evidence).__name__}")


@parametrize_recognisers()
def test_accuracy_with_imbalanced_classes(recogniser):
    images, labels = make_faces(counts=(1, 9, 2, 1, 5))
    assert clone(recogniser).fit(images, labels).score(PROBES, PROBE_LABELS) >= 0.6


@parametrize_recognisers()
def test_accuracy_with_duplicate_images(recogniser):
    indices = np.r_[0 : len(IMAGES), 0 : len(IMAGES) : 2]
    model = clone(recogniser).fit(IMAGES[indices], LABELS[indices])
    assert model.score(PROBES, PROBE_LABELS) >= 0.9


@parametrize_recognisers()
@settings(max_examples=25)
@given(
    class_sizes=st.lists(st.integers(1, 4), min_size=1, max_size=4),
    shape=st.tuples(st.integers(1, 9), st.integers(1, 9)),
    image_indices=st.lists(st.integers(0, 4), min_size=1, max_size=5),
    dtype=st.sampled_from([np.uint8, float]),
)
def test_degenerate_sets_give_finite_scores_or_class_count_error(
    recogniser, class_sizes, shape, image_indices, dtype
):
    """Covers tiny, black, constant and repeated images, including one image with two labels."""
    images = np.random.default_rng(0).integers(0, 256, (5, *shape)).astype(dtype)
    images[0] = 0
    images[1] = 77
    labels = np.repeat(np.arange(len(class_sizes)), class_sizes)
    try:
        model = clone(recogniser).fit(images[np.resize(image_indices, len(labels))], labels)
    except InputError as error:
        is_justified = {
            "recognition.error.single_class": len(class_sizes) == 1,
            "recognition.error.single_image_per_class": max(class_sizes) == 1,
        }
        assert is_justified[error.message.key]
    else:
        assert np.isfinite(model.class_scores(images)).all()
        assert all(model.explain(probe) for probe in images)
