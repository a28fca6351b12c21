"""Helpers for running the app's pages with `AppTest`."""

from streamlit.testing.v1 import AppTest

from pages._ui.common.bound_controls import KEY_SEPARATOR
from pages._ui.common.layout import PAGE_LINKS
from pages._ui.common.workspace import WORKSPACE_KEY
from pages._ui.server.transfers import UploadedFile
from pages._ui.server.workspace import Workspace
from tests.browser.harness import APP_SCRIPT_PATH

TIMEOUT_SECONDS = 120


def create_app_test(page_name, workspace=None):
    """Return an `AppTest` of "home", "linear", "camera" or "faces" that has not run yet.

    Pass another test's workspace to simulate a reload, or `restore_workspace` of it for a restart.
    """
    app = AppTest.from_file(APP_SCRIPT_PATH, default_timeout=TIMEOUT_SECONDS)
    if page_name != "home":
        app.switch_page(PAGE_LINKS[page_name].script_path)
    if workspace is not None:
        workspace.document_id = f"{workspace.document_id}+"
        app.session_state[WORKSPACE_KEY] = workspace
    return app


def get_app_workspace(app):
    """Return the workspace of an `AppTest` that has run."""
    return app.session_state[WORKSPACE_KEY]


def restore_workspace(workspace):
    """Return the workspace that a restarted server would create from the browser's snapshots."""
    return Workspace(workspace.create_snapshots())


def find_control(app, key):
    """Return the widget of the bound control `key`, whose widget key has a random suffix."""
    prefix = key + KEY_SEPARATOR
    (widget,) = [node for node in app.main if (getattr(node, "key", "") or "").startswith(prefix)]
    return widget


def upload_files(app, key, contents_by_name):
    """Deliver one selection to the uploader `key`, which must have been rendered, and rerun."""
    queue = get_app_workspace(app).uploads[key]
    files = [UploadedFile(name, data) for name, data in contents_by_name.items()]
    queue.batches[f"batch-{len(queue.finished_ids)}"] = files
    return app.run()


def download_bytes(app, key):
    """Click the download button `key`, and return the contents of the file."""
    app.button(key=key).click().run()
    _, download = get_app_workspace(app).downloads.popitem()
    assert download.job.wait(TIMEOUT_SECONDS)
    assert download.job.status == "completed", download.job.error
    return download.job.result
