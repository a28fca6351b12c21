"""Tests of how `FaceTracker` acquires faces: by its search, and from `add_tracks`."""

import cv2
import numpy as np
import pytest

from prlib.vision import Detections, FaceDetector, FaceTracker
from prlib.vision.sample import sample_photo
from tests.support.detection_metrics import count_matches
from tests.support.real_media import load_cmu_mit
from tests.support.synthetic_videos import make_clutter

HALF_SECOND_FRAME_COUNT = 13
PORTRAIT = cv2.cvtColor(sample_photo(), cv2.COLOR_BGR2GRAY)[20:220, 120:340]
FACE_BOX = np.array([56, 45, 97, 97])


def paste_portrait(frame, left, top, face_size):
    """Return a copy of `frame` with the portrait, and the face's box."""
    scale = face_size / FACE_BOX[2]
    portrait = cv2.resize(PORTRAIT, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    frame = frame.copy()
    frame[top : top + portrait.shape[0], left : left + portrait.shape[1]] = portrait
    return frame, FACE_BOX * scale + [left, top, 0, 0]


@pytest.mark.parametrize("face_size", [24, 31, 54, 120])
@pytest.mark.parametrize("pan_pixels_per_frame", [0, 4])
def test_new_face_is_found_within_half_a_second(face_size, pan_pixels_per_frame):
    panorama = make_clutter(face_size, width=800)
    with_face, box = paste_portrait(panorama, 350, 130, face_size)
    tracker = FaceTracker()
    for index in range(15 + HALF_SECOND_FRAME_COUNT):
        left = index * pan_pixels_per_frame
        faces = tracker.update((panorama if index < 15 else with_face)[:, left : left + 640])
    assert count_matches(faces.boxes, [box - [left, 0, 0, 0]]) == (1, 0)


@pytest.mark.slow
def test_small_face_is_found_in_full_hd_frame():
    background = make_clutter(0, 1920, 1080)
    frame, box = paste_portrait(background, 1500, 800, face_size=24)
    tracker = FaceTracker()
    for image in [background] * 3 + [frame] * HALF_SECOND_FRAME_COUNT:
        faces = tracker.update(image)
    assert count_matches(faces.boxes, [box]) == (1, 0)


@pytest.mark.slow
def test_crowd_has_the_detectors_faces_within_half_a_second(data_directory):
    image, _ = max(load_cmu_mit(data_directory), key=lambda sample: len(sample[1]))
    expected_boxes = FaceDetector().detect(image).boxes
    tracker = FaceTracker()
    for _ in range(HALF_SECOND_FRAME_COUNT):
        faces = tracker.update(image)
    assert count_matches(faces.boxes, expected_boxes).true_positives == len(expected_boxes) > 50


def test_tracker_without_search_follows_only_added_faces():
    first_frame, first_box = paste_portrait(make_clutter(0), 20, 20, face_size=80)
    frame, box = paste_portrait(first_frame, 300, 200, face_size=80)
    tracker = FaceTracker(search=False)
    assert len(tracker.update(frame)) == 0

    assert tracker.add_tracks(frame, Detections([box])).tolist() == [1]
    for shift in range(0, 60, 5):
        faces = tracker.update(np.roll(frame, shift, axis=1))

    offset = np.array([shift, 0, 0, 0])
    assert faces.boxes == pytest.approx(np.array([box + offset]), abs=5)
    detections = Detections([first_box + offset, *faces.boxes])
    assert tracker.add_tracks(np.roll(frame, shift, axis=1), detections).tolist() == [2, 1]


@pytest.mark.parametrize("persistent", [False, True])
def test_only_persistent_track_continues_without_a_face(persistent):
    frame = make_clutter(1)
    tracker = FaceTracker(search=False)
    tracker.add_tracks(frame, Detections([[200, 200, 100, 100]]), persistent=persistent)
    for shift in range(40):
        faces = tracker.update(np.roll(frame, shift, axis=1))
    assert count_matches(faces.boxes, [[239, 200, 100, 100]]) == (persistent, 0)
