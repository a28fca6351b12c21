"""The linear session: messages from the canvas, the training job, and the canvas payload."""

import json
import threading

import msgspec
import numpy as np
import pytest

from pages._ui.linear import trainer as trainer_module
from pages._ui.linear.canvas import apply_message
from pages._ui.linear.canvas_payload import build_canvas_payload
from pages._ui.linear.session import LinearSession
from prlib.linear import LinearSettings
from prlib.linear.catalogue import RULE_NAMES
from prlib.linear.comparison import compare_rules
from tests.support.app_testing import TIMEOUT_SECONDS

TWO_POINTS = ((1, 2, 0), (3, 4, 1))


@pytest.fixture
def session():
    session = LinearSession()
    session.load_preset("duda")
    return session


@pytest.fixture
def training_gate(monkeypatch):
    """An event that blocks training until it is set."""
    gate = threading.Event()

    def compare_rules_later(*arguments, **options):
        assert gate.wait(TIMEOUT_SECONDS)
        return compare_rules(*arguments, **options)

    monkeypatch.setattr(trainer_module, "compare_rules", compare_rules_later)
    yield gate
    gate.set()


def send_edit(session, points, edit_number=1, dataset_id=None):
    message = {
        "type": "edit",
        "datasetId": dataset_id or session.state.dataset_id,
        "editNumber": edit_number,
        "dataset": {"points": points},
    }
    apply_message(session, json.dumps(message).encode())


def get_payload(session, timeout_seconds=TIMEOUT_SECONDS):
    return build_canvas_payload(session.wait_for_results(timeout_seconds), "en")


def decode_series(series):
    return np.frombuffer(series.data, "<f8").reshape(-1, series.column_count)


def test_edit_replaces_the_points_and_keeps_the_settings(session):
    session.edit_setting("margin", 2.0)
    send_edit(session, TWO_POINTS, edit_number=7)
    state = session.state
    assert (state.experiment.points, state.edit_number, state.preset_name) == (TWO_POINTS, 7, None)
    assert state.experiment.settings == LinearSettings(margin=2)


def test_late_edits_are_discarded(session):
    old_dataset_id = session.state.dataset_id
    session.load_preset("xor")
    send_edit(session, TWO_POINTS, edit_number=3)
    send_edit(session, [], edit_number=2)
    send_edit(session, [], edit_number=4, dataset_id=old_dataset_id)
    assert session.state.experiment.points == TWO_POINTS


@pytest.mark.parametrize("points", [None, [[1, 2, 5]], [[1e99, 2, 0]]], ids=str)
def test_invalid_edit_makes_the_canvas_reload_the_points(session, points):
    initial_state = session.state
    send_edit(session, points)
    assert session.state.experiment == initial_state.experiment
    assert session.state.dataset_id != initial_state.dataset_id


@pytest.mark.parametrize(
    ("fix", "rule_name", "expected_changes"),
    [
        ("use_automatic_step", "lms", {"lms_step": None}),
        ("use_automatic_step", "descent", {"descent_step": None}),
        ("whiten_features", "batch", {"rescale": True}),
        ("use_automatic_step", "perceptron", {}),
        ("use_automatic_step", "unknown", {}),
    ],
)
def test_suggested_fix_changes_only_its_setting(session, fix, rule_name, expected_changes):
    steps = {"lms_step": 0.5, "descent_step": 0.5}
    for name, value in steps.items():
        session.edit_setting(name, value)
    apply_message(session, json.dumps({"type": "fix", "fix": fix, "rule": rule_name}).encode())
    assert session.state.experiment.settings == LinearSettings(**steps | expected_changes)


def test_previous_runs_are_not_shown_with_new_points(session, training_gate):
    training_gate.set()
    assert get_payload(session).panels[0].run
    training_gate.clear()
    send_edit(session, TWO_POINTS)
    payload = get_payload(session, timeout_seconds=0)
    assert payload.is_training
    assert [panel.run for panel in payload.panels] == [None] * 2

    training_gate.set()
    assert session.wait_for_results(TIMEOUT_SECONDS).comparison.experiment.points == TWO_POINTS


def test_only_a_change_of_the_experiment_cancels_training(session, training_gate):
    job = session.wait_for_results(0).job
    session.select_view("curves")
    session.set_language("zh")
    assert session.wait_for_results(0).job is job
    session.edit_setting("degree", 2)
    assert job.status == "cancelled"


def test_cancelled_training_stays_cancelled_until_it_is_restarted(session, training_gate):
    session.wait_for_results(0).job.cancel()
    training_gate.set()
    assert "cancelled" in get_payload(session).error_message
    session.restart_training()
    assert get_payload(session).panels[0].run


def test_playback_restarts_only_when_a_run_changes(session):
    initial_id = get_payload(session).playback_id
    session.edit_setting("user_weights", "1 2 3")
    session.edit_setting("ho_kashyap_step", 0.5)
    assert get_payload(session).playback_id == initial_id
    session.edit_setting("degree", 2)
    assert get_payload(session).playback_id != initial_id


def test_empty_rule_selection_keeps_one_editable_panel(session):
    session.edit_setting("rules", ())
    payload = get_payload(session)
    assert "at least one" in payload.error_message
    assert [panel.run for panel in payload.panels] == [None]


def test_invalid_user_weights_have_an_empty_panel(session):
    session.edit_setting("user_weights", "no numbers")
    assert get_payload(session).panels[-1].run is None
    session.edit_setting("user_weights", "1 2 3")
    assert get_payload(session).panels[-1].run.training.update_formula == ""


def test_payload_ends_with_the_final_batch_perceptron_weights(session):
    session.edit_setting("rules", ("batch",))
    run = get_payload(session).panels[0].run
    *scaled_weights, scaled_bias = decode_series(run.series["weights"])[-1]
    weights = np.array(scaled_weights) / run.scale
    bias = scaled_bias - weights @ run.centre
    np.testing.assert_allclose([*weights, bias], [-30.4, 34.1, 34])
    np.testing.assert_array_equal(decode_series(run.series["update"]).ravel(), np.arange(24))


def test_payload_has_a_message_for_every_update_note(session):
    session.edit_setting("rules", RULE_NAMES)
    payload = msgspec.json.decode(msgspec.json.encode(get_payload(session)))
    note_names = {
        name for panel in payload["panels"] for name in panel["run"]["training"]["updateNotes"]
    }
    assert note_names
    assert {f"note.{name}" for name in note_names} <= payload["messages"].keys()
