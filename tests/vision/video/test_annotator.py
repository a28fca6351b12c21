from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prlib.errors import CorruptFileError, LimitExceededError
from prlib.vision import FaceDetector, Gallery
from prlib.vision.sample import sample_photo
from prlib.vision.scene import Look
from prlib.vision.video import annotate_video
from prlib.vision.video.codec import MAX_FRAME_COUNT
from tests.support.detection_metrics import is_box_match
from tests.support.memory_limit import run_with_memory_limit
from tests.support.video_builders import (
    SAMPLE_FACE_REGION,
    decode_video,
    encode_video,
    make_panning_frames,
    measure_sharpness,
)

IMAGE = sample_photo()
CODECS_BY_CONTAINER = {
    "mp4": "libx264",
    "webm": "libvpx",
    "avi": "mpeg4",
    "gif": "gif",
    "asf": "wmv2",
}
SMALL_VIDEO_FRAME_COUNT = 12


@cache
def encode_small_video(container):
    frames = make_panning_frames(np.ascontiguousarray(IMAGE[::8, ::8]), SMALL_VIDEO_FRAME_COUNT)
    return encode_video(frames, container, CODECS_BY_CONTAINER[container])


@pytest.fixture(scope="module")
def annotation():
    """The result and the progress values for 40 frames at 20 fps that pan by 40 pixels/s."""
    gallery = Gallery()
    gallery.enrol("张三", [IMAGE])
    data = encode_video(make_panning_frames(IMAGE, 40), frame_rate=20)
    progress_values = []
    video = annotate_video(data, gallery=gallery, progress=progress_values.append)
    return video, progress_values


@pytest.mark.slow
def test_output_preserves_frame_count_size_and_timestamps(annotation):
    video, _ = annotation
    timestamps, images = decode_video(video.mp4)
    assert timestamps == pytest.approx(np.arange(40) / 20, abs=0.002)
    assert images[0].shape == IMAGE.shape
    assert video.frame_count == 40
    assert not video.is_damaged


@pytest.mark.slow
def test_progress_increases_to_one_in_each_frame_of_three_passes(annotation):
    _, progress_values = annotation
    assert len(progress_values) == 3 * 40
    assert (np.diff([0, *progress_values]) > 0).all()
    assert progress_values[-1] == 1


@pytest.mark.slow
def test_track_table_has_position_and_name_of_moving_face(annotation):
    video, _ = annotation
    tracks = video.tracks
    velocity, _ = np.polyfit(tracks["seconds"], tracks["x"], deg=1)
    assert len(tracks) >= 30
    assert set(tracks["track"]) == {1}
    assert velocity == pytest.approx(40, rel=0.1)
    assert set(tracks["name"][5:]) == {"张三"}


@pytest.mark.slow
def test_box_is_drawn_at_position_in_track_table(annotation):
    video, _ = annotation
    _, images = decode_video(video.mp4)
    row = video.tracks.iloc[-1]
    left_edge = images[-1][row.y + row.h // 2, row.x - 3 : row.x + 4].astype(int)
    blue, _, red = left_edge.T
    assert (blue - red).max() > 80  # The colour of track 1 is blue.


def test_new_face_is_anonymised_before_its_track_is_confirmed():
    frames = [np.full_like(IMAGE, 128)] * 23 + [IMAGE] * 25
    video = annotate_video(encode_video(frames), look=Look("blur", boxes=False))
    _, images = decode_video(video.mp4)
    max_sharpness = max(measure_sharpness(image[SAMPLE_FACE_REGION]) for image in images)
    assert max_sharpness < 0.2 * measure_sharpness(IMAGE[SAMPLE_FACE_REGION])


@pytest.mark.slow
def test_large_video_is_downscaled_but_tracks_use_original_coordinates():
    scale = 4
    large_image = IMAGE.repeat(scale, axis=0).repeat(scale, axis=1)
    video = annotate_video(encode_video([large_image] * 15))
    _, images = decode_video(video.mp4)
    assert images[0].shape == (960, 1280, 3)
    last_box = video.tracks.iloc[-1][["x", "y", "w", "h"]]
    assert is_box_match(last_box, scale * FaceDetector().detect(IMAGE).boxes[0])


@pytest.mark.parametrize("container", CODECS_BY_CONTAINER)
def test_each_container_format_is_supported(container):
    video = annotate_video(encode_small_video(container))
    _, images = decode_video(video.mp4)
    assert video.frame_count == len(images) == SMALL_VIDEO_FRAME_COUNT
    assert not video.is_damaged


@pytest.mark.slow
def test_limits_are_enforced_within_memory_limit(tmp_path):
    # Decoded, the long video would take 860 MB and the large one 380 MB.
    cases = [
        ("long", (720, 1280, 3), 310, 1, "video_too_long"),
        ("high_frame_rate", (16, 16, 3), MAX_FRAME_COUNT + 1, 240, "video_too_long"),
        ("large", (2400, 4400, 3), 12, 25, "video_too_large"),
    ]
    expected_keys = {}
    for filename, shape, frame_count, frame_rate, error_name in cases:
        path = tmp_path / filename
        frames = [np.zeros(shape, np.uint8)] * frame_count
        path.write_bytes(encode_video(frames, frame_rate=frame_rate))
        statement = f"annotate_video(open({str(path)!r}, 'rb').read())"
        expected_keys[statement] = f"detection.error.{error_name}"

    setup_code = "from prlib.vision.video import annotate_video"
    assert run_with_memory_limit(setup_code, expected_keys) == expected_keys


@pytest.mark.parametrize("container", ["avi", "matroska"])
def test_truncated_file_is_flagged_as_damaged(container):
    data = encode_video(make_panning_frames(IMAGE[:128, :128].copy(), 50), container, "mpeg4")
    video = annotate_video(data[: len(data) // 2])
    assert 0 < video.frame_count < 50
    assert video.is_damaged


@given(
    container=st.sampled_from(list(CODECS_BY_CONTAINER)),
    seed=st.integers(0, 2**32 - 1),
    retained_fraction=st.floats(0, 1.5),
)
def test_corrupted_file_is_annotated_or_raises_file_error(container, seed, retained_fraction):
    rng = np.random.default_rng(seed)
    corrupted = np.frombuffer(encode_small_video(container), np.uint8).copy()
    corrupted[rng.integers(len(corrupted), size=20)] = rng.integers(256, size=20)
    truncated = corrupted[: int(retained_fraction * len(corrupted))]
    try:
        video = annotate_video(truncated.tobytes())
    except CorruptFileError, LimitExceededError:
        return
    _, images = decode_video(video.mp4)
    assert len(images) == video.frame_count
