"""Synthetic face patches: a random relief and albedo, with diffuse lighting.

At the size of a detector's window a face is mostly shading, which the flat drawings of the practice
set lack. Lengths are fractions of the patch's side, from its centre, and y points down.
"""

from typing import NamedTuple

import numpy as np

from prlib.imaging import clip_to_uint8
from prlib.vision.training.patches import PATCH_SIDE_PIXELS

type _Length = float | np.ndarray


class _Faces(NamedTuple):
    """The surface coordinates of each pixel, shape (n, side, side), and landmarks (n, 1, 1)."""

    x: np.ndarray
    y: np.ndarray
    half_width: np.ndarray
    eye_x: np.ndarray
    eye_y: np.ndarray
    nose_y: np.ndarray
    mouth_y: np.ndarray

    @property
    def radius(self) -> np.ndarray:
        """The distance from the head's centre, which is 1 on its outline."""
        return np.hypot(self.x / self.half_width, (self.y + 0.12) / 0.72)

    def create_blobs(self, x: _Length, y: _Length, width: _Length, height: _Length) -> np.ndarray:
        """Return a Gaussian at each of (±`x`, `y`), with a peak of 1."""
        return np.exp(-(((abs(self.x) - x) / width) ** 2) - ((self.y - y) / height) ** 2)


class _Sampler(NamedTuple):
    """Draws one value per face."""

    rng: np.random.Generator
    face_count: int

    def draw_uniform(self, low: float, high: float) -> np.ndarray:
        return self.rng.uniform(low, high, (self.face_count, 1, 1)).astype(np.float32)

    def draw_flag(self, probability: float) -> np.ndarray:
        return self.draw_uniform(0, 1) < probability


def render_faces(count: int, rng: np.random.Generator) -> np.ndarray:
    """Return `count` random ``uint8`` face patches, shape (count, 24, 24)."""
    sampler = _Sampler(rng, count)
    draw = sampler.draw_uniform
    y, x = (np.indices((PATCH_SIDE_PIXELS,) * 2, np.float32) + 0.5) / PATCH_SIDE_PIXELS - 0.5
    eye_y = draw(-0.25, -0.19)
    nose_y = eye_y + draw(0.24, 0.34)
    mouth_y = nose_y + draw(0.16, 0.25)
    faces = _Faces(x, y, draw(0.42, 0.6), draw(0.2, 0.26), eye_y, nose_y, mouth_y)
    # A small rotation shifts each point in proportion to its height above the eyes' surface.
    prominence = faces.create_blobs(0, nose_y, 0.25, 0.3) - 2 * faces.radius**2 + 0.6
    faces = faces._replace(
        x=x + draw(-0.06, 0.06) * prominence, y=y + draw(-0.03, 0.03) * prominence
    )
    pixels = _create_albedo(faces, sampler) * _compute_shading(faces, sampler)
    surroundings = draw(0, 1) ** 2 * (0.8 + draw(-1, 1) * x + draw(-0.6, 0.6) * y)
    fringe = (draw(-0.8, -0.3) + draw(-0.3, 0.3) * x + 0.5 * x**2 - y) / 0.06
    coverage = np.maximum((faces.radius - 0.95) / 0.1, fringe).clip(0, 1)
    return clip_to_uint8(230 * (pixels + coverage * (surroundings - pixels)))


def _compute_shading(faces: _Faces, sampler: _Sampler) -> np.ndarray:
    """Light the relief from a random direction, mostly from the front and above."""
    draw, blobs = sampler.draw_uniform, faces.create_blobs
    sockets = blobs(faces.eye_x - 0.03, faces.eye_y, 0.15, 0.09)
    relief = (
        draw(0.25, 0.45) * np.sqrt((1.1 - faces.radius**2).clip(0.01))
        - draw(0.02, 0.07) * sockets
        + draw(0.02, 0.07) * blobs(0, faces.nose_y - 0.15, 0.06, 0.17)
        + draw(0.04, 0.09) * blobs(0, faces.nose_y - 0.03, draw(0.08, 0.12), 0.08)
        + draw(0, 0.05) * blobs(0.27, faces.nose_y - 0.03, 0.12, 0.13)
        + draw(0.01, 0.04) * blobs(0, faces.mouth_y, 0.17, 0.08)
        + draw(0, 0.04) * blobs(0, faces.mouth_y + 0.22, 0.15, 0.08)
    )
    slope_y, slope_x = np.gradient(relief, 1 / PATCH_SIDE_PIXELS, axis=(1, 2))
    light_x, light_y = draw(-0.6, 0.6) + draw(-0.6, 0.6), draw(-1.2, 0.2)
    cosine = (1 - light_x * slope_x - light_y * slope_y) / np.sqrt(
        (1 + slope_x**2 + slope_y**2) * (1 + light_x**2 + light_y**2)
    )
    ambient = draw(0.15, 0.7)
    highlight = draw(0, 0.2) * cosine.clip(0) ** 12
    return (ambient + (1 - ambient) * cosine.clip(0) + highlight) * (1 - draw(0.1, 0.45) * sockets)


def _create_albedo(faces: _Faces, sampler: _Sampler) -> np.ndarray:
    """Darken the skin for the eyes, brows, nostrils, folds, lips and any beard."""
    draw, blobs = sampler.draw_uniform, faces.create_blobs
    smile = draw(0, 1.1) ** 1.5
    lip_y = faces.mouth_y - 1.3 * smile * faces.x**2
    mouth_width = draw(0.15, 0.21) + 0.05 * smile
    brow_y = faces.eye_y - draw(0.08, 0.15) + draw(0, 2) * (abs(faces.x) - faces.eye_x) ** 2
    fold_x = 0.15 + 0.55 * (faces.y - faces.nose_y)
    marks = (
        draw(0.3, 0.8) * blobs(faces.eye_x, faces.eye_y, draw(0.06, 0.11), draw(0.03, 0.05)),
        draw(0, 0.65) * blobs(faces.eye_x + 0.02, brow_y, 0.15, draw(0.025, 0.05)),
        draw(0.1, 0.55) * blobs(0.07, faces.nose_y + 0.04, 0.06, 0.035),
        (draw(0, 0.15) + 0.25 * smile) * blobs(fold_x, faces.nose_y + 0.1, 0.04, 0.12),
        draw(0.2, 0.65) * blobs(draw(0, 0.08), lip_y, mouth_width, draw(0.025, 0.06)),
        -sampler.draw_flag(0.6).astype(np.float32)
        * 1.4
        * smile
        * blobs(0, lip_y, 0.14, draw(0.02, 0.045)),
        draw(0, 0.25) * blobs(0, faces.mouth_y + 0.12, 0.13, 0.04),
        sampler.draw_flag(0.12) * draw(0.2, 0.7) * blobs(0.06, lip_y - 0.07, 0.15, 0.05),
        sampler.draw_flag(0.08) * draw(0.2, 0.7) * blobs(0.1, faces.mouth_y + 0.2, 0.4, 0.2),
    )
    return draw(0.6, 1) * np.prod(1 - np.array(marks), axis=0)
