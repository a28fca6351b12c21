"""Factor analysis of faces that are divided into cells."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

# Test faces deviate from the model more than the training faces do.
VARIANCE_INFLATION = 1.3

_MIN_SAMPLES_PER_FACTOR = 3
_MIN_NOISE_VARIANCE = 1e-3
_RIDGE_PENALTY = 5.0


class CellFactorModel:
    """A mean, a few principal axes, and Gaussian noise with a separate covariance for each cell.

    Args:
        samples: Training faces, shape (n, n_cells, n_channels).
        max_factors: The maximum number of axes. A small training set gets fewer.
        shrinkage: How far each cell's noise covariance is shrunk towards the mean variance of all
            cells, from 0 to 1.

    Attributes:
        mean: The mean face, shape (n_cells, n_channels).
        loadings: The axes, scaled by their standard deviations, shape (k, n_cells * n_channels).
    """

    def __init__(self, samples: np.ndarray, max_factors: int, shrinkage: float) -> None:
        sample_count, cell_count, channel_count = samples.shape
        factor_count = max(min(max_factors, sample_count // _MIN_SAMPLES_PER_FACTOR), 1)
        self.mean = samples.mean(axis=0)
        centred = (samples - self.mean).reshape(sample_count, -1)
        factor_scores, _, _ = randomized_svd(
            centred, factor_count, n_oversamples=8, n_iter=1, random_state=0
        )
        scaled_axes = factor_scores.T @ centred
        self.loadings = scaled_axes / sample_count**0.5

        residuals = (centred - factor_scores @ scaled_axes).reshape(samples.shape)
        covariances = _estimate_noise_covariances(residuals, factor_count, shrinkage)
        cholesky_factors = np.linalg.cholesky(covariances)
        self._whitening = np.linalg.inv(cholesky_factors).mT.astype(np.float32)
        diagonals = np.einsum("cii->ci", cholesky_factors)
        self._half_log_determinants = np.log(diagonals).sum(axis=1).astype(np.float32)

        # With loadings A and noise covariance Σ, store AΣ⁻¹Aᵀ and AΣ⁻¹ for each cell, so that
        # `reconstruct` gets its weighted normal equations from two matrix products.
        cell_loadings = self.loadings.reshape(factor_count, cell_count, channel_count)
        whitened_loadings = cell_loadings.transpose(1, 0, 2) @ self._whitening
        self._cell_grams = (whitened_loadings @ whitened_loadings.mT).reshape(cell_count, -1)
        precision_loadings = whitened_loadings @ self._whitening.mT
        self._precision_loadings = precision_loadings.transpose(1, 0, 2).reshape(factor_count, -1)

    def reconstruct(self, samples: np.ndarray, cell_weights: np.ndarray) -> np.ndarray:
        """Fit the model to each sample by weighted ridge regression.

        Args:
            samples: Faces, shape (n, n_cells, n_channels).
            cell_weights: Weights from 0 (ignored) to 1, shape (n, n_cells).

        Returns:
            The fitted faces, of the same shape as `samples`.
        """
        sample_count = len(samples)
        factor_count = len(self.loadings)
        grams = (cell_weights @ self._cell_grams).reshape(sample_count, factor_count, factor_count)
        systems = grams + _RIDGE_PENALTY * np.eye(factor_count, dtype=np.float32)
        deviations = ((samples - self.mean) * cell_weights[..., None]).reshape(sample_count, -1)
        right_hand_sides = deviations @ self._precision_loadings.T
        factor_scores = np.linalg.solve(systems, right_hand_sides[..., None])[..., 0]
        return self.mean + (factor_scores @ self.loadings).reshape(samples.shape)

    def compute_log_density(self, residuals: np.ndarray) -> np.ndarray:
        """Evaluate each cell's noise distribution.

        Args:
            residuals: Samples minus their reconstructions, shape (n, n_cells, n_channels).

        Returns:
            Log densities without the constant term in 2π, shape (n, n_cells).
        """
        whitened = residuals.transpose(1, 0, 2) @ self._whitening
        return -0.5 * np.einsum("cni,cni->nc", whitened, whitened) - self._half_log_determinants


def _estimate_noise_covariances(
    residuals: np.ndarray, factor_count: int, shrinkage: float
) -> np.ndarray:
    """Return the shrunk covariance of each cell, shape (n_cells, n_channels, n_channels)."""
    sample_count, _, channel_count = residuals.shape
    cell_residuals = residuals.transpose(1, 0, 2)
    scatter = (cell_residuals.mT @ cell_residuals).astype(float)
    # The factor (n + k) / (n − k) corrects the training error for the k fitted axes.
    covariances = (
        scatter
        * VARIANCE_INFLATION
        * (sample_count + factor_count)
        / (sample_count - factor_count)
        / sample_count
    )
    mean_variance = np.einsum("cii", covariances).mean() / channel_count
    diagonal = shrinkage * mean_variance + _MIN_NOISE_VARIANCE
    return (1 - shrinkage) * covariances + diagonal * np.eye(channel_count)
