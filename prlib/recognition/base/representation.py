"""Base class for methods that represent a probe as a linear combination of training samples."""

import math
from abc import abstractmethod

import numpy as np
from sklearn.utils import Tags

from prlib.recognition._linalg.products import (
    combine_rows,
    compute_inner_products,
    compute_squared_norms,
)
from prlib.recognition._linalg.ridge import RidgeInverse
from prlib.recognition.base.recogniser import Recogniser
from prlib.recognition.evidence import Evidence, Representation

# A smaller squared residual is rounding error, and must not break a tie between exact fits.
_MIN_SQUARED_RESIDUAL = 1e-11


class RepresentationRecogniser(Recogniser):
    """Classify by the residual of each class's part of a linear representation.

    Samples are scaled to unit norm and not centred. With the training samples as the columns of X
    and a probe y, a subclass implements `_compute_coefficients` from XᵀX and Xᵀy alone. The score
    of a class is its negative residual.

    Attributes:
        samples_: The training samples, shape (n_train, d).
        norms_: Their Euclidean norms, shape (n_train,).
        gram_: XᵀX, shape (n_train, n_train).
        class_members_: For each class, the indices of its training samples.
    """

    def estimate_fit_bytes(
        self, train_count: int, image_shape: tuple[int, int], class_count: int
    ) -> int:
        """See `Recogniser.estimate_fit_bytes`."""
        pixel_count = math.prod(image_shape)
        matrix_count = 1 if 2 * pixel_count < train_count else 4
        return 8 * train_count * (matrix_count * train_count + 4 * min(pixel_count, train_count))

    @abstractmethod
    def _compute_coefficients(self, correlations: np.ndarray) -> np.ndarray:
        """Return the coefficients for each row Xᵀy. Both have the shape (n_probes, n_train)."""

    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        self.samples_ = samples.copy()
        self.norms_ = _compute_nonzero_norms(samples)
        self.gram_ = compute_inner_products(samples, samples)
        self.gram_ /= self.norms_
        self.gram_ /= self.norms_[:, None]
        self.class_members_ = [
            np.flatnonzero(class_indices == class_index)
            for class_index in range(len(self.classes_))
        ]

    def _compute_correlations(self, probes: np.ndarray) -> np.ndarray:
        """Return Xᵀy for each probe, shape (n_probes, n_train)."""
        norm_products = np.outer(_compute_nonzero_norms(probes), self.norms_)
        return compute_inner_products(probes, self.samples_) / norm_products

    def _compute_ridge_inverse(self, mu: float) -> RidgeInverse:
        return RidgeInverse(self.samples_, self.norms_, self.gram_, mu)

    def _compute_residuals(self, correlations: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Return ‖y − Xᵣaᵣ‖ for each probe and class r, shape (n_probes, n_classes)."""
        squared_residuals = np.empty((len(correlations), len(self.classes_)))
        for class_index, members in enumerate(self.class_members_):
            # ‖y − Xa‖² = 1 + aᵀ(XᵀXa − 2Xᵀy), which needs no pixels.
            class_coefficients = coefficients[:, members]
            class_gram = self.gram_[np.ix_(members, members)]
            terms = class_coefficients @ class_gram - 2 * correlations[:, members]
            squared_residuals[:, class_index] = 1 + np.einsum("ij,ij->i", class_coefficients, terms)
        return np.sqrt(np.where(squared_residuals > _MIN_SQUARED_RESIDUAL, squared_residuals, 0))

    def _scores(self, probes: np.ndarray) -> np.ndarray:
        correlations = self._compute_correlations(probes)
        return -self._compute_residuals(correlations, self._compute_coefficients(correlations))

    def _explain(self, probe: np.ndarray) -> list[Evidence]:
        correlations = self._compute_correlations(probe[None])
        coefficients = self._compute_coefficients(correlations)
        residuals = self._compute_residuals(correlations, coefficients)
        # Undo the scaling to unit norm, so that the reconstructions are in the probe's units.
        weights = coefficients[0] * _compute_nonzero_norms(probe[None]) / self.norms_
        reconstructions = np.vstack(
            [
                combine_rows(weights[None, members], self.samples_[members])
                for members in self.class_members_
            ]
        )
        reconstructions = reconstructions.reshape(-1, *(self.image_shape_ or probe.shape))
        return [Representation(coefficients[0], reconstructions, residuals[0])]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # scikit-learn's accuracy check uses 2-D data, in which any two samples span every probe.
        tags.classifier_tags.poor_score = True
        return tags


def _compute_nonzero_norms(rows: np.ndarray) -> np.ndarray:
    """Return the norm of each row, or 1 for a zero row so that it can be a divisor."""
    norms = np.sqrt(compute_squared_norms(rows))
    return np.where(norms > 0, norms, 1)
