"""The scikit-learn interface that the estimators share."""

from abc import ABC, abstractmethod
from dataclasses import fields
from math import isfinite
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from prlib.errors import InputError
from prlib.linear.problem import TrainingConfig
from prlib.linear.rules.base import LearningRule
from prlib.linear.training import train_rule

_CONFIG_FIELD_NAMES = tuple(field.name for field in fields(TrainingConfig))


class BaseLinearClassifier(ClassifierMixin, BaseEstimator, ABC):
    """The base class of the estimators. With more than two classes, the highest score wins.

    A subclass selects its rule in `_get_rule`. Its constructor parameters that are fields of
    `TrainingConfig` configure that rule. `initial_weights` holds one row per discriminant, in the
    units of X with the bias last, or one number for all weights. None means zeros.

    Attributes:
        classes_: The sorted class labels. Of two classes, ``classes_[1]`` is positive.
        coef_: Weights in the units of X, shape (1, n_terms) for two classes and otherwise
            (n_classes, n_terms). The terms are those of
            ``PolynomialFeatures(degree, include_bias=False)``.
        intercept_: Biases, shape (1,) or (n_classes,).
        n_updates_: The number of weight updates.
        n_epochs_: The number of epochs started, including a last one without updates.
        stop_reason_: "converged", "limit", "diverged" or "not_separable".
        step_: The initial step, given or automatic. None for a rule without a step.
        trace_: A `prlib.linear.trace.Trace` after ``fit(X, y, trace=True)``, and otherwise None.
    """

    @abstractmethod
    def _get_rule(self) -> LearningRule:
        """Return the rule that this estimator trains."""

    def fit(self, X: ArrayLike, y: ArrayLike, trace: bool = False) -> Self:
        """Train the discriminants.

        Args:
            X: Samples, shape (n_samples, n_features).
            y: Class labels, shape (n_samples,).
            trace: Whether to record every update in `trace_`.

        Returns:
            The fitted estimator.

        Raises:
            InputError: If a parameter is out of range, `y` has only one class, the polynomial
                features overflow or exceed the size limit, or `coef_` would overflow.
        """
        samples, sample_classes = self._validate_training_data(X, y)
        classes = np.unique(sample_classes)
        if len(classes) < 2:
            raise InputError("linear.error.single_class", label=classes.tolist()[0])
        labels = classes.searchsorted(sample_classes)
        result = train_rule(
            self._get_rule(), self._get_config(), samples, labels, len(classes), record_trace=trace
        )
        weights = result.basis.to_finite_input_weights(result.weights)
        self.classes_ = classes
        self.coef_ = weights[:, :-1]
        self.intercept_ = weights[:, -1]
        self.n_updates_ = result.update_count
        self.n_epochs_ = result.epoch_count
        self.stop_reason_ = result.stop_reason
        self.step_ = result.step
        self.trace_ = result.trace
        self._result = result
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Evaluate the discriminants.

        Args:
            X: Samples, shape (n_samples, n_features).

        Returns:
            Scores, shape (n_samples,) for two classes and otherwise (n_samples, n_classes).
        """
        scores = self._compute_scores(X)
        return scores[0] if len(scores) == 1 else scores.T

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Classify samples.

        Args:
            X: Samples, shape (n_samples, n_features).

        Returns:
            Elements of `classes_`, shape (n_samples,).
        """
        scores = self._compute_scores(X)
        labels = (scores[0] > 0).astype(int) if len(scores) == 1 else scores.argmax(axis=0)
        return self.classes_[labels]

    def margins(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Compute the margin ``a·y`` of each labelled sample.

        Args:
            X: Samples, shape (n_samples, n_features).
            y: Class labels, shape (n_samples,).

        Returns:
            Shape (n_samples,). Positive if the sample is classified correctly, 0 on the boundary.

        Raises:
            InputError: If `y` contains a label that is not in `classes_`.
        """
        samples = self._validate_samples(X)
        is_known = np.isin(y, self.classes_)
        if not is_known.all():
            unknown_labels = np.asarray(y)[~is_known].tolist()
            raise InputError("linear.error.unknown_class", label=unknown_labels[0])
        return self._result.compute_margins(samples, self.classes_.searchsorted(y))

    def _get_config(self) -> TrainingConfig:
        # `get_params` inspects the constructor's signature, which takes longer than a small fit.
        attributes = vars(self)
        values = {name: attributes[name] for name in _CONFIG_FIELD_NAMES if name in attributes}
        if (initial_weights := values.get("initial_weights")) is not None:
            try:
                values["initial_weights"] = tuple(np.asarray(initial_weights, float).flat)
            except (TypeError, ValueError) as error:
                raise InputError("linear.error.initial_weights_not_finite") from error
        return TrainingConfig(**values)

    def _compute_scores(self, X: ArrayLike) -> np.ndarray:
        samples = self._validate_samples(X)
        return self._result.compute_scores(samples)

    def _validate_samples(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False)

    def _validate_training_data(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        # scikit-learn's validation takes longer than a small fit, so valid arrays bypass it.
        if _is_valid_training_data(X, y):
            self.n_features_in_ = X.shape[1]
            self.__dict__.pop("feature_names_in_", None)
            return X, y
        X, y = validate_data(self, X, y, dtype=float, order="C", force_writeable=True)
        check_classification_targets(y)
        return X, y


def _is_valid_training_data(X: Any, y: Any) -> bool:
    """Return whether `X` and `y` are arrays that the kernels accept without conversion."""
    return (
        type(X) is np.ndarray
        and type(y) is np.ndarray
        and X.ndim == 2
        and X.size > 0
        and X.dtype == float
        and X.flags.carray
        and y.shape == (len(X),)
        and y.dtype.kind in "biuU"
        and isfinite(np.vdot(X, X))
    )
