"""Assertions and markers for the tests of `load_faces` and `load_points`."""

import shutil
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.support.file_builders import IMAGES_PER_PERSON, make_face_images

PERSON_NAMES = ("s1", "s2", "s3", "s4")

# Windows and macOS include bsdtar, under the name tar.
requires_bsdtar = pytest.mark.skipif(
    sys.platform == "linux" and not shutil.which("bsdtar"), reason="bsdtar is not installed"
)


def get_logged_names(dataset, topic):
    """Return the names that the notes of a face set or a point set list under a `LogTopic`."""
    for note in dataset.notes:
        if note.key == f"files.listed.{topic}":
            return note.values["names"].split(", ")
    return []


def compute_mean_absolute_error(images, expected_images):
    """Return the mean absolute difference of two arrays, in grey levels."""
    return np.abs(images.astype(float) - expected_images).mean()


def assert_complete_face_set(faces, person_labels=PERSON_NAMES):
    """Assert that `faces` is `make_face_images()`, with one of `person_labels` per person."""
    assert_array_equal(faces.images, make_face_images())
    assert faces.labels.tolist() == np.repeat(person_labels, IMAGES_PER_PERSON).tolist()
