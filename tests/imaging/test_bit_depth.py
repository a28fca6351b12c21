import numpy as np
import pytest

from prlib.imaging import infer_intensity_range, normalise_signed_images, rescale_to_uint8


@pytest.mark.parametrize(
    ("values", "dtype", "expected_range"),
    [
        ([3, 9], np.uint8, (0, 255)),
        ([0, 1], np.uint8, (0, 1)),
        ([0.1, 0.9], float, (0, 1)),
        ([-0.8, 0.9], float, (-1, 1)),
        ([20, 200], float, (0, 255)),
        ([0, 4000], np.uint16, (0, 4095)),
        ([-3, 5], float, (-3, 5)),
        ([-4, -4], float, (-4, -2)),
    ],
)
def test_intensity_range_prefers_conventional_ranges(values, dtype, expected_range):
    assert infer_intensity_range(np.array(values, dtype)) == expected_range


def test_shared_reference_preserves_relative_brightness():
    images = np.array([[[0.0, 0.2]], [[0.0, 1.0]]])
    assert rescale_to_uint8(images[0], reference=images).tolist() == [[0, 51]]


def test_signed_images_map_zero_to_mid_grey():
    images = np.array([[[-2.0, 0.0, 2.0]], [[0.0, 0.0, 0.0]]])
    assert normalise_signed_images(images).tolist() == [[[0, 128, 255]], [[128, 128, 128]]]
