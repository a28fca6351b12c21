"""The evaluation of a cascade at one scale. All functions are thread-safe and release the GIL."""

import math
from typing import Literal

import cv2
import numpy as np

from prlib.vision.detection.engine.tables import CascadeTables, build_tables
from prlib.vision.detection.haar_cascade import HaarCascade

OPENCV_MIN_STD = 10
"""OpenCV rejects a window unless the standard deviation of its grey levels exceeds this."""
SKIPPED = -1
"""The passed stage count of a window that is not evaluated."""
BAND_HEIGHT_PIXELS = 320
"""A taller image is evaluated in bands, which bounds memory use and improves cache locality."""

type Stride = Literal[1, 2]


def count_passed_stages(
    cascade: HaarCascade,
    images: np.ndarray,
    stride: Stride = 1,
    *,
    stage_count: int | None = None,
    min_std: float = OPENCV_MIN_STD,
    skip_after_rejection: bool = False,
) -> np.ndarray:
    """Evaluate a cascade on a grid of windows, with OpenCV's result for each window.

    Args:
        cascade: The cascade.
        images: One ``uint8`` image, shape (height, width), or several, (n_images, height, width).
        stride: Distance between adjacent windows, in pixels.
        stage_count: Number of leading stages to evaluate. Defaults to all.
        min_std: A window whose standard deviation is at most this passes no stage.
        skip_after_rejection: Whether a first-stage rejection skips the next window in the row, as
            in ``detectMultiScale``.

    Returns:
        The number of stages that each window passes, or `SKIPPED`, as ``int8``. The shape is
        (n_rows, n_columns), with a leading axis if `images` has one. The top left corner of the
        window [row, column] is ``x = stride * column, y = stride * row``.

    Raises:
        InputError: If `cascade` is invalid.
    """
    stack = images if images.ndim == 3 else images[None]
    tables = build_tables(cascade)
    stages = tables.stages[:stage_count]
    overlap = cascade.window_height - 1
    bands = (
        stack[:, top : top + BAND_HEIGHT_PIXELS + overlap]
        for top in range(0, max(stack.shape[1] - overlap, 1), BAND_HEIGHT_PIXELS)
    )
    band_counts = [
        _run_kernel(cascade, tables, stages, band, stride, min_std, skip_after_rejection)[0]
        for band in bands
    ]
    counts = np.concatenate(band_counts, axis=1)
    return counts if images.ndim == 3 else counts[0]


def compute_stage_scores(cascade: HaarCascade, patches: np.ndarray) -> np.ndarray:
    """Score windows in every stage, including the stages after one that rejects them.

    Args:
        cascade: The cascade.
        patches: ``uint8`` windows, shape (n_patches, window height, window width).

    Returns:
        The sum of each stage's tree outputs, shape (n_patches, n_stages). NaN for a uniform patch,
        whose features cannot be normalised.

    Raises:
        InputError: If `cascade` is invalid.
    """
    tables = build_tables(cascade)
    columns = []
    for stage in np.split(tables.stages, len(tables.stages)):
        _, scores = _run_kernel(cascade, tables, stage, patches, 1, 0, with_scores=True)
        columns.append(scores[:, 0, 0] * stage["score_unit"])
    is_uniform = np.ptp(patches[:, 1:-1, 1:-1], axis=(1, 2)) == 0
    return np.where(is_uniform[:, None], np.nan, np.column_stack(columns))


def _run_kernel(
    cascade: HaarCascade,
    tables: CascadeTables,
    stages: np.ndarray,
    images: np.ndarray,
    stride: Stride,
    min_std: float,
    skip_after_rejection: bool = False,
    with_scores: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the passed stage counts and the scores, of shape (n_images, n_rows, n_columns)."""
    from prlib.vision.detection.engine import kernel  # Imported lazily, because it imports Numba.

    image_count, height, width = images.shape
    row_count = max((height - cascade.window_height) // stride + 1, 0)
    column_count = max((width - cascade.window_width) // stride + 1, 0)
    # The padding keeps the unused lanes of a row's last run within the row.
    plane_shape = (image_count, height // stride + 1, width // stride + kernel.RUN_LENGTH)
    plane_count = stride**2
    corners = tables.corners[stride]
    sums = np.empty((plane_count * (1 + tables.has_tilted_features), *plane_shape), np.int32)
    if tables.has_tilted_features:
        _fill_tilted_planes(images, stride, sums[plane_count:])
    run_capacity = image_count * row_count * math.ceil(column_count / kernel.RUN_LENGTH)
    workspace = (
        sums,
        np.empty((plane_count, *plane_shape), np.int32),
        np.zeros(plane_shape, np.float32),
        np.empty(corners.shape[1], np.int32),
        np.empty((run_capacity, 2), np.int64),
        np.empty((run_capacity + kernel.RUNS_PER_BATCH, kernel.RUN_LENGTH), np.int32),
    )
    stage_counts = np.zeros(plane_shape, np.int8)
    scores = np.zeros(plane_shape if with_scores else (0, 0, 0), np.int32)
    padded_images = np.empty((image_count, height, width + kernel.IMAGE_PADDING_PIXELS), np.uint8)
    padded_images[..., :width] = images
    # Any other scalar type would compile another version of the kernel.
    kernel.scan_images(
        padded_images,
        stages,
        tables.nodes,
        corners,
        (cascade.window_height, cascade.window_width),
        (row_count, column_count),
        int(stride) - 1,
        float(min_std),
        bool(skip_after_rejection),
        workspace,
        stage_counts,
        scores,
    )
    return stage_counts[:, :row_count, :column_count], scores[:, :row_count, :column_count]


def _fill_tilted_planes(images: np.ndarray, stride: Stride, planes: np.ndarray) -> None:
    for index, image in enumerate(images):
        _, _, tilted = cv2.integral3(image, sdepth=cv2.CV_32S)
        for plane, (y, x) in zip(planes, np.ndindex(stride, stride), strict=True):
            values = tilted[y::stride, x::stride]
            plane[index, : values.shape[0], : values.shape[1]] = values
