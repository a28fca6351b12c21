"""Nearest subspace, also known as linear regression classification."""

import numpy as np

from prlib.recognition.base.representation import RepresentationRecogniser
from prlib.recognition.lighting import Lighting

_PSEUDO_INVERSE_RCOND = 1e-11


class NearestSubspace(RepresentationRecogniser):
    """Classify by the least-squares residual of the probe in the span of each class.

    The samples must have more features than any class has samples. Otherwise that class can
    reconstruct every probe exactly.

    Args:
        lighting: See `Recogniser`.

    Attributes:
        class_inverses_: For each class, the pseudo-inverse of the Gram matrix of its samples.
    """

    rotation_invariant = True

    def __init__(self, *, lighting: Lighting = "none") -> None:
        self.lighting = lighting

    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        super()._fit(samples, class_indices)
        class_grams = (self.gram_[np.ix_(members, members)] for members in self.class_members_)
        self.class_inverses_ = [
            np.linalg.pinv(gram, rcond=_PSEUDO_INVERSE_RCOND, hermitian=True)
            for gram in class_grams
        ]

    def _compute_coefficients(self, correlations: np.ndarray) -> np.ndarray:
        coefficients = np.empty_like(correlations)
        for members, inverse in zip(self.class_members_, self.class_inverses_, strict=True):
            coefficients[:, members] = correlations[:, members] @ inverse
        return coefficients
