"""Export of a run as frames, which the browser replays without training."""

from dataclasses import dataclass

import numpy as np

from prlib.linear.criteria import compute_weight_margins, count_errors
from prlib.linear.features import expand_features
from prlib.linear.trace import select_display_updates
from prlib.linear.training_run import TrainingRun, TrainingSet
from prlib.linear.update_details import compute_update_details

_MAX_COMPLETE_WEIGHT_COUNT = 21
"""A formula shows every weight up to this count, which is that of two features at degree 5."""
_ABBREVIATED_TERM_COUNT = 10
_CANCELLATION_RTOL = 1e-13


@dataclass(frozen=True, eq=False)
class Playback:
    """The frames of one run, with one frame per displayed update.

    Attributes:
        columns: Arrays by name, whose first axis is the frame. "update", "error_count" and
            "weights" are always present. A trained run adds "previous_weights", "epoch",
            "criterion", "sample_index", "competing_label", "displayed_label" and the result of
            `LearningRule.compute_playback_columns`.
        centre: The weights apply to the polynomial terms of ``(x − centre) / scale``.
        scale: See `centre`. Both have one element per feature.
        displayed_indices: The weights that the operands of the update formula contain.
        margin: The value of ``a·y`` at which to draw the margin, or 0 for no margin.
        is_whitened: Whether the operands of the update formula refer to whitened features.
    """

    columns: dict[str, np.ndarray]
    centre: tuple[float, ...]
    scale: tuple[float, ...]
    displayed_indices: tuple[int, ...]
    margin: float = 0.0
    is_whitened: bool = False


@np.errstate(all="ignore")  # A diverged run has infinite operands, and frame 0 has a step of 0.
def export_playback(run: TrainingRun) -> Playback:
    """Export the boundary, the metrics and the formula operands of each displayed update."""
    rule = run.rule
    trace = run.trace
    basis = run.result.basis
    updates = run.display_updates
    discriminant_count = run.training_set.discriminant_count

    details = compute_update_details(trace, updates, run.features, run.training_set.labels)
    final_weights = run.weights if rule.is_affine_invariant else run.result.weights
    terms = (
        expand_features(run.training_set.X, basis.degree)
        if rule.is_affine_invariant
        else run.features
    )
    indices = _select_displayed_indices(final_weights, terms)
    rule_columns = {
        name: values if values.ndim == 1 else _remove_cancellation_errors(values[:, indices])
        for name, values in rule.compute_playback_columns(details, run.result).items()
    }
    displayed_labels = details.displayed_labels
    if rule.is_affine_invariant:
        # These rules solve for all discriminants at once, and display the last.
        displayed_labels = np.full_like(displayed_labels, discriminant_count - 1)

    columns = rule_columns | {
        "update": updates,
        "epoch": trace.epochs[updates],
        "sample_index": details.sample_indices,
        "competing_label": trace.competing_labels[updates],
        "displayed_label": displayed_labels,
        "criterion": run.learning_curves.criterion_values,
        "error_count": run.learning_curves.error_counts,
        "weights": basis.to_scaled_weights(run.get_weights_at(updates)),
        "previous_weights": basis.to_scaled_weights(trace.weights[np.maximum(updates - 1, 0)]),
    }
    feature_count = run.training_set.X.shape[1]
    return Playback(
        columns,
        centre=tuple(np.broadcast_to(basis.centre, feature_count).tolist()),
        scale=tuple(np.broadcast_to(basis.scale, feature_count).tolist()),
        displayed_indices=indices,
        margin=run.displayed_margin,
        is_whitened=run.is_whitened and not rule.is_affine_invariant,
    )


@np.errstate(all="ignore")  # The user's program may have diverged.
def export_history_playback(
    history: np.ndarray, training_set: TrainingSet, degree: int, required_update: int | None = None
) -> Playback:
    """Export a sequence of weights that has no record of the operands of its updates.

    Args:
        history: The weights at the start and after each update, in the units of the points, shape
            (n_updates + 1, n_discriminants, n_terms + 1).
        training_set: The points on which the errors are counted.
        degree: The degree of the polynomial features.
        required_update: An update that has a frame, as has its predecessor, however late it is.
    """
    updates = select_display_updates(len(history) - 1)
    if required_update:
        required_updates = np.minimum([required_update - 1, required_update], len(history) - 1)
        updates = np.union1d(updates, required_updates)
    terms = expand_features(training_set.X, degree)
    indices = _select_displayed_indices(history[-1], terms)
    error_counts = [
        count_errors(compute_weight_margins(weights, terms, training_set.labels))
        for weights in history[updates]
    ]
    columns = {
        "update": updates,
        "error_count": np.array(error_counts),
        "weights": history[updates],
        "previous_weights": history[np.maximum(updates - 1, 0)],
        "weights_after": _remove_cancellation_errors(history[updates, -1][:, indices]),
        "displayed_label": np.full(len(updates), training_set.discriminant_count - 1),
    }
    feature_count = training_set.X.shape[1]
    return Playback(columns, (0.0,) * feature_count, (1.0,) * feature_count, indices)


def _select_displayed_indices(weights: np.ndarray, terms: np.ndarray) -> tuple[int, ...]:
    """Select all weights or, of too many, the bias and those that vary the scores most."""
    term_count = terms.shape[1]
    if term_count < _MAX_COMPLETE_WEIGHT_COUNT:
        return tuple(range(term_count + 1))
    influence = np.nan_to_num(np.abs(weights[:, :-1]).max(axis=0) * terms.std(axis=0))
    indices = np.argsort(-influence, kind="stable")[:_ABBREVIATED_TERM_COUNT]
    return (*sorted(indices.tolist()), term_count)


def _remove_cancellation_errors(vectors: np.ndarray) -> np.ndarray:
    """Set an element to 0 if it is a rounding error of that element's values in earlier frames."""
    magnitudes = np.abs(vectors)
    earlier_maxima = np.fmax.accumulate(np.where(np.isfinite(vectors), magnitudes, 0))
    return np.where(magnitudes < _CANCELLATION_RTOL * earlier_maxima, 0.0, vectors)
