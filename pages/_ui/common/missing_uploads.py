"""The notice about uploads that a restored session no longer has."""

from collections.abc import Sequence

import streamlit as st

from pages._ui.common.i18n import escape_markdown, t

_MAX_LISTED_NAMES = 8


def render_missing_uploads(names: Sequence[str]) -> None:
    """Ask the user to upload the files or data sets `names` again, unless there are none."""
    if not names:
        return
    listed_names = [escape_markdown(name) for name in names[:_MAX_LISTED_NAMES]]
    if len(names) > _MAX_LISTED_NAMES:
        listed_names.append("…")
    text = t("app.missing_uploads", names=t("app.list_separator").join(listed_names))
    st.warning(text, icon=":material/upload:")
