"""The `source` argument: directories, lists of paths and uploaded files."""

import io

import pytest

from prlib.datasets import load_faces, load_points
from prlib.datasets.faces.origin import FunctionReference
from prlib.datasets.io.file_sources import index_files_by_name
from prlib.datasets.io.load_log import LogTopic
from prlib.errors import InputError
from tests.support.file_builders import make_image_files, write_files
from tests.support.loader_checks import assert_complete_face_set, get_logged_names


def test_directory_loads_without_its_hidden_and_unrelated_files(tmp_path):
    hidden_files = {"s1/Thumbs.db": b"x", "s1/._1.pgm": b"\0\5", ".git/a.pgm": b""}
    files = make_image_files() | hidden_files | {"README": b"hello"}
    directory = write_files(tmp_path / "人脸 库", files)
    (directory / "s9").mkdir()

    faces = load_faces(str(directory))

    assert_complete_face_set(faces)
    assert get_logged_names(faces, LogTopic.UNRELATED) == ["README"]
    assert get_logged_names(faces, LogTopic.EMPTY_DIRECTORY) == ["s9"]
    assert sorted(get_logged_names(faces, LogTopic.HIDDEN)) == [
        ".git",
        "s1/._1.pgm",
        "s1/Thumbs.db",
    ]
    assert faces.origin.loader == FunctionReference("prlib.datasets", "load_faces")
    assert faces.origin.args == ("人脸 库",)
    assert faces.origin.kwargs == {}


def test_source_can_be_an_iterable_of_directories_or_files(tmp_path):
    write_files(tmp_path, make_image_files())
    assert_complete_face_set(load_faces(sorted(tmp_path.iterdir())))
    assert_complete_face_set(load_faces(tmp_path.glob("*/*.pgm")))


def test_missing_path_is_reported(tmp_path):
    with pytest.raises(InputError, match=r"missing\.zip” cannot be opened"):
        load_faces(tmp_path / "missing.zip")


@pytest.mark.parametrize("load_dataset", [load_faces, load_points])
class TestUnsupportedSourceType:
    @pytest.mark.parametrize("source", [None, 3, b"PK\x03\x04"], ids=["none", "int", "bytes"])
    def test_error_names_the_type(self, load_dataset, source):
        with pytest.raises(
            InputError, match=f"source must be a path.* got {type(source).__name__}"
        ):
            load_dataset(source)

    def test_file_object_is_rejected(self, load_dataset):
        with pytest.raises(InputError, match=r"source must be a path.* got BytesIO"):
            load_dataset(io.BytesIO(b"1,2,3\n"))


def test_different_uploads_with_the_same_name_are_rejected():
    with pytest.raises(InputError, match=r"Several files are named “1\.pgm”"):
        index_files_by_name([("1.pgm", b"a"), ("1.pgm", b"b")])
