"""Conversion of HDR frames (ITU-R BT.2100) to standard dynamic range."""

from functools import cache

import cv2
import numpy as np

# The transfer characteristics of ITU-T H.273.
PQ_TRANSFER = 16
HLG_TRANSFER = 18
HDR_TRANSFERS = (PQ_TRANSFER, HLG_TRANSFER)

REFERENCE_WHITE_NITS = 203
"""The luminance of diffuse white in HDR video (ITU-R BT.2408)."""
KNEE = 0.6
"""Light above this fraction of the reference white is compressed, and darker light is unchanged."""

_HLG_PEAK_NITS = 1000
_HLG_SYSTEM_GAMMA = 1.2
_DISPLAY_GAMMA = 2.4
_BT2020_LUMINANCE = np.array([[0.2627, 0.6780, 0.0593]], np.float32)
_BT2020_RGB_TO_BT709_BGR = np.array(
    [[-0.0182, -0.1006, 1.1187], [-0.1246, 1.1329, -0.0083], [1.6605, -0.5876, -0.0728]], np.float32
)
_MAX_CODE = np.iinfo(np.uint16).max


def tone_map_image(rgb: np.ndarray, transfer: int) -> np.ndarray:
    """Convert an HDR image with BT.2020 primaries to BT.709.

    Args:
        rgb: Full-range `uint16` RGB, shape (height, width, 3).
        transfer: One of `HDR_TRANSFERS`.

    Returns:
        `uint8` BGR of the same shape.
    """
    light = _tabulate_linear_light(transfer).take(rgb)
    if transfer == HLG_TRANSFER:
        luminance = cv2.transform(light, _BT2020_LUMINANCE)
        gain = _HLG_PEAK_NITS / REFERENCE_WHITE_NITS * luminance ** (_HLG_SYSTEM_GAMMA - 1)
        light *= gain[..., None]
    light = np.maximum(cv2.transform(light, _BT2020_RGB_TO_BT709_BGR), 0)

    # Scaling all channels by the compression of the largest preserves the hue.
    peak = np.maximum(np.maximum.reduce(cv2.split(light)), KNEE)
    excess = (peak - KNEE) / (1 - KNEE)
    light *= ((KNEE + (1 - KNEE) * excess / (1 + excess)) / peak)[..., None]
    return cv2.convertScaleAbs(light ** (1 / _DISPLAY_GAMMA), alpha=255)


@cache
def _tabulate_linear_light(transfer: int) -> np.ndarray:
    """Map each code to display light relative to reference white (PQ) or to scene light (HLG)."""
    signal = np.linspace(0, 1, _MAX_CODE + 1)
    if transfer == PQ_TRANSFER:
        root = signal ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        light = 10_000 / REFERENCE_WHITE_NITS * ratio ** (1 / 0.1593017578125)
    else:
        upper_range = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, upper_range)
    return light.astype(np.float32)
