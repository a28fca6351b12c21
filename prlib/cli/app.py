"""``prlib app``."""

import runpy
import sys
from pathlib import Path

import click

import prlib


@click.command("app", context_settings={"ignore_unknown_options": True})
@click.argument("streamlit_options", nargs=-1, type=click.UNPROCESSED)
def start_app(streamlit_options: tuple[str, ...]) -> None:
    """Start the app. Options such as --server.port=8600 are passed to Streamlit."""
    package_directory = Path(prlib.__file__).parent
    app_directory = package_directory / "app"  # The location in an installed wheel.
    if not app_directory.is_dir():
        app_directory = package_directory.parent
    sys.argv = ["streamlit", "run", str(app_directory / "streamlit_app.py"), *streamlit_options]
    runpy.run_module("streamlit", run_name="__main__")
