"""The origin of a face set has all that a report needs to repeat the `load_faces` call."""

import pytest

from prlib.datasets import load_faces
from prlib.evaluation import FaceExperiment
from prlib.report.faces.code_snippet import generate_code_snippet
from tests.support.file_builders import build_zip, make_image_files


def crop_top_half(image):
    return image[: len(image) // 2]


@pytest.mark.parametrize(
    ("options", "expected_lines"),
    [
        ({}, ["from prlib.datasets import load_faces", "faces = load_faces('人脸 库.zip')"]),
        ({"per_person": 3}, ["faces = load_faces('人脸 库.zip', per_person=3)"]),
        (
            {"crop": crop_top_half},
            [
                f"from {__name__} import crop_top_half",
                "faces = load_faces('人脸 库.zip', crop=crop_top_half)",
            ],
        ),
    ],
    ids=["defaults", "per_person", "crop"],
)
def test_code_snippet_repeats_the_loader_call(options, expected_lines):
    faces = load_faces({"人脸 库.zip": build_zip(make_image_files())}, **options)
    code = generate_code_snippet(FaceExperiment.default(faces), faces)
    assert set(expected_lines) <= set(code.splitlines())
