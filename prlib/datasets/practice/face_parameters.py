"""The random parameters of a synthetic face image.

Lengths are in head coordinates unless stated otherwise: the head has half-width and half-height 1,
and y points down. Intensities run from 0 (black) to 1 (white).

The order of the random draws determines the practice set's digest, which saved experiments record.
Do not reorder the keyword arguments in `from_rng`.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

IMAGE_HEIGHT_PIXELS = 112
IMAGE_WIDTH_PIXELS = 92


@dataclass(frozen=True)
class FaceIdentity:
    """The parameters that are the same in every image of one person.

    Attributes:
        skin_intensity: Intensity of the skin.
        hair_intensity: Intensity of the hair and eyebrows.
        half_width_pixels: Half the width of the head, in pixels.
        jaw_taper: Fraction by which the face narrows towards the chin.
        hairline_y: Vertical position of the hairline.
        parting_x: Horizontal position of the hair's parting.
        hair_length: How far long hair extends below the centre of the head; 0 for short hair.
        eye_x: Distance of each eye from the midline.
        eye_half_width: Half the width of an eye.
        eyebrow_thickness_pixels: Line thickness of the eyebrows, in pixels.
        nose_y: Vertical position of the base of the nose.
        mouth_half_width: Half the width of the mouth.
        has_glasses: Whether glasses are drawn.
        has_beard: Whether a beard is drawn.
    """

    skin_intensity: float
    hair_intensity: float
    half_width_pixels: float
    jaw_taper: float
    hairline_y: float
    parting_x: float
    hair_length: float
    eye_x: float
    eye_half_width: float
    eyebrow_thickness_pixels: float
    nose_y: float
    mouth_half_width: float
    has_glasses: bool
    has_beard: bool

    @classmethod
    def from_rng(cls, rng: np.random.Generator) -> Self:
        """Sample an identity from `rng`."""
        has_long_hair = rng.random() < 0.45
        return cls(
            skin_intensity=rng.uniform(0.58, 0.86),
            hair_intensity=rng.uniform(0.08, 0.3),
            half_width_pixels=rng.uniform(30, 34),
            jaw_taper=rng.uniform(0.08, 0.26),
            hairline_y=rng.uniform(-0.72, -0.5),
            parting_x=rng.uniform(-0.6, 0.6),
            hair_length=rng.uniform(0.6, 1.3) if has_long_hair else 0,
            eye_x=rng.uniform(0.37, 0.45),
            eye_half_width=rng.uniform(0.15, 0.19),
            eyebrow_thickness_pixels=rng.uniform(1.2, 2.6),
            nose_y=rng.uniform(0.26, 0.36),
            mouth_half_width=rng.uniform(0.24, 0.34),
            has_glasses=rng.random() < 0.3,
            has_beard=not has_long_hair and rng.random() < 0.2,
        )


@dataclass(frozen=True)
class CaptureConditions:
    """The parameters that vary between the images of one person.

    Attributes:
        yaw: Rotation about the vertical axis, in radians.
        pitch: Rotation about the horizontal axis, in radians.
        roll: Rotation in the image plane, in radians.
        scale: Size of the head, relative to the identity's.
        centre_x: Horizontal position of the head, in pixels.
        centre_y: Vertical position of the head, in pixels.
        light_direction: From -1 (lit from the left) to 1 (lit from the right).
        brightness: Factor on all intensities.
        smile: Strength of the smile, from 0 to 1.
        surprise: How far the eyes open and the eyebrows rise, from 0 to 1.
        shirt_intensity: Intensity of the shirt.
    """

    yaw: float
    pitch: float
    roll: float
    scale: float
    centre_x: float
    centre_y: float
    light_direction: float
    brightness: float
    smile: float
    surprise: float
    shirt_intensity: float

    @classmethod
    def from_rng(cls, rng: np.random.Generator) -> Self:
        """Sample the conditions of one image from `rng`."""
        return cls(
            yaw=rng.uniform(-0.3, 0.3),
            pitch=rng.uniform(-0.1, 0.1),
            roll=rng.uniform(-0.09, 0.09),
            scale=rng.uniform(0.96, 1.04),
            centre_x=IMAGE_WIDTH_PIXELS / 2 + rng.uniform(-2, 2),
            centre_y=IMAGE_HEIGHT_PIXELS / 2 + rng.uniform(-2, 2),
            light_direction=rng.uniform(-1, 1),
            brightness=rng.uniform(0.92, 1.08),
            smile=rng.uniform(0, 1),
            surprise=rng.uniform(0, 1),
            shirt_intensity=rng.uniform(0.2, 0.45),
        )
