"""Tests of the pyramid search, with OpenCV's ``detectMultiScale`` as the reference."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

from prlib.vision import CASCADES
from prlib.vision.detection.haar_cascade import HaarCascade, parse_cascade
from prlib.vision.detection.multiscale import collect_boxes, group_boxes, scan_pyramid
from prlib.vision.sample import sample_photo
from tests.support.real_media import load_cmu_mit

GREY = cv2.cvtColor(sample_photo(), cv2.COLOR_BGR2GRAY)
FRONTAL_FILE_STEMS = [f"frontalface_{name}" for name in CASCADES]
# Tilted features, trees of three nodes, and windows that are not square.
OTHER_FILE_STEMS = ["profileface", "lefteye_2splits", "eye_tree_eyeglasses", "smile", "fullbody"]
STAGE_END_TAG = "</weakClassifiers></_>"


@cache
def load_both_implementations(file_stem, stage_count=None):
    """Return prlib's cascade and OpenCV's classifier, with the first `stage_count` stages."""
    xml = Path(cv2.data.haarcascades, f"haarcascade_{file_stem}.xml").read_text(encoding="utf-8")
    cascade = parse_cascade(xml)
    stages_xml, features_xml = xml.split("</stages>")
    retained_xml = STAGE_END_TAG.join(stages_xml.split(STAGE_END_TAG)[:-1][:stage_count])
    storage = cv2.FileStorage(
        f"{retained_xml}{STAGE_END_TAG}</stages>{features_xml}",
        cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY,
    )
    classifier = cv2.CascadeClassifier()
    assert classifier.read(storage.getFirstTopLevelNode())
    stages = cascade.stages[:stage_count]
    return HaarCascade(cascade.window_width, cascade.window_height, stages), classifier


def assert_boxes_match_opencv(implementations, grey, scale_step, min_size, min_neighbours):
    """Return the number of boxes."""
    cascade, classifier = implementations
    windows = collect_boxes(scan_pyramid(cascade, grey, scale_step, min_size), len(cascade.stages))
    boxes, _ = group_boxes(windows, min_neighbours, grey.shape)
    expected = classifier.detectMultiScale(
        grey, scale_step, min_neighbours, minSize=(min_size, min_size)
    )
    assert sorted(boxes.tolist()) == sorted(np.reshape(expected, (-1, 4)).tolist())
    return len(boxes)


@pytest.mark.parametrize("file_stem", FRONTAL_FILE_STEMS + OTHER_FILE_STEMS)
def test_windows_match_opencv_on_random_crops(file_stem):
    # With six stages, thousands of windows are accepted, including those at the borders.
    implementations = load_both_implementations(file_stem, stage_count=6)
    rng = np.random.default_rng(0)
    window_count = 0
    for _ in range(15):
        top, left = rng.integers(0, 200, 2)
        height, width = rng.integers(10, 260), rng.integers(10, 120)
        crop = GREY[top : top + height, left : left + width]
        window_count += assert_boxes_match_opencv(
            implementations, crop, rng.uniform(1.1, 1.5), min_size=0, min_neighbours=0
        )
    assert window_count > 200


@pytest.mark.slow
@pytest.mark.parametrize("file_stem", FRONTAL_FILE_STEMS)
@pytest.mark.parametrize("min_neighbours", [0, 2])
def test_boxes_match_opencv_on_cmu_mit(data_directory, file_stem, min_neighbours):
    implementations = load_both_implementations(file_stem)
    box_counts = [
        assert_boxes_match_opencv(implementations, cv2.equalizeHist(image), 1.1, 30, min_neighbours)
        for image, _ in load_cmu_mit(data_directory)[min_neighbours::13]
    ]
    assert sum(box_counts) > 0


def test_image_below_min_size_has_no_levels():
    cascade, _ = load_both_implementations("frontalface_alt2")
    assert scan_pyramid(cascade, GREY[:29], 1.1, min_size=30) == []
