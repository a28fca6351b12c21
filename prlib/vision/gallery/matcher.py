"""Two-stage template matching with calibrated scores."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from prlib.recognition.gradients import mirror_orientation_maps
from prlib.vision.gallery.calibration import (
    ChipStatistics,
    build_pair_predictors,
    build_predictors,
    compute_scores,
    get_impostor_weights,
)
from prlib.vision.gallery.cohort import CohortComparison, CohortModel
from prlib.vision.gallery.face_chips import synthesise_views
from prlib.vision.gallery.global_descriptors import compute_global_descriptor
from prlib.vision.gallery.patch_descriptors import (
    PatchDescriptors,
    compute_feature_maps,
    extract_probe_descriptors,
)

DEFAULT_THRESHOLD = 0.1
SHORTLIST_LENGTH = 3


class Probe(NamedTuple):
    """The descriptors of a face to identify.

    Attributes:
        global_descriptor: A unit vector, shape (n_features,).
        patch_descriptors: The local descriptors at each offset, shape (n_patches, 49, 128).
        statistics: The inputs of the calibration.
    """

    global_descriptor: np.ndarray
    patch_descriptors: np.ndarray
    statistics: ChipStatistics

    @classmethod
    def from_chip(cls, chip: np.ndarray) -> Self:
        """Describe a `uint8` chip of shape (96, 96)."""
        (feature_maps,) = compute_feature_maps(chip[None])
        descriptors = extract_probe_descriptors(feature_maps)
        statistics = ChipStatistics.from_chip(chip, feature_maps, descriptors)
        return cls(compute_global_descriptor(chip, feature_maps), descriptors, statistics)


class FaceTemplate(NamedTuple):
    """The descriptors of one person.

    Attributes:
        global_descriptors: A unit vector per chip, shape (n_chips, n_features).
        patch_descriptors: Those of the chips, their synthetic views and the mirror images of both.
        statistics: The mean statistics of the chips.
        consistency: The norm of the mean of `global_descriptors`.
    """

    global_descriptors: np.ndarray
    patch_descriptors: PatchDescriptors
    statistics: ChipStatistics
    consistency: float

    @classmethod
    def from_chips(cls, chips: np.ndarray) -> Self:
        """Compute a person's template.

        Args:
            chips: `uint8` of shape (n_chips, 96, 96), with at least one chip.

        Returns:
            The template.
        """
        probes = [Probe.from_chip(chip) for chip in chips]
        global_descriptors = np.stack([probe.global_descriptor for probe in probes])
        feature_maps = compute_feature_maps(synthesise_views(chips))
        feature_maps = np.concatenate([feature_maps, mirror_orientation_maps(feature_maps)])
        return cls(
            global_descriptors,
            PatchDescriptors.from_feature_maps(feature_maps),
            ChipStatistics(*np.mean([probe.statistics for probe in probes], axis=0).tolist()),
            consistency=float(np.linalg.norm(global_descriptors.mean(axis=0))),
        )

    def compare(self, probe: Probe) -> tuple[float, np.ndarray]:
        """Return the patch similarity to `probe`, and the result of `build_pair_predictors`."""
        similarity = self.patch_descriptors.compute_similarity(probe.patch_descriptors)
        predictors = build_pair_predictors(probe.statistics, self.statistics, self.consistency)
        return similarity, predictors


class TemplateMatcher:
    """Shortlists templates by global descriptor, then scores the shortlist patch by patch.

    The shortlist has a fixed size, so the cost is almost independent of the number of templates.

    Args:
        templates: One template per person, at least one.
    """

    def __init__(self, templates: Sequence[FaceTemplate]) -> None:
        self._templates = templates
        descriptor_sets = [template.global_descriptors for template in templates]
        self._cohort_model = CohortModel(descriptor_sets)
        self._chip_counts = np.array([len(descriptors) for descriptors in descriptor_sets])

    def find_best_match(self, probe: Probe) -> tuple[int, float]:
        """Find the most similar template.

        Args:
            probe: The face to identify.

        Returns:
            The index of the best template, and its score from `compute_scores`.
        """
        (shortlist,), comparison = create_shortlists(
            self._cohort_model.compare(probe.global_descriptor[None])
        )
        similarities, pair_predictors = (
            np.array([values])
            for values in zip(*(self._templates[i].compare(probe) for i in shortlist), strict=True)
        )
        person_count = len(self._templates)
        chip_counts = self._chip_counts[None, shortlist]
        predictors = build_predictors(pair_predictors, comparison, chip_counts, person_count)
        (scores,) = compute_scores(similarities, predictors, get_impostor_weights(person_count))
        return int(shortlist[scores.argmax()]), float(scores.max())


def create_shortlists(comparison: CohortComparison) -> tuple[np.ndarray, CohortComparison]:
    """Select the people with the highest leads.

    Args:
        comparison: Arrays of shape (n_probes, n_people).

    Returns:
        The person indices and their part of `comparison`, shape (n_probes, shortlist_length).
    """
    shortlists = np.argsort(-comparison.lead, axis=1, kind="stable")[:, :SHORTLIST_LENGTH]
    selected = (np.take_along_axis(values, shortlists, axis=1) for values in comparison)
    return shortlists, CohortComparison(*selected)
