"""Translation into the session's language, and escaping of user-supplied text."""

import re

import streamlit as st

from pages._ui.common.workspace import get_workspace
from prlib.locales import Language, translate

_ASCII_PUNCTUATION_PATTERN = re.compile(r"([!-/:-@\[-`{-~])")


def get_language() -> Language:
    """Return the language that the user selected, or else the browser's language."""
    selected_language = get_workspace().language
    if selected_language:
        return selected_language
    browser_locale = st.context.locale or ""
    return "zh" if browser_locale.lower().startswith("zh") else "en"


def t(key: str, /, **values: object) -> str:
    """Translate a template of `prlib.locales` into the session's language.

    Args:
        key: Locale key of the template.
        **values: Values of its placeholders.

    Returns:
        The formatted text.
    """
    return translate(get_language(), key, **values)


def escape_markdown(text: object) -> str:
    """Escape ``str(text)``, such as a file name or a label, so that Markdown shows it verbatim."""
    return _ASCII_PUNCTUATION_PATTERN.sub(r"\\\1", str(text))
