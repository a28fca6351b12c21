"""Editing a report, and saving it in the experiment file."""

import json

import pandas as pd
import pytest
from msgspec.structs import replace

from prlib.datasets.practice import practice_faces
from prlib.errors import InputError, LimitExceededError
from prlib.evaluation import FaceExperiment
from prlib.experiments.serialization import compute_experiment_id
from prlib.linear import LinearExperiment, LinearSettings
from prlib.report.document import Analysis, Figure, Report, SourceFile, Table, TitleBlock
from prlib.report.experiment import read_experiment, read_report, rerun_on_data
from prlib.report.outline import Entry, Outline, create_document, create_entry, read_source_file
from prlib.report.saving import (
    MAX_ITEM_COUNT,
    MAX_SOURCE_FILE_LENGTH,
    encode_report,
    get_tables,
    restore_table,
    save_table,
)
from prlib.report.tables import format_cells
from prlib.vision import CameraExperiment
from tests.support.reports import SAVED_DIRECTORY, create_duda_experiment

ROWS = pd.DataFrame(
    {"name": ["a", "=b"], "count": pd.array([1, None], "Int64"), "rate": [0.25, float("nan")]}
)


def create_stub_entry(max_updates, experiment=None):
    experiment = experiment or LinearExperiment(
        ((0, 1, 0),), settings=LinearSettings(max_updates=max_updates)
    )
    blocks = [Table("results", "Caption", ROWS), Analysis("linear.results")]
    return create_entry(
        experiment, lambda language: Report(f"{language} title", language, blocks, {}, [])
    )


def get_updates(outline):
    return [entry.item.experiment.settings.max_updates for entry in outline.entries]


@pytest.fixture
def outline():
    outline = Outline()
    outline.add_entries([create_stub_entry(number) for number in (1, 2, 3)])
    return outline


@pytest.mark.parametrize(
    ("index", "offset", "expected"),
    [(0, 1, [2, 1, 3]), (2, -1, [1, 3, 2]), (0, -1, [1, 2, 3]), (2, 1, [1, 2, 3])],
)
def test_move_stops_at_the_ends(outline, index, offset, expected):
    outline.move_entry(outline.entries[index], offset)
    assert get_updates(outline) == expected


def test_same_result_is_added_once(outline):
    outline.set_analysis(outline.entries[0], "linear.results", "Text")
    outline.add_entries([create_stub_entry(1), create_stub_entry(4)])
    assert get_updates(outline) == [1, 2, 3, 4]


def test_default_title_follows_the_language(outline):
    entry = outline.entries[0]
    outline.rename_entry(entry, " Mine ")
    assert entry.get_title("zh") == "Mine"
    outline.rename_entry(entry, " ")
    assert [entry.get_title("en"), entry.get_title("zh")] == ["en title", "zh title"]


def test_refused_edit_changes_nothing(outline):
    with pytest.raises(LimitExceededError, match=f"{MAX_ITEM_COUNT} results"):
        outline.add_entries([create_stub_entry(10 + index) for index in range(MAX_ITEM_COUNT)])
    large_files = [SourceFile(f"{index}.m", "汉" * MAX_SOURCE_FILE_LENGTH) for index in range(7)]
    with pytest.raises(LimitExceededError, match="4 MB"):
        outline.attach_source_files(large_files)
    assert (get_updates(outline), outline.source_files) == ([1, 2, 3], ())


def test_whole_report_round_trips(outline):
    outline.add_entries([create_stub_entry(0, CameraExperiment(effect="blur"))])
    outline.title_block = TitleBlock("标题", "张三", "1班", "007", "2027-01-08")
    outline.rename_entry(outline.entries[1], "Second")
    outline.set_analysis(outline.entries[1], "linear.results", "First line\n  2nd line")
    outline.attach_source_files([SourceFile("a.m", "old"), SourceFile("a.m", "x = [\n 1\n ];")])

    report = read_report(encode_report(outline.save()))

    assert report == outline.save()
    assert report.source_files == (SourceFile("a.m", "x = [\n 1\n ];"),)


def test_saved_table_shows_the_same_cells():
    table = restore_table(save_table(Table("results", "Caption", ROWS)))
    assert format_cells(table.rows) == format_cells(ROWS)


def test_experiment_is_selected_by_id(outline):
    data = encode_report(outline.save())
    first, second, _ = (entry.item.experiment for entry in outline.entries)
    assert read_experiment(data) == first
    assert read_experiment(data, compute_experiment_id(second)) == second
    with pytest.raises(InputError, match="experiment_id"):
        read_experiment(data, "0" * 8)


@pytest.mark.parametrize(
    ("old", "new", "message_pattern"),
    [
        ('"name": "results"', '"name": "../results"', "name"),
        ('"count",', "", "differ in length"),
        ('"title": ""', f'"title": "{"a" * 201}"', "200 characters"),
        ('"title": ""', '"title": "\\ud800"', "no experiment"),
        ('"max_updates": 2', '"max_updates": -2', "max_updates"),
    ],
    ids=["table_name", "ragged", "long_title", "surrogate", "later_experiment"],
)
def test_invalid_report_is_refused(outline, old, new, message_pattern):
    text = encode_report(outline.save()).decode()
    assert old in text
    with pytest.raises(InputError, match=message_pattern):
        read_report(text.replace(old, new).encode())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_source_file_is_decoded(encoding):
    data = "% 批量感知器\r\na = 0;\r\n".encode(encoding)
    assert read_source_file("a.m", data).text == "% 批量感知器\na = 0;\n"


@pytest.mark.parametrize(
    ("data", "message_pattern"),
    [(b"", "empty"), (b"PK\x03\x04\0\0", "not a text file"), (b"a" * 10**6, "exceeds")],
    ids=["empty", "binary", "long"],
)
def test_invalid_source_file_is_refused(data, message_pattern):
    with pytest.raises(InputError, match=message_pattern):
        read_source_file("a.m", data)


@pytest.mark.slow
def test_restored_item_has_figures_and_its_saved_times():
    experiment = create_duda_experiment()
    entry = create_entry(experiment, lambda language: rerun_on_data(experiment, None, language))
    report = Entry(entry.item).restore_report("en")
    assert any(isinstance(block, Figure) for block in report.blocks)
    assert list(map(save_table, get_tables(report))) == list(
        map(save_table, get_tables(entry.reports["en"]))
    )


@pytest.mark.slow
def test_file_has_no_faces_and_keeps_tables_without_them():
    faces = practice_faces(seed=1, people=4, per_person=4).resize_images(20, 16)
    experiment = replace(FaceExperiment.default(faces), methods=("eigenfaces",), repeats=2)
    entry = create_entry(experiment, lambda language: rerun_on_data(experiment, faces, language))
    data = encode_report(create_document([entry], TitleBlock(), (), "en")[1])
    assert b"base64" not in data
    assert len(data) < 10_000

    (item,) = read_report(data).items
    document, saved_report = create_document([Entry(item)], TitleBlock(), (), "en")
    report = document.items[0].report
    assert "without figures" in report.blocks[0].text
    assert [format_cells(table.rows) for table in get_tables(report)] == [
        format_cells(table.rows) for table in get_tables(entry.reports["en"])
    ]
    assert saved_report.items == (item,)


@pytest.mark.parametrize("path", sorted(SAVED_DIRECTORY.glob("*-1.json")), ids=lambda p: p.name)
def test_version_1_file_keeps_every_field(path):
    def assert_contained(old, new):
        if isinstance(old, dict):
            for name, value in old.items():
                assert_contained(value, new[name])
        else:
            assert old == new

    migrated = json.loads(encode_report(read_report(path.read_bytes())))
    assert migrated["prlib_experiment"] == 2
    assert_contained(json.loads(path.read_bytes())["experiment"], migrated["experiment"])
