"""Tests of `LiveStream`, on a simulated clock. One uses the ORL faces."""

import cv2
import numpy as np
import pytest

from prlib.vision import DetectorSettings, FaceTracker, Gallery
from prlib.vision.gallery.enrolment import LiveEnrolment
from prlib.vision.live import LiveStream
from prlib.vision.live.stream import ERROR_RETENTION_SECONDS
from prlib.vision.sample import sample_photo
from prlib.vision.scene import Look
from tests.support.detection_metrics import find_track_id
from tests.support.fake_clock import FakeClock
from tests.support.synthetic_videos import render_video
from tests.support.tracking_scenarios import SCENARIOS
from tests.support.video_builders import SAMPLE_FACE_REGION, make_panning_frames, measure_sharpness

SAMPLE_IMAGE = sample_photo()
BACKGROUND_REGION = np.s_[280:]
FRAME_RATE = 25


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def stream(clock):
    return LiveStream(clock=clock)


@pytest.fixture
def blurring_stream(stream):
    stream.look = Look("blur", boxes=False)
    return stream


def process_frames(stream, clock, frames, frame_rate=FRAME_RATE):
    """Process frames at a simulated rate, and return the outputs at the sample image's size."""
    height, width = SAMPLE_IMAGE.shape[:2]
    outputs = []
    for frame in frames:
        clock.advance(1 / frame_rate)
        outputs.append(cv2.resize(stream.process(frame), (width, height)))
    return outputs


def measure_relative_sharpness(output, region, reference=SAMPLE_IMAGE):
    return measure_sharpness(output[region]) / measure_sharpness(reference[region])


def is_face_blurred(output, reference=SAMPLE_IMAGE):
    return measure_relative_sharpness(output, SAMPLE_FACE_REGION, reference) < 0.15


@pytest.mark.parametrize("delay_seconds", [2, 20])
def test_blur_selected_during_slow_first_detection_covers_whole_frames(
    stream, clock, monkeypatch, delay_seconds
):
    update_tracker = FaceTracker.update

    def update_after_delay(*arguments):
        monkeypatch.undo()
        clock.advance(delay_seconds)
        stream.look = Look("blur", boxes=False)
        return update_tracker(*arguments)

    monkeypatch.setattr(FaceTracker, "update", update_after_delay)
    for output in process_frames(stream, clock, [SAMPLE_IMAGE] * 5):
        assert is_face_blurred(output)
        assert measure_relative_sharpness(output, BACKGROUND_REGION) < 0.15


def test_blur_covers_whole_frame_during_warm_up_only(blurring_stream, clock):
    outputs = process_frames(blurring_stream, clock, [SAMPLE_IMAGE] * 30)
    assert all(is_face_blurred(output) for output in outputs)
    assert measure_relative_sharpness(outputs[0], BACKGROUND_REGION) < 0.15
    assert measure_relative_sharpness(outputs[-1], BACKGROUND_REGION) > 0.9


def test_briefly_lost_face_remains_blurred(blurring_stream, clock):
    blocks = np.random.default_rng(0).integers(0, 2, (16, 15, 1))
    occluded_image = SAMPLE_IMAGE.copy()
    occluded_image[40:200, 150:300] = 255 * blocks.repeat(10, axis=0).repeat(10, axis=1)
    process_frames(blurring_stream, clock, [SAMPLE_IMAGE] * 30)

    outputs = process_frames(blurring_stream, clock, [occluded_image] * 15)
    assert not blurring_stream.latest_frame.scene.faces
    assert all(is_face_blurred(output, reference=occluded_image) for output in outputs)

    outputs = process_frames(blurring_stream, clock, [SAMPLE_IMAGE] * 15)
    assert all(is_face_blurred(output) for output in outputs)


def test_exception_is_reported_and_face_remains_blurred(blurring_stream, clock, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(FaceTracker, "update", lambda *_: 1 / 0)
        outputs = process_frames(blurring_stream, clock, [SAMPLE_IMAGE] * 20)
    assert all(is_face_blurred(output) for output in outputs)
    assert "ZeroDivisionError" in blurring_stream.recent_error

    frame_count = FRAME_RATE * ERROR_RETENTION_SECONDS + 1
    outputs = process_frames(blurring_stream, clock, [SAMPLE_IMAGE] * frame_count)
    assert all(is_face_blurred(output) for output in outputs)
    assert blurring_stream.recent_error is None


def test_track_persists_across_settings_and_resolution_changes(stream, clock):
    process_frames(stream, clock, [SAMPLE_IMAGE] * 20)
    initial_faces = stream.latest_frame.scene.faces

    stream.settings = DetectorSettings(neighbours=3)
    stream.look = Look("hat")
    process_frames(stream, clock, [cv2.resize(SAMPLE_IMAGE, (320, 240))] * 5)

    faces = stream.latest_frame.scene.faces
    assert initial_faces.ids.tolist() == faces.ids.tolist() == [1]
    assert faces.boxes == pytest.approx(initial_faces.boxes, abs=12)


def test_frame_rate_is_recorded_only_after_one_second(stream, clock):
    process_frames(stream, clock, [SAMPLE_IMAGE] * 50)
    stream.settings = DetectorSettings(neighbours=5)
    process_frames(stream, clock, [SAMPLE_IMAGE] * 15)

    assert list(stream.frame_rates) == [DetectorSettings()]
    assert stream.frame_rates[DetectorSettings()].frames_per_second == pytest.approx(FRAME_RATE)


def test_recorded_frame_rate_ignores_brief_slowdown(stream, clock):
    process_frames(stream, clock, [SAMPLE_IMAGE] * 150)
    process_frames(stream, clock, [SAMPLE_IMAGE] * 9, frame_rate=3)
    assert stream.frame_rates[DetectorSettings()].frames_per_second == pytest.approx(FRAME_RATE)


def test_caption_formatter_receives_status_and_language(clock):
    calls = []

    def record_call(status, language):
        calls.append((status, language))
        return ""

    stream = LiveStream(clock=clock, format_caption=record_call)
    stream.look = Look(language="zh")
    process_frames(stream, clock, [SAMPLE_IMAGE] * 20)
    assert np.array_equal(stream.process(SAMPLE_IMAGE), stream.draw_snapshot())

    status, language = calls[-1]
    assert language == "zh"
    assert status.face_count == 1
    assert status.frame_rate.frames_per_second == pytest.approx(FRAME_RATE)
    assert status.enrolment_progress is None


@pytest.mark.slow
def test_face_enrolled_from_stream_is_identified_in_every_frame(stream, clock):
    frames = make_panning_frames(SAMPLE_IMAGE, 20)
    stream.enrolment = LiveEnrolment("张三")
    process_frames(stream, clock, (frames + frames[::-1]) * 6)
    assert stream.enrolment.is_complete

    stream.gallery = Gallery()
    stream.gallery.add_chips("张三", stream.enrolment.chips)
    stream.enrolment = None
    names_by_frame = []
    for frame in frames:
        process_frames(stream, clock, [frame])
        names_by_frame.append(stream.latest_frame.scene.names)

    assert set(names_by_frame[5:]) == {("张三",)}


@pytest.mark.slow
def test_names_follow_crossing_tracks_and_impostor_is_rejected(stream, clock, orl):
    images, _ = orl
    stream.gallery = Gallery()
    stream.gallery.enrol("Ada", images[:5])

    names_by_frame = []
    for _, frame, layout in render_video(SCENARIOS["crossing"], images[[0, 40]]):
        process_frames(stream, clock, [frame])
        scene = stream.latest_frame.scene
        names_by_track = dict(zip(scene.faces.ids, scene.names, strict=True))
        are_heads_apart = abs(layout.heads[0].x - layout.heads[1].x) > 150
        if are_heads_apart:
            track_ids = [find_track_id(head, scene.faces) for head in layout.heads]
            names_by_frame.append(tuple(names_by_track.get(track_id) for track_id in track_ids))

    assert set(names_by_frame) <= {(None, None), ("Ada", None)}
    assert names_by_frame[20] == names_by_frame[-1] == ("Ada", None)
