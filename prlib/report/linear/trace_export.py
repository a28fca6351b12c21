"""Export of the weights after each update of a run, for comparison with another program's."""

import io

import numpy as np

from prlib.linear.features import get_polynomial_terms
from prlib.linear.training_run import TrainingRun


def export_trace_csv(run: TrainingRun) -> bytes:
    """Encode a row for the start and for each update of `run`, as ASCII CSV.

    The columns are the update, its epoch, the 1-based number of its sample (0 for none), and the
    weights in the units of the points. With several discriminants, their names have the prefixes
    ``class1_``, ``class2_`` and so on.
    """
    counters, weights = _tabulate_trace(run)
    terms = get_polynomial_terms(run.training_set.X.shape[1], run.config.degree)
    names = ["*".join(f"x{feature + 1}" for feature in factors) for factors in terms] + ["bias"]
    if (count := run.training_set.discriminant_count) > 1:
        names = [f"class{label + 1}_{name}" for label in range(count) for name in names]
    rows = zip(np.column_stack(list(counters.values())).tolist(), weights.tolist(), strict=True)
    lines = [[*counters, *names], *(map(repr, left + right) for left, right in rows)]
    return "".join(",".join(cells) + "\r\n" for cells in lines).encode()


def export_trace_mat(run: TrainingRun) -> bytes:
    """Encode `run` as a MATLAB file.

    The variables `update`, `epoch`, `sample` and `weights` hold the columns of `export_trace_csv`.
    `X` holds the training points, and `y` their labels: 1 and −1 for two classes, or else 1, 2, ….
    """
    from scipy.io import savemat  # Imported lazily, for the start-up time of the page.

    counters, weights = _tabulate_trace(run)
    labels = run.training_set.labels
    y = 2 * labels - 1 if run.training_set.class_count == 2 else labels + 1
    variables = counters | {"weights": weights, "X": run.training_set.X, "y": y}
    buffer = io.BytesIO()
    doubles = {name: values.astype(float) for name, values in variables.items()}
    savemat(buffer, doubles, do_compression=True, oned_as="column")
    return buffer.getvalue()


def _tabulate_trace(run: TrainingRun) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return the counters by name, and the weights with shape (n_updates + 1, n_weights)."""
    trace = run.trace
    counters = {
        "update": np.arange(len(trace.epochs)),
        "epoch": trace.epochs,
        "sample": trace.sample_indices + 1,
    }
    weights = run.result.basis.to_input_weights(trace.weights)
    return counters, weights.reshape(len(weights), -1) + 0.0  # The addition turns −0 into 0.
