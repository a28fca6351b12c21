"""Effects that draw an accessory on each face: sunglasses and a mortarboard.

All geometry is in the face coordinates that `primitives` defines.
"""

import cv2
import numpy as np

from prlib.vision.detection.detections import Detections
from prlib.vision.effects.primitives import (
    OUTLINE_VERTEX_COUNT,
    FaceTransform,
    create_superellipse,
    draw_polyline,
    fill_polygon,
    iter_face_regions,
    iter_face_transforms,
)

_GLASSES_OUTLINE = create_superellipse((0, -0.1), (0.5, 0.2), exponent=8)
_BRIDGE = ((-0.04, -0.13), (0, -0.145), (0.04, -0.13))
_RIM_COLOUR = (30, 24, 22)
_RIM_WIDTH = 0.028
_LENS_COLOUR = (90, 45, 25)
_LENS_OPACITY = 0.65
_HIGHLIGHT_COLOUR = (255, 240, 230)
_HIGHLIGHT_VERTEX_INDICES = [34, 42]
"""A chord across the upper left of the lens."""

_BROW_ARC = create_superellipse((0, -0.33), (0.46, 0.1))[OUTLINE_VERTEX_COUNT // 2 :]
_CAP = np.array([*_BROW_ARC, (0.43, -0.7), (-0.43, -0.7)])
_BOARD = np.array([(-0.76, -0.74), (0, -0.94), (0.76, -0.74), (0, -0.56)])
_BOARD_EDGE = np.add(_BOARD, (0, 0.025))
_CORD = ((0, -0.75), (0.52, -0.68), (0.53, -0.42))
_TASSEL = ((0.51, -0.45), (0.55, -0.45), (0.58, -0.25), (0.48, -0.25))
_BUTTON = create_superellipse((0, -0.75), (0.045, 0.025))
_CAP_COLOUR = (52, 36, 30)
_BOARD_COLOUR = (84, 58, 46)
_BOARD_EDGE_COLOUR = (30, 20, 16)
_TASSEL_COLOUR = (40, 190, 245)


def draw_glasses(image: np.ndarray, faces: Detections) -> None:
    """Draw sunglasses on each face in the BGR `image`, in place."""
    for region, transform in iter_face_regions(image, faces, _GLASSES_OUTLINE):
        _draw_lens_and_temple(region, transform, x_sign=-1)
        _draw_lens_and_temple(region, transform, x_sign=1)
        draw_polyline(region, transform, _BRIDGE, _RIM_COLOUR, _RIM_WIDTH)


def draw_hat(image: np.ndarray, faces: Detections) -> None:
    """Draw a mortarboard on each head in the BGR `image`, in place."""
    for transform in iter_face_transforms(faces):
        fill_polygon(image, transform, _CAP, _CAP_COLOUR)
        fill_polygon(image, transform, _BOARD_EDGE, _BOARD_EDGE_COLOUR)
        fill_polygon(image, transform, _BOARD, _BOARD_COLOUR)
        draw_polyline(image, transform, _CORD, _TASSEL_COLOUR, width=0.018)
        fill_polygon(image, transform, _TASSEL, _TASSEL_COLOUR)
        fill_polygon(image, transform, _BUTTON, _TASSEL_COLOUR)


def _draw_lens_and_temple(region: np.ndarray, transform: FaceTransform, x_sign: int) -> None:
    """Draw the left (`x_sign` = -1) or right (+1) half of the glasses."""
    lens = create_superellipse((0.2 * x_sign, -0.1), (0.16, 0.125), exponent=2.8)
    highlight = np.add(lens[_HIGHLIGHT_VERTEX_INDICES], (0.05, 0.04))
    temple = [(0.36 * x_sign, -0.14), (0.45 * x_sign, -0.16)]

    overlay = region.copy()
    fill_polygon(overlay, transform, lens, _LENS_COLOUR)
    draw_polyline(overlay, transform, highlight, _HIGHLIGHT_COLOUR, width=0.02)
    cv2.addWeighted(region, 1 - _LENS_OPACITY, overlay, _LENS_OPACITY, 0, dst=region)
    draw_polyline(region, transform, [*lens, lens[0]], _RIM_COLOUR, _RIM_WIDTH)
    draw_polyline(region, transform, temple, _RIM_COLOUR, _RIM_WIDTH)
