import numpy as np
import pytest

from prlib.errors import InputError
from prlib.imaging import convert_hex_to_bgr, convert_to_grey, ensure_grey

FIRST_CHANNEL_IMAGE = np.full((2, 2, 3), (255, 0, 0), np.uint8)


@pytest.mark.parametrize(
    ("channel_order", "arithmetic", "expected"),
    [
        ("rgb", "fixed_point", 76),
        ("bgr", "fixed_point", 29),
        ("rgb", "float32", 76),
        ("bgr", "float32", 29),
        ("rgb", "float64", 76.245),
        ("bgr", "float64", 29.07),
    ],
)
def test_grey_conversion_uses_bt601_weights(channel_order, arithmetic, expected):
    grey = convert_to_grey(FIRST_CHANNEL_IMAGE, channel_order=channel_order, arithmetic=arithmetic)
    assert grey == pytest.approx(np.full((2, 2), expected))


@pytest.mark.parametrize(
    ("image", "description"),
    [
        ([[0]], "list"),
        (np.zeros((2, 2)), r"float64 \(2, 2\)"),
        (np.zeros((2, 2, 4), np.uint8), r"uint8 \(2, 2, 4\)"),
        (np.zeros((0, 2), np.uint8), r"uint8 \(0, 2\)"),
    ],
)
def test_invalid_image_error_describes_input(image, description):
    with pytest.raises(InputError, match=f"got {description}"):
        ensure_grey(image)


def test_hex_colour_is_converted_to_bgr():
    assert convert_hex_to_bgr("#0102ff") == (255, 2, 1)
