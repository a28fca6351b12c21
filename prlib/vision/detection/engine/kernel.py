"""The compiled evaluation of a cascade on a grid of windows.

The unit of work is a *run*: 8 horizontally adjacent windows, with a bit mask of those that are not
yet rejected. A rectangle corner of all 8 is then one vector load from the integral image. Each
stage evaluates four runs at a time. The survivors are then regrouped into as few runs as possible.

With a stride of 2, each integral image is split into four *planes* by the parity of x and y, so
that those loads stay contiguous. All planes and per-window arrays have the same shape, so a
window's flat index is the same in each.
"""

from typing import Any

import numpy as np

from prlib.jit import compile_cached, register_inline
from prlib.vision.detection.engine import simd, tables
from prlib.vision.detection.engine.simd import (
    RUN_LENGTH,
    Vector,
    broadcast,
    compute_prefix_sums,
    compute_square_root,
    convert,
    count_trailing_zeros,
    deinterleave,
    load,
    pack_bits,
    select,
    store,
    unpack_bits,
)
from prlib.vision.detection.engine.tables import CORNERS_PER_NODE

RUNS_PER_BATCH = 4
IMAGE_PADDING_PIXELS = 2 * RUN_LENGTH
"""Columns after each row of an input image that are read, but do not affect the result."""
_FULL_MASK = 2**RUN_LENGTH - 1

type Starts = tuple[int, ...]


def _build_skip_table() -> np.ndarray:
    """Tabulate OpenCV's rule that a first-stage rejection skips the next window in the row.

    Entry [is the first window skipped, mask of rejected windows] is the mask of skipped windows.
    Its bit 8 is the first window of the next run.
    """
    skipped, rejected = np.indices((2, _FULL_MASK + 1))
    for lane in range(RUN_LENGTH):
        skipped |= (rejected & ~skipped & (1 << lane)) << 1
    return skipped.astype(np.int16)


_SKIP_TABLE = _build_skip_table()


@register_inline
def _compute_offset(x: int, y: int, shift: int, pitch: int, plane_size: int) -> int:
    """Return the flat index of a point of an integral image. The stride is ``2**shift``."""
    plane = 2 * (y & shift) + (x & shift)
    return plane * plane_size + (y >> shift) * pitch + (x >> shift)


@register_inline
def _sum_rectangle(integral: np.ndarray, starts: Starts, offsets: Any, first: int) -> Vector:
    """Sum the rectangle whose corners are ``offsets[first : first + 4]``, in each window."""
    index = np.uint64(first)  # An unsigned index needs no test for a negative value.
    return (
        load(integral, starts, offsets[index])
        - load(integral, starts, offsets[index + np.uint64(1)])
        - load(integral, starts, offsets[index + np.uint64(2)])
        + load(integral, starts, offsets[index + np.uint64(3)])
    )


@register_inline
def _integrate_images(images: np.ndarray, shift: int, is_squared: bool, planes: np.ndarray) -> None:
    """Compute integral images. Their values wrap around, which leaves rectangle sums correct.

    Args:
        images: ``uint8``, shape (n_images, height, width + `IMAGE_PADDING_PIXELS`).
        shift: The stride is ``2**shift``.
        is_squared: Whether to sum the squares of the pixels.
        planes: ``int32`` output, shape (n_planes, n_images, plane height, pitch).
    """
    image_count, height, padded_width = images.shape
    _, _, plane_height, pitch = planes.shape
    plane_size = image_count * plane_height * pitch
    column_count = (padded_width - IMAGE_PADDING_PIXELS >> shift) + 1
    zeros = broadcast(0, load(planes, (0,), 0))
    for index in range(image_count):
        upper = first_row = index * plane_height * pitch
        for column in range(0, column_count, RUN_LENGTH):
            store(planes, upper + column, zeros)
            store(planes, upper + column + shift * plane_size, zeros)
        for y in range(height):
            source = (index * height + y) * padded_width
            row = first_row + _compute_offset(0, y + 1, shift, pitch, plane_size)
            carry = zeros
            for column in range(0, column_count, RUN_LENGTH):
                if shift:
                    pair = deinterleave(load(images, (source, source + RUN_LENGTH), 2 * column))
                    even, odd = convert(pair[0], np.int32), convert(pair[1], np.int32)
                else:
                    even, odd = convert(load(images, (source,), column), np.int32), zeros
                if is_squared:
                    even, odd = even * even, odd * odd
                prefix_sums, totals = compute_prefix_sums(even + odd)
                # The sums of the row up to and including each even pixel.
                row_sums = carry + prefix_sums - odd
                carry = carry + totals
                store(planes, row + column, load(planes, (upper,), column) + row_sums - even)
                if shift:
                    odd_column = plane_size + column
                    store(planes, row + odd_column, load(planes, (upper,), odd_column) + row_sums)
            upper = row


@register_inline
def _create_runs(
    sums: np.ndarray,
    squares: np.ndarray,
    shift: int,
    window_shape: tuple[int, int],
    grid_shape: tuple[int, int],
    min_std: float,
    normalisers: np.ndarray,
    runs: np.ndarray,
) -> int:
    """Compute each window's normalisation factor, and list the windows with enough contrast.

    Args:
        sums: The integral image of the pixels.
        squares: The integral image of their squares.
        shift: The stride is ``2**shift``.
        window_shape: Height and width of a window, in pixels.
        grid_shape: The number of rows and of columns of windows in each image.
        min_std: A window needs a standard deviation above this.
        normalisers: ``float32`` output per window.
        runs: ``int64`` output, whose rows are a run's first window index and its mask.

    Returns:
        The number of runs.
    """
    _, image_count, plane_height, pitch = sums.shape
    plane_size = image_count * plane_height * pitch
    bottom, right = window_shape[0] - 1, window_shape[1] - 1
    area = (bottom - 1) * (right - 1)
    corners = (
        _compute_offset(1, 1, shift, pitch, plane_size),
        _compute_offset(right, 1, shift, pitch, plane_size),
        _compute_offset(1, bottom, shift, pitch, plane_size),
        _compute_offset(right, bottom, shift, pitch, plane_size),
    )
    row_count, column_count = grid_shape
    run_count = 0
    for index in range(image_count):
        for row in range(row_count):
            for column in range(0, column_count, RUN_LENGTH):
                start = (index * plane_height + row) * pitch + column
                total = convert(_sum_rectangle(sums, (start,), corners, 0), np.float64)
                energy = convert(_sum_rectangle(squares, (start,), corners, 0), np.float64)
                areas = broadcast(area, total)
                # The precision of each operation is OpenCV's.
                deviation = compute_square_root(areas * energy - total * total)
                normaliser = convert(broadcast(1, total) / deviation, np.float32)
                store(normalisers, start, normaliser)
                inverse_std = areas * convert(normaliser, np.float64)
                mask = pack_bits(inverse_std < broadcast(1 / min_std, total))
                mask &= _FULL_MASK >> max(column + RUN_LENGTH - column_count, 0)
                runs[run_count, 0] = start
                runs[run_count, 1] = mask
                run_count += mask != 0
    return run_count


@register_inline
def _score_runs(
    sums: np.ndarray,
    normalisers: np.ndarray,
    nodes: np.ndarray,
    offsets: np.ndarray,
    runs: np.ndarray,
    run_count: int,
    run_scores: np.ndarray,
) -> None:
    """Write the fixed-point score of each lane of `runs`, in the stage that has `nodes`."""
    last = run_count - 1
    for first in range(0, run_count, RUNS_PER_BATCH):
        starts = (
            runs[first, 0],
            runs[min(first + 1, last), 0],
            runs[min(first + 2, last), 0],
            runs[min(first + 3, last), 0],
        )
        normaliser = load(normalisers, starts, 0)
        # `output` is each lane's leaf value in the current tree, or the code of its next node.
        score = output = broadcast(0, load(sums, starts, 0))
        for index in range(len(nodes)):
            node = nodes[index]
            corner = index * CORNERS_PER_NODE
            outer = convert(_sum_rectangle(sums, starts, offsets, corner), np.float32)
            inner = convert(_sum_rectangle(sums, starts, offsets, corner + 4), np.float32)
            value = outer * broadcast(node.weights[0], outer)
            value = value + inner * broadcast(node.weights[1], outer)
            if node.weights[2] != 0:
                inner = convert(_sum_rectangle(sums, starts, offsets, corner + 8), np.float32)
                value = value + inner * broadcast(node.weights[2], outer)
            is_left = value * normaliser < broadcast(node.threshold, value)
            branch = select(is_left, broadcast(node.left, score), broadcast(node.right, score))
            if node.is_root:
                score = score + output
                output = branch
            else:
                output = select(output == broadcast(node.code, score), branch, output)
        store(run_scores, first * RUN_LENGTH, score + output)


@register_inline
def _regroup_runs(runs: np.ndarray, run_count: int) -> int:
    """Cover the surviving windows greedily with runs, in place, and return the new run count."""
    new_count = 0
    stop = 0  # The window index after the latest new run.
    for index in range(run_count):
        start, mask = runs[index, 0], runs[index, 1]
        overlap = max(stop - start, 0)
        runs[max(new_count - 1, 0), 1] |= mask << RUN_LENGTH - overlap & _FULL_MASK
        mask >>= overlap
        gap = count_trailing_zeros(mask | 1 << RUN_LENGTH)
        runs[new_count, 0] = start + overlap + gap
        runs[new_count, 1] = mask >> gap
        stop = start + overlap + gap + RUN_LENGTH if mask else stop
        new_count += mask != 0
    return new_count


def _scan_images(
    images: np.ndarray,
    stages: np.ndarray,
    nodes: np.ndarray,
    corners: np.ndarray,
    window_shape: tuple[int, int],
    grid_shape: tuple[int, int],
    shift: int,
    min_std: float,
    skip_after_rejection: bool,
    workspace: tuple[np.ndarray, ...],
    stage_counts: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Evaluate a cascade on each window of each image.

    Args:
        images: ``uint8``, shape (n_images, height, width + `IMAGE_PADDING_PIXELS`).
        stages: The rows of `CascadeTables.stages` to evaluate.
        nodes: `CascadeTables.nodes`.
        corners: The entry of `CascadeTables.corners` for the stride.
        window_shape: Height and width of a window, in pixels.
        grid_shape: The number of rows and of columns of windows in each image.
        shift: The stride is ``2**shift``.
        min_std: A window needs a standard deviation above this to enter the first stage.
        skip_after_rejection: Whether a first-stage rejection skips the next window in the row.
        workspace: The arrays that `evaluator` allocates. Any tilted integral image is filled in.
        stage_counts: Zeroed ``int8`` output per window: the passed stages, or -1 if skipped.
        scores: ``int32`` output per window, or empty: the score in the last evaluated stage.
    """
    sums, squares, normalisers, offsets, runs, run_scores = workspace
    _, image_count, plane_height, pitch = squares.shape
    plane_size = image_count * plane_height * pitch
    _integrate_images(images, shift, False, sums)
    _integrate_images(images, shift, True, squares)
    run_count = _create_runs(
        sums, squares, shift, window_shape, grid_shape, min_std, normalisers, runs
    )
    for stage_index in range(len(stages)):
        if run_count == 0:
            break
        stage = stages[stage_index]
        first_corner = stage.first_node * CORNERS_PER_NODE
        for corner in range(first_corner, stage.stop_node * CORNERS_PER_NODE, RUN_LENGTH):
            plane = load(corners, (0,), corner)
            row = load(corners, (corners.shape[1],), corner)
            column = load(corners, (2 * corners.shape[1],), corner)
            offset = plane * broadcast(plane_size, plane) + row * broadcast(pitch, row) + column
            store(offsets, corner - first_corner, offset)
        stage_nodes = nodes[stage.first_node : stage.stop_node]
        _score_runs(sums, normalisers, stage_nodes, offsets, runs, run_count, run_scores)

        skipped_start = -1
        for index in range(run_count):
            start, mask = runs[index, 0], runs[index, 1]
            score = load(run_scores, (index * RUN_LENGTH,), 0)
            if scores.size:
                store(scores, start, select(unpack_bits(mask), score, load(scores, (start,), 0)))
            rejected = mask & pack_bits(score < broadcast(stage.threshold, score))
            counts = load(stage_counts, (start,), 0)
            if skip_after_rejection and stage_index == 0:
                skipped = _SKIP_TABLE[np.int64(start == skipped_start), rejected]
                skipped_start = start + RUN_LENGTH if skipped > _FULL_MASK else -1
                counts = select(unpack_bits(skipped), broadcast(-1, counts), counts)
                # The next window has no run if neither it nor its neighbours have enough contrast.
                stage_counts.flat[start + RUN_LENGTH] = -(skipped >> RUN_LENGTH)
                rejected |= skipped
            mask &= ~rejected
            new_count = broadcast(stage_index + 1, counts)
            store(stage_counts, start, select(unpack_bits(mask), new_count, counts))
            runs[index, 1] = mask
        run_count = _regroup_runs(runs, run_count)


scan_images = compile_cached(_scan_images, simd, tables)
"""The compiled `_scan_images`."""
