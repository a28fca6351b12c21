"""`check_trace` on final weights alone."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from prlib.linear import Perceptron, check_trace
from tests.support.linear_problems import build_signed_matrix, get_duda_pair, get_weights
from tests.support.student_programs import BUGS_BY_RULE, Program

X, y = get_duda_pair(1, 2)
ARGUMENTS_BY_RULE = {
    "perceptron": {"step": 0.1, "epoch_count": 200},
    "batch": {"step": 0.5},
    "lms": {"step": 0.005},
    "descent": {"step": 0.001},
    "relaxation": {"step": 1.5, "margin": 1},
    "ho_kashyap": {"step": 0.5},
}


def test_course_example_is_named():
    check = check_trace(X, y, [-315.7, 354.1, 390], rule="batch")
    assert (check.matches, check.bug, check.first_mismatch_update) == (False, "sum_not_reset", 2)
    assert "after update 18" in check.diagnosis


@pytest.mark.slow
@pytest.mark.parametrize(
    "conventions", [{}, {"bias_first": True, "negated": True, "start": "ones"}]
)
@pytest.mark.parametrize(
    ("rule", "bug"), [(rule, bug) for rule, bugs in BUGS_BY_RULE.items() for bug in (None, *bugs)]
)
def test_programs_are_recognised(rule, bug, conventions):
    weights = Program(rule, bug, **ARGUMENTS_BY_RULE[rule], **conventions).run(X, y)[-1]
    check = check_trace(X, y, weights.round(4), rule)
    assert check.matches == (bug is None)
    assert bug is None or bug in check.bugs


def test_ties_that_rounding_breaks_are_not_errors():
    X = np.array([[1, 1], [2, 2], [2, 0], [0, 0], [1, 0], [0, 1]])
    y = np.repeat([1, -1], 3)
    assert check_trace(X, y, [0.2, 0.2, -0.4], "perceptron").matches


def test_unusual_start_is_unconfirmed_until_it_is_given():
    start, *_, weights = Program("batch", start="random").run(X, y)
    check = check_trace(X, y, weights, "batch")
    assert (check.matches, check.bug, check.first_mismatch_update) == (False, None, None)
    assert "neither confirmed nor refuted" in check.diagnosis
    assert check_trace(X, y, weights, "batch", initial_weights=start).matches


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["perceptron", "batch", "lms", "pinv", "fisher"])
def test_random_weights_do_not_match(rule):
    for weights in np.random.default_rng(0).normal(size=(4, 3)).round(4):
        check = check_trace(X, y, weights, rule)
        assert (check.matches, check.bug) == (False, None)


def test_pocket_weights_match():
    X, y = get_duda_pair(1, 3)
    assert check_trace(X, y, get_weights(Perceptron(pocket=True).fit(X, y)), "pocket").matches


@pytest.mark.parametrize(
    ("rule", "weights"),
    [
        ("pinv", np.linalg.pinv(build_signed_matrix(X, y)).sum(axis=1)),
        ("fisher", LinearDiscriminantAnalysis().fit(X, y).coef_),
        ("svm", get_weights(SVC(kernel="linear").fit(X, y))),
        ("logistic", get_weights(LogisticRegression().fit(X, y))),
    ],
)
def test_optimum_matches_and_other_weights_do_not(rule, weights):
    weights = weights.ravel().round(4)
    assert check_trace(X, y, -weights, rule).matches
    weights[0] *= 1.05
    check = check_trace(X, y, weights, rule)
    assert (check.matches, check.first_mismatch_update) == (False, 1)


def test_bug_that_gives_same_weights_as_correct_run_is_mentioned():
    # Ten epochs at a tenth of the step make the same updates as one epoch.
    weights = Program("perceptron", "single_pass", step=0.01, start="ones").run(X / 10, y)[-1]
    assert "stops after one pass" in check_trace(X / 10, y, weights, "perceptron").diagnosis
