"""Every use of Streamlit's private APIs.

No error is suppressed here. Classes and methods are resolved at startup, so a Streamlit release
that removes one stops the server. tests/app/test_internals.py and the browser tests of the
workspace check their behaviour.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, wraps
from pathlib import Path
from typing import Any

from streamlit.file_util import get_static_dir
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.scriptrunner_utils.script_requests import ScriptRequests
from streamlit.runtime.state import SafeSessionState, SessionState

STREAM_PATH = "/_stcore/stream"
"""Path of Streamlit's WebSocket, below the base URL path."""

_MAX_STATUS_MESSAGE_BYTES = 256
_SCRIPT_FINISHED_FIELD = ForwardMsg.DESCRIPTOR.fields_by_name["script_finished"].name
_YIELD_METHOD_NAME = ScriptRequests.on_scriptrunner_yield.__name__
_has_widget_changed = SessionState._widget_changed


def read_index_html() -> str:
    """Return the HTML document that loads Streamlit's frontend."""
    return Path(get_static_dir(), "index.html").read_text(encoding="utf-8")


def is_script_finished_message(frame: bytes) -> bool:
    """Return whether an outgoing WebSocket frame announces the end of a page or fragment run."""
    is_short = len(frame) <= _MAX_STATUS_MESSAGE_BYTES
    return is_short and ForwardMsg.FromString(frame).HasField(_SCRIPT_FINISHED_FIELD)


def get_streamlit_session_id() -> str:
    """Return the ID of the Streamlit session whose script is running on this thread."""
    context = get_script_run_ctx()
    if context is None:
        raise RuntimeError("The workspace is available only on the script thread, not in a job.")
    return context.session_id


def is_streamlit_session_connected(session_id: str) -> bool:
    """Return whether a browser is connected to a Streamlit session."""
    return Runtime.instance().is_active_session(session_id)


def close_streamlit_session(session_id: str) -> None:
    """Release a Streamlit session and its references to lab sessions. Call on the event loop."""
    runtime = Runtime.instance()
    session_info = runtime._session_mgr.get_session_info(session_id)
    runtime.close_session(session_id)
    if session_info:
        # The runtime's loop keeps a reference to the last session that it served.
        session_info.session._session_state = SessionState()
        session_info.session._fragment_storage.clear()


def has_edits_outside_run() -> bool:
    """Return, in a callback, whether a widget has changed that this fragment run will not render.

    The browser merges the widget updates of one event loop turn into a request for one fragment.
    """
    context = get_script_run_ctx()
    if context is None or not context.fragment_ids_this_run:
        return False
    state = context.session_state._state
    widget_states = state._new_widget_state
    return any(
        metadata.fragment_id not in context.fragment_ids_this_run
        and _has_widget_changed(state, widget_id)
        for widget_id in list(widget_states)
        if (metadata := widget_states.widget_metadata.get(widget_id))
    )


@contextmanager
def defer_interruptions() -> Iterator[None]:
    """Postpone rerun and stop requests until the end of the block.

    Streamlit otherwise aborts a run at any element or access to `st.session_state`.
    """
    context = get_script_run_ctx()
    requests = context.script_requests if context else None
    if requests is None or _YIELD_METHOD_NAME in vars(requests):
        yield
        return
    setattr(requests, _YIELD_METHOD_NAME, lambda: None)
    try:
        yield
    finally:
        delattr(requests, _YIELD_METHOD_NAME)


@cache
def install_patches() -> None:
    """Make widget callbacks atomic. Streamlit does not repeat a callback that a rerun aborted."""
    run_callbacks = SafeSessionState.on_script_will_rerun

    @wraps(run_callbacks)
    def run_callbacks_atomically(*arguments: Any, **options: Any) -> None:
        with defer_interruptions():
            run_callbacks(*arguments, **options)

    SafeSessionState.on_script_will_rerun = run_callbacks_atomically  # type: ignore[method-assign]
