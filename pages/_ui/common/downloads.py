"""A download button whose file is computed on demand by a job."""

import secrets
from collections.abc import Callable
from typing import Any

import streamlit as st

from pages._ui.common.job_progress import render_job_progress
from pages._ui.common.workspace import get_workspace
from pages._ui.server.internals import defer_interruptions
from pages._ui.server.transfers import Download
from prlib.jobs import Job


def render_download_button(
    label: str,
    create_data: Callable[[Job[bytes]], bytes],
    *,
    key: str,
    file_name: str,
    mime_type: str,
    show_progress: bool = True,
    **button_options: Any,
) -> None:
    """Render a button that computes a file, which the browser saves as soon as it is ready.

    The download survives reruns, navigation, a reload and a network cut. A click is ignored while
    the button's previous file is still being computed.

    Args:
        label: The button's translated label.
        create_data: The job's function. It runs on another thread, so it must not use Streamlit.
            The function of the run that follows the click is used, so it sees all earlier edits.
        key: Widget key of the button.
        file_name: Suggested name of the file.
        mime_type: Media type of the file.
        show_progress: Whether to call `render_download_progress` directly after the button.
        **button_options: Passed to `st.button`.
    """
    # The button's return value would be lost if another rerun interrupted this one.
    request_key = f"{key}:requested"
    button_options.setdefault("icon", ":material/download:")
    st.button(
        label,
        key=key,
        on_click=lambda: st.session_state.update({request_key: True}),
        **button_options,
    )
    with defer_interruptions():
        if st.session_state.pop(request_key, False) and not button_options.get("disabled"):
            _start_download(key, file_name, mime_type, create_data)
    if show_progress:
        render_download_progress(key)


def render_download_progress(key: str) -> None:
    """Render the progress or the error of the latest download of the button `key`, if any."""
    if downloads := _find_downloads(key):
        render_job_progress(key, list(downloads.values())[-1].job)


def _find_downloads(key: str) -> dict[str, Download]:
    downloads = get_workspace().downloads.copy()
    return {download_id: item for download_id, item in downloads.items() if item.key == key}


def _start_download(
    key: str, file_name: str, mime_type: str, create_data: Callable[[Job[bytes]], bytes]
) -> None:
    downloads = get_workspace().downloads
    for download_id, download in _find_downloads(key).items():
        if download.job.is_running:
            return
        if download.job.status != "completed":
            downloads.pop(download_id, None)
    downloads[secrets.token_hex(8)] = Download(key, file_name, mime_type, Job(create_data))
