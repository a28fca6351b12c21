"""Face chips from the real data sets for open-set evaluation of the gallery."""

from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd

from prlib.datasets import load_faces
from prlib.vision import Detections, DetectorSettings, FaceDetector
from prlib.vision.gallery.face_chips import extract_chips

CROP_WIDTH_PIXELS = 96
BORDER_WIDTH_PIXELS = 24
BORDER_GREY_LEVEL = 128


class ChipSet(NamedTuple):
    """Chips of shape (n_chips, 96, 96), and each one's 0-based person index."""

    chips: np.ndarray
    labels: np.ndarray

    def select(self, index):
        """Return the chips that `index` selects."""
        return ChipSet(self.chips[index], self.labels[index])


def load_chip_sets(path, max_images_per_person, *, is_tightly_cropped=True):
    """Extract the chip of each image of a face set in which a face is detected.

    Args:
        path: The face set.
        max_images_per_person: Bounds the time.
        is_tightly_cropped: Whether to enlarge the images, and to add a plain border, without which
            the detector would miss many faces.

    Returns:
        The `ChipSet` of the images without the border, and the one with it.
    """
    faces = load_faces(path)
    labels, _ = pd.factorize(faces.labels)
    border = BORDER_WIDTH_PIXELS if is_tightly_cropped else 0
    detector = FaceDetector(DetectorSettings(smallest_face=50))
    rows = []
    for label in range(labels.max() + 1):
        person_rows = []
        for image in np.random.default_rng(label).permutation(faces.images[labels == label]):
            if is_tightly_cropped:
                scale = CROP_WIDTH_PIXELS / image.shape[1]
                image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
            bordered_image = np.pad(image, border, constant_values=BORDER_GREY_LEVEL)
            if face := detector.detect(bordered_image)[:1]:
                shifted_face = Detections(face.boxes - (border, border, 0, 0), angles=face.angles)
                (chip,) = extract_chips(image, shifted_face)
                (bordered_chip,) = extract_chips(bordered_image, face)
                person_rows.append((chip, bordered_chip, label))
            if len(person_rows) == max_images_per_person:
                break
        rows += person_rows
    chips, bordered_chips, chip_labels = map(np.array, zip(*rows, strict=True))
    return ChipSet(chips, chip_labels), ChipSet(bordered_chips, chip_labels)


def load_group_photo_chips(data_directory, photo_names):
    """Return the `ChipSet` of the faces in CMU+MIT photos, with one chip per person."""
    chips = []
    for name in photo_names:
        data = np.fromfile(data_directory / f"photos/cmu_mit/{name}.jpg", np.uint8)
        image = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)
        chips.extend(extract_chips(image, FaceDetector().detect(image)))
    return ChipSet(np.array(chips), np.arange(len(chips)))
