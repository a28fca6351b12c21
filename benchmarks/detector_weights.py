"""Fit the logistic model of `prlib.vision.detection.verification`, and print its weights.

The training data are the even-numbered images of ``cmu_mit`` in file name order, transformed
copies of them, and ORL and LFW faces pasted on backgrounds. The odd-numbered images are not used.
"""

import math

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.measure import get_data_directory
from prlib.datasets import load_faces
from prlib.vision import DetectorSettings
from prlib.vision.detection import verification
from prlib.vision.detection.detector import find_proposals, suppress_overlaps
from prlib.vision.detection.local_scan import CandidateDetection
from prlib.vision.detection.pyramid import ImagePyramid
from tests.support.detection_metrics import is_box_match
from tests.support.real_media import load_cmu_mit, mirror_samples, resize_samples
from tests.support.synthetic_videos import make_clutter

PASTED_SCENE_COUNT = 36
SCENE_SIZE = (480, 360)
PASTE_POSITIONS = [(x, y) for y in (90, 270) for x in (80, 240, 400)]


def _generate_pasted_samples(data_directory, photos):
    """Yield scenes of six faces on white, on clutter, or on a photo that is rotated by 90°."""
    rng = np.random.default_rng(0)
    orl = load_faces(data_directory / "faces/orl.zip").images
    lfw = load_faces(data_directory / "faces/lfw_79x10.npz").images
    # Each source has the centre and the size of the face in its images.
    sources = [(orl, (46, 66), 78), (np.pad(lfw, ((0, 0), (8, 8), (8, 8)), "edge"), (40, 40), 72)]
    for index in range(PASTED_SCENE_COUNT):
        backgrounds = (
            np.full(SCENE_SIZE[::-1], 255),
            make_clutter(index, *SCENE_SIZE),
            cv2.resize(np.rot90(photos[index % len(photos)]), SCENE_SIZE),
        )
        scene = backgrounds[index % 3].astype(np.float32)
        boxes = []
        for x, y in PASTE_POSITIONS:
            images, centre, source_size = sources[rng.integers(2)]
            size = math.exp(rng.uniform(math.log(24), math.log(100)))
            face = cv2.GaussianBlur(rng.choice(images), (0, 0), 0.35 * source_size / size)
            height, width = face.shape
            ellipse = ((width / 2, height / 2), (width - 4, height - 2), 0)
            mask = cv2.ellipse(np.zeros(face.shape, np.float32), ellipse, 1, cv2.FILLED)
            transform = cv2.getRotationMatrix2D(centre, rng.normal(0, 12), size / source_size)
            transform[:, 2] += np.subtract((x, y), centre)
            alpha = cv2.warpAffine(cv2.GaussianBlur(mask, (0, 0), 1.5), transform, SCENE_SIZE)
            pasted = cv2.warpAffine(face, transform, SCENE_SIZE) * rng.uniform(0.5, 1)
            scene += alpha * (pasted - scene)
            boxes.append((x - size / 2, y - size / 2, size, size))
        yield scene.astype(np.uint8), np.array(boxes)


def load_training_samples(data_directory):
    """Return the (image, true boxes) pairs on which the model is fitted."""
    samples = load_cmu_mit(data_directory)[::2]
    photos = [image for image, _ in samples]
    return [
        *samples,
        *mirror_samples(samples),
        *resize_samples(samples, 0.6),
        *mirror_samples(resize_samples(samples[::2], 1.6)),
        *resize_samples(samples[1::2], 3),
        *((image[::-1], np.empty((0, 4))) for image in photos),
        *_generate_pasted_samples(data_directory, photos),
    ]


def measure_sample(image, true_boxes):
    """Return (pose, evidence, label) of each false proposal, and of the best one on each face."""
    pyramid = ImagePyramid(np.ascontiguousarray(image))
    settings = DetectorSettings()
    measurements = dict(
        filter(
            None,
            (
                verification.measure_evidence(pyramid, proposal, settings)
                for proposal in find_proposals(pyramid, settings)
            ),
        )
    )
    rows = []
    for pose, evidence in measurements.items():
        is_face = any(is_box_match(pose.box, box) for box in true_boxes)
        is_on_face = any(
            0 < pose.x - x < width and 0 < pose.y - y < height for x, y, width, height in true_boxes
        )
        is_best = all(
            other.rotation_votes <= evidence.rotation_votes
            for other_pose, other in measurements.items()
            if other_pose.is_overlapping(pose)
        )
        if is_best if is_face else not is_on_face:
            rows.append((pose, evidence, is_face))
    return rows


def fit_model(rows_by_image):
    """Fit once to find the certain faces, and again with the peer feature as the last column."""
    inputs = np.array([evidence for rows in rows_by_image for _, evidence, _ in rows])
    labels = [is_face for rows in rows_by_image for _, _, is_face in rows]
    log_odds = iter(LogisticRegression(max_iter=1000).fit(inputs, labels).decision_function(inputs))
    peer_flags = []
    for rows in rows_by_image:
        candidates = [
            CandidateDetection(verification.convert_to_votes(next(log_odds)), pose)
            for pose, _, _ in rows
        ]
        faces = [
            pose
            for votes, pose in suppress_overlaps(candidates)
            if votes > verification.MIN_PEER_VOTES
        ]
        peer_flags += [verification.has_peer(pose, faces) for pose, _, _ in rows]
    return LogisticRegression(max_iter=1000).fit(np.column_stack([inputs, peer_flags]), labels)


def print_weights(model):
    """Print a fitted model as the constants of `verification`."""
    *evidence_weights, peer_weight = model.coef_[0].round(2).tolist()
    print(f"EVIDENCE_WEIGHTS = {verification.Evidence(*evidence_weights)}")
    print(f"PEER_LOG_ODDS = {peer_weight}")
    print(f"INTERCEPT = {model.intercept_[0]:.2f}")


if __name__ == "__main__":
    training_samples = load_training_samples(get_data_directory())
    print_weights(fit_model([measure_sample(*sample) for sample in training_samples]))
