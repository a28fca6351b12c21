"""The complete report of the linear lab."""

import pytest
from msgspec.structs import replace
from sklearn.datasets import load_iris

from prlib.experiments.serialization import EXPERIMENT_FILE_NAME
from prlib.linear.data_sets import get_selected_data_set
from prlib.linear.experiment import DataSet
from prlib.report.document import Figure, Paragraph, Table
from prlib.report.experiment import read_experiment
from prlib.report.export import create_report_files
from prlib.report.linear import rerun, rerun_tables
from prlib.report.linear.animation import render_gif
from prlib.report.linear.builder import build_report
from prlib.report.linear.tables import build_summary_rows
from tests.support.linear_problems import (
    DEGENERATE_POINTS,
    DUDA_BATCH_WEIGHTS,
    make_comparison,
    make_experiment,
)
from tests.support.reports import create_duda_experiment

LINEAR_SETTINGS = {"rules": ("pocket", "pinv", "lms", "ho_kashyap")}
DEGREE_5_SETTINGS = {"rules": ("batch", "descent"), "degree": 5, "descent_step": 1e-4}


@pytest.fixture(scope="module")
def report_files():
    comparison = make_comparison("duda", rules=("batch",), user_weights="1 -1 0")
    return create_report_files(build_report(comparison, "zh"), comparison.experiment)


@pytest.mark.slow
def test_exported_files_contain_results(report_files):
    assert "批量感知器,ω1,-30.4,34.1,34.0" in report_files["tables/02-weights.csv"].decode()
    assert "批量感知器,23,24,0," in report_files["tables/01-results.csv"].decode()
    assert "在第 24 轮收敛" in report_files["report.html"].decode()
    assert sum(name.endswith(".svg") for name in report_files) == 3


@pytest.mark.slow
def test_exported_experiment_reproduces_weights(report_files):
    report = rerun(read_experiment(report_files[EXPERIMENT_FILE_NAME]), "en")
    tables = {block.name: block.rows for block in report.blocks if isinstance(block, Table)}
    weights = tables["weights"].iloc[:, 2:].to_numpy().tolist()
    assert weights == [list(DUDA_BATCH_WEIGHTS), [1, -1, 0]]


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "settings", [LINEAR_SETTINGS, DEGREE_5_SETTINGS], ids=["linear", "degree 5"]
)
@pytest.mark.parametrize("case_name", DEGENERATE_POINTS)
def test_degenerate_points_render_without_warnings(case_name, settings):
    comparison = make_comparison(DEGENERATE_POINTS[case_name], max_updates=5, **settings)
    assert "nan" not in str(build_summary_rows(comparison, "en", include_time=False))

    blocks = build_report(comparison, "en").blocks
    figure_count = sum(isinstance(block, Figure) for block in blocks)
    assert figure_count >= len(settings["rules"])
    assert render_gif(comparison, "en").startswith(b"GIF")


def make_two_data_set_experiment(**settings):
    """Return an experiment on Duda's table and on Iris, with an empty third data set."""
    iris = get_selected_data_set(make_experiment(load_iris(return_X_y=True)))
    experiment = replace(make_experiment("duda", **settings), name="Duda")
    return replace(experiment, other_data_sets=(replace(iris, name="Iris"), DataSet()))


def get_block_names(report, block_class):
    blocks = [*report.blocks, *report.appendix]
    return [block.name for block in blocks if isinstance(block, block_class)]


def test_default_report_has_only_informative_figures():
    report = rerun(make_experiment("separable", rules=("perceptron", "pinv", "lms")), "en")
    boundaries = ["perceptron-boundary", "pinv-boundary", "lms-boundary"]
    assert get_block_names(report, Figure) == [*boundaries, "perceptron-curves", "lms-curves"]
    assert report.credits == []
    assert "Ho-Kashyap step η" not in report.settings


def test_report_covers_every_data_set_with_test_errors():
    experiment = make_two_data_set_experiment(rules=("batch", "svm"), test_share=0.2)
    report = rerun(experiment, "en")
    tables = {table.name: table for table in rerun_tables(experiment, "en")}
    assert get_block_names(report, Table) == list(tables)
    assert report.dataset_name == "Duda; Iris; Data set 3"
    assert tables["results-2"].caption.endswith("Data set: Iris.")
    assert tables["weights-2"].rows.shape == (6, 7)

    rows = tables["data-sets"].rows
    assert rows["Data set"].tolist() == ["Duda", "Duda", "Iris", "Iris", "Data set 3"]
    count = tables["results-2"].rows["Test errors"][1]
    assert rows["Test errors"][3] == f"{count} ({count / 30:.1%})"
    assert "canvas is empty" in rows["Stop reason"][4]


def test_report_shows_program_check():
    report = rerun(make_experiment("duda", user_weights="-315.7 354.1 390"), "en")
    text = " ".join(block.text for block in report.blocks if isinstance(block, Paragraph))
    assert "the sum is not reset" in text
    assert "Your program: (" in text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("experiment", "expected_name"),
    [
        (create_duda_experiment((1, 2)), "Duda's table ω1, ω2"),
        (create_duda_experiment((3, 2)), "Duda's table ω2, ω3"),
        (make_experiment("xor"), "XOR"),
        (replace(make_experiment("xor"), points=make_experiment("xor").points[1:]), "39 points"),
        (replace(make_experiment("xor"), name="Mine"), "Mine"),
    ],
)
def test_report_names_its_data_set(experiment, expected_name):
    settings = replace(experiment.settings, rules=("pinv",))
    assert rerun(replace(experiment, settings=settings), "en").dataset_name == expected_name
