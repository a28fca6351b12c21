import json
import re
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

from prlib.cli import main
from prlib.datasets import load_faces
from prlib.datasets.practice import practice_faces
from prlib.evaluation import FaceExperiment, compare
from prlib.experiments.serialization import encode_experiment
from prlib.linear import LinearExperiment
from prlib.recognition import Fisherfaces
from prlib.vision import CameraExperiment
from tests.support.paths import PROJECT_ROOT

SAVED_EXPERIMENT_DIRECTORY = PROJECT_ROOT / "tests/report/saved"
INPUT_ERROR_EXIT_CODE = 1
USAGE_ERROR_EXIT_CODE = 2


def run_cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def write_face_directory(directory, seed):
    faces = practice_faces(seed, people=5, per_person=4).resize_images(28, 23)
    for index, (image, label) in enumerate(zip(faces.images, faces.labels, strict=True)):
        (directory / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(directory / label / f"{index}.png")
    return directory


def read_summary_table(report_directory):
    return pd.read_csv(next(report_directory.glob("tables/01-*.csv")))


@pytest.fixture(scope="module")
def face_directory(tmp_path_factory):
    return write_face_directory(tmp_path_factory.mktemp("人脸"), seed=1)


@pytest.fixture(scope="module")
def report_directory(face_directory, tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("out") / "报告" / "new"
    result = run_cli("compare", face_directory, "--out", output_directory)
    assert result.exit_code == 0
    assert "20 images of 5 people" in result.stderr
    assert "100%" in result.stderr
    assert "Fisherfaces" in result.stdout
    return output_directory


@pytest.mark.slow
def test_compare_matches_library_accuracy(face_directory, report_directory):
    faces = load_faces(face_directory)
    results = compare(faces, {"lda": Fisherfaces()}, train_per_person=[2], repeats=10)

    table = read_summary_table(report_directory)
    (row,) = table[table.iloc[:, 0].str.contains("Fisherfaces")].to_numpy()
    assert float(row[1]) == pytest.approx(100 * results.table.accuracy.mean(), abs=0.051)
    file_names = {path.name for path in report_directory.iterdir()}
    assert {"report.html", "report.docx", "experiment.json"} < file_names


@pytest.mark.slow
def test_run_reproduces_results_and_backs_up_previous_report(
    face_directory, report_directory, tmp_path
):
    (tmp_path / "report.docx").write_text("edited by the user")
    (tmp_path / "tables").mkdir()
    for relative_path in ("experiment.json", "tables/09-previous.csv", "tables/unrelated.csv"):
        (tmp_path / relative_path).touch()

    experiment_path = report_directory / "experiment.json"
    result = run_cli("run", experiment_path, "--data", face_directory, "--out", tmp_path)

    assert result.exit_code == 0
    # The later columns contain timings.
    pd.testing.assert_frame_equal(
        read_summary_table(tmp_path).iloc[:, :3], read_summary_table(report_directory).iloc[:, :3]
    )
    assert zipfile.is_zipfile(tmp_path / "report.docx")
    assert (tmp_path / "earlier-1/report.docx").read_text() == "edited by the user"
    assert (tmp_path / "earlier-1/tables/09-previous.csv").exists()
    assert (tmp_path / "tables/unrelated.csv").exists()


def test_run_prints_to_legacy_windows_code_page():
    experiment_path = SAVED_EXPERIMENT_DIRECTORY / "linear-1.json"
    result = CliRunner("gbk").invoke(main, ["run", str(experiment_path), "--language", "zh"])
    assert result.exit_code == 0
    assert "批量感知器" in result.stdout


@pytest.mark.slow
def test_run_without_required_data_names_data_option(report_directory):
    result = run_cli("run", report_directory / "experiment.json")
    assert result.exit_code == INPUT_ERROR_EXIT_CODE
    assert "--data" in result.stderr


@pytest.mark.slow
def test_run_rejects_different_face_set(report_directory, tmp_path):
    other_directory = write_face_directory(tmp_path, seed=2)
    result = run_cli("run", report_directory / "experiment.json", "--data", other_directory)
    assert result.exit_code == INPUT_ERROR_EXIT_CODE
    assert result.stdout == ""
    assert "face set" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("experiment", "expected_text"),
    [
        (LinearExperiment(((0, 0, 0), (0, 1, 0), (3, 0, 1), (3, 1, 1))), "感知器"),
        (CameraExperiment(), "人脸"),
        (
            FaceExperiment(practice_faces().digest, ("eigenfaces",), repeats=1, contents=()),
            "特征脸",
        ),
    ],
    ids=["linear", "camera", "faces"],
)
def test_run_defaults_to_builtin_data(experiment, expected_text, tmp_path):
    experiment_path = tmp_path / "saved.json"
    experiment_path.write_bytes(encode_experiment(experiment))
    result = run_cli("run", experiment_path, "--language", "zh")
    assert result.exit_code == 0
    assert expected_text in result.stdout


@pytest.mark.parametrize(
    ("file_name", "row_pattern"),
    [
        ("linear-1.json", r"Batch perceptron +23 +24 +0 "),
        ("camera-1.json", r"1 +176 +67 +95 +95 "),
        ("faces-1.json", r"Eigenfaces +67 "),
    ],
)
def test_version_1_experiment_reproduces_results(file_name, row_pattern):
    result = run_cli("run", SAVED_EXPERIMENT_DIRECTORY / file_name)
    assert result.exit_code == 0
    assert re.search(row_pattern, result.stdout)


@pytest.mark.parametrize(
    ("arguments", "expected_exit_code"),
    [
        (["compare", "notes.txt", "--out", "out"], INPUT_ERROR_EXIT_CODE),
        (["compare", "truncated.zip", "--out", "out"], INPUT_ERROR_EXIT_CODE),
        (["compare", "vector.npy", "--out", "out"], INPUT_ERROR_EXIT_CODE),
        (["run", "notes.txt"], INPUT_ERROR_EXIT_CODE),
        (["run", "newer.json"], INPUT_ERROR_EXIT_CODE),
        (["compare", "missing.zip", "--out", "out"], USAGE_ERROR_EXIT_CODE),
        (["compare", "notes.txt", "--out", "notes.txt"], USAGE_ERROR_EXIT_CODE),
        (["compare", "notes.txt"], USAGE_ERROR_EXIT_CODE),
        (["compre"], USAGE_ERROR_EXIT_CODE),
    ],
)
def test_error_prints_one_line_and_writes_no_files(
    arguments, expected_exit_code, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("no faces here")
    (tmp_path / "truncated.zip").write_bytes(b"PK\x03\x04" + bytes(40))
    (tmp_path / "newer.json").write_text(json.dumps({"prlib_experiment": 99, "experiment": {}}))
    np.save(tmp_path / "vector.npy", np.zeros(3))

    result = run_cli(*arguments)

    assert result.exit_code == expected_exit_code
    assert len(result.output.strip().splitlines()) == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("arguments", [[], ["--server.port", "8600"], ["--server.port=8600"]])
def test_options_without_command_are_passed_to_streamlit(arguments, monkeypatch):
    command_lines = []
    monkeypatch.setattr(sys, "argv", [])
    monkeypatch.setattr("runpy.run_module", lambda *_, **__: command_lines.append(sys.argv))

    assert run_cli(*arguments).exit_code == 0

    script_path = str(PROJECT_ROOT / "streamlit_app.py")
    assert command_lines == [["streamlit", "run", script_path, *arguments]]


def test_help_imports_no_large_dependency():
    command = [sys.executable, "-X", "importtime", "-m", "prlib", "--help"]
    process = subprocess.run(command, capture_output=True, check=True)

    import_log = process.stderr.decode("ascii", errors="replace")
    imported_modules = {line.split("|")[-1].strip() for line in import_log.splitlines()}
    assert b"compare" in process.stdout
    assert "prlib.cli" in imported_modules
    assert imported_modules.isdisjoint({"numpy", "streamlit", "cv2", "sklearn"})
