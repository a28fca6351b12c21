"""Experiment files whose JSON is valid, but which no exporter writes."""

import json

import pytest

from prlib.errors import InputError
from prlib.report.check.submissions import read_submission
from prlib.report.check.verification import Checker
from prlib.report.course.principles import select_topics
from prlib.report.document import Item, Report
from prlib.report.saving import MAX_BLOCK_COUNT, decode_report
from tests.support.reports import SAVED_DIRECTORY, create_zip, read_zip


def create_table(name):
    return {"name": name, "caption": "", "header": ["a"], "rows": [[1]]}


@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        (["linear.results"] * 2, "“linear.results” more than once"),
        ([create_table("t")] * 2, "“t” more than once"),
        ([create_table(f"t{index}") for index in range(MAX_BLOCK_COUNT + 1)], "blocks"),
    ],
)
def test_duplicate_or_excess_blocks_are_refused(blocks, message):
    values = json.loads((SAVED_DIRECTORY / "report-2.json").read_bytes())
    values["report"]["items"][0]["result"]["blocks"] = blocks
    with pytest.raises(InputError, match=message):
        decode_report(json.dumps(values).encode())


def test_topic_of_unknown_lab_is_ignored():
    report = Report("Title", "en", [], {}, [], topics=["speech.hmm", "", "linear.batch"])
    assert list(select_topics([Item(report, "", {})])) == ["linear"]


@pytest.mark.slow
def test_empty_selected_data_set_does_not_abort_the_check():
    files = read_zip((SAVED_DIRECTORY / "linear-duda-en-1.zip").read_bytes())
    values = json.loads(files["experiment.json"])
    experiment = values["experiment"]
    other_data_sets = [{"points": experiment["points"][2:]}]
    experiment.update(points=[], other_data_sets=other_data_sets, data_set_index=1)
    files["experiment.json"] = json.dumps(values)
    verdict = Checker().check_submission(read_submission("a.zip", create_zip(files)))
    assert verdict.status == "differs"
