"""AdaBoost with decision stumps on Haar features.

Each feature's values are quantised once. A round then screens all features with one weighted
histogram each, and searches the exact thresholds of only the candidates that remain. In discrete
AdaBoost the histograms bound the error, so the result is that of an exhaustive search. After its
first round, Gentle AdaBoost screens only a part of the features in each round.

References:
    P. Viola and M. Jones, "Rapid object detection using a boosted cascade of simple features",
    CVPR 2001.
    J. Friedman, T. Hastie and R. Tibshirani, "Additive logistic regression: a statistical view of
    boosting", Annals of Statistics 28(2), 2000.
"""

import math
from typing import NamedTuple

import numpy as np

from prlib.vision.detection.parallel import map_in_threads
from prlib.vision.training.features import IntegralPatches
from prlib.vision.training.settings import Variant

MIN_ERROR = 1e-10
"""A smaller weighted error counts as this, which keeps alpha finite."""
_TIE_TOLERANCE = 1e-12
_BIN_COUNTS = {"discrete": 256, "gentle": 64}
_GENTLE_CANDIDATE_COUNT = 2
_ROTATING_FEATURE_COUNT = 512
_RETAINED_FEATURE_COUNT = 256
_TRIMMED_WEIGHT = 0.05
"""Gentle AdaBoost screens without the lightest samples, which together have this weight."""
_FEATURES_PER_BLOCK = 16
_FEATURES_PER_TASK = 400


class Stump(NamedTuple):
    """A weak classifier.

    Attributes:
        feature_index: Index of its feature.
        threshold: The feature value that separates the two votes.
        below_value: The vote if the feature's value is less than `threshold`.
        above_value: The vote otherwise.
        side_weights: The weight of the samples [below, above] that are [negative, positive].
    """

    feature_index: int
    threshold: float
    below_value: float
    above_value: float
    side_weights: np.ndarray

    @property
    def weighted_error(self) -> float:
        """The weight of the samples whose vote has the wrong sign."""
        below, above = self.side_weights
        return float(below[int(self.below_value <= 0)] + above[int(self.above_value <= 0)])

    def compute_votes(self, values: np.ndarray) -> np.ndarray:
        """Return the vote for each of the feature's `values`."""
        return np.where(values < self.threshold, self.below_value, self.above_value)


class Booster:
    """The state of AdaBoost on one training set.

    Args:
        patches: ``uint8`` samples, shape (n_samples, height, width).
        is_positive: Their classes, shape (n_samples,). Both must occur.
        features: The result of `sample_features`.
        variant: The update rule.

    Attributes:
        weights: The samples' weights, which sum to 1. Each class starts with half.
        scores: The sum of the votes for each sample.
    """

    def __init__(
        self, patches: np.ndarray, is_positive: np.ndarray, features: np.ndarray, variant: Variant
    ) -> None:
        self._patches = IntegralPatches(patches)
        self._is_positive = is_positive
        self._signs = np.where(is_positive, 1.0, -1.0)
        self._features = features
        self._is_discrete = variant == "discrete"
        self._bin_count = _BIN_COUNTS[variant]
        self._bins = np.empty((len(features), len(patches)), np.uint8)
        self._losses = np.empty((len(features), 2))
        tasks = _split_into_tasks(np.arange(len(features)))
        self._varying_indices = np.concatenate(map_in_threads(self._quantise_features, tasks))
        self.weights = 0.5 / np.bincount(is_positive)[is_positive.astype(int)]
        self.scores = np.zeros(len(patches))

    def compute_values(self, feature_index: int) -> np.ndarray:
        """Return one feature's value on each sample."""
        return self._patches.compute_values(self._features[[feature_index]])[0]

    def run_round(self) -> Stump | None:
        """Select the best stump, and update `weights` and `scores` with new arrays.

        Returns:
            The stump, or None if no stump is better than chance.
        """
        best_loss, best_split = math.inf, None
        candidates = (
            self._select_discrete_candidates()
            if self._is_discrete
            else self._select_gentle_candidates()
        )
        for feature_index in candidates.tolist():
            values = self.compute_values(feature_index)
            loss, threshold = self._find_threshold(values)
            if loss < best_loss - _TIE_TOLERANCE:
                best_loss, best_split = loss, (feature_index, threshold, values)
        chance_loss = 0.5 if self._is_discrete else 1
        if best_split is None or best_loss > chance_loss - MIN_ERROR:
            return None
        stump = self._create_stump(*best_split)
        votes = stump.compute_votes(best_split[2])
        self.scores = self.scores + votes
        # With votes of ±alpha, this multiplies the correct samples by beta, relative to the others.
        weights = self.weights * np.exp(-self._signs * votes * (0.5 if self._is_discrete else 1))
        self.weights = weights / weights.sum()
        return stump

    def _quantise_features(self, task: np.ndarray) -> np.ndarray:
        """Fill the bins of consecutive features, and return those that are not constant."""
        from prlib.vision.training import kernels  # Imported lazily, because it imports Numba.

        varying_indices = []
        for block in np.array_split(task, math.ceil(len(task) / _FEATURES_PER_BLOCK)):
            values = self._patches.compute_values(self._features[block])
            lows = values.min(axis=1)
            ranges = values.max(axis=1) - lows
            scales = (self._bin_count - 0.5) / np.where(ranges > 0, ranges, np.inf)
            kernels.quantise_values(values, lows, scales, self._bins[block[0] : block[-1] + 1])
            varying_indices.append(block[ranges > 0])
        return np.concatenate(varying_indices)

    def _select_discrete_candidates(self) -> np.ndarray:
        """Return all features whose lower bound does not exceed the least upper bound."""
        self._screen_features(self._varying_indices, np.ones(len(self.weights), bool))
        lower, upper = self._losses[self._varying_indices].T
        return self._varying_indices[lower <= upper.min(initial=np.inf) + _TIE_TOLERANCE]

    def _select_gentle_candidates(self) -> np.ndarray:
        """Screen the recently best features and the next ones in rotation, and return the best."""
        indices = self._varying_indices
        if self.scores.any():
            self._varying_indices = np.roll(indices, -_ROTATING_FEATURE_COUNT)
            retained = self._rank_features(indices)[:_RETAINED_FEATURE_COUNT]
            indices = np.union1d(retained, indices[:_ROTATING_FEATURE_COUNT])
        ordered = np.sort(self.weights)
        min_weight = ordered[np.searchsorted(ordered.cumsum(), _TRIMMED_WEIGHT)]
        self._screen_features(indices, self.weights >= min_weight)
        return np.sort(self._rank_features(indices)[:_GENTLE_CANDIDATE_COUNT])

    def _rank_features(self, indices: np.ndarray) -> np.ndarray:
        return indices[np.argsort(self._losses[indices, 1], kind="stable")]

    def _screen_features(self, feature_indices: np.ndarray, is_counted: np.ndarray) -> None:
        """Update `_losses` of some features, from the histograms of some samples."""
        from prlib.vision.training import kernels

        negatives = np.flatnonzero(is_counted & ~self._is_positive)
        positives = np.flatnonzero(is_counted & self._is_positive)
        samples = np.concatenate([negatives, positives]).astype(np.uint32)
        weights = self.weights[samples]

        def screen_task(task: np.ndarray) -> None:
            kernels.screen_features(
                self._bins,
                task,
                samples,
                weights,
                len(negatives),
                self._bin_count,
                self._is_discrete,
                self._losses,
            )

        map_in_threads(screen_task, _split_into_tasks(feature_indices))

    def _find_threshold(self, values: np.ndarray) -> tuple[float, float]:
        """Return the least loss between two adjacent `values`, and the lowest such threshold."""
        order = np.argsort(values)
        ordered = values[order]
        weights = self.weights[order]
        balances = np.cumsum(weights * self._signs[order])
        below_balance, above_balance = balances[:-1], balances[-1] - balances[:-1]
        if self._is_discrete:
            losses = (1 - np.abs(above_balance - below_balance)) / 2
        else:
            below = np.cumsum(weights)[:-1].clip(MIN_ERROR, 1 - MIN_ERROR)
            losses = 1 - below_balance**2 / below - above_balance**2 / (1 - below)
        losses[ordered[1:] == ordered[:-1]] = np.inf
        index = np.argmax(losses <= losses.min() + _TIE_TOLERANCE)
        lower, upper = ordered[index : index + 2]
        midpoint = (lower + upper) / 2  # In single precision, it can be rounded to `lower`.
        return float(losses[index]), float(midpoint if midpoint > lower else upper)

    def _create_stump(self, feature_index: int, threshold: float, values: np.ndarray) -> Stump:
        cells = 2 * (values >= threshold) + self._is_positive
        side_weights = np.bincount(cells, self.weights, minlength=4).reshape(2, 2)
        balances = side_weights[:, 1] - side_weights[:, 0]
        if self._is_discrete:
            error = max(min(np.trace(side_weights), np.trace(side_weights[::-1])), MIN_ERROR)
            vote = math.copysign(math.log((1 - error) / error), balances[0] - balances[1])
            votes = [vote, -vote]
        else:
            votes = (balances / side_weights.sum(axis=1).clip(MIN_ERROR)).tolist()
        return Stump(feature_index, threshold, votes[0], votes[1], side_weights)


def _split_into_tasks(feature_indices: np.ndarray) -> list[np.ndarray]:
    return np.array_split(feature_indices, 1 + len(feature_indices) // _FEATURES_PER_TASK)
