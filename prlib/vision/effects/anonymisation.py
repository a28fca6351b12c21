"""Effects that make faces unrecognisable: blur and pixelation."""

import cv2
import numpy as np

from prlib.imaging import downscale_image, resize_image
from prlib.vision.detection.detections import Detections
from prlib.vision.effects.primitives import (
    HEAD_OUTLINE,
    FaceTransform,
    blend_overlay,
    create_feathered_mask,
    get_face_width,
    iter_face_regions,
)

SAMPLES_PER_HEAD_WIDTH = 7
"""The resolution of an anonymised head, regardless of its size in pixels."""


def blur_faces(image: np.ndarray, faces: Detections) -> None:
    """Blur each head in the BGR `image`, in place."""
    for region, transform in iter_face_regions(image, faces, HEAD_OUTLINE):
        alpha = create_feathered_mask(region, transform, HEAD_OUTLINE, feather_width=0.06)
        blurred_region = blur_image(region, _compute_sample_count(region, transform))
        blend_overlay(region, blurred_region, alpha)


def pixelate_faces(image: np.ndarray, faces: Detections) -> None:
    """Pixelate the bounding box of each head in the BGR `image`, in place."""
    for region, transform in iter_face_regions(image, faces, HEAD_OUTLINE):
        sample_count = _compute_sample_count(region, transform)
        samples = downscale_image(region, sample_count, interpolation="area")
        region[:] = resize_image(samples, region.shape[:2], interpolation="nearest")


def blur_image(image: np.ndarray, sample_count: int = SAMPLES_PER_HEAD_WIDTH) -> np.ndarray:
    """Blur a whole image by downsampling and upsampling it.

    Args:
        image: A grey or BGR image.
        sample_count: The resolution that remains along the longer side.

    Returns:
        A new image of the same shape.
    """
    samples = downscale_image(image, sample_count, interpolation="area")
    smoothed_samples = cv2.GaussianBlur(samples, (3, 3), sigmaX=0.6)
    return resize_image(smoothed_samples, image.shape[:2], interpolation="cubic")


def _compute_sample_count(region: np.ndarray, transform: FaceTransform) -> int:
    """Return the samples along `region`, so that a clipped head gets no higher resolution."""
    head_width = np.ptp(HEAD_OUTLINE[:, 0]) * get_face_width(transform)
    return max(1, round(SAMPLES_PER_HEAD_WIDTH * max(region.shape[:2]) / head_width))
