"""Labels for images that have only serial numbers, from the option `per_person`."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from prlib.datasets import load_faces
from prlib.datasets.io.load_log import LogTopic
from prlib.errors import InputError, MissingLabelsError
from tests.support.file_builders import (
    IMAGES_PER_PERSON,
    LABELS,
    encode_image,
    make_face_images,
    make_image_files,
)
from tests.support.loader_checks import get_logged_names

IMAGES = make_face_images()
SERIAL_PATTERN = "orl{number:03}.pgm"


def test_serial_numbers_require_per_person():
    with pytest.raises(MissingLabelsError, match="Set the number of images per person"):
        load_faces(make_image_files(SERIAL_PATTERN))


def test_per_person_must_divide_the_image_count():
    with pytest.raises(InputError, match=r"per_person must divide the 12 images .* got 5"):
        load_faces(make_image_files(SERIAL_PATTERN), per_person=5)


def test_per_person_labels_consecutive_images():
    faces = load_faces(make_image_files(SERIAL_PATTERN), per_person=IMAGES_PER_PERSON)
    assert faces.labels.tolist() == LABELS.tolist()
    assert faces.origin.kwargs == {"per_person": IMAGES_PER_PERSON}


@pytest.mark.parametrize(
    "replacement",
    [{}, {"orl002.pgm": b"P5"}, {"orl002.pgm": encode_image(IMAGES[0])}],
    ids=["missing", "corrupt", "duplicate"],
)
def test_skipped_image_does_not_shift_later_labels(replacement):
    files = make_image_files(SERIAL_PATTERN) | {"preview.png": encode_image(IMAGES[0] // 2, "PNG")}
    del files["orl002.pgm"]

    faces = load_faces(files | replacement, per_person=IMAGES_PER_PERSON)

    assert faces.labels.tolist() == np.delete(LABELS, 1).tolist()
    assert get_logged_names(faces, LogTopic.UNASSIGNED) == ["preview.png"]


def test_serial_number_shared_by_two_formats_is_not_a_label():
    files = make_image_files("orl{number}.pgm") | make_image_files("orl{number}.jpg", "JPEG")
    with pytest.raises(MissingLabelsError, match="The 12 images have no labels"):
        load_faces(files)
    assert_array_equal(load_faces(files, per_person=IMAGES_PER_PERSON).images, IMAGES)


def test_subsets_are_numbered_separately():
    def format_name(person, image, number):
        if image == IMAGES_PER_PERSON:
            return f"test/{person}.pgm"
        return f"train/{2 * (person - 1) + image}.pgm"

    faces = load_faces(make_image_files(format_name), per_person=IMAGES_PER_PERSON)

    assert_array_equal(faces.images, IMAGES)
    assert faces.labels.tolist() == LABELS.tolist()
    assert faces.is_train.tolist() == [True, True, False] * 4
