"""Access to the tab's workspace from a page, a fragment or a callback."""

from typing import Any

import streamlit as st

from pages._ui.server.connection import CONNECTION_HEADER, find_workspace
from pages._ui.server.internals import defer_interruptions, get_streamlit_session_id
from pages._ui.server.lab_session import LabSession
from pages._ui.server.workspace import SocketHandler, Workspace

WORKSPACE_KEY = "workspace"


def attach_workspace() -> Workspace:
    """Bind the Streamlit session to the workspace of its connection, and return the workspace.

    A client without a control channel, such as `AppTest`, gets one that ends with its session.
    """
    session_id = get_streamlit_session_id()
    workspace = (
        find_workspace(st.context.headers.get(CONNECTION_HEADER))
        or st.session_state.get(WORKSPACE_KEY)
        or Workspace()
    )
    st.session_state[WORKSPACE_KEY] = workspace
    if session_id not in workspace.streamlit_session_ids:
        workspace.streamlit_session_ids.append(session_id)
    return workspace


def get_workspace() -> Workspace:
    """Return the tab's workspace."""
    return st.session_state.get(WORKSPACE_KEY) or attach_workspace()


def get_session[T: LabSession[Any]](session_type: type[T]) -> T:
    """Return the tab's session of a lab, creating or restoring it on first use."""
    with defer_interruptions():
        return get_workspace().get_session(session_type)


def register_socket_handler(name: str, handler: SocketHandler) -> None:
    """Serve the WebSockets that this tab opens with ``openSocket(name)`` of connection.js.

    Args:
        name: Name of the socket.
        handler: Coroutine function that receives the authorised and accepted socket. It runs on
            the event loop, so it must move computation to a thread. Eviction cancels it.
    """
    get_workspace().socket_handlers[name] = handler
