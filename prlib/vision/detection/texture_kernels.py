"""The compiled filters of `texture`, for which OpenCV's overhead per call would exceed the work.

Images are square, C-contiguous ``float32`` arrays. The filters treat them as flat arrays, so that
each is one vectorisable loop. Values that wrap around the end of a row are cropped afterwards.
"""

import math

import numpy as np

from prlib.jit import compile_cached

BOX_SIDE_PIXELS = 9
"""Side length of the neighbourhood of the local mean, energy and correlation."""
BOX_RADIUS_PIXELS = BOX_SIDE_PIXELS // 2
FILTER_BORDER_PIXELS = 2 * BOX_RADIUS_PIXELS
"""Pixels on each side of a patch that `normalise_contrast` consumes."""

# These keep the normalisations from amplifying noise in uniform regions.
_RELATIVE_ENERGY_FLOOR = 0.02
_ABSOLUTE_ENERGY_FLOOR = 0.1
_CORRELATION_EPSILON = 0.02

_BOX_TAPS = np.full(BOX_SIDE_PIXELS, 1 / BOX_SIDE_PIXELS, np.float32)
_GAUSSIAN_TAPS = np.array([0.25, 0.5, 0.25], np.float32)


@compile_cached
def _filter_separably(values: np.ndarray, side: int, taps: np.ndarray) -> np.ndarray:
    """Filter a flat image along both axes. Each result is stored at its top left input pixel."""
    for step in (1, side):
        filtered = np.zeros(len(values), np.float32)
        for tap_index in range(len(taps)):
            shifted = values[tap_index * step :]
            tap = taps[tap_index]
            for index in range(len(shifted)):
                filtered[index] += tap * shifted[index]
        values = filtered
    return values


@compile_cached
def normalise_contrast(patch: np.ndarray, texture: np.ndarray) -> None:
    """Band-pass filter a patch, and divide it by the square root of its local energy.

    Args:
        patch: The input, which is larger than `texture` by `FILTER_BORDER_PIXELS` on each side.
        texture: The output.
    """
    side = len(patch)
    pixels = patch.reshape(patch.size)
    diagonal_step = side + 1
    smoothed = _filter_separably(pixels, side, _GAUSSIAN_TAPS)
    smoothed = smoothed[(BOX_RADIUS_PIXELS - 1) * diagonal_step :]
    band_pass = _filter_separably(pixels, side, _BOX_TAPS)
    energy = np.zeros(patch.size, np.float32)
    for index in range(len(smoothed)):
        band_pass[index] = smoothed[index] - band_pass[index]
        energy[index] = band_pass[index] * band_pass[index]
    energy = _filter_separably(energy, side, _BOX_TAPS)

    total_energy = 0.0
    for y in range(len(texture)):
        energy_row = energy[y * side :]
        for x in range(len(texture)):
            total_energy += energy_row[x]
    floor = np.float32(
        _RELATIVE_ENERGY_FLOOR * total_energy / texture.size + _ABSOLUTE_ENERGY_FLOOR
    )
    for y in range(len(texture)):
        energy_row = energy[y * side :]
        band_pass_row = band_pass[y * side + BOX_RADIUS_PIXELS * diagonal_step :]
        for x in range(len(texture)):
            texture[y, x] = band_pass_row[x] / math.sqrt(energy_row[x] + floor)


@compile_cached
def correlate_locally(template: np.ndarray, texture: np.ndarray, correlation: np.ndarray) -> None:
    """Write the correlation in each pixel's neighbourhood, clipped to [0, 1], to `correlation`."""
    side = len(texture) + 2 * BOX_RADIUS_PIXELS
    cross_energy = np.zeros(side * side, np.float32)
    total_energy = np.zeros(side * side, np.float32)
    for y in range(len(texture)):
        start = (y + BOX_RADIUS_PIXELS) * side + BOX_RADIUS_PIXELS
        cross_row, total_row = cross_energy[start:], total_energy[start:]
        for x in range(len(texture)):
            first, second = template[y, x], texture[y, x]
            cross_row[x] = first * second
            total_row[x] = first * first + second * second
    cross_energy = _filter_separably(cross_energy, side, _BOX_TAPS)
    total_energy = _filter_separably(total_energy, side, _BOX_TAPS)
    for y in range(len(texture)):
        cross_row, total_row = cross_energy[y * side :], total_energy[y * side :]
        for x in range(len(texture)):
            value = 2 * cross_row[x] / (total_row[x] + _CORRELATION_EPSILON)
            correlation[y, x] = value if value > 0 else 0


@compile_cached
def linearise_alignment(
    template: np.ndarray, texture: np.ndarray, weights: np.ndarray, system: np.ndarray
) -> None:
    """Compute the weighted linear system of a Lucas-Kanade step.

    Args:
        template: Reference texture.
        texture: Texture at the current pose.
        weights: The square root of each pixel's weight.
        system: Zeroed output, shape (5, side, side): the derivatives by x, y, log scale and
            rotation, and the residual. Translations are in units of the side length.
    """
    side = len(texture)
    centre = (side - 1) / 2
    for y in range(1, side - 1):
        for x in range(1, side - 1):
            # Averaging the textures gives a factor 1/2, and the central difference gives another.
            weight = weights[y, x] / 4
            left, right = (y, x - 1), (y, x + 1)
            upper, lower = (y - 1, x), (y + 1, x)
            dx = weight * (template[right] + texture[right] - template[left] - texture[left])
            dy = weight * (template[lower] + texture[lower] - template[upper] - texture[upper])
            system[0, y, x] = dx * side
            system[1, y, x] = dy * side
            system[2, y, x] = dx * (x - centre) + dy * (y - centre)
            system[3, y, x] = dy * (x - centre) - dx * (y - centre)
            system[4, y, x] = weights[y, x] * (template[y, x] - texture[y, x])
