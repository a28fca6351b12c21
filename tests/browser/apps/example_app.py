"""The app with the example lab as its home page, for ``streamlit run``."""

import streamlit as st

from pages._ui.common.layout import PAGE_LINKS, run_current_page
from pages._ui.server.app import create_app_options

PAGE_LINKS["home"] = PAGE_LINKS["home"]._replace(script_path="tests/browser/apps/example_page.py")


def main():
    run_current_page()


app = st.App(main, **create_app_options())
