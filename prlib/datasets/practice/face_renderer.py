"""Render a synthetic face.

Shapes are defined in the head coordinates of `face_parameters`. Each has a depth, which gives it
parallax when the head rotates. Changing any coefficient changes the practice set's digest.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from prlib.datasets.practice.face_parameters import (
    IMAGE_HEIGHT_PIXELS,
    IMAGE_WIDTH_PIXELS,
    CaptureConditions,
    FaceIdentity,
)

_SUPERSAMPLING_FACTOR = 2
_SUBPIXEL_BITS = 4  # OpenCV's drawing functions take fixed-point coordinates.
_BACKGROUND_LEVEL = 140
_HEAD_HALF_HEIGHT_PIXELS = 42
_LIGHT_RADIUS_X_PIXELS = 36
_LIGHT_RADIUS_Y_PIXELS = 50

# The unit circle. Its first half is the lower one, because y points down.
_CIRCLE_ANGLES = np.linspace(0, 2 * np.pi, 40)
_CIRCLE_X = np.cos(_CIRCLE_ANGLES)
_CIRCLE_Y = np.sin(_CIRCLE_ANGLES)
_UPPER_HALF_RIGHT_TO_LEFT = slice(None, 19, -1)
# A parabolic arc from (-1, 0) through (0, 1) to (1, 0).
_ARC_X = np.linspace(-1, 1, 15)
_ARC_Y = 1 - _ARC_X**2
_PIXEL_ROWS, _PIXEL_COLUMNS = np.ogrid[:IMAGE_HEIGHT_PIXELS, :IMAGE_WIDTH_PIXELS]


def render_face(identity: FaceIdentity, conditions: CaptureConditions) -> NDArray[np.uint8]:
    """Render one image of one person.

    Args:
        identity: The person's appearance.
        conditions: The pose, lighting and expression.

    Returns:
        A grey image, shape (112, 92).
    """
    canvas = _HeadCanvas(identity, conditions)
    _draw_body(canvas, identity, conditions)
    _draw_head(canvas, identity)
    for side in (-1, 1):
        _draw_eye(canvas, identity, conditions, side)
    _draw_nose(canvas, identity)
    _draw_mouth(canvas, identity, conditions)
    _draw_fringe(canvas, identity, conditions)
    image = canvas.downsample_pixels() * _compute_illumination(conditions)
    return np.minimum(image, 255).astype(np.uint8)


class _HeadCanvas:
    """A supersampled image that projects shapes from head coordinates and draws them."""

    def __init__(self, identity: FaceIdentity, conditions: CaptureConditions) -> None:
        factor = _SUPERSAMPLING_FACTOR
        shape = (IMAGE_HEIGHT_PIXELS * factor, IMAGE_WIDTH_PIXELS * factor)
        self._pixels = np.full(shape, _BACKGROUND_LEVEL, np.uint8)
        # For small angles, yaw and pitch shift each point in proportion to its depth.
        shear = np.array([[1, 0], [0, 1], [conditions.yaw, conditions.pitch]])
        half_size = [identity.half_width_pixels, _HEAD_HALF_HEIGHT_PIXELS]
        cos_roll = np.cos(conditions.roll)
        sin_roll = np.sin(conditions.roll)
        rotation = [[cos_roll, sin_roll], [-sin_roll, cos_roll]]
        self._projection = (shear * half_size) @ rotation * conditions.scale
        self._centre = np.array([conditions.centre_x, conditions.centre_y])

    def fill_polygon(
        self, x: np.ndarray, y: np.ndarray, *, depth: float | np.ndarray, intensity: float
    ) -> None:
        vertices = self._project_points(x, y, depth)
        cv2.fillPoly(self._pixels, [vertices], (255 * intensity,), shift=_SUBPIXEL_BITS)

    def fill_ellipse(
        self,
        centre: tuple[float, float],
        radii: tuple[float, float],
        *,
        depth: float,
        intensity: float,
    ) -> None:
        x = centre[0] + radii[0] * _CIRCLE_X
        y = centre[1] + radii[1] * _CIRCLE_Y
        self.fill_polygon(x, y, depth=depth, intensity=intensity)

    def draw_polyline(
        self, x: np.ndarray, y: np.ndarray, *, depth: float, intensity: float, thickness: float = 1
    ) -> None:
        cv2.polylines(
            self._pixels,
            [self._project_points(x, y, depth)],
            isClosed=False,
            color=(255 * intensity,),
            thickness=round(thickness * _SUPERSAMPLING_FACTOR),
            shift=_SUBPIXEL_BITS,
        )

    def downsample_pixels(self) -> np.ndarray:
        # Averaged in float64 and not by cv2.resize, so that every platform gets the same digest.
        factor = _SUPERSAMPLING_FACTOR
        image = np.zeros((IMAGE_HEIGHT_PIXELS, IMAGE_WIDTH_PIXELS))
        for row, column in np.ndindex(factor, factor):
            image += self._pixels[row::factor, column::factor] / factor**2
        return image

    def _project_points(
        self, x: np.ndarray, y: np.ndarray, depth: float | np.ndarray
    ) -> np.ndarray:
        points = np.empty((len(x), 3))
        points[:, 0] = x
        points[:, 1] = y
        points[:, 2] = depth
        image_points = points @ self._projection + self._centre
        return (image_points * (2**_SUBPIXEL_BITS * _SUPERSAMPLING_FACTOR)).astype(np.int32)


def _draw_body(canvas: _HeadCanvas, identity: FaceIdentity, conditions: CaptureConditions) -> None:
    """Draw what lies behind the head: long hair, the shoulders and the neck."""
    if identity.hair_length:
        lower_y = identity.hair_length * np.abs(_CIRCLE_Y) ** 0.4
        y = np.where(_CIRCLE_Y > 0, lower_y, _CIRCLE_Y) - 0.1
        hair_intensity = identity.hair_intensity * 0.85
        canvas.fill_polygon(1.2 * _CIRCLE_X, y, depth=-0.1, intensity=hair_intensity)
    canvas.fill_ellipse((0, 1.75), (1.6, 0.68), depth=-0.1, intensity=conditions.shirt_intensity)
    canvas.fill_ellipse((0, 0.9), (0.44, 0.42), depth=0, intensity=identity.skin_intensity * 0.8)


def _draw_head(canvas: _HeadCanvas, identity: FaceIdentity) -> None:
    """Draw the hair on the crown, the ears, the face outline and the beard."""
    canvas.fill_ellipse((0, -0.38), (1.1, 0.78), depth=-0.05, intensity=identity.hair_intensity)
    if not identity.hair_length:
        ear_intensity = identity.skin_intensity * 0.86
        for side in (-1, 1):
            ear_centre = (side * 0.99, 0.08)
            canvas.fill_ellipse(ear_centre, (0.14, 0.18), depth=-0.15, intensity=ear_intensity)
    jaw_weights = np.maximum(_CIRCLE_Y, 0) ** 2
    outline_x = _CIRCLE_X * (1 - identity.jaw_taper * jaw_weights)
    outline_depth = 0.35 * jaw_weights
    canvas.fill_polygon(
        outline_x, _CIRCLE_Y, depth=outline_depth, intensity=identity.skin_intensity
    )
    if identity.has_beard:
        is_chin = _CIRCLE_Y > 0.25
        upper_edge_y = 0.28 + 0.12 * np.sin(np.pi * np.abs(_ARC_X)) + 0.12 * _ARC_Y
        canvas.fill_polygon(
            np.r_[outline_x[is_chin], 0.85 * _ARC_X],
            np.r_[_CIRCLE_Y[is_chin] * 1.03, upper_edge_y],
            depth=np.r_[outline_depth[is_chin], 0.8 * _ARC_Y],
            intensity=0.55 * identity.hair_intensity + 0.35 * identity.skin_intensity,
        )


def _draw_eye(
    canvas: _HeadCanvas, identity: FaceIdentity, conditions: CaptureConditions, side: int
) -> None:
    """Draw the eye, eyebrow and spectacle lens on the left (`side` -1) or the right (1)."""
    centre_x = side * identity.eye_x
    half_width = identity.eye_half_width
    half_height = half_width * (0.5 + 0.12 * conditions.surprise - 0.1 * conditions.smile)
    lid_x = centre_x + half_width * _ARC_X
    upper_lid_y = -half_height * _ARC_Y
    lower_lid_y = 0.7 * half_height * _ARC_Y
    canvas.fill_polygon(
        np.r_[lid_x, lid_x[::-1]], np.r_[upper_lid_y, lower_lid_y], depth=0.7, intensity=0.95
    )
    iris_radii = (0.56 * half_width, 0.85 * half_height)
    iris_intensity = 0.6 * identity.hair_intensity
    canvas.fill_ellipse((centre_x, -0.012), iris_radii, depth=0.66, intensity=iris_intensity)
    highlight_centre = (centre_x + 0.03, -0.035)
    canvas.fill_ellipse(highlight_centre, (0.022, 0.017), depth=0.66, intensity=1)
    canvas.draw_polyline(lid_x, upper_lid_y, depth=0.7, intensity=0.1)

    eyebrow_x = centre_x + 1.1 * half_width * _ARC_X
    eyebrow_y = -0.18 - 0.06 * conditions.surprise - 0.05 * _ARC_Y + 0.012 * side * _ARC_X
    canvas.draw_polyline(
        eyebrow_x,
        eyebrow_y,
        depth=0.72,
        intensity=identity.hair_intensity,
        thickness=identity.eyebrow_thickness_pixels,
    )
    if identity.has_glasses:
        lens_x = centre_x + 0.3 * _CIRCLE_X
        canvas.draw_polyline(lens_x, 0.02 + 0.19 * _CIRCLE_Y, depth=0.8, intensity=0.14)
        bridge_x = (identity.eye_x - 0.3) * _ARC_X
        canvas.draw_polyline(bridge_x, -0.03 * _ARC_Y, depth=0.8, intensity=0.14)


def _draw_nose(canvas: _HeadCanvas, identity: FaceIdentity) -> None:
    tip_centre = (0, identity.nose_y - 0.06)
    tip_intensity = min(1, identity.skin_intensity * 1.05)
    canvas.fill_ellipse(tip_centre, (0.085, 0.1), depth=0.98, intensity=tip_intensity)
    base_y = identity.nose_y + 0.05 * _ARC_Y
    base_intensity = identity.skin_intensity * 0.68
    canvas.draw_polyline(0.13 * _ARC_X, base_y, depth=0.92, intensity=base_intensity)


def _draw_mouth(canvas: _HeadCanvas, identity: FaceIdentity, conditions: CaptureConditions) -> None:
    x = identity.mouth_half_width * (0.9 + 0.25 * conditions.smile) * _ARC_X
    upper_y = identity.nose_y + 0.25 + (0.02 + 0.05 * conditions.smile) * (_ARC_Y - 1)
    lower_y = upper_y + max(0, conditions.smile - 0.45) * 0.2 * _ARC_Y
    outline_x = np.r_[x, x[::-1]]
    lips_y = np.r_[upper_y - 0.03 * _ARC_Y, lower_y + 0.06 * _ARC_Y]
    teeth_y = np.r_[upper_y, lower_y]
    skin_intensity = identity.skin_intensity
    canvas.fill_polygon(outline_x, lips_y, depth=0.75, intensity=skin_intensity * 0.68)
    canvas.fill_polygon(outline_x, teeth_y, depth=0.75, intensity=0.96)
    canvas.draw_polyline(x, upper_y, depth=0.75, intensity=skin_intensity * 0.42, thickness=0.5)


def _draw_fringe(
    canvas: _HeadCanvas, identity: FaceIdentity, conditions: CaptureConditions
) -> None:
    """Draw the hair in front of the forehead, from the parting down to each temple."""
    parting_x = identity.parting_x + 0.5 * conditions.yaw
    angles = np.linspace(0, np.pi / 2, 10)
    cosines = np.cos(angles)
    edge_y = identity.hairline_y + (-0.02 - identity.hairline_y) * (1 - cosines) ** 1.3
    edge_y += 0.14 * np.sin(2 * angles) - 0.1 * cosines + 0.5 * conditions.pitch * cosines
    left_x = parting_x - (1.03 + parting_x) * angles / angles[-1]
    right_x = parting_x + (1.03 - parting_x) * angles / angles[-1]
    crown_x = 1.08 * _CIRCLE_X[_UPPER_HALF_RIGHT_TO_LEFT]
    crown_y = -0.38 + 0.76 * _CIRCLE_Y[_UPPER_HALF_RIGHT_TO_LEFT]
    canvas.fill_polygon(
        np.r_[left_x[::-1], right_x, crown_x],
        np.r_[edge_y[::-1], edge_y, crown_y],
        depth=0,
        intensity=identity.hair_intensity,
    )


def _compute_illumination(conditions: CaptureConditions) -> np.ndarray:
    """Return each pixel's gain: a Gaussian centred on the head, plus a lateral gradient."""
    x = (_PIXEL_COLUMNS - conditions.centre_x) / _LIGHT_RADIUS_X_PIXELS
    y = (_PIXEL_ROWS - conditions.centre_y) / _LIGHT_RADIUS_Y_PIXELS
    frontal_light = np.exp(-0.9 * x * x) * np.exp(-0.9 * y * y)
    side_light = 0.2 * conditions.light_direction * np.tanh(x)
    return conditions.brightness * (0.8 + 0.28 * frontal_light + side_light)
