"""Detect classes that are stored side by side, each in its own group of columns."""

import re
from itertools import batched

from prlib.datasets.points.column import Column
from prlib.datasets.points.table import Table

type ColumnGroups = list[list[Column]]
"""The columns of each class."""

_MAX_GROUP_WIDTH = 50
_COMPOUND_NAME = re.compile(r"(.+)[ _.-](\w+)|([xyz])(\d+)", re.I)  # w1_x, or x1
_DUPLICATE_SUFFIX = re.compile(r"\.+\d+$")  # x.1 from pandas, or x...3 from R
_COORDINATE_CHARACTERS = set("xyz0123456789")


def find_column_groups(table: Table, columns: list[Column]) -> ColumnGroups:
    """Find equally wide groups of `columns`, marked by empty columns or by a repeating header.

    Returns:
        Two or more groups of two or more columns, or an empty list.
    """
    filled_indices = {column.index for column in table.columns}
    groups: ColumnGroups = []
    for previous, column in zip([None, *columns], columns, strict=False):
        if previous is None or not filled_indices.issuperset(range(previous.index, column.index)):
            groups.append([])
        groups[-1].append(column)
    if len(groups) > 1 and len(groups[0]) > 1 and len(set(map(len, groups))) == 1:
        return groups
    for candidates in (columns, [column for column in columns if not column.is_text]):
        for width in range(2, min(len(candidates) // 2, _MAX_GROUP_WIDTH) + 1):
            groups = [
                candidates[start : start + width] for start in range(0, len(candidates), width)
            ]
            if len(groups[-1]) == width and _has_repeating_header(table, groups):
                return groups
    return []


def pair_columns(columns: list[Column]) -> ColumnGroups:
    """Group numeric `columns` as x, y, x, y, ...; return an empty list if they do not pair up."""
    if len(columns) <= 2 or len(columns) % 2 or any(column.is_text for column in columns):
        return []
    pairs = [list(pair) for pair in batched(columns, 2, strict=True)]
    return pairs if all((x.is_filled == y.is_filled).all() for x, y in pairs) else []


def find_group_titles(table: Table, groups: ColumnGroups) -> list[str]:
    """Find the class name of each group.

    Returns:
        One title per group: the header of an adjacent empty column, or else the text above the
        group, or else the part that its column names share, or else an empty string.
    """
    filled_indices = {column.index for column in table.columns}
    titles = [
        name for index, name in enumerate(table.header) if name and index not in filled_indices
    ]
    if len(titles) == len(groups):
        return titles
    ends = [group[-1].index + 1 for group in groups]
    return [
        next(filter(None, table.super_header[start:end][::-1]), split_column_names(group)[0])
        for group, start, end in zip(groups, [0, *ends], ends, strict=False)
    ]


def split_column_names(group: list[Column]) -> tuple[str, tuple[str, ...]]:
    """Split names such as "w1_x", "w1_y" or "x1", "y1" into a class name and feature names.

    Returns:
        The part that all names share, and the other parts unless they are just digits. Otherwise,
        an empty string and the whole names.
    """
    matches = [_COMPOUND_NAME.fullmatch(column.name) for column in group]
    name_parts = [tuple(filter(None, match.groups())) for match in matches if match]
    if len(name_parts) == len(group) > 0:
        prefixes, suffixes = zip(*name_parts, strict=True)
        for class_names, feature_names in ((prefixes, suffixes), (suffixes, prefixes)):
            if len(set(class_names)) == 1 and not "".join(feature_names).isdigit():
                return class_names[0], feature_names
    return "", tuple(column.name for column in group)


def _has_repeating_header(table: Table, groups: ColumnGroups) -> bool:
    """Test for a title above each group; x, y, x, y; x1, y1, x2, y2; or a_x, a_y, b_x, b_y."""
    titles = table.super_header
    if titles and all(
        [column for column in group if titles[column.index]] == group[:1] for group in groups
    ):
        return True
    if not all(column.name for group in groups for column in group):
        return False
    headers = {
        tuple(_DUPLICATE_SUFFIX.sub("", column.name) for column in group) for group in groups
    }
    class_names, feature_names = zip(*map(split_column_names, groups), strict=True)
    is_repeated = len(headers) == 1 and len(set(*headers)) > 1
    return is_repeated or (
        all(class_names)
        and len(set(feature_names)) == 1
        and set("".join(feature_names[0]).lower()) <= _COORDINATE_CHARACTERS
    )
