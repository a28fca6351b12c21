"""The canvas component, and the WebSocket on which it sends edits and receives results.

The socket bypasses script runs, so a click costs no rerun. frontend/edit_tracker.js is its peer.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import msgspec
import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from pages._ui.common.components import create_component
from pages._ui.common.i18n import get_language, t
from pages._ui.common.workspace import register_socket_handler
from pages._ui.linear.canvas_payload import build_canvas_payload
from pages._ui.linear.session import LinearSession
from pages._ui.linear.state import EditNumber, compute_digest
from prlib.linear import LinearExperiment
from prlib.linear.catalogue import RULE_CATALOGUE
from prlib.linear.diagnosis import SuggestedFix, apply_suggested_fix
from prlib.linear.experiment import DataSet

TRAINING_TIMEOUT_SECONDS = 0.5
"""How long the previous results stay on the page before it shows that training is in progress."""

_render_canvas_component = create_component(
    "linear_canvas",
    "linear/frontend/main.js",
    html_path="linear/frontend/canvas.html",
    css_paths=[f"linear/frontend/{name}.css" for name in ("canvas", "panel", "presentation")],
)
_render_guard_component = create_component(
    "linear_results_guard", "linear/frontend/results_guard.js", isolate_styles=False
)


class _EditMessage(msgspec.Struct, tag="edit", rename="camel"):
    """An edit has all the points, so it can be repeated, and replaces any that were lost."""

    dataset_id: str
    edit_number: EditNumber
    dataset: DataSet


class _FixMessage(msgspec.Struct, tag="fix"):
    """A request to change the setting that the diagnosis of `rule` suggests."""

    fix: SuggestedFix
    rule: str


_decoder = msgspec.json.Decoder(_EditMessage | _FixMessage)


def render_canvas(session: LinearSession) -> None:
    """Mount the canvas, and serve its socket from `session`."""
    session.set_language(get_language())
    register_socket_handler("linear", partial(serve_canvas, session))
    _render_canvas_component(key="linear-canvas", data=t("linear_page.connecting"))


@contextmanager
def guard_results(name: str, experiment: LinearExperiment) -> Iterator[None]:
    """Open a container that the browser hides while the canvas shows another experiment.

    Args:
        name: Identifies the container on the page.
        experiment: The points and settings from which the container's content is computed.
    """
    with st.container(key=f"linear-guarded-{name}"):
        with st.container():
            yield
        _render_guard_component(key=f"linear-guard-{name}", data=compute_digest(experiment))


async def serve_canvas(session: LinearSession, websocket: WebSocket) -> None:
    """Apply the canvas's messages and send it each new result, until it disconnects."""
    async with asyncio.TaskGroup() as tasks:
        sender = tasks.create_task(_send_payloads(session, websocket))
        async for message in websocket.iter_bytes():
            apply_message(session, message)
        sender.cancel()


def apply_message(session: LinearSession, message: bytes) -> None:
    """Apply a JSON message from the canvas. After an invalid one, the canvas reloads the points."""
    try:
        request = _decoder.decode(message)
    except msgspec.DecodeError:
        session.reject_edits()
        return
    match request:
        case _EditMessage(dataset_id, edit_number, dataset):
            session.edit_points(dataset_id, edit_number, dataset)
        case _FixMessage(fix, rule_name) if rule_name in RULE_CATALOGUE:
            rule = RULE_CATALOGUE[rule_name]
            if rule.has_automatic_step or fix == "whiten_features":
                session.edit_settings(lambda settings: apply_suggested_fix(settings, rule, fix))


async def _send_payloads(session: LinearSession, websocket: WebSocket) -> None:
    """Send the current results, and again after each change. Intermediate states are skipped."""
    has_changed = asyncio.Event()
    listener = partial(asyncio.get_running_loop().call_soon_threadsafe, has_changed.set)
    session.listeners.add(listener)
    sent_payload = b""
    try:
        while True:
            has_changed.clear()
            payload, is_training = await run_in_threadpool(_encode_payload, session)
            if payload != sent_payload:
                await websocket.send_bytes(payload)
                sent_payload = payload
            if not is_training:
                await has_changed.wait()
    except WebSocketDisconnect:
        return
    finally:
        session.listeners.discard(listener)


def _encode_payload(session: LinearSession) -> tuple[bytes, bool]:
    results = session.wait_for_results(TRAINING_TIMEOUT_SECONDS)
    payload = build_canvas_payload(results, session.language)
    return msgspec.json.encode(payload), payload.is_training
