"""Eigenfaces: principal component analysis (PCA)."""

import numpy as np
from numpy.typing import ArrayLike

from prlib.errors import InputError
from prlib.recognition._linalg.gram_basis import GramBasis
from prlib.recognition._linalg.neighbours import METRICS, Metric
from prlib.recognition._linalg.scatter import compute_principal_axes
from prlib.recognition.base.projection import ProjectionRecogniser
from prlib.recognition.lighting import Lighting
from prlib.validation import validate_choice, validate_integer


class Eigenfaces(ProjectionRecogniser):
    """Nearest-neighbour classification on the leading principal components.

    Args:
        n_components: The maximum number of components, after the skipped ones. None keeps all.
        metric: The distance between coordinates: "euclidean", "cosine" or "manhattan".
        whiten: Whether to scale the coordinates to unit variance over the training set.
        skip_components: The number of leading components to discard. Under varying illumination,
            the first three describe mostly the light.
        lighting: See `Recogniser`.

    Attributes:
        mean_: The mean face, shape (d,).
        components_: The eigenfaces, as orthonormal rows, shape (k, d).
        n_components_: k, which is at most the rank of the centred training set.
        spectrum_: The variance along every principal component, including the skipped ones and
            those beyond `n_components`, in decreasing order.

    References:
        M. Turk and A. Pentland, "Eigenfaces for recognition", 1991.
    """

    rotation_invariant = True
    nested_parameter = "n_components"
    # For a subclass whose constructor does not store them.
    whiten = False
    skip_components = 0

    def __init__(
        self,
        n_components: int | None = 80,
        *,
        metric: Metric = "euclidean",
        whiten: bool = False,
        skip_components: int = 0,
        lighting: Lighting = "none",
    ) -> None:
        self.n_components = n_components
        self.metric = metric
        self.whiten = whiten
        self.skip_components = skip_components
        self.lighting = lighting

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """Reconstruct faces from their coordinates.

        Args:
            X: Coordinates along the first j components, for any j ≤ k, shape (n_samples, j).

        Returns:
            Flattened faces, shape (n_samples, d).
        """
        coordinates = np.asarray(X)
        component_count = coordinates.shape[1]
        coordinates = coordinates * self._scales[:component_count]
        return self.mean_ + coordinates @ self.components_[:component_count]

    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        validate_choice("metric", self.metric, METRICS)
        validate_choice("whiten", self.whiten, (False, True))
        validate_integer("skip_components", self.skip_components, minimum=0)
        super()._fit(samples, class_indices)
        variances = self.spectrum_[self.skip_components :][: self.n_components_]
        self._scales = np.sqrt(variances) if self.whiten else np.ones_like(variances)
        self.gallery_ /= self._scales

    def _create_basis(self, samples: np.ndarray) -> GramBasis:
        # `compute_principal_axes` uses the Gram matrix itself, so only `uint8` pixels gain.
        return GramBasis(samples, reduce=samples.dtype == np.uint8)

    def _project(self, probes: np.ndarray) -> np.ndarray:
        return super()._project(probes) / self._scales

    def _compute_axes(self, points: np.ndarray, class_indices: np.ndarray) -> np.ndarray:
        count = None if self.n_components is None else self.skip_components + self.n_components
        eigenvalues, axes = compute_principal_axes(points, count)
        self.spectrum_ = eigenvalues / (len(points) - 1)
        if self.skip_components >= max(len(axes), 1):
            raise InputError(
                "recognition.error.all_components_skipped",
                value=self.skip_components,
                count=len(axes),
            )
        return axes[self.skip_components :]
