"""Streamlit's private APIs behave as the app assumes, and are used in one module only."""

import re

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.testing.v1 import AppTest

from pages._ui.server.internals import install_patches, is_script_finished_message
from tests.browser.harness import PROJECT_ROOT

PRIVATE_IMPORT_PATTERN = re.compile(
    r"^\s*(from|import) streamlit\.(?!typing|components\.v2\.types|delta_generator|navigation)",
    re.M,
)


def render_interrupted_callback(events):
    import streamlit as st
    from streamlit.runtime.scriptrunner import RerunData, get_script_run_ctx

    def handle_click():
        get_script_run_ctx().script_requests.request_rerun(RerunData())
        st.session_state.get("key")
        st.toast("An element is a yield point too.")
        events.append("callback completed")

    st.button("Button", on_click=handle_click)
    events.append("run completed")


def test_rerun_request_does_not_abort_a_callback():
    install_patches()
    events = []
    app = AppTest.from_function(render_interrupted_callback, args=(events,), default_timeout=60)
    app.run().button[0].click().run()
    assert events == ["run completed", "callback completed", "run completed"]


def test_end_of_a_run_is_recognised():
    finished = ForwardMsg(script_finished=ForwardMsg.FINISHED_SUCCESSFULLY, hash="0" * 32)
    assert is_script_finished_message(finished.SerializeToString())
    assert not is_script_finished_message(ForwardMsg(ref_hash="0" * 32).SerializeToString())


def test_only_one_module_imports_private_apis():
    file_names = [
        path.name
        for path in (PROJECT_ROOT / "pages").rglob("*.py")
        if PRIVATE_IMPORT_PATTERN.search(path.read_text(encoding="utf-8"))
    ]
    assert file_names == ["internals.py"]
