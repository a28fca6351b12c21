"""Video encoding, decoding and a sharpness measure for tests, independent of prlib."""

import io

import av
import cv2
import numpy as np

SAMPLE_FACE_REGION = np.s_[90:150, 195:255]
"""The eyes, nose and mouth in the sample image."""


def encode_video(frames, container="mp4", codec="mpeg4", frame_rate=25, rotation=0, mirror=False):
    """Encode BGR `frames`, with a display `rotation` in degrees, then `mirror`."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", container) as output:
        stream = output.add_stream(codec, frame_rate, bit_rate=4_000_000)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        if codec == "gif":
            stream.codec_context.pix_fmt = "rgb8"
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        for frame in frames:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        output.mux(stream.encode())
    return buffer.getvalue()


def decode_video(data):
    """Return the timestamps in seconds and the BGR images of all frames."""
    timestamps = []
    images = []
    with av.open(io.BytesIO(data)) as container:
        for frame in container.decode(video=0):
            timestamps.append(frame.time)
            images.append(frame.to_ndarray(format="bgr24"))
    return tuple(timestamps), tuple(images)


def make_panning_frames(image, frame_count, step=2):
    """Return copies of `image`, each shifted `step` pixels further right with wrap-around."""
    return [np.roll(image, step * index, axis=1) for index in range(frame_count)]


def measure_sharpness(image):
    """Return the mean absolute difference of Gaussians, which blurring or pixelation reduces."""
    image = image.astype(np.float32)
    band_pass = cv2.GaussianBlur(image, (0, 0), 1) - cv2.GaussianBlur(image, (0, 0), 2.5)
    return np.abs(band_pass).mean()
