"""Alignment of faces to the mean training face, without landmarks."""

import cv2
import numpy as np

from prlib.recognition._robust.cells import CELL_SIZE_PIXELS
from prlib.recognition.gradients import mirror_orientation_maps

# Part of a face's difference from the mean is its own shape, which a full step would remove.
_STEP_FRACTION = 0.7
_DAMPING = 0.05
_DIAGONAL_JITTER = 1e-6


class FaceAligner:
    """One damped Gauss-Newton step of affine Lucas-Kanade alignment, on orientation maps.

    The template is fixed, so the step is a linear function of a face's cell gradients.

    Args:
        cell_gradients: `compute_cell_gradients` of the training faces, shape (n, 8, rows, columns).
    """

    def __init__(self, cell_gradients: np.ndarray) -> None:
        mean = cell_gradients.mean(axis=0, keepdims=True)
        self._template = (mean + mirror_orientation_maps(mean))[0] / 2
        slope_y, slope_x = np.gradient(self._template.astype(float), axis=(1, 2))
        y, x = (indices - indices.mean() for indices in np.indices(self._template.shape[1:]))
        # One row for each element of the 2×3 matrix that maps (x, y, 1) to a displacement.
        jacobian = np.stack(
            [(slope * term).ravel() for slope in (slope_x, slope_y) for term in (x, y, 1)]
        )
        hessian = jacobian @ jacobian.T
        hessian += np.diag(_DAMPING * np.diag(hessian) + _DIAGONAL_JITTER)
        self._regression = (-_STEP_FRACTION * np.linalg.solve(hessian, jacobian)).astype(np.float32)

    def align_faces(self, images: np.ndarray, cell_gradients: np.ndarray) -> np.ndarray:
        """Warp faces towards the template.

        Args:
            images: Faces, shape (n, h, w).
            cell_gradients: Their `compute_cell_gradients`.

        Returns:
            The warped faces, of the same shape.
        """
        image_count, height, width = images.shape
        residuals = (cell_gradients - self._template).reshape(image_count, -1)
        matrices = (residuals @ self._regression.T).reshape(-1, 2, 3).astype(float)
        centre = np.array([width - 1, height - 1]) / 2
        matrices[..., 2] = CELL_SIZE_PIXELS * matrices[..., 2] - matrices[..., :2] @ centre
        matrices += np.eye(2, 3)
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return np.stack(
            [
                cv2.warpAffine(
                    image, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE
                )
                for image, matrix in zip(images, matrices, strict=True)
            ]
        )
