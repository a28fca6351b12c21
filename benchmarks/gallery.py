"""The gallery's false accept and identification rates, by data set and number of enrolled people.

The rates are those of the people on whom `benchmarks.gallery_weights` does not fit.
"""

from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measure import BenchmarkResult, get_data_directory, print_results
from prlib.datasets import load_faces
from prlib.vision import FaceDetector
from prlib.vision.gallery import calibration
from prlib.vision.gallery.cohort import CohortComparison, CohortModel
from prlib.vision.gallery.face_chips import extract_chips
from prlib.vision.gallery.matcher import DEFAULT_THRESHOLD, FaceTemplate, Probe, create_shortlists
from tests.support.camera_simulation import simulate_webcam
from tests.support.gallery_datasets import ChipSet, load_chip_sets, load_group_photo_chips

CROPPED_SETS = {
    "PIE": ("warpPIE10P.mat", 21),
    "Yale B": ("YaleB_32x32.mat", 12),
    "LFW": ("lfw_79x10.npz", 10),
}
"""The file and the maximum number of images per person."""
CHIP_COUNTS = {"class57": (1,), "burst ORL": (5,), "burst Yale B": (5,)}
"""The sets that are not enrolled from both one and five chips."""
GALLERY_SIZES = (1, 2, 5, 10, 30)
GALLERY_COUNT = 40
"""The number of random galleries per case."""
MIXED_GALLERY_SETS = ("ORL", "LFW", "Yale B")
DEFOCUS_SIGMA_PIXELS = 1.5


class Comparisons(NamedTuple):
    """Each probe against each person. The last four arrays start with (n_probes, n_people)."""

    descriptor_sets: list[np.ndarray]
    probe_descriptors: np.ndarray
    similarities: np.ndarray
    pair_predictors: np.ndarray
    is_same_person: np.ndarray
    is_enrolled_chip: np.ndarray


class Trials(NamedTuple):
    """Probes against their shortlists. The arrays start with (n_trials, shortlist_length).

    A stranger's row of `is_correct` is all False, as is that of a person who is not shortlisted.
    """

    similarities: np.ndarray
    predictors: np.ndarray
    is_correct: np.ndarray
    is_stranger: np.ndarray

    def compute_scores(self, weights):
        """Return the strangers' scores, and the enrolled people's, which are -inf if misnamed."""
        scores = calibration.compute_scores(self.similarities, self.predictors, weights)
        is_correct = self.is_correct[np.arange(len(scores)), scores.argmax(axis=1)]
        best_scores = scores.max(axis=1)
        genuine_scores = np.where(is_correct, best_scores, -np.inf)
        return best_scores[self.is_stranger], genuine_scores[~self.is_stranger]


def run_benchmarks():
    """Yield the rates at the default threshold, with only held-out people as probes."""
    cases = {
        (name, chip_count): compare_chips(
            chip_set, chip_count, chip_set.labels >= count_tuning_people(chip_set)
        )
        for name, chip_set in load_face_sets(get_data_directory()).items()
        for chip_count in CHIP_COUNTS.get(name, (1, 5))
    }
    for (name, chip_count, size), trials in simulate_cases(cases, GALLERY_SIZES, GALLERY_COUNT):
        rate_names = "false accept", "identification"
        score_sets = trials.compute_scores(calibration.get_impostor_weights(size))
        for rate_name, scores in zip(rate_names, score_sets, strict=True):
            if len(scores):
                yield BenchmarkResult(
                    f"Gallery: {name}, {size} × {chip_count}, {rate_name} rate",
                    100 * np.mean(scores >= DEFAULT_THRESHOLD),
                    "%",
                )


def load_face_sets(directory):
    """Return the `ChipSet` of each face set and of its variants, by name."""
    orl, _ = load_chip_sets(directory / "faces/orl.zip", 10, is_tightly_cropped=False)
    blurred_chips = [cv2.GaussianBlur(chip, (0, 0), DEFOCUS_SIGMA_PIXELS) for chip in orl.chips]
    chip_sets = {"ORL": orl, "blurred ORL": ChipSet(np.array(blurred_chips), orl.labels)}
    chip_sets["webcam ORL"] = _load_webcam_chips(directory / "faces/orl.zip")
    for name, (file_name, image_count) in CROPPED_SETS.items():
        variants = load_chip_sets(directory / "faces" / file_name, image_count)
        chip_sets[name], chip_sets[f"bordered {name}"] = variants
    chip_sets |= {f"burst {name}": simulate_bursts(chip_sets[name]) for name in ("ORL", "Yale B")}
    # The faces are sorted by size, so alternate ones form the two halves.
    chips, labels = load_group_photo_chips(directory, ["class57"])
    chip_sets["class57"] = ChipSet(np.concatenate([chips[::2], chips[1::2]]), labels)
    return chip_sets


def _load_webcam_chips(path):
    faces = load_faces(path)
    labels, _ = pd.factorize(faces.labels)
    rows = [
        (chip, label)
        for image, label in zip(simulate_webcam(faces.images), labels, strict=True)
        for chip in extract_chips(image, FaceDetector().detect(image)[:1])
    ]
    return ChipSet(*map(np.array, zip(*rows, strict=True)))


def simulate_bursts(chip_set):
    """Replace each person's first five chips by noisy, moved copies of one, as a camera gives."""
    rng = np.random.default_rng(0)
    chips = chip_set.chips.copy()
    for person in np.unique(chip_set.labels):
        first_index, *other_indices = np.flatnonzero(chip_set.labels == person)[:5]
        for index in other_indices:
            motion = cv2.getRotationMatrix2D(
                rng.normal(48, 10, 2), rng.normal(0, 2), rng.normal(1, 0.02)
            )
            moved = cv2.warpAffine(
                chips[first_index], motion, (96, 96), borderMode=cv2.BORDER_REPLICATE
            )
            chips[index] = (moved + rng.normal(0, 1, moved.shape)).clip(0, 255)
    return ChipSet(chips, chip_set.labels)


def count_tuning_people(chip_set):
    """Return the person index below which people are used for tuning."""
    return chip_set.labels.max() // 2 + 1


def compare_chips(chip_set, chip_count, is_probe=slice(None)):
    """Enrol each person's first `chip_count` chips, and compare each probe with each person."""
    chips, labels = chip_set
    people = np.unique(labels)
    enrolled_indices = [np.flatnonzero(labels == person)[:chip_count] for person in people]
    templates = [FaceTemplate.from_chips(chips[indices]) for indices in enrolled_indices]
    probe_indices = np.arange(len(chips))[is_probe]
    probe_descriptors, rows = [], []
    for probe in map(Probe.from_chip, chips[probe_indices]):
        probe_descriptors.append(probe.global_descriptor)
        rows.append([np.hstack(template.compare(probe)) for template in templates])
    values = np.array(rows)
    return Comparisons(
        descriptor_sets=[template.global_descriptors for template in templates],
        probe_descriptors=np.array(probe_descriptors),
        similarities=values[..., 0],
        pair_predictors=values[..., 1:],
        is_same_person=labels[probe_indices, None] == people,
        is_enrolled_chip=np.transpose([np.isin(probe_indices, row) for row in enrolled_indices]),
    )


def simulate_cases(cases, sizes, gallery_count):
    """Yield ((name, chip count, size), `Trials`) for `Comparisons` by (name, chip count).

    In a mixed gallery, one person is from the probes' set, and the others are from another set.
    """
    rng = np.random.default_rng(0)

    def draw_foreign_sets(name, count):
        other_name = rng.choice([other for other in MIXED_GALLERY_SETS if other not in name])
        descriptor_sets = cases[other_name, rng.choice([1, 5])].descriptor_sets
        return [descriptor_sets[index] for index in rng.permutation(len(descriptor_sets))[:count]]

    for (name, chip_count), comparisons in cases.items():
        has_probes = comparisons.is_same_person.any(axis=0)
        # Galleries with one person of the set are enumerated.
        single_people = np.flatnonzero(has_probes)[:, None]
        for size in sizes:
            if size + 2 < len(has_probes):
                random_people = (_draw_people(has_probes, size, rng) for _ in range(gallery_count))
                galleries = single_people if size == 1 else random_people
                trials = [_run_trials(comparisons, people) for people in galleries]
                yield (name, chip_count, size), _concatenate_trials(trials)
            if size > 1:
                trials = [
                    _run_trials(comparisons, people, draw_foreign_sets(name, size - 1))
                    for people in single_people
                ]
                yield (f"{name}, mixed", chip_count, size), _concatenate_trials(trials)


def _draw_people(has_probes, size, rng):
    """Enrol up to half of the probes' people, and fill the gallery with people without probes."""
    probe_people, other_people = np.flatnonzero(has_probes), np.flatnonzero(~has_probes)
    probe_person_count = max(min(size, len(probe_people) // 2), size - len(other_people))
    people = rng.permutation(probe_people)[:probe_person_count], rng.permutation(other_people)
    return np.concatenate(people)[:size]


def _run_trials(comparisons, people, foreign_sets=()):
    """Match every probe that is not enrolled. `foreign_sets` are rivals, but not candidates."""
    descriptor_sets = [*(comparisons.descriptor_sets[person] for person in people), *foreign_sets]
    rows = np.flatnonzero(~comparisons.is_enrolled_chip[:, people].any(axis=1))
    comparison = CohortModel(descriptor_sets).compare(comparisons.probe_descriptors)
    shortlists, comparison = create_shortlists(
        CohortComparison(*(values[rows, : len(people)] for values in comparison))
    )
    pairs = rows[:, None], people[shortlists]
    chip_counts = np.array([len(descriptors) for descriptors in descriptor_sets])[shortlists]
    return Trials(
        comparisons.similarities[pairs],
        calibration.build_predictors(
            comparisons.pair_predictors[pairs], comparison, chip_counts, len(descriptor_sets)
        ).astype(np.float32),
        is_correct=comparisons.is_same_person[pairs],
        is_stranger=~comparisons.is_same_person[rows][:, people].any(axis=1),
    )


def _concatenate_trials(trials):
    return Trials(*map(np.concatenate, zip(*trials, strict=True)))


if __name__ == "__main__":
    with threadpool_limits(1):
        print_results(run_benchmarks())
