"""Bounding boxes, their labels and the frame caption."""

from collections.abc import Sequence

import cv2
import numpy as np

from prlib.imaging import convert_hex_to_bgr
from prlib.palette import COLOURS
from prlib.vision.detection.detections import Detections
from prlib.vision.effects.labels import (
    MIN_FONT_SIZE_PIXELS,
    Label,
    compute_font_size,
    place_labels,
    render_label_mask,
)
from prlib.vision.effects.primitives import Colour

_CAPTION_BACKGROUND: Colour = (40, 32, 26)
_IMAGE_TO_CAPTION_FONT_RATIO = 42
_FONT_TO_LINE_WIDTH_RATIO = 10


def get_track_colour(track_id: int) -> str:
    """Return the hexadecimal colour of the 1-based `track_id`, cycling through the palette."""
    return COLOURS[(track_id - 1) % len(COLOURS)]


def draw_boxes(image: np.ndarray, faces: Detections, labels: Sequence[Label]) -> None:
    """Draw each face's rotated box in its track's colour, with a label that scales with it.

    Args:
        image: The BGR image to modify.
        faces: The faces in `image`.
        labels: One label per face.
    """
    colours = [convert_hex_to_bgr(get_track_colour(track_id)) for track_id in faces.ids]
    font_sizes = [compute_font_size(width, image.shape) for width in faces.boxes[:, 2]]
    face_bounds = np.empty((len(faces), 4), int)
    for index, (box, centre) in enumerate(zip(faces.boxes, faces.centres, strict=True)):
        corners = cv2.boxPoints((centre.tolist(), box[2:].tolist(), faces.angles[index]))
        corners = corners.round().astype(np.int32)
        thickness = round(font_sizes[index] / _FONT_TO_LINE_WIDTH_RATIO)
        cv2.polylines(image, [corners], True, colours[index], thickness, cv2.LINE_AA)
        face_bounds[index] = *(corners.min(axis=0) - thickness // 2), *corners.max(axis=0)
    for face_index, mask, left, top in place_labels(labels, face_bounds, font_sizes, image.shape):
        _draw_text(image[top:, left:], mask, colours[face_index])


def draw_caption(image: np.ndarray, text: str) -> None:
    """Draw one line of `text` in the top-left corner of the BGR `image`, in place."""
    font_size = max(
        round(max(image.shape[:2]) / _IMAGE_TO_CAPTION_FONT_RATIO), MIN_FONT_SIZE_PIXELS
    )
    margin = min(font_size, *image.shape[:2]) // 2
    region = image[margin:, margin:]
    _draw_text(region, render_label_mask(text, font_size, region.shape), _CAPTION_BACKGROUND)


def _draw_text(region: np.ndarray, mask: np.ndarray, background: Colour) -> None:
    """Draw white text on a filled rectangle in the top-left corner of `region`."""
    height, width = mask.shape
    fill = np.array(background, np.float32)
    region[:height, :width] = fill + mask[..., None] / np.float32(255) * (255 - fill)
