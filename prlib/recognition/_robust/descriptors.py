"""The two descriptors on which `RobustLDA` fits its discriminant."""

import numpy as np
from sklearn.utils import gen_batches

from prlib.recognition._robust.alignment import FaceAligner
from prlib.recognition.gradients import mirror_orientation_maps, pool_to_grid
from prlib.recognition.moments import GradientMoments

BATCH_SIZE = 16
"""The orientation maps of this many faces fit in the CPU cache."""

# Inpainted pixels are estimates, so their features get this weight, and the mean's get the rest.
_INPAINTED_WEIGHT = 0.1
_REGION_MASK_SIGMA_PIXELS = 5.0
_CELL_MASK_SIGMA_PIXELS = 2.0
_NORM_EPSILON = 1e-12


class FaceDescriber:
    """Describe a face by the gradient moments of its aligned image, and by its cell gradients.

    The moments tolerate pose and expression. The cell gradients keep the exact position of each
    edge, which is what remains of a face under strong illumination changes. Both are summed over
    the face and its mirror image, and centred on the training mean.

    Call `fit_descriptors` first.
    """

    def fit_descriptors(self, levels: np.ndarray, cell_gradients: np.ndarray) -> list[np.ndarray]:
        """Learn the alignment, the whitening and the means, and describe the training faces.

        Args:
            levels: Preprocessed, gamma-corrected faces, shape (n, h, w).
            cell_gradients: Their `compute_cell_gradients`.

        Returns:
            The moments and the cell gradients, each as `float32` rows.
        """
        self._aligner = FaceAligner(cell_gradients)
        aligned = self._aligner.align_faces(levels, cell_gradients)
        self._moments = GradientMoments(aligned)
        moments = np.concatenate(
            [
                self._moments.compute_descriptors(aligned[batch])
                for batch in gen_batches(len(levels), BATCH_SIZE)
            ]
        )
        gradients = _normalise_gradients(cell_gradients)
        self._moment_mean = moments.mean(axis=0)
        mean = gradients.mean(axis=0, keepdims=True)
        self._gradient_mean = (mean + mirror_orientation_maps(mean)) / 2
        moments -= self._moment_mean
        return [
            moments.reshape(len(levels), -1),
            _add_mirror_cells(gradients - self._gradient_mean),
        ]

    def compute_moment_rows(
        self, levels: np.ndarray, cell_gradients: np.ndarray, masks: np.ndarray
    ) -> np.ndarray:
        """Compute the probes' moments, and shrink those of inpainted regions towards the mean.

        Args:
            levels: As for `fit_descriptors`.
            cell_gradients: As for `fit_descriptors`.
            masks: The inpainted fraction of each pixel, shape (n, h, w).

        Returns:
            Rows like the first result of `fit_descriptors`.
        """
        weights = _compute_weights(masks, _REGION_MASK_SIGMA_PIXELS, self._moments.grid_shape)
        aligned = self._aligner.align_faces(levels, cell_gradients)
        moments = self._moments.compute_descriptors(aligned, weights)
        mean_weights = (weights + weights[..., ::-1])[..., : moments.shape[2]] / 2
        moments -= mean_weights[..., None] * self._moment_mean
        return moments.reshape(len(levels), -1)

    def compute_gradient_rows(self, cell_gradients: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """As `compute_moment_rows`, for the second result of `fit_descriptors`."""
        weights = _compute_weights(masks, _CELL_MASK_SIGMA_PIXELS, cell_gradients.shape[2:])
        gradients = _normalise_gradients(cell_gradients) - self._gradient_mean
        return _add_mirror_cells(gradients * weights[:, None])


def _compute_weights(masks: np.ndarray, sigma: float, grid_shape: tuple[int, int]) -> np.ndarray:
    return 1 - (1 - _INPAINTED_WEIGHT) * pool_to_grid(masks, sigma, grid_shape)


def _normalise_gradients(cell_gradients: np.ndarray) -> np.ndarray:
    squared_norms = np.square(cell_gradients).sum(axis=(1, 2, 3), keepdims=True)
    return cell_gradients / np.sqrt(squared_norms + _NORM_EPSILON)


def _add_mirror_cells(maps: np.ndarray) -> np.ndarray:
    """Add orientation maps to their mirror images, and return the left halves as rows."""
    sums = maps + mirror_orientation_maps(maps)
    return sums[..., : (maps.shape[3] + 1) // 2].reshape(len(maps), -1)
