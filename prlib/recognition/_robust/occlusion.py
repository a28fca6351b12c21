"""Detection and inpainting of occluded regions of a face.

A cell is occluded if a generic model of image patches explains its neighbourhood better than the
model of the training faces at that position does.
"""

import numpy as np
from scipy.special import expit

from prlib.imaging import resize_image
from prlib.recognition._robust.cells import (
    CELL_SIZE_PIXELS,
    compute_cell_features,
    merge_cells,
    split_into_cells,
)
from prlib.recognition._robust.factor_model import VARIANCE_INFLATION, CellFactorModel
from prlib.recognition._sampling import select_by_brightness
from prlib.recognition.gradients import (
    apply_gamma_correction,
    apply_gaussian_pooling,
    mirror_orientation_maps,
)

# More faces increase the fit time without improving models of so few factors.
_MAX_TRAINING_FACES = 64
_FEATURE_FACTOR_COUNT = 24
_FEATURE_SHRINKAGE = 0.3
_PIXEL_FACTOR_COUNT = 32
_PIXEL_SHRINKAGE = 1.0
_COVARIANCE_JITTER = 1e-5

# The ranges of the random illumination, as natural logarithms of the gain.
_MEAN_LOG_GAIN = -0.25
_MAX_LOG_GAIN_DEVIATION = 0.5
_MAX_LOG_GAIN_SLOPE = 0.3

# A face counts as unoccluded unless more than this fraction of its cells is probably occluded,
# after each of three iterations.
_MIN_OCCLUDED_FRACTIONS = (0.05, 0.08, 0.1)
# Each cell's log likelihood ratio (LLR) is clipped, smoothed and passed through a sigmoid.
_MAX_ABS_LLR = 3.0
_LLR_SMOOTHING_SIGMA_CELLS = 1.2
_OCCLUSION_LLR_THRESHOLD = 0.5
_SIGMOID_SLOPE = 3
# The weight of the generic patch distribution in the estimate of the occluder's distribution.
_OCCLUDER_PRIOR_CELLS = 10

_MIN_MASKED_PROBABILITY = 0.25
_MAX_VISIBLE_PROBABILITY = 0.2
_MASK_SMOOTHING_SIGMA_PIXELS = 1.0


class OcclusionModel:
    """Factor models of unoccluded faces: one of cell features, and one of pixels.

    Args:
        images: Preprocessed training faces, shape (n, h, w). Their mirror images are added.
        cell_gradients: Their `compute_cell_gradients`.
    """

    def __init__(self, images: np.ndarray, cell_gradients: np.ndarray) -> None:
        selected = select_by_brightness(images, _MAX_TRAINING_FACES)
        images = np.concatenate([images[selected], images[selected, :, ::-1]])
        cell_gradients = cell_gradients[selected]
        cell_gradients = np.concatenate([cell_gradients, mirror_orientation_maps(cell_gradients)])
        # Relight half of the faces, so that an unseen illumination is not detected as occlusion.
        images[::2] = _apply_random_illumination(images[::2])
        features = compute_cell_features(apply_gamma_correction(images), cell_gradients)

        channel_count = features.shape[2]
        all_cells = features.reshape(-1, channel_count)
        covariance = np.cov(all_cells.T) + _COVARIANCE_JITTER * np.eye(channel_count)
        self._feature_mean = all_cells.mean(axis=0)
        self._feature_whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T.astype(np.float32)

        _, height, width = images.shape
        self._grid_shape = (height // CELL_SIZE_PIXELS, width // CELL_SIZE_PIXELS)
        self._feature_model = CellFactorModel(
            self._whiten_features(features), _FEATURE_FACTOR_COUNT, _FEATURE_SHRINKAGE
        )
        self._pixel_model = CellFactorModel(
            split_into_cells(images, self._grid_shape), _PIXEL_FACTOR_COUNT, _PIXEL_SHRINKAGE
        )

    def estimate_probabilities(self, levels: np.ndarray, cell_gradients: np.ndarray) -> np.ndarray:
        """Estimate the probability that each cell is occluded.

        Each iteration fits the face model to the visible cells and a Gaussian to the occluded
        cells, and updates the probabilities from the likelihood ratio of the two.

        Args:
            levels: Preprocessed, gamma-corrected faces, shape (n, h, w).
            cell_gradients: Their `compute_cell_gradients`.

        Returns:
            Probabilities, shape (n, n_cells). They are all 0 for a face that is not occluded.
        """
        features = self._whiten_features(compute_cell_features(levels, cell_gradients))
        probabilities = np.zeros(features.shape[:2], np.float32)
        indices = np.arange(len(features))
        for min_fraction in _MIN_OCCLUDED_FRACTIONS:
            updated = self._update_probabilities(features[indices], probabilities[indices])
            is_occluded = (updated > 0.5).mean(axis=1) > min_fraction
            probabilities[indices] = updated * is_occluded[:, None]
            indices = indices[is_occluded]
            if not len(indices):
                break
        return probabilities

    def _update_probabilities(self, features: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        residuals = features - self._feature_model.reconstruct(features, 1 - probabilities)
        llr = _compute_occluder_log_density(features, probabilities)
        llr -= self._feature_model.compute_log_density(residuals)
        llr_maps = llr.clip(-_MAX_ABS_LLR, _MAX_ABS_LLR).reshape(-1, *self._grid_shape)
        llr = apply_gaussian_pooling(llr_maps, _LLR_SMOOTHING_SIGMA_CELLS).reshape(llr.shape)
        return expit(_SIGMOID_SLOPE * (llr - _OCCLUSION_LLR_THRESHOLD))

    def compute_masks(self, probabilities: np.ndarray) -> np.ndarray:
        """Convert cell probabilities (n, n_cells) to soft pixel masks (n, h, w) from 0 to 1."""
        row_count, column_count = self._grid_shape
        image_shape = (row_count * CELL_SIZE_PIXELS, column_count * CELL_SIZE_PIXELS)
        pixel_probabilities = np.stack(
            [
                resize_image(cell_map, image_shape, interpolation="linear")
                for cell_map in probabilities.reshape(-1, *self._grid_shape)
            ]
        )
        binary_masks = (pixel_probabilities > _MIN_MASKED_PROBABILITY).astype(np.float32)
        return apply_gaussian_pooling(binary_masks, _MASK_SMOOTHING_SIGMA_PIXELS)

    def reconstruct_faces(self, images: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """Reconstruct whole faces from their visible cells.

        Args:
            images: Preprocessed faces, shape (n, h, w).
            probabilities: Their `estimate_probabilities`.

        Returns:
            Faces with grey levels from 0 to 255, shape (n, h, w).
        """
        cell_weights = (probabilities < _MAX_VISIBLE_PROBABILITY).astype(np.float32)
        cells = split_into_cells(images, self._grid_shape)
        reconstructed_cells = self._pixel_model.reconstruct(cells, cell_weights)
        return merge_cells(reconstructed_cells, self._grid_shape).clip(0, 255)

    def _whiten_features(self, features: np.ndarray) -> np.ndarray:
        """Transform cell features so that the training cells have mean 0 and covariance I."""
        return (features - self._feature_mean) @ self._feature_whitening


def _apply_random_illumination(images: np.ndarray) -> np.ndarray:
    """Multiply each image by a seeded random gain that is log-linear in x and y."""
    image_count, height, width = images.shape
    offset, slope_x, slope_y = np.random.default_rng(0).uniform(-1, 1, (3, image_count, 1, 1))
    x = np.linspace(-1, 1, width)
    y = np.linspace(-1, 1, height)[:, None]
    uniform_log_gain = _MAX_LOG_GAIN_DEVIATION * offset + _MEAN_LOG_GAIN
    log_gain = uniform_log_gain + _MAX_LOG_GAIN_SLOPE * (slope_x * x + slope_y * y)
    return images * np.exp(log_gain, dtype=np.float32)


def _compute_occluder_log_density(features: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Evaluate each cell under a diagonal Gaussian fitted to the occluded cells of its image.

    Args:
        features: Whitened cell features, shape (n, n_cells, n_channels).
        probabilities: The current occlusion probabilities, shape (n, n_cells).

    Returns:
        Log densities without the constant term in 2π, shape (n, n_cells).
    """
    squared_features = features**2
    weights = probabilities[:, None]
    total_weight = weights.sum(axis=2, keepdims=True) + _OCCLUDER_PRIOR_CELLS
    mean = weights @ features / total_weight
    sum_of_squares = weights @ squared_features + _OCCLUDER_PRIOR_CELLS * VARIANCE_INFLATION
    variance = sum_of_squares / total_weight - mean**2
    cell_terms = features @ (mean / variance).mT - squared_features @ (0.5 / variance).mT
    image_terms = 0.5 * (mean**2 / variance + np.log(variance)).sum(axis=2)
    return cell_terms[..., 0] - image_terms
