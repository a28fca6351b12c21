"""Adding results to the report, and editing it on the Report page."""

import pytest
from msgspec.structs import replace

from pages._ui.common.layout import PAGE_LINKS
from pages._ui.server.workspace import Workspace
from prlib.datasets.practice import practice_faces
from prlib.evaluation import FaceExperiment
from prlib.experiments.serialization import encode_experiment
from prlib.report.experiment import read_report
from tests.support.app_testing import (
    TIMEOUT_SECONDS,
    create_app_test,
    download_bytes,
    find_control,
    get_app_workspace,
    restore_workspace,
    upload_files,
)
from tests.support.reports import (
    AUTHOR,
    SAVED_DIRECTORY,
    create_duda_experiment,
    create_entry_without_figures,
    create_zip,
    export_entries,
    export_experiments,
    read_zip,
    replace_word_cell,
)

pytestmark = pytest.mark.slow

DUDA = create_duda_experiment(rules=("batch",))
OTHER_DUDA = create_duda_experiment((3, 2), rules=("pinv",))


def get_report_session(app):
    return get_app_workspace(app).sessions["report"]


def get_experiments(app):
    return [entry.item.experiment for entry in get_report_session(app).outline.entries]


def open_in_linear_lab(app, data):
    upload_files(app, "linear.experiment", {"a.zip" if data.startswith(b"PK") else "a.json": data})
    get_app_workspace(app).sessions["linear"].wait_for_results(TIMEOUT_SECONDS)
    return app.run()


def add_result(app, experiment):
    open_in_linear_lab(app, encode_experiment(experiment)).button(key="linear.add").click().run()
    job = get_report_session(app).additions[-1]
    assert job.wait(TIMEOUT_SECONDS)
    assert job.status == "completed", job.error
    return app.run()


def open_report_page(workspace=None):
    app = create_app_test("report", workspace).run()
    assert not app.exception
    return app


def get_verdict_text(app):
    assert get_report_session(app).get_check_job().wait(TIMEOUT_SECONDS)
    return "\n".join(element.value for element in app.run().markdown).replace("\\", "")


@pytest.fixture
def linear_app():
    return add_result(add_result(create_app_test("linear").run(), DUDA), OTHER_DUDA)


@pytest.fixture
def app(linear_app):
    return open_report_page(get_app_workspace(linear_app))


def test_later_changes_do_not_alter_added_results(linear_app):
    open_in_linear_lab(linear_app, encode_experiment(create_duda_experiment(max_updates=7)))
    assert any("is not added" in caption.value for caption in linear_app.caption)
    report = read_report(download_bytes(linear_app, "linear.report"))
    assert [item.experiment for item in report.items] == [DUDA, OTHER_DUDA]
    assert report.items[0].result.tables[0].rows[0][1] == 23


def test_edits_survive_a_server_restart_and_reach_the_document(app):
    first, second = get_report_session(app).outline.entries
    find_control(app, "outline.student_number").input("007").run()
    find_control(app, f"outline.heading.{first.id}").input("Separable <b>").run()
    find_control(app, f"outline.analysis.{first.id}.linear.results").input("It converges.").run()
    app.button(key=f"outline.select.{second.id}").click().run()
    app.button(key="outline.move.up").click().run()
    upload_files(app, "outline.source_files", {"batch.m": "% 批量\r\n".encode("gbk")})

    app = open_report_page(restore_workspace(get_app_workspace(app)))
    archive = download_bytes(app, "report.report")

    assert [item.experiment for item in read_report(archive).items] == [OTHER_DUDA, DUDA]
    files = read_zip(archive)
    for text in ("007", "Separable &lt;b&gt;", "It converges.", "% 批量"):
        assert text in files["report.html"].decode()
    assert any(path.startswith("figures/") for path in files)


def test_removal_can_be_undone(app):
    first, _ = get_report_session(app).outline.entries
    app.button(key=f"outline.remove.{first.id}").click().run()
    assert get_experiments(app) == [OTHER_DUDA]
    app.button(key="outline.undo").click().run()
    assert get_experiments(app) == [DUDA, OTHER_DUDA]


def test_item_opens_in_its_lab(app):
    app.button(key="outline.open_in_lab").click().run()
    app.switch_page(PAGE_LINKS["linear"].script_path).run()
    assert get_app_workspace(app).sessions["linear"].state.experiment == DUDA


def test_download_with_nothing_added_has_the_current_results_and_the_author():
    app = open_report_page()
    assert app.button(key="report.report").disabled
    find_control(app, "outline.name").input("张三").run()
    app = create_app_test("linear", get_app_workspace(app)).run()
    open_in_linear_lab(app, encode_experiment(DUDA))

    report = read_report(download_bytes(app, "linear.report"))

    assert ([item.experiment for item in report.items], report.title_block.name) == ([DUDA], "张三")
    assert get_experiments(app) == []


def test_opening_in_a_lab_restores_the_report_and_checks_it():
    files = export_experiments(DUDA, OTHER_DUDA)
    app = open_in_linear_lab(create_app_test("linear").run(), create_zip(files))
    assert "numbers are reproduced" in get_verdict_text(app)
    assert get_experiments(app) == [DUDA, OTHER_DUDA]
    assert get_report_session(app).outline.title_block == AUTHOR

    files["report.docx"] = replace_word_cell(files["report.docx"], "23", "5")
    open_in_linear_lab(app, create_zip(files))
    assert "reported 5, expected 23" in get_verdict_text(app)


@pytest.mark.parametrize(("key", "expected_count"), [("replace", 1), ("merge", 3), ("dismiss", 2)])
def test_opened_report_replaces_the_users_own_only_on_request(app, key, expected_count):
    files = export_experiments(create_duda_experiment())
    upload_files(app, "report.experiment", {"a.zip": create_zip(files)})
    assert get_experiments(app) == [DUDA, OTHER_DUDA]
    app.button(key=f"report.{key}").click().run()
    assert len(get_experiments(app)) == expected_count


def test_released_reports_are_merged():
    app = open_report_page()
    for name in ("linear-1.json", "camera-plain-en-1.zip"):
        upload_files(app, "report.experiment", {name: (SAVED_DIRECTORY / name).read_bytes()})
    report = read_report(download_bytes(app, "report.report"))
    assert [item.result.tables[0].name for item in report.items] == ["results", "faces"]


@pytest.mark.parametrize("snapshot", ["{", '{"items": [{"experiment": {"lab": "x"}}]}'])
def test_invalid_snapshot_gives_an_empty_report(snapshot):
    workspace = Workspace({"report": snapshot})
    assert get_experiments(open_report_page(workspace)) == []


def test_face_results_keep_their_resolution_and_get_figures_back_with_their_data():
    faces = practice_faces(seed=1, people=4, per_person=4)
    experiment = replace(FaceExperiment.default(faces), methods=("eigenfaces",), repeats=2)
    experiments = [replace(experiment, resolution=name) for name in ("thesis", "quarter")]
    archive = create_zip(
        export_entries([create_entry_without_figures(e, faces) for e in experiments])
    )
    app = upload_files(open_report_page(), "report.experiment", {"a.zip": archive})
    assert "cannot be verified" in get_verdict_text(app)
    assert "load it in its lab" in app.info[0].value

    get_report_session(app).provide_data(experiment, faces)

    assert "numbers are reproduced" in get_verdict_text(app)
    archive = download_bytes(app, "report.report")
    assert [item.experiment for item in read_report(archive).items] == experiments
    assert any(path.startswith("figures/") for path in read_zip(archive))
