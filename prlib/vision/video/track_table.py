"""The table of tracked faces in a video, and its summary per track."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from prlib.vision.scene import Scene
from prlib.vision.video.codec import VideoFrame

TRACK_COLUMNS = ["frame", "seconds", "track", "x", "y", "w", "h", "angle", "name"]
"""The columns of the table, which are also those of the exported CSV file."""

type TrackRow = tuple[object, ...]


def generate_track_rows(frame_index: int, frame: VideoFrame, scene: Scene) -> Iterator[TrackRow]:
    """Generate the table rows of one frame.

    Args:
        frame_index: 0-based index of the frame.
        frame: Supplies the timestamp, and the scale to the pixels of the original file.
        scene: The faces in ``frame.image``.

    Yields:
        The values of `TRACK_COLUMNS` for each face. An unidentified face has an empty name.
    """
    faces = scene.faces
    boxes = np.rint(faces.boxes * frame.scale).astype(int).tolist()
    names = scene.names or [None] * len(faces)
    for track_id, box, angle, name in zip(faces.ids, boxes, faces.angles, names, strict=True):
        yield frame_index, round(frame.seconds, 3), track_id, *box, round(angle, 1), name or ""


def summarise_tracks(tracks: pd.DataFrame) -> pd.DataFrame:
    """Aggregate the table by track.

    Args:
        tracks: A table with `TRACK_COLUMNS`, such as `AnnotatedVideo.tracks`.

    Returns:
        One row per track in ascending order of id, with the columns ``track``, ``first`` and
        ``last`` (timestamps in seconds), ``frames`` (row count) and ``name`` (the most frequent
        non-empty name, or an empty string).
    """
    return tracks.groupby("track", as_index=False).agg(
        first=("seconds", "min"),
        last=("seconds", "max"),
        frames=("frame", "size"),
        name=("name", _find_most_frequent_name),
    )


def _find_most_frequent_name(names: pd.Series) -> str:
    modes = names[names != ""].mode()
    return "" if modes.empty else modes.iloc[0]
