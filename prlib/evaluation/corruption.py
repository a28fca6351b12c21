"""Corruption of test images by occlusion or impulse noise."""

from dataclasses import dataclass
from typing import Literal, get_args

import cv2
import numpy as np

from prlib.errors import InputError
from prlib.validation import validate_choice

type CorruptionKind = Literal["black", "texture", "noise"]
CORRUPTION_KINDS: tuple[CorruptionKind, ...] = get_args(CorruptionKind.__value__)

# Part of the seed, so that the corruption is independent of the split with the same seed.
_RANDOM_STREAM_ID = 1
_TEXTURE_GRID_SIZES = (4, 8, 16, 32)
_TEXTURE_MEAN = 128
_TEXTURE_OCTAVE_STD = 32


@dataclass(frozen=True)
class Spoil:
    """A corruption of a given percentage of each image's pixels.

    Attributes:
        kind: ``"black"`` and ``"texture"`` occlude a square at a random position. ``"noise"`` sets
            randomly chosen pixels to uniformly distributed grey levels.
        percent: Percentage of corrupted pixels: 0, or from 1 to 100. Values between 0 and 1 are
            rejected, because they are probably fractions.

    Raises:
        InputError: If `kind` or `percent` is invalid.

    References:
        J. Wright et al., "Robust face recognition via sparse representation", 2009.
    """

    kind: CorruptionKind = "black"
    percent: int = 0

    def __post_init__(self) -> None:
        validate_choice("kind", self.kind, CORRUPTION_KINDS)
        is_number = isinstance(self.percent, int | float | np.number)
        if not is_number or not (self.percent == 0 or 1 <= self.percent <= 100):
            raise InputError("faces.error.invalid_percent", value=repr(self.percent))

    def apply(self, images: np.ndarray, seed: int = 0, repeat: int = 0) -> np.ndarray:
        """Corrupt a batch of images. The result is deterministic given `seed` and `repeat`.

        Args:
            images: `uint8` array of shape (n_images, height, width). It is not modified.
            seed: Seed of the experiment.
            repeat: Index of the split, so that each split is corrupted differently.

        Returns:
            A corrupted copy, or `images` itself if `percent` is 0.
        """
        if not self.percent:
            return images
        rng = np.random.default_rng([seed, repeat, _RANDOM_STREAM_ID])
        corrupted = images.copy()
        for image in corrupted:
            if self.kind == "noise":
                _add_impulse_noise(image, self.percent, rng)
            else:
                region = _sample_occluded_region(image, self.percent, rng)
                region[:] = _generate_texture(region.shape, rng) if self.kind == "texture" else 0
        return corrupted


NO_CORRUPTION = Spoil()


def _add_impulse_noise(image: np.ndarray, percent: int, rng: np.random.Generator) -> None:
    """Replace `percent` of the pixels in place."""
    pixel_count = round(image.size * percent / 100)
    pixel_indices = rng.permutation(image.size)[:pixel_count]
    image.flat[pixel_indices] = rng.integers(0, 256, image.size)[:pixel_count]


def _sample_occluded_region(
    image: np.ndarray, percent: int, rng: np.random.Generator
) -> np.ndarray:
    """Return a view of `percent` of the image: a square, or a band if the square does not fit."""
    height, width = image.shape
    area = height * width * percent / 100
    side = max(1, round(area**0.5))
    region_height = min(height, side if side <= width else round(area / width))
    region_width = min(width, side if side <= height else round(area / height))
    position_counts = (height - region_height + 1, width - region_width + 1)
    top, left = (rng.random(2) * position_counts).astype(int)
    return image[top : top + region_height, left : left + region_width]


def _generate_texture(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Generate multi-octave value noise, which approximates a patch of an unrelated image."""
    octaves = [
        cv2.resize(rng.normal(size=(size, size)), shape[::-1], interpolation=cv2.INTER_CUBIC)
        for size in _TEXTURE_GRID_SIZES
    ]
    return np.clip(_TEXTURE_MEAN + _TEXTURE_OCTAVE_STD * np.sum(octaves, axis=0), 0, 255)
