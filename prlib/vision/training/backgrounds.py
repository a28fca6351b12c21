"""Generated background images.

Overlapping shapes whose sizes follow a power law have much of the statistics of photographs.

References:
    A. B. Lee, D. Mumford and J. Huang, "Occlusion models for natural images: a statistical study
    of a scale-invariant dead leaves model", IJCV 41, 2001.
"""

import string

import cv2
import numpy as np

from prlib.imaging import clip_to_uint8
from prlib.validation import validate_integer

MAX_BACKGROUND_SIDE_PIXELS = 1024
"""A larger background is downscaled."""
_SIDE_PIXELS = 384
_SHAPE_COUNT_RANGE = (20, 1200)
_RADIUS_RANGE_PIXELS = (3, 120)
_NOISE_GRID_SIDES = (6, 12, 24, 48, 96, 192, 384)


def generate_backgrounds(count: int = 60, seed: int = 0) -> list[np.ndarray]:
    """Generate images of random shapes, lines, text and texture.

    Args:
        count: Number of images.
        seed: Seed of the random generator.

    Returns:
        Grey ``uint8`` images, each of shape (384, 384).
    """
    validate_integer("count", count)
    return [_generate_background(rng) for rng in np.random.default_rng(seed).spawn(count)]


def _generate_background(rng: np.random.Generator) -> np.ndarray:
    image = np.full((_SIDE_PIXELS, _SIDE_PIXELS), 128, np.uint8)
    smallest, largest = _RADIUS_RANGE_PIXELS
    shape_count = round(np.exp(rng.uniform(*np.log(_SHAPE_COUNT_RANGE))))
    radii = np.sort(rng.uniform(largest**-0.5, smallest**-0.5, shape_count) ** -2)[::-1]
    kinds = rng.choice(4, shape_count, p=rng.dirichlet((3, 2, 1, 0.5)))
    for radius, kind in zip(radii.tolist(), kinds, strict=True):
        x, y, level, angle = rng.integers((_SIDE_PIXELS, _SIDE_PIXELS, 256, 180)).tolist()
        size = (2 * radius, 2 * radius * rng.uniform(0.2, 1))
        if kind == 0:
            cv2.ellipse(image, ((x, y), size, angle), (level,), -1, cv2.LINE_AA)
        elif kind == 1:
            corners = cv2.boxPoints(((x, y), size, angle // 90 * 90)).astype(np.int32)
            cv2.fillConvexPoly(image, corners, (level,))
        elif kind == 2:
            axes = (round(2 * size[0]), round(size[1]))
            cv2.ellipse(image, (x, y), axes, angle, 0, 120, (level,), 1 + angle % 3, cv2.LINE_AA)
        else:
            text = "".join(rng.choice(list(string.ascii_letters), 4))
            cv2.putText(image, text, (x, y), angle % 5, radius / 12, (level,), 1, cv2.LINE_AA)
    blurred = cv2.GaussianBlur(image.astype(np.float32), (0, 0), rng.uniform(0.3, 1.5))
    pixels = blurred + _generate_texture(rng)
    low, high = np.percentile(pixels[::4, ::4], (0.5, 99.5))
    return clip_to_uint8((pixels - low) * (255 / (high - low)))


def _generate_texture(rng: np.random.Generator) -> np.ndarray:
    """Sum noise of all scales, from smooth shading to grain, each with a random strength."""
    texture = np.zeros((_SIDE_PIXELS, _SIDE_PIXELS), np.float32)
    stretch = int(rng.choice((1, 1, 4)))
    for side in _NOISE_GRID_SIDES:
        noise = rng.standard_normal((side, max(side // stretch, 2)), np.float32)
        strength = 100 * rng.random() ** 2 / side**0.4
        texture += strength * cv2.resize(noise, texture.shape, interpolation=cv2.INTER_CUBIC)
    return texture
