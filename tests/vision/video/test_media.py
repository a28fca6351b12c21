import cv2
import numpy as np
import pytest

from prlib.vision.sample import sample_photo
from prlib.vision.video.media import read_media
from tests.support.video_builders import encode_video, make_panning_frames

IMAGE = np.ascontiguousarray(sample_photo()[::8, ::8])


@pytest.mark.parametrize(
    ("filename", "container", "codec", "frame_count", "expected_is_video"),
    [
        ("clip.MP4", "mp4", "mpeg4", 1, True),
        ("animation.gif", "gif", "gif", 3, True),
        ("still.gif", "gif", "gif", 1, False),
    ],
)
def test_only_single_frame_gif_is_a_still_image(
    filename, container, codec, frame_count, expected_is_video
):
    data = encode_video(make_panning_frames(IMAGE, frame_count), container, codec)
    media = read_media(filename, data)
    assert media.is_video == expected_is_video
    assert media.image.shape == IMAGE.shape


def test_image_extension_selects_image_decoder():
    _, encoded = cv2.imencode(".png", IMAGE)
    media = read_media("image.png", encoded.tobytes())
    assert not media.is_video
    np.testing.assert_array_equal(media.image, IMAGE)
