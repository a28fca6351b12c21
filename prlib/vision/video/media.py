"""Selection of the image or the video decoder for a file."""

from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from prlib.datasets.io.images import read_image

VIDEO_EXTENSIONS = (
    "mp4",
    "mov",
    "m4v",
    "webm",
    "mkv",
    "avi",
    "wmv",
    "mpg",
    "flv",
    "ogv",
    "3gp",
    "gif",
)


class Media(NamedTuple):
    """A decoded still image, or the first frame of a video.

    Attributes:
        image: Upright ``uint8`` BGR array, shape (height, width, 3).
        is_video: Whether the file is a video.
    """

    image: np.ndarray
    is_video: bool


def read_media(filename: str, data: bytes) -> Media:
    """Decode an image file, or the first frame of a video file.

    Args:
        filename: Its extension selects the decoder. A GIF with one frame is a still image.
        data: The contents of the file.

    Returns:
        The image, and whether the file is a video.

    Raises:
        InputError: If the file cannot be decoded or exceeds a limit.
    """
    extension = PurePath(filename).suffix.removeprefix(".").lower()
    if extension in VIDEO_EXTENSIONS:
        # PyAV loads slowly, and still images do not need it.
        from prlib.vision.video.codec import VideoReader

        reader = VideoReader(data)
        if extension != "gif" or reader.frame_count > 1:
            first_frame = next(iter(reader))
            return Media(first_frame.image, is_video=True)
    return Media(read_image(data), is_video=False)
