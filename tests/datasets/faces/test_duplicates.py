"""Removal of duplicate images, which would leak training images into the test set."""

import cv2
import pytest
from numpy.testing import assert_array_equal

from prlib.datasets import load_faces
from prlib.datasets.io.load_log import LogTopic
from tests.support.file_builders import (
    encode_image,
    make_face_images,
    make_image_files,
    make_split_image_files,
)
from tests.support.loader_checks import get_logged_names

IMAGES = make_face_images()
ORIGINAL_NAME = "s2/1.pgm"
ORIGINAL_INDEX = 3
ORIGINAL = IMAGES[ORIGINAL_INDEX]
DUPLICATES = {
    "identical_file": ("s2/1 - Copy.pgm", encode_image(ORIGINAL)),
    "other_lossless_format": ("s2/0.png", encode_image(ORIGINAL, "PNG")),
    "jpeg": ("s2/9.jpg", encode_image(ORIGINAL, "JPEG", quality=60)),
    "low_quality_jpeg_with_same_stem": ("s2/1.jpg", encode_image(ORIGINAL, "JPEG", quality=10)),
    "resized": ("s2/9.pgm", encode_image(cv2.resize(ORIGINAL, (184, 224)))),
    "halved_jpeg": ("s2/9.jpg", encode_image(cv2.resize(ORIGINAL, (46, 56)), "JPEG")),
    "subsampled": ("s2/9.png", encode_image(ORIGINAL[::2, ::2], "PNG")),
    "under_earlier_person": ("s1/9.pgm", encode_image(ORIGINAL)),
    "under_later_person": ("s4/9.pgm", encode_image(ORIGINAL)),
}


@pytest.mark.parametrize(("name", "data"), DUPLICATES.values(), ids=DUPLICATES)
def test_duplicate_is_skipped_and_logged(name, data):
    faces = load_faces(make_image_files() | {name: data})

    assert_array_equal(faces.images, IMAGES)
    assert faces.labels[ORIGINAL_INDEX] == "s2"
    (logged_pair,) = get_logged_names(faces, LogTopic.DUPLICATE)
    assert set(logged_pair.split(" = ")) == {name, ORIGINAL_NAME}


def test_duplicate_across_subsets_is_skipped():
    duplicate = {"test/s1/7.jpg": encode_image(IMAGES[0], "JPEG")}
    faces = load_faces(make_split_image_files() | duplicate)
    assert len(faces.images) == 12
    assert faces.is_train.sum() == 8


def test_lossless_images_that_differ_by_one_grey_level_are_not_duplicates():
    faces = load_faces(make_image_files() | {"s1/4.pgm": encode_image(IMAGES[0] ^ 1)})
    assert len(faces.images) == 13


@pytest.mark.parametrize(
    ("first_format", "second_format"), [("GIF", "GIF"), ("JPEG", "JPEG"), ("PNG", "JPEG")]
)
def test_image_with_closed_eyes_is_not_a_duplicate(first_format, second_format):
    open_eyes = cv2.resize(make_face_images(5, 3)[-1] // 2 + 40, (276, 336))
    closed_eyes = open_eyes.copy()
    closed_eyes[150:158, 100:112] = closed_eyes[150:158, 165:177] = 20
    files = {
        "s5/normal": encode_image(open_eyes, first_format),
        "s5/sleepy": encode_image(closed_eyes, second_format),
    }
    assert load_faces(make_image_files() | files).images_per_person.tolist() == [3, 3, 3, 3, 2]
