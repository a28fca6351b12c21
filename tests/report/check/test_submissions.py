import io
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prlib.datasets import limits
from prlib.errors import InputError
from prlib.experiments.serialization import encode_experiment
from prlib.report.check.submissions import find_submissions, read_submission
from tests.support.reports import create_duda_experiment, create_zip

HTML = b"<table><tr><th>Rule</th></tr></table>"
FILES = {"experiment.json": encode_experiment(create_duda_experiment()), "report.html": HTML}


def add_prefix(prefix, files=FILES):
    return {prefix + path: data for path, data in files.items()}


def create_tar(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, data in files.items():
            info = tarfile.TarInfo(path)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def describe_directory(directory, files):
    """Return the names of each submission's table files, or None if it is damaged."""
    for path, data in files.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_bytes(data)
    return {
        submission.name: submission.report and [file.name for file in submission.files]
        for submission in find_submissions(directory)
    }


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(create_zip(FILES, zipfile.ZIP_STORED), id="stored"),
        pytest.param(create_zip(add_prefix("作业/报告/")), id="nested_directory"),
        pytest.param(create_zip(add_prefix("a\\")), id="backslashes"),
        pytest.param(create_zip({"a.zip": create_zip(FILES)}), id="nested_zip"),
        pytest.param(create_tar(add_prefix("./")), id="tar"),
        pytest.param(create_zip(FILES | add_prefix("earlier-1/")), id="backup"),
        pytest.param(create_zip(FILES | add_prefix("__MACOSX/._") | {"~$a.docx": ""}), id="hidden"),
        pytest.param(create_zip(FILES | {"code.zip": create_zip({"a.m": ""})}), id="source_zip"),
        pytest.param(
            create_zip({"a.zip": create_zip(FILES), "code.zip": create_zip({"a.m": ""})}),
            id="source_zip_beside_report",
        ),
    ],
)
def test_repacked_report_is_found(data):
    submission = read_submission("a.zip", data)
    assert submission.report.items[0].experiment == create_duda_experiment()
    assert [file.name for file in submission.files] == ["report.html"]


def test_directory_gives_one_submission_per_report_or_stray_document(tmp_path):
    archive = create_zip(FILES)
    files = {
        "s10.zip": archive,
        "s2.zip": archive[:100],
        "s3.zip": b"",
        "s4.docx": create_zip({"word/document.xml": ""}),
        "s5/report.zip": archive,
        "s5/edited.html": HTML,
        "s6/report.pdf": b"%PDF",
        "s7.json": FILES["experiment.json"],
        "s8.zip": create_zip({"report.html": HTML}),
        "class.zip": create_zip({"a.zip": archive, "b.zip": b"PK\x03\x04", **add_prefix("c/")}),
        "marks.csv": b"a,b",
        **add_prefix("s9/"),
    }
    assert list(describe_directory(tmp_path, files).items()) == [
        ("class.zip/a.zip", ["report.html"]),
        ("class.zip/b.zip", None),
        ("class.zip/c", ["report.html"]),
        ("s2.zip", None),
        ("s3.zip", None),
        ("s4.docx", None),
        ("s5", ["report.html", "edited.html"]),
        ("s6", None),
        ("s7.json", []),
        ("s8.zip", None),
        ("s9", ["report.html"]),
        ("s10.zip", ["report.html"]),
    ]


def test_directory_of_one_report_is_that_report(tmp_path):
    assert describe_directory(tmp_path, FILES) == {tmp_path.name: ["report.html"]}


def test_archive_of_several_reports_cannot_be_opened_as_one():
    with pytest.raises(InputError, match="2 reports"):
        read_submission("a.zip", create_zip(add_prefix("a/") | add_prefix("b/")))


def test_archive_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_MEGABYTES", 1)
    with pytest.raises(InputError, match="1 MB"):
        read_submission("a.zip", create_zip(FILES | {"padding": bytes(2 * 10**6)}))


def test_nesting_is_limited():
    data = create_zip(FILES)
    for _ in range(5):
        data = create_zip({"a.zip": data})
    with pytest.raises(InputError, match="no experiment"):
        read_submission("a.zip", data)


def test_word_file_does_not_expand_entities(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    markup = (
        f'<!DOCTYPE d [<!ENTITY e SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
        '<tbl xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
        "<tr><tc><t>cell&e;</t></tc></tr></tbl>"
    )
    files = FILES | {"a.docx": create_zip({"word/document.xml": markup})}
    (table,) = read_submission("a.zip", create_zip(files)).files[0].tables
    assert table.rows == [["cell"]]


@given(relative_offset=st.floats(0, 1), replacement=st.binary(max_size=4))
def test_corrupted_archive_is_read_or_raises_input_error(relative_offset, replacement):
    data = create_zip(FILES)
    offset = int(relative_offset * len(data))
    try:
        submission = read_submission("a.zip", data[:offset] + replacement + data[offset + 2 :])
    except InputError as error:
        assert error.message.to("zh")
    else:
        assert submission.report.items[0].experiment == create_duda_experiment()
