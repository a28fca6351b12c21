"""A search for every region that may contain a face, for anonymisation.

A missed face is published, whereas a false positive only blurs some background. The search
therefore accepts far weaker evidence than `FaceDetector`, and the less the smaller a region is.
It does not depend on the user's `DetectorSettings`.
"""

import hashlib
import math
import threading
from itertools import product
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from prlib.imaging import downscale_image, ensure_grey
from prlib.vision.detection.detections import Detections
from prlib.vision.detection.detector import (
    MIN_WINDOW_SIZE_DIVISOR,
    find_candidates,
    suppress_overlaps,
)
from prlib.vision.detection.local_scan import CandidateDetection, scan_neighbourhood
from prlib.vision.detection.parallel import map_in_threads
from prlib.vision.detection.pose import Pose
from prlib.vision.detection.proposals import cluster_windows, generate_window_sizes, scan_levels
from prlib.vision.detection.pyramid import ImagePyramid
from prlib.vision.detection.settings import DetectorSettings
from prlib.vision.detection.verification import has_peer, verify_proposal
from prlib.vision.regions import (
    UNCONFIRMED_ID,
    concatenate_regions,
    drop_covered_regions,
    replace_ids,
    rescale_regions,
)

PREVIEW_SIDE_PIXELS = 1400
"""A larger image is also searched at this size, so that it has every region of its preview."""
MIN_WINDOW_PIXELS = 16

# A region's relative size is in tenths of the image's mean side.
SUFFICIENT_VOTES = 0.5
MIN_VOTES_PER_RELATIVE_AREA = 0.1
LARGE_RELATIVE_SIZE = 2
MIN_LARGE_REGION_WINDOW_COUNT = 6
"""A large region that the detector rejects also needs this many accepted windows."""
MIN_ENCLOSING_WINDOW_COUNT = 40
"""Accepted windows for a region that encloses a much smaller detected face, as a body does."""
MIN_PEER_WINDOW_COUNT = 3
"""Accepted frontal windows, per relative size above 1, for a region as large as a detected face."""

_SETTINGS = DetectorSettings()
_FRONTAL_CASCADES = ("alt2", "alt")
_MAX_CONCENTRIC_DISTANCE = 0.3
_MAX_CONCENTRIC_SIZE_RATIO = 2
_CACHE_SIZE = 32


class _Scan(NamedTuple):
    """A sliding-window scan in addition to those of the detector.

    Attributes:
        cascade: The cascade's name.
        skipped_stage_count: The number of final stages to omit.
        angles: The clockwise rotations in degrees.
        min_size_ratio: The smallest window, relative to that of the upright scan.
        mirror: Whether to flip the image horizontally.
        scale_step: The ratio of consecutive window sizes.
    """

    cascade: str
    skipped_stage_count: int
    angles: tuple[float, ...]
    min_size_ratio: float
    mirror: bool = True
    scale_step: float = 1.15


_UPRIGHT_SCANS = (_Scan("alt", 7, (0,), 1, scale_step=1.12),)
_TILTED_SCANS = (_Scan("alt2", 6, (-20, 20), 1.5), _Scan("alt2", 6, (-45, 45), 2.2))
_SIDEWAYS_SCANS = (_Scan("alt2", 2, (-90, -68, 68, 90, 180), 3),)
_PROFILE_SCANS = tuple(
    _Scan("profile", 4, angles, min_size_ratio, mirror)
    for angles, min_size_ratio in (((0,), 1.5), ((-25, 25), 3))
    for mirror in (False, True)
)
# The detector's model rejects both kinds of face, so a count of accepted windows decides.
_MIN_SIDEWAYS_WINDOW_COUNT = 30
_MIN_PROFILE_WINDOW_COUNT = 10


def find_possible_faces(image: np.ndarray) -> Detections:
    """Find weak, tilted, sideways and profile faces, as well as those that the detector finds.

    The boxes of the latest images are cached by digest, so that a change of effect is instant.

    Args:
        image: A grey or BGR `uint8` image.

    Returns:
        The regions, with `UNCONFIRMED_ID`. They may overlap.

    Raises:
        InputError: If `image` is not a valid image.
    """
    regions = _search_image(ensure_grey(image))
    preview = downscale_image(image, PREVIEW_SIDE_PIXELS, interpolation="area")
    if preview is not image:
        scale = max(image.shape[:2]) / max(preview.shape[:2])
        preview_regions = rescale_regions(_search_image(ensure_grey(preview)), scale)
        regions = drop_covered_regions(
            concatenate_regions(preview_regions, regions), retained_count=len(preview_regions)
        )
    return replace_ids(regions, UNCONFIRMED_ID)


def _compute_cache_key(grey: np.ndarray) -> tuple[tuple[int, ...], bytes]:
    return grey.shape, hashlib.sha256(np.ascontiguousarray(grey).data).digest()


@cached(LRUCache(_CACHE_SIZE), key=_compute_cache_key, lock=threading.Lock())
def _search_image(grey: np.ndarray) -> Detections:
    pyramid = ImagePyramid(grey)
    candidates = find_candidates(pyramid, _SETTINGS)
    accepted = (candidate for candidate in candidates if candidate.votes > _SETTINGS.neighbours)
    faces = [face.pose for face in suppress_overlaps(accepted)]

    def verify_scans(scans: tuple[_Scan, ...]) -> list[CandidateDetection]:
        proposals = _find_proposals(pyramid, scans)
        return map_in_threads(lambda pose: verify_proposal(pyramid, pose, _SETTINGS), proposals)

    upright_candidates = candidates + verify_scans(_UPRIGHT_SCANS)
    poses = [
        candidate.pose
        for candidate in sorted(upright_candidates + verify_scans(_TILTED_SCANS), reverse=True)
        if _has_enough_votes(pyramid, candidate)
    ]
    poses += [
        candidate.pose
        for candidate in upright_candidates
        if not _has_enough_votes(pyramid, candidate)
        and has_peer(candidate.pose, faces)
        and count_frontal_windows(pyramid, candidate.pose)
        >= MIN_PEER_WINDOW_COUNT * max(_compute_relative_size(pyramid, candidate.pose), 1)
    ]
    poses += [
        pose
        for pose in _find_proposals(pyramid, _SIDEWAYS_SCANS)
        if count_frontal_windows(pyramid, pose) >= _MIN_SIDEWAYS_WINDOW_COUNT
    ]
    poses += [
        pose
        for pose in _find_proposals(pyramid, _PROFILE_SCANS)
        if _count_profile_windows(pyramid, pose) >= _MIN_PROFILE_WINDOW_COUNT
    ]
    poses = [pose for pose in poses if not _is_explained_by_faces(pyramid, pose, faces)]
    return drop_covered_regions(Detections.from_poses(faces + poses), retained_count=len(faces))


def _is_explained_by_faces(pyramid: ImagePyramid, pose: Pose, faces: list[Pose]) -> bool:
    """Return whether `pose` is one of the detected `faces`, or a chance pattern around one."""
    if any(_is_concentric(pose, face) for face in faces):
        return True
    encloses_face = any(
        pose.size >= _MAX_CONCENTRIC_SIZE_RATIO * face.size and pose.is_overlapping(face)
        for face in faces
    )
    return encloses_face and _count_windows(pyramid, pose) < MIN_ENCLOSING_WINDOW_COUNT


def _is_concentric(pose: Pose, face: Pose) -> bool:
    """Return whether `pose` is another estimate of a detected face, and not a face around it."""
    is_centred = math.dist(pose[:2], face[:2]) < _MAX_CONCENTRIC_DISTANCE * face.size
    return is_centred and pose.size < _MAX_CONCENTRIC_SIZE_RATIO * face.size


def _find_proposals(pyramid: ImagePyramid, scans: tuple[_Scan, ...]) -> list[Pose]:
    """Run each scan, and cluster the windows of each angle separately."""
    min_size = max(MIN_WINDOW_PIXELS, pyramid.mean_side / MIN_WINDOW_SIZE_DIVISOR)
    proposals = []
    for scan in scans:
        sizes = list(
            generate_window_sizes(pyramid, scan.min_size_ratio * min_size, scan.scale_step)
        )
        for angle in scan.angles:
            levels = product(sizes, [angle])
            proposals += cluster_windows(
                scan_levels(
                    pyramid, levels, scan.cascade, scan.skipped_stage_count, mirror=scan.mirror
                )
            )
    return proposals


def _has_enough_votes(pyramid: ImagePyramid, candidate: CandidateDetection) -> bool:
    """Apply a threshold that grows with the area that a false positive would blur."""
    votes, pose = candidate
    size = _compute_relative_size(pyramid, pose)
    if votes <= min(MIN_VOTES_PER_RELATIVE_AREA * size**2, SUFFICIENT_VOTES):
        return False
    if votes > _SETTINGS.neighbours or size < LARGE_RELATIVE_SIZE:
        return True
    return _count_windows(pyramid, pose) >= MIN_LARGE_REGION_WINDOW_COUNT


def _compute_relative_size(pyramid: ImagePyramid, pose: Pose) -> float:
    return 10 * pose.size / pyramid.mean_side


def _count_windows(pyramid: ImagePyramid, pose: Pose) -> float:
    return count_frontal_windows(pyramid, pose) + _count_profile_windows(pyramid, pose)


def count_frontal_windows(pyramid: ImagePyramid, pose: Pose) -> float:
    """Count the windows around `pose` that two frontal cascades accept, plain and mirrored."""
    return sum(
        scan_neighbourhood(pyramid, pose, cascade, mirror=mirror).sum_votes()
        for cascade, mirror in product(_FRONTAL_CASCADES, (False, True))
    )


def _count_profile_windows(pyramid: ImagePyramid, pose: Pose) -> float:
    return max(
        scan_neighbourhood(pyramid, pose, "profile", mirror=mirror).sum_votes()
        for mirror in (False, True)
    )
