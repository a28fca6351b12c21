"""The selection of the compared methods: a short row, and the whole catalogue one click away."""

from functools import partial

import streamlit as st

from pages._ui.common.bound_controls import render_bound_choice
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.faces.own_predictions import render_own_predictions
from pages._ui.faces.session import FaceSession
from prlib.evaluation.catalogue import CATALOGUE, METHOD_GROUPS
from prlib.report.faces.labels import get_method_name

_POPOVER_WIDTH_PIXELS = 440


def render_method_selection(session: FaceSession) -> None:
    """Render the default and the selected methods, and a popover with every method by group."""
    experiment = session.experiment
    selected_keys = (*experiment.methods, *experiment.external_methods)
    visible_keys = [
        key for key, method in CATALOGUE.items() if method.is_default or key in selected_keys
    ]
    _render_pills(session, "faces.methods", (*visible_keys, *experiment.external_methods))
    with st.container(horizontal=True, gap="xsmall"):
        _render_catalogue(session)
        render_own_predictions(session)


def _render_catalogue(session: FaceSession) -> None:
    popover = st.popover(
        t("faces.all_methods.label", count=len(CATALOGUE)),
        help=t("faces.all_methods.help"),
        type="tertiary",
        key="faces.all_methods",
    )
    with popover, st.container(width=_POPOVER_WIDTH_PIXELS):
        for group, keys in METHOD_GROUPS.items():
            label = t(f"methods.group.{group}")
            _render_pills(session, f"faces.method_group.{group}", keys, label=label)


def _render_pills(
    session: FaceSession, control_key: str, method_keys: tuple[str, ...], label: str | None = None
) -> None:
    experiment, language = session.experiment, get_language()
    selected_keys = (*experiment.methods, *experiment.external_methods)

    def format_method(key: str) -> str:
        return get_method_name(key, language) if key in CATALOGUE else escape_markdown(key)

    render_bound_choice(
        st.pills,
        control_key,
        method_keys,
        tuple(key for key in method_keys if key in selected_keys),
        partial(session.select_methods, among=method_keys),
        label=label,
        format_func=format_method,
        selection_mode="multi",
        wrap=True,
    )
