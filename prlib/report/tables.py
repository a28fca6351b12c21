"""Formatting of tables as CSV, LaTeX and plain text."""

import math
import re
from numbers import Integral, Real
from typing import TYPE_CHECKING

from prlib.latex import escape_latex
from prlib.report.column_widths import ColumnWidths

if TYPE_CHECKING:
    import pandas as pd

    from prlib.report.document import Table

_MISSING_VALUE_TEXT = "–"
_MAX_FIXED_DECIMAL_COUNT = 3
_MAX_FIXED_MAGNITUDE = 1e6
_NUMERIC_TEXT_PATTERN = re.compile(r"(?:[-+−–<>±%\d.,\s]|(?<=\d)e)+")
# Text that a spreadsheet evaluates as a formula. Signed numbers and lone signs are excluded.
_CSV_FORMULA_PATTERN = re.compile(r"\s*(?:[=@]|[-+](?![\d.]*(?:[eE][-+]?\d+)?\Z))")
# The text width of the article class, which is the narrowest in common use.
_LATEX_LINE_WIDTH_DIGITS = 66
_LATEX_MAX_FLOAT_ROW_COUNT = 35
_LATEX_PREAMBLE_COMMENT = (
    r"% Needs \usepackage{array,booktabs,graphicx,longtable}."
    r" For Chinese, add \usepackage{ctex} and use XeLaTeX."
)


def encode_csv(rows: pd.DataFrame) -> bytes:
    """Encode a table as CSV for spreadsheets.

    Args:
        rows: Table to encode. The index is omitted.

    Returns:
        UTF-8 with a byte order mark, which Excel decodes correctly in every locale. Text that
        would be evaluated as a formula is prefixed with an apostrophe.
    """
    escaped = rows.astype(object).map(_escape_csv_formula).rename(columns=_escape_csv_formula)
    return escaped.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def format_latex_table(table: Table) -> str:
    r"""Format `table` as a booktabs environment for ``\input``, which fits an article's page."""
    cells = format_cells(table.rows)
    header, *body = ([escape_latex(cell) for cell in row] for row in cells)
    for row_index, column_index in table.bold_cells:
        body[row_index][column_index] = rf"\textbf{{{body[row_index][column_index]}}}"
    head_lines = [r"\toprule", " & ".join(header) + r" \\", r"\midrule"]
    body_lines = [*(" & ".join(row) + r" \\" for row in body), r"\bottomrule"]
    caption = rf"\caption{{{escape_latex(table.caption)}}}\label{{tab:{table.name}}}"

    widths = ColumnWidths.measure_cells(cells)
    is_long = len(body) > _LATEX_MAX_FLOAT_ROW_COUNT
    is_scaled = not is_long and sum(widths.minima) > _LATEX_LINE_WIDTH_DIGITS
    numeric_mask = get_numeric_column_mask(table.rows)
    if is_scaled or sum(widths.maxima) <= _LATEX_LINE_WIDTH_DIGITS:
        columns = "".join("r" if is_numeric else "l" for is_numeric in numeric_mask)
    else:
        fractions = widths.compute_fractions(_LATEX_LINE_WIDTH_DIGITS)
        columns = "".join(map(_format_wrapping_column, fractions, numeric_mask, strict=True))

    if is_long:
        lines = [rf"\begin{{longtable}}{{{columns}}}", caption + r" \\", *head_lines]
        lines += [r"\endfirsthead", *head_lines, r"\endhead", *body_lines, r"\end{longtable}"]
    else:
        lines = [rf"\begin{{tabular}}{{{columns}}}", *head_lines, *body_lines, r"\end{tabular}%"]
        if is_scaled:
            lines = [r"\resizebox{\linewidth}{!}{%", *lines, "}"]
        lines = [r"\centering\setlength{\tabcolsep}{4pt}", caption, *lines]
        lines = [r"\begin{table}[htbp]", *lines, r"\end{table}"]
    return "\n".join([_LATEX_PREAMBLE_COMMENT, *lines, ""])


def format_text_table(table: Table) -> str:
    """Format `table` for a terminal, as its caption followed by aligned columns."""
    import pandas as pd

    header, *body = format_cells(table.rows)
    with pd.option_context("display.unicode.east_asian_width", True):
        aligned_text = pd.DataFrame(body, columns=header).to_string(index=False)
    return f"{table.caption}\n{aligned_text}\n"


def format_cells(rows: pd.DataFrame) -> list[list[str]]:
    """Return the text of every cell, row by row, starting with the header."""
    columns = [[str(name), *_format_column(values)] for name, values in rows.items()]
    return [list(row) for row in zip(*columns, strict=True)]


def get_numeric_column_mask(rows: pd.DataFrame) -> list[bool]:
    """Return whether each column holds numbers, or only text such as "< 0.001" and "9.5 ± 1.2"."""
    return [
        values.dtype.kind in "iuf"
        or (len(values) > 0 and all(map(_NUMERIC_TEXT_PATTERN.fullmatch, _format_column(values))))
        for _, values in rows.items()
    ]


def _format_wrapping_column(width_fraction: float, is_numeric: bool) -> str:
    """Return the LaTeX specification of a column that takes `width_fraction` of the line."""
    alignment = r"\raggedleft" if is_numeric else r"\raggedright"
    width = rf"\dimexpr {math.floor(1000 * width_fraction) / 1000}\linewidth-2\tabcolsep\relax"
    return rf">{{{alignment}\arraybackslash}}p{{{width}}}"


def _format_column(values: pd.Series) -> list[str]:
    """Format a column. Rounded floats keep trailing zeros, so that 93.80 aligns with 95.65."""
    decimal_count = _infer_decimal_count(values.dropna())
    return [
        _format_value(value, decimal_count) if is_present else _MISSING_VALUE_TEXT
        for value, is_present in zip(values, values.notna(), strict=True)
    ]


def _infer_decimal_count(values: pd.Series) -> int | None:
    """Return the fewest decimals that show all `values` exactly, or None if they are unrounded."""
    if values.dtype.kind != "f" or not (values.abs() < _MAX_FIXED_MAGNITUDE).all():
        return None
    for decimal_count in range(_MAX_FIXED_DECIMAL_COUNT + 1):
        if (values.round(decimal_count) == values).all():
            return decimal_count
    return None


def _format_value(value: object, decimal_count: int | None) -> str:
    if decimal_count is not None:
        return f"{value:z.{decimal_count}f}"
    if isinstance(value, Real) and not isinstance(value, Integral):
        return f"{value:z.6g}"
    return str(value)


def _escape_csv_formula(value: object) -> object:
    if isinstance(value, str) and _CSV_FORMULA_PATTERN.match(value):
        return f"'{value}"
    return value
