"""Hyperparameter selection by cross-validation on the training set."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from prlib.errors import InputError
from prlib.evaluation.estimator_adapter import (
    fit_group,
    group_by_shared_fit,
    is_rotation_invariant,
    predict_group,
)
from prlib.evaluation.splits import Split, create_kfold_splits
from prlib.recognition import Recogniser
from prlib.validation import validate_integer


class Tuned(ClassifierMixin, BaseEstimator):
    """A recogniser with one parameter selected by stratified k-fold cross-validation.

    If several values tie for the best accuracy, the middle one is selected.

    Args:
        estimator: The recogniser to tune. It is cloned, not modified.
        parameter: Name of the constructor parameter to select.
        values: Candidate values.
        folds: Number of cross-validation folds, at least 2.

    Attributes:
        accuracies_: Cross-validated accuracy of each candidate, shape (n_values,).
        best_value_: The selected value. A count is capped at what the training set allows, as in
            the recogniser's ``n_components_``.
        best_estimator_: The recogniser with that value, refitted on the whole training set.
        classes_: Sorted labels, shape (n_classes,).
        class_indices_: As for `Recogniser`.
    """

    accepts_images: ClassVar[bool] = True

    def __init__(
        self, estimator: Recogniser, parameter: str, values: Sequence[object], folds: int = 5
    ) -> None:
        self.estimator = estimator
        self.parameter = parameter
        self.values = values
        self.folds = folds

    @property
    def rotation_invariant(self) -> bool:
        """As for `estimator`. False in a subclass, which may override `fit`."""
        return type(self) is Tuned and is_rotation_invariant(self.estimator)

    @property
    def predicts_from_class_scores(self) -> bool:
        """As for `estimator`. False in a subclass, which may override `predict`."""
        return type(self) is Tuned and getattr(self.estimator, "predicts_from_class_scores", False)

    @property
    def estimate_fit_bytes(self) -> Callable[..., int]:
        """As for `estimator`. It is absent if `estimator` has no such method."""
        return getattr(self.estimator, "estimate_fit_bytes")  # noqa: B009

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Select the parameter value, then refit on all samples.

        Args:
            X: Training images or rows, as `estimator` accepts them.
            y: Labels, shape (n_samples,).
            groups: Burst of each sample, shape (n_samples,). A burst is held out as a whole, so
                that no sample is validated against a near-duplicate.

        Returns:
            The fitted estimator.

        Raises:
            InputError: If `folds` is below 2, `values` is empty, or every class has one sample
                or one burst.
        """
        validate_integer("folds", self.folds, minimum=2)
        if not len(self.values):
            raise InputError("faces.error.empty_sequence", name="values", value=repr(self.values))
        X = np.asarray(X)
        y = np.asarray(y)
        if len(np.unique(y)) == len(y):
            raise InputError("faces.error.no_validation_images")
        if groups is not None:
            groups = np.asarray(groups)
            if len(set(zip(y.tolist(), groups.tolist(), strict=True))) == len(np.unique(y)):
                raise InputError("faces.error.no_validation_bursts")

        candidates = [
            clone(self.estimator).set_params(**{self.parameter: value}) for value in self.values
        ]
        splits = create_kfold_splits(y, self.folds, seed=0, bursts=groups)
        correct_counts = _count_correct_predictions(candidates, X, y, splits)
        tied_indices = np.flatnonzero(correct_counts == correct_counts.max())
        best_index = tied_indices[len(tied_indices) // 2]

        self.accuracies_ = correct_counts / sum(len(split.test_indices) for split in splits)
        self.best_estimator_ = candidates[best_index].fit(X, y)
        self.best_value_ = self.values[best_index]
        value_in_effect = getattr(self.best_estimator_, f"{self.parameter}_", None)
        if isinstance(self.best_value_, Integral) and isinstance(value_in_effect, Integral):
            self.best_value_ = int(value_in_effect)
        self.classes_ = self.best_estimator_.classes_
        self.class_indices_ = np.searchsorted(self.classes_, y)
        return self

    def class_scores(self, X: np.ndarray) -> np.ndarray:
        """Return the scores of `best_estimator_` for `X`, shape (n_samples, n_classes)."""
        check_is_fitted(self)
        return self.best_estimator_.class_scores(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the labels that `best_estimator_` predicts for `X`, shape (n_samples,)."""
        check_is_fitted(self)
        return self.best_estimator_.predict(X)


def _count_correct_predictions(
    candidates: Sequence[Recogniser], X: np.ndarray, y: np.ndarray, splits: Sequence[Split]
) -> np.ndarray:
    """Return each candidate's number of correct held-out predictions, summed over `splits`."""
    correct_counts = np.zeros(len(candidates))
    for candidate_indices in group_by_shared_fit(candidates):
        group = [candidates[index] for index in candidate_indices]
        for split in splits:
            model = fit_group(group, X[split.train_indices], y[split.train_indices])
            predictions = predict_group(model, group, X[split.test_indices])
            correct_counts[candidate_indices] += [
                np.sum(labels == y[split.test_indices]) for labels, _ in predictions
            ]
    return correct_counts
