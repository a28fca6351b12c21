"""Reruns that the server requests when something has changed, instead of on a timer."""

import time
from collections.abc import Callable

from pages._ui.common.components import create_component
from pages._ui.common.workspace import get_workspace
from pages._ui.server.internals import has_edits_outside_run
from pages._ui.server.workspace import PAGE_TARGET

_render_trigger = create_component(
    "prlib_rerun_trigger", "common/frontend/rerun_trigger.js", isolate_styles=False
)


def render_rerun_trigger(target: str = PAGE_TARGET) -> None:
    """Render the invisible element through which the browser reruns the enclosing scope."""
    _render_trigger(key=f"rerun-trigger-{target}", data=target, on_rerun_change=_handle_trigger)


def _handle_trigger() -> None:
    # A fragment's trigger must not confine a simultaneous click to that fragment.
    if has_edits_outside_run():
        get_workspace().request_page_rerun()


def rerun_page_when(key: str, condition: Callable[[], bool]) -> None:
    """Rerun the page once, as soon as `condition` holds. The next page run cancels the request.

    Args:
        key: Identifies the request. A later request with the same key replaces it.
        condition: Polled on the event loop, so it must be fast and not use Streamlit.
    """
    get_workspace().rerun_conditions[f"{PAGE_TARGET}:{key}"] = condition


def rerun_fragment_when(
    key: str, condition: Callable[[], bool], min_interval_seconds: float = 0.0
) -> None:
    """Rerun the enclosing fragment once, as soon as `condition` holds. Call it in every run.

    Args:
        key: Identifies the request. It is unique on the page, and has no colon.
        condition: Polled on the event loop, so it must be fast and not use Streamlit.
        min_interval_seconds: Minimum time from this call to the rerun.
    """
    earliest_time = time.monotonic() + min_interval_seconds
    render_rerun_trigger(key)
    get_workspace().rerun_conditions[key] = lambda: (
        time.monotonic() >= earliest_time and condition()
    )
