"""Infer the delimiter of a text table, and split it into cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from statistics import mode

import numpy as np

from prlib.datasets import limits
from prlib.datasets.io.ambiguity import AmbiguousInputError, Candidate
from prlib.datasets.points.cell_grid import CellGrid
from prlib.datasets.points.number_formats import infer_decimal_mark, is_number
from prlib.datasets.points.options import DELIMITERS, ReadOptions
from prlib.locales import Message

_HEAD_LINE_COUNT = 100
_MAX_SAMPLE_LINES = 30
_MAX_SAMPLE_LINE_CHARACTERS = 300
_ANY_DELIMITER = re.compile(r"[\s,;|]+")
# A quoted string, or a word with an optional unit, as in "length (cm)".
_WHITESPACE_TOKEN = re.compile(r'"([^"]*)"|(\S+(?: [(\[][^\s()\[\]]+[)\]](?!\S))?)')
_WIDE_GAP = re.compile(r"\t\s*|\s{2,}")
_ADJACENT_WORDS = re.compile(r"[^\W\d]\s+[^\W\d]")
_COORDINATE_TUPLE = re.compile(r"[(（]([-+\d. ]++,[-+\d., ]++)[)）]")
_TRAILING_SEMICOLON = re.compile(r";(?= *$)", re.MULTILINE)


def parse_delimited_text(name: str, text: str, options: ReadOptions) -> CellGrid:
    """Split text into one row of cells per line.

    Args:
        name: The file's name.
        text: The file's contents, with LF line endings.
        options: Gives the delimiter and the decimal mark, or leaves them to be inferred.

    Raises:
        AmbiguousInputError: If the text does not determine the delimiter or the decimal mark.
        LimitExceededError: If it has too many cells.
    """
    line_count = text.count("\n") + 1
    limits.check_cell_count(line_count)
    if ")" in text or "）" in text:
        text_without_parentheses, tuple_count = _COORDINATE_TUPLE.subn(r"\1", text)
        text = text_without_parentheses if tuple_count >= line_count / 2 else text
    if text[-100:].rstrip().endswith(";"):
        text = _TRAILING_SEMICOLON.sub("", text)
    *head_lines, tail = text.split("\n", _HEAD_LINE_COUNT)
    has_tail = len(head_lines) == _HEAD_LINE_COUNT
    sample_lines = _sample_lines(head_lines) if has_tail else []
    if len(sample_lines) < _MAX_SAMPLE_LINES:
        sample_lines = _sample_lines(text.split("\n"))
    delimiter = options.delimiter or _infer_delimiter(name, sample_lines)
    prefer_comma = delimiter == ";"

    # Titles and headers are irregular, so the head is split here and only the tail by pandas.
    columns = None
    if has_tail and delimiter and sum(line.count('"') for line in head_lines) % 2 == 0:
        head_rows = list(_split_lines(head_lines, delimiter))
        limits.check_cell_count(line_count * len(head_rows[-1]))
        head_cells = [cell for row in head_rows for cell in row]
        mark = options.decimal_mark or infer_decimal_mark(head_cells, prefer_comma)[0]
        columns = _parse_tail(f"{head_lines[-1]}\n{tail}", delimiter, mark, len(head_rows[-1]))
    if columns and not (delimiter == "\t" and _has_alignment_tabs(head_rows)):
        rows: Iterable[list[str]] = head_rows
    else:
        rows, columns = _split_lines(text.split("\n"), delimiter), []
        if delimiter == "\t" and _has_alignment_tabs(rows := list(rows)):
            rows = (list(filter(None, row)) for row in rows)
    grid = CellGrid.from_rows(
        name,
        rows,
        options.decimal_mark,
        prefer_decimal_comma=prefer_comma,
        trailing_columns=columns,
    )
    if '"' in text and delimiter:
        # After a stray quotation mark, the following rows become part of one cell.
        embedded_row = re.compile(rf"\n.*\d ?[{delimiter}]")
        is_valid = np.array([not embedded_row.search(cell) for cell in grid.strings])
        grid.validate_cells(
            is_valid[grid.codes], range(grid.column_count), "points.error.unclosed_quote"
        )
    return grid


def _sample_lines(lines: list[str]) -> list[str]:
    """Return evenly spaced lines that contain a digit."""
    digit_lines = list(filter(re.compile(r"\d").search, lines))
    step = max(1, len(digit_lines) // _MAX_SAMPLE_LINES)
    return [line[:_MAX_SAMPLE_LINE_CHARACTERS] for line in digit_lines[::step]]


def _infer_delimiter(name: str, lines: list[str]) -> str:
    """Return the first delimiter that splits the lines cleanly, or "" if they mix delimiters."""
    closed_lines = [line + '"' * (line.count('"') % 2) for line in lines]
    clean_rows = {
        delimiter: list(filter(_is_clean_row, _split_lines(closed_lines, delimiter)))
        for delimiter in DELIMITERS
        if any(delimiter in line or (delimiter == " " and "\t" in line) for line in lines)
    }
    best_count = max(map(len, clean_rows.values()), default=0)
    plausible = [delimiter for delimiter, rows in clean_rows.items() if len(rows) > best_count / 2]
    # In "1,5 200,5", either the comma is the decimal mark or the space groups thousands.
    if plausible == [",", " "] and len(clean_rows[","]) == len(clean_rows[" "]):
        first_rows = {delimiter: clean_rows[delimiter][0] for delimiter in plausible}
        candidates = [
            Candidate({"delimiter": delimiter}, Message("points.candidate.delimiter", cells=cells))
            for delimiter, row in first_rows.items()
            for cells in [" | ".join(row)]
        ]
        raise AmbiguousInputError(Message("points.question.delimiter", name=name), candidates)
    return plausible[0] if plausible else ""


def _is_clean_row(cells: list[str]) -> bool:
    """Test for two numbers, and for no cell that is a delimiter or several unsplit numbers."""
    texts = [cell.strip() for cell in cells if not is_number(cell)]
    return len(cells) - len(texts) >= 2 and not any(
        text in DELIMITERS or (len(words := text.split()) > 1 and all(map(is_number, words)))
        for text in texts
    )


def _has_alignment_tabs(rows: list[list[str]]) -> bool:
    """Test whether repeated tabs only align the values, so that they delimit no empty cells."""
    shapes = {(len(row), len(row) - row.count("")) for row in rows if len(row) > 1 and row[-1]}
    return len(shapes) > 1 and len({filled_count for _, filled_count in shapes}) == 1


def _parse_tail(
    text: str, delimiter: str, decimal_mark: str, width: int
) -> list[np.ndarray | tuple[np.ndarray, list[str]]] | None:
    """Parse all lines but the first, which fixes the `width`; return None if they are irregular."""
    import pandas as pd  # Imported lazily, because it loads slowly.

    try:
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if delimiter == " " else delimiter,
            decimal="." if delimiter == "," else decimal_mark,
            header=None,
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    except ValueError, OverflowError:
        return None
    if frame.shape[1] != width:
        return None
    columns: list[np.ndarray | tuple[np.ndarray, list[str]]] = []
    for _, column in frame.iloc[1:].items():
        if column.dtype.kind in "iuf" and not np.isinf(column.to_numpy()).any():
            columns.append(column.to_numpy(float))
        else:
            indices, values = column.factorize()
            columns.append((indices, list(map(str, values.tolist()))))
    return columns


def _split_lines(lines: list[str], delimiter: str) -> Iterator[list[str]]:
    if not delimiter:
        return (_ANY_DELIMITER.split(line.strip(' "')) for line in lines)
    if delimiter != " ":
        return csv.reader(
            (f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True
        )
    width = mode([len(_split_on_whitespace(line)) for line in _sample_lines(lines)] or [0])
    return (_split_on_whitespace(line, width) for line in lines)


def _split_on_whitespace(line: str, width: int = 0) -> list[str]:
    """Split a line of a table of `width` columns, and keep labels and names with spaces whole."""
    if not any(character in line for character in '"(['):
        tokens = line.split()
    else:
        tokens = [quoted or bare for quoted, bare in _WHITESPACE_TOKEN.findall(line)]
    if '"' in line or len(tokens) < 3 or not _ADJACENT_WORDS.search(line):
        return tokens
    if sum(map(is_number, tokens)) < 2:
        is_too_wide = 0 < width < len(tokens) - (tokens[0] in "#%")
        return _WIDE_GAP.split(line.strip()) if is_too_wide else tokens
    if len(tokens) == width:
        return tokens
    cells: list[str] = []
    for is_numeric, group in groupby(tokens, key=is_number):
        run = list(group)
        cells.extend(run if is_numeric else [" ".join(run)])
    return cells
