"""Sensitivity of a run to its weights (the criterion surface) and to its step."""

from dataclasses import dataclass, replace

import numpy as np

from prlib.linear.kernels import OVERFLOW_THRESHOLD
from prlib.linear.training_run import TrainingRun

_GRID_SIZE = 61
_MAX_ASPECT_RATIO = 3
_HALF_EXTENT_FACTOR = 0.85
"""Half the extent of the grid, as a fraction of the extent of the trajectory."""


@dataclass(frozen=True, eq=False)
class CriterionSurface:
    """The criterion on a grid over the first two weights of the last discriminant.

    All other weights keep their final values, so only the end of the trajectory lies in this plane.

    Attributes:
        x_values: The grid values of the first weight, shape (n_columns,).
        y_values: The grid values of the second weight, shape (n_rows,).
        criterion_values: Shape (n_rows, n_columns).
        min_margins: The smallest ``a·y`` at each node, same shape. Positive in the solution region.
        trajectory: The two weights after each displayed update, shape (n_updates, 2).
    """

    x_values: np.ndarray
    y_values: np.ndarray
    criterion_values: np.ndarray
    min_margins: np.ndarray
    trajectory: np.ndarray


def compute_criterion_surface(run: TrainingRun) -> CriterionSurface:
    """Evaluate the criterion on a grid that contains the origin and the trajectory of `run`."""
    trajectory = np.nan_to_num(run.trace.weights[run.display_updates, -1, :2])
    trajectory = trajectory.clip(-OVERFLOW_THRESHOLD, OVERFLOW_THRESHOLD)
    lower = np.minimum(trajectory.min(axis=0), 0)
    upper = np.maximum(trajectory.max(axis=0), 0)
    extent = upper - lower
    extent = np.maximum(extent, extent.max() / _MAX_ASPECT_RATIO) if extent.any() else np.ones(2)
    centre = (lower + upper) / 2
    half_extent = _HALF_EXTENT_FACTOR * extent
    x_values, y_values = np.linspace(centre - half_extent, centre + half_extent, _GRID_SIZE).T

    weights = np.repeat(run.result.weights[None], _GRID_SIZE**2, axis=0)
    weights[:, -1, :2] = np.stack(np.meshgrid(x_values, y_values), axis=-1).reshape(-1, 2)
    metrics = run.evaluate_weights(weights)
    return CriterionSurface(
        x_values,
        y_values,
        criterion_values=metrics.criterion_values.reshape(_GRID_SIZE, _GRID_SIZE),
        min_margins=metrics.min_margins.reshape(_GRID_SIZE, _GRID_SIZE),
        trajectory=trajectory,
    )


def run_step_sweep(run: TrainingRun) -> list[TrainingRun]:
    """Repeat `run` on the same features with each of the rule's sensitivity steps.

    Returns:
        One run per step, in increasing order of step. The steps do not decay.
    """
    config = replace(run.config, rescale=run.is_whitened, decay=None)
    return [
        TrainingRun.train(run.rule, replace(config, step=step), run.training_set)
        for step in run.rule.select_sensitivity_steps(run.features)
    ]


def is_step_invariant(run: TrainingRun) -> bool:
    """Return whether the step only scales the weights: a perceptron from zero with no margin."""
    config = run.config
    return (
        run.rule.criterion == "perceptron"
        and not config.margin
        and not any(config.initial_weights or ())
    )
