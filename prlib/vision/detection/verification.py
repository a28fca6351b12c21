"""Verification of a face proposal by dense local scans, scored by a logistic model.

Around a true face, many windows pass every stage and few fail a late one. Around a false positive,
late failures dominate. The model weighs both counts, and cues that a face cascade does not use.
"""

import math
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np

from prlib.vision.detection.local_scan import CandidateDetection, LocalScan, scan_neighbourhood
from prlib.vision.detection.pose import Pose
from prlib.vision.detection.pyramid import ImagePyramid
from prlib.vision.detection.settings import DetectorSettings
from prlib.vision.detection.texture import align_to_symmetry_axis

SCORING_CASCADES = ("alt2", "alt")
"""The cascades for which the model is fitted. The first one also refines the pose."""
CASCADE_ROTATION_TOLERANCE_DEGREES = 12
"""The approximate in-plane rotation up to which a frontal cascade accepts a face."""

# The `decay` of `LocalScan.count_votes`.
REFINEMENT_DECAY = 0.6
NEAR_MISS_DECAY = 0.8
# A proposal is rejected early if one of three successive steps gives less than these.
MIN_CENTRING_VOTES = 1.0
MIN_ROTATION_VOTES = 4.0
MIN_ACCEPTED_EVIDENCE = 2.4

VOTES_AT_EVEN_ODDS = 2
"""The votes of a candidate with a probability of 1/2. Votes grow as the root of the odds."""
MIN_ALIGNED_VOTES = 0.2
"""The pose of a candidate with fewer votes is not aligned to the face's axis of symmetry."""
MIN_BORDERLINE_VOTES = 0.15
MAX_BORDERLINE_VOTES = 8
MIN_RETEST_VOTES = 0.1
"""The votes of a retest that is rejected early."""
MIN_PEER_VOTES = 4.8
"""A face with more votes makes other faces of a similar size more probable."""
MAX_PEER_LOG_SIZE_RATIO = 0.3

# The eye windows relative to the face centre, in units of the face size.
_EYE_OFFSET_X = 0.2
_EYE_OFFSET_Y = -0.125
_EYE_WINDOW_SIZE = 0.33
_FULL_RESOLUTION_FACE_PIXELS = 32
_REFERENCE_ANGLE_DEGREES = 35


class Evidence(NamedTuple):
    """The inputs of the logistic model. A vote feature is a sum of log(1 + votes) over scans.

    Attributes:
        accepted: Votes of the windows that the frontal cascades accept.
        near_misses: Their votes with `NEAR_MISS_DECAY`.
        equalised_accepted: `accepted` after histogram equalisation.
        equalised_near_misses: `near_misses` after histogram equalisation.
        rotation_votes: Votes of the scan that estimates the rotation.
        profile_votes: Votes of the profile cascade, which responds to a turned face.
        eye_votes: Votes of the eye cascade at the two expected positions.
        log_relative_size: Logarithm of the size in tenths of the image's mean side. An image has
            more windows of a small size, so more of them are accepted by chance.
        resolution_deficit: Logarithm of the factor by which the face is smaller than 32 pixels.
        squared_angle: Square of the rotation, in units of 35°.
        truncation: 0 inside the image, and 1 if the centre is on its border.
    """

    accepted: float
    near_misses: float
    equalised_accepted: float
    equalised_near_misses: float
    rotation_votes: float
    profile_votes: float
    eye_votes: float
    log_relative_size: float
    resolution_deficit: float
    squared_angle: float
    truncation: float


# ``python -m benchmarks.detector_weights`` fits and prints these.
EVIDENCE_WEIGHTS = Evidence(
    accepted=1.25,
    near_misses=-2.14,
    equalised_accepted=0.9,
    equalised_near_misses=-1.39,
    rotation_votes=1.06,
    profile_votes=0.38,
    eye_votes=1.33,
    log_relative_size=0.96,
    resolution_deficit=-0.88,
    squared_angle=-1.96,
    truncation=-1.73,
)
PEER_LOG_ODDS = 2.84
INTERCEPT = 19.60


def verify_proposal(
    pyramid: ImagePyramid, proposal: Pose, settings: DetectorSettings
) -> CandidateDetection:
    """Refine a proposal's pose and score it.

    Args:
        pyramid: The source image.
        proposal: Approximate pose of a possible face.
        settings: Selects histogram equalisation.

    Returns:
        The refined pose, with votes on the scale of ``settings.neighbours``. After an early
        rejection, `proposal` with 0 votes.
    """
    measurement = measure_evidence(pyramid, proposal, settings)
    if measurement is None:
        return CandidateDetection(0, proposal)
    pose, evidence = measurement
    votes = convert_to_votes(math.sumprod(EVIDENCE_WEIGHTS, evidence) + INTERCEPT)
    if votes >= MIN_ALIGNED_VOTES:
        pose = align_to_symmetry_axis(pyramid, pose)
    return CandidateDetection(votes, pose)


def verify_with_retest(
    pyramid: ImagePyramid, proposal: Pose, settings: DetectorSettings
) -> CandidateDetection:
    """Run `verify_proposal`, and average a borderline score with that of the refined pose.

    The score depends on the phase of the window grid, so a second sample reduces its noise.
    """
    candidate = verify_proposal(pyramid, proposal, settings)
    if not MIN_BORDERLINE_VOTES < candidate.votes < MAX_BORDERLINE_VOTES:
        return candidate
    retest_votes = max(verify_proposal(pyramid, candidate.pose, settings).votes, MIN_RETEST_VOTES)
    return candidate._replace(votes=math.sqrt(candidate.votes * retest_votes))


def convert_to_votes(log_odds: float) -> float:
    """Map the model's output to the scale of ``DetectorSettings.neighbours``."""
    return VOTES_AT_EVEN_ODDS * math.exp(log_odds / 2)


def apply_peer_prior(candidate: CandidateDetection, faces: Iterable[Pose]) -> CandidateDetection:
    """Raise a candidate's votes if one of the certain `faces` of the image is its peer."""
    if has_peer(candidate.pose, faces):
        return candidate._replace(votes=candidate.votes * math.exp(PEER_LOG_ODDS / 2))
    return candidate


def has_peer(pose: Pose, faces: Iterable[Pose]) -> bool:
    """Return whether one of `faces` has a size similar to that of `pose`, at another position."""
    return any(
        abs(math.log(face.size / pose.size)) < MAX_PEER_LOG_SIZE_RATIO
        and not face.is_overlapping(pose)
        for face in faces
    )


def measure_evidence(
    pyramid: ImagePyramid, proposal: Pose, settings: DetectorSettings
) -> tuple[Pose, Evidence] | None:
    """Refine a proposal's pose, and compute the inputs of the model there.

    Args:
        pyramid: The source image.
        proposal: Approximate pose of a possible face.
        settings: Selects histogram equalisation.

    Returns:
        The refined pose and its evidence, or None if the proposal is rejected early.
    """
    refined = _refine_pose(pyramid, proposal, settings)
    if refined is None:
        return None

    def scan_both_directions(cascade_names: Iterable[str], equalise: bool) -> list[LocalScan]:
        return [
            scan_neighbourhood(pyramid, refined.pose, name, mirror=mirror, equalise=equalise)
            for name, mirror in product(cascade_names, (False, True))
        ]

    scans = scan_both_directions(SCORING_CASCADES, equalise=False)
    accepted = _sum_log_votes(scans)
    if accepted < MIN_ACCEPTED_EVIDENCE:
        return None
    equalised_scans = scan_both_directions(SCORING_CASCADES, True) if settings.equalise else scans
    # The accepted windows of all scans give a more repeatable pose than the refinement.
    votes, poses = zip(*(scan.count_votes() for scan in scans + equalised_scans), strict=True)
    pose = Pose(*np.average(poses, axis=0, weights=votes).tolist())
    border_distance = min(pose.x, pose.y, pyramid.width - pose.x, pyramid.height - pose.y)
    return pose, Evidence(
        accepted=accepted,
        near_misses=_sum_log_votes(scans, NEAR_MISS_DECAY),
        equalised_accepted=_sum_log_votes(equalised_scans),
        equalised_near_misses=_sum_log_votes(equalised_scans, NEAR_MISS_DECAY),
        rotation_votes=math.log1p(refined.votes),
        profile_votes=_sum_log_votes(scan_both_directions(["profile"], False), NEAR_MISS_DECAY),
        eye_votes=_sum_log_votes(_scan_eyes(pyramid, pose)),
        log_relative_size=math.log(10 * pose.size / pyramid.mean_side),
        resolution_deficit=max(math.log(_FULL_RESOLUTION_FACE_PIXELS / pose.size), 0),
        squared_angle=(pose.angle / _REFERENCE_ANGLE_DEGREES) ** 2,
        truncation=1 - min(2 * max(border_distance, 0) / pose.size, 1),
    )


def _refine_pose(
    pyramid: ImagePyramid, proposal: Pose, settings: DetectorSettings
) -> CandidateDetection | None:
    """Centre a proposal and estimate its rotation, or return None if a scan has too few votes."""
    cascade_name = SCORING_CASCADES[0]
    centred = scan_neighbourhood(pyramid, proposal, cascade_name).count_votes(REFINEMENT_DECAY)
    if centred.votes < MIN_CENTRING_VOTES:
        return None
    rotations = (-CASCADE_ROTATION_TOLERANCE_DEGREES, 0, CASCADE_ROTATION_TOLERANCE_DEGREES)
    rotated = scan_neighbourhood(
        pyramid, centred.pose, cascade_name, equalise=settings.equalise, rotations=rotations
    ).count_votes(REFINEMENT_DECAY)
    return rotated if rotated.votes >= MIN_ROTATION_VOTES else None


def _scan_eyes(pyramid: ImagePyramid, pose: Pose) -> list[LocalScan]:
    # The cascade is trained on one eye, so the other one is mirrored.
    return [
        scan_neighbourhood(
            pyramid, pose.apply_offset(dx, _EYE_OFFSET_Y, _EYE_WINDOW_SIZE), "eye", mirror=dx < 0
        )
        for dx in (-_EYE_OFFSET_X, _EYE_OFFSET_X)
    ]


def _sum_log_votes(scans: Iterable[LocalScan], decay: float = 0) -> float:
    return sum(math.log1p(scan.sum_votes(decay)) for scan in scans)
