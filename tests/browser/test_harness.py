"""The harness's waits. Each test reads the page once, without Playwright's retries."""

import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.browser.harness import (
    DELAYED_FLUSH_TEMPLATE,
    STREAMLIT_PROTOCOL,
    build_streamlit_command,
    expect_script_run,
    run_server,
    wait_for_script_idle,
)

APP_SOURCE = """
import streamlit as st

st.title("Harness")
st.session_state.setdefault("click_count", 0)

@st.fragment
def render_button():
    if st.button("Increment"):
        st.session_state.click_count += 1
        st.rerun()

render_button()
is_checked = st.checkbox("Check")
level = st.slider("Level")
st.text(f"{st.session_state.click_count} {is_checked} {level}")
"""


@pytest.fixture(scope="module")
def delayed_server(playwright, tmp_path_factory):
    script_path = tmp_path_factory.mktemp("harness") / "app.py"
    script_path.write_text(APP_SOURCE, encoding="utf-8")
    prelude = DELAYED_FLUSH_TEMPLATE.format(seconds=0.6)
    with run_server(build_streamlit_command(prelude, str(script_path))) as server:
        yield server


@pytest.fixture
def page(browser, delayed_server):
    with browser.new_page() as page:
        page.goto(delayed_server.url)
        wait_for_script_idle(page)
        yield page


def read_output(page):
    return page.get_by_test_id("stText").inner_text()


def test_protocol_numbers_match_streamlit():
    expected_protocol = {
        "rerunRequestField": BackMsg.RERUN_SCRIPT_FIELD_NUMBER,
        "newSessionField": ForwardMsg.NEW_SESSION_FIELD_NUMBER,
        "scriptFinishedField": ForwardMsg.SCRIPT_FINISHED_FIELD_NUMBER,
        "interruptedStatus": ForwardMsg.FINISHED_EARLY_FOR_RERUN,
        "requestFragmentField": ClientState.FRAGMENT_ID_FIELD_NUMBER,
        "fragmentFinishedStatus": ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY,
    }
    assert expected_protocol == STREAMLIT_PROTOCOL


def test_idle_wait_covers_full_rerun_started_by_fragment(page):
    for click_count in range(1, 4):
        page.get_by_role("button", name="Increment").click()
        wait_for_script_idle(page)
        assert read_output(page) == f"{click_count} False 0"


def test_idle_wait_covers_consecutive_requests(page):
    for _ in range(3):
        page.get_by_text("Check", exact=True).click()
    wait_for_script_idle(page)
    assert read_output(page) == "0 True 0"


def test_expect_script_run_covers_debounced_widget(page):
    with expect_script_run(page):
        page.get_by_role("slider").press("ArrowRight")
    assert read_output(page) == "0 False 1"
