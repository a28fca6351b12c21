"""Contrast-normalised face textures and their alignment, used by verification and tracking.

Alignment estimates a similarity transform with the Lucas-Kanade method. Each pixel is weighted by
its local correlation with the template, so that an occluder does not displace the estimate.

References:
    S. Baker and I. Matthews, "Lucas-Kanade 20 years on: a unifying framework", IJCV 56(3), 2004.
"""

import math
from functools import cache
from types import ModuleType
from typing import NamedTuple

import cv2
import numpy as np

from prlib.vision.detection.pose import Pose
from prlib.vision.detection.pyramid import ImagePyramid

TEXTURE_SIZE_PIXELS = 32
"""Side length of a face in a texture."""

# Added to the Hessian. It keeps the step small when most of the face is occluded.
_DAMPING_MATRIX = np.diag([2, 2, 1, 1]).astype(np.float32)


def _create_face_weights() -> np.ndarray:
    outer_radius = 0.56
    falloff_width = 0.15
    aspect_ratio = 1.1
    y, x = np.indices((TEXTURE_SIZE_PIXELS, TEXTURE_SIZE_PIXELS)) - (TEXTURE_SIZE_PIXELS - 1) / 2
    radii = np.hypot(x * aspect_ratio, y) / TEXTURE_SIZE_PIXELS
    weights = np.clip((outer_radius - radii) / falloff_width, 0, 1)
    return (weights / weights.sum()).astype(np.float32)


FACE_WEIGHTS = _create_face_weights()
"""A soft elliptical mask that excludes the background. Shape (32, 32), with a sum of 1."""
_ROOT_FACE_WEIGHTS = np.sqrt(FACE_WEIGHTS)


class AlignmentStep(NamedTuple):
    """A pose update, whose fields are the arguments of `Pose.apply_offset`."""

    dx: float
    dy: float
    scale: float
    rotation: float


def extract_texture(pyramid: ImagePyramid, pose: Pose, margin: int = 0) -> np.ndarray:
    """Extract a band-pass filtered patch with unit local contrast, which is robust to lighting.

    Args:
        pyramid: The source image.
        pose: The face region.
        margin: Additional texture pixels on each side of the face.

    Returns:
        ``float32`` texture, shape (32 + 2 * margin, 32 + 2 * margin).
    """
    kernels = _import_kernels()
    side = TEXTURE_SIZE_PIXELS + 2 * margin
    patch = pyramid.extract_patch(
        pose, TEXTURE_SIZE_PIXELS, side + 2 * kernels.FILTER_BORDER_PIXELS
    )
    texture = np.empty((side, side), np.float32)
    kernels.normalise_contrast(patch.astype(np.float32), texture)
    return texture


def compute_local_correlation(template: np.ndarray, texture: np.ndarray) -> np.ndarray:
    """Correlate two textures in the 9×9 neighbourhood of each pixel.

    Args:
        template: Reference texture, shape (32, 32).
        texture: Observed texture, shape (32, 32).

    Returns:
        Correlations in [0, 1], shape (32, 32). Negative values are clipped to 0.
    """
    correlation = np.empty(FACE_WEIGHTS.shape, np.float32)
    _import_kernels().correlate_locally(*_as_kernel_inputs(template, texture), correlation)
    return correlation


def compute_alignment_step(template: np.ndarray, texture: np.ndarray) -> AlignmentStep:
    """Compute one damped, weighted Gauss-Newton step.

    Args:
        template: Reference texture, shape (32, 32).
        texture: Texture at the current pose, shape (32, 32).

    Returns:
        The update of the current pose that reduces the difference from `template`.
    """
    weights = _ROOT_FACE_WEIGHTS * compute_local_correlation(template, texture)
    system = np.zeros((5, *FACE_WEIGHTS.shape), np.float32)
    _import_kernels().linearise_alignment(*_as_kernel_inputs(template, texture), weights, system)
    rows = system.reshape(5, -1)
    products = rows[:4] @ rows.T
    _, solution = cv2.solve(products[:, :4] + _DAMPING_MATRIX, products[:, 4:])
    dx, dy, log_scale, radians = solution.ravel().tolist()
    return AlignmentStep(dx, dy, math.exp(log_scale), math.degrees(radians))


def align_to_symmetry_axis(pyramid: ImagePyramid, pose: Pose, iteration_count: int = 4) -> Pose:
    """Shift and rotate a pose so that its vertical axis is the face's axis of symmetry.

    Args:
        pyramid: The source image.
        pose: Initial estimate.
        iteration_count: Number of iterations. Each applies half of the step that aligns the
            texture with its mirror image.

    Returns:
        The refined pose, with the same size.
    """
    for _ in range(iteration_count):
        texture = extract_texture(pyramid, pose)
        step = compute_alignment_step(texture[:, ::-1], texture)
        pose = pose.apply_offset(step.dx / 2, 0, rotation=step.rotation / 2)
    return pose


def _as_kernel_inputs(*textures: np.ndarray) -> list[np.ndarray]:
    """Check the shapes, and convert to the one memory layout for which the kernels are compiled."""
    return [
        np.ascontiguousarray(texture, np.float32).reshape(FACE_WEIGHTS.shape)
        for texture in textures
    ]


@cache
def _import_kernels() -> ModuleType:
    from prlib.vision.detection import texture_kernels  # Imported lazily, because it imports Numba.

    return texture_kernels
