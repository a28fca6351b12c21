"""A known set, written in a random layout and dialect, comes back or raises a question."""

import csv
import io
import random
from typing import NamedTuple

import numpy as np
import pytest

from prlib.datasets import load_points
from prlib.datasets.io.ambiguity import AmbiguousInputError
from prlib.errors import InputError
from tests.support.file_builders import build_mat, build_npz, build_xlsx

SEEDS_PER_TEST = 50
DIALECTS = [(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), (" ", "."), ("|", ".")]
LABEL_SETS = [
    ["0", "1", "2"],
    ["1", "2", "3"],
    ["-1", "1"],
    ["2", "4"],
    ["setosa", "versicolor", "virginica"],
    ["class 1", "class 2"],
    ["甲", "乙", "丙"],
    ["TRUE", "FALSE"],
]


class KnownSet(NamedTuple):
    X: np.ndarray
    labels: list[str]

    def is_equal(self, points):
        labels = [str(label).upper() for label in points.y]
        return np.array_equal(points.X, self.X) and labels == [text.upper() for text in self.labels]


def create_known_set(generator):
    """Draw a set. Some have more rows than the head of a file, after which pandas parses."""
    class_names = generator.choice(LABEL_SETS)
    labels = [name for name in class_names for _ in range(generator.choice([4, 5, 9, 70]))]
    shape = (len(labels), generator.randint(2, 5))
    values = np.random.default_rng(generator.getrandbits(32)).normal(size=shape)
    return KnownSet(
        (values * generator.choice([3, 5000])).round(generator.choice([2, 3, 17])), labels
    )


def create_rows(known, generator, decimal_mark="."):
    """Lay the set out as a table, with a random header, index column and label position."""
    feature_count = known.X.shape[1]
    header = generator.choice(
        [["x", "y", "z", "u", "v"], ["长", "宽", "高", "重", "深"], list("ABCDE")]
    )
    header = header[:feature_count]
    rows = [[str(value).replace(".", decimal_mark) for value in row] for row in known.X.tolist()]
    position = generator.choice([0, 1, feature_count, feature_count])
    header.insert(position, generator.choice(["class", "Label", "类别", "kind", "V9"]))
    for row, label in zip(rows, known.labels, strict=True):
        row.insert(position, label)
    if generator.random() < 0.5:
        first_index = generator.choice([0, 1])
        indices = list(range(first_index, first_index + len(rows)))
        if generator.random() < 0.5:
            generator.shuffle(indices)
        rows = [[str(index), *row] for index, row in zip(indices, rows, strict=True)]
        header.insert(0, generator.choice(["", "id", "idx", "序号", "Unnamed: 0", "n"]))
    return [header, *rows] if generator.random() < 0.7 else rows


def write_text(rows, delimiter, generator):
    stream = io.StringIO()
    quoting = generator.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    if delimiter == " " and not rows[0][0]:  # As R writes row names.
        rows = [rows[0][1:], *rows[1:]]
    line_end = generator.choice(["\n", "\r\n"])
    stream.write(generator.choice(["", "", f"Measurements{line_end * 2}", f"# v2{line_end}"]))
    csv.writer(stream, delimiter=delimiter, quoting=quoting, lineterminator=line_end).writerows(
        rows
    )
    encoding = generator.choice(["utf-8", "utf-8-sig", "utf-16", "gbk"])
    return stream.getvalue().encode(encoding)


def create_table_source(known, generator):
    if generator.random() < 0.1:
        return {"a.xlsx": build_xlsx(data=create_rows(known, generator))}
    delimiter, decimal_mark = generator.choice(DIALECTS)
    return {"a.txt": write_text(create_rows(known, generator, decimal_mark), delimiter, generator)}


def create_array_source(known, generator):
    matrix_name, label_name = generator.choice([("X", "y"), ("fea", "gnd"), ("P", "T"), ("a", "b")])
    is_numeric = known.labels[0][-1].isdigit() and " " not in known.labels[0]
    variables = {
        matrix_name: generator.choice([known.X, known.X.T]),
        label_name: np.array(known.labels, int if is_numeric else str),
    }
    if generator.random() < 0.3:
        variables["fold"] = np.arange(len(known.X)) % 2
    return {"a": generator.choice([build_mat, build_npz])(**variables)}


def is_reachable(known, source, **options):
    """Return whether the source loads as `known`, at once or by answering its questions."""
    try:
        return known.is_equal(load_points(source, **options))
    except AmbiguousInputError as error:
        return any(
            is_reachable(known, source, **options | dict(item.options)) for item in error.candidates
        )
    except InputError:
        if options:  # A wrong answer may lead to an invalid cell.
            return False
        raise


@pytest.mark.slow
@pytest.mark.parametrize("create_source", [create_table_source, create_array_source])
@pytest.mark.parametrize("batch", range(4))
def test_known_set_is_loaded_or_is_a_candidate(create_source, batch):
    for seed in range(batch * SEEDS_PER_TEST, (batch + 1) * SEEDS_PER_TEST):
        generator = random.Random(seed)
        known = create_known_set(generator)
        assert is_reachable(known, create_source(known, generator)), f"seed {seed}"


def create_damaged_source(known, generator):
    """Replace one cell of a point with an invalid value."""
    delimiter, decimal_mark = generator.choice(DIALECTS)
    rows = create_rows(known, generator, decimal_mark)
    row = rows[-generator.choice([1, len(known.X), generator.randint(1, len(known.X))])]
    columns = [index for index, cell in enumerate(row) if decimal_mark in cell]
    row[generator.choice(columns)] = generator.choice(["", "NA", "?", "abc", "inf", "#DIV/0!"])
    return {"a.txt": write_text(rows, delimiter, generator)}


@pytest.mark.slow
def test_row_with_an_invalid_cell_is_never_dropped():
    for seed in range(4 * SEEDS_PER_TEST):
        generator = random.Random(seed)
        source = create_damaged_source(create_known_set(generator), generator)
        with pytest.raises(InputError):
            load_points(source)
