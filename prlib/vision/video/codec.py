"""In-memory video decoding and encoding with PyAV."""

import io
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from prlib.errors import CorruptFileError, LimitExceededError
from prlib.vision.video.tone_mapping import HDR_TRANSFERS, tone_map_image

MAX_DURATION_MINUTES = 5
MAX_FRAME_COUNT = MAX_DURATION_MINUTES * 60 * 60
"""The maximum duration at 60 frames per second."""
MAX_FRAME_WIDTH_PIXELS = 4096
MAX_FRAME_HEIGHT_PIXELS = 2304
"""Only the product of the two maxima is enforced, so that portrait video is accepted."""
MAX_DECODED_SIDE_PIXELS = 1280
"""Larger frames are downscaled so that their longer side has this length."""
DURATION_TOLERANCE_SECONDS = 0.5
"""The difference between the actual and the declared duration that an intact file may have."""
DEFAULT_FRAME_RATE = 25
"""Frames per second of a file that declares no rate."""

ALLOWED_CONTAINER_FORMATS = "mov,matroska,avi,gif,mpeg,mpegts,asf,flv,ogg"
"""Excludes FFmpeg's playlist formats, which would open other files and URLs."""
OUTPUT_TIME_BASE = Fraction(1, 90_000)
MIN_FRAME_INTERVAL_SECONDS = 1e-4
"""Several units of `OUTPUT_TIME_BASE`, so that no two frames are encoded with one timestamp."""


@dataclass(frozen=True)
class VideoFrame:
    """A decoded frame.

    Attributes:
        image: Upright ``uint8`` BGR array, shape (height, width, 3), with even side lengths.
        seconds: Time since the first frame. Strictly increasing within a video.
        scale: The factor, at least 1, that converts coordinates in `image` to the file's pixels.
    """

    image: np.ndarray
    seconds: float
    scale: float


class VideoReader:
    """An iterable over the frames of a video file.

    The constructor checks the limits on size and duration without decoding a frame.

    Args:
        data: The contents of the file.

    Attributes:
        frame_count: The number of non-empty video packets.
        frame_rate: Nominal frames per second.
        is_damaged: Whether the file is truncated, or iteration skipped an undecodable packet.

    Raises:
        CorruptFileError: If `data` has no video stream in an allowed container. Iteration raises
            it if no frame can be decoded.
        LimitExceededError: If the duration, the frame count or the frame size exceeds its limit.
    """

    def __init__(self, data: bytes) -> None:
        self._data = data
        with self._open_stream() as (container, stream):
            _validate_frame_size(stream.codec_context.width, stream.codec_context.height)
            rate = stream.guessed_rate or stream.average_rate or DEFAULT_FRAME_RATE
            self.frame_rate = Fraction(rate.numerator, rate.denominator)
            self.frame_count, duration = _measure_length(container, stream)
            declared_duration = _get_declared_duration(container, stream)
            self.is_damaged = duration + DURATION_TOLERANCE_SECONDS < declared_duration

    def __iter__(self) -> Iterator[VideoFrame]:
        reformatter = VideoReformatter()
        first_frame = None
        seconds = 0.0
        with self._open_stream() as (container, stream):
            for frame in self._decode_frames(container, stream):
                _validate_frame_size(frame.width, frame.height)
                if first_frame is None:
                    first_frame = frame
                    width, height, scale = _compute_output_size(frame, stream)
                    is_mirrored, quarter_turns = _get_orientation(frame)
                else:
                    timestamp = _get_seconds(frame, container) - _get_seconds(
                        first_frame, container
                    )
                    # Replace a missing or non-increasing timestamp by the nominal interval.
                    is_increasing = timestamp > seconds + MIN_FRAME_INTERVAL_SECONDS
                    seconds = timestamp if is_increasing else seconds + float(1 / self.frame_rate)
                image = _convert_to_bgr(frame, width, height, reformatter)
                upright = np.rot90(image[:, ::-1] if is_mirrored else image, quarter_turns)
                yield VideoFrame(np.ascontiguousarray(upright), seconds, scale)
        if first_frame is None:
            raise CorruptFileError("detection.error.invalid_video")

    def _decode_frames(
        self, container: InputContainer, stream: av.VideoStream
    ) -> Iterator[av.VideoFrame]:
        for packet in container.demux(stream):
            try:
                yield from stream.decode(packet)
            except av.FFmpegError:
                self.is_damaged = True

    @contextmanager
    def _open_stream(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        """Open the video stream, and convert FFmpeg's errors in the block to `CorruptFileError`."""
        options = {"format_whitelist": ALLOWED_CONTAINER_FORMATS, "protocol_whitelist": "none"}
        try:
            with av.open(io.BytesIO(self._data), "r", options=options) as container:
                stream = container.streams.best("video")
                if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
                    raise CorruptFileError("detection.error.invalid_video")
                yield container, stream
        except (av.FFmpegError, OSError) as error:
            raise CorruptFileError("detection.error.invalid_video") from error


def encode_mp4(frames: Iterable[VideoFrame], frame_rate: Fraction) -> bytes:
    """Encode frames as an H.264 MP4 file without audio.

    Args:
        frames: Frames of one size. Each keeps its own timestamp.
        frame_rate: Nominal frames per second.

    Returns:
        The contents of the file.
    """
    buffer = io.BytesIO()
    reformatter = VideoReformatter()
    with av.open(buffer, "w", "mp4") as container:
        stream = container.add_stream("libx264", frame_rate, {"preset": "superfast", "crf": "24"})
        stream.codec_context.time_base = OUTPUT_TIME_BASE
        for index, frame in enumerate(frames):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = frame.image.shape[:2]
            bgr_frame = av.VideoFrame.from_numpy_buffer(frame.image, "bgr24")
            yuv_frame = reformatter.reformat(bgr_frame, format="yuv420p")
            yuv_frame.pts = round(frame.seconds / OUTPUT_TIME_BASE)
            yuv_frame.time_base = OUTPUT_TIME_BASE
            container.mux(stream.encode(yuv_frame))
        container.mux(stream.encode())  # Flush the encoder.
    return buffer.getvalue()


def _convert_to_bgr(
    frame: av.VideoFrame, width: int, height: int, reformatter: VideoReformatter
) -> np.ndarray:
    """Resize a frame, and convert it to 8-bit BGR of standard dynamic range."""
    is_hdr = frame.color_trc in HDR_TRANSFERS
    pixel_format = "rgb48le" if is_hdr else "bgr24"
    resized = reformatter.reformat(frame, width, height, pixel_format, interpolation="AREA")
    return tone_map_image(resized.to_ndarray(), frame.color_trc) if is_hdr else resized.to_ndarray()


def _get_orientation(frame: av.VideoFrame) -> tuple[bool, int]:
    """Return whether to flip a frame horizontally, and the anticlockwise turns to apply then."""
    side_data = frame.side_data.get("DISPLAYMATRIX")
    if side_data is None:
        return False, 0
    # The first two rows of the 3×3 matrix are the displayed directions of the stored axes.
    x_axis, y_axis = np.frombuffer(bytes(side_data), np.int32).reshape(3, 3)[:2, :2].tolist()
    is_mirrored = x_axis[0] * y_axis[1] < x_axis[1] * y_axis[0]
    return is_mirrored, round(math.degrees(math.atan2(*y_axis)) / 90)


def _get_seconds(frame: av.VideoFrame, container: InputContainer) -> float:
    """Return a frame's timestamp, or 0 if it has none."""
    # AVI stores only decoding times. FFmpeg's guess of `pts` is out of order with B-frames.
    timestamp = frame.dts if container.format.name == "avi" else frame.pts
    return float((timestamp or 0) * (frame.time_base or 0))


def _measure_length(container: InputContainer, stream: av.VideoStream) -> tuple[int, float]:
    """Return the frame count and the duration in seconds, and enforce their limits.

    Both come from the packets, because a browser's recording does not declare its length.
    """
    max_duration = 60 * MAX_DURATION_MINUTES + DURATION_TOLERANCE_SECONDS
    frame_count = 0
    duration = 0.0
    for packet in container.demux():
        if packet.stream is stream and packet.size > 0:
            frame_count += 1
        duration = max(duration, _get_packet_end_seconds(packet))
        if frame_count > MAX_FRAME_COUNT or duration > max_duration:
            raise LimitExceededError(
                "detection.error.video_too_long",
                minutes=MAX_DURATION_MINUTES,
                frames=MAX_FRAME_COUNT,
            )
    return frame_count, duration


def _get_packet_end_seconds(packet: av.Packet) -> float:
    """Return the time from the start of a packet's stream to the end of the packet."""
    start = packet.dts if packet.pts is None else packet.pts
    if start is None or packet.stream is None:
        return 0
    end = start + (packet.duration or 0) - (packet.stream.start_time or 0)
    return float(end * packet.time_base)


def _get_declared_duration(container: InputContainer, stream: av.VideoStream) -> float:
    """Return the duration in seconds that the file's header declares, or 0."""
    if container.format.name == "avi":
        # FFmpeg reduces a truncated AVI file's duration to the available data, but not `frames`.
        return float(stream.frames * (stream.time_base or 0))
    if stream.duration:
        return float(stream.duration * (stream.time_base or 0))
    return (container.duration or 0) / av.time_base


def _compute_output_size(frame: av.VideoFrame, stream: av.VideoStream) -> tuple[int, int, float]:
    """Return the width, height and downscaling factor of the output, which has square pixels."""
    display_width = frame.width * float(stream.sample_aspect_ratio or 1)
    scale = max(1, max(display_width, frame.height) / MAX_DECODED_SIDE_PIXELS)
    return _round_to_even(display_width / scale), _round_to_even(frame.height / scale), scale


def _round_to_even(length: float) -> int:
    """Round to a positive even number, as 4:2:0 chroma subsampling requires."""
    return max(2, 2 * round(length / 2))


def _validate_frame_size(width: int, height: int) -> None:
    if width * height > MAX_FRAME_WIDTH_PIXELS * MAX_FRAME_HEIGHT_PIXELS:
        raise LimitExceededError(
            "detection.error.video_too_large",
            size=f"{width}×{height}",
            limit=f"{MAX_FRAME_WIDTH_PIXELS}×{MAX_FRAME_HEIGHT_PIXELS}",
        )
