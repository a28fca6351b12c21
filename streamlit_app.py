"""The app's entry point, for ``streamlit run streamlit_app.py``."""

import streamlit as st

from pages._ui.common.layout import run_current_page
from pages._ui.server.app import create_app_options


def main() -> None:
    """Run the page that the URL selects. Streamlit calls this for every page run."""
    run_current_page()


if __name__ == "__main__":  # `AppTest` executes this file as a script, without a server.
    main()
else:
    app = st.App(main, **create_app_options())
