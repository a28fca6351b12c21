"""Tables, thumbnails and selectors that the views of the face recognition page share."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages._ui.common.bound_controls import render_bound_choice
from pages._ui.common.i18n import escape_markdown, get_language
from pages._ui.faces.session import FaceSession
from prlib.report.data_urls import encode_image_url
from prlib.report.faces.image_grid import Thumbnail
from prlib.report.faces.labels import get_method_name

# Thumbnails are encoded at a multiple of their display size, for high-density screens.
_DEVICE_PIXEL_RATIO = 2


def render_table(rows: pd.DataFrame, bold_cells: Iterable[tuple[int, int]] = ()) -> None:
    """Render a static table, with floats to two decimals and missing values as dashes."""
    cells = rows.astype(object).where(rows.notna(), "–").map(_format_cell)
    for row, column in bold_cells:
        cells.iloc[row, column] = f"**{cells.iloc[row, column]}**"
    st.table(cells, border="horizontal", hide_index=True)


def render_thumbnails(thumbnails: Iterable[Thumbnail]) -> None:
    """Render captioned images in a row that wraps."""
    with st.container(horizontal=True):
        for thumbnail in thumbnails:
            render_thumbnail(thumbnail)


def render_thumbnail(thumbnail: Thumbnail) -> None:
    """Render one captioned image."""
    st.image(
        encode_image_url(thumbnail.image, _DEVICE_PIXEL_RATIO * thumbnail.display_width),
        caption=escape_markdown(thumbnail.caption),
        width=thumbnail.display_width,
        alt=thumbnail.caption,
    )


def render_tab_bar(session: FaceSession, key: str, field_name: str, names: Iterable[str]) -> None:
    """Render a tab bar that wraps. Unlike with `st.tabs`, the caller renders only the open tab.

    Args:
        session: The lab's session.
        key: The control's key and locale table.
        field_name: The field of `ViewState` that holds the open tab.
        names: Names of the tabs, in display order.
    """
    render_bound_choice(
        st.segmented_control,
        key,
        names,
        getattr(session.view, field_name),
        partial(session.edit_view, field_name),
        required=True,
        label_visibility="collapsed",
        wrap=True,
    )


def render_method_selector(
    session: FaceSession, field_name: str, method_keys: Sequence[str], **widget_options: Any
) -> str:
    """Render a select box of methods.

    Args:
        session: The lab's session.
        field_name: A field of `ViewState`. The control has the key ``faces.<field_name>``.
        method_keys: The options, at least one.
        **widget_options: Passed to `st.selectbox`.

    Returns:
        The session's selection, or the first option if that is not among `method_keys`.
    """
    method_key = getattr(session.view, field_name)
    if method_key not in method_keys:
        method_key = method_keys[0]
    render_bound_choice(
        st.selectbox,
        f"faces.{field_name}",
        method_keys,
        method_key,
        partial(session.edit_view, field_name),
        format_func=partial(get_method_name, language=get_language()),
        label_visibility="collapsed",
        **widget_options,
    )
    return method_key


def _format_cell(value: object) -> str:
    return f"{value:.2f}" if isinstance(value, float) else escape_markdown(value)
