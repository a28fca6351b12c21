"""Recognise the columns that number the rows, and are neither features nor labels."""

import numpy as np

from prlib.datasets.points.column import (
    COORDINATE_NAME,
    INDEX_NAME,
    LABEL_NAME,
    Column,
)
from prlib.datasets.points.options import MIN_FEATURE_COUNT
from prlib.datasets.points.table import Table

_MIN_COUNTER_LENGTH = 5  # Fewer consecutive integers may be coordinates.
_MAX_CHANCE_UNIQUE_COUNT = 50  # Among more whole measurements, some value is likely to repeat.


def list_data_columns(table: Table) -> list[Column]:
    """Return the columns that neither number the rows nor split them for training and testing."""
    columns = table.columns
    if len(columns) <= MIN_FEATURE_COUNT:
        return columns
    return [
        column
        for column in columns
        if column.index in table.declared_labels
        or not (_is_index(column, table) or column.is_split)
    ]


def may_be_index(features: list[Column], table: Table) -> bool:
    """Test whether the first feature has the values of an index, and no name of a coordinate."""
    first = features[0]
    if first is not table.columns[0] or table.declared_labels or not first.is_integer:
        return False
    if COORDINATE_NAME.fullmatch(first.name):
        return False
    row_count = len(table.body)
    is_only_integer = not any(column.is_integer for column in features[1:])
    if row_count < _MIN_COUNTER_LENGTH:
        is_consecutive = np.ptp(first.numbers) == row_count - 1 > 1
        return bool(is_only_integer and is_consecutive and first.is_identifier)
    is_increasing = bool((np.diff(first.numbers) > 0).all())
    is_unlike_features = not first.name and (
        is_only_integer or row_count > _MAX_CHANCE_UNIQUE_COUNT
    )
    return (
        is_increasing
        or _is_counter(first)
        or _is_permutation(first)
        or (first.is_identifier and is_unlike_features)
    )


def _is_index(column: Column, table: Table) -> bool:
    if LABEL_NAME.fullmatch(column.name) or not (column.is_text or column.is_integer):
        return False
    first_column = table.columns[0]
    if INDEX_NAME.fullmatch(column.name):
        # With few values it may be the label, as "species_id" is.
        if column is first_column:
            return _is_counter(column) or not column.is_categorical
        return column.is_identifier
    if column.is_text or table.declared_labels:
        return False
    # R's read.csv names the column of row names "X", and its write.csv keeps it.
    is_saved_row_name = column.name == "X" and "Y" not in table.header
    if column.name and not is_saved_row_name:
        return False
    if column is not first_column:
        return any(table.header) and _is_permutation(column)
    if not column.name and all(other.name for other in table.columns[1:]):
        return _is_counter(column) or not column.is_categorical  # As pandas and R write an index.
    return _is_counter(column) and _is_permutation(column) and _leaves_two_features(table)


def _leaves_two_features(table: Table) -> bool:
    others = [column for column in table.columns[1:] if not column.is_text]
    has_numeric_label = len(others) == len(table.columns) - 1 and others[-1].is_categorical
    return len(others) - has_numeric_label >= MIN_FEATURE_COUNT


def _is_counter(column: Column) -> bool:
    """Test whether the column counts up from 0 or 1. It may restart, as for each class."""
    numbers = column.numbers
    is_step = np.diff(numbers) == 1
    is_restart = numbers[1:] == numbers[0]
    return (
        numbers[0] in (0, 1)
        and bool((is_step | is_restart).all())
        and is_step.sum() > len(numbers) / 2
    )


def _is_permutation(column: Column) -> bool:
    """Test for consecutive whole numbers in any order, too many to be so by chance."""
    row_count = len(column.body)
    is_long = row_count >= _MIN_COUNTER_LENGTH
    return is_long and column.is_identifier and np.ptp(column.numbers) == row_count - 1
