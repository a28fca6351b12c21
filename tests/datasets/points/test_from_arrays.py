"""Point sets in MATLAB and NumPy files."""

import numpy as np
import pytest

from prlib.datasets import load_points
from tests.support.file_builders import build_mat, build_mat73, build_npz
from tests.support.point_files import (
    FIRST_CLASS,
    INTEGER_LABELS,
    OMEGA_LABELS,
    SECOND_CLASS,
    X,
    assert_points_equal,
)

LABELLED_MATRIX = np.column_stack([X, INTEGER_LABELS])
LABELLED_LAYOUTS = {
    "points_in_rows": {"P": X, "T": INTEGER_LABELS},
    "points_in_columns": {"P": X.T, "T": INTEGER_LABELS, "step": 0.1},
    "one_hot_labels": {"P": X, "T": np.eye(2)[np.array(INTEGER_LABELS) - 1]},
    "label_column": {"data": LABELLED_MATRIX},
    "label_row": {"data": LABELLED_MATRIX.T},
}
PER_CLASS_LAYOUTS = {
    "points_in_rows": {"w1": X[FIRST_CLASS], "w2": X[SECOND_CLASS]},
    "points_in_columns": {"w1": X[FIRST_CLASS].T, "w2": X[SECOND_CLASS].T},
    "classes_on_third_axis": {"w": np.dstack([X[FIRST_CLASS], X[SECOND_CLASS]])},
}

pytestmark = pytest.mark.parametrize("build_file", [build_mat, build_mat73, build_npz])


@pytest.mark.parametrize("layout", LABELLED_LAYOUTS)
def test_stored_labels_are_found(build_file, layout):
    data = build_file(**LABELLED_LAYOUTS[layout])
    assert_points_equal(load_points({"a": data}), INTEGER_LABELS)


@pytest.mark.parametrize("layout", PER_CLASS_LAYOUTS)
def test_each_unlabelled_matrix_is_one_class(build_file, layout):
    data = build_file(**PER_CLASS_LAYOUTS[layout])
    assert_points_equal(load_points({"a": data}), OMEGA_LABELS)
