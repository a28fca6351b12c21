"""The URL parameters, the controls and the snapshot of the linear page."""

import io
import threading

import numpy as np
import pytest
from PIL import Image

from pages._ui.linear import trainer as trainer_module
from pages._ui.server.workspace import Workspace
from prlib.linear import LinearSettings
from prlib.linear.comparison import compare_rules
from prlib.linear.experiment import DataSet
from tests.support.app_testing import (
    TIMEOUT_SECONDS,
    create_app_test,
    download_bytes,
    find_control,
    get_app_workspace,
    restore_workspace,
)

CUSTOM_POINTS = ((1, 2, 0), (3, 4, 1))


def run_app(workspace=None, **query_params):
    app = create_app_test("linear", workspace)
    app.query_params.update(query_params)
    app.run()
    assert not app.exception
    return app


def get_session(app):
    return get_app_workspace(app).sessions["linear"]


def get_query_params(app):
    return {name: np.atleast_1d(value).tolist() for name, value in app.query_params.items()}


def draw_points(app):
    """Edit the points as the canvas does, without a script run, and return the workspace."""
    session = get_session(app)
    session.edit_points(session.state.dataset_id, 1, DataSet(points=CUSTOM_POINTS))
    return get_app_workspace(app)


def test_default_experiment_has_an_empty_query_string():
    app = run_app()
    assert get_session(app).state.preset_name == "separable"
    assert get_query_params(app) == {}


@pytest.mark.parametrize(
    ("query_params", "expected_settings"),
    [
        (
            {
                "preset": ["duda"],
                "duda": ["3", "2"],
                "rules": ["batch", "lms"],
                "lms_step": ["0.01"],
                "own_weights": ["1 2 3"],
                "own_bias_first": ["True"],
            },
            LinearSettings(
                rules=("batch", "lms"), lms_step=0.01, user_weights="1 2 3", user_bias_first=True
            ),
        ),
        (
            {"start_weights": ["1,-0.5,1e-07"], "test_share": ["0.3"], "present": ["1"]},
            LinearSettings(start_weights=(1, -0.5, 1e-7), test_share=0.3),
        ),
        (
            {
                "preset": ["gaussian"],
                "gaussian": ["0,1,2,1,-0.5,10,5", "3,0,1,1,0,10,0"],
                "seed": ["7"],
            },
            LinearSettings(),
        ),
        ({"rules": [""]}, LinearSettings(rules=())),
    ],
)
def test_query_params_round_trip_under_their_file_format_names(query_params, expected_settings):
    app = run_app(**query_params)
    assert get_session(app).state.experiment.settings == expected_settings
    assert get_query_params(app) == query_params


def test_rules_are_deduplicated_and_put_in_catalogue_order():
    app = run_app(rules=["lms", "batch", "lms"])
    assert get_session(app).state.experiment.settings.rules == ("batch", "lms")


@pytest.mark.parametrize(
    "query_params",
    [{"preset": "unknown"}, {"degree": "99"}, {"step": "nan"}, {"rules": "unknown"}, {"duda": "5"}],
    ids=str,
)
def test_invalid_query_params_show_a_toast_and_are_ignored(query_params):
    app = run_app(**{"margin": "2"} | query_params)
    assert "URL parameters are invalid" in app.toast[0].value
    assert get_session(app).state.experiment.settings == LinearSettings()
    assert get_session(app).state.preset_name == "separable"


@pytest.mark.parametrize("is_restart", [False, True])
def test_reload_with_a_stale_url_keeps_the_session(is_restart):
    app = run_app(preset="xor")
    find_control(app, "linear.degree").set_value(2).run()
    workspace = draw_points(app)
    expected_state = get_session(app).state
    if is_restart:
        workspace = restore_workspace(workspace)
    workspace.is_reload = True
    reloaded_app = run_app(workspace, preset="xor")
    assert get_session(reloaded_app).state == expected_state
    assert get_query_params(reloaded_app) == {"degree": ["2"]}


@pytest.mark.parametrize(
    ("query_params", "expected_point_count", "expected_settings"),
    [
        ({}, 2, LinearSettings(degree=2)),
        ({"utm_source": "mail"}, 2, LinearSettings(degree=2)),
        ({"degree": "99"}, 2, LinearSettings(degree=2)),
        ({"margin": "1"}, 2, LinearSettings(margin=1)),
        ({"preset": "xor"}, 40, LinearSettings()),
    ],
    ids=str,
)
def test_link_replaces_custom_points_only_if_it_names_a_preset(
    query_params, expected_point_count, expected_settings
):
    workspace = draw_points(run_app(degree="2"))
    experiment = get_session(run_app(workspace, **query_params)).state.experiment
    assert len(experiment.points) == expected_point_count
    assert experiment.settings == expected_settings


@pytest.mark.parametrize(
    "state_json",
    ['{"preset_name": "unknown"}', '{"view_name": "x"}', '{"experiment": {"points": [[0, 0, 9]]}}'],
)
def test_invalid_snapshot_gives_the_default_experiment(state_json):
    app = run_app(Workspace({"linear": f'{{"state": {state_json}}}'}))
    assert get_session(app).state.preset_name == "separable"


def test_changing_the_duda_classes_reloads_the_points():
    app = run_app(preset="duda")
    initial_dataset_id = get_session(app).state.dataset_id
    find_control(app, "linear_page.duda").set_value([1, 2, 4]).run()
    state = get_session(app).state
    assert state.dataset_id != initial_dataset_id
    assert len(state.experiment.points) == 30


def test_invalid_user_weights_show_an_error():
    app = run_app(rules="batch", own_weights="no numbers")
    find_control(app, "linear_page.view").set_value("user_weights").run()
    get_session(app).wait_for_results(TIMEOUT_SECONDS)
    assert app.run().error
    find_control(app, "linear.user_weights").set_value("1 2 3").run()
    assert get_session(app).wait_for_results(TIMEOUT_SECONDS).comparison
    assert not app.run().error


def test_slow_training_can_be_cancelled_and_restarted(monkeypatch):
    gate = threading.Event()

    def compare_rules_later(*arguments, **options):
        assert gate.wait(TIMEOUT_SECONDS)
        return compare_rules(*arguments, **options)

    monkeypatch.setattr(trainer_module, "compare_rules", compare_rules_later)
    app = run_app()
    app.button(key="cancel-linear-training").click().run()
    app.run()  # The click reruns only the progress fragment. In a browser, a page run follows.
    assert app.button(key="linear.report").disabled
    gate.set()
    next(button for button in app.button if button.label == "Train again").click().run()
    assert get_session(app).wait_for_results(TIMEOUT_SECONDS).status == "completed"
    assert not app.run().button(key="linear.report").disabled


def test_download_includes_an_edit_that_no_run_has_seen():
    app = run_app()
    draw_points(app)
    lines = download_bytes(app, "linear_page.download_points").decode().splitlines()
    assert len(lines) == 1 + len(CUSTOM_POINTS)


@pytest.mark.slow
def test_gif_download_is_animated():
    data = download_bytes(run_app(preset="duda", rules="batch"), "linear_page.download_gif")
    with Image.open(io.BytesIO(data)) as animation:
        assert animation.n_frames == 24
