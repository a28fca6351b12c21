import codecs
import csv
import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prlib.report.column_widths import ColumnWidths
from prlib.report.document import Table
from prlib.report.tables import (
    encode_csv,
    format_cells,
    format_latex_table,
    get_numeric_column_mask,
)


def parse_csv(content):
    assert content.startswith(codecs.BOM_UTF8)
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1"])
def test_csv_escapes_formulas_in_header_and_cells(text):
    header, row = parse_csv(encode_csv(pd.DataFrame({text: [text]})))
    assert header == row == [f"'{text}"]


@given(st.floats(allow_nan=False), st.sampled_from(["+1", "-1", "-", "+", "张三", 'a,"b"\nc']))
def test_csv_preserves_numbers_and_non_formula_text(number, text):
    _, row = parse_csv(encode_csv(pd.DataFrame({"x": [number], "label": [text]})))
    assert float(row[0]) == number
    assert row[1] == text


def test_latex_escapes_special_characters():
    rows = pd.DataFrame({"a_b": [r"\input{x}"], "n": [2]})

    latex = format_latex_table(Table("name", "5% & more", rows))

    assert r"\caption{5\% \& more}" in latex
    assert r"\begin{tabular}{lr}" in latex
    assert r"\textbackslash{}input\{x\} & 2 \\" in latex


def test_cells_show_all_integer_digits_and_dash_for_missing_value():
    rows = pd.DataFrame({"n": [12_345_678, 1], "x": [1 / 3, np.nan]})
    assert format_cells(rows) == [["n", "x"], ["12345678", "0.333333"], ["1", "–"]]


def test_rounded_column_has_uniform_decimal_count():
    rows = pd.DataFrame({"a": [93.8, 95.65, np.nan], "b": [1 / 3, 2e-9, 5], "n": [1.0, np.nan, 3]})
    _, *body = format_cells(rows)
    assert body == [["93.80", "0.333333", "1"], ["95.65", "2e-09", "–"], ["–", "5", "3"]]


def test_latex_sets_selected_cells_in_bold():
    table = Table("name", "", pd.DataFrame({"a": [1, 2], "b": [3, 4]}), bold_cells=[(1, 0)])
    assert "1 & 3 \\\\\n\\textbf{2} & 4 \\\\" in format_latex_table(table)


def test_long_latex_table_spans_pages_and_repeats_header():
    latex = format_latex_table(Table("name", "", pd.DataFrame({"value": range(100)})))
    assert r"\begin{longtable}{r}" in latex
    assert latex.count(r"value \\") == 2
    assert r"\begin{table}" not in latex


def test_latex_table_with_long_text_wraps_within_line_width():
    latex = format_latex_table(Table("name", "", pd.DataFrame({"a": ["word " * 40], "n": [1]})))
    text_fraction, number_fraction = map(float, re.findall(r"([\d.]+)\\linewidth", latex))
    assert 0.99 < text_fraction + number_fraction <= 1
    assert text_fraction > 5 * number_fraction


def test_latex_table_with_many_columns_is_scaled_to_line_width():
    rows = pd.DataFrame({f"method{index}": [1] for index in range(16)})
    assert r"\resizebox{\linewidth}" in format_latex_table(Table("name", "", rows))


def test_short_columns_do_not_wrap_beside_long_text():
    widths = ColumnWidths.measure_cells([["Stop reason", "最小平方误差", "word " * 40]])
    assert widths.minima == [8, 6, 6]
    assert widths.compute_fractions(100) == pytest.approx([0.13, 0.14, 0.73])


def test_columns_of_formatted_numbers_count_as_numeric():
    rows = pd.DataFrame({"p": ["< 0.001", None], "mean": ["9.5 ± 1.2", "–"], "name": ["7", "PCA"]})
    assert get_numeric_column_mask(rows) == [True, True, False]


def test_latex_has_no_control_characters_or_greek_letters():
    latex = format_latex_table(Table("name", "ε\r\n\r\nθ", pd.DataFrame({"γ": ["a\x01→\x7f"]})))
    assert all(line.isascii() and line.isprintable() for line in latex.split("\n"))


def test_cells_have_no_negative_zero():
    _, first_row, _ = format_cells(pd.DataFrame({"rounded": [-0.0, 0.25], "raw": [-0.0, 1 / 3]}))
    assert first_row == ["0.00", "0"]
