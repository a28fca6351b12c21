"""One vector per chip, from the gradient moments that `RobustLDA` uses."""

from functools import cache

import numpy as np

from prlib.imaging import resize_image
from prlib.recognition.gradients import (
    apply_gamma_correction,
    apply_gaussian_pooling,
    mirror_orientation_maps,
    normalise_rows,
)
from prlib.recognition.moments import GradientMoments
from prlib.vision.detection.detections import Detections
from prlib.vision.gallery.face_chips import extract_chips
from prlib.vision.sample import sample_photo

# Three crops of the inner face as (top, bottom, left margin), to tolerate the detector's error in
# scale. They exclude hair and background.
_CROPS_PIXELS = ((26, 73, 26), (23, 76, 23), (20, 79, 20))
_CROP_SHAPE = (48, 48)
_COARSE_MAP_WEIGHT = 0.4
_SAMPLE_FACE_BOX = (177, 67, 95, 95)


def compute_global_descriptor(chip: np.ndarray, feature_maps: np.ndarray) -> np.ndarray:
    """Describe a whole face, equally for its mirror image.

    The moments tolerate pose and expression. The coarse maps keep the positions of edges, which
    are what remains of a face in hard light.

    Args:
        chip: `uint8` of shape (96, 96).
        feature_maps: Its `compute_feature_maps`, shape (8, 40, 40).

    Returns:
        A `float32` unit vector.
    """
    moments = normalise_rows(_fit_moments().compute_descriptors(_crop_inner_face(chip)))
    symmetric_maps = feature_maps[None] + mirror_orientation_maps(feature_maps[None])
    coarse_maps = apply_gaussian_pooling(symmetric_maps, sigma=1.0, stride=2)
    left_half = normalise_rows(coarse_maps[..., : coarse_maps.shape[3] // 2])
    mean_moments = normalise_rows(moments.mean(axis=0, keepdims=True))
    return normalise_rows(np.hstack([mean_moments, _COARSE_MAP_WEIGHT * left_half]))[0]


@cache
def _fit_moments() -> GradientMoments:
    """Fit the whitening on the sample image, so that no descriptor depends on who is enrolled."""
    (chip,) = extract_chips(sample_photo(), Detections([_SAMPLE_FACE_BOX]))
    return GradientMoments(_crop_inner_face(chip))


def _crop_inner_face(chip: np.ndarray) -> np.ndarray:
    """Return the gamma-corrected crops of a chip, shape (3, 48, 48)."""
    levels = chip.astype(np.float32)
    crops = [
        resize_image(levels[top:bottom, margin:-margin], _CROP_SHAPE, interpolation="area")
        for top, bottom, margin in _CROPS_PIXELS
    ]
    return apply_gamma_correction(np.stack(crops))
