"""Two-dimensional principal component analysis (2DPCA)."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from prlib.recognition._linalg.neighbours import compute_class_minima
from prlib.recognition._linalg.products import compute_squared_distances
from prlib.recognition._linalg.scatter import compute_principal_axes
from prlib.recognition.base.recogniser import Recogniser
from prlib.recognition.evidence import Evidence, FeatureImages, Neighbours
from prlib.recognition.lighting import Lighting
from prlib.validation import validate_integer


class TwoDPCA(Recogniser):
    """Nearest-neighbour classification on the principal components of the image rows.

    The axes W are the leading eigenvectors of Σ (A − M)ᵀ(A − M), over the training images A with
    mean M. The features of an image are the matrix (A − M)W, and the distance between two images
    is the sum of the Euclidean distances between the columns of their matrices.

    Args:
        n_components: The maximum number of axes. None keeps all.
        lighting: See `Recogniser`.

    Attributes:
        mean_: The mean image, shape (h, w).
        components_: The axes, as orthonormal rows, shape (k, w).
        n_components_: k.
        gallery_: The columns of the training images' feature matrices, shape (k, n_train, h).

    References:
        J. Yang, D. Zhang, A. F. Frangi and J.-Y. Yang, "Two-dimensional PCA: a new approach to
        appearance-based face representation and recognition", 2004.
    """

    needs_geometry = True
    nested_parameter = "n_components"

    def __init__(self, n_components: int | None = 5, *, lighting: Lighting = "none") -> None:
        self.n_components = n_components
        self.lighting = lighting

    def iter_nested_scores(self, X: ArrayLike, values: Iterable[int]) -> Iterator[np.ndarray]:
        """Yield `class_scores` for several values of `n_components`, up to the fitted one."""
        features = self._project(self._validate_probes(X))
        for component_count in values:
            validate_integer("n_components", component_count)
            distances = self._compute_distances(features[:component_count])
            yield -compute_class_minima(distances, self.class_indices_)

    def estimate_fit_bytes(
        self, train_count: int, image_shape: tuple[int, int], class_count: int
    ) -> int:
        """See `Recogniser.estimate_fit_bytes`."""
        return 2 * 8 * train_count * math.prod(image_shape)

    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        if self.n_components is not None:
            validate_integer("n_components", self.n_components)
        self.mean_ = samples.mean(axis=0)
        _, axes = compute_principal_axes((samples - self.mean_).reshape(-1, samples.shape[2]))
        self.components_ = axes[: self.n_components]
        self.n_components_ = len(self.components_)
        self.gallery_ = self._project(samples)

    def _project(self, images: np.ndarray) -> np.ndarray:
        """Return the columns of the feature matrices, shape (k, n, h)."""
        return np.stack([self.components_ @ (image - self.mean_).T for image in images], axis=1)

    def _compute_distances(self, features: np.ndarray) -> np.ndarray:
        """Return the distances along the axes that `features` has, shape (n_probes, n_train)."""
        distances = np.zeros((features.shape[1], self.gallery_.shape[1]))
        for probe_columns, gallery_columns in zip(features, self.gallery_, strict=False):
            distances += np.sqrt(compute_squared_distances(probe_columns, gallery_columns))
        return distances

    def _scores(self, probes: np.ndarray) -> np.ndarray:
        distances = self._compute_distances(self._project(probes))
        return -compute_class_minima(distances, self.class_indices_)

    def _explain(self, probe: np.ndarray) -> list[Evidence]:
        features = self._project(probe[None])
        reconstruction = self.mean_ + features[:, 0].T @ self.components_
        return [
            FeatureImages("reconstruction", reconstruction[None]),
            Neighbours.from_distances(self._compute_distances(features)[0]),
        ]
