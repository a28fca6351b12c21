"""Multi-face tracking: the creation, confirmation, re-identification and removal of tracks."""

from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np

from prlib.imaging import ensure_grey
from prlib.vision.detection.baseline import detect_faces_baseline
from prlib.vision.detection.detections import Detections
from prlib.vision.detection.detector import find_candidates, suppress_overlaps
from prlib.vision.detection.local_scan import CandidateDetection
from prlib.vision.detection.pose import Pose
from prlib.vision.detection.proposals import cluster_windows
from prlib.vision.detection.pyramid import ImagePyramid
from prlib.vision.detection.settings import DetectorSettings
from prlib.vision.detection.verification import apply_peer_prior, verify_proposal
from prlib.vision.tracking.baseline import BaselineTrack, associate_detections
from prlib.vision.tracking.scan_scheduler import TileScanScheduler
from prlib.vision.tracking.track import FaceTrack

DEFAULT_FRAME_INTERVAL_SECONDS = 1 / 25
"""The interval between frames whose timestamps are missing or do not increase."""
MIN_FRAME_INTERVAL_SECONDS = DEFAULT_FRAME_INTERVAL_SECONDS / 4
MAX_FRAME_INTERVAL_SECONDS = 0.5

UNSURE_TIMEOUT_SECONDS = 1.0
"""Time for which a lost track is listed in `FaceTracker.unsure`."""
LOST_TRACK_TIMEOUT_SECONDS = 3.0
"""Time for which a lost track can be re-identified."""
UNSURE_BOX_SCALE = 1.2
"""Initial enlargement of a box in `FaceTracker.unsure`."""
UNSURE_BOX_GROWTH_PER_SECOND = 0.5
"""Added to that enlargement for each second that the track is lost."""

CONFIRMATION_THRESHOLD_VOTES = 2.0
"""A tentative track is confirmed above this score, and removed at or below its negative."""
MAX_TENTATIVE_SECONDS = 0.11
"""After this time, a tentative track is confirmed if its score is positive, and else removed."""
MIN_PEER_GROUP_SIZE = 2
"""The peer prior needs this many tracks, since each frame gives a false positive a new chance."""

# Distances between centres, in units of the face size.
MAX_OCCLUDER_DISTANCE = 0.9
"""A closer face in front is masked out of a track's search."""
MIN_VERIFICATION_DISTANCE = 0.6
"""With a closer face in front, a track is not verified: the cascade would detect that face."""

MIN_TRACKED_FACE_PIXELS = 12
MIN_TRACK_SIZE_RATIO = 0.8
"""A track is removed when it shrinks below this fraction of the minimum face size."""


class FaceTracker:
    """Track the faces in one stream of frames. Instances are not thread-safe.

    Args:
        settings: Detector parameters. Defaults to ``DetectorSettings()``.
        search: Whether to search for new faces. If False, only `add_tracks` starts tracks, and
            ``settings.plain`` is ignored.

    Attributes:
        settings: The parameters in use. May be replaced between frames.
        unsure: Further regions of the latest frame that may contain a face, as enlarged boxes:
            recently lost tracks, and tentative tracks with id 0. Anonymisation should cover them.

    Examples:
        >>> from prlib.vision.sample import sample_photo
        >>> FaceTracker().update(sample_photo(), seconds=0.0).ids.tolist()
        [1]
    """

    def __init__(self, settings: DetectorSettings | None = None, *, search: bool = True) -> None:
        self.settings = settings or DetectorSettings()
        self._search = search
        self.unsure = Detections()
        self._tracks: list[FaceTrack] = []
        self._baseline_tracks: list[BaselineTrack] = []
        self._id_generator = count(1)
        self._scheduler: TileScanScheduler | None = None
        self._frame_shape: tuple[int, ...] = ()
        self._previous_seconds: float | None = None

    def update(self, frame: np.ndarray, seconds: float | None = None) -> Detections:
        """Process the next frame, and update `unsure`.

        Args:
            frame: ``uint8`` array, greyscale (height, width) or BGR (height, width, 3). The size
                may change between calls.
            seconds: The frame's timestamp on any clock. If None, 25 frames per second are assumed.

        Returns:
            The visible confirmed faces in ascending order of id, in the coordinates of `frame`.

        Raises:
            InputError: If `frame` is empty, or has another type or shape. The tracks are unchanged.
        """
        grey = ensure_grey(frame)
        settings = self.settings
        elapsed_seconds = self._advance_clock(seconds)
        self._set_frame_shape(grey.shape)
        if settings.plain and self._search:
            self._tracks = []
            self._scheduler = None
            return self._update_baseline(grey, elapsed_seconds, settings)

        self._baseline_tracks = []
        pyramid = ImagePyramid(grey)
        self._update_tracks(pyramid, elapsed_seconds, settings)
        if self._search:
            self._detect_new_faces(pyramid, elapsed_seconds, settings)
        self._confirm_tracks()
        self._remove_expired_tracks(settings)
        return self._collect_detections(pyramid)

    def add_tracks(
        self, frame: np.ndarray, detections: Detections, *, persistent: bool = False
    ) -> np.ndarray:
        """Track faces that were found by other means, from the next call of `update` onwards.

        A detection joins the track that it overlaps or re-identifies, or else starts a confirmed
        track. The baseline does not use these tracks.

        Args:
            frame: The frame of the latest `update`, if there was one.
            detections: Faces in `frame`. Their ids are ignored.
            persistent: Whether the tracks continue for as long as their templates match, even if
                no cascade detects a face there.

        Returns:
            The track id of each detection, shape (n_faces,).

        Raises:
            InputError: If `frame` is empty, or has another type or shape.
        """
        grey = ensure_grey(frame)
        self._set_frame_shape(grey.shape)
        pyramid = ImagePyramid(grey)
        ids = []
        for pose in detections.poses:
            track = self._find_verified_track(pose)
            if track is None:
                track = self._reidentify_track(pyramid, pose) or self._find_visible_track(pose)
                if track is None:
                    track = FaceTrack(pyramid, pose, 0)
                    self._tracks.append(track)
                else:
                    track.reinitialise(pyramid, pose)
            if not track.is_confirmed:
                track.id = next(self._id_generator)
            track.is_persistent |= persistent
            ids.append(track.id)
        return np.array(ids, int)

    def _advance_clock(self, seconds: float | None) -> float:
        """Store a timestamp, and return the clamped interval since the previous frame."""
        previous_seconds = self._previous_seconds
        self._previous_seconds = seconds
        # The negated comparison is also true for NaN.
        if seconds is None or previous_seconds is None or not seconds > previous_seconds:
            return DEFAULT_FRAME_INTERVAL_SECONDS
        interval = seconds - previous_seconds
        return min(max(interval, MIN_FRAME_INTERVAL_SECONDS), MAX_FRAME_INTERVAL_SECONDS)

    def _set_frame_shape(self, shape: tuple[int, ...]) -> None:
        if shape == self._frame_shape:
            return
        scale_y, scale_x = np.divide(shape, self._frame_shape or shape).tolist()
        for track in self._tracks:
            track.scale_coordinates(scale_x, scale_y)
        for baseline_track in self._baseline_tracks:
            baseline_track.pose = baseline_track.pose.scale_coordinates(scale_x, scale_y)
        self._frame_shape = shape
        self._scheduler = None

    def _update_baseline(
        self, grey: np.ndarray, elapsed_seconds: float, settings: DetectorSettings
    ) -> Detections:
        detections = detect_faces_baseline(grey, settings)
        associate_detections(self._baseline_tracks, detections, elapsed_seconds, self._id_generator)
        tracks = [
            track for track in self._baseline_tracks if track.lost_seconds < UNSURE_TIMEOUT_SECONDS
        ]
        self._baseline_tracks = tracks
        self.unsure = _create_unsure_detections([track for track in tracks if track.is_lost])
        visible_tracks = [track for track in tracks if not track.is_lost]
        return Detections.from_poses(
            [track.pose for track in visible_tracks], [track.id for track in visible_tracks]
        )

    def _update_tracks(
        self, pyramid: ImagePyramid, elapsed_seconds: float, settings: DetectorSettings
    ) -> None:
        """Update the tracks from front to back: confirmed ones first, then by similarity."""
        matches = {track: track.find_match(pyramid, elapsed_seconds) for track in self._tracks}
        depth_order = sorted(
            matches, key=lambda track: (not track.is_confirmed, -matches[track].similarity)
        )
        front_poses: list[Pose] = []
        for track in depth_order:
            match = matches[track]
            occluders = _select_nearby_poses(front_poses, match.pose, MAX_OCCLUDER_DISTANCE)
            if occluders:
                match = track.find_match(pyramid, elapsed_seconds, occluders)
            track.apply_match(match, elapsed_seconds)
            if not _select_nearby_poses(front_poses, track.pose, MIN_VERIFICATION_DISTANCE):
                track.verify_if_due(pyramid, settings)
            if not track.is_confirmed:
                votes = self._verify_pose(pyramid, track.pose, settings).votes
                track.confirmation_score += votes - settings.neighbours
            if not track.is_lost:
                front_poses.append(track.pose)

    def _detect_new_faces(
        self, pyramid: ImagePyramid, elapsed_seconds: float, settings: DetectorSettings
    ) -> None:
        if self._scheduler is None or self._scheduler.settings != settings:
            # The first frame is searched as a still image, so that no face in it is delayed.
            self._scheduler = TileScanScheduler(pyramid, settings)
            min_window_size = round(self._scheduler.min_face_size / settings.scale_step)
            candidates = find_candidates(pyramid, settings, min_window_size)
            for candidate in suppress_overlaps(candidates):
                self._assign_candidate(pyramid, candidate, settings)
            return
        for proposal in cluster_windows(self._scheduler.scan_due_tiles(pyramid, elapsed_seconds)):
            if self._find_verified_track(proposal) is None:
                candidate = self._verify_pose(pyramid, proposal, settings)
                self._assign_candidate(pyramid, candidate, settings)

    def _verify_pose(
        self, pyramid: ImagePyramid, pose: Pose, settings: DetectorSettings
    ) -> CandidateDetection:
        """Score a pose as the detector does, with the established tracks as its certain faces."""
        candidate = verify_proposal(pyramid, pose, settings)
        faces = [track.pose for track in self._tracks if track.is_confirmed and track.is_verified]
        return (
            apply_peer_prior(candidate, faces) if len(faces) >= MIN_PEER_GROUP_SIZE else candidate
        )

    def _find_visible_track(self, pose: Pose) -> FaceTrack | None:
        """Return the nearest visible track that overlaps `pose`."""
        return _find_overlapping_track((track for track in self._tracks if not track.is_lost), pose)

    def _find_verified_track(self, pose: Pose) -> FaceTrack | None:
        """Return the nearest recently verified track that overlaps `pose`."""
        return _find_overlapping_track((track for track in self._tracks if track.is_verified), pose)

    def _reidentify_track(self, pyramid: ImagePyramid, pose: Pose) -> FaceTrack | None:
        """Return the confirmed, unverified track whose template best matches a face, if any."""
        margins = {
            track: track.compute_reidentification_margin(pyramid, pose)
            for track in self._tracks
            if track.is_confirmed and not track.is_verified
        }
        best_track = max(margins, key=lambda track: margins[track], default=None)
        return best_track if best_track and margins[best_track] > 0 else None

    def _assign_candidate(
        self, pyramid: ImagePyramid, candidate: CandidateDetection, settings: DetectorSettings
    ) -> None:
        """Reinitialise the unverified track to which a candidate belongs, or start a new track."""
        votes, pose = candidate
        if votes <= settings.neighbours / 2 or self._find_verified_track(pose):
            return
        if track := self._reidentify_track(pyramid, pose):
            track.reinitialise(pyramid, pose)
        elif (track := self._find_visible_track(pose)) is None:
            self._tracks.append(FaceTrack(pyramid, pose, votes - settings.neighbours))
        elif votes > settings.neighbours:
            track.reinitialise(pyramid, pose)

    def _confirm_tracks(self) -> None:
        for track in self._tracks:
            is_due = track.age_seconds > MAX_TENTATIVE_SECONDS
            threshold = 0 if is_due else CONFIRMATION_THRESHOLD_VOTES
            if not track.is_confirmed and track.confirmation_score > threshold:
                track.id = next(self._id_generator)

    def _remove_expired_tracks(self, settings: DetectorSettings) -> None:
        min_size = MIN_TRACK_SIZE_RATIO * max(settings.smallest_face, MIN_TRACKED_FACE_PIXELS)
        self._tracks = [
            track
            for track in self._tracks
            if track.lost_seconds < LOST_TRACK_TIMEOUT_SECONDS
            and (track.is_confirmed or _is_undecided(track))
            and (track.pose.size >= min_size or track.is_persistent)
        ]

    def _collect_detections(self, pyramid: ImagePyramid) -> Detections:
        """Smooth the poses, update `unsure`, and return the visible confirmed tracks."""
        visible_tracks = []
        unsure_tracks = []
        for track in sorted(self._tracks, key=lambda track: track.id):
            track.smooth_pose()
            if track.is_confirmed and not track.is_lost and pyramid.contains_centre(track.pose):
                visible_tracks.append(track)
            elif track.lost_seconds < UNSURE_TIMEOUT_SECONDS:
                unsure_tracks.append(track)
        self.unsure = _create_unsure_detections(unsure_tracks)
        return Detections.from_poses(
            [track.smoothed_pose for track in visible_tracks],
            [track.id for track in visible_tracks],
        )


def _is_undecided(track: FaceTrack) -> bool:
    is_rejected = track.confirmation_score <= -CONFIRMATION_THRESHOLD_VOTES
    return track.age_seconds <= MAX_TENTATIVE_SECONDS and not is_rejected


def _find_overlapping_track(tracks: Iterable[FaceTrack], pose: Pose) -> FaceTrack | None:
    overlapping_tracks = (track for track in tracks if track.pose.is_overlapping(pose))
    return min(
        overlapping_tracks, key=lambda track: track.pose.compute_distance(pose), default=None
    )


def _select_nearby_poses(poses: Sequence[Pose], target: Pose, max_distance: float) -> list[Pose]:
    return [pose for pose in poses if pose.compute_distance(target) < max_distance]


def _create_unsure_detections(tracks: Sequence[FaceTrack | BaselineTrack]) -> Detections:
    """Enlarge each track's box by its positional uncertainty, which grows while it is lost."""
    poses = [
        track.pose.apply_offset(
            0, 0, scale=UNSURE_BOX_SCALE + UNSURE_BOX_GROWTH_PER_SECOND * track.lost_seconds
        )
        for track in tracks
    ]
    return Detections.from_poses(poses, [track.id for track in tracks])
