"""A uniform interface to prlib recognisers and other scikit-learn classifiers.

An estimator opts in to each optimisation with an attribute, as documented on
`prlib.recognition.Recogniser`: ``rotation_invariant``, ``nested_parameter`` and
``predicts_from_class_scores``. Any other estimator is only called through `fit` and `predict`.
"""

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import gen_batches
from sklearn.utils.validation import has_fit_parameter

from prlib.errors import InputError
from prlib.recognition import Recogniser

type Estimator = Any
"""Any object with scikit-learn's `fit` and `predict` methods."""

MAX_BATCH_ELEMENTS = 2**22
"""A recogniser scores at most this many pairs of a probe and a training image at a time."""

_SCORING_METHOD_NAMES = ("decision_function", "predict_proba", "class_scores")


def is_rotation_invariant(estimator: Estimator) -> bool:
    """Return whether `estimator` gives the same scores on Gram coordinates as on pixels."""
    requires_images = getattr(estimator, "requires_images", False)
    return getattr(estimator, "rotation_invariant", False) and not requires_images


def accepts_images(estimator: Estimator) -> bool:
    """Return whether `estimator` takes (n_images, height, width) arrays instead of flat rows.

    This holds for a recogniser, for an estimator whose ``accepts_images`` attribute is true, and
    for a meta-estimator, such as a pipeline, that wraps a recogniser that cannot take rows.
    """
    if isinstance(estimator, Recogniser) or getattr(estimator, "accepts_images", False):
        return True
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return any(getattr(value, "requires_images", False) for value in parameters.values())


def group_by_shared_fit(estimators: Sequence[Estimator]) -> list[list[int]]:
    """Group the estimators that differ only in their nested parameter.

    Args:
        estimators: Unfitted estimators.

    Returns:
        Groups of indices into `estimators`, in order of first appearance. One fit serves a group.
    """
    groups: dict[object, list[int]] = {}
    for index, estimator in enumerate(estimators):
        group_key: object = index
        if _get_nested_value(estimator):
            other_parameters = estimator.get_params() | {estimator.nested_parameter: None}
            group_key = (type(estimator), repr(other_parameters))
        groups.setdefault(group_key, []).append(index)
    return list(groups.values())


def fit_group(
    group: Sequence[Estimator], X: np.ndarray, y: np.ndarray, bursts: np.ndarray | None = None
) -> Estimator:
    """Fit the one model from which every estimator in `group` can be evaluated.

    Args:
        group: Estimators that `group_by_shared_fit` grouped together. They are not modified.
        X: Training samples.
        y: Training labels, shape (n_samples,).
        bursts: Burst of each sample. It is passed as ``groups`` if `fit` has that parameter.

    Returns:
        A fitted clone of the estimator with the largest nested parameter.
    """
    model = clone(max(group, key=_get_nested_value), safe=False)
    if bursts is not None and has_fit_parameter(model, "groups"):
        model.fit(X, y, groups=bursts)
    else:
        model.fit(X, y)
    return model


def predict_group(
    model: Estimator, group: Sequence[Estimator], X: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """Predict lazily for each estimator in `group`, so that the caller can time each one.

    Args:
        model: The result of `fit_group`.
        group: The estimators that were passed to `fit_group`.
        X: Test samples.

    Yields:
        Labels of shape (n_samples,), and scores of shape (n_samples, n_classes). The scores are
        None unless they are a by-product of the prediction.
    """
    if len(group) > 1:
        values = list(map(_get_nested_value, group))
        iterators = [model.iter_nested_scores(batch, values) for batch in _split_probes(model, X)]
        if len(iterators) > 1:
            # A suspended iterator keeps its batch's intermediate matrices, so finish each in turn.
            iterators = list(map(list, iterators))
        for batch_scores in zip(*iterators, strict=True):
            scores = np.concatenate(batch_scores)
            yield model.classes_[scores.argmax(axis=1)], scores
    elif getattr(model, "predicts_from_class_scores", False):
        scores = np.concatenate([model.class_scores(batch) for batch in _split_probes(model, X)])
        yield model.classes_[scores.argmax(axis=1)], scores
    else:
        labels = np.ravel(model.predict(X))
        if len(labels) != len(X):
            raise InputError("faces.error.prediction_count", expected=len(X), actual=len(labels))
        yield labels, None


def get_decision_scores(model: Estimator, X: np.ndarray) -> np.ndarray | None:
    """Score samples with the first scoring method that `model` has.

    Args:
        model: A fitted classifier.
        X: Test samples.

    Returns:
        Scores of shape (n_samples, n_classes), or None if the model has no score per class.
    """
    if not hasattr(model, "classes_"):
        return None
    for method_name in _SCORING_METHOD_NAMES:
        if hasattr(model, method_name):
            scores = getattr(model, method_name)(X)
            if scores.ndim == 1:  # A binary classifier scores only the second class.
                scores = np.column_stack([-scores, scores])
            return scores if scores.shape[1] == len(model.classes_) else None
    return None


def _split_probes(model: Estimator, X: np.ndarray) -> list[np.ndarray]:
    train_count = len(getattr(model, "class_indices_", [None]))
    batch_size = max(MAX_BATCH_ELEMENTS // train_count, 1)
    return [X] if len(X) <= batch_size else [X[batch] for batch in gen_batches(len(X), batch_size)]


def _get_nested_value(estimator: Estimator) -> int:
    """Return the value of the nested parameter, or 0 if the estimator cannot share a fit."""
    parameter_name = getattr(estimator, "nested_parameter", None)
    value = getattr(estimator, parameter_name) if parameter_name else None
    return max(int(value), 0) if isinstance(value, Integral) else 0
