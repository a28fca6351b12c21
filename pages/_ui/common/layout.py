"""Page selection, and the header of every page: title, navigation and language selector."""

from pathlib import Path
from typing import NamedTuple

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from pages._ui.common.bound_controls import render_bound_choice
from pages._ui.common.i18n import get_language, t
from pages._ui.common.reruns import render_rerun_trigger
from pages._ui.common.uploader import deliver_uploads
from pages._ui.common.workspace import attach_workspace, get_workspace
from pages._ui.server.internals import defer_interruptions
from prlib.locales import LANGUAGES


class PageLink(NamedTuple):
    """A navigation entry.

    Attributes:
        script_path: Path of the page script, relative to the app's directory.
        icon: Material icon in Streamlit's notation.
    """

    script_path: str
    icon: str


PAGE_LINKS = {
    "home": PageLink("pages/_ui/home.py", ":material/home:"),
    "linear": PageLink("pages/1_Linear.py", ":material/scatter_plot:"),
    "camera": PageLink("pages/2_Camera.py", ":material/videocam:"),
    "faces": PageLink("pages/3_Faces.py", ":material/groups:"),
    "report": PageLink("pages/4_Report.py", ":material/description:"),
}
IMAGE_DIRECTORY = Path(__file__).with_name("images")

_APP_DIRECTORY = Path(__file__).parents[3]


def create_page(page_name: str) -> StreamlitPage:
    """Return the page with a key of `PAGE_LINKS`. Its URL derives from its script's name."""
    return st.Page(_APP_DIRECTORY / PAGE_LINKS[page_name].script_path, default=page_name == "home")


def run_current_page() -> None:
    """Run the script of the page that the URL selects."""
    page = st.navigation([create_page(page_name) for page_name in PAGE_LINKS], position="hidden")
    with attach_workspace().run_lock:
        page.run()


def render_page_header(page_name: str) -> None:
    """Configure the page, render the header, and deliver the page's uploads.

    Every page script calls this first.

    Args:
        page_name: A key of `PAGE_LINKS`.
    """
    with defer_interruptions():
        get_workspace().begin_page_run(page_name)
    title = t(f"app.{page_name}.title")
    st.set_page_config(f"{title} · prlib", IMAGE_DIRECTORY / "icon.svg", layout="wide")

    _translate_builtin_text()
    with st.container(
        horizontal=True, vertical_alignment="center", gap="xsmall", key="page-header"
    ):
        st.title(title, anchor=False)
        _render_navigation()
        _render_language_selector()
        render_rerun_trigger()
    deliver_uploads()


def _render_navigation() -> None:
    with st.container(horizontal=True, gap="xxsmall", width="content", key="navigation"):
        for page_name, link in PAGE_LINKS.items():
            st.page_link(create_page(page_name), label=t(f"app.{page_name}.link"), icon=link.icon)


def _render_language_selector() -> None:
    workspace = get_workspace()
    render_bound_choice(
        st.segmented_control,
        "language",
        LANGUAGES,
        get_language(),
        lambda language: setattr(workspace, "language", language),
        label=t("app.language"),
        format_func=LANGUAGES.__getitem__,
        required=True,
        label_visibility="collapsed",
    )
    # Screen readers and the selection of CJK glyph variants depend on the document's language.
    script = f"<script>document.documentElement.lang = '{get_language()}'</script>"
    st.html(script, unsafe_allow_javascript=True)


def _translate_builtin_text() -> None:
    """Set the CSS variable with which layout.css translates a text input's hint."""
    text = t("app.builtin_text.press_enter")
    st.html(f'<style>:root {{--press-enter-text: "{text}";}}</style>')
