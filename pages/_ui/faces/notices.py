"""The notices at the top of the face recognition page."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.common.missing_uploads import render_missing_uploads
from pages._ui.faces.session import FaceSession


def render_notices(session: FaceSession) -> None:
    """Render the deferred experiment, the missing probe, and why settings or results differ."""
    if session.deferral_reason:
        text = t("faces.deferred.notice", reason=session.deferral_reason)
        with (
            st.container(key="deferred-experiment"),
            _render_dismiss_row("faces.deferred.discard", session.discard_deferred_settings),
        ):
            st.warning(escape_markdown(text), icon=":material/hourglass_top:")
    if session.probe_name is not None and session.probe_data is None:
        with _render_dismiss_row("recognition.upload.dismiss", session.remove_probe):
            render_missing_uploads([session.probe_name])

    experiment = session.experiment
    for message in experiment.describe_changes():
        st.warning(escape_markdown(message.to(get_language())), icon=":material/difference:")
    for message in session.settings.describe_substitutions(experiment):
        st.info(escape_markdown(message.to(get_language())), icon=":material/info:")


def _render_dismiss_row(key: str, on_click: Callable[[], None]) -> DeltaGenerator:
    """Render a row that ends with the button `key`, and return the column for its notice."""
    notice_column, button_column = st.columns([5, 1], vertical_alignment="center")
    button_column.button(
        t(f"{key}.label"), key=key, help=t(f"{key}.help"), on_click=on_click, width="stretch"
    )
    return notice_column
