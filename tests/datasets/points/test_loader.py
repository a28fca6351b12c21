"""Point sets that are spread over several files."""

import pytest

from prlib.datasets import load_points
from tests.support.file_builders import build_mat, build_npy, build_zip, write_files
from tests.support.point_files import (
    FIRST_BLOCK,
    FIRST_CLASS,
    OMEGA_LABELS,
    SECOND_BLOCK,
    SECOND_CLASS,
    X,
    assert_points_equal,
    format_rows,
)

TEXT_FILES = {
    "w2.txt": SECOND_BLOCK.encode(),
    "w1.txt": FIRST_BLOCK.encode(),
    "README": b"Lab 1 of 2",
}
SOURCES = {
    "text": TEXT_FILES,
    "zip": {"a.zip": build_zip(TEXT_FILES)},
    "npy": {"w1.npy": build_npy(X[FIRST_CLASS]), "w2.npy": build_npy(X[SECOND_CLASS])},
    "mat": {"w1.mat": build_mat(X=X[FIRST_CLASS]), "w2.mat": build_mat(X=X[SECOND_CLASS])},
}


@pytest.mark.parametrize("source_name", SOURCES)
def test_each_unlabelled_file_is_one_class(source_name):
    assert_points_equal(load_points(SOURCES[source_name]), OMEGA_LABELS)


def test_class_files_load_from_a_directory_or_a_list_of_paths(tmp_path):
    write_files(tmp_path, TEXT_FILES)
    assert_points_equal(load_points(tmp_path), OMEGA_LABELS)
    assert_points_equal(load_points(list(tmp_path.iterdir())), OMEGA_LABELS)


def test_columns_of_several_files_are_aligned_by_name():
    first_text = "a,b,class\n" + format_rows(rows=FIRST_CLASS)
    second_text = "class,b,a\n" + format_rows("{label},{y},{x}", rows=SECOND_CLASS)
    assert_points_equal(load_points({"1": first_text.encode(), "2": second_text.encode()}))
