"""Propagation of regions to the adjacent frames by template matching, in either direction."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prlib.vision.detection.detections import Detections
from prlib.vision.detection.pyramid import ImagePyramid
from prlib.vision.regions import UNCONFIRMED_ID, match_regions
from prlib.vision.tracking.track import FaceTrack
from prlib.vision.tracking.tracker import MAX_FRAME_INTERVAL_SECONDS, UNSURE_BOX_SCALE

# Relative to the seed. Without a cascade to correct it, a template's size can drift.
_MIN_SIZE_RATIO = 0.7
_MAX_SIZE_RATIO = 3


class Timeouts(NamedTuple):
    """The times in seconds after which a region is dropped.

    Attributes:
        confirmed: Since the last seed, for a region with a track id.
        unconfirmed: Since the last seed, for any other region.
        lost: Since the template last matched.
    """

    confirmed: float
    unconfirmed: float
    lost: float


class TrackedRegions(NamedTuple):
    """The regions of one frame, with the ids of their seeds.

    Attributes:
        visible: The regions whose templates match.
        lost: The enlarged, extrapolated positions of the others.
    """

    visible: Detections
    lost: Detections


@dataclass
class _Region:
    track: FaceTrack
    seed_size: float
    seconds_since_seed: float = 0.0


class RegionTracker:
    """Follows each seed until a later seed replaces it, or it times out.

    Args:
        timeouts: The limits on how far a seed is propagated.
    """

    def __init__(self, timeouts: Timeouts) -> None:
        self._timeouts = timeouts
        self._regions: list[_Region] = []
        self._previous_seconds = 0.0

    def update(self, pyramid: ImagePyramid, seconds: float, seeds: Detections) -> TrackedRegions:
        """Process the next frame.

        Args:
            pyramid: The frame.
            seconds: Its timestamp. The sequence either increases or decreases.
            seeds: The regions that are known in this frame. One with `UNCONFIRMED_ID` does not
                replace a region with a track id, but restarts its timeout.

        Returns:
            The seeds, and the regions propagated from earlier calls.
        """
        elapsed_seconds = abs(seconds - self._previous_seconds)
        self._previous_seconds = seconds
        track_ids = set(seeds.ids.tolist()) - {UNCONFIRMED_ID}
        self._regions = [
            region
            for region in self._regions
            if region.track.id not in track_ids
            and self._advance_region(region, pyramid, elapsed_seconds)
        ]
        is_confirmed = seeds.ids != UNCONFIRMED_ID
        self._add_confirmed_seeds(pyramid, seeds[is_confirmed])
        self._add_unconfirmed_seeds(pyramid, seeds[~is_confirmed])
        return TrackedRegions(
            _get_detections([region for region in self._regions if not region.track.is_lost]),
            _get_detections(
                [region for region in self._regions if region.track.is_lost], UNSURE_BOX_SCALE
            ),
        )

    def _advance_region(
        self, region: _Region, pyramid: ImagePyramid, elapsed_seconds: float
    ) -> bool:
        """Move a region to the frame, and return whether it is still within its timeouts."""
        track = region.track
        interval = min(elapsed_seconds, MAX_FRAME_INTERVAL_SECONDS)
        track.apply_match(track.find_match(pyramid, interval), interval)
        size_ratio = np.clip(track.pose.size / region.seed_size, _MIN_SIZE_RATIO, _MAX_SIZE_RATIO)
        track.pose = track.pose._replace(size=float(size_ratio) * region.seed_size)
        region.seconds_since_seed += elapsed_seconds
        timeout = self._timeouts.confirmed if track.is_confirmed else self._timeouts.unconfirmed
        return region.seconds_since_seed <= timeout and track.lost_seconds <= self._timeouts.lost

    def _add_confirmed_seeds(self, pyramid: ImagePyramid, seeds: Detections) -> None:
        is_replaced = match_regions(_get_detections(self._regions), seeds).any(axis=1)
        self._regions = [self._regions[index] for index in np.flatnonzero(~is_replaced)]
        self._regions += _create_regions(pyramid, seeds)

    def _add_unconfirmed_seeds(self, pyramid: ImagePyramid, seeds: Detections) -> None:
        matches = match_regions(_get_detections(self._regions), seeds)
        is_new = np.ones(len(seeds), bool)
        retained_regions = []
        for region, is_match in zip(self._regions, matches, strict=True):
            if not is_match.any():
                retained_regions.append(region)
            elif region.track.is_confirmed:
                if region.track.is_lost:
                    region.track.reinitialise(pyramid, seeds[is_match].poses[0])
                region.seconds_since_seed = 0.0
                retained_regions.append(region)
                is_new &= ~is_match
        self._regions = retained_regions + _create_regions(pyramid, seeds[is_new])


def _create_regions(pyramid: ImagePyramid, seeds: Detections) -> list[_Region]:
    regions = []
    for pose, track_id in zip(seeds.poses, seeds.ids.tolist(), strict=True):
        track = FaceTrack(pyramid, pose, confirmation_score=0)
        track.id = track_id
        track.is_persistent = True
        regions.append(_Region(track, pose.size))
    return regions


def _get_detections(regions: list[_Region], scale: float = 1) -> Detections:
    poses = [region.track.pose for region in regions]
    return Detections.from_poses(
        [pose._replace(size=max(scale * pose.size, 1)) for pose in poses],
        [region.track.id for region in regions],
    )
