"""The outcome, the explanation and the suggested fix of a run."""

import pytest
from msgspec.structs import asdict

from prlib.linear.diagnosis import apply_suggested_fix, diagnose_run
from prlib.locales import join_sentences
from tests.support.linear_problems import make_comparison

# Separable, but so far from the origin that the perceptron needs more than 10,000 updates.
PIXEL_POINTS = [(900, 500, 0), (903, 507, 0), (905, 503, 1), (909, 511, 1)]


def diagnose_rule(points, rule_name, **settings):
    comparison = make_comparison(points, **settings | {"rules": (rule_name,)})
    return diagnose_run(comparison, comparison.runs[0])


def diagnose_constant_step(rule_name, step):
    return diagnose_rule("duda", rule_name, lms_decay=False, **{f"{rule_name}_step": step})


def get_reported_stability_limit(rule_name):
    (message,) = diagnose_constant_step(rule_name, step=1.0).messages
    return message.values["stability_limit"]


@pytest.mark.parametrize(
    ("points", "rule_name", "expected_outcome", "expected_text"),
    [
        ("separable", "perceptron", "converged", "every point is classified correctly"),
        ("overlapping", "batch", "not_separable", "linear programme"),
        ("xor", "pocket", "not_separable", "misclassify 10 of 40 points"),
        ("rings", "ho_kashyap", "not_separable", "No choice of b"),
        ("separable", "lms", "limit", "very near the least-squares optimum. The step is η = 0.001"),
        ("separable", "descent", "converged", "classifies every point correctly"),
        ("outlier", "lms", "limit", "nevertheless separable"),
        ("three_in_a_row", "pinv", "optimum_has_errors", "misclassifies 8 of the 30"),
        ("duda", "svm", "converged", "Support vectors: 5"),
        ("overlapping", "logistic", "optimum_has_errors", "are not separable"),
        ("overlapping", "descent", "optimum_has_errors", "are not separable"),
    ],
)
def test_outcome_with_default_settings(points, rule_name, expected_outcome, expected_text):
    diagnosis = diagnose_rule(points, rule_name)
    assert diagnosis.outcome == expected_outcome
    assert diagnosis.suggested_fix is None
    assert expected_text in join_sentences(diagnosis.messages, "en")


def test_limit_on_separable_points_suggests_whitening():
    diagnosis = diagnose_rule(PIXEL_POINTS, "perceptron")
    assert diagnosis.outcome == "limit"
    assert diagnosis.suggested_fix == "whiten_features"
    assert "although the points are separable" in join_sentences(diagnosis.messages, "en")


def test_suggested_whitening_makes_perceptron_converge():
    diagnosis = diagnose_rule(PIXEL_POINTS, "perceptron", rescale=True)
    assert diagnosis.outcome == "converged"
    assert diagnosis.suggested_fix is None
    assert "Converged" in join_sentences(diagnosis.messages, "en")


@pytest.mark.parametrize(
    ("rule_name", "settings", "expected_outcome", "expected_text"),
    [
        ("descent", {"descent_step": 0.1}, "diverged", "0.1 is too large"),
        ("lms", {"lms_step": 1e-5}, "limit", "before reaching the least-squares optimum"),
        ("lms", {"lms_step": 0.02, "lms_decay": False}, "suboptimal", "stopped changing before"),
    ],
)
def test_unsuitable_step_suggests_automatic_step(
    rule_name, settings, expected_outcome, expected_text
):
    diagnosis = diagnose_rule("duda", rule_name, **settings)
    assert diagnosis.outcome == expected_outcome
    assert diagnosis.suggested_fix == "use_automatic_step"
    assert expected_text in join_sentences(diagnosis.messages, "en")


@pytest.mark.parametrize("rule_name", ["descent", "lms"])
def test_reported_stability_limit_is_stable(rule_name):
    step = get_reported_stability_limit(rule_name)
    assert diagnose_constant_step(rule_name, step).outcome != "diverged"


def test_gradient_descent_diverges_just_above_stability_limit():
    step = 1.02 * get_reported_stability_limit("descent")
    assert diagnose_constant_step("descent", step).outcome == "diverged"


@pytest.mark.parametrize(
    ("points", "settings", "expected_text"),
    [
        ("duda", {"lms_step": 1e-6}, "too small for this number of updates: 0.001 is faster"),
        ("duda", {"lms_step": 0.01, "lms_decay": True}, "shrinks before"),
        ("duda", {"lms_step": 0.02}, "oscillate"),
        (PIXEL_POINTS, {}, "stable but slow"),
    ],
)
def test_lms_away_from_optimum_is_explained_and_fixed(points, settings, expected_text):
    comparison = make_comparison(points, rules=("lms",), **settings)
    (run,) = comparison.runs
    diagnosis = diagnose_run(comparison, run)
    assert expected_text in join_sentences(diagnosis.messages, "en")

    fixed = apply_suggested_fix(comparison.experiment.settings, run.rule, diagnosis.suggested_fix)
    assert diagnose_rule(points, "lms", **asdict(fixed)).suggested_fix is None
