"""Direct LDA: linear discriminant analysis without a PCA step."""

import numpy as np

from prlib.recognition._linalg.scatter import ClassScatter, compute_principal_axes
from prlib.recognition._validation import validate_lda_classes
from prlib.recognition.base.projection import ProjectionRecogniser
from prlib.recognition.lighting import Lighting
from prlib.validation import validate_number


class DirectLDA(ProjectionRecogniser):
    """Nearest-neighbour classification on the Direct LDA axes.

    The method whitens the range of the between-class scatter Sb, and diagonalises the within-class
    scatter Sw in it. Fitting requires two classes, and two samples in at least one class.

    Args:
        n_components: The maximum number of axes. None keeps all n_classes − 1.
        regularisation: Sw is replaced by Sw + λI, where λ is this multiple of the mean non-zero
            eigenvalue of Sw. 0 gives the published method, which is inaccurate with few samples
            per class.
        lighting: See `Recogniser`.

    Attributes:
        mean_: The mean face, shape (d,).
        components_: The axes, in order of increasing within-class scatter, shape (k, d).

    References:
        H. Yu and J. Yang, "A direct LDA algorithm for high-dimensional data", 2001.
    """

    rotation_invariant = True
    nested_parameter = "n_components"

    def __init__(
        self,
        n_components: int | None = None,
        regularisation: float = 0.1,
        *,
        lighting: Lighting = "none",
    ) -> None:
        self.n_components = n_components
        self.regularisation = regularisation
        self.lighting = lighting

    def _compute_axes(self, points: np.ndarray, class_indices: np.ndarray) -> np.ndarray:
        validate_number("regularisation", self.regularisation, include_minimum=True)
        validate_lda_classes(class_indices)
        scatter = ClassScatter(points, class_indices)
        between_eigenvalues, between_axes = compute_principal_axes(scatter.between)
        whitening = between_axes / np.sqrt(between_eigenvalues)[:, None]
        deviations = scatter.within @ whitening.T
        # λI in the whitened coordinates.
        ridge = scatter.compute_ridge(self.regularisation) * np.diag(1 / between_eigenvalues)
        within_eigenvalues, rotation = np.linalg.eigh(deviations.T @ deviations + ridge)
        return (rotation / np.sqrt(within_eigenvalues)).T @ whitening
