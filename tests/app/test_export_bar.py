"""The export bar's report job and experiment upload."""

import io
import zipfile

import pytest
from streamlit.testing.v1 import AppTest

from pages._ui.common.export_bar import render_export_bar
from pages._ui.common.layout import render_page_header
from prlib.experiments.serialization import encode_experiment
from prlib.linear import LinearExperiment, LinearSettings
from prlib.report.document import Paragraph, Report
from prlib.vision import CameraExperiment
from tests.support.app_testing import download_bytes, get_app_workspace, upload_files

EXPERIMENT = LinearExperiment(settings=LinearSettings(degree=2))


class Lab:
    def __init__(self):
        self.opened_experiments = []
        self.error = None

    def build_report(self, language):
        if self.error:
            raise self.error
        return Report("Title", language, blocks=[Paragraph("Text")], settings={}, credits=[])

    def render(self):
        render_page_header("linear")
        render_export_bar(EXPERIMENT, self.build_report, "code", self.opened_experiments.append)


def render_lab(lab):
    lab.render()


@pytest.fixture
def lab():
    return Lab()


@pytest.fixture
def app(lab):
    return AppTest.from_function(render_lab, args=(lab,), default_timeout=60).run()


@pytest.mark.slow
def test_downloaded_report_opens_its_experiment_once(app, lab):
    archive = download_bytes(app, "linear.report")
    assert "report.docx" in zipfile.ZipFile(io.BytesIO(archive)).namelist()
    upload_files(app, "linear.experiment", {"report.zip": archive}).run()
    assert lab.opened_experiments == [EXPERIMENT]


def test_refusal_opens_the_popover(app, lab):
    upload_files(app, "linear.experiment", {"a.json": encode_experiment(CameraExperiment())})
    assert "Face detection and tracking" in app.error[0].value
    assert app.session_state["linear.open"]
    assert lab.opened_experiments == []


def test_failed_report_shows_a_message_instead_of_a_traceback(app, lab):
    lab.error = MemoryError()
    app.button(key="linear.report").click().run()
    (download,) = get_app_workspace(app).downloads.values()
    assert download.job.wait(60)
    assert "MemoryError" in app.run().error[0].value
    assert not app.exception
