"""Track ids for the Viola-Jones baseline, by nearest-neighbour association across frames."""

from collections.abc import Iterator
from dataclasses import dataclass

from prlib.vision.detection.detections import Detections
from prlib.vision.detection.pose import Pose


@dataclass
class BaselineTrack:
    """The latest baseline detection of one face.

    Attributes:
        id: The track's identifier.
        pose: The pose of the detection.
        lost_seconds: Time since the detection, or 0 if it is from the current frame.
    """

    id: int
    pose: Pose
    lost_seconds: float = 0.0

    @property
    def is_lost(self) -> bool:
        """Whether no detection of the current frame is assigned to the track."""
        return self.lost_seconds > 0


def associate_detections(
    tracks: list[BaselineTrack],
    detections: Detections,
    elapsed_seconds: float,
    id_generator: Iterator[int],
) -> None:
    """Assign each detection to the nearest overlapping unassigned track, or to a new track.

    Args:
        tracks: The existing tracks. The list and its items are updated in place.
        detections: The square, upright detections of the current frame.
        elapsed_seconds: Time since the previous frame, greater than 0.
        id_generator: Supplies the ids of new tracks.
    """
    for track in tracks:
        track.lost_seconds += elapsed_seconds
    for left, top, size, _ in detections.boxes.tolist():
        pose = Pose(left + size / 2, top + size / 2, size)
        candidates = [
            track for track in tracks if track.is_lost and track.pose.is_overlapping(pose)
        ]
        if candidates:
            nearest = min(candidates, key=lambda track: track.pose.compute_distance(pose))
            nearest.pose = pose
            nearest.lost_seconds = 0.0
        else:
            tracks.append(BaselineTrack(next(id_generator), pose))
