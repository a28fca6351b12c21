"""The patch similarity and the score, against their definitions in docs/gallery.md."""

import itertools

import cv2
import numpy as np
import pytest

from prlib.vision.gallery.cohort import CohortModel
from prlib.vision.gallery.matcher import FaceTemplate, Probe, TemplateMatcher
from prlib.vision.gallery.patch_descriptors import (
    PatchDescriptors,
    compute_feature_maps,
    extract_probe_descriptors,
)
from tests.support.synthetic_faces import make_faces

# Four consecutive chips per person.
CHIPS, _ = make_faces(shape=(96, 96), noise=25)


def extract_reference_descriptor(maps, y, x):
    values = maps[:, y : y + 7 : 2, x : x + 7 : 2].ravel()
    return values / (np.linalg.norm(values) + 0.01)


def extract_weighted_reference_descriptor(maps, y, x):
    descriptor = extract_reference_descriptor(maps, y, x)
    self_similarity = max(
        descriptor @ extract_reference_descriptor(maps, y + dy, x + dx)
        for dy, dx in itertools.product((-3, 0, 3), repeat=2)
        if dy or dx
    )
    return descriptor * min((1 - self_similarity) / 0.6, 1) ** (1 / 4)


def compute_reference_similarity(probe_maps, enrolled_maps):
    """Compute the patch similarity with explicit loops and without quantisation."""
    powers = []
    weights = []
    for y, x in itertools.product(range(4, 29, 4), repeat=2):
        probe_descriptors = [
            extract_reference_descriptor(probe_maps, y + dy, x + dx)
            for dy, dx in itertools.product(range(-3, 4), repeat=2)
        ]
        max_cosine = max(
            np.max(probe_descriptors @ extract_weighted_reference_descriptor(maps, y, x))
            for maps in enrolled_maps
        )
        powers.append(max_cosine**4)
        weights.append(np.clip(4.5 - 4 * np.hypot((x - 16.5) / 16, (y - 16.5) / 20), 0, 1))
    return np.average(powers, weights=weights)


def compute_chip_similarity(probe_chip, enrolled_chips):
    descriptors = PatchDescriptors.from_feature_maps(compute_feature_maps(enrolled_chips))
    (probe_maps,) = compute_feature_maps([probe_chip])
    return descriptors.compute_similarity(extract_probe_descriptors(probe_maps))


@pytest.mark.parametrize("probe_index", [3, 7], ids=["genuine", "impostor"])
def test_similarity_matches_reference_implementation(probe_index):
    maps = compute_feature_maps(CHIPS)
    expected = compute_reference_similarity(maps[probe_index], maps[:3])
    similarity = compute_chip_similarity(CHIPS[probe_index], CHIPS[:3])
    assert similarity == pytest.approx(expected, rel=0.02)


def test_similarity_tolerates_small_shifts_only():
    assert compute_chip_similarity(np.roll(CHIPS[0], 5, axis=(0, 1)), CHIPS[:1]) > 0.5
    assert compute_chip_similarity(np.roll(CHIPS[0], 16, axis=(0, 1)), CHIPS[:1]) < 0.1


def test_straight_edges_have_low_similarity():
    row = np.where(np.arange(96) % 24 < 12, 60, 200).astype(np.uint8)
    stripes = np.tile(row, (96, 1))
    assert compute_chip_similarity(stripes, [stripes]) < 0.1


@pytest.mark.parametrize("person_count", [1, 2, 5])
def test_best_match_does_not_depend_on_enrolment_order(person_count):
    templates = [FaceTemplate.from_chips(CHIPS[[4 * index]]) for index in range(person_count)]
    probe = Probe.from_chip(CHIPS[1])
    best_index, score = TemplateMatcher(templates).find_best_match(probe)
    reversed_index, reversed_score = TemplateMatcher(templates[::-1]).find_best_match(probe)
    assert (best_index, reversed_index) == (0, person_count - 1)
    assert score == pytest.approx(reversed_score, abs=1e-4)


def test_cohort_comparison_matches_explicit_ridge_regression():
    rows = np.random.default_rng(0).normal(size=(8, 12))
    descriptors, probes = rows[:6], rows[6:]
    labels = np.array([0, 0, 0, 1, 2, 2])
    centred = descriptors - descriptors.mean(axis=0)
    targets = np.eye(3)[labels]
    ridge = 0.1 * np.square(centred).sum() / 6
    axes = np.linalg.solve(centred.T @ centred + ridge * np.eye(12), centred.T @ targets)
    outputs = (probes - descriptors.mean(axis=0)) @ axes + targets.mean(axis=0)
    sums = targets.T @ descriptors
    similarities = probes @ sums.T / np.linalg.norm(sums, axis=1)

    comparison = CohortModel([descriptors[labels == label] for label in range(3)]).compare(probes)

    for label in range(3):
        expected_leads = outputs[:, label] - np.delete(outputs, label, axis=1).max(axis=1)
        expected_rivals = np.delete(similarities, label, axis=1).max(axis=1)
        assert comparison.lead[:, label] == pytest.approx(expected_leads)
        assert comparison.similarity[:, label] == pytest.approx(similarities[:, label])
        assert comparison.rival_similarity[:, label] == pytest.approx(expected_rivals)


def test_global_descriptor_is_equal_for_mirror_image():
    original, mirrored = (Probe.from_chip(chip) for chip in (CHIPS[0], CHIPS[0, :, ::-1].copy()))
    assert original.global_descriptor @ mirrored.global_descriptor > 0.999
    assert original.global_descriptor @ Probe.from_chip(CHIPS[4]).global_descriptor < 0.9


def test_shared_background_does_not_raise_similarity(chips):
    texture = cv2.resize(np.random.default_rng(0).integers(0, 256, (24, 24), np.uint8), (96, 96))
    is_face = cv2.ellipse(np.zeros((96, 96), np.uint8), (48, 48), (36, 42), 0, 0, 360, 1, -1)
    first, second = np.where(is_face, chips[:2, 0], texture)
    other_background = np.where(is_face, second, texture.T)
    assert compute_chip_similarity(first, [second]) == pytest.approx(
        compute_chip_similarity(first, [other_background]), abs=0.01
    )


def test_shared_plain_border_has_no_similarity():
    noise = np.random.default_rng(0).integers(0, 128, (2, 48, 48), np.uint8)
    first, second = np.pad(noise, ((0, 0), (24, 24), (24, 24)), constant_values=255)
    assert compute_chip_similarity(first, [second]) < 0.03


@pytest.mark.parametrize("grey_level", [0, 128, 255])
def test_blank_chip_matches_nobody(chips, grey_level):
    blank_chip = np.full((96, 96), grey_level, np.uint8)
    for enrolled_chips in (chips[0], blank_chip[None]):
        matcher = TemplateMatcher([FaceTemplate.from_chips(enrolled_chips)])
        _, score = matcher.find_best_match(Probe.from_chip(blank_chip))
        assert score < 0
