"""Display of input errors in the session's language."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from pages._ui.common.i18n import escape_markdown, get_language
from prlib.errors import InputError


def render_input_error(error: InputError) -> None:
    """Render the translated message of `error` as an alert."""
    st.error(escape_markdown(error.message.to(get_language())), icon=":material/error:")


@contextmanager
def catch_input_errors() -> Iterator[None]:
    """Render an `InputError` from the block as an alert, and continue with the rest of the page."""
    try:
        yield
    except InputError as error:
        render_input_error(error)
