"""Validation of a source as a face set."""

import numpy as np
import pytest

from prlib.datasets import load_faces
from prlib.datasets.io.load_log import LogTopic
from prlib.errors import InputError
from tests.support.file_builders import (
    build_mat,
    build_zip,
    encode_image,
    make_face_images,
    make_image_files,
)
from tests.support.loader_checks import get_logged_names

FACE = make_face_images()[0]
WORD_DOCUMENT = build_zip({"[Content_Types].xml": b""} | make_image_files())
INVALID_SOURCES = {
    "text_file": ({"notes.txt": b"hello"}, "contains no face set"),
    "empty_zip": ({"a.zip": build_zip({})}, "contains no face set"),
    "empty_file": ({"a.zip": b""}, "is empty"),
    "error_page": ({"a.zip": b"<html>404</html>"}, "truncated or corrupt"),
    "word_document": ({"a.docx": WORD_DOCUMENT}, "contains no face set"),
    "small_matrix": ({"a.mat": build_mat(X=np.eye(3))}, "contains no face set"),
    "one_image": ({"me.png": encode_image(FACE, "PNG")}, "at least two people"),
    "only_corrupt_images": ({"a/1.jpg": b"no", "b/1.jpg": b"no"}, r"corrupt \(2\): a/1\.jpg"),
}


@pytest.mark.parametrize("case", INVALID_SOURCES)
def test_source_without_a_face_set_is_rejected(case):
    source, expected_message = INVALID_SOURCES[case]
    with pytest.raises(InputError, match=expected_message):
        load_faces(source)


def test_person_with_one_image_is_loaded_and_logged():
    faces = load_faces(make_image_files() | {"s5/1.pgm": encode_image(FACE // 2)})
    assert faces.person_count == 5
    assert faces.images_per_person.tolist() == [3, 3, 3, 3, 1]
    assert get_logged_names(faces, LogTopic.SINGLE_IMAGE) == ["s5"]
