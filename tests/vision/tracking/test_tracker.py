"""Tests of `FaceTracker`. They use the real videos, and synthetic videos of ORL faces."""

from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np
import pytest

from prlib.errors import InputError
from prlib.vision import DetectorSettings, FaceTracker
from prlib.vision.sample import sample_photo
from tests.support.detection_metrics import count_matches, find_track_id
from tests.support.real_media import iter_david_frames, iter_video_frames
from tests.support.synthetic_videos import FRAME_HEIGHT_PIXELS, FRAME_WIDTH_PIXELS, render_video
from tests.support.tracking_scenarios import SCENARIOS

IMAGE = sample_photo()
CROPPED_IMAGE = IMAGE[:240, 80:400]


class TrackingResult(NamedTuple):
    """The outcome of a scenario.

    Attributes:
        ids_by_person: A person's track id, or None, in each frame that contains the person.
        false_positive_count: Boxes that match no head, summed over all frames.
    """

    ids_by_person: dict[int, list[int | None]]
    false_positive_count: int


@pytest.fixture(
    scope="module", params=[[10, 190, 284, 372], [42, 221, 93, 330]], ids=["set_a", "set_b"]
)
def face_images(orl, request):
    """One ORL image each of four different people."""
    images, _ = orl
    return images[request.param]


def run_scenario(scenario_name, face_images, fps=25):
    tracker = FaceTracker()
    ids_by_person = defaultdict(list)
    false_positive_count = 0
    for seconds, frame, layout in render_video(SCENARIOS[scenario_name], face_images, fps):
        faces = tracker.update(frame, seconds)
        true_boxes = [head.box for head in layout.heads]
        false_positive_count += count_matches(faces.boxes, true_boxes).false_positives
        for head in layout.heads:
            if head.is_in_frame:
                ids_by_person[head.person].append(find_track_id(head, faces))
    return TrackingResult(ids_by_person, false_positive_count)


@pytest.mark.slow
def test_recall_and_single_id_on_david(data_directory):
    tracker = FaceTracker()
    track_ids = set()
    counts = []
    for frame, true_box in iter_david_frames(data_directory):
        faces = tracker.update(frame)
        counts.append(count_matches(faces.boxes, [true_box]))
        track_ids.update(faces.ids)
    recall, false_positives_per_frame = np.mean(counts, axis=0)
    assert recall >= 0.97
    assert false_positives_per_frame <= 0.02
    assert track_ids == {1}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("filename", "person_count"),
    [("book.mkv", 1), ("sorry.mkv", 1), ("head-pose-face-detection-female-and-male.gif", 2)],
)
def test_ids_are_stable_in_real_videos(data_directory, filename, person_count):
    tracker = FaceTracker()
    frames = iter_video_frames(data_directory / "video" / filename)
    ids_by_frame = [tracker.update(frame).ids.tolist() for frame in frames]
    expected_ids = list(range(1, person_count + 1))
    assert all(ids == expected_ids for ids in ids_by_frame[5:])


@pytest.mark.slow
@pytest.mark.parametrize(
    "scenario_name", ["roll", "long_occlusion", "slow_occlusion", "dimming", "fast_motion"]
)
def test_single_track_persists(scenario_name, face_images):
    result = run_scenario(scenario_name, face_images)
    ids = result.ids_by_person[0]
    assert set(ids) <= {1, None}
    assert ids.count(1) >= 0.93 * len(ids)
    assert result.false_positive_count <= 0.03 * len(ids)


def test_track_persists_through_profile_views(face_images):
    tracker = FaceTracker()
    for seconds, frame, layout in render_video(SCENARIOS["yaw"], face_images):
        faces = tracker.update(frame, seconds)
        [head] = layout.heads
        assert faces.ids.tolist() == [1]
        # In profile the box is centred on the nose, so it only has to stay on the head.
        assert faces.centres[0] == pytest.approx([head.x, head.y], abs=0.75 * head.size)


@pytest.mark.slow
@pytest.mark.parametrize("fps", [10, 25])
@pytest.mark.parametrize("scenario_name", ["crossing", "occluded_reversal", "full_occlusion"])
def test_ids_are_recovered_after_full_occlusion(scenario_name, fps, face_images):
    id_sequences = run_scenario(scenario_name, face_images, fps).ids_by_person.values()
    ids_before = [ids[fps // 2] for ids in id_sequences]
    ids_after = [ids[-1] for ids in id_sequences]
    assert ids_before == ids_after
    assert sorted(ids_after) == list(range(1, len(id_sequences) + 1))


def test_new_person_at_exit_position_gets_new_id(face_images):
    result = run_scenario("exit_and_entry", face_images)
    assert [set(ids) - {None} for ids in result.ids_by_person.values()] == [{1}, {2}]
    assert result.false_positive_count <= 2


@pytest.mark.slow
@pytest.mark.parametrize("scenario_name", ["occluded_exit", "scene_cut"])
def test_track_ends_when_face_disappears(scenario_name, face_images):
    assert run_scenario(scenario_name, face_images).false_positive_count <= 2


def test_new_faces_are_confirmed_within_half_a_second(face_images):
    result = run_scenario("simultaneous_entry", face_images, fps=25)
    ids_after_twelve_frames = [ids[12] for ids in result.ids_by_person.values()]
    assert set(ids_after_twelve_frames) == {1, 2, 3, 4}
    assert result.false_positive_count == 0


def test_stationary_face_has_no_box_jitter(face_images):
    tracker = FaceTracker()
    video = render_video(SCENARIOS["stationary"], face_images)
    boxes = [tracker.update(frame).boxes for _, frame, _ in video]
    assert np.abs(np.diff(boxes[12:], axis=0)).mean() < 0.1


def test_angle_follows_in_plane_rotation(face_images):
    tracker = FaceTracker()
    angle_errors = [
        tracker.update(frame, seconds).angles[0] - layout.heads[0].angle
        for seconds, frame, layout in render_video(SCENARIOS["roll"], face_images)
    ]
    assert np.ptp(angle_errors) < 12


@pytest.mark.parametrize("is_baseline", [False, True])
def test_lost_track_is_unsure_until_timeout(is_baseline):
    tracker = FaceTracker(DetectorSettings(plain=is_baseline))
    blank = np.zeros_like(CROPPED_IMAGE)
    [box] = tracker.update(CROPPED_IMAGE, 0).boxes

    assert len(tracker.update(blank, 0.1)) == 0
    assert count_matches(tracker.unsure.boxes, [box]) == (1, 0)
    assert tracker.update(CROPPED_IMAGE, 0.2).ids.tolist() == [1]

    for frame_index in range(3, 40):
        tracker.update(blank, frame_index / 10)
    assert len(tracker.unsure) == 0


@pytest.mark.parametrize("is_baseline", [False, True])
def test_id_persists_when_frame_size_and_channels_change(is_baseline):
    tracker = FaceTracker(DetectorSettings(plain=is_baseline))
    [original_box] = tracker.update(CROPPED_IMAGE).boxes
    for scale, is_grey in [(0.5, True), (2, False), (0.75, True), (1, True)]:
        frame = cv2.resize(CROPPED_IMAGE, None, fx=scale, fy=scale)
        if is_grey:
            frame = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        faces = tracker.update(frame)
        assert faces.ids[0] == 1
        assert faces.boxes[0] / scale == pytest.approx(original_box, abs=9)


def test_id_persists_through_invalid_frames_timestamps_and_new_settings():
    tracker = FaceTracker()
    for seconds in (0, 0, -5, np.nan, np.inf, None, 1e9):
        with pytest.raises(InputError):
            tracker.update(IMAGE.astype(float))
        assert tracker.update(IMAGE, seconds).ids.tolist() == [1]
        tracker.settings = DetectorSettings(cascade="alt", scale_step=1.2)


def test_reusing_frame_buffer_does_not_change_results(face_images):
    reference_tracker = FaceTracker()
    tracker = FaceTracker()
    buffer = np.empty((FRAME_HEIGHT_PIXELS, FRAME_WIDTH_PIXELS), np.uint8)
    for _, frame, _ in render_video(SCENARIOS["fast_motion"], face_images, fps=8):
        buffer[:] = frame
        expected_boxes = reference_tracker.update(frame).boxes
        assert tracker.update(buffer).boxes.tolist() == expected_boxes.tolist()
