"""Alignment of an uploaded image to the framing of a face set. One test uses ORL."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from prlib.recognition import Eigenfaces
from prlib.vision.alignment import align_to_gallery
from tests.support.synthetic_faces import make_faces

GALLERY, _ = make_faces(shape=(28, 24))


def test_image_of_gallery_size_is_only_converted_to_grey():
    images, _ = make_faces(shape=(28, 24), sample_seed=1)
    colour_image = cv2.cvtColor(images[0], cv2.COLOR_GRAY2BGR)
    assert_array_equal(align_to_gallery(colour_image, GALLERY), images[0])


def test_image_without_face_is_only_resized():
    blank_image = np.full((300, 500), 9, np.uint8)
    assert_array_equal(align_to_gallery(blank_image, GALLERY), np.full((28, 24), 9))


@pytest.mark.slow
def test_aligned_faces_are_recognised(orl):
    images, labels = orl
    is_train = np.arange(400) % 10 < 5
    gallery = images[is_train]
    probe_indices = np.arange(5, 200, 10)
    aligned_probes = []
    for image in images[probe_indices]:
        enlarged = cv2.resize(image, None, fx=1.7, fy=1.7)
        off_centre = np.pad(enlarged, ((20, 90), (160, 40)), constant_values=45)
        aligned_probes.append(align_to_gallery(off_centre, gallery))

    model = Eigenfaces().fit(gallery, labels[is_train])

    assert model.score(aligned_probes, labels[probe_indices]) >= 0.7
