"""Sparse representation classification (SRC)."""

import numpy as np

from prlib.recognition._linalg.lasso import solve_lasso
from prlib.recognition.base.representation import RepresentationRecogniser
from prlib.recognition.lighting import Lighting
from prlib.validation import validate_number


class SRC(RepresentationRecogniser):
    """Classify by the class residuals of a lasso representation.

    The coefficients a minimise ½‖y − Xa‖² + α‖a‖₁. The prediction is the class r with the smallest
    ‖y − Xᵣaᵣ‖. The paper's error term for occluded pixels is not included.

    Args:
        alpha: The L1 penalty α > 0. A larger value gives fewer non-zero coefficients.
        lighting: See `Recogniser`.

    References:
        J. Wright, A. Yang, A. Ganesh, S. Sastry and Y. Ma, "Robust face recognition via sparse
        representation", 2009.
    """

    rotation_invariant = True

    def __init__(self, alpha: float = 0.01, *, lighting: Lighting = "none") -> None:
        self.alpha = alpha
        self.lighting = lighting

    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        validate_number("alpha", self.alpha)
        super()._fit(samples, class_indices)

    def _compute_coefficients(self, correlations: np.ndarray) -> np.ndarray:
        return solve_lasso(self.gram_, correlations, self.alpha)
