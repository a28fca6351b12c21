"""Modular PCA: principal component analysis of image blocks."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from prlib.recognition._blocks import split_into_blocks
from prlib.recognition._linalg.scatter import compute_class_means, compute_principal_axes
from prlib.recognition._validation import validate_grid
from prlib.recognition.base.recogniser import Recogniser
from prlib.recognition.evidence import ClassScores, Evidence, FeatureImages
from prlib.recognition.lighting import Lighting
from prlib.validation import validate_integer


class ModularPCA(Recogniser):
    """Project all blocks of an image on one PCA basis, and classify by the nearest class mean.

    The basis is fitted on the blocks from all positions together. The score of a class is the
    negative mean absolute difference between the probe's coefficients and the class's mean ones.

    Args:
        grid: The numbers of block rows and columns. Pixels beyond the last whole block are unused.
        n_components: The maximum number of components. None keeps all.
        lighting: See `Recogniser`.

    Attributes:
        mean_: The mean block, shape (block_pixel_count,).
        components_: The axes, as orthonormal rows, shape (k, block_pixel_count).
        n_components_: k.
        class_means_: The mean coefficients of each class, shape (n_classes, n_blocks, k).

    References:
        R. Gottumukkal and V. K. Asari, "An improved face recognition technique based on modular
        PCA approach", 2004.
    """

    needs_geometry = True
    nested_parameter = "n_components"

    def __init__(
        self,
        grid: tuple[int, int] = (4, 4),
        n_components: int | None = 20,
        *,
        lighting: Lighting = "none",
    ) -> None:
        self.grid = grid
        self.n_components = n_components
        self.lighting = lighting

    def iter_nested_scores(self, X: ArrayLike, values: Iterable[int]) -> Iterator[np.ndarray]:
        """Yield `class_scores` for several values of `n_components`, up to the fitted one."""
        coefficients = self._project(self._validate_probes(X))
        for component_count in values:
            validate_integer("n_components", component_count)
            yield self._score_coefficients(coefficients[..., :component_count])

    def estimate_fit_bytes(
        self, train_count: int, image_shape: tuple[int, int], class_count: int
    ) -> int:
        """See `Recogniser.estimate_fit_bytes`."""
        block_size = math.prod(image_shape) // math.prod(self.grid)
        rank = min(block_size, train_count * math.prod(self.grid))
        return 8 * (2 * train_count * math.prod(image_shape) + 6 * rank**2)

    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        validate_grid(self.grid)
        if self.n_components is not None:
            validate_integer("n_components", self.n_components)
        blocks = self._flatten_blocks(samples)
        self.mean_ = blocks.mean(axis=0)
        _, axes = compute_principal_axes(blocks - self.mean_)
        self.components_ = axes[: self.n_components]
        self.n_components_ = len(self.components_)
        coefficients = self._project(samples)
        class_means = compute_class_means(coefficients.reshape(len(samples), -1), class_indices)
        self.class_means_ = class_means.reshape(len(class_means), *coefficients.shape[1:])

    def _flatten_blocks(self, images: np.ndarray) -> np.ndarray:
        """Return one row per block, shape (n * n_blocks, block_pixel_count)."""
        blocks = split_into_blocks(images, self.grid)
        return blocks.reshape(-1, blocks.shape[3] * blocks.shape[4])

    def _project(self, images: np.ndarray) -> np.ndarray:
        """Return the coefficients, shape (n, n_blocks, k)."""
        coefficients = (self._flatten_blocks(images) - self.mean_) @ self.components_.T
        return np.stack(np.split(coefficients, len(images)))

    def _score_coefficients(self, coefficients: np.ndarray) -> np.ndarray:
        rows = coefficients.reshape(len(coefficients), -1)
        means = self.class_means_[..., : coefficients.shape[2]].reshape(len(self.classes_), -1)
        return -cdist(rows, means, "cityblock") / max(rows.shape[1], 1)

    def _scores(self, probes: np.ndarray) -> np.ndarray:
        return self._score_coefficients(self._project(probes))

    def _explain(self, probe: np.ndarray) -> list[Evidence]:
        coefficients = self._project(probe[None])
        block_shape = split_into_blocks(probe[None], self.grid).shape[1:]
        blocks = (self.mean_ + coefficients[0] @ self.components_).reshape(block_shape)
        reconstruction = np.block([list(block_row) for block_row in blocks])
        return [
            FeatureImages("reconstruction", reconstruction[None]),
            ClassScores("mean_distance", self._score_coefficients(coefficients)[0]),
        ]
