"""`check_trace` on the traces of independent programs."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from prlib.errors import InputError
from prlib.linear import LMS, BatchPerceptron, Perceptron, Relaxation, check_trace
from tests.support.linear_problems import get_duda_pair, make_blobs
from tests.support.student_programs import (
    BUGS_BY_RULE,
    Program,
    generate_program,
    generate_samples,
    round_as_printed,
)

X, y = get_duda_pair(1, 2)
NUMBER_FORMATS = (".17g", ".4f", ".6g", "matlab", ".4g")
RULES_AND_BUGS = [(rule, bug) for rule, bugs in BUGS_BY_RULE.items() for bug in bugs]


def test_sum_that_is_not_reset_is_named_with_both_calculations():
    weights = Program("batch", "sum_not_reset").run(X, y)
    assert_allclose(weights[-1], (-315.7, 354.1, 390))
    check = check_trace(X, y, weights[1:], rule="batch")

    assert (check.matches, check.first_mismatch_update) == (False, 2)
    assert "the sum is not reset" in str(check.diagnosis)
    assert "累加和清零" in check.diagnosis.to("zh")
    assert_allclose(check.weights[:, 0], weights, atol=1e-9)
    assert_allclose(check.reference_weights[:, 0], Program("batch").run(X, y), atol=1e-9)
    results = [line.rpartition(" = ")[2].replace("−", "-") for line in check.calculations]
    assert_allclose([eval(text) for text in results], [check.reference_weights[2, 0], weights[2]])


@pytest.mark.slow
@pytest.mark.parametrize("rule", BUGS_BY_RULE)
def test_correct_programs_match(rule):
    rng = np.random.default_rng(0)
    for index in range(20):
        X, y = generate_samples(rng)
        program = generate_program(rng, X, rule)
        weights = round_as_printed(program.run(X, y), NUMBER_FORMATS[index % 5])
        if len(weights) > 2 and np.abs(weights).max() > 0.01:
            check = check_trace(X, y, weights[index % 2 :], rule)
            assert (check.matches, check.first_mismatch_update) == (True, None), program


@pytest.mark.slow
@pytest.mark.parametrize(("rule", "bug"), RULES_AND_BUGS)
def test_bugs_are_named_at_first_differing_update(rule, bug):
    rng = np.random.default_rng(1)
    checked_count = 0
    while checked_count < 4:
        X, y = generate_samples(rng)
        program = generate_program(rng, X, rule, bug)
        weights, correct_weights = program.run(X, y), replace(program, bug=None).run(X, y)
        update = find_first_difference(weights, correct_weights)
        if update is None or len(weights) < 2 or not np.abs(X).sum(axis=1).all():
            continue
        checked_count += 1
        check = check_trace(X, y, weights, rule)
        assert not check.matches, program
        assert bug in check.bugs, program
        if bug in ("sum_not_reset", "single_pass", "bias_not_updated", "misclassified_only"):
            assert check.first_mismatch_update == update, program


def find_first_difference(weights, correct_weights):
    if weights.shape[1] != correct_weights.shape[1]:
        return 1
    for update, correct_row in enumerate(correct_weights):
        if update == len(weights) or not np.allclose(weights[update], correct_row, atol=1e-12):
            return update
    return None


@pytest.mark.parametrize("number_format", [".17g", ".4f"])
@pytest.mark.parametrize("start_index", [0, 1])
@pytest.mark.parametrize(
    "program",
    [
        Program("perceptron"),
        Program("batch", step=0.3, bias_first=True),
        Program("lms", step=0.001, negated=True, epoch_count=2),
        Program("relaxation", step=1.5, margin=1, start="ones"),
        Program("ho_kashyap", step=0.5),
    ],
    ids=lambda program: program.rule,
)
def test_unknown_bug_gives_only_its_update(program, start_index, number_format):
    weights = program.run(X, y)
    weights[5:, 1] += 0.01
    check = check_trace(X, y, round_as_printed(weights[start_index:], number_format), program.rule)
    assert (check.matches, check.first_mismatch_update, check.bug) == (False, 5, None)
    assert len(check.calculations) == 2


@pytest.mark.parametrize("update", [1, 2, 7, 15])
def test_error_of_one_unit_in_integer_weights_is_not_rounding(update):
    X = np.array([[1, 1], [2, 2], [2, 0], [0, 0], [1, 0], [0, 1]])
    y = np.repeat([1, -1], 3)
    weights = Program("perceptron").run(X, y)
    weights[update, 0] += 1
    assert check_trace(X, y, weights, "perceptron").first_mismatch_update == update


def test_conventions_are_listed():
    program = Program("perceptron", step=0.25, start="ones", bias_first=True, negated=True)
    diagnosis = check_trace(X, y, program.run(X, y), "perceptron").diagnosis
    assert "the bias comes first; the opposite sign; step 0.25; start vector (1, 1, 1)" in diagnosis


def test_strict_comparison_is_a_convention():
    X, y = np.array([[1, -2], [3, 1], [0, 0], [-1, 1]]), np.array([1, 1, -1, -1])
    weights = Program("perceptron", start="ones", strict=True).run(X, y)
    assert len(weights) != len(Program("perceptron", start="ones").run(X, y))
    check = check_trace(X, y, weights, "perceptron")
    assert check.matches
    assert "< for ≤" in check.diagnosis


def test_run_that_never_leaves_zero_is_explained():
    check = check_trace(X, y, Program("batch", strict=True).run(X, y), "batch")
    assert not check.matches
    assert "test a·y ≤ 0" in check.diagnosis


def test_unfinished_run_matches_with_note():
    check = check_trace(X, y, Program("batch").run(X, y)[:8], "batch")
    assert check.matches
    assert "would continue" in check.diagnosis


@pytest.mark.parametrize(
    ("program", "transform"),
    [
        pytest.param(Program("batch"), np.transpose, id="one column per update"),
        pytest.param(Program("batch"), lambda rows: rows.astype("f4"), id="float32"),
        pytest.param(Program("batch"), lambda rows: rows[[*range(24), -1]], id="last row twice"),
        pytest.param(Program("batch"), lambda rows: np.c_[range(24), rows], id="counter"),
        pytest.param(Program("perceptron"), lambda rows: rows.repeat(3, 0), id="unchanged rows"),
        pytest.param(Program("lms", step=0.004), lambda rows: rows[::20], id="row per epoch"),
    ],
)
def test_other_arrangements_match(program, transform):
    assert check_trace(X, y, transform(program.run(X, y)), program.rule).matches


def test_samples_may_be_grouped_by_class():
    weights = Program("perceptron").run(X, y)
    interleaved = np.arange(20).reshape(2, 10).T.ravel()
    assert "class by class" in check_trace(X[interleaved], y[interleaved], weights).diagnosis


def test_correct_rule_with_unstable_step_matches():
    with np.errstate(all="ignore"):
        weights = Program("descent", step=1, epoch_count=200).run(X, y)
    check = check_trace(X, y, weights, "descent")
    assert check.matches
    assert "step is too large" in check.diagnosis


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize(
    ("rule", "model"),
    [
        ("perceptron", Perceptron(0.1, degree=2, max_updates=300)),
        ("batch", BatchPerceptron(degree=2, max_updates=300)),
        ("lms", LMS(1e-4, degree=2, max_updates=300)),
        ("relaxation", Relaxation(degree=2, max_updates=300)),
    ],
)
def test_rule_of_own_trace_is_detected(rule, model, class_count):
    X, y = make_blobs(30, feature_count=3, class_count=class_count, std=3)
    check = check_trace(X, y, model.fit(X, y, trace=True).trace_.weights, degree=2)
    assert (check.matches, check.rule_name) == (True, rule)


@pytest.mark.slow
def test_difference_in_last_of_10000_updates_is_found():
    weights = Program("lms", step=0.002, epoch_count=500).run(X, y).round(4)
    weights[-1, 0] += 0.001
    assert check_trace(X, y, weights, "lms").first_mismatch_update == 10_000


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"weights": np.ones((6, 5))}, "need 3 weights, got 5"),
        ({"weights": []}, "need 3 weights, got 0"),
        ({"weights": [[1, 2, 3], [1, 2]]}, "equal lengths"),
        ({"weights": [np.nan, 1, 2]}, "probably diverged"),
        ({"rule": "adaline"}, "rule must be"),
        ({"y": y[1:]}, "19 labels"),
        ({"y": np.ones(20)}, "at least two classes"),
        ({"X": X * np.nan}, "finite numbers"),
        ({"step": -1}, "step must be"),
        ({"initial_weights": [1, 2]}, "3 initial weights"),
    ],
)
def test_invalid_input_is_rejected(arguments, expected_message):
    with pytest.raises(InputError, match=expected_message):
        check_trace(**{"X": X, "y": y, "weights": [1, 2, 3]} | arguments)


@pytest.mark.parametrize(("rule", "step"), [("batch", 0.5), ("descent", 0.001)])
def test_sum_that_is_not_reset_is_named_without_its_random_start(rule, step):
    weights = Program(rule, "sum_not_reset", step, start="random").run(X, y)
    check = check_trace(X, y, weights[1:].round(4), rule)
    assert (check.bug, check.first_mismatch_update) == ("sum_not_reset", 2)


@pytest.mark.parametrize(("seed", "rule"), [(1161, "perceptron"), (1155, "relaxation")])
def test_correct_program_matches_despite_misleading_first_rows(seed, rule):
    """One seed has samples of equal direction, and an unstable step nearly fits the other."""
    rng = np.random.default_rng([seed, list(BUGS_BY_RULE).index(rule)])
    X, y = generate_samples(rng)
    rng.random()
    weights = generate_program(rng, X, rule).run(X, y)[1:]
    assert check_trace(X, y, weights.round(2), rule).matches
