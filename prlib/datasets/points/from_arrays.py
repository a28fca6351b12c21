"""Convert named arrays to tables, in which each vector that may hold labels is a column."""

import re
from dataclasses import replace
from functools import reduce

import numpy as np

from prlib.datasets.io.array_files import Variables, convert_to_labels, is_numeric_array
from prlib.datasets.io.load_log import LoadLog, LogTopic
from prlib.datasets.points.cell_grid import CellGrid
from prlib.datasets.points.options import MIN_FEATURE_COUNT, ReadOptions
from prlib.datasets.points.orientation import create_orientation_error, orient_grid
from prlib.datasets.points.table import Table

_MAX_STACKED_CLASS_COUNT = 20
_MIN_TRANSPOSED_POINT_COUNT = 3
_LABEL_VARIABLE = re.compile(r"label|class|target|gnd|truth|(\b|_|train|test)y", re.I)
_POINTS_VARIABLE = re.compile(r"x|data|fea(tures)?|samples|points|meas", re.I)
_SUBSET_TAG = re.compile(
    r"(?P<train>tra?i?n|tr(\b|_))|(?P<test>te?st|te(\b|_))|(?P<val>val)|\d+$", re.I
)


def create_tables_from_arrays(
    variables: Variables, text_tables: list[Table], options: ReadOptions, log: LoadLog
) -> list[Table]:
    """Create a table from each matrix, and append the vectors that fit a table as its columns.

    Args:
        variables: The arrays by name.
        text_tables: The source's other tables, whose labels may be among the variables too.
        options: May state the orientation and the label variable.
        log: Receives the unused variables.

    Returns:
        All tables. If a matrix has a label variable, the matrices without one are left out. If
        there is no matrix, the longest vectors are the columns of one table.

    Raises:
        AmbiguousInputError: If the points of a matrix could be its rows or its columns.
        LimitExceededError: If a matrix is too large.
    """
    arrays = {name: array.squeeze() for name, array in variables.items()}
    matrices = _find_matrices(arrays)
    if not matrices and not text_tables:
        return _create_table_from_vectors(arrays, log)
    vectors = {}
    for name, array in arrays.items():
        labels = convert_to_labels(array)
        is_named = name == options.label_column or _LABEL_VARIABLE.search(name)
        if labels is None or not (is_named or 1 < len(np.unique(labels)) <= len(labels) / 2):
            continue
        # A one-hot matrix is points, unless there is another matrix for it to label.
        if array.ndim == 1 or any(
            len(labels) in matrix.shape and convert_to_labels(matrix) is None
            for matrix in matrices.values()
        ):
            vectors[name] = labels
            matrices.pop(name, None)

    names = [*matrices, *(table.name for table in text_tables)]
    shapes = {matrix.shape for matrix in matrices.values()}
    tables = []
    for name, matrix in matrices.items():
        grid = CellGrid.from_array(name, matrix)
        own_vectors = _select_vectors(name, names, vectors)
        lengths = {len(vector) for vector in own_vectors.values()} & set(matrix.shape)
        if options.transpose is not None or not lengths:
            grid = orient_grid(grid, options, shapes, _MIN_TRANSPOSED_POINT_COUNT)
        elif len(grid) == grid.column_count:
            raise create_orientation_error(grid)
        elif max(lengths) != len(grid):
            grid = grid.transpose()
        tables.append(_append_vectors(Table(grid, [""] * grid.column_count), own_vectors))

    labelled_tables = [table for table in tables if table.declared_labels]
    if labelled_tables and options.tables is None and options.layout is None:
        # Next to X and y, a matrix with the same labels is a rescaled copy of the points.
        main_headers = [
            table.header for table in labelled_tables if _POINTS_VARIABLE.fullmatch(table.name)
        ]
        tables = [
            table
            for table in labelled_tables
            if _POINTS_VARIABLE.fullmatch(table.name) or table.header not in main_headers
        ]
    tables += [
        _append_vectors(table, _select_vectors(table.name, names, vectors)) for table in text_tables
    ]
    used_names = {name for table in tables for name in (table.name, *table.header)}
    unused_names = [name for name in arrays if used_names.isdisjoint((name, f"{name}1"))]
    log.add_names(LogTopic.UNUSED, *unused_names)
    return tables


def _find_matrices(arrays: Variables) -> Variables:
    """Return the numeric matrices. A three-dimensional array is a stack with one per class."""
    matrices = {}
    for name, array in arrays.items():
        if is_numeric_array(array) and array.ndim == 2:
            matrices[name] = array
        elif is_numeric_array(array) and array.ndim == 3:
            class_axis = 0 if array.shape[0] <= array.shape[2] else 2
            if array.shape[class_axis] <= _MAX_STACKED_CLASS_COUNT:
                for number, matrix in enumerate(np.moveaxis(array, class_axis, 0), 1):
                    matrices[f"{name}{number}"] = matrix
    return matrices


def _get_subset(name: str) -> tuple[str, str]:
    """Return the file or structure of a variable, and its tag, such as "train" or "2"."""
    parent, _, own_name = name.rpartition("/")
    match = _SUBSET_TAG.search(own_name)
    return parent, (match.lastgroup or match.group()) if match else ""


def _select_vectors(name: str, table_names: list[str], vectors: Variables) -> Variables:
    """Return the vectors that belong to the table `name`, or to no table in particular."""
    subsets = set(map(_get_subset, table_names))
    own_vectors = {
        key: vector for key, vector in vectors.items() if _get_subset(key) == _get_subset(name)
    }
    return own_vectors or {
        key: vector for key, vector in vectors.items() if _get_subset(key) not in subsets
    }


def _append_vectors(table: Table, vectors: Variables) -> Table:
    for name, vector in vectors.items():
        if len(vector) == len(table.body):
            table = replace(
                table,
                body=table.body.append_columns(CellGrid.from_array(name, vector[:, None])),
                header=[*table.header, name],
                super_header=[],
                declared_labels=(*table.declared_labels, len(table.header)),
            )
    return table


def _create_table_from_vectors(arrays: Variables, log: LoadLog) -> list[Table]:
    vectors = {name: array for name, array in arrays.items() if array.ndim == 1}
    length = max(map(len, vectors.values()), default=0)
    names = [name for name, vector in vectors.items() if len(vector) == length]
    if sum(is_numeric_array(vectors[name]) for name in names) < MIN_FEATURE_COUNT:
        return []
    log.add_names(LogTopic.UNUSED, *(name for name in arrays if name not in names))
    grids = (CellGrid.from_array(", ".join(names), vectors[name][:, None]) for name in names)
    return [Table(reduce(CellGrid.append_columns, grids), names)]
