"""Cell-by-cell comparison of a reported table with the expected one."""

import math
import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from prlib.datasets.points.number_formats import parse_number
from prlib.report.check.table_files import ReportedTable
from prlib.report.saving import Cell, SavedTable

_DISPLAY_TOLERANCE = 1.5e-5
"""Relative. It is one unit in the last of the six digits shown, plus their rounding."""
# A weight that is zero in exact arithmetic is rounding noise of the other weights.
_ROW_TOLERANCE = 1e-8
_COLUMN_TOLERANCE = 1e-12
_ROUNDED_DECIMAL_COUNTS = (2, 3)
_NUMBER = re.compile(r"-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.(\d+))?(?:e[-+]?\d+)?")
_MISSING_TEXT = "–"
_MAX_CELL_LENGTH = 500
_MAX_TITLE_ROWS = 10


@dataclass(frozen=True)
class CellDifference:
    """A cell whose reported value is not the expected one.

    Attributes:
        row: The row's label, or ``#`` and its number.
        column: The column's header, or "" if the whole row is missing or unexpected.
        reported: The cell's text.
        expected: The expected value as text.
    """

    row: str
    column: str
    reported: str
    expected: str


@dataclass
class TableComparison:
    """The outcome of `compare_tables`.

    Attributes:
        match_count: The number of cells with numbers that are as expected.
        differences: The cells that are not.
        added_labels: The labels of rows and columns of numbers that no expected one matches.
    """

    match_count: int = 0
    differences: list[CellDifference] = field(default_factory=list)
    added_labels: list[str] = field(default_factory=list)


def normalise_text(text: object) -> str:
    """Remove what editing in Word or Excel may change: case, spaces and typographic variants."""
    text = unicodedata.normalize("NFKC", str(text)[:_MAX_CELL_LENGTH]).casefold()
    return re.sub(r"[\s'\"‘’“”\x00-\x1f\u200b\ufeff\ufffd]", "", re.sub("[−–—]", "-", text))


def compare_tables(
    reported: ReportedTable, expected: SavedTable, *, is_editable: bool, compare_words: bool
) -> TableComparison:
    """Compare the cells outside the time columns. Rows and columns may be in any order.

    Args:
        reported: The table of a submitted file.
        expected: The table that it should be.
        is_editable: Whether the file is meant to be edited, so that rows may be added or deleted.
        compare_words: Whether a cell's wording must match too, and not only its numbers.
    """
    header, *rows = reported.rows[_find_header_index(reported, expected) :]
    rows = [row + [""] * (len(header) - len(row)) for row in rows]
    columns = _align(
        list(map(normalise_text, expected.header)), list(map(normalise_text, header)), False
    )
    label_columns = _find_label_columns(expected, columns)
    compared_columns = [
        index
        for index in columns
        if index not in label_columns and expected.header[index] not in expected.time_columns
    ]
    mark = reported.decimal_mark
    key_columns = label_columns or compared_columns
    row_pairs = _align(
        [tuple(_get_key(row[index], ".") for index in key_columns) for row in expected.rows],
        [tuple(_get_key(row[columns[index]], mark) for index in key_columns) for row in rows],
        pair_unequal_remainders=not label_columns,
    )

    result = TableComparison()
    tolerances = {index: _get_column_tolerance(expected, index) for index in compared_columns}
    for row_index, expected_row in enumerate(expected.rows):
        label = ", ".join(str(expected_row[i]) for i in label_columns) or f"#{row_index + 1}"
        if row_index not in row_pairs:
            if not is_editable:
                difference = CellDifference(label, "", _MISSING_TEXT, _format_row(expected_row))
                result.differences.append(difference)
            continue
        row_tolerance = _ROW_TOLERANCE * _get_max_magnitude(expected_row)
        for index in compared_columns:
            text, value = rows[row_pairs[row_index]][columns[index]], expected_row[index]
            tolerance = max(tolerances[index], row_tolerance)
            if not _is_match(text, value, tolerance, mark, compare_words):
                cell_texts = text[:_MAX_CELL_LENGTH] or _MISSING_TEXT, _format_value(value)
                result.differences.append(
                    CellDifference(label, expected.header[index], *cell_texts)
                )
            elif isinstance(value, int | float) or _NUMBER.search(value or ""):
                result.match_count += 1

    for row_index in sorted(set(range(len(rows))) - set(row_pairs.values())):
        row = rows[row_index]
        label = row[0][:_MAX_CELL_LENGTH] if label_columns else f"#{row_index + 1}"
        if not _has_number(row, mark):
            continue
        if is_editable:
            result.added_labels.append(label)
        else:
            result.differences.append(CellDifference(label, "", _format_row(row), _MISSING_TEXT))
    for index in sorted(set(range(len(header))) - set(columns.values())):
        if _has_number([row[index] for row in rows], mark):
            result.added_labels.append(header[index][:_MAX_CELL_LENGTH])
    return result


def _find_header_index(reported: ReportedTable, expected: SavedTable) -> int:
    """Skip a title or notes above the header."""
    names = set(map(normalise_text, expected.header))
    counts = [len(names & set(map(normalise_text, row))) for row in reported.rows[:_MAX_TITLE_ROWS]]
    return counts.index(max(counts))


def _align(
    expected_keys: Sequence[Hashable],
    reported_keys: Sequence[Hashable],
    pair_unequal_remainders: bool,
) -> dict[int, int]:
    """Map expected to reported indices by key. Equally many remaining ones were renamed."""
    indices_by_key: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for index, key in enumerate(reported_keys):
        indices_by_key[key].append(index)
    pairs = {
        index: indices_by_key[key].popleft()
        for index, key in enumerate(expected_keys)
        if indices_by_key[key]
    }
    remaining_expected = [index for index in range(len(expected_keys)) if index not in pairs]
    remaining_reported = sorted(index for indices in indices_by_key.values() for index in indices)
    if pair_unequal_remainders or len(remaining_expected) == len(remaining_reported):
        pairs.update(zip(remaining_expected, remaining_reported, strict=False))
    return dict(sorted(pairs.items()))


def _find_label_columns(table: SavedTable, columns: dict[int, int]) -> list[int]:
    """Return the fewest leading text columns that tell the rows apart."""
    text_columns = list(
        takewhile(lambda index: all(isinstance(row[index], str) for row in table.rows), columns)
    )
    for count in range(1, len(text_columns)):
        keys = {tuple(row[index] for index in text_columns[:count]) for row in table.rows}
        if len(keys) == len(table.rows):
            return text_columns[:count]
    return text_columns


def _get_key(cell: Cell, decimal_mark: str) -> str:
    number = parse_number(str(cell), decimal_mark)
    return normalise_text(cell or "").strip("-") if math.isnan(number) else f"{number:z.5g}"


def _get_max_magnitude(cells: Sequence[Cell]) -> float:
    return max((abs(cell) for cell in cells if isinstance(cell, float)), default=0.0)


def _get_column_tolerance(table: SavedTable, index: int) -> float:
    """Return one unit in the last decimal of a rounded column, or else its rounding noise."""
    values = [cell for row in table.rows if isinstance(cell := row[index], float)]
    for decimal_count in _ROUNDED_DECIMAL_COUNTS:
        if all(round(value, decimal_count) == value for value in values):
            return 10.0**-decimal_count
    return _COLUMN_TOLERANCE * _get_max_magnitude(values)


def _is_match(
    text: str, expected: Cell, tolerance: float, decimal_mark: str, compare_words: bool
) -> bool:
    number = parse_number(text, decimal_mark)
    if isinstance(expected, int | float):
        if math.isnan(number):  # The number may have a unit or a remark after it.
            number = next((value for value, _ in _find_numbers(text, decimal_mark)), math.nan)
        if isinstance(expected, int):
            return number == expected
        return _is_close(number, expected, tolerance)
    if expected is None:
        return math.isnan(number)
    if normalise_text(text).startswith(normalise_text(expected)) and math.isnan(number):
        remainder = normalise_text(text).removeprefix(normalise_text(expected))
        if not remainder[:1].isdigit():
            return True
    if _extract_words(text) != _extract_words(expected):
        return not compare_words and math.isnan(number)
    numbers, expected_numbers = _find_numbers(text, decimal_mark), _find_numbers(expected, ".")
    return len(numbers) == len(expected_numbers) and all(
        _is_close(value, expected_value, unit)
        for (value, _), (expected_value, unit) in zip(numbers, expected_numbers, strict=True)
    )


def _is_close(value: float, expected: float, tolerance: float) -> bool:
    return abs(value - expected) <= tolerance * 1.001 + _DISPLAY_TOLERANCE * abs(expected)


def _find_numbers(text: str, decimal_mark: str) -> list[tuple[float, float]]:
    """Return each number in `text`, and the unit of its last decimal if it has several."""
    text = unicodedata.normalize("NFKC", text[:_MAX_CELL_LENGTH]).lower().replace("−", "-")
    if decimal_mark == ",":
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    return [
        (float(match[0].replace(",", "")), 10.0 ** -len(decimals) if len(decimals) > 1 else 0.0)
        for match in _NUMBER.finditer(text)
        for decimals in [match[1] or ""]
    ]


def _extract_words(text: str) -> str:
    return "".join(filter(str.isalpha, _NUMBER.sub("", normalise_text(text))))


def _has_number(cells: Sequence[str], decimal_mark: str) -> bool:
    return any(not math.isnan(parse_number(cell, decimal_mark)) for cell in cells)


def _format_value(value: Cell) -> str:
    if value is None:
        return _MISSING_TEXT
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _format_row(cells: Sequence[Cell]) -> str:
    return " | ".join(map(_format_value, cells))[:_MAX_CELL_LENGTH]
