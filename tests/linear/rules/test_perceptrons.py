"""The perceptrons, against published values and direct implementations of the textbook rules."""

from itertools import cycle, islice

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model

from prlib.linear import BatchPerceptron, Perceptron
from tests.support.linear_problems import (
    DUDA_BATCH_WEIGHTS,
    build_signed_matrix,
    generate_integer_problems,
    get_duda_pair,
    get_weights,
    make_blobs,
    make_outlier_problem,
)

MAX_UPDATES = 60

parametrize_step_and_margin = pytest.mark.parametrize(("step", "margin"), [(1, 0), (0.25, 2)])


def train_reference_perceptron(Y, step, margin):
    """Return the weights, the update count and the epoch count of the single-sample rule."""
    a = np.zeros(Y.shape[1])
    update_count = 0
    epoch_count = 0
    has_changed = True
    while has_changed and update_count < MAX_UPDATES:
        has_changed = False
        epoch_count += 1
        for y in Y:
            if a @ y <= margin and update_count < MAX_UPDATES:
                a += step * y
                update_count += 1
                has_changed = True
    return a, update_count, epoch_count


@parametrize_step_and_margin
@given(generate_integer_problems())
def test_perceptron_matches_textbook_rule(step, margin, problem):
    Y = build_signed_matrix(*problem)
    a, update_count, epoch_count = train_reference_perceptron(Y, step, margin)
    model = Perceptron(step, margin, max_updates=MAX_UPDATES).fit(*problem)
    assert_array_equal(get_weights(model), [a])
    assert model.n_updates_ == update_count
    assert (model.stop_reason_ == "converged") == all(Y @ a > margin)
    if update_count < MAX_UPDATES:
        assert model.n_epochs_ == epoch_count


def test_perceptron_matches_sklearn():
    X, y = make_blobs(200, feature_count=6, class_count=2, std=6)
    reference = linear_model.Perceptron(max_iter=5, tol=None, shuffle=False).fit(X, y)
    assert_allclose(get_weights(Perceptron(max_epochs=5).fit(X, y)), get_weights(reference))


def test_perceptron_separates_classes_with_outliers():
    X, y = make_outlier_problem()
    assert Perceptron().fit(X, y).score(X, y) == 1


def test_multiclass_perceptron_updates_true_and_competing_class():
    class_count = 4
    epoch_count = 3
    X, y = make_blobs(30, feature_count=3, class_count=class_count, std=3)
    augmented_X = np.column_stack([X, np.ones(len(X))])
    labelled_samples = cycle(zip(augmented_X, y, strict=True))

    a = np.zeros((class_count, augmented_X.shape[1]))
    for sample, label in islice(labelled_samples, epoch_count * len(X)):
        scores = [weights @ sample for weights in a]
        other_labels = [k for k in range(class_count) if k != label]
        competing_label = max(other_labels, key=scores.__getitem__)
        if scores[label] <= scores[competing_label]:
            a[label] += sample
            a[competing_label] -= sample
    assert_allclose(get_weights(Perceptron(max_epochs=epoch_count).fit(X, y)), a)


def test_pocket_returns_weights_with_fewest_errors():
    X, y = get_duda_pair(1, 3)
    trajectory = Perceptron(max_updates=500).fit(X, y, trace=True).trace_.weights[:, 0]
    error_counts = (trajectory @ build_signed_matrix(X, y).T <= 0).sum(axis=1)
    model = Perceptron(pocket=True, max_updates=500).fit(X, y)
    assert_array_equal(get_weights(model), [trajectory[error_counts.argmin()]])
    assert error_counts.min() < error_counts[-1]


@parametrize_step_and_margin
@given(generate_integer_problems())
def test_batch_perceptron_matches_textbook_rule(step, margin, problem):
    Y = build_signed_matrix(*problem)
    a = np.zeros(Y.shape[1])
    for _ in range(MAX_UPDATES):
        a += step * Y[Y @ a <= margin].sum(axis=0)
    model = BatchPerceptron(step, margin, max_updates=MAX_UPDATES).fit(*problem)
    assert_array_equal(get_weights(model), [a])


@pytest.mark.parametrize(
    ("class_pair", "expected_weights", "expected_update_count"),
    [
        ((1, 2), DUDA_BATCH_WEIGHTS, 23),
        ((3, 2), (-41.4, 48.6, 19), 16),
        ((3, 4), (5.1, 5.2, 31), 39),
    ],
)
def test_batch_perceptron_gives_known_weights(class_pair, expected_weights, expected_update_count):
    model = BatchPerceptron().fit(*get_duda_pair(*class_pair))
    assert_allclose(get_weights(model), [expected_weights])
    assert model.n_updates_ == expected_update_count
    assert model.n_epochs_ == expected_update_count + 1
    assert model.stop_reason_ == "converged"
