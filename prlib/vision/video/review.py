"""The regions that a user adds to or removes from a video."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import NamedTuple

from prlib.errors import InputError
from prlib.vision.detection.detections import Detections
from prlib.vision.regions import (
    concatenate_regions,
    convert_user_boxes,
    replace_ids,
    rescale_regions,
)
from prlib.vision.video.codec import VideoFrame


class VideoRegion(NamedTuple):
    """A box in one frame, from which it is tracked forwards and backwards.

    Attributes:
        frame_index: The 0-based index of the frame.
        box: ``x, y, width, height`` in the pixels of the original file, as in the track table.
    """

    frame_index: int
    box: Sequence[float]


def convert_video_regions(
    regions: Iterable[VideoRegion], first_frame: VideoFrame, frame_count: int
) -> dict[int, Detections]:
    """Validate a user's regions, and convert them to the coordinates of the decoded frames.

    Args:
        regions: The regions.
        first_frame: Supplies the size and the scale of the frames.
        frame_count: The number of frames.

    Returns:
        The regions by frame index. Each one's id is its 1-based position in `regions`.

    Raises:
        InputError: If a region is malformed, or outside the video.
    """
    file_shape = [side * first_frame.scale for side in first_frame.image.shape[:2]]
    seeds: dict[int, Detections] = defaultdict(Detections)
    for region_id, region in enumerate(regions, 1):
        try:
            frame_index, box = region
            square = convert_user_boxes([[float(value) for value in box]], file_shape)
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError("anonymisation.error.invalid_region", value=repr(region)) from error
        if not square:
            raise InputError("anonymisation.error.invalid_region", value=repr(region))
        validate_frame_index(frame_index, frame_count)
        seed = replace_ids(rescale_regions(square, 1 / first_frame.scale), region_id)
        seeds[frame_index] = concatenate_regions(seeds[frame_index], seed)
    return dict(seeds)


def validate_frame_index(frame_index: object, frame_count: int) -> None:
    """Raise `InputError` unless `frame_index` is an integer in ``range(frame_count)``."""
    if not isinstance(frame_index, Integral) or not 0 <= int(frame_index) < frame_count:
        raise InputError(
            "anonymisation.error.invalid_frame_index", value=repr(frame_index), last=frame_count - 1
        )
