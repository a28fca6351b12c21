"""The learning rules as scikit-learn classifiers.

`BaseLinearClassifier` documents their methods and fitted attributes. In the formulas, ``y`` is a
sample's features followed by a 1, negated for ``classes_[0]`` of two classes. ``Y`` has those
vectors as rows, and ``a`` is the weight vector with the bias last.
"""

from typing import override

import numpy as np
from numpy.typing import ArrayLike

from prlib.linear.base_estimator import BaseLinearClassifier
from prlib.linear.catalogue import RULE_CATALOGUE
from prlib.linear.rules.base import LearningRule


class Perceptron(BaseLinearClassifier):
    """The single-sample perceptron: ``a += step·y`` for each sample with ``a·y ≤ margin``.

    Args:
        step: The learning rate, > 0.
        margin: The value that ``a·y`` must exceed for every sample, >= 0.
        pocket: Whether a run that reaches its limit returns the weights with the fewest errors.
        degree: The degree of the polynomial features: 1 is linear, 2 is quadratic.
        rescale: Whether to train on whitened features. `coef_` is still in the units of X.
        max_updates: The maximum number of updates. 10,000 if neither limit is given.
        max_epochs: The maximum number of passes over the samples.
        initial_weights: See `BaseLinearClassifier`.
        detect_ties: Whether ``a·y`` within rounding error of `margin` counts as equal to it.

    References:
        Duda, Hart and Stork, *Pattern Classification*, 2nd edition, section 5.5.
        Gallant, "Perceptron-based learning algorithms", 1990 (the pocket algorithm with ratchet).
    """

    def __init__(
        self,
        step: float = 1.0,
        margin: float = 0.0,
        *,
        pocket: bool = False,
        degree: int = 1,
        rescale: bool = False,
        max_updates: int | None = None,
        max_epochs: int | None = None,
        initial_weights: ArrayLike | None = None,
        detect_ties: bool = True,
    ) -> None:
        self.step = step
        self.margin = margin
        self.pocket = pocket
        self.degree = degree
        self.rescale = rescale
        self.max_updates = max_updates
        self.max_epochs = max_epochs
        self.initial_weights = initial_weights
        self.detect_ties = detect_ties

    @override
    def _get_rule(self) -> LearningRule:
        return RULE_CATALOGUE["pocket" if self.pocket else "perceptron"]


class BatchPerceptron(BaseLinearClassifier):
    """The batch perceptron: ``a += step·Σy`` over the samples with ``a·y ≤ margin``.

    Args:
        step: The learning rate, > 0.
        margin: The value that ``a·y`` must exceed for every sample, >= 0.
        degree: The degree of the polynomial features: 1 is linear, 2 is quadratic.
        rescale: Whether to train on whitened features. `coef_` is still in the units of X.
        max_updates: The maximum number of updates. 10,000 if neither limit is given.
        max_epochs: The maximum number of passes over the samples.
        initial_weights: See `BaseLinearClassifier`.
        detect_ties: Whether ``a·y`` within rounding error of `margin` counts as equal to it.

    References:
        Duda, Hart and Stork, *Pattern Classification*, 2nd edition, section 5.5.
    """

    def __init__(
        self,
        step: float = 1.0,
        margin: float = 0.0,
        *,
        degree: int = 1,
        rescale: bool = False,
        max_updates: int | None = None,
        max_epochs: int | None = None,
        initial_weights: ArrayLike | None = None,
        detect_ties: bool = True,
    ) -> None:
        self.step = step
        self.margin = margin
        self.degree = degree
        self.rescale = rescale
        self.max_updates = max_updates
        self.max_epochs = max_epochs
        self.initial_weights = initial_weights
        self.detect_ties = detect_ties

    @override
    def _get_rule(self) -> LearningRule:
        return RULE_CATALOGUE["batch"]


class LeastSquares(BaseLinearClassifier):
    """The minimum of ``‖Ya − 1‖²``, computed with the pseudo-inverse.

    Args:
        degree: The degree of the polynomial features: 1 is linear, 2 is quadratic.

    References:
        Duda, Hart and Stork, *Pattern Classification*, 2nd edition, section 5.8.
    """

    def __init__(self, *, degree: int = 1) -> None:
        self.degree = degree

    @override
    def _get_rule(self) -> LearningRule:
        return RULE_CATALOGUE["pinv"]


class LeastSquaresDescent(BaseLinearClassifier):
    """Least squares by gradient descent: ``a += step·Yᵀ(1 − Ya)``.

    Args:
        step: The learning rate, > 0. None whitens the features and selects a stable step.
        degree: The degree of the polynomial features: 1 is linear, 2 is quadratic.
        rescale: Whether to train on whitened features. `coef_` is still in the units of X.
        max_updates: The maximum number of updates. 10,000 if neither limit is given.
        max_epochs: The maximum number of passes over the samples.
        initial_weights: See `BaseLinearClassifier`.

    References:
        Duda, Hart and Stork, *Pattern Classification*, 2nd edition, section 5.8.
    """

    def __init__(
        self,
        step: float | None = None,
        *,
        degree: int = 1,
        rescale: bool = False,
        max_updates: int | None = None,
        max_epochs: int | None = None,
        initial_weights: ArrayLike | None = None,
    ) -> None:
        self.step = step
        self.degree = degree
        self.rescale = rescale
        self.max_updates = max_updates
        self.max_epochs = max_epochs
        self.initial_weights = initial_weights

    @override
    def _get_rule(self) -> LearningRule:
        return RULE_CATALOGUE["descent"]


class LMS(BaseLinearClassifier):
    """The Widrow-Hoff rule: ``a += η_k (1 − a·y) y`` for each sample.

    Args:
        step: The learning rate, > 0, for the textbook rule, which visits the samples in order.
            None configures the run to converge to the least-squares optimum: it whitens the
            features, interleaves the samples and selects a stable step.
        decay: Whether the step decays. A given step then decays as ``η_k = step / k``. None means
            True for an automatic step and False for a given one.
        degree: The degree of the polynomial features: 1 is linear, 2 is quadratic.
        rescale: Whether to train on whitened features. `coef_` is still in the units of X.
        max_updates: The maximum number of updates. If neither limit is given, 10,000 updates or
            20 epochs, whichever is more.
        max_epochs: The maximum number of passes over the samples.
        initial_weights: See `BaseLinearClassifier`.

    References:
        Duda, Hart and Stork, *Pattern Classification*, 2nd edition, section 5.8.
    """

    def __init__(
        self,
        step: float | None = None,
        *,
        decay: bool | None = None,
        degree: int = 1,
        rescale: bool = False,
        max_updates: int | None = None,
        max_epochs: int | None = None,
        initial_weights: ArrayLike | None = None,
    ) -> None:
        self.step = step
        self.decay = decay
        self.degree = degree
        self.rescale = rescale
        self.max_updates = max_updates
        self.max_epochs = max_epochs
        self.initial_weights = initial_weights

    @override
    def _get_rule(self) -> LearningRule:
        return RULE_CATALOGUE["lms"]


class HoKashyap(BaseLinearClassifier):
    """Iterated least squares that increases the targets ``b`` wherever ``Ya`` exceeds them.

    `stop_reason_` is "converged" once every sample is classified correctly, and "not_separable"
    only if `prlib.linear.separability` proves it.

    Args:
        step: The learning rate of the targets, > 0 and < 1.
        degree: The degree of the polynomial features: 1 is linear, 2 is quadratic.
        max_updates: The maximum number of updates. None means 10,000.

    References:
        Duda, Hart and Stork, *Pattern Classification*, 2nd edition, section 5.9.
    """

    def __init__(
        self, step: float = 0.9, *, degree: int = 1, max_updates: int | None = None
    ) -> None:
        self.step = step
        self.degree = degree
        self.max_updates = max_updates

    @override
    def _get_rule(self) -> LearningRule:
        return RULE_CATALOGUE["ho_kashyap"]


class Relaxation(BaseLinearClassifier):
    """Relaxation with margin: ``a += step·(margin − a·y) y / ‖y‖²`` where ``a·y < margin``.

    Args:
        step: The relaxation factor, > 0 and < 2. Up to 1, the margin is only approached.
        margin: The value that ``a·y`` must reach for every sample, > 0.
        degree: The degree of the polynomial features: 1 is linear, 2 is quadratic.
        rescale: Whether to train on whitened features. `coef_` is still in the units of X.
        max_updates: The maximum number of updates. 10,000 if neither limit is given.
        max_epochs: The maximum number of passes over the samples.
        initial_weights: See `BaseLinearClassifier`.

    References:
        Duda, Hart and Stork, *Pattern Classification*, 2nd edition, section 5.6.
    """

    def __init__(
        self,
        step: float = 1.5,
        margin: float = 1.0,
        *,
        degree: int = 1,
        rescale: bool = False,
        max_updates: int | None = None,
        max_epochs: int | None = None,
        initial_weights: ArrayLike | None = None,
    ) -> None:
        self.step = step
        self.margin = margin
        self.degree = degree
        self.rescale = rescale
        self.max_updates = max_updates
        self.max_epochs = max_epochs
        self.initial_weights = initial_weights

    @override
    def _get_rule(self) -> LearningRule:
        return RULE_CATALOGUE["relaxation"]


class FisherDiscriminant(BaseLinearClassifier):
    """Fisher's discriminant: ``coef_ = Sw⁻¹(m₁ − m₀)``, with the threshold between the two means.

    ``Sw`` is the sum of the classes' scatter matrices. With more than two classes, a sample is
    assigned to the nearest class mean in the space of all Fisher axes.

    Args:
        degree: The degree of the polynomial features: 1 is linear, 2 is quadratic.

    References:
        Duda, Hart and Stork, *Pattern Classification*, 2nd edition, section 3.8.
    """

    def __init__(self, *, degree: int = 1) -> None:
        self.degree = degree

    @override
    def _get_rule(self) -> LearningRule:
        return RULE_CATALOGUE["fisher"]


class _RegularisedClassifier(BaseLinearClassifier):
    def __init__(self, C: float = 1.0, *, degree: int = 1, rescale: bool = False) -> None:
        self.C = C
        self.degree = degree
        self.rescale = rescale


class LinearSVM(_RegularisedClassifier):
    """scikit-learn's ``SVC(kernel="linear")``, one class against the rest.

    Args:
        C: The cost of the hinge loss, > 0. A large value gives the hard margin.
        degree: The degree of the polynomial features: 1 is linear, 2 is quadratic.
        rescale: Whether to train on whitened features. `coef_` is still in the units of X.
    """

    @property
    def support_(self) -> np.ndarray:
        """The increasing indices of the support vectors in the training samples."""
        return np.array(self._result.support_indices, dtype=int)

    @override
    def _get_rule(self) -> LearningRule:
        return RULE_CATALOGUE["svm"]


class LogisticDiscriminant(_RegularisedClassifier):
    """scikit-learn's ``LogisticRegression``. The parameters are those of `LinearSVM`."""

    @override
    def _get_rule(self) -> LearningRule:
        return RULE_CATALOGUE["logistic"]
