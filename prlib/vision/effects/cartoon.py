"""The cartoon effect: enlarged eyes, posterised colours and dark edges."""

import cv2
import numpy as np

from prlib.imaging import downscale_image, resize_image
from prlib.vision.detection.detections import Detections
from prlib.vision.effects.primitives import (
    HEAD_OUTLINE,
    blend_overlay,
    create_feathered_mask,
    get_face_width,
    iter_face_regions,
    transform_points,
)

_EYE_CENTRES = ((-0.19, -0.11), (0.19, -0.11))
_EYE_RADIUS_FACE_WIDTHS = 0.19
_MASK_OUTLINE = 0.88 * HEAD_OUTLINE

_COLOUR_LAYER_MAX_SIDE_PIXELS = 128
_LUMA_STEP = 36
_CHROMA_GAIN = 1.3

_EDGE_LAYER_MAX_SIDE_PIXELS = 320
_EDGE_INTENSITY_OFFSET = 24
"""Added before the ratio of intensities is taken, so that noise in shadows gives no edges."""
_EDGE_RAMP_START = 0.925
_EDGE_RAMP_WIDTH = 0.06
_MIN_EDGE_GAIN = 0.2


def _create_posterisation_table() -> np.ndarray:
    """Return a YCrCb lookup table with luma steps, which are smooth so that they do not flicker."""
    levels = np.arange(256)
    luma = levels - _LUMA_STEP / (2 * np.pi) * np.sin(2 * np.pi * levels / _LUMA_STEP)
    chroma = 128 + _CHROMA_GAIN * (levels - 128)
    return np.dstack([luma, chroma, chroma]).clip(0, 255).astype(np.uint8)


_POSTERISATION_TABLE = _create_posterisation_table()


def cartoonise_faces(image: np.ndarray, faces: Detections) -> None:
    """Apply the cartoon effect to each head in the BGR `image`, in place."""
    for region, transform in iter_face_regions(image, faces, HEAD_OUTLINE):
        eye_radius = _EYE_RADIUS_FACE_WIDTHS * get_face_width(transform)
        for eye_centre in transform_points(transform, _EYE_CENTRES):
            _magnify_disc(region, eye_centre, eye_radius)
        cartoon = cv2.multiply(_posterise_colours(region), _draw_edge_layer(region), scale=1 / 255)
        alpha = create_feathered_mask(region, transform, _MASK_OUTLINE, feather_width=0.25)
        blend_overlay(region, cartoon, alpha)


def _posterise_colours(region: np.ndarray) -> np.ndarray:
    small = downscale_image(region, _COLOUR_LAYER_MAX_SIDE_PIXELS, interpolation="area")
    smoothed = cv2.bilateralFilter(small, d=5, sigmaColor=50, sigmaSpace=5)
    smoothed = cv2.medianBlur(smoothed, ksize=3)
    ycrcb = cv2.cvtColor(smoothed, cv2.COLOR_BGR2YCrCb)
    ycrcb = resize_image(ycrcb, region.shape[:2], interpolation="linear")
    return cv2.cvtColor(cv2.LUT(ycrcb, _POSTERISATION_TABLE), cv2.COLOR_YCrCb2BGR)


def _draw_edge_layer(region: np.ndarray) -> np.ndarray:
    """Return a white BGR image that is dark where `region` is darker than its neighbourhood."""
    small = downscale_image(region, _EDGE_LAYER_MAX_SIDE_PIXELS, interpolation="area")
    grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY).astype(np.float32) + _EDGE_INTENSITY_OFFSET
    sigma = max(0.6, max(grey.shape) / 220)
    ratio = cv2.GaussianBlur(grey, (0, 0), sigma) / cv2.GaussianBlur(grey, (0, 0), 2 * sigma)
    gain = np.clip((ratio - _EDGE_RAMP_START) / _EDGE_RAMP_WIDTH, _MIN_EDGE_GAIN, 1)
    edges = resize_image((255 * gain).astype(np.uint8), region.shape[:2], interpolation="linear")
    return cv2.cvtColor(edges, cv2.COLOR_GRAY2BGR)


def _magnify_disc(image: np.ndarray, centre: np.ndarray, radius: float) -> None:
    """Magnify `image` in place, by a factor of 1.5 at `centre` that falls to 1 at `radius`."""
    height, width = image.shape[:2]
    bounds = np.clip([centre - radius, centre + radius + 1], 0, (width, height)).astype(int)
    (left, top), (right, bottom) = bounds
    if left >= right or top >= bottom:
        return
    centre_x, centre_y = centre
    dx, dy = np.meshgrid(np.arange(left, right) - centre_x, np.arange(top, bottom) - centre_y)
    falloff = np.maximum(0, 1 - (dx**2 + dy**2) / radius**2) ** 2
    radial_scale = 1 - falloff / 3
    source_x = (centre_x - left + radial_scale * dx).astype(np.float32)
    source_y = (centre_y - top + radial_scale * dy).astype(np.float32)
    disc = image[top:bottom, left:right]
    disc[:] = cv2.remap(disc, source_x, source_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
