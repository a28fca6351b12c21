import numpy as np
import pytest

from prlib.vision.live.recording import MIN_FRAME_COUNT, Recording, encode_image_archive
from prlib.vision.training.sample_files import load_backgrounds


def record_backgrounds(frames_per_second):
    recording = Recording()
    for index in range(200):
        recording.add_frame(np.full((30, 40, 3), index, np.uint8), 100 + index / frames_per_second)
    return recording


@pytest.mark.parametrize(
    ("frames_per_second", "expected_indices"),
    [(16, range(0, 97, 4)), (1, range(MIN_FRAME_COUNT))],
    ids=["six_seconds", "slow_stream"],
)
def test_backgrounds_are_sampled_until_recording_ends(frames_per_second, expected_indices):
    recording = record_backgrounds(frames_per_second)
    assert (recording.has_ended, recording.progress) == (True, 1)
    assert [frame[0, 0] for frame in recording.frames] == list(expected_indices)


def test_archive_loads_as_recorded_frames():
    frames = record_backgrounds(16).frames
    assert np.array_equal(load_backgrounds({"a.zip": encode_image_archive(frames)}).images, frames)
