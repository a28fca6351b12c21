"""Collaborative representation classification (CRC)."""

import numpy as np

from prlib.recognition._linalg.products import compute_squared_norms
from prlib.recognition.base.representation import RepresentationRecogniser
from prlib.recognition.lighting import Lighting
from prlib.validation import validate_number

_MIN_COEFFICIENT_NORM = 1e-12


class CRC(RepresentationRecogniser):
    """Classify by the class residuals of a ridge-regression representation.

    The coefficients a minimise ‖y − Xa‖² + μ‖a‖². The prediction is the class r with the smallest
    ‖y − Xᵣaᵣ‖ / ‖aᵣ‖.

    Args:
        mu: The L2 penalty μ > 0.
        lighting: See `Recogniser`.

    Attributes:
        ridge_inverse_: Multiplies by (XᵀX + μI)⁻¹.

    References:
        L. Zhang, M. Yang and X. Feng, "Sparse representation or collaborative representation:
        which helps face recognition?", 2011.
    """

    rotation_invariant = True

    def __init__(self, mu: float = 0.01, *, lighting: Lighting = "none") -> None:
        self.mu = mu
        self.lighting = lighting

    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        validate_number("mu", self.mu)
        super()._fit(samples, class_indices)
        self.ridge_inverse_ = self._compute_ridge_inverse(self.mu)

    def _compute_coefficients(self, correlations: np.ndarray) -> np.ndarray:
        return self.ridge_inverse_.apply(correlations)

    def _compute_residuals(self, correlations: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        residuals = super()._compute_residuals(correlations, coefficients)
        squared_norms = [
            compute_squared_norms(coefficients[:, members]) for members in self.class_members_
        ]
        return residuals / np.maximum(np.sqrt(squared_norms).T, _MIN_COEFFICIENT_NORM)
