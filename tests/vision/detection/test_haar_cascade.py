import cv2
import pytest

from prlib.vision import CASCADES
from prlib.vision.detection.haar_cascade import WeightedRectangle, load_cascade


@pytest.mark.parametrize("name", CASCADES)
def test_window_size_matches_opencv(name):
    cascade = load_cascade(name)
    classifier = cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_frontalface_{name}.xml")
    assert (cascade.window_width, cascade.window_height) == classifier.getOriginalWindowSize()


def test_first_stage_of_alt2_matches_file():
    stage = load_cascade("alt2").stages[0]
    root, child = stage.trees[0].nodes
    assert (len(stage.trees), len(stage.features)) == (3, 6)
    assert (root.left, root.right, child.left, child.right) == (0, 1, -1, -2)
    assert root.threshold == 4.3272329494357109e-03
    assert root.feature.outer == WeightedRectangle(2, 7, 16, 4, -1)
    assert root.feature.kind == "edge"
