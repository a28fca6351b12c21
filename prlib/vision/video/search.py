"""The search for faces in a video file, which has no real-time limit."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from prlib.imaging import ensure_grey, resize_image
from prlib.vision.detection.detections import Detections
from prlib.vision.detection.detector import FaceDetector
from prlib.vision.detection.pyramid import ImagePyramid
from prlib.vision.detection.settings import DetectorSettings
from prlib.vision.high_recall import count_frontal_windows, find_possible_faces
from prlib.vision.regions import (
    UNCONFIRMED_ID,
    concatenate_regions,
    drop_covered_regions,
    replace_ids,
)
from prlib.vision.tracking.tracker import FaceTracker
from prlib.vision.video.codec import VideoFrame

SEARCH_INTERVAL_SECONDS = 0.24
"""The maximum time between two searches of a whole frame."""
MIN_CHANGED_FRACTION = 0.15
"""A frame is searched at once if this much of it differs from the previous one, as after a cut."""
MIN_SEED_WINDOWS_PER_VOTE = 25
"""A region that the detector rejects starts a track if enough frontal windows accept it."""

_THUMBNAIL_SHAPE = (18, 32)
_MIN_CHANGE_GREY_LEVELS = 24


class FrameDetections(NamedTuple):
    """The result of the search in one frame.

    Attributes:
        faces: The confirmed faces, with their track ids.
        possible_faces: Regions that may contain a face, with `UNCONFIRMED_ID`.
        provisional_ids: The tracks so far that rest on a single detection in a still image.
    """

    faces: Detections
    possible_faces: Detections
    provisional_ids: frozenset[int]


class VideoSearch:
    """Tracks faces in every frame, and periodically searches a frame as a still image.

    Args:
        settings: The parameters of the tracker and the detector.
        is_thorough: If False, only the tracker runs.
    """

    def __init__(self, settings: DetectorSettings, *, is_thorough: bool) -> None:
        self._settings = settings
        self._is_thorough = is_thorough
        self._tracker = FaceTracker(settings)
        self._next_search_seconds = -math.inf
        self._max_track_id = 0
        self._provisional_ids: frozenset[int] = frozenset()
        self._previous_thumbnail = np.zeros(_THUMBNAIL_SHAPE, np.uint8)

    def process_frame(self, frame: VideoFrame, *, is_last: bool) -> FrameDetections:
        """Search the next frame. The first and the last are always searched as still images."""
        grey = ensure_grey(frame.image)
        faces = self._tracker.update(grey, frame.seconds)
        self._max_track_id = faces.ids.max(initial=self._max_track_id)
        is_due = self._detect_cut(grey) or is_last or frame.seconds >= self._next_search_seconds
        if not (self._is_thorough and is_due):
            return FrameDetections(faces, Detections(), self._provisional_ids)

        self._next_search_seconds = frame.seconds + SEARCH_INTERVAL_SECONDS
        detected_faces = FaceDetector(self._settings).detect(grey)
        regions = concatenate_regions(detected_faces, find_possible_faces(frame.image))
        regions = drop_covered_regions(regions, retained_count=len(detected_faces))
        if not self._settings.plain:
            faces = self._add_tracks(grey, faces, self._select_seeds(grey, detected_faces, regions))
        return FrameDetections(faces, replace_ids(regions, UNCONFIRMED_ID), self._provisional_ids)

    def _select_seeds(self, grey: np.ndarray, faces: Detections, regions: Detections) -> Detections:
        """Append to `faces` the `regions` that many windows accept, such as very small faces."""
        pyramid = ImagePyramid(grey)
        min_window_count = MIN_SEED_WINDOWS_PER_VOTE * (self._settings.neighbours + 1)
        poses = faces.poses
        for pose in regions.poses:
            if (
                pose.size >= self._settings.smallest_face
                and not any(pose.is_overlapping(other) for other in poses)
                and count_frontal_windows(pyramid, pose) >= min_window_count
            ):
                poses.append(pose)
        return Detections.from_poses(poses)

    def _add_tracks(self, grey: np.ndarray, faces: Detections, seeds: Detections) -> Detections:
        """Pass `seeds` to the tracker, and append those that `faces` lacks."""
        ids = self._tracker.add_tracks(grey, seeds)
        created_ids = ids[ids > self._max_track_id].tolist()
        self._provisional_ids = self._provisional_ids.difference(ids.tolist()).union(created_ids)
        self._max_track_id = ids.max(initial=self._max_track_id)
        unique_ids, indices = np.unique(ids, return_index=True)
        new_indices = indices[~np.isin(unique_ids, faces.ids)]
        return concatenate_regions(faces, replace_ids(seeds, ids)[new_indices])

    def _detect_cut(self, grey: np.ndarray) -> bool:
        thumbnail = resize_image(grey, _THUMBNAIL_SHAPE, interpolation="area")
        is_changed = cv2.absdiff(thumbnail, self._previous_thumbnail) > _MIN_CHANGE_GREY_LEVELS
        self._previous_thumbnail = thumbnail
        return bool(is_changed.mean() > MIN_CHANGED_FRACTION)
