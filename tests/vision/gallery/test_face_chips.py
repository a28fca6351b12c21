import cv2
import numpy as np
import pytest

from prlib.vision import Detections
from prlib.vision.gallery.face_chips import extract_chips, select_diverse_chips


@pytest.mark.parametrize("angle", [0, 30, -90])
def test_chip_is_invariant_to_scale_and_rotation(chips, angle):
    expected_chip = chips[0, 0]
    padded_chip = np.pad(expected_chip, 24, "edge")
    frame = cv2.resize(padded_chip, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    frame = cv2.warpAffine(frame, cv2.getRotationMatrix2D((215.5, 215.5), -angle, 1), frame.shape)

    (chip,) = extract_chips(frame, Detections([[120, 120, 192, 192]], angles=[angle]))

    assert np.abs(chip.astype(float) - expected_chip).mean() < 2


def test_selection_removes_near_duplicates_first(chips):
    distinct_chips = chips[:4, 0]
    near_duplicates = distinct_chips[1:3] // 2
    selected_chips = select_diverse_chips(np.concatenate([near_duplicates, distinct_chips]), 4)
    assert np.array_equal(selected_chips, distinct_chips)
