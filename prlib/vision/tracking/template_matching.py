"""Occlusion-robust matching and updating of face templates.

A template is a texture of shape (32, 32), as returned by `extract_texture`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from prlib.vision.detection.pose import Pose
from prlib.vision.detection.pyramid import ImagePyramid
from prlib.vision.detection.texture import (
    FACE_WEIGHTS,
    TEXTURE_SIZE_PIXELS,
    compute_alignment_step,
    compute_local_correlation,
    extract_texture,
)

SEARCH_RADIUS_PIXELS = 24
"""Maximum displacement along each axis, in texture pixels."""
DISPLACEMENT_PENALTY = 0.3
"""Subtracted from the correlation score per face size of distance from the predicted pose."""
ALIGNMENT_ITERATION_COUNT = 2
"""Lucas-Kanade iterations after the correlation search."""
MAX_UNCHECKED_DISPLACEMENT = 0.1
"""A match further away than this, in face sizes, is compared with one at the predicted pose."""
MIN_UNOCCLUDED_CORRELATION = 0.85
"""A local correlation that two views of the same region reach, and unrelated ones rarely do."""


def _create_displacement_penalties() -> np.ndarray:
    side = 2 * SEARCH_RADIUS_PIXELS + 1
    dy, dx = np.indices((side, side)) - SEARCH_RADIUS_PIXELS
    return DISPLACEMENT_PENALTY * (np.hypot(dy, dx).astype(np.float32) / TEXTURE_SIZE_PIXELS)


_DISPLACEMENT_PENALTIES = _create_displacement_penalties()


class TemplateMatch(NamedTuple):
    """The result of a template search.

    Attributes:
        similarity: Similarity of `texture` to the template, in [0, 1].
        pose: The aligned pose.
        texture: The texture at `pose`, shape (32, 32).
    """

    similarity: float
    pose: Pose
    texture: np.ndarray


def compute_similarity(template: np.ndarray, texture: np.ndarray) -> float:
    """Measure the fraction of the face in which two textures are strongly correlated.

    Args:
        template: Reference texture.
        texture: Observed texture.

    Returns:
        The mean over the face of the fourth power of the local correlation, in [0, 1].
    """
    correlation = compute_local_correlation(template, texture)
    return float(np.vdot(FACE_WEIGHTS, np.square(correlation**2)))


def compute_unoccluded_fraction(template: np.ndarray, texture: np.ndarray) -> float:
    """Measure the fraction of the face that is unchanged.

    Partial occlusion leaves some regions unchanged, whereas out-of-plane rotation leaves none.

    Args:
        template: Reference texture.
        texture: Observed texture.

    Returns:
        The fraction in [0, 1] whose local correlation exceeds `MIN_UNOCCLUDED_CORRELATION`.
    """
    is_unoccluded = compute_local_correlation(template, texture) > MIN_UNOCCLUDED_CORRELATION
    return float(FACE_WEIGHTS[is_unoccluded].sum())


def blend_template(template: np.ndarray, texture: np.ndarray, learning_rate: float) -> np.ndarray:
    """Update a template only where it correlates with a texture, which excludes occluders.

    Args:
        template: Reference texture. It is not modified.
        texture: Observed texture.
        learning_rate: Weight of `texture` where the local correlation is 0.8 or more. The weight
            falls linearly to 0 at a correlation of 0.4.

    Returns:
        The updated template.
    """
    pixel_weights = np.clip(2.5 * compute_local_correlation(template, texture) - 1, 0, 1)
    return template + learning_rate * pixel_weights * (texture - template)


def match_template(
    pyramid: ImagePyramid,
    template: np.ndarray,
    predicted_pose: Pose,
    occluders: Sequence[Pose] = (),
) -> TemplateMatch:
    """Locate a template by cross-correlation, and refine the pose by Lucas-Kanade alignment.

    Args:
        pyramid: The frame to search.
        template: The texture to locate.
        predicted_pose: Centre, scale and rotation of the search region.
        occluders: Faces in front of this one, whose pixels are ignored.

    Returns:
        The best match, however low its similarity.
    """
    search_region = _mask_occluders(
        extract_texture(pyramid, predicted_pose, SEARCH_RADIUS_PIXELS), predicted_pose, occluders
    )

    def refine_match(left: int, top: int) -> TemplateMatch:
        pose = predicted_pose.apply_offset(
            (left - SEARCH_RADIUS_PIXELS) / TEXTURE_SIZE_PIXELS,
            (top - SEARCH_RADIUS_PIXELS) / TEXTURE_SIZE_PIXELS,
        )
        texture = search_region[top : top + TEXTURE_SIZE_PIXELS, left : left + TEXTURE_SIZE_PIXELS]
        for _ in range(ALIGNMENT_ITERATION_COUNT):
            pose = pose.apply_offset(*compute_alignment_step(template, texture))
            texture = _mask_occluders(extract_texture(pyramid, pose), pose, occluders)
        return TemplateMatch(compute_similarity(template, texture), pose, texture)

    correlations = cv2.matchTemplate(search_region, template * FACE_WEIGHTS, cv2.TM_CCORR)
    _, _, _, peak_location = cv2.minMaxLoc(correlations - _DISPLACEMENT_PENALTIES)
    peak_match = refine_match(*peak_location)
    if peak_match.pose.compute_distance(predicted_pose) > MAX_UNCHECKED_DISPLACEMENT:
        # An occluder's edges can score higher than the small visible part of a stationary face.
        centre_match = refine_match(SEARCH_RADIUS_PIXELS, SEARCH_RADIUS_PIXELS)
        return max(peak_match, centre_match, key=lambda match: match.similarity)
    return peak_match


def _mask_occluders(texture: np.ndarray, pose: Pose, occluders: Sequence[Pose]) -> np.ndarray:
    """Return the texture extracted at `pose`, with each occluder's inscribed circle set to 0."""
    half_size = len(texture) / 2
    for occluder in occluders:
        image_offset = complex(occluder.x - pose.x, occluder.y - pose.y)
        texture_offset = image_offset / pose.x_axis * TEXTURE_SIZE_PIXELS
        centre = (round(texture_offset.real + half_size), round(texture_offset.imag + half_size))
        radius = round(0.5 * TEXTURE_SIZE_PIXELS * occluder.size / pose.size)
        texture = cv2.circle(texture.copy(), centre, radius, 0, cv2.FILLED)
    return texture
