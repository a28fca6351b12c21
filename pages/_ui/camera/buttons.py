"""Buttons whose label and tooltip come from the locale table ``camera.<name>``."""

import mimetypes
from collections.abc import Callable
from typing import Any

import streamlit as st

from pages._ui.common import downloads
from pages._ui.common.i18n import t


def render_button(name: str, icon: str, **button_options: Any) -> None:
    """Render a button, which acts through its ``on_click`` callback.

    Args:
        name: The locale table under ``camera``.
        icon: The name of a Material icon.
        **button_options: Passed to `st.button`, overriding those of `get_button_options`.
    """
    st.button(**get_button_options(name, icon) | button_options)


def render_download_button(
    name: str, icon: str, file_name: str, create_data: Callable[[], bytes], disabled: bool = False
) -> None:
    """Render a download button. Call `render_download_progress` below its row.

    Args:
        name: The locale table under ``camera``.
        icon: The name of a Material icon.
        file_name: The suggested file name, which also determines the MIME type.
        create_data: Returns the file's contents. It runs in a job, so it must not read the session.
        disabled: Whether the button is disabled.
    """
    mime_type, _ = mimetypes.guess_type(file_name)
    downloads.render_download_button(
        **get_button_options(name, icon),
        create_data=lambda _: create_data(),
        file_name=file_name,
        mime_type=mime_type or "application/octet-stream",
        show_progress=False,
        disabled=disabled,
    )


def render_download_progress(*names: str) -> None:
    """Render the progress or the error of the download buttons `names`, in one container."""
    with st.container():
        for name in names:
            downloads.render_download_progress(f"camera.{name}")


def get_button_options(name: str, icon: str) -> dict[str, Any]:
    """Return the label, tooltip, Material `icon` and widget key of the button `name`."""
    return {
        "label": t(f"camera.{name}.label"),
        "help": t(f"camera.{name}.help"),
        "icon": f":material/{icon}:",
        "key": f"camera.{name}",
    }
