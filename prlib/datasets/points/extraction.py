"""Read the points of tables whose readings are known, and join them into one set."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from prlib.datasets import limits
from prlib.datasets.io.labels import parse_labels
from prlib.datasets.io.load_log import LoadLog, LogTopic
from prlib.datasets.points.cell_grid import CellGrid
from prlib.datasets.points.column import LABEL_NAME, Column
from prlib.datasets.points.column_groups import find_group_titles, split_column_names
from prlib.datasets.points.options import MIN_FEATURE_COUNT
from prlib.datasets.points.point_set import PointSet
from prlib.datasets.points.reading import ColumnRoles, Reading
from prlib.errors import InputError
from prlib.locales import Message


class _Part(NamedTuple):
    """The points of one table or column group. Point i has the label ``labels[indices[i]]``."""

    name: str
    X: np.ndarray
    feature_names: tuple[str, ...]
    labels: list[str]
    indices: np.ndarray


def extract_points(readings: list[Reading], log: LoadLog) -> PointSet:
    """Join the points of all tables. A table without labels is one class, named after it.

    Raises:
        InputError: If a cell is invalid, or the tables have too few or unequally many features.
    """
    class_names = _shorten_table_names([reading.table.name for reading in readings])
    parts = []
    for reading, class_name in zip(readings, class_names, strict=True):
        parts += (
            _read_groups(reading) if len(reading.groups) > 1 else [_read_table(reading, class_name)]
        )
        _log_reading(reading, log)
    first_part = parts[0]
    for part in parts:
        count = part.X.shape[1]
        if count < MIN_FEATURE_COUNT:
            raise InputError("points.error.too_few_features", name=part.name, count=count)
        if count != first_part.X.shape[1]:
            raise InputError(
                "points.error.feature_count",
                name=part.name,
                count=count,
                first_name=first_part.name,
                expected_count=first_part.X.shape[1],
            )
    limits.check_point_count(sum(len(part.X) for part in parts))
    X = np.vstack([_align_features(part, first_part.feature_names) for part in parts])
    labels = parse_labels([label for part in parts for label in part.labels])
    offsets = np.cumsum([0, *(len(part.labels) for part in parts[:-1])])
    indices = [part.indices + offset for part, offset in zip(parts, offsets, strict=True)]
    y = labels[np.concatenate(indices)]
    return PointSet(np.ascontiguousarray(X), y, log.format_notes(), first_part.feature_names)


def _log_reading(reading: Reading, log: LoadLog) -> None:
    table, source, groups = reading
    used_columns = {column for features, label in groups for column in (*features, label)}
    skipped_columns = [column for column in table.columns if column not in used_columns]
    log.add_names(
        LogTopic.SKIPPED_COLUMN, *(column.name or column.title for column in skipped_columns)
    )
    if table.body.is_transposed:
        log.add_message(Message("points.note.transposed"))
    if not isinstance(source, Column):
        log.add_message(Message(f"points.note.{source or 'one_class'}"))
    elif not LABEL_NAME.fullmatch(source.name):
        log.add_message(Message("points.note.label_column", column=source.title))


def _read_table(reading: Reading, class_name: str) -> _Part:
    table = reading.table
    part = _read_part(table.body, reading.groups[0], class_name)
    if reading.label_source != "blocks":
        return part
    indices = np.searchsorted(list(table.block_titles), np.arange(len(table.body)), "right") - 1
    labels = _choose_class_names(list(table.block_titles.values()))
    return part._replace(labels=labels, indices=indices)


def _read_groups(reading: Reading) -> list[_Part]:
    """Read each group as one class. It may have its own row count and its own label column."""
    table = reading.table
    titles = find_group_titles(table, [group.features for group in reading.groups])
    parts = []
    for group, class_name in zip(reading.groups, _choose_class_names(titles), strict=True):
        indices = [column.index for column in group.features]
        body = table.body.select_rows(table.body.is_filled[:, indices].any(axis=1))
        part = _read_part(body, group, class_name)
        names = split_column_names(group.features)[1] if part.feature_names else ()
        parts.append(part._replace(name=f"{table.name}/{class_name}", feature_names=names))
    return parts


def _read_part(body: CellGrid, roles: ColumnRoles, class_name: str) -> _Part:
    labels, label_indices = [class_name], np.zeros(len(body), int)
    if roles.label:
        label = roles.label if body is roles.label.body else replace(roles.label, body=body)
        label.validate_labels()
        labels, label_indices = label.values, label.value_indices
    indices = [column.index for column in roles.features]
    body.validate_cells(body.is_numeric[:, indices], indices)
    names = tuple(column.name for column in roles.features)
    X = body.numbers[:, indices]
    return _Part(body.name, X, names if all(names) else (), labels, label_indices)


def _choose_class_names(titles: list[str]) -> list[str]:
    """Return `titles` if all are distinct and non-empty, and otherwise "1", "2", ..."""
    if all(titles) and len(set(titles)) == len(titles):
        return titles
    return [str(index + 1) for index in range(len(titles))]


def _shorten_table_names(names: list[str]) -> list[str]:
    """Return the stems if they are unique, or else the parent directories, or else `names`."""
    paths = [PurePosixPath(name) for name in names]
    for short_names in ([path.stem for path in paths], [path.parent.name for path in paths]):
        if all(short_names) and len(set(short_names)) == len(names):
            return short_names
    return names


def _align_features(part: _Part, names: tuple[str, ...]) -> np.ndarray:
    """Return the part's features in the order of `names`, if it has exactly these names."""
    if names != part.feature_names and sorted(set(names)) == sorted(part.feature_names):
        return part.X[:, [part.feature_names.index(name) for name in names]]
    return part.X
