"""Face detection in a still image."""

from collections.abc import Iterable
from functools import partial
from itertools import product

import numpy as np

from prlib.imaging import ensure_grey
from prlib.vision.detection.baseline import detect_faces_baseline
from prlib.vision.detection.detections import Detections
from prlib.vision.detection.local_scan import RELAXED_SKIPPED_STAGE_COUNT, CandidateDetection
from prlib.vision.detection.parallel import map_in_threads
from prlib.vision.detection.pose import Pose
from prlib.vision.detection.proposals import (
    cluster_windows,
    generate_window_sizes,
    scan_levels,
)
from prlib.vision.detection.pyramid import ImagePyramid
from prlib.vision.detection.settings import DetectorSettings
from prlib.vision.detection.verification import MIN_PEER_VOTES, apply_peer_prior, verify_with_retest

MIN_WINDOW_PIXELS = 19
"""The lower bound on the window size. The cascades also accept a slightly smaller face."""
MIN_WINDOW_SIZE_DIVISOR = 150
"""The smallest window is at least the image's mean side divided by this, which bounds the cost."""

ROTATED_SCAN_ANGLE_DEGREES = 25
"""The image is also scanned at this rotation in both directions."""
ROTATED_SCAN_SIZE_RATIO = 1.8
"""Ratio of the window size range of the rotated scans to that of the upright scan."""
ROTATED_SCAN_STEP_EXPONENT = 1.5
"""The rotated scans use ``settings.scale_step`` raised to this power."""


class FaceDetector:
    """Detect faces in an image of any size.

    A sparse scan with a relaxed cascade, upright and rotated, generates proposals. A dense local
    scan then verifies each proposal and refines its pose. Instances are thread-safe.

    Args:
        settings: Detector parameters. Defaults to ``DetectorSettings()``.

    Attributes:
        settings: The parameters in use.

    Examples:
        >>> from prlib.vision.sample import sample_photo
        >>> FaceDetector().detect(sample_photo()).boxes.shape
        (1, 4)
    """

    def __init__(self, settings: DetectorSettings | None = None) -> None:
        self.settings = settings or DetectorSettings()

    def detect(self, image: np.ndarray) -> Detections:
        """Detect the faces in an image.

        Args:
            image: ``uint8`` array, greyscale (height, width) or BGR (height, width, 3).

        Returns:
            The faces in descending order of size, in the pixel coordinates of `image`.

        Raises:
            InputError: If `image` is empty, or has another type or shape.
        """
        grey = ensure_grey(image)
        settings = self.settings
        if settings.plain:
            return detect_faces_baseline(grey, settings)

        candidates = find_candidates(ImagePyramid(grey), settings)
        faces = suppress_overlaps(
            candidate for candidate in candidates if candidate.votes > settings.neighbours
        )
        poses = [face.pose for face in faces if face.pose.size >= settings.smallest_face]
        return Detections.from_poses(sorted(poses, key=lambda pose: pose.size, reverse=True))


def find_candidates(
    pyramid: ImagePyramid, settings: DetectorSettings, min_size: float = 0
) -> list[CandidateDetection]:
    """Scan an image upright and rotated, and verify each proposal.

    Args:
        pyramid: The image to search.
        settings: Detector parameters. ``neighbours`` and ``plain`` are ignored.
        min_size: A further lower bound on the window size, in pixels.

    Returns:
        The candidates, however few their votes. They may overlap.
    """
    verify = partial(verify_with_retest, pyramid, settings=settings)
    # A face gives several proposals. If the best one proves it, the others need no verification.
    leading, deferred = _split_overlapping(find_proposals(pyramid, settings, min_size))
    candidates = map_in_threads(verify, leading)
    faces = _select_certain_faces(candidates)
    unexplained = [pose for pose in deferred if not any(map(pose.is_overlapping, faces))]
    candidates += map_in_threads(verify, unexplained)
    faces = _select_certain_faces(candidates)
    return [apply_peer_prior(candidate, faces) for candidate in candidates]


def find_proposals(
    pyramid: ImagePyramid, settings: DetectorSettings, min_size: float = 0
) -> list[Pose]:
    """Scan an image upright and rotated with the relaxed cascade, and cluster the windows."""
    min_size = max(
        min_size,
        settings.smallest_face,
        pyramid.mean_side / MIN_WINDOW_SIZE_DIVISOR,
        MIN_WINDOW_PIXELS,
    )
    levels = list_scan_levels(pyramid, min_size, settings.scale_step)
    windows = scan_levels(pyramid, levels, settings.cascade, RELAXED_SKIPPED_STAGE_COUNT)
    return cluster_windows(windows)


def list_scan_levels(
    pyramid: ImagePyramid, min_size: float, scale_step: float
) -> list[tuple[float, float]]:
    """Return the (window size, angle) pairs of the upright and the rotated scans."""
    upright_sizes = generate_window_sizes(pyramid, min_size, scale_step)
    rotated_sizes = generate_window_sizes(
        pyramid, ROTATED_SCAN_SIZE_RATIO * min_size, scale_step**ROTATED_SCAN_STEP_EXPONENT
    )
    rotated_angles = (-ROTATED_SCAN_ANGLE_DEGREES, ROTATED_SCAN_ANGLE_DEGREES)
    return [*product(upright_sizes, [0]), *product(rotated_sizes, rotated_angles)]


def suppress_overlaps(candidates: Iterable[CandidateDetection]) -> list[CandidateDetection]:
    """Drop each candidate that overlaps a retained one with more votes. Sorts by votes."""
    retained: list[CandidateDetection] = []
    for candidate in sorted(candidates, reverse=True):
        if not any(candidate.pose.is_overlapping(other.pose) for other in retained):
            retained.append(candidate)
    return retained


def _split_overlapping(poses: list[Pose]) -> tuple[list[Pose], list[Pose]]:
    """Separate the poses that overlap no earlier one of the first group from the others."""
    leading: list[Pose] = []
    deferred: list[Pose] = []
    for pose in poses:
        (deferred if any(map(pose.is_overlapping, leading)) else leading).append(pose)
    return leading, deferred


def _select_certain_faces(candidates: list[CandidateDetection]) -> list[Pose]:
    certain = (candidate for candidate in candidates if candidate.votes > MIN_PEER_VOTES)
    return [face.pose for face in suppress_overlaps(certain)]
