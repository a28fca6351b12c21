"""Enrolled names are in the exported tables, but not in the experiment file or the snapshot."""

import dataclasses

import pytest

from prlib.experiments.camera import run_camera_experiment
from prlib.report.camera import build_report
from prlib.report.check.submissions import read_submission
from prlib.report.check.verification import Checker
from prlib.report.document import Figure
from prlib.report.outline import Outline, create_entry
from prlib.report.saving import encode_report
from prlib.vision import CameraExperiment
from tests.support.reports import create_zip, export_entries


@pytest.mark.slow
def test_enrolled_name_is_exported_but_not_saved():
    experiment = CameraExperiment()
    results = run_camera_experiment(experiment)
    results = dataclasses.replace(results, scene=dataclasses.replace(results.scene, names=("Ada",)))

    def build_tables(language):
        report = build_report(experiment, results, language)
        blocks = [block for block in report.blocks if not isinstance(block, Figure)]
        return dataclasses.replace(report, blocks=blocks, topics=())

    outline = Outline()
    outline.add_entries([create_entry(experiment, build_tables)])
    files = export_entries(outline.entries)

    assert b'"Ada"' not in encode_report(outline.save()) + files["experiment.json"]
    assert b">Ada<" in files["report.html"]
    verdict = Checker().check_submission(read_submission("a.zip", create_zip(files)))
    assert verdict.status == "reproduced"

    named_entry = outline.entries[0]
    assert outline.find_duplicate(create_entry(experiment, build_tables)) is named_entry
    assert Outline(outline.save()).find_duplicate(named_entry) is None
