"""Point sets in delimited text, matrix literals and workbooks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prlib.datasets import load_points
from prlib.datasets.io.load_log import LogTopic
from prlib.errors import InputError, MissingLabelsError
from tests.support.file_builders import build_xls, build_xlsx
from tests.support.loader_checks import get_logged_names
from tests.support.point_files import (
    FIRST_CLASS,
    INTEGER_LABELS,
    OMEGA_LABELS,
    SECOND_CLASS,
    TEXT_LAYOUTS,
    WORD_LABELS,
    X,
    assert_points_equal,
    format_rows,
)

INTEGER_CSV = format_rows()
WORD_CSV = format_rows(labels=WORD_LABELS)
COORDINATES = st.floats(-1e9, 1e9)


def load_text(text, encoding="utf-8"):
    return load_points({"points.csv": text.encode(encoding)})


def make_sheet_rows():
    return [["My data"], [], ["x", "y", "class"], *np.column_stack([X, INTEGER_LABELS]).tolist()]


@pytest.mark.parametrize("layout", TEXT_LAYOUTS)
def test_text_layout_is_detected(layout):
    text, expected_labels = TEXT_LAYOUTS[layout]
    assert_points_equal(load_text(text), expected_labels)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_text_encoding_is_detected(encoding):
    labels = ["甲"] * 3 + ["乙"] * 3
    points = load_text("身高,体重,类别\n" + format_rows(labels=labels), encoding)
    assert_points_equal(points, labels)
    assert points.features == ("身高", "体重")


@pytest.mark.parametrize("build_workbook", [build_xlsx, build_xls])
class TestWorkbook:
    def test_sheet_without_points_is_skipped(self, build_workbook):
        data = build_workbook(about=[["Read me"]], data=make_sheet_rows())
        assert_points_equal(load_points({"a.xls": data}))

    def test_each_unlabelled_sheet_is_one_class(self, build_workbook):
        data = build_workbook(w1=X[FIRST_CLASS].tolist(), w2=X[SECOND_CLASS].tolist())
        assert_points_equal(load_points({"a.xls": data}), OMEGA_LABELS)

    def test_error_names_the_invalid_cell(self, build_workbook):
        rows = make_sheet_rows()
        rows[4][1] = "n/a"
        with pytest.raises(InputError, match="row 5, column 2: “n/a”"):
            load_points({"a.xls": build_workbook(data=rows)})


def test_column_groups_may_differ_in_length():
    points = load_text("a,,b,\nx,y,x,y\n1,2,3,4\n5,6,7,8\n,,9,10\n")
    assert points.X.tolist() == [[1, 2], [5, 6], [3, 4], [7, 8], [9, 10]]
    assert points.y.tolist() == list("aabbb")


@pytest.mark.parametrize(
    ("text", "expected_labels"),
    [
        ("x,y,ok\n1,2,TRUE\n2,3,FALSE", ["TRUE", "FALSE"]),
        ("age,pay,y\n1,20,3\n2,30,4\n1,15,3\n2,10,4", [3, 4, 3, 4]),
        ("class,x,y\nmean,1,2\nkind,2,3\nmean,3,3", ["mean", "kind", "mean"]),
        ("0,1,2\n3,4,1\n5,6,2\n7,7,1", [2, 1, 2, 1]),
        ("w1=[1,2;3,4]; w2=[5,6;7,8]; x=[2,2];", ["w1", "w1", "w2", "w2"]),
    ],
)
def test_labels_are_distinguished_from_integer_features_and_headers(text, expected_labels):
    assert load_text(text).y.tolist() == expected_labels


def test_pair_selects_two_of_several_features():
    rows = format_rows("p{number},{x},{number}.5,{y},{label}", WORD_LABELS)
    points = load_text("name,a,b,c,species\n" + rows)
    assert points.features == ("a", "b", "c")
    assert get_logged_names(points, LogTopic.SKIPPED_COLUMN) == ["name"]
    assert_points_equal(points.pair(0, 2), WORD_LABELS)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (
            "x,y,c\n\n" + INTEGER_CSV.replace("-2.0", "two"),
            "row 4, column 1: “two” is not a number",
        ),
        (INTEGER_CSV.replace("0.5", "O.5"), "row 1, column 1: “O.5”"),
        (WORD_CSV.replace("1.5", "?"), "row 1, column 2"),
        (INTEGER_CSV.replace("7.5", "nan"), "row 5, column 2: “nan”"),
        (INTEGER_CSV.replace("7.5", ""), "row 5, column 2 is empty"),
        (INTEGER_CSV.replace("7.5,2", "7.5,"), "row 5, column 3 is empty"),
        (INTEGER_CSV.replace("7.5,2", "7.5,z"), "row 5, column 3: “z”"),
        (WORD_CSV.replace("-2.0,3.0", "a,b"), "row 2, column 1"),
        (WORD_CSV.replace("-2.0,3.0", "a,"), "row 2, column 1"),
        (INTEGER_CSV + "7", "row 7, column 3 is empty"),
        (INTEGER_CSV.replace("6.0,7.5", "6,0,7.5"), "row 5 has an extra value"),
        (format_rows("{x}kg,{y},{label}"), "row 1, column 1: “0.5kg”"),
        ("1\t1,234\t1\n2\t5\t2\n", "row 1, column 2: “1,234” could contain a decimal mark"),
        ("1,5;1.234;1\n2;5;2\n", "row 1, column 2: “1.234” could contain a decimal mark"),
        ("w1 = [1 2; 3 x]; w2 = [5 6; 7 8]", "“w1”, row 2, column 2"),
        ("w1 = [1 2; 3 4]; w2 = [5 6; 7 8", "brackets are balanced"),
        ("x,class\n" + format_rows("{x},{label}"), "at least 2 feature columns .* got 1"),
        ("x,y,class\n", "contains no points"),
        ("\0\1\2\3", "contains no points"),
    ],
)
def test_error_names_the_cause_and_the_cell(text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        load_text(text)


@pytest.mark.parametrize(
    "text",
    ["a,b\n" + format_rows("{x},{y}"), "a,b,c,d\n" + format_rows("{x},{y},{y},{x}")],
    ids=["two_columns", "four_columns"],
)
def test_table_without_labels_is_rejected(text):
    with pytest.raises(MissingLabelsError, match="has no class labels"):
        load_text(text)


@given(
    rows=st.lists(
        st.tuples(COORDINATES, COORDINATES, st.sampled_from("ab")), min_size=1, max_size=20
    ),
    separators=st.sampled_from([(",", "."), (";", ","), ("\t", "."), (" ", ".")]),
)
def test_points_round_trip_through_text(rows, separators):
    delimiter, decimal_mark = separators
    text = "\n".join(delimiter.join(map(str, row)) for row in [("x", "y", "class"), *rows])
    points = load_text(text.replace(".", decimal_mark))
    assert [(*point, label) for point, label in zip(points.X, points.y, strict=True)] == rows
