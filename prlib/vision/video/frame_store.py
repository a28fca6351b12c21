"""Compressed storage of frames, for reading a video backwards in little memory."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from prlib.imaging import copy_as_bgr, ensure_grey
from prlib.vision.video.codec import DEFAULT_FRAME_RATE, VideoFrame, VideoReader, encode_mp4

SEGMENT_FRAME_COUNT = 48


class FrameStore:
    """Grey frames as independent H.264 segments, because not every input file can seek exactly.

    The memory is about the size of the rendered video, plus two uncompressed segments.
    """

    def __init__(self) -> None:
        self._segments: list[bytes] = []
        self._pending_images: list[np.ndarray] = []

    def append(self, grey: np.ndarray) -> None:
        """Store the next `uint8` frame. All frames have one shape, with even sides."""
        if len(self._pending_images) == SEGMENT_FRAME_COUNT:
            frames = (
                VideoFrame(copy_as_bgr(image), index / DEFAULT_FRAME_RATE, scale=1)
                for index, image in enumerate(self._pending_images)
            )
            self._segments.append(encode_mp4(frames, Fraction(DEFAULT_FRAME_RATE)))
            self._pending_images = []
        self._pending_images.append(grey)

    def __reversed__(self) -> Iterator[np.ndarray]:
        yield from reversed(self._pending_images)
        for segment in reversed(self._segments):
            yield from reversed([ensure_grey(frame.image) for frame in VideoReader(segment)])
