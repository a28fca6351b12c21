import cv2
import pytest

from prlib.vision import FaceDetector
from prlib.vision.detection.local_scan import CandidateDetection, scan_neighbourhood
from prlib.vision.detection.pose import Pose
from prlib.vision.detection.pyramid import ImagePyramid
from prlib.vision.detection.verification import apply_peer_prior
from prlib.vision.sample import sample_photo

GREY = cv2.cvtColor(sample_photo(), cv2.COLOR_BGR2GRAY)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("offset", [(0.12, 0), (-0.12, 0.1)])
def test_mean_pose_is_on_face(mirror, offset):
    [face] = FaceDetector().detect(GREY).poses
    scan = scan_neighbourhood(ImagePyramid(GREY), face.apply_offset(*offset), "alt2", mirror=mirror)
    votes, pose = scan.count_votes()
    assert 10 < votes == scan.sum_votes() < scan.sum_votes(decay=0.5)
    assert pose.compute_distance(face) < 0.04


def test_scan_without_votes_returns_its_centre():
    pose = Pose(100, 100, 50)
    assert scan_neighbourhood(ImagePyramid(GREY * 0), pose, "alt2").count_votes() == (0, pose)


@pytest.mark.parametrize(
    ("face", "is_peer"),
    [(Pose(200, 0, 55), True), (Pose(200, 0, 100), False), (Pose(5, 0, 55), False)],
)
def test_peer_prior_needs_another_face_of_similar_size(face, is_peer):
    votes, _ = apply_peer_prior(CandidateDetection(1, Pose(0, 0, 50)), [face])
    assert votes > 2 if is_peer else votes == 1
