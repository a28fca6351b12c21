"""AdaBoost on Haar features, as a scikit-learn classifier."""

from collections import deque
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from prlib.errors import InputError
from prlib.validation import validate_choice, validate_integer
from prlib.vision.detection.engine.tables import WINDOW_SIDE_RANGE
from prlib.vision.training.boosting import MIN_ERROR, Booster, Stump
from prlib.vision.training.features import (
    IntegralPatches,
    convert_to_haar_feature,
    sample_features,
)
from prlib.vision.training.patches import convert_to_grey_images
from prlib.vision.training.settings import VARIANTS, Variant

MAX_VALUE_COUNT = 2 * 10**9
"""Limit on features times samples. Each takes one byte."""
_MIN_SIDE_PIXELS = 4


class HaarAdaBoost(ClassifierMixin, BaseEstimator):
    """A boosted classifier of image patches, whose weak classifiers are stumps on Haar features.

    The default is the discrete AdaBoost of Viola and Jones. Each class starts with half of the
    weight. Each round selects the feature, threshold and polarity with the least weighted error e,
    and multiplies the weights of the correctly classified samples by beta = e / (1 - e). The stump
    votes ±alpha, where alpha = ln(1 / beta). Ties go to the first feature and the lowest threshold.

    Args:
        n_estimators: Number of rounds. Fitting ends earlier if a stump makes no error.
        feature_count: Number of features, drawn at random from all that fit in a patch.
        variant: ``"discrete"``, or ``"gentle"`` for Gentle AdaBoost.
        random_state: Seed of the draw of features, or a NumPy generator.

    Attributes:
        classes_: The two labels. A positive score means ``classes_[1]``.
        patch_shape_: Height and width of the patches.
        features_: The rectangles of all drawn features as x, y, width, height and weight, shape
            (n_features, 3, 5).
        stumps_: The `Stump` of each round.
        selected_features_: The `HaarFeature` of each round.
        estimator_errors_: The weighted error of each round.

    Example:
        >>> patches = np.random.default_rng(0).integers(0, 128, (40, 8, 8), np.uint8)
        >>> patches[:20, :4] += 100
        >>> labels = np.arange(40) < 20
        >>> HaarAdaBoost(5, 200, random_state=0).fit(patches, labels).score(patches, labels)
        1.0

    References:
        P. Viola and M. Jones, "Rapid object detection using a boosted cascade of simple features",
        CVPR 2001.
    """

    def __init__(
        self,
        n_estimators: int = 200,
        feature_count: int = 5000,
        variant: Variant = "discrete",
        random_state: int | np.random.Generator | np.random.RandomState | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.feature_count = feature_count
        self.variant = variant
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Run the boosting rounds.

        Args:
            X: ``uint8`` patches, shape (n_samples, height, width), or BGR with a fourth axis.
            y: Labels of two classes, shape (n_samples,).

        Returns:
            The fitted classifier.

        Raises:
            InputError: If a parameter, `X` or `y` is invalid, or no feature separates the classes.
        """
        validate_integer("n_estimators", self.n_estimators)
        validate_choice("variant", self.variant, VARIANTS)
        if not isinstance(self.random_state, np.random.Generator | np.random.RandomState | None):
            validate_integer("random_state", self.random_state, minimum=0)
        patches = _validate_patches(X)
        validate_integer(
            "feature_count", self.feature_count, maximum=MAX_VALUE_COUNT // len(patches)
        )
        classes, is_positive = _encode_labels(y, len(patches))
        rng = np.random.default_rng(self.random_state)
        features = sample_features(patches.shape[1:], self.feature_count, rng)
        booster = Booster(patches, is_positive, features, self.variant)
        stumps: list[Stump] = []
        while len(stumps) < self.n_estimators and (stump := booster.run_round()):
            stumps.append(stump)
            if stump.weighted_error < MIN_ERROR:
                break
        if not stumps:
            raise InputError("training.error.not_separable")
        self.classes_ = classes
        self.patch_shape_ = patches.shape[1:]
        self.features_ = features
        self.stumps_ = stumps
        self.selected_features_ = [
            convert_to_haar_feature(features[stump.feature_index]) for stump in stumps
        ]
        self.estimator_errors_ = np.array([stump.weighted_error for stump in stumps])
        return self

    def compute_feature_values(self, X: ArrayLike) -> np.ndarray:
        """Return the values of all `features_` on patches, shape (n_samples, n_features)."""
        return self._prepare_patches(X).compute_values(self.features_).T

    def staged_decision_function(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """Yield the scores of patches after each round, each of shape (n_samples,)."""
        patches = self._prepare_patches(X)
        scores = np.zeros(len(patches))
        for stump in self.stumps_:
            (values,) = patches.compute_values(self.features_[[stump.feature_index]])
            scores = scores + stump.compute_votes(values)
            yield scores

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return the sum of all votes for each patch, shape (n_samples,)."""
        return deque(self.staged_decision_function(X), maxlen=1)[0]

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the label of each patch, shape (n_samples,)."""
        is_positive = self.decision_function(X) > 0
        return self.classes_[is_positive.astype(int)]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the logistic estimate of each class's probability, shape (n_samples, 2)."""
        log_odds = self.decision_function(X) * (1 if self.variant == "discrete" else 2)
        return expit(np.column_stack([-log_odds, log_odds]))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.classifier_tags.multi_class = False
        return tags

    def _prepare_patches(self, X: ArrayLike) -> IntegralPatches:
        check_is_fitted(self)
        patches = _validate_patches(X)
        if patches.shape[1:] != self.patch_shape_:
            raise InputError(
                "training.error.patch_shape", expected=self.patch_shape_, actual=patches.shape[1:]
            )
        return IntegralPatches(patches)


def _validate_patches(X: Any) -> np.ndarray:
    images = convert_to_grey_images("X", X)
    shapes = {image.shape for image in images}
    maximum = WINDOW_SIDE_RANGE[-1]
    if len(shapes) != 1 or not all(_MIN_SIDE_PIXELS <= side <= maximum for side in images[0].shape):
        found = str(sorted(shapes)[:3])
        raise InputError(
            "training.error.patch_sizes", minimum=_MIN_SIDE_PIXELS, maximum=maximum, found=found
        )
    return np.array(images)


def _encode_labels(y: ArrayLike, sample_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the two classes, and whether each sample has the second."""
    labels = np.asarray(y)
    if labels.shape != (sample_count,):
        raise InputError("training.error.label_shape", count=sample_count, shape=labels.shape)
    if any(label is None or label != label for label in labels.tolist()):
        raise InputError("training.error.missing_label")
    classes = np.unique(labels)
    if len(classes) == 1:
        raise InputError("training.error.one_class", label=repr(classes.tolist()[0]))
    if len(classes) > 2:
        raise InputError("training.error.class_count", count=len(classes))
    return classes, labels == classes[1]
