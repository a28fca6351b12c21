"""Tests of `VideoReader`. One uses the real videos."""

import io

import av
import numpy as np
import pytest

from prlib.errors import CorruptFileError, LimitExceededError
from prlib.vision.sample import sample_photo
from prlib.vision.video.codec import VideoReader
from tests.support.video_builders import decode_video, encode_video, make_panning_frames

IMAGE = sample_photo()
SMALL_IMAGE = np.ascontiguousarray(IMAGE[::8, ::8])


def encode_hdr_video(image, transfer_name, white_nits=203):
    """Encode a BT.709 image as one 10-bit BT.2100 frame, by the standard's forward formulae."""
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    nits = white_nits * (image[..., ::-1] / 255) ** 2.4 @ np.transpose(to_bt2020)
    if transfer_name == "smpte2084":
        power = (nits / 10_000) ** (2610 / 16384)
        signal = ((3424 + 2413 * 32 * power) / (4096 + 2392 * 32 * power)) ** (2523 / 32)
    else:
        luminance = nits @ [[0.2627], [0.6780], [0.0593]] / 1000 + 1e-9
        scene = nits / 1000 * luminance ** (-0.2 / 1.2)
        upper_range = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper_range)
    rgb = av.VideoFrame.from_ndarray((65535 * signal.clip(0, 1)).astype(np.uint16), "rgb48le")
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mp4") as output:
        tags = f"colorprim=bt2020:colormatrix=bt2020nc:transfer={transfer_name}"
        stream = output.add_stream("libx264", 25, {"crf": "10", "x264-params": tags})
        stream.codec_context.height, stream.codec_context.width = image.shape[:2]
        stream.codec_context.pix_fmt = "yuv420p10le"
        frame = rgb.reformat(format="yuv420p10le", dst_colorspace="BT2020")
        output.mux([*stream.encode(frame), *stream.encode()])
    return buffer.getvalue()


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("quarter_turns", [0, 1, 2, 3])
def test_display_matrix_is_applied(quarter_turns, mirror):
    stored_image = np.rot90(IMAGE[:, ::-1] if mirror else IMAGE, -quarter_turns).copy()
    [frame] = VideoReader(encode_video([stored_image], rotation=90 * quarter_turns, mirror=mirror))
    assert np.abs(frame.image.astype(int) - IMAGE).mean() < 6


@pytest.mark.parametrize("transfer_name", ["smpte2084", "arib-std-b67"])
def test_hdr_video_is_tone_mapped(transfer_name):
    [frame] = VideoReader(encode_hdr_video(IMAGE, transfer_name))
    assert np.abs(frame.image.astype(int) - IMAGE).mean() < 6


@pytest.mark.parametrize("transfer_name", ["smpte2084", "arib-std-b67"])
def test_hdr_highlights_are_not_clipped(transfer_name):
    ramp = np.tile(np.arange(256, dtype=np.uint8)[:, None], (16, 1, 3))
    [frame] = VideoReader(encode_hdr_video(ramp, transfer_name, white_nits=1000))
    assert (np.diff(frame.image[8, 15::48, 1].astype(int)) > 0).all()


def test_avi_with_b_frames_has_regular_timestamps():
    data = encode_video(make_panning_frames(SMALL_IMAGE, 25, step=1), "avi", "libx264")
    timestamps = [frame.seconds for frame in VideoReader(data)]
    assert timestamps == pytest.approx(np.arange(25) / 25)


@pytest.mark.slow
@pytest.mark.parametrize("filename", ["book.mkv", "classroom.gif", "david.webm"])
def test_frame_count_matches_decoded_frames(data_directory, filename):
    data = (data_directory / "video" / filename).read_bytes()
    timestamps, _ = decode_video(data)
    reader = VideoReader(data)
    assert reader.frame_count == sum(1 for _ in reader) == len(timestamps)
    assert not reader.is_damaged


def test_constructor_enforces_duration_limit():
    data = encode_video([SMALL_IMAGE] * 310, frame_rate=1)
    with pytest.raises(LimitExceededError, match="longer than 5 minutes"):
        VideoReader(data)


def test_constructor_enforces_frame_size_limit():
    data = encode_video([np.zeros((2400, 4400, 3), np.uint8)])
    with pytest.raises(LimitExceededError, match="4400×2400"):
        VideoReader(data)


def test_playlist_is_rejected(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.mp4").write_bytes(encode_video([SMALL_IMAGE] * 12, codec="libx264"))
    with pytest.raises(CorruptFileError, match="not a video"):
        VideoReader(b"ffconcat version 1.0\nfile other.mp4\n")
