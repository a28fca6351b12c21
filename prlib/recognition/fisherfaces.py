"""Fisherfaces: linear discriminant analysis (LDA)."""

from typing import Literal, get_args

import numpy as np

from prlib.recognition._linalg.scatter import ClassScatter, compute_principal_axes
from prlib.recognition._validation import validate_lda_classes
from prlib.recognition.base.projection import ProjectionRecogniser
from prlib.recognition.lighting import Lighting
from prlib.validation import validate_choice, validate_number

type Form = Literal["regularised", "textbook", "pseudo_inverse"]
FORMS: tuple[Form, ...] = get_args(Form.__value__)


class Fisherfaces(ProjectionRecogniser):
    """Nearest-neighbour classification on the axes that maximise Fisher's criterion.

    The criterion is the ratio of the between-class scatter Sb to the within-class scatter Sw.
    Fitting requires two classes, and two samples in at least one class.

    Args:
        n_components: The maximum number of axes. None keeps all n_classes − 1.
        form: How a singular Sw is handled. "regularised" uses Sw + λI, "textbook" first reduces
            the samples to n_train − n_classes principal components, and "pseudo_inverse" uses Sw⁺.
        regularisation: λ as a multiple of the mean non-zero eigenvalue of Sw. It must be
            positive, and affects only the "regularised" form.
        lighting: See `Recogniser`.

    Attributes:
        mean_: The mean face, shape (d,).
        components_: The Fisherfaces, shape (k, d).

    References:
        P. Belhumeur, J. Hespanha and D. Kriegman, "Eigenfaces vs. Fisherfaces", 1997.
    """

    rotation_invariant = True
    nested_parameter = "n_components"

    def __init__(
        self,
        n_components: int | None = None,
        form: Form = "regularised",
        regularisation: float = 0.1,
        *,
        lighting: Lighting = "none",
    ) -> None:
        self.n_components = n_components
        self.form = form
        self.regularisation = regularisation
        self.lighting = lighting

    def _compute_axes(self, points: np.ndarray, class_indices: np.ndarray) -> np.ndarray:
        validate_number("regularisation", self.regularisation)
        validate_lda_classes(class_indices)
        validate_choice("form", self.form, FORMS)
        match self.form:
            case "regularised":
                scatter = ClassScatter(points, class_indices)
                return scatter.compute_discriminants(scatter.factorise_within(self.regularisation))
            case "textbook":
                _, pca_axes = compute_principal_axes(points)
                pca_axes = pca_axes[: len(points) - len(self.classes_)]
                scatter = ClassScatter(points @ pca_axes.T, class_indices)
                return _compute_unregularised_axes(scatter) @ pca_axes
            case "pseudo_inverse":
                return _compute_unregularised_axes(ClassScatter(points, class_indices))


def _compute_unregularised_axes(scatter: ClassScatter) -> np.ndarray:
    """Return the unit eigenvectors of Sw⁺Sb, by diagonalising Sb in the whitened range of Sw."""
    within_eigenvalues, within_axes = compute_principal_axes(scatter.within)
    whitening = within_axes / np.sqrt(within_eigenvalues)[:, None]
    _, whitened_axes = compute_principal_axes(scatter.between @ whitening.T)
    axes = whitened_axes[: len(scatter.class_means) - 1] @ whitening
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)
