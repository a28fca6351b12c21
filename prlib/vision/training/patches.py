"""Validation and resizing of patches, and their placement in a cascade's window."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from prlib.errors import InputError
from prlib.imaging import compute_scaled_shape, ensure_grey, resize_image

PATCH_SIDE_PIXELS = 24
"""Positives are stored with at most this side length."""
OBJECT_SIDE_PIXELS = 16
"""The longer side of the object in the window. It is the smallest size that can be detected."""
MARGIN_PIXELS = 2
"""The window extends this far beyond the object. No feature lies in the margin."""
MIN_PATCH_SIDE_PIXELS = 6
MAX_ASPECT_RATIO = PATCH_SIDE_PIXELS // MIN_PATCH_SIDE_PIXELS

# Limits of the distortions. Shifts are relative to the object's size, and noise to its contrast.
_MAX_ROTATION_DEGREES = 18
_MAX_SHIFT = 0.09
_MAX_LOG_SCALE = 0.16
_MAX_LOG_ASPECT = 0.08
_MAX_LOG_GAMMA = 0.9
_MAX_SHADING = 0.4
_MAX_NOISE = 0.45
_MAX_BLOTCH = 0.7
_MAX_WARP = 0.08
_MAX_BLUR = 1.0
_MAX_SHADOW = 0.6
_SHADOW_STEEPNESS = 3
_PATCHES_PER_REMAP = 1000


def convert_to_grey_images(name: str, images: Any) -> list[np.ndarray]:
    """Validate the grey or BGR images of the parameter `name`, and return them in grey.

    Raises:
        InputError: If `images` is not a sequence of ``uint8`` images.
    """
    if isinstance(images, np.ndarray):
        if images.ndim < 3 or images.shape[2:] == (3,):
            raise InputError("training.error.not_images", name=name, found=str(images.shape))
    elif isinstance(images, str) or not isinstance(images, Iterable):
        raise InputError("training.error.not_images", name=name, found=type(images).__name__)
    return [ensure_grey(image) for image in images]


def infer_patch_shape(images: list[np.ndarray]) -> tuple[int, int]:
    """Return the median height and width of `images`, reduced to `PATCH_SIDE_PIXELS`.

    Raises:
        InputError: If a side of the result is less than `MIN_PATCH_SIDE_PIXELS`.
    """
    height, width = np.median([image.shape for image in images], axis=0).astype(int).tolist()
    shape = compute_scaled_shape((height, width), min(max(height, width), PATCH_SIDE_PIXELS))
    if min(shape) < MIN_PATCH_SIDE_PIXELS:
        raise InputError(
            "training.error.window_shape",
            width=width,
            height=height,
            minimum=MIN_PATCH_SIDE_PIXELS,
            ratio=MAX_ASPECT_RATIO,
        )
    return shape


def resize_patches(images: Iterable[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """Resize grey images to a height and width, and stack them to shape (n, height, width)."""
    patches = [resize_image(image, shape, interpolation="area") for image in images]
    return np.array(patches, np.uint8).reshape(-1, *shape)


def create_windows(patches: np.ndarray) -> np.ndarray:
    """Scale ``uint8`` patches (n, height, width) into windows, and extend their edges."""
    x, y = _create_window_grid(patches.shape[1:])
    shape = (len(patches), *x.shape)
    return _sample_patches(patches, np.broadcast_to(x, shape), np.broadcast_to(y, shape))


def create_distorted_windows(
    patches: np.ndarray, mirror: bool, rng: np.random.Generator
) -> np.ndarray:
    """Like `create_windows`, but vary the pose, shape, sharpness, lighting and noise of each patch.

    Args:
        patches: ``uint8``, shape (n_patches, height, width).
        mirror: Whether to mirror half of the patches.
        rng: The random generator.
    """
    count, height, width = patches.shape
    x, y = _create_window_grid((height, width))
    log_scale = _draw_values(rng, _MAX_LOG_SCALE, count)
    log_aspect = _draw_values(rng, _MAX_LOG_ASPECT, count)
    x = (x + width * _draw_values(rng, _MAX_SHIFT, count)) * np.exp(log_scale + log_aspect)
    y = (y + height * _draw_values(rng, _MAX_SHIFT, count)) * np.exp(log_scale - log_aspect)
    x += width * _draw_values(rng, _MAX_WARP, count) * _create_smooth_noise(x.shape, 3, rng)
    y += height * _draw_values(rng, _MAX_WARP, count) * _create_smooth_noise(x.shape, 3, rng)
    if mirror:
        x[rng.random(count) < 0.5] *= -1
    angle = np.radians(_draw_values(rng, _MAX_ROTATION_DEGREES, count))
    cos, sin = np.cos(angle), np.sin(angle)
    return _vary_lighting(_sample_patches(patches, cos * x - sin * y, sin * x + cos * y), rng)


def _draw_values(rng: np.random.Generator, limit: float, count: int) -> np.ndarray:
    """Draw one value per patch from a triangular distribution on [-`limit`, `limit`]."""
    return (limit * rng.triangular(-1, 0, 1, (count, 1, 1))).astype(np.float32)


def _create_window_grid(patch_shape: tuple[int, ...]) -> list[np.ndarray]:
    """Return the x and y of each window pixel, in patch pixels from the patch's centre."""
    object_shape = compute_scaled_shape(patch_shape, OBJECT_SIDE_PIXELS)
    y, x = (
        (np.arange(-MARGIN_PIXELS, side + MARGIN_PIXELS) - (side - 1) / 2) * patch_side / side
        for side, patch_side in zip(object_shape, patch_shape, strict=True)
    )
    return [grid.astype(np.float32) for grid in np.meshgrid(x, y)]


def _sample_patches(patches: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Interpolate each patch at its own points, which are relative to its centre."""
    _, height, width = patches.shape
    x = (x + (width - 1) / 2).clip(0, width - 1)
    y = (y + (height - 1) / 2).clip(0, height - 1)
    windows = np.empty(x.shape, np.uint8)
    # A block of patches is stacked vertically, so that one call warps all of them.
    for start in range(0, len(patches), _PATCHES_PER_REMAP):
        block = slice(start, start + _PATCHES_PER_REMAP)
        tops = height * np.arange(len(patches[block]), dtype=np.float32)[:, None, None]
        stacked, map_x, map_y = map(np.concatenate, (patches[block], x[block], y[block] + tops))
        windows[block] = cv2.remap(stacked, map_x, map_y, cv2.INTER_LINEAR).reshape(x[block].shape)
    return windows


def _create_smooth_noise(
    shape: tuple[int, ...], grid_side: int, rng: np.random.Generator
) -> np.ndarray:
    """Interpolate a coarse grid of standard normal values to each of (n, height, width)."""
    rows, columns = (
        cv2.resize(np.eye(grid_side, dtype=np.float32), (grid_side, side)) for side in shape[1:]
    )
    return rows @ rng.standard_normal((shape[0], grid_side, grid_side), np.float32) @ columns.T


def _vary_lighting(windows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    count, height, width = windows.shape
    pixels = (windows / np.float32(255)) ** np.exp(_draw_values(rng, _MAX_LOG_GAMMA, count))
    blurred = cv2.GaussianBlur(pixels.reshape(-1, width), (3, 3), 1).reshape(windows.shape)
    pixels += _draw_values(rng, _MAX_BLUR, count) * (blurred - pixels)
    # The contrast is measured in the middle, because a corner can show a bright background.
    middle = pixels[:, height // 4 : -height // 4, width // 4 : -width // 4]
    noise = _draw_values(rng, _MAX_NOISE, count) * rng.standard_normal(windows.shape, np.float32)
    noise += _draw_values(rng, _MAX_BLOTCH, count) * _create_smooth_noise(windows.shape, 6, rng)
    pixels += middle.std(axis=(1, 2), keepdims=True) * noise
    y, x = np.indices((height, width), np.float32)
    shadow_edge = np.tanh(_SHADOW_STEEPNESS * (2 * x / width - 1 + _draw_values(rng, 1, count)))
    pixels *= 1 + _draw_values(rng, _MAX_SHADOW, count) * shadow_edge
    pixels *= 1 + _draw_values(rng, _MAX_SHADING, count) * (2 * y / height - 1)
    # Features ignore brightness and contrast, so the full range only minimises rounding.
    pixels -= pixels.min(axis=(1, 2), keepdims=True)
    pixels *= 255 / pixels.max(axis=(1, 2), keepdims=True).clip(1e-6)
    return np.rint(pixels).astype(np.uint8)
