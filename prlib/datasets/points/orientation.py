"""Decide whether the points of a grid are its rows or its columns."""

from prlib.datasets.io.ambiguity import AmbiguousInputError, Candidate
from prlib.datasets.points.cell_grid import CellGrid
from prlib.datasets.points.column import has_label_values
from prlib.datasets.points.options import ReadOptions
from prlib.locales import Message

_MAX_NAMED_ROW_COUNT = 6


def orient_grid(
    grid: CellGrid, options: ReadOptions, shapes: set[tuple[int, ...]], min_point_count: int
) -> CellGrid:
    """Transpose a grid whose points are columns.

    Args:
        grid: All cells of a file, sheet or variable.
        options: May state the orientation.
        shapes: The shapes of all matrices of the source, which must agree in their features.
        min_point_count: A grid with fewer columns is never transposed.

    Raises:
        AmbiguousInputError: If the grid is wide, but could have its points either way.
    """
    is_transposed = options.transpose
    if is_transposed is None:
        row_counts, column_counts = ({shape[axis] for shape in shapes} for axis in (0, 1))
        if len(shapes) > 1 and 1 in (len(row_counts), len(column_counts)):
            is_transposed = len(row_counts) == 1
        else:
            is_transposed = grid.column_count >= min_point_count and _has_points_in_columns(grid)
    return grid.transpose() if is_transposed else grid


def create_orientation_error(grid: CellGrid) -> AmbiguousInputError:
    """Create the error that asks whether the points of `grid` are its rows or its columns."""
    candidates = [
        Candidate({"transpose": False}, Message("points.candidate.rows", count=len(grid))),
        Candidate(
            {"transpose": True}, Message("points.candidate.columns", count=grid.column_count)
        ),
    ]
    return AmbiguousInputError(Message("points.question.transpose", name=grid.name), candidates)


def _has_points_in_columns(grid: CellGrid) -> bool:
    """Test whether the grid is a few long rows, one per feature, with any names on the left."""
    is_wide_row = grid.is_filled.sum(axis=1) > 1
    row_count = int(is_wide_row.sum())
    if not 2 <= row_count < grid.column_count:
        return False
    rows = grid.select_rows(is_wide_row)
    if not rows.is_filled.all() or not rows.is_numeric[0, 1:].all():
        return False
    if not rows.is_numeric[:, 0].any():
        has_unique_names = len(set(rows.codes[:, 0].tolist())) == row_count
        return has_unique_names and row_count <= min(_MAX_NAMED_ROW_COUNT, rows.column_count - 2)
    if not rows.is_numeric[:-1].all():
        return False
    has_label_row = not rows.is_numeric[-1].any() or any(
        map(has_label_values, rows.numbers[[0, -1]])
    )
    has_label_column = any(map(has_label_values, rows.numbers.T[[0, -1]]))
    if row_count == 2 or has_label_row != has_label_column:
        return row_count == 2 or has_label_row
    if not has_label_row and row_count == 3 and rows.column_count >= 3 * row_count:
        return True
    if rows.column_count >= 2 * row_count:
        raise create_orientation_error(rows)
    return False
