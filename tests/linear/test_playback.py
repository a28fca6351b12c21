"""The operands that the playback displays under each update."""

import numpy as np
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose

from prlib.linear import LinearSettings
from prlib.linear.comparison import compare_rules
from prlib.linear.playback import export_history_playback, export_playback
from prlib.linear.point_conversion import create_experiment_from_points
from tests.support.linear_problems import build_signed_matrix, make_run

parametrize_presets = pytest.mark.parametrize("preset_name", ["outlier", "three_in_a_row"])


def export_update_columns(run):
    """Return the playback columns without frame 0, which precedes the first update."""
    return {name: values[1:] for name, values in export_playback(run).columns.items()}


@parametrize_presets
@pytest.mark.parametrize("rule_name", ["perceptron", "pocket", "batch", "descent", "lms"])
def test_operands_satisfy_update_equation(rule_name, preset_name):
    columns = export_update_columns(make_run(preset_name, rule_name, step=0.5, margin=1))
    factors = columns["step"] * columns.get("residual", 1)
    computed_weights = columns["weights_before"] + factors[:, None] * columns["direction"]
    assert_allclose(computed_weights, columns["weights_after"], atol=1e-9)


@parametrize_presets
@pytest.mark.parametrize("rule_name", ["perceptron", "pocket"])
def test_displayed_sample_violates_margin(rule_name, preset_name):
    columns = export_update_columns(make_run(preset_name, rule_name, step=0.5, margin=1))
    assert (columns["sample_margin"] <= 1).all()


def test_ho_kashyap_targets_match_textbook_rule():
    step = 0.9
    run = make_run("outlier", "ho_kashyap", ho_kashyap_step=step)
    columns = export_playback(run).columns
    Y = build_signed_matrix(run.training_set.X, run.training_set.labels)
    Y_inverse = np.linalg.pinv(Y)
    b = np.ones(len(Y))

    # Update 1 solves for b = 1, so update 2 is the first to change the targets.
    updates = run.display_updates[2:]
    assert len(updates) > 0
    for update in updates:
        e = Y @ Y_inverse @ b - b
        assert_allclose(columns["target_before"][update], b[e.argmax()])
        b += step * (e + abs(e))
        assert_allclose(columns["target_after"][update], b[e.argmax()])
        assert_allclose(columns["weights_after"][update], Y_inverse @ b)


@pytest.mark.parametrize(("degree", "expected_count"), [(2, 6), (5, 21)])
def test_operands_of_two_features_contain_every_weight(degree, expected_count):
    run = make_run("xor", "perceptron", degree=degree, max_updates=50)
    final_operand = export_playback(run).columns["weights_after"][-1]
    assert len(final_operand) == expected_count
    assert_allclose(final_operand, run.weights[0], atol=1e-9)


def test_abbreviated_operands_contain_the_weight_that_solves_xor():
    X = np.random.default_rng(0).normal(size=(200, 8))
    experiment = create_experiment_from_points(X, np.sign(X[:, 6] * X[:, 7]))
    experiment = replace(experiment, settings=LinearSettings(rules=("pinv",), degree=2))
    indices = export_playback(compare_rules(experiment).runs[0]).displayed_indices
    assert len(indices) == 11
    assert {42, 44} <= set(indices)  # The last three weights are those of x₇x₈, x₈² and the bias.


def test_history_has_frames_for_a_late_mismatch():
    training_set = make_run("xor", "pinv").training_set
    history = np.arange(3000.0).reshape(1000, 1, 3)
    columns = export_history_playback(history, training_set, 1, required_update=777).columns
    frame = columns["update"].tolist().index(777)
    assert_allclose(columns["weights"][frame - 1 : frame + 1], history[776:778])
