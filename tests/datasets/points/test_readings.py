"""Files with one reading load unasked; files with several raise a question with the options."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import dump_svmlight_file, load_iris, load_wine

from prlib.datasets import load_points
from prlib.datasets.io.ambiguity import AmbiguousInputError
from prlib.datasets.io.text_encoding import decode_file_names
from prlib.errors import InputError
from tests.support.file_builders import build_mat, build_npy, build_xlsx
from tests.support.point_files import (
    FIRST_BLOCK,
    INTEGER_LABELS,
    SECOND_BLOCK,
    WORD_LABELS,
    X,
    assert_points_equal,
    format_rows,
)

GREEK_LABELS = ["ω1"] * 3 + ["ω2"] * 3
SPACED_LABELS = ["class 1"] * 3 + ["class 2"] * 3
CHINESE_LABELS = ["甲 类"] * 3 + ["乙"] * 3
FLAGS = [0, 1, 0, 1, 0, 1]
SHUFFLED_INDEX = [12, 1, 40, 0, 3, 7]
ARFF_HEADER = "% toy\n@RELATION toy\n@attribute 宽 real\n@attribute 'b c' numeric\n@attribute k "


def format_with_column(template, values, labels=INTEGER_LABELS):
    """Format the rows with a further field, ``{{extra}}``, that takes `values`."""
    lines = format_rows(template, labels).splitlines(keepends=True)
    return "".join(line.format(extra=value) for line, value in zip(lines, values, strict=True))


def create_source(content):
    return {"a.txt": content.encode()} if isinstance(content, str) else content


CLEAR_FILES = {
    "utf8_greek": ("x,y,class\n" + format_rows(labels=GREEK_LABELS), GREEK_LABELS),
    "r_write_table": ('"x" "y" "k"\n' + format_rows('"{number}" {x} {y} {label}'), INTEGER_LABELS),
    "r_subset": (
        '"x" "y" "k"\n' + format_with_column('"{{extra}}" {x} {y} {label}', SHUFFLED_INDEX),
        INTEGER_LABELS,
    ),
    "r_write_csv2": (
        '"";"x";"y";"k"\n'
        + format_rows('"{number}";{x};{y};"{label}"', WORD_LABELS).replace(".", ","),
        WORD_LABELS,
    ),
    "r_saved_twice": (
        '"","X","a","b","k"\n' + format_rows('"{number}",{number},{x},{y},{label}'),
        INTEGER_LABELS,
    ),
    "header_without_label": ("x,y\n" + format_rows(), INTEGER_LABELS),
    "labels_with_spaces": (
        "x\ty\tclass\n" + format_rows("{x}\t{y}\t{label}", SPACED_LABELS),
        SPACED_LABELS,
    ),
    "alignment_tabs": (format_rows("{x}\t{y}\t{label}").replace("\t3", "\t\t3"), INTEGER_LABELS),
    "mixed_delimiters": (format_rows("{x},{y} {label}", WORD_LABELS), WORD_LABELS),
    "label_and_group": (
        "a,b,label,age_group\n" + format_with_column("{x},{y},{label},{{extra}}", "pqpqpq"),
        INTEGER_LABELS,
    ),
    "split_column": (
        format_with_column("{x},{y},{label},{{extra}}", ["train", "test"] * 3),
        INTEGER_LABELS,
    ),
    "shuffled_index": (
        ",x,y,class\n" + format_with_column("{{extra}},{x},{y},{label}", SHUFFLED_INDEX),
        INTEGER_LABELS,
    ),
    "idx_column": ("idx,u,v,label\n" + format_rows("{number},{x},{y},{label}"), INTEGER_LABELS),
    "index_last": ("u,v,label,PointId\n" + format_rows("{x},{y},{label},{number}"), INTEGER_LABELS),
    "unnamed_index_last": ("k,u,v,\n" + format_rows("{label},{x},{y},{number}"), INTEGER_LABELS),
    "line_break_in_header": (
        '"x\n(cm)"\ty\tk\n' + format_rows("{x}\t{y}\t{label}", SPACED_LABELS),
        SPACED_LABELS,
    ),
    "pandas_default_header": ("0,1,2\n" + format_rows("{x},{y},{label}.0"), INTEGER_LABELS),
    "numbers_as_names": ("400,500,class\n" + format_rows(), INTEGER_LABELS),
    "markdown": ("|x|y|k|\n|--|--|--|\n" + format_rows("|{x}|{y}|{label}|"), INTEGER_LABELS),
    "numbered_titles": (
        f"Class 1\n{FIRST_BLOCK}Class 2\n{SECOND_BLOCK}",
        ["Class 1"] * 3 + ["Class 2"] * 3,
    ),
    "summary_rows": (
        "k,x,y\n" + format_rows("{label},{x},{y}") + "Mean,1,2\nSD,3,4",
        INTEGER_LABELS,
    ),
    "arff": (
        ARFF_HEADER + "{'甲 类', 乙}\n@data\n" + format_rows("{x}, {y},'{label}'", CHINESE_LABELS),
        CHINESE_LABELS,
    ),
    "python_strings": (f"X = np.array({X.tolist()})\ny = {WORD_LABELS}", WORD_LABELS),
    "label_file": (
        {"X.csv": format_rows("{x},{y}").encode(), "y.csv": b"label\n1\n1\n1\n2\n2\n2\n"},
        INTEGER_LABELS,
    ),
    "label_array": ({"X.npy": build_npy(X), "y.npy": build_npy(INTEGER_LABELS)}, INTEGER_LABELS),
}

ROWS = np.column_stack([X, INTEGER_LABELS]).tolist()
# The source, and the options of the candidate that gives `X` with `INTEGER_LABELS`.
AMBIGUOUS_FILES = {
    "two_label_names": (
        "x,y,class,label\n" + format_with_column("{x},{y},{label},{{extra}}", "pqpqpq"),
        {"label_column": "class"},
    ),
    "words_and_numbers": (
        "a,b,sex,sick\n" + format_with_column("{x},{y},{{extra}},{label}", "MFMFMF"),
        {"label_column": "sick"},
    ),
    "unnamed_identifier": (
        format_with_column("{{extra}},{x},{y},{label}", SHUFFLED_INDEX),
        {"feature_columns": [2, 3]},
    ),
    "unnamed_pairs": (
        "".join(f"{a} {b} {c} {d}\n" for a, b, c, d in np.hstack([X[:3], X[3:]])),
        {"layout": "side_by_side"},
    ),
    "two_label_variables": (
        {"a.mat": build_mat(X=X, pose=FLAGS, kind=INTEGER_LABELS)},
        {"label_column": "kind"},
    ),
    "two_halves": (
        {"a.mat": build_mat(Xtr=X + 1, Ytr=FLAGS, Xte=X, Yte=INTEGER_LABELS)},
        {"tables": ["Xte"]},
    ),
    "two_sheets": ({"a.xlsx": build_xlsx(p=ROWS[::-1], q=ROWS)}, {"tables": ["a.xlsx/q"]}),
    "unlabelled_half": (
        {"train.csv": format_rows().encode(), "test.csv": FIRST_BLOCK.encode()},
        {"tables": ["train.csv"]},
    ),
}


def get_candidate_options(source):
    with pytest.raises(AmbiguousInputError) as raised:
        load_points(create_source(source))
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.message.to("zh") != str(error)
    assert all(name in str(error) for item in error.candidates for name in item.options)
    return [candidate.options for candidate in error.candidates]


@pytest.mark.parametrize("name", CLEAR_FILES)
def test_file_with_one_reading_is_loaded(name):
    content, expected_labels = CLEAR_FILES[name]
    assert_points_equal(load_points(create_source(content)), expected_labels)


@pytest.mark.parametrize("name", AMBIGUOUS_FILES)
def test_question_lists_the_option_that_gives_the_points(name):
    content, options = AMBIGUOUS_FILES[name]
    assert options in get_candidate_options(content)
    assert_points_equal(load_points(create_source(content), **options))


@pytest.mark.parametrize(
    ("text", "first_points"),
    [
        ("1\t1,234\ta\n2\t5\tb\n", [[1, 1234], [1, 1.234]]),
        ("0,1,2\n0.5,1.5,2\n3.5,1,1\n4,2,1\n", [[0.5, 1.5], [0, 1]]),
        ("1,5 200,5\n2,5 300,5\n\n3,5 400,5\n4,5 500,5\n", [[1, 5200, 5], [1.5, 200.5]]),
    ],
    ids=["decimal_mark", "header_row", "delimiter"],
)
def test_each_candidate_gives_its_own_reading(text, first_points):
    source = create_source(text)
    options = get_candidate_options(text)
    layout = {"layout": "blocks"} if "\n\n" in text else {}
    assert [load_points(source, **item, **layout).X[0].tolist() for item in options] == first_points


def test_flag_before_the_class_column_is_a_question():
    text = format_with_column("{{extra}} {label} {x} {y}", FLAGS)
    assert {"label_column": 2} in get_candidate_options(text)
    assert_points_equal(load_points(create_source(text), label_column=2, feature_columns=[3, 4]))


def test_matrix_beside_a_family_of_classes_is_a_question():
    text = f"w1 = [{FIRST_BLOCK}]; w2 = [{SECOND_BLOCK}]; sigma = [1 0; 0 2];"
    assert get_candidate_options(text) == [
        {"tables": ["w1", "w2"]},
        {"tables": ["w1", "w2", "sigma"]},
    ]


def test_square_matrix_with_labels_is_a_question():
    matrix = np.arange(16).reshape(4, 4) + 0.5
    source = {"a.mat": build_mat(X=matrix, y=[1, 1, 2, 2])}
    assert get_candidate_options(source) == [{"transpose": False}, {"transpose": True}]
    assert_array_equal(load_points(source, transpose=True).X, matrix.T)


def test_interleaved_class_numbers_are_not_a_row_counter():
    labels = [1, 2, 3, 1, 2, 3]
    assert_points_equal(load_points(create_source(format_rows("{label},{x},{y}", labels))), labels)


def test_whole_features_with_names_like_an_index_are_kept():
    points = load_points(create_source("points,NO,b,class\n31,2,1.5,p\n12,2,2.5,q\n25,7,3.5,q\n"))
    assert points.features == ("points", "NO", "b")


@pytest.mark.parametrize(
    "text",
    [
        "1,3,9,1\n1,8,0,0\n1,3,3,7\n2,2,1,2\n2,1,0,0\n2,2,4,2\n",
        "3,9,1\n8,0,0\n3,3,7\n\n2,1,2\n1,0,0\n2,4,2\n",
        "3,9,1,,2,1,2\n8,0,0,,1,0,0\n3,3,7,,2,4,2\n",
    ],
    ids=["first_column", "blocks", "side_by_side"],
)
def test_small_whole_coordinates_are_not_labels(text):
    points = load_points(create_source(text))
    assert points.X.tolist() == [[3, 9, 1], [8, 0, 0], [3, 3, 7], [2, 1, 2], [1, 0, 0], [2, 4, 2]]
    assert points.y.tolist() == INTEGER_LABELS


def test_binary_coordinates_of_class_matrices_are_not_labels():
    points = load_points(
        create_source("w1=[0 0 0;1 0 0;1 0 1;1 1 0]; w2=[0 0 1;0 1 1;0 1 0;1 1 1]")
    )
    assert points.X.shape == (8, 3)
    assert points.y.tolist() == ["w1"] * 4 + ["w2"] * 4


def test_listed_files_with_the_same_header_are_merged_with_a_note():
    data = ("x,y,class\n" + format_rows()).encode()
    points = load_points({"train.csv": data, "test.csv": data})
    assert points.y.tolist() == INTEGER_LABELS * 2
    assert "merged" in points.notes[0]


def test_spaces_group_thousands_in_a_tab_separated_file():
    points = load_points(create_source("a\tb\tclass\n1 201,04\t7,46\t1\n1 197,79\t4,51\t2\n"))
    assert points.X.tolist() == [[1201.04, 7.46], [1197.79, 4.51]]


def test_arff_declares_the_names_and_the_class():
    text = ARFF_HEADER + "{1,2}\n@data\n" + format_rows("{x}, {y}, {label}")
    assert load_points(create_source(text)).features == ("宽", "b c")


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_fills_omitted_values_with_zero(tmp_path, zero_based):
    dump_svmlight_file(X, INTEGER_LABELS, str(tmp_path / "a"), zero_based=zero_based, comment="c")
    assert_points_equal(load_points(tmp_path / "a"))


@pytest.mark.parametrize("load_reference", [load_iris, load_wine])
@pytest.mark.parametrize("writer", ["to_csv", "to_string", "to_numbered_csv"])
def test_table_written_by_pandas_equals_its_source(load_reference, writer):
    reference = load_reference(as_frame=True)
    frame = reference.frame.sample(frac=1, random_state=0)
    if writer == "to_numbered_csv":
        frame, writer = frame.set_axis(range(frame.shape[1]), axis=1), "to_csv"
    points = load_points(create_source(getattr(frame, writer)()))
    assert_array_equal(np.column_stack([points.X, points.y]), frame)


@pytest.mark.parametrize("label_column", ["Outcome", "outcome", 1, np.int64(1)])
def test_label_column_is_a_header_or_a_number(label_column):
    rows = format_with_column("{label},{x},{y},{{extra}}", "pqpqpq")
    assert_points_equal(
        load_points(create_source("Outcome,a,b,class\n" + rows), label_column=label_column)
    )


def test_options_select_features_and_classes_and_ignore_other_invalid_cells():
    text = "a,b,c,class\n1,?,2,p\n3,4,5,q\n6,7,8,r\n"
    points = load_points(create_source(text), feature_columns=["c", 1], classes=["r", "p"])
    assert (points.X.tolist(), points.y.tolist()) == ([[2, 1], [8, 6]], ["p", "r"])
    assert points.features == ("c", "a")


def test_header_row_skips_the_rows_above_it():
    text = "6,2,1\n7,7,7\nx,y,class\n" + format_rows()
    assert_points_equal(load_points(create_source(text), header_row=3))


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"label_column": "z"}, r"label_column .* got 'z'.* 1 \(x\), 2 \(y\), 3 \(class\)"),
        ({"label_column": 0}, "label_column .* got 0"),
        ({"label_column": True}, "label_column .* got True"),
        ({"label_column": 3, "feature_columns": [1, 3]}, "cannot be both"),
        ({"label_column": 3, "layout": "blocks"}, "either label_column or layout"),
        ({"feature_columns": "xy"}, "feature_columns .* got 'xy'"),
        ({"feature_columns": []}, "at least 2 feature columns"),
        ({"classes": [3]}, r"labels 1, 2, got \[3\]"),
        ({"layout": "rows"}, "layout .* got 'rows'"),
        ({"layout": "blocks"}, "no blocks"),
        ({"layout": "side_by_side"}, "side by side"),
        ({"tables": ["b"]}, "tables .* a.txt"),
        ({"header_row": -1}, "header_row .* got -1"),
        ({"header_row": 99}, "no points"),
        ({"delimiter": ":"}, "delimiter .* got ':'"),
    ],
)
def test_invalid_option_is_named(options, expected_message):
    with pytest.raises(InputError, match=expected_message):
        load_points(create_source("x,y,class\n" + format_rows()), **options)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("x,y,class\n,2.5,a\n1,2,a\n3,4,b\n", "row 2, column 1 is empty"),
        ("NA,NA,a\n1,2,a\n3,4,b\n", "row 1, column 1: “NA”"),
        ("x,y,class\n1,2,a\n3,4,NA\n5,6,b\n", "row 3, column 3: “NA” marks a missing label"),
        ("x,y,class\n1,2,1\ntwo,,1\n5,6,2\n", "row 3, column 1: “two”"),
        ("x,y,class\n1,2,a\n3;4;a\n5,6,b\n7,8,b\n", "row 3"),
        (ARFF_HEADER + "{p,q}\n@data\n1,2,p\n3,?,q\n", "row 8, column 2"),
        (ARFF_HEADER + "{p,q}\n@data\n1,2,r\n", "not a valid ARFF"),
        ('x,y,class\n1,2,a\n3,4,"a\n5,6,b\n7,8,b\n', "row 3, column 3: a quotation mark"),
        ("x,y,class\nabc,def,a\n1,2,a\n3,4,b\n", "row 2, column 1: “abc”"),
        (",?,a\n1,2,a\n3,4,b\n", "row 1, column 1 is empty"),
        ("1 1:2 2:3\n2 2:x\n", "not a valid libsvm"),
        ("w = [1 2; 3 4]; w = [5 6; 7 8];", "two different matrices"),
    ],
)
def test_invalid_row_is_reported_and_not_dropped(text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        load_points(create_source(text))


def test_only_undecoded_file_names_are_decoded():
    escaped_name = "张三".encode("gbk").decode(errors="surrogateescape")
    assert decode_file_names(["ω1", escaped_name, "José"]) == ["ω1", "张三", "José"]
