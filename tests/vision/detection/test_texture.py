"""Tests of the compiled texture filters, with OpenCV's filters as the reference."""

import cv2
import numpy as np
import pytest

from prlib.vision.detection.pose import Pose
from prlib.vision.detection.pyramid import ImagePyramid
from prlib.vision.detection.texture import (
    compute_alignment_step,
    compute_local_correlation,
    extract_texture,
)
from prlib.vision.sample import sample_photo

PYRAMID = ImagePyramid(cv2.cvtColor(sample_photo(), cv2.COLOR_BGR2GRAY))
FACE = Pose(224, 114, 96)


def compute_local_mean(image):
    return cv2.blur(image, (9, 9), borderType=cv2.BORDER_CONSTANT)


@pytest.mark.parametrize("margin", [0, 5])
def test_texture_matches_opencv_filters(margin):
    patch = PYRAMID.extract_patch(FACE, 32, 48 + 2 * margin).astype(np.float32)
    band_pass = cv2.GaussianBlur(patch, (3, 3), 0) - compute_local_mean(patch)
    energy = compute_local_mean(band_pass**2)[8:-8, 8:-8]
    expected = band_pass[8:-8, 8:-8] / np.sqrt(energy + 0.02 * energy.mean() + 0.1)
    np.testing.assert_allclose(extract_texture(PYRAMID, FACE, margin), expected, atol=1e-3)


def test_local_correlation_matches_opencv_filters():
    first, second = np.random.default_rng(0).normal(size=(2, 32, 32))
    total_energy = compute_local_mean(first**2 + second**2)
    expected = np.maximum(2 * compute_local_mean(first * second) / (total_energy + 0.02), 0)
    np.testing.assert_allclose(compute_local_correlation(first, second), expected, atol=1e-5)


@pytest.mark.parametrize("offset", [(0.03, 0), (0, -0.03), (0, 0, 1.06), (0, 0, 1, 5)])
def test_alignment_steps_converge_to_template_pose(offset):
    template = extract_texture(PYRAMID, FACE)
    pose = FACE.apply_offset(*offset)
    for _ in range(6):
        pose = pose.apply_offset(*compute_alignment_step(template, extract_texture(PYRAMID, pose)))
    assert pose == pytest.approx(FACE, abs=0.3)
