"""The structure and the numbers of the face recognition report."""

import io
import zipfile
from typing import get_args

import altair as alt
import numpy as np
import pytest
from msgspec.structs import replace

from prlib.datasets import FaceSet
from prlib.datasets.faces.origin import ReaderChange
from prlib.evaluation import FaceExperiment
from prlib.evaluation.experiment import REPORT_SECTIONS
from prlib.evaluation.plan_builders import COMPARISON, create_plan
from prlib.locales import translate
from prlib.report.document import Figure, Paragraph, Table
from prlib.report.experiment import read_experiment
from prlib.report.export import create_report_zip
from prlib.report.faces import rerun
from tests.support.face_sets import make_face_set

FACES = make_face_set()
EXPERIMENT = replace(FaceExperiment.default(FACES), repeats=2, contents=())
ROUNDING_TOLERANCE = 0.005


def get_blocks_by_name(report, block_type):
    return {block.name: block for block in report.blocks if isinstance(block, block_type)}


def get_paragraph_text(report):
    return " ".join(block.text for block in report.blocks if isinstance(block, Paragraph))


def test_comparison_table_and_chart_show_mean_accuracies():
    report = rerun(EXPERIMENT, FACES, "en")
    summary = create_plan(COMPARISON, EXPERIMENT, FACES).run().summary
    expected_accuracies = pytest.approx(list(100 * summary["mean"]), abs=ROUNDING_TOLERANCE)
    rows = get_blocks_by_name(report, Table)["comparison"].rows
    assert list(rows["Method"]) == ["Eigenfaces", "Fisherfaces", "TPTSR", "Bagging-LDA"]
    assert list(rows["Accuracy (%)"]) == expected_accuracies
    chart = get_blocks_by_name(report, Figure)["comparison"].content
    assert list(chart.layer[0].data["mean"]) == list(rows["Accuracy (%)"])


@pytest.mark.parametrize(
    ("group_bursts", "expected_text"),
    [(True, "stay on one side of a split"), (False, "overstates the accuracy")],
)
def test_report_states_whether_bursts_are_grouped(group_bursts, expected_text):
    faces = FaceSet(FACES.images, FACES.labels, bursts=np.arange(len(FACES.labels)) // 2)
    experiment = replace(EXPERIMENT, group_bursts=group_bursts, resolution="half")
    assert expected_text in get_paragraph_text(rerun(experiment, faces, "en"))


def test_report_explains_why_version_1_numbers_differ():
    experiment = replace(EXPERIMENT, reader_changes=get_args(ReaderChange.__value__)[:1])
    summary, reason = experiment.describe_changes()
    assert f"{summary} {reason}" in get_paragraph_text(rerun(experiment, FACES, "en"))


def test_progress_is_reported_after_each_fit():
    progress_calls = []
    rerun(EXPERIMENT, FACES, "en", lambda *counts: progress_calls.append(counts))
    assert progress_calls == [(completed_count, 8) for completed_count in range(1, 9)]


def test_report_without_optional_contents_has_only_comparison_figure():
    assert set(get_blocks_by_name(rerun(EXPERIMENT, FACES, "en"), Figure)) == {"comparison"}


def test_report_has_exactly_the_selected_contents():
    report = rerun(replace(EXPERIMENT, contents=("classic", "noise")), FACES, "en")
    assert set(get_blocks_by_name(report, Figure)) == {
        "comparison",
        "curve-classic-pca",
        "curve-classic-lda",
        "curve-classic-tptsr",
        "classic-shares",
        "curve-noise",
        "curve-noise-examples",
    }
    text = get_paragraph_text(report)
    assert text.count("Selecting on the test set biases the accuracy") == 2
    assert "No result at 1 for Regularised, PCA to N − c, Pseudo-inverse. LDA requires" in text


@pytest.mark.slow
def test_curve_table_has_one_row_per_value_in_sweep_order():
    experiment = replace(EXPERIMENT, contents=("bagging_lda.grid",))
    tables = get_blocks_by_name(rerun(experiment, FACES, "en"), Table)
    rows = tables["curve-bagging-lda-grid-mean"].rows
    summary = create_plan("bagging_lda.grid", experiment, FACES).run().summary
    expected_accuracies = pytest.approx(list(100 * summary["mean"]), abs=ROUNDING_TOLERANCE)
    assert list(rows["Blocks (rows×columns)"]) == list(summary["value"])
    assert list(rows["Bagging-LDA"]) == expected_accuracies


def test_failed_method_has_reason_in_accuracy_cell():
    report = rerun(replace(EXPERIMENT, train_per_person=1), FACES, "zh")
    cells = list(get_blocks_by_name(report, Table)["comparison"].rows["识别率（%）"])
    assert [isinstance(cell, float) for cell in cells] == [True, False, True, False]
    assert cells[1] == translate("zh", "recognition.error.single_image_per_class")


@pytest.mark.slow
def test_exported_report_has_valid_charts_and_escaped_labels():
    faces = FaceSet(FACES.images, np.where(FACES.labels == "s1", "<b>=张&三", FACES.labels))
    experiment = replace(
        EXPERIMENT,
        digest=faces.digest,
        methods=("tptsr", "crc"),
        contents=("errors", "black", "bagging_lda.grid", "tptsr.n_neighbors"),
    )
    report = rerun(experiment, faces, "zh")
    for figure in get_blocks_by_name(report, Figure).values():
        assert isinstance(figure.content, alt.TopLevelMixin)
        figure.content.to_dict(validate=True)

    archive_data = create_report_zip(report, experiment)
    with zipfile.ZipFile(io.BytesIO(archive_data)) as archive:
        (svg_name,) = (name for name in archive.namelist() if name.endswith("confusion-tptsr.svg"))
        assert "&lt;b&gt;=张&amp;三" in archive.read(svg_name).decode()
        assert "识别率" in archive.read("report.html").decode()
    assert read_experiment(archive_data) == experiment


@pytest.mark.slow
@pytest.mark.parametrize(
    ("image_counts", "changes"),
    [
        ((2, 2), {}),
        ((1, 2, 7, 4), {"protocol": "kfold", "resolution": "quarter"}),
        ((3, 3, 3), {"protocol": "leave_one_out", "corruption_percent": 80, "tune": True}),
        ((2, 2, 2), {"methods": ("fisherfaces",)}),
    ],
)
def test_report_builds_for_edge_case_face_sets(image_counts, changes):
    faces = make_face_set(image_counts)
    contents = (*REPORT_SECTIONS, "training_size", "ablation", "fisherfaces.n_components")
    defaults = FaceExperiment.default(faces)
    experiment = replace(defaults, repeats=1, contents=contents, **changes)
    tables = get_blocks_by_name(rerun(experiment, faces, "en"), Table)
    assert len(tables["comparison"].rows) == len(experiment.methods)
