"""The face swap effect."""

import cv2
import numpy as np

from prlib.imaging import downscale_image, resize_image
from prlib.vision.detection.detections import Detections
from prlib.vision.effects.primitives import (
    blend_overlay,
    create_feathered_mask,
    create_superellipse,
    iter_face_regions,
    iter_face_transforms,
)

_INNER_FACE_OUTLINE = create_superellipse((0, 0.09), (0.33, 0.39), exponent=2.6)
_REGION_OUTLINE = 1.1 * _INNER_FACE_OUTLINE
_SHADING_MAX_SIDE_PIXELS = 24
_SHADING_OFFSET = 4
"""Keeps the ratio of two shading maps finite in black regions."""
_MIN_GAIN = 0.2
_MAX_GAIN = 5


def swap_faces(image: np.ndarray, faces: Detections) -> None:
    """Replace each face with that of the next track ID, cyclically, keeping its colour and shading.

    Args:
        image: The BGR image to modify.
        faces: The faces in `image`. With fewer than two, nothing changes.
    """
    if len(faces) < 2:
        return
    faces = faces[np.argsort(faces.ids)]
    source_image = image.copy()
    source_transforms = np.roll(list(iter_face_transforms(faces)), -1, axis=0)
    for index, source_transform in enumerate(source_transforms):
        source_to_face = np.linalg.inv(np.vstack([source_transform, (0, 0, 1)]))
        for region, transform in iter_face_regions(image, faces[[index]], _REGION_OUTLINE):
            height, width = region.shape[:2]
            warped_face = cv2.warpAffine(
                source_image,
                transform @ source_to_face,
                (width, height),
                borderMode=cv2.BORDER_REFLECT,
            )
            alpha = create_feathered_mask(
                region, transform, _INNER_FACE_OUTLINE, feather_width=0.14
            )
            blend_overlay(region, _match_shading(warped_face, reference=region), alpha)


def _match_shading(image: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Scale each channel of `image` so that its low frequencies equal those of `reference`."""
    gain = np.clip(_estimate_shading(reference) / _estimate_shading(image), _MIN_GAIN, _MAX_GAIN)
    gain = resize_image(gain, image.shape[:2], interpolation="cubic")
    return cv2.multiply(image, gain, dtype=cv2.CV_8U)


def _estimate_shading(image: np.ndarray) -> np.ndarray:
    small = downscale_image(image, _SHADING_MAX_SIDE_PIXELS, interpolation="area")
    return cv2.GaussianBlur(small.astype(np.float32) + _SHADING_OFFSET, (0, 0), sigmaX=2.5)
