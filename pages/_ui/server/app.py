"""The routes, middleware and lifespan that prlib adds to Streamlit's server."""

import asyncio
import gc
import logging
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st
from starlette.middleware import Middleware

from pages._ui.server.connection import ConnectionMiddleware
from pages._ui.server.internals import (
    close_streamlit_session,
    install_patches,
    is_streamlit_session_connected,
)
from pages._ui.server.routes import create_workspace_routes
from pages._ui.server.static_files import ROUTE_PREFIX, create_static_routes
from pages._ui.server.workspace import WorkspaceRegistry

DEFAULT_IDLE_HOURS = 12
DEFAULT_IDLE_MEGABYTES = 1024
SWEEP_INTERVAL_SECONDS = 15.0
"""Also the time for which a disconnected workspace is exempt from the byte budget."""

_logger = logging.getLogger(__name__)


def create_app_options() -> dict[str, Any]:
    """Return the keyword arguments of `st.App`.

    Raises:
        ValueError: ``PRLIB_IDLE_HOURS`` or ``PRLIB_IDLE_MEGABYTES`` is invalid.
    """
    registry = WorkspaceRegistry(
        idle_timeout_seconds=_read_limit("PRLIB_IDLE_HOURS", DEFAULT_IDLE_HOURS) * 3600,
        idle_byte_budget=_read_limit("PRLIB_IDLE_MEGABYTES", DEFAULT_IDLE_MEGABYTES) * 2**20,
        grace_seconds=SWEEP_INTERVAL_SECONDS,
    )

    @asynccontextmanager
    async def run_lifespan(_: st.App) -> AsyncIterator[None]:
        install_patches()
        sweep_task = asyncio.create_task(_sweep_periodically(registry))
        yield
        sweep_task.cancel()
        for workspace in registry.workspaces.values():
            workspace.close()
        # The server ends by re-raising SIGTERM, which skips the interpreter's exit handlers.
        if chart_workers := sys.modules.get("prlib.report.chart_workers"):
            chart_workers.stop_workers()

    base_path = f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
    return {
        "lifespan": run_lifespan,
        "middleware": [Middleware(ConnectionMiddleware, registry)],
        "routes": [
            *create_static_routes(base_path),
            *create_workspace_routes(f"{base_path}/{ROUTE_PREFIX}", registry),
        ],
    }


def _read_limit(variable_name: str, default: float) -> float:
    text = os.environ.get(variable_name) or str(default)
    if not text.replace(".", "", 1).isdecimal():
        raise ValueError(f"{variable_name} must be a non-negative number, got {text!r}.")
    return float(text)


async def _sweep_periodically(registry: WorkspaceRegistry) -> None:
    has_garbage = False
    while True:
        await asyncio.sleep(SWEEP_INTERVAL_SECONDS)
        # Closed sessions are reference cycles, and automatic full collections are too rare to
        # release their images. By now, the jobs that the previous sweep cancelled have unwound.
        if has_garbage:
            gc.collect()
        try:
            has_garbage = _evict_workspaces(registry)
        except Exception:
            _logger.exception("The eviction of idle workspaces failed.")


def _evict_workspaces(registry: WorkspaceRegistry) -> bool:
    """Close idle workspaces and replaced Streamlit sessions, and return whether there were any."""
    evicted_workspaces = registry.evict_idle_workspaces()
    session_ids = [
        session_id
        for workspace in evicted_workspaces
        for session_id in workspace.streamlit_session_ids
    ]
    for workspace in registry.workspaces.values():
        for session_id in workspace.streamlit_session_ids[:-1]:
            if not is_streamlit_session_connected(session_id):
                workspace.streamlit_session_ids.remove(session_id)
                session_ids.append(session_id)
    for session_id in session_ids:
        close_streamlit_session(session_id)
    return bool(evicted_workspaces or session_ids)
