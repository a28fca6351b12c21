"""The criterion surface and the step sweep."""

import numpy as np
import pytest

from prlib.linear.sensitivity import compute_criterion_surface, run_step_sweep
from tests.support.linear_problems import make_run


def test_gradient_descent_ends_at_minimum_of_surface():
    surface = compute_criterion_surface(make_run("duda", "descent"))
    values = surface.criterion_values
    row, column = np.unravel_index(values.argmin(), values.shape)
    final_x, final_y = surface.trajectory[-1]
    assert abs(surface.x_values[column] - final_x) <= np.diff(surface.x_values)[0]
    assert abs(surface.y_values[row] - final_y) <= np.diff(surface.y_values)[0]


@pytest.mark.parametrize("rule_name", ["descent", "lms"])
def test_step_sweep_spans_stable_and_divergent_steps(rule_name):
    sweep_runs = run_step_sweep(make_run("duda", rule_name))
    assert sweep_runs[0].result.stop_reason != "diverged"
    assert sweep_runs[-1].result.stop_reason == "diverged"
