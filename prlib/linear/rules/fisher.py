"""Fisher's linear discriminant (Duda, Hart and Stork, section 3.8.2)."""

from typing import TYPE_CHECKING, override

import numpy as np

from prlib.linear.problem import TrainingConfig, TrainingProblem, TrainingResult
from prlib.linear.rules.base import LearningRule

if TYPE_CHECKING:
    from prlib.linear.experiment import LinearSettings

_MIN_WITHIN_CLASS_VARIANCE = 1e-10
"""On whitened features, whose total variance is 1."""
_ZERO_MEAN_ATOL = 1e-14


class FisherRule(LearningRule):
    """Project onto ``w = Sw⁻¹(m₁ − m₂)``, with the threshold midway between the projected means.

    With more than two classes, ``w_k = Sw⁻¹(m_k − m)``. That selects the nearest class mean in the
    space of all Fisher axes.
    """

    name = "fisher"
    criterion = "fisher"
    is_closed_form = True
    is_affine_invariant = True
    update_formula = "w = Sw⁻¹(m₁ − m₂)"
    update_template = "a = {weights_after}"
    estimator_name = "FisherDiscriminant"

    @override
    def create_config(self, settings: LinearSettings, X: np.ndarray) -> TrainingConfig:
        return TrainingConfig(degree=settings.degree)

    @override
    def train(self, problem: TrainingProblem) -> TrainingResult:
        Z = problem.Z
        one_hot = np.eye(problem.class_count)[problem.labels]
        means = (one_hot.T @ Z) / one_hot.sum(axis=0)[:, None]
        # Rounding error in equal means would be drawn as a spurious boundary.
        means[np.abs(means) < _ZERO_MEAN_ATOL] = 0
        if problem.class_count == 2:
            differences = means[1:] - means[:1]
            midpoints = means.mean(axis=0)
        else:
            differences = means  # Whitened features have a mean of 0.
            midpoints = means / 2

        deviations = Z - means[problem.labels]
        scatters, axes = np.linalg.eigh(deviations.T @ deviations)
        min_scatter = _MIN_WITHIN_CLASS_VARIANCE * len(Z)
        components = differences @ axes
        is_singular = scatters < min_scatter
        # A direction without any variance has only rounding error in the means.
        components[is_singular & (np.abs(components) < _MIN_WITHIN_CLASS_VARIANCE**0.5)] = 0
        w = (components / np.maximum(scatters, min_scatter)) @ axes.T
        if components[:, is_singular].any():
            # Sw⁻¹ does not exist. Keep the limiting direction, at a moderate scale.
            w *= min_scatter
        bias = -(w * midpoints).sum(axis=1)
        return problem.create_direct_result(problem.basis, np.column_stack([w, bias]))
