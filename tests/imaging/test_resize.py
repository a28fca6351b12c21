import subprocess
import sys

import cv2
import numpy as np
import pytest

from prlib.imaging import compute_scaled_shape, downscale_image, resize_image, resize_to_max_side
from tests.support.paths import PROJECT_ROOT

IMAGE = np.random.default_rng(0).integers(0, 256, (40, 30), np.uint8)


@pytest.mark.parametrize(
    ("interpolation", "flag"),
    [
        ("nearest", cv2.INTER_NEAREST),
        ("linear", cv2.INTER_LINEAR),
        ("cubic", cv2.INTER_CUBIC),
        ("area", cv2.INTER_AREA),
    ],
)
def test_resize_matches_opencv_with_height_first(interpolation, flag):
    resized = resize_image(IMAGE, (17, 11), interpolation=interpolation)
    np.testing.assert_array_equal(resized, cv2.resize(IMAGE, (11, 17), interpolation=flag))


def test_antialiased_resize_averages_high_frequencies():
    stripes = np.tile(np.array([0, 255], np.uint8), (45, 45))
    resized = resize_image(stripes, (5, 10), interpolation="antialiased")
    np.testing.assert_allclose(resized, np.full((5, 10), 127.5), atol=10)


def test_antialiased_resize_does_not_import_opencv():
    script = (
        "import sys, numpy, prlib.imaging\n"
        "image = numpy.eye(4, dtype='uint8')\n"
        "prlib.imaging.resize_image(image, (2, 2), interpolation='antialiased')\n"
        "assert 'cv2' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=PROJECT_ROOT, check=True)


@pytest.mark.parametrize("interpolation", ["area", "antialiased"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_downscale_keeps_aspect_ratio_and_dtype(interpolation, dtype):
    reduced = downscale_image(IMAGE.astype(dtype), 20, interpolation=interpolation)
    assert reduced.shape == (20, 15)
    assert reduced.dtype == dtype


def test_downscale_returns_small_image_without_copy():
    assert downscale_image(IMAGE, 40, interpolation="area") is IMAGE


def test_strong_enlargement_replicates_pixels():
    expected = IMAGE.repeat(3, axis=0).repeat(3, axis=1)
    np.testing.assert_array_equal(resize_to_max_side(IMAGE, 120), expected)


def test_scaled_shape_is_at_least_one_pixel():
    assert compute_scaled_shape((1, 1000, 3), 10) == (1, 10)
