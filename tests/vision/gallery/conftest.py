import numpy as np
import pytest

from prlib.datasets.practice import practice_faces
from prlib.vision import Detections
from prlib.vision.gallery.face_chips import extract_chips


@pytest.fixture(scope="package")
def face_box():
    """The box of the face in each of `face_images`."""
    return [11, 27, 70, 70]


@pytest.fixture(scope="package")
def face_images():
    """Generated faces of shape (8 people, 6 images, 112, 92)."""
    return practice_faces(seed=2, people=8, per_person=6).images.reshape(8, 6, 112, 92)


@pytest.fixture(scope="package")
def chips(face_images, face_box):
    """The chips of `face_images`, of shape (8 people, 6 images, 96, 96)."""
    faces = Detections([face_box])
    chips = [extract_chips(image, faces) for image in np.concatenate(face_images)]
    return np.reshape(chips, (8, 6, 96, 96))
