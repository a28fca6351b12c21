"""A user's corrections to the regions that are anonymised in an image or a video."""

import io
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from prlib.vision.detection.detections import Detections
from prlib.vision.regions import UNCONFIRMED_ID, match_regions

if TYPE_CHECKING:
    import pandas as pd

type Box = tuple[int, int, int, int]
"""``x, y, width, height`` in the pixels of the original file."""

_BOX_COLUMNS = ["x", "y", "w", "h"]


class Region(NamedTuple):
    """A box in the frame `frame_index`, which is 0 in a still image."""

    frame_index: int
    box: Box


@dataclass(frozen=True)
class RegionEdits:
    """The arguments of `Scene.edit_regions`, or the regions of `annotate_video`.

    Attributes:
        added: Regions that are hidden although the search did not find them.
        removed: Regions that the search found, and that stay visible.
    """

    added: tuple[Region, ...] = ()
    removed: tuple[Region, ...] = ()

    def add_region(self, region: Region) -> Self:
        """Return a copy in which `region` is hidden."""
        return replace(self, added=(*self.added, region))

    def remove_region(self, region: Region, hidden_regions: pd.DataFrame | None = None) -> Self:
        """Return a copy without the addition that `region` stems from, or else with its removal.

        Args:
            region: A hidden region.
            hidden_regions: For a video, `AnnotatedVideo.hidden_regions`. It links `region` to an
                addition in another frame.
        """
        track_regions = [region]
        if hidden_regions is not None:
            track_regions += _find_track_regions(hidden_regions, region)
        added = tuple(seed for seed in self.added if not _has_match(seed, track_regions))
        if added != self.added:
            return replace(self, added=added)
        return replace(self, removed=(*self.removed, region))

    def apply_to_boxes(self, boxes: list[Box], frame_index: int) -> list[Box]:
        """Return the hidden `boxes` of a frame as they will be once the edits are rendered."""
        regions = [Region(frame_index, box) for box in boxes]
        edited_regions = [*self.added, *self.removed]
        return [region.box for region in regions if not _has_match(region, edited_regions)] + [
            region.box for region in self.added if region.frame_index == frame_index
        ]


def get_hidden_boxes(hidden_regions: pd.DataFrame, frame_index: int) -> list[Box]:
    """Return the boxes of one frame of `AnnotatedVideo.hidden_regions`."""
    rows = hidden_regions[hidden_regions["frame"] == frame_index]
    return list(map(tuple, rows[_BOX_COLUMNS].to_numpy().tolist()))


def read_rendered_frame(mp4: bytes, frame_index: int) -> np.ndarray:
    """Decode one frame of `AnnotatedVideo.mp4`, starting from the key frame before it.

    Args:
        mp4: The rendered video.
        frame_index: The 0-based index of the frame, below the video's frame count.

    Returns:
        A BGR `uint8` image.
    """
    import av  # It loads slowly, and still images do not need it.

    with av.open(io.BytesIO(mp4), "r") as container:
        stream = container.streams.video[0]
        packets = container.demux(stream)
        timestamp = sorted(packet.pts for packet in packets if packet.pts is not None)[frame_index]
        container.seek(timestamp, stream=stream)
        frame = next(frame for frame in container.decode(stream) if frame.pts == timestamp)
        return frame.to_ndarray(format="bgr24")


def _find_track_regions(hidden_regions: pd.DataFrame, region: Region) -> list[Region]:
    """Return all regions of the track that has exactly the box of `region`, if there is one."""
    rows = hidden_regions[["frame", *_BOX_COLUMNS]].to_numpy()
    track_ids = hidden_regions["track"].to_numpy()
    is_region = (rows == (region.frame_index, *region.box)).all(axis=1)
    rows = rows[np.isin(track_ids, track_ids[is_region]) & (track_ids != UNCONFIRMED_ID)]
    return [Region(frame_index, tuple(box)) for frame_index, *box in rows.tolist()]


def _has_match(region: Region, others: list[Region]) -> bool:
    boxes = [other.box for other in others if other.frame_index == region.frame_index]
    return bool(match_regions(Detections([region.box]), Detections(boxes)).any())
