"""The available effects, by name."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from prlib.vision.detection.detections import Detections
from prlib.vision.effects.accessories import draw_glasses, draw_hat
from prlib.vision.effects.anonymisation import blur_faces, pixelate_faces
from prlib.vision.effects.cartoon import cartoonise_faces
from prlib.vision.effects.face_swap import swap_faces

Effect = Literal["none", "blur", "pixelate", "glasses", "hat", "cartoon", "swap"]
"""The name of an effect, as stored in experiment files."""

EFFECTS: dict[Effect, Callable[[np.ndarray, Detections], None]] = {
    "none": lambda image, faces: None,
    "blur": blur_faces,
    "pixelate": pixelate_faces,
    "glasses": draw_glasses,
    "hat": draw_hat,
    "cartoon": cartoonise_faces,
    "swap": swap_faces,
}
"""Each function takes a BGR `uint8` image and its faces, and modifies the image in place."""

ANONYMISING_EFFECTS: frozenset[Effect] = frozenset({"blur", "pixelate"})
"""The effects under which no face may be recognisable anywhere in the output."""
