"""Anonymisation of a still image in one call."""

import numpy as np
from numpy.typing import ArrayLike

from prlib.errors import InputError
from prlib.vision.detection.detector import FaceDetector
from prlib.vision.effects import ANONYMISING_EFFECTS, Effect
from prlib.vision.scene import Look, Scene


def anonymise_image(
    photo: np.ndarray,
    effect: Effect = "blur",
    *,
    added_boxes: ArrayLike = (),
    removed_boxes: ArrayLike = (),
) -> np.ndarray:
    """Hide every region of an image that may contain a face, as the camera page does.

    Args:
        photo: A grey or BGR `uint8` image. It is not modified.
        effect: "blur" or "pixelate".
        added_boxes: Further regions to hide, as rows of ``x, y, width, height`` in pixels.
        removed_boxes: Detected regions to leave unchanged, in the same form.

    Returns:
        A copy of the same shape.

    Raises:
        InputError: If `photo`, `effect` or a box is invalid.

    Examples:
        >>> from prlib.vision.sample import sample_photo
        >>> anonymise_image(sample_photo()).shape
        (384, 512, 3)
    """
    if not isinstance(effect, str) or effect not in ANONYMISING_EFFECTS:
        raise InputError("anonymisation.error.invalid_effect", value=repr(effect))
    scene = Scene(FaceDetector().detect(photo)).edit_regions(photo, added_boxes, removed_boxes)
    output = scene.draw(photo, Look(effect, boxes=False))
    return output if photo.ndim == output.ndim else output[..., 0].copy()
