"""List where a table's labels could be, and select one source only on clear evidence."""

import numpy as np

from prlib.datasets.io.ambiguity import AmbiguousInputError, Candidate
from prlib.datasets.points.column import (
    CATEGORY_NAME,
    COORDINATE_NAME,
    LABEL_NAME,
    Column,
    has_label_values,
)
from prlib.datasets.points.column_groups import ColumnGroups, find_column_groups, pair_columns
from prlib.datasets.points.index_columns import list_data_columns
from prlib.datasets.points.options import MIN_FEATURE_COUNT, ClassLayout, ReadOptions, format_names
from prlib.datasets.points.table import Table
from prlib.locales import Message

type LabelSource = Column | ClassLayout
"""The column that holds the labels, or else the layout that implies them."""

_MAX_COLUMN_CANDIDATES = 8
_MAX_RIVAL_CLASS_COUNT = 5


def select_label_source(table: Table, options: ReadOptions, is_alone: bool) -> LabelSource | None:
    """Return the source of labels that the options state, or the only one that the table allows.

    Args:
        table: The table.
        options: May state the label column or the layout. A stated feature is not the label.
        is_alone: Whether there is no other table. One of several is likely to be a single class,
            so it needs stronger evidence of labels.

    Raises:
        AmbiguousInputError: If the table allows several sources.
        InputError: If `options` names a column that the table does not have.
    """
    if options.label_column is not None:
        return table.find_column(options.label_column, "label_column")
    if options.layout is not None:
        return options.layout
    features = [table.find_column(key, "feature_columns") for key in options.feature_columns or ()]
    columns = [column for column in list_data_columns(table) if column not in features]
    groups = [] if features else find_column_groups(table, columns)
    numeric_count = len(features) + sum(not column.is_text for column in columns)
    categorical = [
        column
        for column in columns
        if column.is_categorical and numeric_count - (not column.is_text) >= MIN_FEATURE_COUNT
    ]

    declared = [column for column in columns if column.index in table.declared_labels]
    named = [column for column in columns if has_label_name(column, table)]
    if len(named) > 1 and groups:  # Each group has its own label column.
        return "side_by_side"
    sources: list[LabelSource] = list(_drop_equivalent_columns(named or declared))
    sources = sources or _list_unnamed_sources(table, columns, categorical, groups, is_alone)
    if len(sources) > 1:
        sources += [column for column in categorical if column.value_count > 1]
        raise _create_label_error(table, list(dict.fromkeys(sources)))
    return sources[0] if sources else None


def list_layouts(table: Table) -> list[ClassLayout]:
    """Return the values of the option `layout` that `table` allows."""
    columns = list_data_columns(table)
    layouts: list[ClassLayout] = ["blocks"] if table.block_titles else []
    if find_column_groups(table, columns) or pair_columns(columns):
        layouts.append("side_by_side")
    return [*layouts, "one_class"]


def has_label_name(column: Column, table: Table) -> bool:
    """Test whether `column` has the name of a label, and values that could be labels."""
    if column.name.lower() == "y":  # A target, unless it is a coordinate next to "x".
        has_x = any(name.lower() == "x" for name in table.header)
        return not has_x and len(table.columns) > MIN_FEATURE_COUNT and column.is_categorical
    return bool(LABEL_NAME.fullmatch(column.name)) and (
        column.is_text or column.is_integer or column.value_count <= max(2, len(table.body) / 2)
    )


def _list_unnamed_sources(
    table: Table,
    columns: list[Column],
    categorical: list[Column],
    groups: ColumnGroups,
    is_alone: bool,
) -> list[LabelSource]:
    """List the likely sources of labels, for a table in which no name or format declares one."""
    grouped_columns = {column for group in groups for column in group}
    ungrouped = [column for column in categorical if column not in grouped_columns]
    labels = _find_likely_labels(ungrouped, columns, is_alone)
    sources: list[LabelSource] = (
        ["side_by_side", *labels] if groups else _weigh_blocks(table, labels, is_alone)
    )
    # Whole numbers between other numeric columns are as likely to be a feature.
    outer_columns = _find_outer_columns(columns)
    if any(
        not (column.is_text or column in outer_columns or CATEGORY_NAME.fullmatch(column.name))
        for column in labels
        if column in sources
    ):
        sources.append("one_class")
    if sources:
        return sources
    # A file of one class may have its number or name in every row.
    for column in reversed(categorical):
        if column.value_count == 1 and (column.is_text or column is columns[-1]):
            return [column]
    has_pairs = is_alone and not any(table.header) and pair_columns(columns)
    return ["side_by_side", "one_class"] if has_pairs else []


def _find_outer_columns(columns: list[Column]) -> list[Column]:
    numeric_columns = [column for column in columns if not column.is_text]
    return numeric_columns[-1:] + numeric_columns[:1]


def _find_likely_labels(
    categorical: list[Column], columns: list[Column], is_alone: bool
) -> list[Column]:
    """Select the categorical columns whose values or names are more like labels than features."""
    outer_columns = _find_outer_columns(columns)
    candidates = [column for column in reversed(categorical) if column.value_count > 1]
    candidates.sort(key=lambda column: column not in outer_columns)
    named = [column for column in candidates if CATEGORY_NAME.fullmatch(column.name)]
    words = [column for column in candidates if column.is_text]
    integers = [column for column in candidates if not column.is_text]
    integers = [column for column in integers if not COORDINATE_NAME.fullmatch(column.name)] or (
        [] if named or words else integers
    )
    # Where every feature has a few whole values, these are no evidence of labels.
    is_all_discrete = all(column.is_text or column.is_categorical for column in columns)
    if is_all_discrete and (named or words or not is_alone):
        integers = []
    max_rival_count = min(_MAX_RIVAL_CLASS_COUNT, len(columns[0].body) / 3) if columns else 0
    likely_integers = [
        column
        for column in integers
        if has_label_values(column.numbers)
        or (is_alone and column is outer_columns[0] and column is columns[-1])
        or (is_alone and column in outer_columns and column.value_count <= max_rival_count)
    ]
    likely_integers = _narrow_integer_table(columns, likely_integers)
    likely = _drop_equivalent_columns(list(dict.fromkeys(named + words + likely_integers)))
    return likely or (integers if is_alone else [])


def _narrow_integer_table(columns: list[Column], candidates: list[Column]) -> list[Column]:
    """Drop the candidates that have few values only because all coordinates are small integers."""
    coded = [column for column in candidates if has_label_values(column.numbers)]
    if not coded or not all(column.is_integer for column in columns):
        return candidates
    sorted_columns = [column for column in candidates if (np.diff(column.value_indices) >= 0).all()]
    if len(sorted_columns) == 1 and sorted_columns[0] in coded:
        # Three columns leave no room for a sorted train/test flag beside the class.
        return sorted_columns if len(columns) == MIN_FEATURE_COUNT + 1 else coded
    return candidates


def _drop_equivalent_columns(columns: list[Column]) -> list[Column]:
    """Keep the first of columns that group the rows alike, such as class numbers and names."""
    return list({column.value_indices.tobytes(): column for column in columns[::-1]}.values())[::-1]


def _weigh_blocks(table: Table, labels: list[Column], is_alone: bool) -> list[LabelSource]:
    """Return the likely sources among the blocks of rows and the columns `labels`."""
    starts = list(table.block_titles)
    is_titled = all(table.block_titles.values())
    if not starts or not (is_alone or is_titled):
        return [*labels]
    has_fractions = not all(column.is_text or column.is_integer for column in table.columns)
    rivals = []
    for column in labels:
        changes = np.flatnonzero(np.diff(column.value_indices)) + 1
        is_coded = has_label_values(column.numbers)
        # The blocks agree with the column, or are only stray empty lines.
        if changes.tolist() == starts[1:] or (
            not is_titled and (column.is_text or (is_coded and has_fractions))
        ):
            return [*labels]
        if column.is_text or is_coded or has_fractions:
            rivals.append(column)
    return ["blocks", *rivals]


def _create_label_error(table: Table, sources: list[LabelSource]) -> AmbiguousInputError:
    candidates = []
    for source in sources[:_MAX_COLUMN_CANDIDATES]:
        if isinstance(source, Column):
            description = Message(
                "points.candidate.label_column",
                column=source.title,
                count=source.value_count,
                labels=format_names(source.values),
            )
            candidates.append(Candidate({"label_column": table.get_key(source)}, description))
        else:
            candidates.append(Candidate({"layout": source}, Message(f"points.layout.{source}")))
    return AmbiguousInputError(Message("points.question.labels", name=table.name), candidates)
