"""An experiment file records how its face set was loaded, and version 1 files still run."""

import json

import cv2
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from prlib.cli import main
from prlib.datasets import load_faces
from prlib.errors import InputError
from prlib.evaluation import FaceExperiment
from prlib.experiments.serialization import decode_experiment, encode_experiment
from tests.datasets.faces.test_bursts import make_burst_files
from tests.support.file_builders import (
    LABELS,
    build_zip,
    encode_image,
    make_face_images,
    make_image_files,
)

SETTINGS = {"methods": ("eigenfaces",), "train_per_person": 1, "repeats": 1, "contents": ()}
AMBIGUOUS_FILES = make_image_files("{image}_{person}.pgm")
OTHER_DIGEST = "0" * 64


def encode_version_1(digest):
    fields = {"lab": "faces", "digest": digest} | SETTINGS
    return json.dumps({"prlib_experiment": 1, "experiment": fields}).encode()


def run_experiment(directory, experiment_data, files):
    (directory / "experiment.json").write_bytes(experiment_data)
    (directory / "faces.zip").write_bytes(build_zip(files))
    arguments = ["run", str(directory / "experiment.json"), "--data", str(directory / "faces.zip")]
    return CliRunner().invoke(main, arguments)


def make_large_jpeg_files():
    return {
        f"s{label}/{index}.jpg": encode_image(cv2.resize(image, (552, 672)), "JPEG")
        for index, (image, label) in enumerate(zip(make_face_images(), LABELS, strict=True))
    }


def test_command_lists_candidates_as_its_own_options(tmp_path):
    (tmp_path / "faces.zip").write_bytes(build_zip(AMBIGUOUS_FILES))
    result = CliRunner().invoke(main, ["compare", str(tmp_path / "faces.zip"), "--out", "unused"])
    assert result.exit_code == 1
    assert "--person-field 2: 4 people" in result.output


def test_saved_options_are_applied_and_are_named_in_a_refusal(tmp_path):
    faces = load_faces({"class.zip": build_zip(AMBIGUOUS_FILES)}, person_field=2, turns=1)
    data = encode_experiment(replace(FaceExperiment.default(faces), **SETTINGS))

    result = run_experiment(tmp_path, data, AMBIGUOUS_FILES)

    assert result.exit_code == 0, result.output
    assert "4 people, 112×92" in result.output
    with pytest.raises(InputError, match=r"“class\.zip”, loaded with person_field=2, turns=1"):
        decode_experiment(data).adapt_to_faces(load_faces(make_large_jpeg_files()))


def test_version_1_digest_selects_the_reading(tmp_path):
    data = encode_version_1(load_faces(AMBIGUOUS_FILES, person_field=1).digest)
    result = run_experiment(tmp_path, data, AMBIGUOUS_FILES)
    assert result.exit_code == 0, result.output
    assert "of 3 people" in result.output
    assert "differ" not in result.output


@pytest.mark.parametrize(
    ("make_files", "expected_reason"),
    [
        (make_large_jpeg_files, "downscaled slightly differently"),
        (lambda: make_burst_files(range(6), max_shift=0), "used to be dropped"),
        (lambda: make_image_files("p{person}_s{image}.pgm"), "stricter rules"),
    ],
    ids=["large_jpegs", "bursts", "labels"],
)
def test_version_1_runs_and_says_why_its_numbers_differ(tmp_path, make_files, expected_reason):
    result = run_experiment(tmp_path, encode_version_1(OTHER_DIGEST), make_files())
    assert result.exit_code == 0, result.output
    assert expected_reason in result.output


def test_version_1_refuses_another_set_that_loads_as_before():
    experiment = decode_experiment(encode_version_1(OTHER_DIGEST))
    with pytest.raises(InputError, match="digest starts with 0000"):
        experiment.adapt_to_faces(load_faces(make_image_files()))


def test_version_1_with_a_matching_digest_keeps_its_splits():
    faces = load_faces(make_burst_files(range(6)))
    experiment = decode_experiment(encode_version_1(faces.digest)).adapt_to_faces(faces)
    assert not experiment.group_bursts
    assert experiment.describe_changes() == ()
