"""Open-set accuracy at the default threshold, on real faces."""

import cv2
import numpy as np
import pytest

from prlib.vision import Detections, FaceDetector, Gallery
from prlib.vision.gallery.face_chips import extract_chips
from prlib.vision.gallery.matcher import DEFAULT_THRESHOLD, FaceTemplate, Probe, TemplateMatcher
from tests.support.camera_simulation import CAMERA_SIMULATIONS, DetectedFaceSet, evaluate_open_set
from tests.support.gallery_datasets import load_chip_sets, load_group_photo_chips

IMAGES_PER_PERSON = 10
HALF_IMAGE_COUNT = 200
MAX_FALSE_ACCEPT_PERCENT = 2
SMALL_GALLERY_MAX_FALSE_ACCEPT_RATE = 0.01


@pytest.fixture(scope="module")
def first_half(orl):
    """People 1 to 20."""
    images, labels = orl
    return DetectedFaceSet.from_images(images[:HALF_IMAGE_COUNT], labels[:HALF_IMAGE_COUNT])


@pytest.fixture(scope="module")
def all_faces(orl, first_half):
    images, labels = orl
    second_half = DetectedFaceSet.from_images(images[HALF_IMAGE_COUNT:], labels[HALF_IMAGE_COUNT:])
    return first_half + second_half


def get_enrolment_indices(first_person_index):
    """Return the indices of the first five images of ten consecutive people."""
    return [
        IMAGES_PER_PERSON * person_index + image_index
        for person_index in range(first_person_index, first_person_index + 10)
        for image_index in range(5)
    ]


@pytest.mark.slow
def test_accuracy_with_ten_enrolled_people(all_faces):
    results = [
        evaluate_open_set(all_faces, all_faces, get_enrolment_indices(first_person_index))
        for first_person_index in (0, 10, 20, 30)
    ]
    identified_percents, false_accept_percents = np.transpose(results)
    assert identified_percents.mean() >= 93
    assert identified_percents.min() >= 90
    assert false_accept_percents.max() <= 1


@pytest.mark.slow
@pytest.mark.parametrize("camera_name", ["webcam", "blurred"])
def test_threshold_generalises_to_degraded_images(first_half, camera_name):
    degraded_images = CAMERA_SIMULATIONS[camera_name](first_half.images)
    degraded_faces = DetectedFaceSet.from_images(degraded_images, first_half.names)
    for gallery_set in (first_half, degraded_faces):
        results = [
            evaluate_open_set(gallery_set, degraded_faces, get_enrolment_indices(person_index))
            for person_index in (0, 10)
        ]
        identified_percent, false_accept_percent = np.mean(results, axis=0)
        # Degradation may raise the false rejection rate, but not the false acceptance rate.
        assert identified_percent >= 62
        assert false_accept_percent <= MAX_FALSE_ACCEPT_PERCENT


@pytest.mark.slow
def test_accuracy_with_single_enrolled_image(first_half):
    results = [
        evaluate_open_set(first_half, first_half, [IMAGES_PER_PERSON * person_index])
        for person_index in range(0, 20, 4)
    ]
    identified_percent, false_accept_percent = np.mean(results, axis=0)
    assert identified_percent >= 60
    assert false_accept_percent <= MAX_FALSE_ACCEPT_PERCENT


def test_faces_are_ordered_by_size_and_enrol_uses_largest(orl):
    images, _ = orl
    gallery = Gallery()
    gallery.enrol("small", images[10:15])
    gallery.enrol("large", images[20:25])
    group_image = np.full((240, 520), 60, np.uint8)
    for left, image_index, scale in ((10, 16, 1), (130, 66, 1.4), (300, 26, 2)):
        face = cv2.resize(images[image_index], None, fx=scale, fy=scale)
        height, width = face.shape
        group_image[8 : 8 + height, left : left + width] = face

    assert gallery.identify(group_image) == ["large", None, "small"]

    gallery.enrol("third", [group_image])
    largest_face = FaceDetector().detect(group_image)[:1]
    assert np.array_equal(gallery.people[2].chips, extract_chips(group_image, largest_face))


def measure_single_person_false_accept_rate(chip_set):
    """Enrol each person alone from their first chip, and probe with everyone else's chips."""
    probes = [Probe.from_chip(chip) for chip in chip_set.chips]
    is_accepted = []
    for label, index in zip(*np.unique(chip_set.labels, return_index=True), strict=True):
        matcher = TemplateMatcher([FaceTemplate.from_chips(chip_set.chips[[index]])])
        is_accepted += [
            matcher.find_best_match(probes[probe_index])[1] >= DEFAULT_THRESHOLD
            for probe_index in np.flatnonzero(chip_set.labels != label)
        ]
    return np.mean(is_accepted)


@pytest.mark.slow
def test_single_person_gallery_rejects_yale_strangers(data_directory):
    for chip_set in load_chip_sets(data_directory / "faces/YaleB_32x32.mat", 4):
        held_out_set = chip_set.select(chip_set.labels >= 19)
        rate = measure_single_person_false_accept_rate(held_out_set)
        assert rate <= SMALL_GALLERY_MAX_FALSE_ACCEPT_RATE


@pytest.mark.slow
def test_single_person_gallery_rejects_classmates(data_directory):
    chip_set = load_group_photo_chips(data_directory, ["class57"])
    assert measure_single_person_false_accept_rate(chip_set) <= SMALL_GALLERY_MAX_FALSE_ACCEPT_RATE


@pytest.mark.slow
def test_faces_in_the_wild_are_named_and_strangers_are_not(data_directory):
    chip_set, _ = load_chip_sets(data_directory / "faces/lfw_79x10.npz", 10)
    chips, labels = chip_set.select(chip_set.labels >= 40)
    probes = [Probe.from_chip(chip) for chip in chips]
    is_named, is_accepted = [], []
    for people in np.arange(40, 70).reshape(-1, 5):
        enrolled_indices = [np.flatnonzero(labels == person)[:5] for person in people]
        matcher = TemplateMatcher([FaceTemplate.from_chips(chips[row]) for row in enrolled_indices])
        for index in np.delete(np.arange(len(chips)), np.concatenate(enrolled_indices)):
            best_index, score = matcher.find_best_match(probes[index])
            if labels[index] in people:
                is_named.append(score >= DEFAULT_THRESHOLD and people[best_index] == labels[index])
            else:
                is_accepted.append(score >= DEFAULT_THRESHOLD)
    assert np.mean(is_named) >= 0.22
    assert np.mean(is_accepted) <= SMALL_GALLERY_MAX_FALSE_ACCEPT_RATE


def test_name_goes_to_most_similar_face_only(face_images, face_box):
    gallery = Gallery()
    gallery.add_chips("Ada", extract_chips(face_images[0, 0], Detections([face_box])))
    image = np.hstack([cv2.GaussianBlur(face_images[0, 0], (0, 0), 1.5), face_images[0, 0]])

    blurred, sharp = gallery.match(image, [face_box, np.add(face_box, (92, 0, 0, 0))])

    assert sharp.score > blurred.score > gallery.threshold
    assert (blurred.name, blurred.nearest, sharp.name) == (None, "Ada", "Ada")
