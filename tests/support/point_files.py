"""Six points in two classes, written in every text layout that `load_points` accepts."""

import numpy as np
from numpy.testing import assert_array_equal

X = np.array([[0.5, 1.5], [-2, 3], [4.25, 0], [2, -1], [6, 7.5], [-3.5, 8]])
INTEGER_LABELS = [1, 1, 1, 2, 2, 2]
SIGNED_LABELS = [1, 1, 1, -1, -1, -1]
WORD_LABELS = ["red"] * 3 + ["blue"] * 3
MULTI_WORD_LABELS = ["big cat"] * 3 + ["dog"] * 3
OMEGA_LABELS = ["w1"] * 3 + ["w2"] * 3
FIRST_CLASS = slice(0, 3)
SECOND_CLASS = slice(3, 6)


def assert_points_equal(points, expected_labels=INTEGER_LABELS):
    """Assert that a point set has the features `X` and `expected_labels`."""
    assert_array_equal(points.X, X)
    assert points.y.tolist() == expected_labels


def format_rows(template="{x},{y},{label}", labels=INTEGER_LABELS, end="\n", rows=slice(None)):
    """Format one line per point.

    Args:
        template: Format string with the fields `x`, `y`, `label` and the 1-based `number`.
        labels: The label of each of the six points.
        end: Line terminator.
        rows: The points to include.
    """
    lines = [
        template.format(x=x, y=y, label=label, number=number) + end
        for number, ((x, y), label) in enumerate(zip(X, labels, strict=True), 1)
    ]
    return "".join(lines[rows])


def _format_side_by_side(template):
    """Format one point of each class per line, as four positional fields and `number`."""
    point_pairs = zip(X[FIRST_CLASS], X[SECOND_CLASS], strict=True)
    return "".join(
        template.format(*left, *right, number=number) + "\n"
        for number, (left, right) in enumerate(point_pairs, 1)
    )


def _format_csv(*rows):
    return "\n".join(",".join(map(str, row)) for row in rows)


FIRST_BLOCK = format_rows("{x} {y}", rows=FIRST_CLASS)
SECOND_BLOCK = format_rows("{x} {y}", rows=SECOND_CLASS)

# Each table maps a layout's name to its text and its expected labels.
_DELIMITER_LAYOUTS = {
    "commas": (format_rows(), INTEGER_LABELS),
    "tabs": ("x\ty\tclass\r\n" + format_rows("{x}\t{y}\t{label}", end="\r\n"), INTEGER_LABELS),
    "spaces": ("# x y c\n" + format_rows("  {x:8.3e}   {y:.2f} {label:.1f} "), INTEGER_LABELS),
    "cr_line_endings": (format_rows(end="\r"), INTEGER_LABELS),
    "decimal_commas_with_semicolons": (
        "x;y;Klasse\n" + format_rows("{x:.3f};{y:.3f};{label}").replace(".", ","),
        INTEGER_LABELS,
    ),
    "decimal_commas_with_spaces": (
        format_rows("{x} {y} {label}").replace(".", ","),
        INTEGER_LABELS,
    ),
    "decimal_commas_in_quotes": (
        format_rows('"{x}","{y}",{label}').replace(".", ","),
        INTEGER_LABELS,
    ),
    "full_width_characters": (
        format_rows("{x}，{y}，{label}").replace("-", "−").replace("5", "５"),
        INTEGER_LABELS,
    ),
    "coordinate_tuples": (format_rows("({x}, {y}), {label}"), INTEGER_LABELS),
    "trailing_semicolons": (format_rows("{x} {y} {label};"), INTEGER_LABELS),
}
_HEADER_LAYOUTS = {
    "title_and_footer": (
        "Exercise 2, 2024\n\nx1,x2,class\n" + format_rows(end="\n\n") + "Source: me\n",
        INTEGER_LABELS,
    ),
    "unit_row": ("x1,x2,class\n(cm),(cm),\n" + format_rows() + "\x1a", INTEGER_LABELS),
    "numbers_in_title": ("Lab,2,2024\nx1,x2,class\n" + format_rows(), INTEGER_LABELS),
    "empty_margins": (
        ",,,,\n,x1,x2,class,\n" + format_rows(",{x},{y},{label},") + ",,,,\n",
        INTEGER_LABELS,
    ),
    "total_row": (
        "class,x,y\n" + format_rows("{label},{x},{y}") + "Total,7.25,19\n",
        INTEGER_LABELS,
    ),
    "repeated_header": (
        f"x,y,c\n{format_rows(rows=FIRST_CLASS)}x,y,c\n{format_rows(rows=SECOND_CLASS)}",
        INTEGER_LABELS,
    ),
    "pandas_index": (",0,1,2\n" + format_rows("{number},{x},{y},{label}"), INTEGER_LABELS),
    "id_and_remark_columns": (
        "ID,Label,x,y,remark\n" + format_rows("{number}0,{label},{x},{y},seen {number}"),
        INTEGER_LABELS,
    ),
}
_LABEL_LAYOUTS = {
    "label_first": (format_rows("{label},{x},{y}"), INTEGER_LABELS),
    "signed_labels": (format_rows("{x},{y},{label:+}", SIGNED_LABELS), SIGNED_LABELS),
    "mixed_case_labels": (
        format_rows(labels=["red", "Red", " RED", *WORD_LABELS[3:]]),
        WORD_LABELS,
    ),
    "word_label_first": (format_rows("{label} {x} {y}", WORD_LABELS), WORD_LABELS),
    "multi_word_labels": (format_rows("{x} {y} {label}", MULTI_WORD_LABELS), MULTI_WORD_LABELS),
    "points_in_columns": (_format_csv(*X.T, INTEGER_LABELS), INTEGER_LABELS),
    "points_in_columns_with_row_names": (
        _format_csv(["x", *X[:, 0]], ["y", *X[:, 1]], ["c", *OMEGA_LABELS]),
        OMEGA_LABELS,
    ),
    "row_blocks": (f"{FIRST_BLOCK}\n{SECOND_BLOCK}", INTEGER_LABELS),
    "titled_row_blocks": (f"w1:\n{FIRST_BLOCK}w2:\n{SECOND_BLOCK}", OMEGA_LABELS),
}
_COLUMN_GROUP_LAYOUTS = {
    "groups_with_empty_column": (_format_side_by_side("{},{},,{},{}"), INTEGER_LABELS),
    "groups_with_numbered_header": (
        "x1,y1,x2,y2\n" + _format_side_by_side("{},{},{},{}"),
        INTEGER_LABELS,
    ),
    "groups_with_prefixed_header": (
        "w1_x1,w1_x2,w2_x1,w2_x2\n" + _format_side_by_side("{},{},{},{}"),
        OMEGA_LABELS,
    ),
    "groups_as_in_duda": (
        ",w1,,w2,\nsample,x1,x2,x1,x2\n" + _format_side_by_side("{number},{},{},{},{}"),
        OMEGA_LABELS,
    ),
    "groups_with_remarks": (
        "x,y,w1,,x,y,w2,remark\n" + _format_side_by_side("{},{},,,{},{},,fine"),
        OMEGA_LABELS,
    ),
    "groups_with_units": (
        "w1,x,y,,w2,x,y\n,-,cm,,,-,cm\n" + _format_side_by_side(",{},{},,,{},{}"),
        OMEGA_LABELS,
    ),
    "groups_with_label_columns": (
        "x,y,class,x,y,class\n" + _format_side_by_side("{},{},w1,{},{},w2"),
        OMEGA_LABELS,
    ),
}
_LITERAL_LAYOUTS = {
    "matlab_matrix_per_class": (
        f"% [data]\nclear;\nw1 = [{FIRST_BLOCK}];\nw2=[{SECOND_BLOCK}]; X = [w1; w2];",
        OMEGA_LABELS,
    ),
    "matlab_transposed": (
        "w1 = [.5 -2 4.25; 1.5 3 0]';\nw2 = [2, 6, -3.5; ...\n -1, 7.5, 8]';",
        OMEGA_LABELS,
    ),
    "matlab_label_vector": (
        f"X = [{FIRST_BLOCK}{SECOND_BLOCK}]; y = [1 1 1 2 2 2]';",
        INTEGER_LABELS,
    ),
    "matlab_with_reordered_copy": (
        f"X = [{FIRST_BLOCK}{SECOND_BLOCK}]; y = [1 1 1 2 2 2]; Z = [{SECOND_BLOCK}{FIRST_BLOCK}];",
        INTEGER_LABELS,
    ),
    "matlab_vector_per_feature": (
        f"x = {X[:, 0].tolist()}\ny = {X[:, 1].tolist()}\nc = {INTEGER_LABELS}",
        INTEGER_LABELS,
    ),
    "matlab_without_assignment": (f"[{format_rows(end=';')}]", INTEGER_LABELS),
    "numpy_arrays": (f"X = np.array({X.tolist()})\ny = np.array({INTEGER_LABELS})", INTEGER_LABELS),
}
TEXT_LAYOUTS = (
    _DELIMITER_LAYOUTS | _HEADER_LAYOUTS | _LABEL_LAYOUTS | _COLUMN_GROUP_LAYOUTS | _LITERAL_LAYOUTS
)
