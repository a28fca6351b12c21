"""Honest, altered and unverifiable reports, as the exporters and the first release write them."""

import copy
import json
import re
import sys

import pytest
from msgspec.structs import replace

from prlib.datasets.practice import practice_faces
from prlib.evaluation import FaceExperiment
from prlib.experiments.serialization import encode_experiment
from prlib.recognition import Eigenfaces
from prlib.report.check.marks import describe_differences
from prlib.report.check.submissions import read_submission
from prlib.report.check.verification import Checker
from prlib.report.faces import rerun
from prlib.report.outline import create_entry
from prlib.vision import CameraExperiment
from tests.support.reports import (
    SAVED_DIRECTORY,
    create_duda_experiment,
    create_entry_without_figures,
    create_zip,
    edit_word_file,
    export_entries,
    export_experiments,
    find_word_cell,
    read_zip,
    replace_word_cell,
)

pytestmark = pytest.mark.slow

DUDA = create_duda_experiment()
OTHER_DUDA = create_duda_experiment((3, 2))
OWN_FACES = practice_faces(seed=1, people=4, per_person=4).resize_images(20, 16)
FACE_EXPERIMENT = replace(
    FaceExperiment.default(OWN_FACES), methods=("eigenfaces", "crc"), repeats=2, contents=()
)


def check_files(files, *data):
    return Checker(lambda _: data).check_submission(read_submission("a.zip", create_zip(files)))


def read_released_report(name):
    return read_zip((SAVED_DIRECTORY / f"{name}-1.zip").read_bytes())


def find_path(files, suffix):
    return next(path for path in files if path.endswith(suffix))


def replace_once(files, suffix, pattern, replacement):
    path = find_path(files, suffix)
    content, count = re.subn(pattern, replacement, files[path], count=1)
    assert count == 1
    return files | {path: content}


def falsify_updates(files, suffix):
    """Change the batch perceptron's 23 updates to 5 in one file."""
    if suffix == ".docx":
        return files | {"report.docx": replace_word_cell(files["report.docx"], "23", "5")}
    pattern = {".html": rb">23</td>", "results.csv": rb",23,", ".json": rb",23,24"}[suffix]
    return replace_once(files, suffix, pattern, pattern.replace(b"23", b"5"))


@pytest.fixture(scope="module")
def face_files():
    return export_entries([create_entry_without_figures(FACE_EXPERIMENT, OWN_FACES)])


@pytest.mark.parametrize("language", ["en", "zh"])
def test_report_of_all_labs_is_reproduced(language):
    entries = [
        *map(create_entry_without_figures, (DUDA, CameraExperiment(), OTHER_DUDA)),
        create_entry_without_figures(FACE_EXPERIMENT, OWN_FACES),
    ]
    verdict = check_files(export_entries(entries, language), OWN_FACES)
    assert (verdict.status, verdict.limitations) == ("reproduced", [])
    assert set(verdict.compared_names) == {"experiment.json", "report.html", "report.docx", "CSV"}


@pytest.mark.parametrize("suffix", [".docx", ".html", "results.csv", ".json"])
def test_number_changed_in_one_file_differs(suffix):
    verdict = check_files(falsify_updates(export_experiments(DUDA), suffix))
    (line,) = describe_differences(verdict, "en")
    assert verdict.status == "differs"
    assert line.startswith("results / Batch perceptron / Updates: reported 5, expected 23")
    assert line.endswith("(CSV)" if suffix == "results.csv" else f"{suffix})")


def test_number_changed_in_every_file_differs():
    files = export_experiments(DUDA)
    for suffix in (".docx", ".html", "results.csv", ".json"):
        files = falsify_updates(files, suffix)
    (file_names,) = check_files(files).differences.values()
    assert len(file_names) == 4


def test_difference_names_its_item():
    files = export_experiments(create_duda_experiment(rules=("pinv",)), DUDA)
    (difference,) = check_files(falsify_updates(files, ".docx")).differences
    assert difference.table_id == "item2-results"


def test_tables_of_other_settings_differ():
    files = export_experiments(DUDA) | {"experiment.json": encode_experiment(OTHER_DUDA)}
    assert check_files(files).status == "differs"


def edit_like_a_student(document):
    table, cell = find_word_cell(document, "23")
    cell.text = "2"
    cell.paragraphs[0].add_run("3").bold = True
    table.add_row().cells[0].text = "分析：批量感知器收敛。"
    document.add_paragraph("My program needs 18 updates.")
    own_table = document.add_table(rows=2, cols=3)
    for own_cell, text in zip(
        own_table._cells, ["Rule", "Updates", "Errors", "Mine", "18", "0"], strict=True
    ):
        own_cell.text = text
    # Move the table to the end, and paste a copy with other numbers before it.
    pasted_element = copy.deepcopy(table._tbl)
    table._tbl.addprevious(pasted_element)
    own_table._tbl.addnext(table._tbl)
    for element in pasted_element.xpath(".//w:bookmarkStart"):
        element.getparent().remove(element)
    for element in pasted_element.xpath(".//w:t[text()='24']"):
        element.text = "19"


def remove_bookmarks(document):
    for element in document.element.xpath("//w:bookmarkStart | //w:bookmarkEnd"):
        element.getparent().remove(element)


@pytest.mark.parametrize("has_bookmarks", [True, False])
def test_edited_word_file_is_reproduced_unless_a_number_changes(has_bookmarks):
    files = export_experiments(DUDA, OTHER_DUDA)
    data = files.pop("report.docx")
    if not has_bookmarks:
        data = edit_word_file(data, remove_bookmarks)
    verdict = check_files(files | {"张三.docx": edit_word_file(data, edit_like_a_student)})
    assert verdict.status == "reproduced"
    assert "张三.docx" in verdict.compared_names
    assert (
        check_files(files | {"张三.docx": replace_word_cell(data, "23", "5")}).status == "differs"
    )


def test_name_typed_in_word_is_the_author():
    files = export_experiments(DUDA)
    files["report.docx"] = replace_word_cell(files["report.docx"], "张三", "李四")
    author = check_files(files).submission.author
    assert (author.name, author.student_number) == ("李四", "0012345")


@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda text: text.encode("gbk", "replace"), id="gbk"),
        pytest.param(lambda text: text.replace(",", "\t").encode("utf-16"), id="unicode_text"),
        pytest.param(
            lambda text: re.sub(r"(?<=\d)\.", ",", text.replace(",", ";")).encode(), id="semicolons"
        ),
        pytest.param(lambda text: f"\r\n{text},,\r\n".encode(), id="blank_rows"),
        pytest.param(lambda text: f"Table 1,,\r\nAuthor,A\r\n{text}".encode(), id="title"),
    ],
)
def test_csv_files_saved_by_a_spreadsheet_are_reproduced(save):
    files = export_experiments(DUDA, language="zh")
    expected_count = check_files(files).match_count
    saved_files = {
        path: save(data.decode("utf-8-sig")) for path, data in files.items() if ".csv" in path
    }
    verdict = check_files(saved_files | {"experiment.json": encode_experiment(DUDA)})
    assert (verdict.status, verdict.match_count) == ("reproduced", expected_count)


def test_last_digits_of_another_machine_are_reproduced():
    def perturb(match):
        return repr(float(match[0]) * (1 + 1e-9)).encode()

    files = export_experiments(DUDA)
    path = find_path(files, "weights.csv")
    perturbed_data = re.sub(rb"\d+\.\d{8,}", perturb, files[path])
    assert perturbed_data != files[path]
    assert check_files(files | {path: perturbed_data}).status == "reproduced"


@pytest.mark.parametrize("name", ["linear-duda-en", "linear-rings-zh", "camera-plain-en"])
def test_released_report_is_reproduced(name):
    verdict = check_files(read_released_report(name))
    assert (verdict.status, verdict.limitations) == ("reproduced", [])
    assert set(verdict.compared_names) == {"report.html", "report.docx", "CSV"}


@pytest.mark.parametrize("suffix", [".docx", ".html", "results.csv"])
def test_number_changed_in_a_released_report_differs(suffix):
    (difference,) = check_files(
        falsify_updates(read_released_report("linear-duda-en"), suffix)
    ).differences
    assert (difference.cell.reported, difference.cell.expected) == ("5", "23")


@pytest.mark.parametrize(
    ("name", "method_name"), [("camera-default-zh", "face detector"), ("faces-robust-zh", "Robust")]
)
def test_changed_method_is_not_a_difference(name, method_name):
    verdict = check_files(read_released_report(name))
    assert verdict.status == "partly_verified"
    (limitation,) = verdict.limitations
    assert method_name in limitation
    assert "has changed" in limitation


def test_changed_method_does_not_excuse_the_others():
    files = read_released_report("faces-robust-zh")
    files = replace_once(files, "comparison.csv", rb"(\n[^,]+),[\d.]+", rb"\1,99.9")
    assert check_files(files).status == "differs"


def test_missing_faces_are_not_a_difference(face_files):
    verdict = check_files(face_files, practice_faces(seed=2, people=4, per_person=4))
    assert (verdict.status, verdict.has_missing_data) == ("unverified", True)
    assert "is not available" in verdict.limitations[0]


def test_files_that_contradict_each_other_differ_without_the_faces(face_files):
    files = replace_once(face_files, "comparison.csv", rb"(\n[^,]+),[\d.]+", rb"\1,1.5")
    assert check_files(files).status == "differs"


def test_external_method_is_never_imported(tmp_path, monkeypatch):
    (tmp_path / "student_module.py").write_text("class Classifier: ...")
    monkeypatch.syspath_prepend(tmp_path)
    name = "student_module:Classifier"
    experiment = replace(FACE_EXPERIMENT, external_methods=(name,))
    entry = create_entry(
        experiment,
        lambda language: rerun(experiment, OWN_FACES, language, estimators={name: Eigenfaces(2)}),
    )
    verdict = check_files(export_entries([entry]), OWN_FACES)
    assert verdict.status == "partly_verified"
    assert verdict.limitations == [
        f"{name} is an outside method, which is never run from a submission."
    ]
    assert "student_module" not in sys.modules


def test_experiment_past_a_limit_is_not_run():
    files = export_experiments(DUDA)
    content = json.loads(files["experiment.json"])
    content["experiment"]["points"] *= 250
    content["experiment"]["settings"] |= {"degree": 5, "max_updates": 100_000}
    verdict = check_files(files | {"experiment.json": json.dumps(content)})
    assert verdict.status == "unverified"
    assert "cannot be rerun" in verdict.limitations[0]


def test_settings_alone_are_not_verified():
    verdict = check_files({"experiment.json": encode_experiment(DUDA)})
    assert verdict.status == "unverified"
    assert "no tables" in verdict.limitations[0]


@pytest.mark.parametrize("data", [b"", b"PK\x03\x04 truncated", create_zip({"a.txt": "a"})])
def test_damaged_word_file_is_named(data):
    verdict = check_files(export_experiments(DUDA) | {"report.docx": data})
    assert verdict.status == "partly_verified"
    assert "report.docx" in verdict.limitations[0]


def test_tie_that_the_first_release_decided_by_rounding_error_is_not_a_difference():
    verdict = check_files(read_released_report("linear-ties-zh"))
    assert verdict.status == "partly_verified"
    assert all("erceptron: on these points" in limitation for limitation in verdict.limitations)


def test_saved_version_2_report_opens_whole_and_is_reproduced():
    verdict = check_files({"experiment.json": (SAVED_DIRECTORY / "report-2.json").read_bytes()})
    report = verdict.submission.report
    assert verdict.status == "reproduced"
    assert [item.title for item in report.items] == ["Separable classes", "", ""]
    assert report.items[0].analyses == {"linear.results": "The batch perceptron converges."}
    assert (report.title_block.name, report.source_files[0].name) == ("张三", "batch.m")
