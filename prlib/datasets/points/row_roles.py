"""Separate a grid's data rows from its header, titles and comments.

A row is skipped only if it cannot be a point. Any other row is data, so that a typing error in it
is reported and never costs a point.
"""

import re
from functools import cached_property

import numpy as np

from prlib.datasets import limits
from prlib.datasets.io.ambiguity import AmbiguousInputError, Candidate
from prlib.datasets.io.load_log import LoadLog, LogTopic
from prlib.datasets.points.cell_grid import CellGrid
from prlib.datasets.points.column import INDEX_NAME, LABEL_NAME, MISSING_VALUE, Column
from prlib.datasets.points.options import format_names
from prlib.datasets.points.table import Table
from prlib.locales import Message

# Excel's error values, such as #N/A and #DIV/0!, are not comments.
_COMMENT_PREFIX = re.compile(r"(#|%|//)(?!N/A|[A-Z/0]+[!?])")
_UNIT = re.compile(r"[(\[（].*[)\]）]|[-=:]+|%|[cmk]?[mg]|s")
_CLASS_TITLE = re.compile(r"(class|group|cluster|category|label|类别?)[:：]? \S+|\D.*[:：]", re.I)
_UNSPLIT_NUMBERS = re.compile(r"[-+(]*[\d.]+[\s,;|、]+[-+]?[\d.]")
_SUMMARY_LABEL = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|avg|std|sd|min|max"
    r"|合计|总计|平均值?|均值|标准差)[:：]?$",
    re.I,
)
_MAX_BLOCK_COUNT = 100
_SAMPLE_SIZE = 50


def detect_table(grid: CellGrid, header_row: int | None, log: LoadLog) -> Table | None:
    """Find the header and the data rows of a grid.

    Args:
        grid: All cells of a file or a sheet, with one point per row.
        header_row: The header's 1-based row number, 0 for no header, or None to infer it.
        log: Receives the rows that are skipped below the header.

    Returns:
        The table, or None if no row holds two numbers.

    Raises:
        AmbiguousInputError: If the first row could be a header or a point.
        LimitExceededError: If there are too many rows or columns.
    """
    rows = _RowClassifier(grid, start=header_row or 0)
    if not rows.has_two_numbers.any():
        return None
    header_index = rows.find_header() if header_row is None else header_row - 1
    is_data = rows.find_data_rows(header_index)
    if not is_data.any():
        return None
    is_skipped = (rows.filled_counts > 0) & ~is_data
    is_skipped[: header_index + 1] = False
    log.add_names(LogTopic.SKIPPED_ROW, *(f"{grid.name}:{n}" for n in grid.row_numbers[is_skipped]))

    body = grid.select_rows(is_data)
    header = [""] * grid.column_count
    if header_index >= 0:
        header = _align_header(grid.get_row_texts(header_index), body)
    rows_above = np.flatnonzero(
        rows.filled_counts[: header_index if any(header) else is_data.argmax()]
    )
    super_header = grid.get_row_texts(rows_above[-1]) if len(rows_above) else []
    block_titles = _find_blocks(grid, np.flatnonzero(is_data), header_index)
    return Table(body, header, super_header, block_titles, header_index + 1)


class _RowClassifier:
    """Compares each row of a grid with the typical row, from the row index `start` on."""

    def __init__(self, grid: CellGrid, start: int) -> None:
        self.grid = grid
        self.filled_counts = grid.is_filled.sum(axis=1)
        self.numeric_counts = grid.is_numeric.sum(axis=1)
        is_text = grid.is_filled & ~grid.is_numeric
        self.first_codes = np.zeros(len(grid), np.int32)
        text_rows = np.flatnonzero(self.numeric_counts < self.filled_counts)
        self.first_codes[text_rows] = grid.codes[
            text_rows, grid.is_filled[text_rows].argmax(axis=1)
        ]
        self.has_two_numbers = self.numeric_counts >= 2
        self.has_two_numbers[:start] = False
        self.is_comment = self._match_first_cells(_COMMENT_PREFIX)
        if self.is_comment[self.has_two_numbers].all():  # Labels or identifiers such as "#1".
            self.is_comment &= ~self.has_two_numbers
        self.has_two_numbers &= ~self.is_comment
        typical_counts = np.bincount(self.filled_counts[self.has_two_numbers], minlength=1)
        self.width = len(typical_counts) - 1 - int(typical_counts[::-1].argmax())
        is_counted = self.has_two_numbers[:, None]
        text_counts = (is_text & is_counted).sum(axis=0)
        self.is_numeric_column = (grid.is_numeric & is_counted).sum(axis=0) > text_counts
        self.is_regular = self.has_two_numbers & ~(is_text & self.is_numeric_column).any(axis=1)
        self.first_row = int((self.is_regular if self.is_regular.any() else is_counted).argmax())

    def find_header(self) -> int:
        """Return the index of the last row above the data that names its columns, or -1."""
        if self._is_numbered_header(self.first_row):
            return self.first_row
        rows = np.flatnonzero(self.filled_counts[: self.first_row] >= max(2, self.width // 2))
        for row in rows[::-1].tolist():
            cells = list(filter(None, self.grid.get_row_texts(row)))
            names = cells[1:] if cells[0] in ("#", "%", "//") else cells
            has_numbers = (self.grid.is_numeric[row] & self.is_numeric_column).any()
            if not (
                (has_numbers and not any(map(LABEL_NAME.fullmatch, names)))
                or len(names) < self.width - (not self.is_comment[row]) - (self.width > 4)
                or (len(names) == 2 and _CLASS_TITLE.fullmatch(" ".join(names)))
                or (row > rows[0] and all(map(_UNIT.fullmatch, names)))
                or any(map(MISSING_VALUE.fullmatch, names))
                or (self._has_known_label(row) and (self.filled_counts[:row] >= self.width).any())
            ):
                return row
        return -1

    def find_data_rows(self, header_index: int) -> np.ndarray:
        """Return the mask of the rows below `header_index` that are, or should be, points."""
        is_data = (self.filled_counts > 0) & ~self.is_comment
        is_data[: header_index + 1] = False
        limits.check_point_count(int((is_data & self.is_regular).sum()))
        header_rows = [
            self.grid.codes[row].tolist()
            for row in range(max(0, header_index - 1), header_index + 1)
        ]
        irregular_rows = np.flatnonzero(is_data & ~self.is_regular).tolist()
        limits.check_point_count(len(irregular_rows))
        for row in irregular_rows:
            is_repeated_header = self.grid.codes[row].tolist() in header_rows
            is_data[row] = not (is_repeated_header or self._is_title(row))
        # Rows of totals follow the data, and start with a word that no point does.
        is_summary = is_data & self._match_first_cells(_SUMMARY_LABEL)
        summary_codes = self.first_codes[is_summary].tolist()
        is_trailing = not (is_data & ~is_summary)[is_summary.argmax() :].any()
        if is_trailing and len(set(summary_codes)) == len(summary_codes) < is_data.sum():
            is_data &= ~is_summary
        return is_data

    @cached_property
    def _label_codes(self) -> set[int]:
        return set(
            self.grid.codes[self.is_regular][:, ~self.is_numeric_column].ravel().tolist()
        ) - {0}

    def _has_known_label(self, row: int) -> bool:
        return not self._label_codes.isdisjoint(self.grid.codes[row].tolist())

    def _match_first_cells(self, pattern: re.Pattern[str]) -> np.ndarray:
        is_match = np.zeros(len(self.grid.strings), bool)
        for code in np.flatnonzero(np.bincount(self.first_codes)).tolist():
            is_match[code] = bool(pattern.match(self.grid.strings[code]))
        return is_match[self.first_codes]

    def _is_title(self, row: int) -> bool:
        """Test whether an irregular row is a title or a footer, and not a mistyped point."""
        cells = list(filter(None, self.grid.get_row_texts(row)))
        first_column = self.grid.is_filled[row].argmax()
        if self.grid.is_numeric[row, first_column] or _UNSPLIT_NUMBERS.match(cells[0]):
            return False
        if self._has_known_label(row):
            return False
        if row < self.first_row and all(map(_UNIT.fullmatch, cells)):
            return True
        is_class_title = bool(_CLASS_TITLE.fullmatch(" ".join(cells)))
        if len(cells) == self.width or any(map(MISSING_VALUE.fullmatch, cells)):
            return is_class_title and self.numeric_counts[row] < 2
        if self.numeric_counts[row] == 1 and self.is_numeric_column[first_column]:
            is_contiguous = self.grid.is_filled[row, first_column : first_column + len(cells)].all()
            return bool(row < self.first_row and is_contiguous) or is_class_title
        return bool(self.numeric_counts[row] == 0)

    def _is_numbered_header(self, row: int) -> bool:
        """Test for a header with numbers, such as the 0, 1, 2 that pandas writes by default."""
        grid = self.grid
        later_rows = row + 1 + np.flatnonzero(self.has_two_numbers[row + 1 :])
        if len(later_rows) == 0 or (self.filled_counts[:row] >= self.width).any():
            return False
        cells = grid.get_row_texts(row)
        last = int(np.flatnonzero(grid.is_filled[row])[-1])
        is_last_cell_repeated = (
            grid.numbers[row, last] in grid.numbers[later_rows, last]
            or grid.codes[row, last] in grid.codes[later_rows, last]
        )
        if not is_last_cell_repeated and LABEL_NAME.fullmatch(cells[last]):
            return True
        columns = np.flatnonzero(grid.is_numeric[row]).tolist()
        if [cells[index] for index in columns] != list(map(str, range(len(columns)))):
            return False
        # A point would be written like the others: as wide, and with words and decimal marks
        # in the same columns.
        always_has_mark = [
            all(
                not grid.get_text(later, index).lstrip("+-").isdigit()
                for later in later_rows[:_SAMPLE_SIZE]
            )
            for index in columns
        ]
        if self.filled_counts[row] < self.width or not self.is_numeric_column[columns].all():
            return True
        if always_has_mark[0] and not is_last_cell_repeated:
            return True
        if all(always_has_mark) and columns[-1] == last:
            return True
        has_fractions = (np.nan_to_num(grid.numbers[later_rows]) % 1).any()
        if is_last_cell_repeated and not (has_fractions and grid.is_numeric[row, last]):
            return False
        if len(columns) == 2 and not has_fractions:
            return False
        text = format_names(filter(None, cells))
        candidates = [
            Candidate({"header_row": row + 1}, Message("points.candidate.header", cells=text)),
            Candidate({"header_row": 0}, Message("points.candidate.no_header", cells=text)),
        ]
        raise AmbiguousInputError(Message("points.question.header", name=grid.name), candidates)


def _align_header(cells: list[str], body: CellGrid) -> list[str]:
    """Move the names above their columns, if a comment sign or R's row names displace them."""
    last_index = int(np.flatnonzero(body.is_filled.any(axis=0))[-1])
    if cells[0] in ("#", "%", "//") and any(cells[last_index + 1 :]):
        cells = [*cells[1:], ""]
    cells[0] = cells[0].lstrip("#%/ ") or cells[0]
    if cells[last_index] or not all(cells[:last_index]) or INDEX_NAME.fullmatch(cells[0]):
        return cells
    # R and pandas write no name above the row names, and read a short header in the same way.
    first_column, last_column = (Column(body, index, "") for index in (0, last_index))
    has_row_names = (
        first_column.is_identifier
        and last_column.is_filled.all()
        and (last_index > 2 or not last_column.is_categorical)
    )
    return ["", *cells[:-1]] if has_row_names else cells


def _find_blocks(grid: CellGrid, data_rows: np.ndarray, header_index: int) -> dict[int, str]:
    """Return the title of each block by its first data row; empty unless there are several."""
    gaps = np.diff(data_rows)
    starts = [0, *(np.flatnonzero(gaps > gaps.min(initial=len(grid))) + 1).tolist()]
    if not 1 < len(starts) <= min(len(data_rows) / 2, _MAX_BLOCK_COUNT):
        return {}
    header = grid.get_row_texts(header_index) if header_index >= 0 else None
    titles = {}
    for start in starts:
        first_row = data_rows[start - 1] + 1 if start else 0
        rows = range(max(first_row, data_rows[start] - 3), data_rows[start])
        lines = [cells for cells in map(grid.get_row_texts, rows) if any(cells) and cells != header]
        titles[start] = " ".join(filter(None, lines[-1])).strip("#%/:： ") if lines else ""
    return titles
