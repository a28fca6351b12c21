"""Running an experiment: reuse of earlier runs, limits and lazy imports."""

import json
import subprocess
import sys
from itertools import chain, repeat
from timeit import Timer

import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose

from prlib.errors import InputError, LimitExceededError
from prlib.experiments.serialization import decode_experiment
from prlib.linear import LMS
from prlib.linear.comparison import compare_rules
from tests.support.linear_problems import (
    get_duda_pair,
    get_weights,
    make_comparison,
    make_experiment,
    make_run,
)
from tests.support.paths import PROJECT_ROOT
from tests.support.student_programs import Program

INTERPRETED_COMPARISON_SCRIPT = """
import sys

from prlib.linear import LinearExperiment
from prlib.linear.comparison import compare_rules
from prlib.report.linear.code_snippet import generate_code_snippet
from prlib.report.linear.tables import build_summary_rows

experiment = LinearExperiment(((0, 0, 0), (1, 1, 1)))
comparison = compare_rules(experiment, allow_interpreted=True)
build_summary_rows(comparison, "en", include_time=False)
generate_code_snippet(experiment)
print(*{"numba", "sklearn", "pandas", "altair"} & set(sys.modules))
"""


def test_changed_setting_retrains_only_affected_rules():
    previous = make_comparison("duda")
    current = compare_rules(make_experiment("duda", lms_step=0.01), previous)
    is_reused = {run.rule.name: run in previous.runs for run in current.runs}
    assert is_reused == {"perceptron": True, "lms": False}


def test_changed_points_retrain_every_rule():
    previous = make_comparison("duda")
    current = compare_rules(make_experiment("xor"), previous)
    assert set(current.runs).isdisjoint(previous.runs)


def test_interpreted_comparison_imports_no_slow_library():
    command = [sys.executable, "-c", INTERPRETED_COMPARISON_SCRIPT]
    output = subprocess.check_output(command, cwd=PROJECT_ROOT, encoding="utf-8")
    assert output.split() == []


@pytest.mark.parametrize(
    ("points", "settings", "expected_message"),
    [
        ([], {}, "canvas is empty"),
        ([(0, 0, 2)], {}, "only one class"),
        ("duda", {"rules": ()}, "at least one rule"),
    ],
)
def test_incomplete_experiment_is_rejected(points, settings, expected_message):
    with pytest.raises(InputError, match=expected_message):
        make_comparison(points, **settings)


def test_excessive_max_updates_is_rejected():
    with pytest.raises(LimitExceededError, match=r"100,000 updates .* Maximum updates to 33,333"):
        make_comparison("three_in_a_row", degree=5, max_updates=100_000)


@pytest.mark.parametrize(("rule_name", "epoch_count"), [("lms", 500), ("descent", 10_000)])
def test_default_run_equals_textbook_program_with_its_step(rule_name, epoch_count):
    run = make_run("duda", rule_name)
    program = Program(rule_name, step=run.result.step, epoch_count=epoch_count)
    expected = program.run(*get_duda_pair(1, 2))[: run.result.update_count + 1]
    assert_allclose(run.trace.weights[:, 0], expected, atol=1e-9)
    assert_allclose(run.weights[0], expected[-1], atol=1e-9)


def test_version_1_file_keeps_whitened_automatic_steps():
    points = make_experiment("duda").points
    values = {"prlib_experiment": 1, "experiment": {"lab": "linear", "points": points}}
    runs = compare_rules(decode_experiment(json.dumps(values).encode())).runs
    assert [run.rule.name for run in runs] == ["perceptron", "batch", "lms"]
    assert_allclose(runs[-1].weights, get_weights(LMS().fit(*get_duda_pair(1, 2))))


def test_test_errors_include_boundary_and_untrained_class():
    experiment = make_experiment([(1, 0, 0), (-1, 0, 1)], rules=("perceptron",))
    test_points = ((5, 3, 0), (-2, 0, 1), (4, 0, 1), (0, 7, 0), (1, 1, 2))
    comparison = compare_rules(replace(experiment, test_points=test_points))
    assert comparison.count_test_errors(comparison.runs[0]) == 3


def test_stall_does_not_reach_fit_time(monkeypatch):
    durations = chain([0.07], repeat(0.002))
    monkeypatch.setattr(Timer, "timeit", lambda timer, number: next(durations))
    assert make_run("duda", "batch").fit_seconds == 0.002


def test_version_1_file_keeps_ties_as_rounding_broke_them():
    points = make_experiment("xor").points
    values = {"prlib_experiment": 1, "experiment": {"lab": "linear", "points": points}}
    perceptron, batch, _ = compare_rules(decode_experiment(json.dumps(values).encode())).runs
    assert_allclose(perceptron.weights, [[-0.59, -0.62, 0]])
    assert_allclose(batch.weights, [[11.27, -1.15, 1]])
