"""Small training sets, and OpenCV's reading of a cascade."""

from functools import cache

import cv2
import numpy as np

from prlib.vision import TrainingSettings, train_cascade
from prlib.vision.training.backgrounds import generate_backgrounds
from prlib.vision.training.positives import generate_face_patches

SMALL_SETTINGS = TrainingSettings(max_stage_count=3, feature_count=200, sample_count=300)


@cache
def create_small_samples():
    """Return face patches and backgrounds, which callers must not modify."""
    return generate_face_patches(80), generate_backgrounds(3)


@cache
def train_small_cascade():
    return train_cascade(*create_small_samples(), SMALL_SETTINGS)


def create_opencv_classifier(xml):
    storage = cv2.FileStorage(xml, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    classifier = cv2.CascadeClassifier()
    assert classifier.read(storage.getFirstTopLevelNode())
    return classifier


def erase_boxes(grey, boxes):
    """Return a copy of an image in which each box has its mean grey level."""
    erased = grey.copy()
    for x, y, width, height in np.asarray(boxes, int):
        region = erased[max(y, 0) : y + height, max(x, 0) : x + width]
        region[:] = region.mean()
    return erased
