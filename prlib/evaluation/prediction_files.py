"""Reads a file of predictions for the splits that `encode_matlab_splits` exports."""

import re
from collections.abc import Sequence
from itertools import permutations, product
from pathlib import PurePosixPath

import numpy as np

from prlib.datasets import FaceSet, limits
from prlib.datasets.io.array_files import is_array_file, read_variables
from prlib.datasets.io.decoder_errors import wrap_decoder_errors
from prlib.datasets.io.file_sources import SourceFile
from prlib.datasets.io.natural_sort import make_natural_key
from prlib.datasets.points import file_formats
from prlib.datasets.points.cell_grid import CellGrid
from prlib.datasets.points.delimited_text import parse_delimited_text
from prlib.datasets.points.options import ReadOptions, format_names
from prlib.errors import InputError, LimitExceededError
from prlib.evaluation.experiment import FaceExperiment
from prlib.evaluation.limits import DEFAULT_LIMITS
from prlib.evaluation.predictions import (
    MAX_NAME_LENGTH,
    MAX_PREDICTION_COUNT,
    Predictions,
    compute_splits_digest,
)
from prlib.evaluation.split_export import get_person_numbers
from prlib.evaluation.splits import Split

_PREDICTION_TITLE = re.compile(r"pred|预测", re.IGNORECASE)
_KEY_TITLE = re.compile(r"image|img|idx|index|split|fold|repeat|图像|划分", re.IGNORECASE)
_SPACED_NAME = re.compile(r"[^\W\d] \w")
_DIGITS = re.compile(r"\d+")
_CELL_NAME = re.compile(r"(.*)\{\d+\}")
_MAX_HEADER_ROWS = 10
_MAX_LONG_FORM_COLUMNS = 8
_UNKNOWN = -1


class _LayoutError(InputError):
    """A table does not have one cell per test image."""


def read_predictions(
    name: str, data: bytes, experiment: FaceExperiment, faces: FaceSet
) -> Predictions:
    """Read the predicted person of every test image of an experiment's comparison.

    A person is given by their label or their exported number. The table has one column or row per
    split, or all splits in one column, in the exported order of the test images. In any order,
    it can have one row per prediction with the 1-based numbers of the split and the image.

    Args:
        name: The file's name. Its stem names the method.
        data: A text table, a workbook, or a MATLAB or ``.npy`` file.
        experiment: Supplies the splits and the corruption.
        faces: The face set at its original resolution.

    Returns:
        The predictions, bound to these splits.

    Raises:
        InputError: If the file is unreadable, has the wrong shape or names an unknown person.
        LimitExceededError: If the file or the number of test images is too large.
    """
    limits.SizeBudget(limits.MAX_TABLE_MEGABYTES).consume(len(data))
    DEFAULT_LIMITS.check_size(experiment.splitter.get_max_split_count(faces) * len(faces.labels))
    splits = experiment.splitter.split(faces)
    test_counts = [len(split.test_indices) for split in splits]
    if sum(test_counts) > MAX_PREDICTION_COUNT:
        raise LimitExceededError(
            "faces.predictions.too_many", count=sum(test_counts), limit=MAX_PREDICTION_COUNT
        )

    classes = np.unique(faces.labels)
    grids = _read_grids(SourceFile(name, data), classes)
    grids = [
        grid for grid in grids if _PREDICTION_TITLE.search(grid.name.rpartition("/")[2])
    ] or grids
    readings = {}
    for grid in grids:
        try:
            readings[grid.name] = _read_class_indices(grid, splits, classes)
        except _LayoutError:
            if len(grids) == 1:
                raise
    if len(readings) != 1:
        key = "several_tables" if readings else "no_table"
        raise InputError(
            f"faces.predictions.{key}",
            name=name,
            names=format_names(readings),
            count=sum(test_counts),
        )
    (class_indices,) = readings.values()
    return Predictions(
        name=PurePosixPath(name).stem[:MAX_NAME_LENGTH] or "predictions",
        digest=compute_splits_digest(faces, splits, experiment.corruption, experiment.seed),
        class_indices=tuple(class_indices.tolist()),
    )


def _read_grids(file: SourceFile, classes: np.ndarray) -> list[CellGrid]:
    """Return one grid per sheet or variable. The cells of a MATLAB cell array are concatenated."""
    if is_array_file(file):
        variables = read_variables([file], limits.MAX_TABLE_MEGABYTES)
        parts: dict[str, list[np.ndarray]] = {}
        for name in sorted(variables, key=make_natural_key):
            array = variables[name].squeeze()
            if match := _CELL_NAME.fullmatch(name):
                parts.setdefault(match[1], []).append(array.reshape(-1, 1))
            elif array.ndim <= 2 and array.size <= 2 * MAX_PREDICTION_COUNT:
                parts[name] = [array.reshape(-1, 1) if array.ndim < 2 else array]
        return [CellGrid.from_array(name, np.vstack(arrays)) for name, arrays in parts.items()]
    if file_formats.is_workbook(file):
        return file_formats.parse_workbook(file, None)
    text = file_formats.read_text(file)
    if text is None:
        return []
    # The inferred delimiter can be a space, which would cut a name such as "Ada Lovelace".
    has_spaced_names = any(" " in label for label in classes.astype(str)) and _SPACED_NAME.search(
        text
    )
    delimiter = max(",;\t", key=text.count) if has_spaced_names else None
    with wrap_decoder_errors(file.name):
        return [parse_delimited_text(file.name, text, ReadOptions(delimiter=delimiter))]


def _read_class_indices(grid: CellGrid, splits: Sequence[Split], classes: np.ndarray) -> np.ndarray:
    """Return the class index of each prediction, split by split."""
    grid = grid.select_rows(grid.is_filled.any(axis=1))
    class_indices = _look_up_classes(grid, classes)
    header_count = _count_header_rows(grid, class_indices)
    rows = np.arange(header_count, len(grid))
    columns = np.flatnonzero(grid.is_filled[rows].any(axis=0))
    header = grid.get_row_texts(header_count - 1) if header_count else [""] * grid.column_count
    if not all(header[column] for column in columns[1:]):  # pandas leaves its index untitled.
        header = [""] * grid.column_count  # The row is a title above the table.
    titled_columns = [
        column for column in columns.tolist() if _PREDICTION_TITLE.search(header[column])
    ]
    has_person = (class_indices[rows] != _UNKNOWN).any(axis=0)
    # A column of remarks is ignored.
    person_columns = (
        titled_columns or [c for c in columns.tolist() if has_person[c]] or columns.tolist()
    )

    cells = _locate_long_form(grid, rows, columns, person_columns, splits)
    if cells is None:
        for column in set(columns) - set(titled_columns) if titled_columns else ():
            # Reading the rows in file order would ignore numbers that contradict the splits.
            if _KEY_TITLE.search(header[column]) and not _is_counter(grid.numbers[rows, column]):
                raise _LayoutError("faces.predictions.other_images", name=grid.name)
        if all(
            header[c] and _DIGITS.sub("", header[c]) == _DIGITS.sub("", header[person_columns[0]])
            for c in person_columns
        ):
            person_columns.sort(key=lambda column: make_natural_key(header[column]))
        cells = _locate_wide_form(grid, rows, np.array(person_columns), splits)
    is_valid = np.ones(class_indices.shape, bool)
    is_valid[cells] = class_indices[cells] != _UNKNOWN
    grid.validate_cells(is_valid, range(grid.column_count), "faces.predictions.unknown_person")
    return class_indices[cells]


def _count_header_rows(grid: CellGrid, class_indices: np.ndarray) -> int:
    """Count the leading rows that have no person or number, or fewer cells than the next row."""
    head = slice(_MAX_HEADER_ROWS)
    cell_counts = grid.is_filled[head].sum(axis=1)
    value_counts = ((class_indices[head] != _UNKNOWN) | grid.is_numeric[head]).sum(axis=1)
    is_title = (value_counts < cell_counts) & (
        (cell_counts != np.roll(cell_counts, -1)) | (np.roll(value_counts, -1) == 0)
    )
    is_data_row = (value_counts > 0) & ~is_title
    return int(is_data_row.argmax()) if len(grid) else 0


def _look_up_classes(grid: CellGrid, classes: np.ndarray) -> np.ndarray:
    """Return the class index that each cell names by label or by number, or `_UNKNOWN`."""
    names = classes.astype(str).tolist()
    index_by_name = {name.casefold(): index for index, name in enumerate(names)}
    if len(index_by_name) < len(names):  # Letter case distinguishes two people.
        index_by_name = {}
    index_by_name |= {name: index for index, name in enumerate(names)}
    by_name = np.array(
        [
            index_by_name.get(text, index_by_name.get(text.casefold(), _UNKNOWN))
            for text in grid.strings
        ]
    )[grid.codes]
    numbers = get_person_numbers(classes)
    order = np.argsort(numbers)
    nearest = order[np.searchsorted(numbers[order], grid.numbers).clip(max=len(numbers) - 1)]
    return np.where(numbers[nearest] == grid.numbers, nearest, by_name)


def _locate_long_form(
    grid: CellGrid,
    rows: np.ndarray,
    columns: np.ndarray,
    person_columns: list[int],
    splits: Sequence[Split],
) -> tuple[np.ndarray, np.ndarray] | None:
    """Find the columns of split and image numbers by their values; return the cells in order."""
    keys = [
        (split.repeat + 1, index + 1) for split in splits for index in split.test_indices.tolist()
    ]
    if len(rows) != len(keys) or not 2 <= len(columns) <= _MAX_LONG_FORM_COLUMNS:
        return None
    # An image that is tested only once needs no split number.
    key_lengths = (2, 1) if len({image for _, image in keys}) == len(keys) else (2,)
    for key_length in key_lengths:
        for key_columns in permutations(columns.tolist(), key_length):
            row_keys = map(tuple, grid.numbers[np.ix_(rows, key_columns)].tolist())
            row_by_key = dict(zip(row_keys, rows, strict=True))
            other_columns = [c for c in person_columns if c not in key_columns]
            if len(other_columns) == 1 and all(key[-key_length:] in row_by_key for key in keys):
                ordered_rows = np.array([row_by_key[key[-key_length:]] for key in keys])
                return ordered_rows, np.full(len(keys), other_columns[0])
    return None


def _locate_wide_form(
    grid: CellGrid, rows: np.ndarray, columns: np.ndarray, splits: Sequence[Split]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the cells of a table with one column or row per split, or one for all splits."""
    test_counts = np.array([len(split.test_indices) for split in splits])
    # pandas writes a header and an index of consecutive numbers.
    for row_start, column_start in product((0, 1), repeat=2) if len(rows) else ():
        body_rows, body_columns = rows[row_start:], columns[column_start:]
        if (row_start and not _is_counter(grid.numbers[rows[0], body_columns])) or (
            column_start and not _is_counter(grid.numbers[body_rows, columns[0]])
        ):
            continue
        cells = np.array(np.meshgrid(body_rows, body_columns))  # Shape (2, n_columns, n_rows).
        matches = [
            selected
            for oriented in (cells, cells.transpose(0, 2, 1))
            if (selected := _select_cells(oriented, test_counts)) is not None
        ]
        if len(matches) == 2 and not np.array_equal(matches[0], matches[1]):
            raise InputError("faces.predictions.square", name=grid.name, count=len(splits))
        if matches:
            return matches[0][0], matches[0][1]
    raise _LayoutError(
        "faces.predictions.shape",
        name=grid.name,
        row_count=len(rows),
        column_count=len(columns),
        split_count=len(splits),
        test_count=test_counts.max(),
        total_count=test_counts.sum(),
    )


def _select_cells(cells: np.ndarray, test_counts: np.ndarray) -> np.ndarray | None:
    """Flatten coordinates (2, n_lines, line_length) if a line is one split, or all splits."""
    if cells.shape[1:] == (1, test_counts.sum()):
        return cells[:, 0]
    if cells.shape[1:] == (len(test_counts), test_counts.max()):
        return cells[:, np.arange(test_counts.max()) < test_counts[:, None]]
    return None


def _is_counter(values: np.ndarray) -> bool:
    return any(np.array_equal(values, np.arange(len(values)) + start) for start in (0, 1))
