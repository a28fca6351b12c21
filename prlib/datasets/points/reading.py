"""Assign a role to each column of a table whose source of labels is known."""

from typing import NamedTuple

from prlib.datasets.io.ambiguity import AmbiguousInputError, Candidate
from prlib.datasets.points.column import (
    LABEL_NAME,
    Column,
)
from prlib.datasets.points.column_groups import ColumnGroups, find_column_groups, pair_columns
from prlib.datasets.points.index_columns import list_data_columns, may_be_index
from prlib.datasets.points.label_source import LabelSource, has_label_name
from prlib.datasets.points.options import MIN_FEATURE_COUNT, ReadOptions
from prlib.datasets.points.table import Table
from prlib.errors import InputError
from prlib.locales import Message


class ColumnRoles(NamedTuple):
    """The columns that give one run of points: a whole table, or one of its groups of columns."""

    features: list[Column]
    label: Column | None


class Reading(NamedTuple):
    """The role of each column of a table.

    Attributes:
        table: The table.
        label_source: Where the labels come from; None if the table has none.
        groups: One item per class if the classes are side by side, and otherwise a single item.
    """

    table: Table
    label_source: LabelSource | None
    groups: list[ColumnRoles]


def select_features(table: Table, source: LabelSource | None, options: ReadOptions) -> Reading:
    """Complete a reading with the features that the options state, or else all that are numeric.

    Raises:
        AmbiguousInputError: If the first column could be a feature or identify the rows.
        InputError: If the options do not fit the table, or a row has an extra value.
    """
    columns = list_data_columns(table)
    if source == "side_by_side":
        groups = find_column_groups(table, columns) or pair_columns(columns)
        roles = _assign_group_roles(groups) if groups else []
        if not roles or not all(group.features for group in roles) or options.feature_columns:
            raise InputError("points.error.no_column_groups", name=table.name)
        return Reading(table, source, roles)
    # A row with an extra delimiter creates an almost empty column without a name.
    for column in columns:
        if not column.name and column.is_filled.mean() < 0.5:
            table.body.validate_cells(
                ~column.is_numeric, [column.index], "points.error.extra_value"
            )
    label = source if isinstance(source, Column) else None
    if source == "blocks" and not table.block_titles:
        raise InputError("points.error.no_blocks", name=table.name)
    if options.feature_columns is not None:
        features = [table.find_column(key, "feature_columns") for key in options.feature_columns]
        if label in features:
            raise InputError("points.error.label_is_feature", column=label.title)
        return Reading(table, source, [ColumnRoles(features, label)])

    columns = [column for column in columns if column is not source]
    features = [
        column
        for column in columns
        if not (column.is_text or column.index in table.declared_labels)
        and not has_label_name(column, table)
    ]
    if len(features) < MIN_FEATURE_COUNT:  # Report the cells that keep a column from being one.
        features = [
            column
            for column in columns
            if column in features or (column.is_text and not column.is_categorical)
        ]
    elif len(features) > MIN_FEATURE_COUNT and may_be_index(features, table):
        candidates = [
            Candidate(
                {"feature_columns": [column.index + 1 for column in selection]},
                Message(key, column=features[0].title),
            )
            for key, selection in (
                ("points.candidate.index", features[1:]),
                ("points.candidate.feature", features),
            )
        ]
        question = Message("points.question.index", name=table.name, column=features[0].title)
        raise AmbiguousInputError(question, candidates)
    return Reading(table, source, [ColumnRoles(features, label)])


def _assign_group_roles(groups: ColumnGroups) -> list[ColumnRoles]:
    """Find each group's label column: a named one, or the last if it is the group's constant."""
    last_values = [set(group[-1].values) - {""} for group in groups]
    is_constant = all(len(values) == 1 for values in last_values) and len(groups[0][0].body) > 1
    has_constants = is_constant and len(set().union(*last_values)) == len(groups)
    roles = []
    for group in groups:
        labels = [column for column in group if LABEL_NAME.fullmatch(column.name)]
        labels += group[-1:] if has_constants else []
        label = labels[0] if labels and len(group) > MIN_FEATURE_COUNT else None
        features = [column for column in group if column is not label and not column.is_text]
        roles.append(ColumnRoles(features, label))
    return roles
