"""The plane on which figures show samples that have more than two features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from prlib.locales import Language, translate

PLANE_DIMENSION = 2
_MIN_RELATIVE_STD = 1e-12
"""A feature that varies less than this, relative to its magnitude, is constant but for rounding."""


@dataclass(frozen=True, eq=False)
class Projection:
    """An affine map from the feature space to a plane, and an affine map back.

    Attributes:
        origin: The sample that maps to (0, 0), shape (n_features,).
        matrix: Maps a sample minus `origin` to the plane, shape (n_features, 2).
        lift_matrix: Maps plane coordinates to the least-squares estimate of a sample minus
            `origin`, shape (2, n_features).
        features: The indices of the two features on the axes, or None for principal components.
        variance_ratios: For principal components, the fraction of the variance along each.
    """

    origin: np.ndarray
    matrix: np.ndarray
    lift_matrix: np.ndarray
    features: tuple[int, int] | None
    variance_ratios: tuple[float, ...] = ()

    @classmethod
    def fit(cls, X: np.ndarray, view_features: tuple[int, int] | None = None) -> Self:
        """Fit the projection. With two features it is the identity.

        Args:
            X: The training samples, shape (n_samples, n_features). It may have no rows.
            view_features: The two features to show, or None for the first two principal
                components of the standardised features.
        """
        sample_count, feature_count = X.shape
        if feature_count == PLANE_DIMENSION or sample_count == 0:
            matrix = np.eye(feature_count)[:, :PLANE_DIMENSION]
            return cls(np.zeros(feature_count), matrix, matrix.T, (0, 1))
        mean, std = X.mean(axis=0), X.std(axis=0)
        is_variable = std > _MIN_RELATIVE_STD * np.abs(mean)
        scale = np.where(is_variable, std, 1.0)
        Z = (X - mean) / scale * is_variable
        if view_features:
            columns = list(view_features)
            coefficients = np.linalg.lstsq(Z[:, columns], Z)[0]
            lift_matrix = coefficients * scale / scale[columns, None]
            lift_matrix[:, columns] = np.eye(PLANE_DIMENSION)
            matrix = np.eye(feature_count)[:, columns]
            origin = mean - mean[columns] @ lift_matrix
            origin[columns] = 0
            return cls(origin, matrix, lift_matrix, view_features)

        variances, axes = np.linalg.eigh(Z.T @ Z)
        axes = axes[:, ::-1][:, :PLANE_DIMENSION]
        # The sign of an eigenvector depends on the platform, so make its largest element positive.
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(PLANE_DIMENSION)])
        ratios = np.maximum(variances[::-1][:PLANE_DIMENSION], 0) / (variances.sum() or 1.0)
        return cls(mean, axes / scale[:, None], axes.T * scale, None, tuple(ratios.tolist()))

    @property
    def is_identity(self) -> bool:
        """Whether the samples have only two features."""
        return len(self.origin) == PLANE_DIMENSION

    def project(self, X: np.ndarray) -> np.ndarray:
        """Map samples (n_samples, n_features) to plane coordinates (n_samples, 2)."""
        return (X - self.origin) @ self.matrix

    def lift(self, coordinates: np.ndarray) -> np.ndarray:
        """Map plane coordinates (n_points, 2) to the samples that best represent them."""
        return self.origin + coordinates @ self.lift_matrix

    def format_axis_names(self, feature_names: Sequence[str], language: Language) -> list[str]:
        """Return the names of the horizontal and the vertical axis."""
        if self.features:
            return [feature_names[index] for index in self.features]
        return [
            translate(language, "linear_page.projection.component", number=number, ratio=ratio)
            for number, ratio in enumerate(self.variance_ratios, start=1)
        ]

    def describe(self, language: Language) -> str:
        """Return a caption that explains a figure in this projection, or "" for the identity."""
        if self.is_identity:
            return ""
        plane = "features" if self.features else "components"
        return translate(
            language,
            "linear_page.projection.caption",
            count=len(self.origin),
            plane=translate(language, f"linear_page.projection.{plane}"),
        )
