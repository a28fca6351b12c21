"""Face proposals from a sparse sliding-window scan over position, scale and rotation."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from prlib.vision.detection.engine.evaluator import Stride, count_passed_stages
from prlib.vision.detection.haar_cascade import load_cascade
from prlib.vision.detection.parallel import map_in_threads
from prlib.vision.detection.pose import Pose
from prlib.vision.detection.pyramid import ImagePyramid

MAX_WINDOW_TO_IMAGE_RATIO = 1.2
"""The largest window relative to the shorter image side. Above 1, for tightly cropped faces."""
SCAN_STRIDE_PIXELS: Stride = 2
IMAGE_TILE_EXTENT_WINDOWS = 16
"""Maximum side length of a tile when a whole image is scanned."""
MIN_CONTRAST_RATIO = 0.03
"""A window's standard deviation must exceed this fraction of the image's intensity range.

A cascade normalises each window, so it needs histogram equalisation only to pass OpenCV's fixed
contrast threshold. Equalisation would flatten a face on a large uniform background.
"""
MIN_STD_GREY_LEVELS = 0.5
"""The lower bound on that threshold."""
CLUSTER_MAX_DISTANCE = 0.25
"""Maximum centre distance of neighbouring windows, in units of the smaller window size."""
CLUSTER_MAX_LOG_SIZE_RATIO = 0.35
"""Maximum absolute natural logarithm of the size ratio of neighbouring windows."""


class ScanTile(NamedTuple):
    """A rectangular region of window centres, for one window size and rotation.

    Attributes:
        centre_window: The window at the centre of the tile.
        width: Extent along the window's x axis, in units of the window size.
        height: Extent along the window's y axis, in units of the window size.
    """

    centre_window: Pose
    width: float
    height: float


def generate_window_sizes(
    pyramid: ImagePyramid, min_size: float, scale_step: float
) -> Iterator[float]:
    """Generate the geometric sequence of window sizes for an image.

    Args:
        pyramid: The image to scan.
        min_size: The first size, in pixels.
        scale_step: Ratio between consecutive sizes, greater than 1.

    Yields:
        Ascending sizes in pixels, up to `MAX_WINDOW_TO_IMAGE_RATIO` times the shorter image side.
    """
    max_size = MAX_WINDOW_TO_IMAGE_RATIO * min(pyramid.width, pyramid.height)
    size = min_size
    while size <= max_size:
        yield size
        size *= scale_step


def generate_tiles(
    pyramid: ImagePyramid, window_size: float, angle: float, max_extent: float
) -> Iterator[ScanTile]:
    """Partition an image into equal tiles for one window size and rotation.

    Args:
        pyramid: The image to scan.
        window_size: Window side length, in pixels.
        angle: Clockwise rotation of the windows and of the tile grid, in degrees.
        max_extent: Maximum width and height of a tile, in units of `window_size`.

    Yields:
        The tiles in row-major order, except those of a rotated grid that are outside the image.
    """
    origin = Pose(pyramid.width / 2, pyramid.height / 2, window_size, angle)
    # A window may extend beyond each image border by a quarter of its size.
    upright_width = pyramid.width / window_size - 0.5
    upright_height = pyramid.height / window_size - 0.5
    cos = abs(origin.x_axis.real) / window_size
    sin = abs(origin.x_axis.imag) / window_size
    grid_width = upright_width * cos + upright_height * sin
    grid_height = upright_height * cos + upright_width * sin

    column_count = math.ceil(grid_width / max_extent)
    row_count = math.ceil(grid_height / max_extent)
    tile_width = grid_width / column_count
    tile_height = grid_height / row_count
    margin = window_size * max(tile_width, tile_height) / 2
    for row, column in product(range(row_count), range(column_count)):
        centre_window = origin.apply_offset(
            (column + 0.5) * tile_width - grid_width / 2,
            (row + 0.5) * tile_height - grid_height / 2,
        )
        if pyramid.contains_centre(centre_window, margin):
            yield ScanTile(centre_window, tile_width, tile_height)


def scan_tile(
    pyramid: ImagePyramid,
    tile: ScanTile,
    cascade_name: str,
    skipped_stage_count: int,
    *,
    mirror: bool = False,
) -> list[Pose]:
    """Run a cascade over one tile, with a stride of two pixels at the cascade's resolution.

    Args:
        pyramid: The image to scan.
        tile: The region, window size and rotation.
        cascade_name: The cascade to run.
        skipped_stage_count: Number of final cascade stages to omit.
        mirror: Whether to flip the tile horizontally.

    Returns:
        The accepted windows whose centres are inside the image.
    """
    cascade = load_cascade(cascade_name)
    window_size = cascade.window_size
    patch_width = math.ceil(window_size * (tile.width + 1))
    patch_height = math.ceil(window_size * (tile.height + 1))
    patch = pyramid.extract_patch(tile.centre_window, window_size, patch_width, patch_height)
    stage_count = len(cascade.stages) - skipped_stage_count
    passed_counts = count_passed_stages(
        cascade,
        patch[:, ::-1] if mirror else patch,
        SCAN_STRIDE_PIXELS,
        stage_count=stage_count,
        min_std=max(MIN_CONTRAST_RATIO * pyramid.intensity_range, MIN_STD_GREY_LEVELS),
        skip_after_rejection=True,
    )
    windows = []
    for index in np.flatnonzero(passed_counts == stage_count).tolist():
        row, column = divmod(index, passed_counts.shape[1])
        dx = (SCAN_STRIDE_PIXELS * column - patch_width / 2) / window_size + 0.5
        dy = (SCAN_STRIDE_PIXELS * row - patch_height / 2) / window_size + 0.5
        windows.append(tile.centre_window.apply_offset(-dx if mirror else dx, dy))
    return [window for window in windows if pyramid.contains_centre(window)]


def scan_levels(
    pyramid: ImagePyramid,
    levels: Iterable[tuple[float, float]],
    cascade_name: str,
    skipped_stage_count: int,
    *,
    mirror: bool = False,
) -> list[Pose]:
    """Run `scan_tile` over the whole image, in several threads.

    Args:
        pyramid: The image to scan.
        levels: Pairs of a window size in pixels and a clockwise rotation in degrees.
        cascade_name: The cascade to run.
        skipped_stage_count: Number of final cascade stages to omit.
        mirror: Whether to flip the image horizontally.

    Returns:
        The accepted windows whose centres are inside the image.
    """
    tiles = [
        tile
        for size, angle in levels
        for tile in generate_tiles(pyramid, size, angle, IMAGE_TILE_EXTENT_WINDOWS)
    ]
    tile_windows = map_in_threads(
        lambda tile: scan_tile(pyramid, tile, cascade_name, skipped_stage_count, mirror=mirror),
        tiles,
    )
    return list(chain.from_iterable(tile_windows))


def cluster_windows(windows: Sequence[Pose]) -> list[Pose]:
    """Merge windows of similar position and size, and equal rotation, greedily.

    Args:
        windows: Accepted windows from `scan_tile`.

    Returns:
        The mean pose of each cluster. Clusters are seeded in descending order of neighbour count.
    """
    if not windows:
        return []
    poses = np.array(windows)
    neighbour_indices = [_find_neighbours(poses, window) for window in windows]
    seed_order = np.argsort([-len(indices) for indices in neighbour_indices], kind="stable")
    is_unassigned = np.ones(len(poses), bool)
    proposals = []
    for seed_index in seed_order:
        if is_unassigned[seed_index]:
            neighbours = neighbour_indices[seed_index]
            members = neighbours[is_unassigned[neighbours]]
            proposals.append(Pose(*poses[members].mean(axis=0).tolist()))
            is_unassigned[members] = False
    return proposals


def _find_neighbours(poses: np.ndarray, window: Pose) -> np.ndarray:
    """Return the indices of the rows of `poses` that belong in a cluster with `window`."""
    x, y, sizes, angles = poses.T
    distances = np.hypot(x - window.x, y - window.y)
    is_near = distances < CLUSTER_MAX_DISTANCE * np.minimum(sizes, window.size)
    has_similar_size = abs(np.log(sizes / window.size)) < CLUSTER_MAX_LOG_SIZE_RATIO
    return np.flatnonzero(is_near & has_similar_size & (angles == window.angle))
