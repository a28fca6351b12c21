"""``prlib check``, and ``prlib run`` on a report of several experiments."""

import csv
import dataclasses

import openpyxl
import pytest
from msgspec.structs import replace
from PIL import Image

from prlib.datasets import load_faces, read_image
from prlib.evaluation import FaceExperiment
from prlib.report.experiment import read_report
from prlib.vision import CameraExperiment
from prlib.vision.experiment import compute_image_digest
from prlib.vision.sample import sample_photo
from tests.support.reports import (
    AUTHOR,
    create_duda_experiment,
    create_entry_without_figures,
    create_zip,
    export_entries,
    export_experiments,
    replace_word_cell,
)
from tests.test_cli import run_cli, write_face_directory

pytestmark = pytest.mark.slow

DUDA = create_duda_experiment()


def read_marks(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["File"]: row for row in csv.DictReader(file)}


@pytest.fixture
def class_directory(tmp_path):
    directory = tmp_path / "一班"
    directory.mkdir()
    renamed_copy = replace(DUDA, classes=("甲", "乙", "3", "4", "5"))
    author = dataclasses.replace(AUTHOR, name="=1+1", class_name="1-2", student_number="2" * 18)
    submissions = {
        "a.zip": export_experiments(DUDA),
        "b.zip": export_experiments(renamed_copy, language="zh", title_block=author),
        "c.zip": export_experiments(create_duda_experiment((3, 2))),
    }
    for name, files in submissions.items():
        (directory / name).write_bytes(create_zip(files))
    (directory / "d.zip").write_bytes(b"PK\x03\x04")
    return directory


def test_honest_and_damaged_submissions_exit_with_zero(class_directory, tmp_path):
    result = run_cli("check", class_directory, "--out", tmp_path / "marks.csv")
    rows = read_marks(tmp_path / "marks.csv")

    assert result.exit_code == 0
    assert [row["Result"] for row in rows.values()] == [*["Reproduced"] * 3, "Damaged"]
    assert "20 points): Batch perceptron" in rows["a.zip"]["What was run"]
    assert "d.zip" in rows["d.zip"]["Not verified"]
    assert [row["Same data and settings as"] for row in rows.values()] == [
        "'=1+1 (b.zip)",
        "张三 (a.zip)",
        "",
        "",
    ]


def test_changed_number_exits_with_one(class_directory, tmp_path):
    files = export_experiments(DUDA)
    files["report.docx"] = replace_word_cell(files["report.docx"], "23", "5")
    (class_directory / "e.zip").write_bytes(create_zip(files))

    result = run_cli("check", *sorted(class_directory.iterdir()), "--out", tmp_path / "marks.csv")

    assert result.exit_code == 1
    assert "reported 5, expected 23" in result.stdout
    row = read_marks(tmp_path / "marks.csv")[(class_directory / "e.zip").as_posix()]
    assert row["Result"] == "Differs"
    assert "Updates: reported 5, expected 23 (report.docx)" in row["Numbers that differ"]


def test_csv_cells_stay_text(class_directory, tmp_path):
    run_cli("check", class_directory, "--out", tmp_path / "marks.csv")
    rows = read_marks(tmp_path / "marks.csv")
    assert (tmp_path / "marks.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert list(rows["a.zip"].values())[1:4] == ["张三", "自动化1班", "'0012345"]
    assert list(rows["b.zip"].values())[1:4] == ["'=1+1", "'1-2", "'" + "2" * 18]


def test_workbook_cells_are_text(class_directory, tmp_path):
    run_cli("check", class_directory, "--out", tmp_path / "marks.xlsx", "--language", "zh")
    sheet = openpyxl.load_workbook(tmp_path / "marks.xlsx").active
    assert [(sheet[name].value, sheet[name].data_type) for name in ("D1", "D2", "B3")] == [
        ("学号", "s"),
        ("0012345", "s"),
        ("=1+1", "s"),
    ]


def test_edited_table_is_not_overwritten(class_directory):
    (class_directory / "marks.csv").write_text("marks")
    for _ in range(2):
        run_cli("check", class_directory, "--out", class_directory / "marks.csv")
    (backup_path,) = class_directory.glob("marks-*")
    assert backup_path.read_text() == "marks"


def test_directory_without_reports_is_an_error(tmp_path):
    result = run_cli("check", tmp_path)
    assert result.exit_code == 1
    assert "No report was found" in result.stderr


@pytest.fixture(scope="module")
def own_data_directory(tmp_path_factory):
    """Has ``report.zip``, of points, of the set ``faces`` and of a photo in ``photos``."""
    directory = tmp_path_factory.mktemp("data")
    faces = load_faces(write_face_directory(directory / "faces", seed=1))
    (directory / "photos").mkdir()
    Image.fromarray(sample_photo()[:256, :, ::-1]).save(directory / "photos/me.png")
    photo = read_image((directory / "photos/me.png").read_bytes())
    face_experiment = replace(
        FaceExperiment.default(faces), methods=("eigenfaces",), repeats=2, contents=()
    )
    entries = [
        create_entry_without_figures(DUDA),
        create_entry_without_figures(face_experiment, faces),
        create_entry_without_figures(CameraExperiment(digest=compute_image_digest(photo)), photo),
    ]
    entries[1].item = replace(entries[1].item, analyses={"faces.comparison": "My analysis."})
    (directory / "report.zip").write_bytes(create_zip(export_entries(entries)))
    return directory


def test_data_option_verifies_uploads(own_data_directory, monkeypatch):
    monkeypatch.chdir(own_data_directory)
    result = run_cli("check", "report.zip")
    assert result.exit_code == 0
    assert result.stdout.startswith("Partly verified")
    assert "“faces” is not available" in result.stdout
    assert "--data" in result.stdout

    result = run_cli("check", "report.zip", "--data", "faces", "--data", "photos")
    assert result.stdout.startswith("Reproduced")


def test_run_writes_the_whole_report(own_data_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(own_data_directory)
    result = run_cli("run", "report.zip", "--data", "faces", "--out", tmp_path)

    assert result.exit_code == 0
    assert "The photo is not available" in result.stderr
    assert "My analysis." in (tmp_path / "report.html").read_text(encoding="utf-8")
    report = read_report((tmp_path / "experiment.json").read_bytes())
    assert (report.title_block, len(report.items)) == (AUTHOR, 3)
    result = run_cli("check", tmp_path, "--data", "faces", "--data", "photos")
    assert result.stdout.startswith("Reproduced")
