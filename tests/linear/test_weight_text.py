"""Reading weights from printouts and files."""

import io

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose
from scipy.io import loadmat, savemat

from prlib.errors import InputError
from prlib.linear.program_check.printout import arrange_weights
from prlib.linear.user_weights import parse_user_weights
from prlib.linear.weight_files import read_weight_file
from prlib.linear.weight_text import parse_weight_text
from prlib.report.linear.trace_export import export_trace_csv, export_trace_mat
from tests.support.linear_problems import make_comparison, make_run

ROWS = np.array([[0, 0, 0], [1.5, -2, 1], [1250, -3, 2], [4, 0.25, 3]])


def format_rows(template):
    return "".join(template.format(*row, k=index) for index, row in enumerate(ROWS))


PRINTOUTS = {
    "NumPy array": repr(ROWS),
    "NumPy rows": "\n".join(map(str, ROWS)),
    "list of arrays": repr(list(ROWS)),
    "lists of NumPy scalars": repr([list(row) for row in ROWS]),
    "NumPy columns": "\n".join(str(row[:, None]) for row in ROWS),
    "log": format_rows("Epoch {k}: w = [{:g} {:g}], b = {:g}, errors=7\n") + "Done after 3 updates",
    "unknown metric": format_rows("a = [{:g} {:g} {:g}] norm 3.5\n"),
    "subscripts": format_rows("a({k}) = {:g} {:g} {:g}\n"),
    "Chinese log": format_rows("第{k}次迭代：权值为{:g}，{:g}，{:g}\n"),
    "counter": format_rows("{k} {:g} {:g} {:g}\n"),
    "CSV": "My run\nepoch,w1,w2,bias,errors\n" + format_rows("{k},{:g},{:g},{:g},5\r\n\r\n"),
    "pandas CSV": ",w1,w2,b\n" + format_rows("{k},{:g},{:g},{:g}\n"),
    "decimal commas": format_rows("{:g};{:g};{:g}\n").replace(".", ","),
    "accounting": "0,0,0\n1.5,(2),1\n1250,3-,2\n4,0.25,3",
    "one line": format_rows("{:g} {:g} {:g} "),
    "MATLAB literal": "A = [" + format_rows("{:g},{:g},{:g};") + "];",
    "MATLAB columns": format_rows("a =\n\n  {:.4f}\n  {:.4f}\n  {:.4f}\n\n"),
    "MATLAB counter": format_rows("k =\n\n  {k}\n\na =\n\n  {:.4f} {:.4f} {:.4f}\n\n"),
    "MATLAB scale": (
        ">> batch\na =\n\n 0 0 0\n\na =\n\n 1.5000 -2.0000 1.0000\n\n"
        "a =\n\n 1.0e+03 *\n\n 1.2500 -0.0030 0.0020\n\na =\n\n 4.0000 0.2500 3.0000\n"
    ),
    "MATLAB disp": (
        " 0 0 0\n\n 1.5000 -2.0000 1.0000\n\n 1.0e+03 *\n\n 1.2500 -0.0030 0.0020\n\n 4 0.25 3\n"
    ),
    "MATLAB wrapped": (
        "A =\n\n 1.0e+01 *\n\n Columns 1 through 3\n\n 0 0.15 125\n 0 -0.2 -0.3\n 0 0.1 0.2\n\n"
        " Column 4\n\n 0.4\n 0.025\n 0.3\n"
    ),
}


def read_rows(text):
    return arrange_weights(parse_weight_text(text, 1, 3), 1, 3)[:, 0]


def encode_mat(**variables):
    buffer = io.BytesIO()
    savemat(buffer, variables)
    return buffer.getvalue()


def encode_workbook():
    workbook = openpyxl.Workbook()
    for row in [["w1", "w2", "bias", "errors"], *([*row, 9] for row in ROWS.tolist())]:
        workbook.active.append(row)
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("name", PRINTOUTS)
def test_printout_is_parsed(name):
    assert_allclose(read_rows(PRINTOUTS[name]), ROWS)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (str(np.ones((500, 3))), "abbreviated"),
        ("1 2 3\n4 5\n6 7 8", "Line 2 has 2 numbers"),
        ("1,2,3\n4,#DIV/0!,5,6\n6,7,8", "Line 2 has 4 numbers"),
        ("no weights", "got 0"),
    ],
)
def test_invalid_printout_is_rejected(text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_rows(text)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.txt", PRINTOUTS["Chinese log"].encode("gbk")),
        ("a.csv", PRINTOUTS["CSV"].encode("utf-16")),
        ("a.mat", encode_mat(result=ROWS.T, k=3)),
        ("workspace.mat", encode_mat(X=np.ones((20, 3)), a=ROWS[-1], a_history=ROWS)),
        ("a.xlsx", encode_workbook()),
    ],
    ids=["GBK", "UTF-16", "one variable", "workspace", "workbook"],
)
def test_file_is_read(name, data):
    assert_allclose(read_rows(read_weight_file(data, name)), ROWS)


@pytest.mark.parametrize(
    ("data", "expected_message"),
    [
        (encode_mat(first=ROWS, second=ROWS), "several variables: first, second"),
        (encode_mat(a=ROWS)[:150], "a.mat"),
        (b"", "contains no weights"),
        (b"1 2 3\n" * 200_000, "more than 1,000,000 characters"),
    ],
    ids=["ambiguous", "truncated", "empty", "too long"],
)
def test_invalid_file_is_rejected(data, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_weight_file(data, "a.mat")


@pytest.mark.parametrize("export", [export_trace_csv, export_trace_mat])
@pytest.mark.parametrize(
    ("points", "rule_name", "degree"),
    [
        ("duda", "lms", 1),
        ("xor", "batch", 2),
        ("three_in_a_row", "perceptron", 1),
        ("outlier", "ho_kashyap", 1),
    ],
)
def test_exported_trace_matches_its_rule(points, rule_name, degree, export):
    run = make_run(points, rule_name, degree=degree)
    text = read_weight_file(export(run), "trace")
    comparison = make_comparison(points, degree=degree, user_weights=text, user_rule=rule_name)
    user_weights = parse_user_weights(comparison)
    assert user_weights.check.matches
    assert len(user_weights.history) == run.result.update_count + 1
    assert_allclose(user_weights.weights, run.weights)


def test_exported_samples_caused_their_updates():
    variables = loadmat(io.BytesIO(export_trace_mat(make_run("duda", "perceptron"))))
    Y = np.column_stack([variables["X"], np.ones(20)]) * variables["y"]
    indices = variables["sample"][1:, 0].astype(int) - 1
    assert_allclose(np.diff(variables["weights"], axis=0), Y[indices], atol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    "comment",
    ["x" + "1" * 300_000, "\n".join("a,b,t" + "," * count for count in range(1200))],
    ids=["digits", "headers"],
)
def test_long_text_before_weights_is_skipped(comment):
    """With quadratic time, the first case takes over 20 minutes."""
    assert parse_weight_text(f"{comment}\n1 2 3", 1, 3).tolist() == [[1, 2, 3]]
