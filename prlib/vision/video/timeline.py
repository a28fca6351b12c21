"""The scene of each frame, from the detections and a user's regions tracked in both directions."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from prlib.imaging import ensure_grey
from prlib.vision.detection.detections import Detections
from prlib.vision.detection.pyramid import ImagePyramid
from prlib.vision.regions import (
    UNCONFIRMED_ID,
    concatenate_regions,
    drop_covered_regions,
    match_regions,
    replace_ids,
)
from prlib.vision.scene import Scene
from prlib.vision.video.codec import VideoFrame
from prlib.vision.video.frame_store import FrameStore
from prlib.vision.video.region_tracker import RegionTracker, Timeouts, TrackedRegions
from prlib.vision.video.search import FrameDetections

DETECTED_TIMEOUTS = Timeouts(confirmed=2.0, unconfirmed=0.6, lost=0.6)
ADDED_TIMEOUTS = Timeouts(confirmed=math.inf, unconfirmed=math.inf, lost=3.0)
REMOVED_TIMEOUTS = Timeouts(confirmed=math.inf, unconfirmed=math.inf, lost=math.inf)

_NO_REGIONS = Detections()


class _PassResult(NamedTuple):
    """The regions that one direction of tracking gives for one frame."""

    detected: TrackedRegions
    added: TrackedRegions
    removed: TrackedRegions


class Timeline:
    """Combines a forward and a backward pass. Call `append`, `track_backwards`, `iter_scenes`.

    Args:
        added_regions: By frame index, the regions that become tracks. Their ids count from 1.
        removed_regions: By frame index, the regions whose tracks are dropped.
        extend_tracks: If False, a propagated face is anonymised but is not part of its track.

    Attributes:
        detections: The search result of each frame.
    """

    def __init__(
        self,
        added_regions: Mapping[int, Detections],
        removed_regions: Mapping[int, Detections],
        *,
        extend_tracks: bool,
    ) -> None:
        self.detections: list[FrameDetections] = []
        self._added_regions = added_regions
        self._removed_regions = removed_regions
        self._extend_tracks = extend_tracks
        self._timestamps: list[float] = []
        self._frame_store = FrameStore()
        self._forward_trackers = _create_trackers()
        self._pass_results: list[list[_PassResult]] = []

    def append(self, frame: VideoFrame, detections: FrameDetections) -> None:
        """Add the next frame, and track forwards to it."""
        grey = ensure_grey(frame.image)
        self.detections.append(detections)
        self._timestamps.append(frame.seconds)
        self._frame_store.append(grey)
        self._pass_results.append([])
        self._track_frame(self._forward_trackers, len(self.detections) - 1, grey)

    def track_backwards(self) -> Iterator[None]:
        """Track from the last frame to the first, yielding after each frame."""
        trackers = _create_trackers()
        indices = reversed(range(len(self.detections)))
        for index, grey in zip(indices, reversed(self._frame_store), strict=True):
            self._track_frame(trackers, index, grey)
            yield
        self._frame_store = FrameStore()

    def iter_scenes(self) -> Iterator[Scene]:
        """Yield each frame's faces, and the further regions to anonymise."""
        max_track_id = max(frame.faces.ids.max(initial=0) for frame in self.detections)
        removed_ids = [
            track_id
            for index, removed in self._removed_regions.items()
            for regions in self._get_detected_regions(index)
            for track_id in regions.ids[match_regions(regions, removed).any(axis=1)]
            if track_id != UNCONFIRMED_ID
        ]
        for index in range(len(self.detections)):
            yield self._create_scene(index, removed_ids, max_track_id)

    def _track_frame(self, trackers: list[RegionTracker], index: int, grey: np.ndarray) -> None:
        pyramid = ImagePyramid(grey)
        detections = self.detections[index]
        seed_sets = (
            concatenate_regions(detections.faces, detections.possible_faces),
            self._added_regions.get(index, _NO_REGIONS),
            self._removed_regions.get(index, _NO_REGIONS),
        )
        results = (
            tracker.update(pyramid, self._timestamps[index], seeds)
            for tracker, seeds in zip(trackers, seed_sets, strict=True)
        )
        self._pass_results[index].append(_PassResult(*results))

    def _get_detected_regions(self, index: int) -> tuple[Detections, ...]:
        """Return a frame's faces, possible faces, visible and lost propagated regions."""
        results = [result.detected for result in self._pass_results[index]]
        visible, lost = (concatenate_regions(*parts) for parts in zip(*results, strict=True))
        return self.detections[index].faces, self.detections[index].possible_faces, visible, lost

    def _create_scene(self, index: int, removed_ids: list[int], max_track_id: int) -> Scene:
        forward, backward = self._pass_results[index]
        groups = self._get_detected_regions(index)
        removed = concatenate_regions(
            forward.removed.visible,
            backward.removed.visible,
            *(regions[np.isin(regions.ids, removed_ids)] for regions in groups),
        )
        faces, possible_faces, visible, lost = (
            _drop_removed_regions(regions, removed, removed_ids) for regions in groups
        )
        added_visible, added_lost = (
            replace_ids(regions, regions.ids + max_track_id)
            for regions in map(concatenate_regions, forward.added, backward.added, strict=True)
        )
        extensions = visible if self._extend_tracks else _NO_REGIONS
        # A track that no second detection supports is anonymised, but is not reported as a face.
        provisional_ids = list(self.detections[-1].provisional_ids)
        faces, extensions = (
            regions[~np.isin(regions.ids, provisional_ids)] for regions in (faces, extensions)
        )
        faces = _append_distinct_faces(faces, concatenate_regions(extensions, added_visible))
        regions = drop_covered_regions(
            concatenate_regions(faces, possible_faces, added_visible, added_lost, visible, lost),
            retained_count=len(faces) + len(possible_faces),
        )
        return Scene(
            faces[np.argsort(faces.ids)], tentative_faces=regions[len(faces) :], is_complete=True
        )


def _create_trackers() -> list[RegionTracker]:
    return list(map(RegionTracker, (DETECTED_TIMEOUTS, ADDED_TIMEOUTS, REMOVED_TIMEOUTS)))


def _drop_removed_regions(
    regions: Detections, removed: Detections, removed_ids: list[int]
) -> Detections:
    """Drop a track only by its id, so that a face that crosses a removed region stays hidden."""
    is_at_removed_position = match_regions(regions, removed).any(axis=1)
    is_unconfirmed = regions.ids == UNCONFIRMED_ID
    return regions[
        ~np.where(is_unconfirmed, is_at_removed_position, np.isin(regions.ids, removed_ids))
    ]


def _append_distinct_faces(faces: Detections, candidates: Detections) -> Detections:
    """Append each candidate with a track id, unless that id or its position is already taken."""
    regions = concatenate_regions(faces, candidates[candidates.ids != UNCONFIRMED_ID])
    is_duplicate = match_regions(regions, regions) | (regions.ids[:, None] == regions.ids)
    is_retained = np.arange(len(regions)) < len(faces)
    for index in range(len(faces), len(regions)):
        is_retained[index] = not is_duplicate[index, is_retained].any()
    return regions[is_retained]
