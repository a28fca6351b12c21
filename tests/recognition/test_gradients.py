"""Gaussian pooling and gradient orientation maps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter

from prlib.recognition.gradients import (
    apply_gamma_correction,
    apply_gaussian_pooling,
    compute_orientation_maps,
    mirror_orientation_maps,
    normalise_rows,
)
from tests.support.synthetic_faces import make_faces

IMAGES = make_faces(shape=(40, 36))[0].astype(np.float32)
ORIENTATION_ANGLES = np.radians(45 * np.arange(8))


def apply_reference_blur(image, sigma):
    """Apply SciPy's Gaussian filter, with each window renormalised at the image border."""
    options = {"sigma": sigma, "mode": "constant", "radius": int(4 * sigma - 0.01)}
    window_sums = gaussian_filter(np.ones(image.shape), **options)
    return gaussian_filter(image.astype(float), **options) / window_sums


@pytest.mark.parametrize("sigma", [0.5, 2.0, 4.5])
def test_pooling_matches_scipy_gaussian_filter(sigma):
    expected = apply_reference_blur(IMAGES[0], sigma)
    assert apply_gaussian_pooling(IMAGES, sigma)[0] == pytest.approx(expected, rel=1e-5)


def test_strided_pooling_samples_cell_centres():
    images = IMAGES[:, :39]
    expected = apply_gaussian_pooling(images, 2.0)[:, 1::3, 1::3]
    assert apply_gaussian_pooling(images, 2.0, stride=3) == pytest.approx(expected, rel=1e-5)


def test_orientation_maps_sum_to_normalised_gradient():
    gradient = np.array(np.gradient(apply_reference_blur(apply_gamma_correction(IMAGES[0]), 0.5)))
    magnitude = np.hypot(*gradient)
    expected = gradient / (apply_reference_blur(magnitude, 3.0) + 0.15 * magnitude.mean() + 1e-4)

    maps = compute_orientation_maps(IMAGES)[0]

    unit_vectors = [np.sin(ORIENTATION_ANGLES), np.cos(ORIENTATION_ANGLES)]
    assert np.tensordot(unit_vectors, maps, 1) == pytest.approx(expected, abs=1e-3)
    assert maps.min() == 0
    assert np.count_nonzero(maps, axis=0).max() == 2


@pytest.mark.parametrize("orientation", range(8))
def test_linear_ramp_activates_only_its_orientation(orientation):
    y, x = np.indices((21, 21)) - 10
    angle = ORIENTATION_ANGLES[orientation]
    ramp = 128 + 4 * (x * np.cos(angle) + y * np.sin(angle))
    responses = compute_orientation_maps(ramp[None].astype(np.float32))[0, :, 10, 10]
    assert responses[orientation] > 0.99 * responses.sum() > 0.5


@given(gain=st.floats(0.2, 1.5), gamma=st.floats(0.6, 1.6))
def test_orientation_maps_are_robust_to_gain_and_gamma(gain, gamma):
    images = IMAGES[:2]
    original_maps = normalise_rows(compute_orientation_maps(images))
    adjusted_maps = normalise_rows(compute_orientation_maps(gain * 255 * (images / 255) ** gamma))
    assert np.vecdot(original_maps, adjusted_maps).min() > 0.98


@given(height=st.integers(6, 40), width=st.integers(6, 36), stride=st.integers(1, 6))
def test_mirrored_maps_equal_maps_of_flipped_image(height, width, stride):
    images = IMAGES[:2, :height, :width]
    maps = apply_gaussian_pooling(compute_orientation_maps(images), 2.0, stride)
    expected = apply_gaussian_pooling(compute_orientation_maps(images[..., ::-1]), 2.0, stride)
    assert_allclose(mirror_orientation_maps(maps), expected, atol=1e-3)


@pytest.mark.parametrize("grey_level", [0, 255])
def test_constant_image_has_no_orientation_response(grey_level):
    assert compute_orientation_maps(np.full((1, 12, 12), grey_level, np.float32)).max() < 0.02


def test_normalise_rows_preserves_zero_rows():
    rows = normalise_rows(np.array([[[3.0], [4.0]], [[0.0], [0.0]]]))
    assert rows.tolist() == [[0.6, 0.8], [0, 0]]
