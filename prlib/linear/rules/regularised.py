"""The linear support vector machine and logistic regression, solved by scikit-learn."""

import warnings
from abc import abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, override

import numpy as np

from prlib.linear.criteria import encode_targets
from prlib.linear.problem import TrainingConfig, TrainingProblem, TrainingResult
from prlib.linear.rules.base import LearningRule

if TYPE_CHECKING:
    from prlib.linear.experiment import LinearSettings

_MAX_FEATURE_MAGNITUDE = 1e15
"""libsvm stores inner products as float32, which larger features would overflow."""
_SVM_TOLERANCE = 1e-5
_MAX_SVM_SAMPLE_VISITS = 50_000_000
_MIN_SVM_ITERATIONS_PER_SAMPLE = 20
_LOGISTIC_TOLERANCE = 1e-8
_MAX_LOGISTIC_ITERATIONS = 200


class _Solution(NamedTuple):
    coefficients: np.ndarray
    intercepts: np.ndarray
    is_converged: bool
    support_indices: tuple[int, ...] = ()


class BaseRegularisedRule(LearningRule):
    """A rule that minimises ``½ ‖w‖² + C Σ loss``, without a penalty on the bias."""

    is_closed_form = True
    setting_fields = ("error_cost", "rescale")
    update_template = "a = {weights_after}"

    @override
    def create_config(self, settings: LinearSettings, X: np.ndarray) -> TrainingConfig:
        return TrainingConfig(
            C=settings.error_cost, degree=settings.degree, rescale=settings.rescale
        )

    @override
    def train(self, problem: TrainingProblem) -> TrainingResult:
        # Centring only moves the bias, and makes the solvers converge far from the origin.
        mean = problem.Z.mean(axis=0)
        Z = problem.Z - mean
        if not np.abs(Z).max() < _MAX_FEATURE_MAGNITUDE:
            result = problem.create_direct_result(problem.basis, problem.create_initial_weights())
            return replace(result, stop_reason="diverged")
        # The stop reason reports non-convergence.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            solution = self._solve(Z, problem.labels, problem.class_count, problem.config.C)
        bias = solution.intercepts - solution.coefficients @ mean
        weights = np.column_stack([solution.coefficients, bias])
        return replace(
            problem.create_direct_result(problem.basis, weights),
            stop_reason="converged" if solution.is_converged else "limit",
            support_indices=solution.support_indices,
        )

    @abstractmethod
    def _solve(self, Z: np.ndarray, labels: np.ndarray, class_count: int, C: float) -> _Solution:
        """Fit the model. scikit-learn is imported here, because it takes 1 s to load."""


class SVMRule(BaseRegularisedRule):
    """The soft-margin SVM. With more than two classes, each is separated from all others."""

    name = "svm"
    criterion = "hinge"
    update_formula = "min ½‖w‖² + C Σ max(0, 1 − a·y)"
    estimator_name = "LinearSVM"

    @override
    def _solve(self, Z: np.ndarray, labels: np.ndarray, class_count: int, C: float) -> _Solution:
        from sklearn.svm import SVC

        max_iterations = max(
            _MAX_SVM_SAMPLE_VISITS // len(Z), _MIN_SVM_ITERATIONS_PER_SAMPLE * len(Z)
        )
        models = [
            SVC(kernel="linear", C=C, tol=_SVM_TOLERANCE, max_iter=max_iterations).fit(Z, targets)
            for targets in encode_targets(labels, class_count)
        ]
        support_indices = np.unique(np.concatenate([model.support_ for model in models]))
        return _Solution(
            np.vstack([model.coef_ for model in models]),
            np.concatenate([model.intercept_ for model in models]),
            is_converged=not any(model.fit_status_ for model in models),
            support_indices=tuple(support_indices.tolist()),
        )


class LogisticRule(BaseRegularisedRule):
    """Logistic regression, which is multinomial with more than two classes."""

    name = "logistic"
    criterion = "log_loss"
    update_formula = "min ½‖w‖² + C Σ ln(1 + exp(−a·y))"
    estimator_name = "LogisticDiscriminant"

    @override
    def _solve(self, Z: np.ndarray, labels: np.ndarray, class_count: int, C: float) -> _Solution:
        from sklearn.linear_model import LogisticRegression

        model = LogisticRegression(
            alpha=1 / C,
            solver="newton-cg",
            tol=_LOGISTIC_TOLERANCE,
            max_iter=_MAX_LOGISTIC_ITERATIONS,
        ).fit(Z, labels)
        is_converged = model.n_iter_.max() < _MAX_LOGISTIC_ITERATIONS
        return _Solution(model.coef_, model.intercept_, is_converged)
