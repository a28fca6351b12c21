"""Separation of the face in a chip from its background."""

import cv2
import numpy as np

from prlib.imaging import resize_image

# The superellipse that bounds the face, in units of the chip's side.
_FACE_RADIUS_X = 0.307
_FACE_RADIUS_Y = 0.373
_FACE_EXPONENT = 2.5
_FEATHER_WIDTH = 0.15
"""The width of the mask's edge, in units of the radius."""

_FLAT_WINDOW = np.ones((5, 5), np.uint8)
_MAX_FLAT_RANGE_GREY_LEVELS = 2
_MIN_BORDER_CONTACT_PIXELS = 48
_EDGE_NEIGHBOURHOOD = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (21, 21))
"""Extends a plain background over the gradients that its own edge causes."""


def compute_foreground_mask(chip: np.ndarray, size: int) -> np.ndarray:
    """Weight each position of a chip by whether it belongs to the face.

    The mask excludes everything outside an oval. It also excludes a plain background that reaches
    into the oval, such as the border of a tightly cropped photo, whose corners would match those
    of any other photo.

    Args:
        chip: `uint8` of shape (96, 96).
        size: The side of the mask.

    Returns:
        `float32` weights from 0 to 1, shape (size, size).
    """
    y, x = np.abs((np.indices((size, size), np.float32) + 0.5) / size - 0.5)
    power_sum = (x / _FACE_RADIUS_X) ** _FACE_EXPONENT + (y / _FACE_RADIUS_Y) ** _FACE_EXPONENT
    oval = np.clip((1 - power_sum ** (1 / _FACE_EXPONENT)) / _FEATHER_WIDTH + 0.5, 0, 1)
    background = _find_plain_background(chip).astype(np.float32)
    return oval * (1 - resize_image(background, (size, size), interpolation="area"))


def _find_plain_background(chip: np.ndarray) -> np.ndarray:
    """Return 1 in and around each region of constant intensity that adjoins the chip's border."""
    local_range = cv2.morphologyEx(chip, cv2.MORPH_GRADIENT, _FLAT_WINDOW)
    is_flat = local_range <= _MAX_FLAT_RANGE_GREY_LEVELS
    label_count, components = cv2.connectedComponents(is_flat.astype(np.uint8), connectivity=4)
    labels = components.astype(np.intp)
    border_labels = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    is_background = np.bincount(border_labels, minlength=label_count) >= _MIN_BORDER_CONTACT_PIXELS
    is_background[0] = False  # The label of all pixels that are not flat.
    return cv2.dilate(is_background[labels].astype(np.uint8), _EDGE_NEIGHBOURHOOD)
