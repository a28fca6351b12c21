"""The result types of `Recogniser.explain`.

Training samples are in the order that was passed to `fit`, and classes in that of `classes_`.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np


@dataclass(frozen=True)
class Neighbours:
    """All training samples, sorted by their distance from the probe.

    Attributes:
        indices: Indices of the training samples, nearest first, shape (n_train,).
        distances: Their distances in the method's feature space, shape (n_train,).
    """

    indices: np.ndarray
    distances: np.ndarray

    @classmethod
    def from_distances(cls, distances: np.ndarray) -> Self:
        """Sort the distances, shape (n_train,), from one probe to the training samples."""
        order = np.argsort(distances, kind="stable")
        return cls(order, distances[order])


@dataclass(frozen=True)
class Representation:
    """The probe as a linear combination of the training samples, all scaled to unit norm.

    Attributes:
        coefficients: The coefficient of each training sample, shape (n_train,).
        reconstructions: The part of the combination that each class contributes, in the probe's
            units, shape (n_classes, *probe.shape).
        residuals: The residual of each class, shape (n_classes,). The smallest is the prediction.
    """

    coefficients: np.ndarray
    reconstructions: np.ndarray
    residuals: np.ndarray


@dataclass(frozen=True)
class BlockVotes:
    """The soft votes of the image blocks.

    Attributes:
        boxes: x, y, width and height of each block in pixels, shape (n_blocks, 4).
        votes: The vote of each block, shape (n_blocks, n_classes). Each row sums to 1.
        weights: The weight of each block, shape (n_blocks,). They sum to 1.
    """

    boxes: np.ndarray
    votes: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class Occlusion:
    """The estimated occlusion of the probe.

    Attributes:
        mask: The soft occlusion mask, from 0 (visible) to 1 (occluded), shape (h, w).
        restored: The probe with the occluded pixels inpainted, in its own units, shape (h, w).
    """

    mask: np.ndarray
    restored: np.ndarray


@dataclass(frozen=True)
class ClassScores:
    """The score of each class, for a method that keeps no training sample to compare with.

    Attributes:
        kind: What the scores measure: the pairs that the class wins in an SVM, the estimate of its
            indicator in a regression, or the negative distance to its mean.
        scores: The scores, shape (n_classes,). The largest is the prediction.
    """

    kind: Literal["pair_wins", "regression", "mean_distance"]
    scores: np.ndarray


@dataclass(frozen=True)
class FeatureImages:
    """Images of what a method extracts from the probe.

    Attributes:
        kind: "reconstruction" is the probe rebuilt from its features, in its own units.
            "lbp_codes" and "pcanet_codes" are 8-bit codes. "svm_gradient" is the gradient, with
            respect to the probe, of the decision between the best and the second-best class.
        images: The images, shape (k, height, width). Their size can differ from the probe's.
    """

    kind: Literal["reconstruction", "lbp_codes", "pcanet_codes", "svm_gradient"]
    images: np.ndarray


type Evidence = Neighbours | Representation | BlockVotes | Occlusion | ClassScores | FeatureImages
