"""The patch similarity that a stranger could reach, given the images and the gallery.

Any two faces are similar if both are blurred, or frontal and evenly lit. A gallery of one person
has no cohort that would reveal this, so a linear model predicts it from the chips themselves. The
evidence of the global descriptors lowers the prediction.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from prlib.recognition.gradients import apply_gaussian_pooling
from prlib.vision.gallery.cohort import CohortComparison
from prlib.vision.gallery.face_chips import crop_face_regions
from prlib.vision.gallery.patch_descriptors import measure_patch_statistics

MIN_IMPOSTOR_SIMILARITY = 0.03
"""Bounds the linear model for unusual chips, such as blank ones."""

_SHARPNESS_MARGIN_PIXELS = 8
_CENTRAL_CELLS = slice(11, 29)
_CONTRAST_SCALE = 10
_MIN_UNBLURRED_SHARPNESS = 0.45
_SATURATING_CHIP_COUNT = 8
"""Beyond this count, further chips mostly replace synthetic views."""
_SATURATING_PERSON_COUNT = 15
"""The largest gallery on which the weights are fitted."""
_STRANGER_TAIL_SCALE = 0.017
"""Beyond that size, the best stranger's score rises by this per unit of the size's logarithm."""


class ChipStatistics(NamedTuple):
    """Properties of a chip that affect its similarity to other people's chips.

    Attributes:
        sharpness: The ratio of high-frequency to low-frequency amplitude.
        contrast: The root mean square of the central feature maps, scaled to about 1.
        self_similarity: The similarity of the patches to their shifted copies.
        symmetry: The similarity to the mirror image.
        coverage: The fraction of the patches that is neither flat nor background.
    """

    sharpness: float
    contrast: float
    self_similarity: float
    symmetry: float
    coverage: float

    @classmethod
    def from_chip(cls, chip: np.ndarray, feature_maps: np.ndarray, descriptors: np.ndarray) -> Self:
        """Measure a chip.

        Args:
            chip: `uint8` of shape (96, 96).
            feature_maps: Its maps, shape (8, 40, 40).
            descriptors: Its probe descriptors, shape (n_patches, 49, 128).

        Returns:
            The statistics.
        """
        central_maps = feature_maps[:, _CENTRAL_CELLS, _CENTRAL_CELLS]
        contrast = _CONTRAST_SCALE * float(np.sqrt(np.mean(central_maps**2)))
        patch_statistics = measure_patch_statistics(feature_maps, descriptors)
        return cls(_measure_sharpness(chip), contrast, *patch_statistics)


# ``python -m benchmarks.gallery_weights`` prints these, in the order of `build_predictors`.
SINGLE_PERSON_WEIGHTS = np.array(
    [
        *(0.219, 0.058),
        *(-0.137, -0.04, 0.565, 0.194, -0.061),
        *(-0.009, -0.27, 0.406, 0.187, 0.043),
        *(-0.072, -0.104, 0.189, -0.104, -0.072),
        *(0.663, 0.217, -0.114),
    ]
)
COHORT_WEIGHTS = np.array(
    [
        *(0.29, 0.037, -0.015, 0.008),
        *(-0.122, -0.027, 0.508, 0.2, -0.029),
        *(-0.053, -0.306, 0.333, 0.209, 0.025),
        *(-0.093, -0.128, 0.084, -0.102, -0.025),
        *(0.333, 0.132, 0.122),
        *(-0.004, -0.095, -0.107, 0.062, 0.024, 0.054, -0.16),
    ]
)


def get_impostor_weights(person_count: int) -> np.ndarray:
    """Return the model for a gallery of `person_count` people."""
    if person_count == 1:
        return SINGLE_PERSON_WEIGHTS
    weights = COHORT_WEIGHTS.copy()
    weights[0] += _STRANGER_TAIL_SCALE * math.log(max(person_count / _SATURATING_PERSON_COUNT, 1))
    return weights


def build_pair_predictors(
    probe: ChipStatistics, enrolled: ChipStatistics, consistency: float
) -> np.ndarray:
    """Assemble the inputs of the linear model that depend on one probe and one person alone.

    Args:
        probe: The statistics of the probe.
        enrolled: The mean statistics of an enrolled person's chips.
        consistency: The norm of the mean of those chips' global descriptors, which is 1 if they
            are identical.

    Returns:
        Both statistics, their absolute difference, the blur of the sharper side, and
        `consistency`; shape (17,).
    """
    differences = np.abs(np.subtract(probe, enrolled))
    shared_blur = max(_MIN_UNBLURRED_SHARPNESS - max(probe.sharpness, enrolled.sharpness), 0)
    return np.array([*probe, *enrolled, *differences, shared_blur, consistency])


def build_size_predictors(chip_counts: np.ndarray, person_count: int) -> np.ndarray:
    """Assemble the inputs that depend on sizes alone: the best of more comparisons is higher.

    Args:
        chip_counts: Each candidate's number of chips, shape (...).
        person_count: The number of enrolled people.

    Returns:
        1 and the logarithm of the chip count, shape (..., 2). With rivals, their products with the
        logarithm of `person_count` follow.
    """
    log_chip_counts = np.log(chip_counts.clip(max=_SATURATING_CHIP_COUNT))
    terms = np.stack([np.ones(chip_counts.shape), log_chip_counts], axis=-1)
    if person_count == 1:
        return terms
    return np.concatenate([terms, _compute_log_person_count(person_count) * terms], axis=-1)


def build_predictors(
    pair_predictors: np.ndarray,
    comparison: CohortComparison,
    chip_counts: np.ndarray,
    person_count: int,
) -> np.ndarray:
    """Assemble all inputs of the linear model, for any array of (probe, candidate) pairs.

    A lead is evidence only over a similar rival. If the rivals were enrolled with another camera,
    any stranger in front of the candidate's camera has a lead. Hence the product of the two.

    Args:
        pair_predictors: From `build_pair_predictors`, shape (..., 17).
        comparison: Arrays of shape (...).
        chip_counts: Each candidate's number of chips, shape (...).
        person_count: The number of enrolled people.

    Returns:
        The inputs, starting with those of `build_size_predictors`. The shape is (..., 20) for one
        person, and otherwise (..., 29).
    """
    similarity, rival_similarity, lead = comparison
    size_predictors = build_size_predictors(chip_counts, person_count)
    terms = [similarity]
    if person_count > 1:
        log_chip_counts = size_predictors[..., 1]
        log_person_count = _compute_log_person_count(person_count)
        rival_terms = [rival_similarity, lead, lead * rival_similarity]
        terms += [lead * log_chip_counts, *rival_terms]
        terms += [log_person_count * term for term in rival_terms]
    return np.concatenate([size_predictors, pair_predictors, np.stack(terms, axis=-1)], axis=-1)


def compute_scores(
    patch_similarities: np.ndarray, predictors: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Subtract from each patch similarity the one that a different person could reach."""
    return patch_similarities - np.maximum(predictors @ weights, MIN_IMPOSTOR_SIMILARITY)


def _compute_log_person_count(person_count: int) -> float:
    return math.log(min(person_count, _SATURATING_PERSON_COUNT))


def _measure_sharpness(chip: np.ndarray) -> float:
    face = crop_face_regions(chip[None])[..., _SHARPNESS_MARGIN_PIXELS:-_SHARPNESS_MARGIN_PIXELS]
    high_frequency = _measure_band_amplitude(face, sigma=0.6)
    low_frequency = _measure_band_amplitude(face, sigma=1.5)
    return high_frequency / (low_frequency + 1e-3)


def _measure_band_amplitude(image: np.ndarray, sigma: float) -> float:
    """Return the mean absolute difference of Gaussians at `sigma` and twice `sigma`."""
    band = apply_gaussian_pooling(image, sigma) - apply_gaussian_pooling(image, 2 * sigma)
    return float(np.abs(band).mean())
