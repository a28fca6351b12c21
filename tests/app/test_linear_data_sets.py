"""Data sets, test sets, the generator and the check of a program on the linear page."""

import msgspec
import numpy as np
import pytest
from sklearn.datasets import load_iris

from pages._ui.linear import data_set_edits
from pages._ui.linear.canvas_payload import build_canvas_payload
from pages._ui.linear.session import LinearSession
from prlib.datasets import PointSet
from prlib.errors import LimitExceededError
from prlib.experiments.serialization import decode_experiment, encode_experiment
from prlib.linear import LinearExperiment
from prlib.linear.data_sets import list_data_sets
from prlib.linear.experiment import MAX_DATA_SETS, DataSet
from tests.support.app_testing import (
    TIMEOUT_SECONDS,
    create_app_test,
    download_bytes,
    find_control,
    get_app_workspace,
    restore_workspace,
    upload_files,
)

TWO_POINTS = ((1, 2, 0), (3, 4, 1))
DATA_POPOVER = "linear_page.data"


@pytest.fixture
def session():
    session = LinearSession()
    session.load_preset("duda")
    return session


def run_app(open_popover=None, workspace=None, **query_params):
    app = create_app_test("linear", workspace)
    app.query_params.update({"max_updates": "50"} | query_params)
    return rerun_app(app, open_popover)


def rerun_app(app, open_popover):
    """Run with a popover open. `AppTest` does not send that state, as a browser does."""
    if open_popover:
        app.session_state[open_popover] = True
    app.run()
    assert not app.exception
    return app


def get_session(app):
    return get_app_workspace(app).sessions["linear"]


def describe_data_sets(session):
    return [(item.name, len(item.points)) for item in list_data_sets(session.state.experiment)]


def get_payload(session):
    return build_canvas_payload(session.wait_for_results(TIMEOUT_SECONDS), "en")


def draw_points(session):
    state = session.state
    session.edit_points(state.dataset_id, state.edit_number + 1, DataSet(points=TWO_POINTS))


def test_preset_replaces_a_data_set_only_if_it_is_not_kept(session):
    session.apply_edit(data_set_edits.keep_data_set)
    draw_points(session)
    session.load_preset("rings")
    session.load_preset("xor")
    assert describe_data_sets(session) == [("Duda's table", 2), ("XOR", 40)]


def test_selection_keeps_the_data_set_that_it_leaves_and_ends_the_undo_history(session):
    session.apply_edit(data_set_edits.add_data_set, DataSet())
    draw_points(session)
    state = session.state
    session.apply_edit(data_set_edits.select_data_set, 0)
    session.edit_points(state.dataset_id, 9, DataSet())
    assert session.state.history_id != state.history_id
    session.load_preset("xor")
    assert describe_data_sets(session) == [("Duda's table", 20), ("", 2), ("XOR", 40)]


def test_removed_data_set_can_be_restored(session):
    session.apply_edit(data_set_edits.keep_data_set, "mine")
    session.remove_data_set()
    assert describe_data_sets(session) == [("", 0)]
    session.restore_data_sets()
    assert describe_data_sets(session) == [("mine", 20)]


def test_data_sets_that_an_opened_experiment_replaces_can_be_restored(session):
    session.apply_edit(data_set_edits.keep_data_set, "mine")
    session.restore_experiment(LinearExperiment(TWO_POINTS, name="opened"))
    assert describe_data_sets(session) == [("opened", 2)]
    session.restore_data_sets()
    assert describe_data_sets(session) == [("opened", 2), ("mine", 20)]


def test_iris_trains_on_four_features_in_a_projection_that_does_not_restart_playback(session):
    session.edit_setting("max_updates", 50)
    session.load_points(PointSet(*load_iris(return_X_y=True)))
    payload = get_payload(session)
    assert payload.panels[0].run.series["weights"].column_count == 3 * 5
    assert payload.view_bounds.projection.axis_names == ["PC 1 (73%)", "PC 2 (23%)"]
    session.apply_edit(data_set_edits.set_view_features, (3, 2))
    assert get_payload(session).view_bounds.projection.axis_names == ["x₄", "x₃"]
    assert get_payload(session).playback_id == payload.playback_id

    draw_points(session)
    assert get_payload(session).view_bounds.projection is None


def test_too_many_weights_are_refused_before_the_terms_are_listed(session):
    X, y = load_iris(return_X_y=True)
    session.load_points(PointSet(X.repeat(25, axis=1), y))
    session.edit_setting("degree", 5)
    assert "289,681,938" in get_payload(session).error_message


def test_largest_data_set_fits_in_an_experiment_file(session):
    X = np.random.default_rng(0).normal(size=(1501, 99))
    y = np.arange(len(X)) % 2
    with pytest.raises(LimitExceededError, match="150,100 numbers"):
        session.load_points(PointSet(X, y))
    session.load_points(PointSet(X[1:], y[1:]))
    experiment = session.state.experiment
    assert decode_experiment(encode_experiment(experiment)) == experiment


def test_payload_omits_other_data_sets_and_the_pasted_text(session):
    session.apply_edit(data_set_edits.keep_data_set, "first data set")
    session.load_preset("xor")
    session.edit_setting("user_weights", "pasted text 1 2 3")
    encoded = msgspec.json.encode(get_payload(session))
    assert b"first data set" not in encoded
    assert b"pasted text" not in encoded


def test_data_sets_are_compared_in_one_table_and_survive_a_restart():
    app = run_app(DATA_POPOVER, preset="xor")
    find_control(app, "linear_page.name").set_value("<b>A</b>")
    session = get_session(rerun_app(app, DATA_POPOVER))
    session.load_preset("duda")
    session.select_view("data_sets")
    app.run()
    assert session.jobs.get("data_sets", session.state.experiment).wait(TIMEOUT_SECONDS)
    html = "".join(element.proto.body for element in app.run().get("html"))
    assert "&lt;b&gt;A&lt;/b&gt;" in html

    workspace = restore_workspace(get_app_workspace(app))
    workspace.is_reload = True
    app = run_app(workspace=workspace)
    find_control(app, "linear_page.data_sets").set_value(0).run()
    assert len(get_session(app).state.experiment.points) == 40


def test_limit_of_data_sets_is_reported_and_nothing_is_replaced():
    app = run_app(preset="duda")
    session = get_session(app)
    for _ in range(MAX_DATA_SETS - 1):
        session.apply_edit(data_set_edits.add_data_set, DataSet(points=TWO_POINTS))
    expected_experiment = session.state.experiment
    app = run_app(workspace=get_app_workspace(app), preset="xor")
    assert "at most 10 data sets" in app.error[0].value
    assert session.state.experiment == expected_experiment


@pytest.mark.parametrize(
    ("text", "expected_points"),
    [("x;y;class\n1,5;2;ω2\n3;4;ω1\n5;6;ω1\n", ((1.5, 2, 1), (3, 4, 0), (5, 6, 0))), ("hello", ())],
)
def test_test_file_becomes_the_test_points(text, expected_points):
    app = run_app(DATA_POPOVER, preset="duda")
    app.session_state[DATA_POPOVER] = True
    upload_files(app, "linear_page.test_file", {"test.csv": text.encode()})
    assert get_session(app).state.experiment.test_points == expected_points
    assert bool(app.error) == (not expected_points)


def test_invalid_covariance_is_reported_and_keeps_the_points():
    popover = "linear_page.gaussian"
    app = run_app(popover, preset="gaussian")
    find_control(app, "linear_page.gaussian.size.1").set_value(7)
    points = get_session(rerun_app(app, popover)).state.experiment.points
    assert len(points) == 27
    find_control(app, "linear_page.gaussian.covariance.0").set_value(2.0)
    assert "at most 1" in rerun_app(app, popover).error[0].value
    assert get_session(app).state.experiment.points == points


@pytest.mark.parametrize(
    ("text", "expected_weights"), [("[1, −2, 0.5]", (1, -2, 0.5)), ("ones", ()), ("nan", ())]
)
def test_start_vector_is_parsed_or_reported(text, expected_weights):
    popover = "linear_page.settings"
    app = run_app(popover)
    find_control(app, "linear.start_weights").set_value(text)
    settings = get_session(rerun_app(app, popover)).state.experiment.settings
    assert settings.start_weights == expected_weights
    assert bool(app.error) == (not expected_weights)


@pytest.mark.slow
@pytest.mark.parametrize("extension", ["csv", "mat"])
def test_downloaded_trace_matches_when_it_is_uploaded(extension):
    popover = "linear_page.download_traces"
    app = run_app(popover, preset="duda", rules="batch")
    app.session_state[popover] = True
    data = download_bytes(app, f"{popover}.batch.{extension}")
    find_control(app, "linear_page.view").set_value("user_weights").run()
    upload_files(app, "linear_page.weight_file", {f"trace.{extension}": data})
    panels = get_payload(get_session(app)).panels
    assert [panel.name for panel in panels] == ["reference", "user_weights"]
    assert app.run().success
