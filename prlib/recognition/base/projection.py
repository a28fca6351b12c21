"""Base class for nearest-neighbour classification in a learned linear subspace."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin

from prlib.recognition._linalg.gram_basis import GramBasis
from prlib.recognition._linalg.neighbours import (
    Metric,
    compute_class_distances,
    compute_probe_distances,
)
from prlib.recognition._linalg.products import compute_inner_products
from prlib.recognition.base.recogniser import Recogniser
from prlib.recognition.evidence import Evidence, Neighbours
from prlib.validation import validate_integer

# Centred coordinates below this fraction of the largest coordinate are rounding error.
_CENTRING_RTOL = 1e-13


class ProjectionRecogniser(TransformerMixin, Recogniser):
    """Project the faces on a set of axes, and classify by the nearest neighbour.

    A subclass implements `_compute_axes`. The score of a class is the negative distance to its
    nearest training sample.

    Attributes:
        mean_: The mean training sample, shape (d,).
        components_: The axes, shape (k, d). k is `n_components`, or the number of axes that exist
            if that is smaller.
        n_components_: k.
        gallery_: The projected training samples, shape (n_train, k).
    """

    n_components: int | None
    metric: Metric = "euclidean"

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Project samples on `components_`.

        Args:
            X: Samples, as for `class_scores`.

        Returns:
            Coordinates, shape (n_samples, k).
        """
        return self._project(self._validate_probes(X))

    def iter_nested_scores(self, X: ArrayLike, values: Iterable[int]) -> Iterator[np.ndarray]:
        """Score the probes for several values of `n_components`, without refitting.

        Args:
            X: Probes, as for `class_scores`.
            values: Numbers of components, each at most the fitted `n_components`.

        Yields:
            `class_scores` for each value.

        Raises:
            InputError: A value is not a positive integer.
        """
        coordinates = self.transform(X)
        for component_count in values:
            validate_integer("n_components", component_count)
            yield -compute_class_distances(
                coordinates[:, :component_count],
                self.gallery_[:, :component_count],
                self.class_indices_,
                self.metric,
            )

    def estimate_fit_bytes(
        self, train_count: int, image_shape: tuple[int, int], class_count: int
    ) -> int:
        """See `Recogniser.estimate_fit_bytes`."""
        pixel_count = math.prod(image_shape)
        rank = min(train_count, pixel_count)
        return 8 * (5 * train_count * rank + 4 * rank**2 + class_count * pixel_count)

    @abstractmethod
    def _compute_axes(self, points: np.ndarray, class_indices: np.ndarray) -> np.ndarray:
        """Return all axes of the centred `points` (n_train, rank) as rows, most important first."""

    def _create_basis(self, samples: np.ndarray) -> GramBasis:
        return GramBasis(samples)

    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        if self.n_components is not None:
            validate_integer("n_components", self.n_components)
        basis = self._create_basis(samples)
        points = basis.coordinates - basis.coordinates.mean(axis=0)
        # Centring identical images leaves rounding error, which must not become an axis.
        points[np.abs(points) < _CENTRING_RTOL * np.abs(basis.coordinates).max()] = 0
        axes = self._compute_axes(points, class_indices)[: self.n_components]
        gallery = points @ axes.T
        # The sign of an eigenvector is arbitrary. Fix it, so that every LAPACK gives the same axes.
        signs = np.where(gallery[0] < 0, -1, 1)
        self.mean_ = samples.mean(axis=0)
        self.components_ = basis.inverse_transform(signs[:, None] * axes)
        self.n_components_ = len(axes)
        self.gallery_ = signs * gallery

    def _project(self, probes: np.ndarray) -> np.ndarray:
        return compute_inner_products(probes, self.components_) - self.components_ @ self.mean_

    def _scores(self, probes: np.ndarray) -> np.ndarray:
        return -compute_class_distances(
            self._project(probes), self.gallery_, self.class_indices_, self.metric
        )

    def _explain(self, probe: np.ndarray) -> list[Evidence]:
        coordinates = self._project(probe[None])[0]
        distances = compute_probe_distances(coordinates, self.gallery_, self.metric)
        return [Neighbours.from_distances(distances)]
