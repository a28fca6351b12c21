"""An input error that persists across script runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import streamlit as st

from pages._ui.common.i18n import escape_markdown, get_language
from prlib.errors import InputError
from prlib.locales import Message


@dataclass
class ErrorState:
    """Holds the error of the last action, because the page also reruns without user input.

    Attributes:
        message: The error's message, or None if the last action succeeded.
    """

    message: Message | None = None

    def clear(self) -> None:
        """Remove the error."""
        self.message = None

    @contextmanager
    def capture_errors(self) -> Iterator[None]:
        """Clear the error, then store and suppress any `InputError` that the block raises."""
        self.clear()
        try:
            yield
        except InputError as error:
            self.message = error.message

    def render(self) -> None:
        """Render the error, if any."""
        # Always occupy one element, because a video restarts when its index in the page changes.
        placeholder = st.empty()
        if self.message:
            text = escape_markdown(self.message.to(get_language()))
            placeholder.error(text, icon=":material/error:")
