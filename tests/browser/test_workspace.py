"""A tab's workspace survives reloads, network cuts and restarts, and belongs to that tab alone."""

import time

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.harness import (
    expect_reconnection,
    locate_control,
    reload_page,
    select_language,
    wait_for_script_idle,
)
from tests.browser.network import NetworkProxy
from tests.browser.pages.example_lab import ExampleLab, run_example_server
from tests.browser.pages.uploader import make_file_payload
from tests.browser.random_actions import run_random_actions

FAST_SWEEP_PRELUDE = "import pages._ui.server.app as app; app.SWEEP_INTERVAL_SECONDS = 0.2"
MISSING_UPLOADS_TEXT = "face_1.png"
# Records every state that the page ever shows.
STATE_RECORDER_SCRIPT = """
window.shownStates = new Set();
new MutationObserver(() => {
  const text = document.querySelector(".st-key-state")?.textContent;
  if (text) shownStates.add(text);
}).observe(document, { subtree: true, childList: true, characterData: true });
"""


@pytest.fixture(scope="module")
def server(playwright):
    with run_example_server() as app_server:
        yield app_server


def create_work(page):
    """Edit a setting, upload a file, start a job and select Chinese, and return the lab."""
    lab = ExampleLab(page)
    lab.set_count(7)
    lab.uploader.upload(make_file_payload("face_1.png", b"pixels"))
    lab.click_button("Start")
    select_language(page, "中文")
    lab.wait_for_state(count=7, job_status="running")
    return lab


def assert_restored_from_snapshot(lab):
    lab.wait_for_state(count=7, files=[], job_status=None, edit_count=0)
    expect(lab.page.get_by_label("Count")).to_have_value("7")
    expect(lab.page.get_by_test_id("stAlert")).to_contain_text(f"重新添加：{MISSING_UPLOADS_TEXT}")


def test_reload_restores_everything_without_showing_the_defaults(page_factory):
    lab = create_work(page_factory())
    expected_state = lab.read_state()
    lab.page.add_init_script(STATE_RECORDER_SCRIPT)

    reload_page(lab.page)

    assert lab.read_state() == expected_state
    assert lab.page.evaluate("shownStates.size") == 1
    expect(lab.page.locator("h1")).to_have_text("模式识别实验室")
    lab.click_button("Finish")
    lab.wait_for_state(job_status="completed")


@pytest.mark.parametrize("session_ttl_seconds", [120, 0], ids=["resumed", "expired"])
def test_network_cut_loses_nothing(page_factory, session_ttl_seconds):
    option = f"--server.disconnectedSessionTTL={session_ttl_seconds}"
    with run_example_server(option) as server, NetworkProxy(server.port) as network:
        lab = create_work(page_factory(base_url=network.url))
        expected_state = lab.read_state()
        initial_class = locate_control(lab.page, "count").get_attribute("class")

        with expect_reconnection(lab.page):
            network.disconnect()
            expect(lab.page.get_by_label("Count")).to_be_disabled()
            network.reconnect()

        is_new_session = locate_control(lab.page, "count").get_attribute("class") != initial_class
        assert is_new_session == (session_ttl_seconds == 0)
        assert lab.read_state() == expected_state
        lab.set_count(8)
        lab.click_button("Finish")
        lab.wait_for_state(count=8, job_status="completed")


def test_restart_restores_settings_and_names_the_missing_uploads(page_factory):
    with run_example_server() as server:
        lab = create_work(page_factory(base_url=server.url))
        with expect_reconnection(lab.page):
            server.restart()
        assert_restored_from_snapshot(lab)

        lab.page.goto("about:blank")
        server.restart()
        lab.page.goto(server.url)
        assert_restored_from_snapshot(lab)


def test_copied_link_and_other_browser_get_nothing(page_factory, server):
    lab = create_work(page_factory())
    assert lab.page.url == f"{server.url}/"

    new_tab = lab.page.context.new_page()
    new_tab.goto(lab.page.url)
    for page in (new_tab, page_factory()):
        ExampleLab(page).wait_for_state(count=1, files=[], job_status=None)
        expect(page.get_by_text(MISSING_UPLOADS_TEXT)).to_have_count(0)


def test_duplicated_tab_gets_an_independent_copy_of_the_settings(page_factory):
    lab = create_work(page_factory())
    expected_state = lab.read_state()

    with lab.page.expect_popup() as popup:  # It inherits the storage, as a duplicated tab does.
        lab.page.evaluate("void window.open(location.href)")
    duplicate = ExampleLab(popup.value)

    assert_restored_from_snapshot(duplicate)
    duplicate.set_count(9)
    duplicate.wait_for_state(count=9)
    reload_page(lab.page)
    assert lab.read_state() == expected_state


def test_invalid_snapshot_is_replaced_by_the_defaults(page_factory):
    page = page_factory()
    page.evaluate("""() => {
      sessionStorage.removeItem("prlib.token");
      sessionStorage.setItem("prlib.snapshot.home", '{"settings": {"count": "many"}}');
    }""")
    reload_page(page)
    ExampleLab(page).wait_for_state(count=1)


def test_eviction_frees_the_memory_of_an_absent_tab(page_factory, tmp_path):
    megabyte_count = 60
    path = tmp_path / "face_1.png"
    path.write_bytes(bytes(range(256)) * (megabyte_count * 2**12))
    env = {"PRLIB_IDLE_MEGABYTES": "20"}
    with run_example_server(prelude=FAST_SWEEP_PRELUDE, env=env) as server:
        process = psutil.Process(server.pid)
        lab = create_work(page_factory(base_url=server.url))
        max_bytes = process.memory_info().rss + megabyte_count * 2**20 / 2
        lab.uploader.upload(path)
        assert process.memory_info().rss > max_bytes

        lab.page.goto("about:blank")
        deadline = time.monotonic() + 30
        while process.memory_info().rss > max_bytes:
            assert time.monotonic() < deadline, "the upload was not freed"
            time.sleep(0.05)

        lab.page.goto(server.url)
        assert_restored_from_snapshot(lab)


def test_stale_values_from_a_timer_never_become_edits(page_factory, network):
    lab = ExampleLab(page_factory("?timer", base_url=network.url))
    network.latency_seconds = 0.02  # Timer reruns with old values are then always in transit.

    for index, language in enumerate(["中文", "English", "中文"], start=1):
        lab.set_count(index + 1)
        lab.wait_for_state(count=index + 1)
        lab.get_button("Load").click()
        select_language(lab.page, language)
        lab.wait_for_state(count=50, lab="faces", edit_count=index)
        expect(lab.page.get_by_label("Count")).to_have_value("50")
        expect(locate_control(lab.page, "lab").get_by_role("radio").last).to_be_checked()


def test_replaced_control_is_hidden_before_the_run_ends(page_factory):
    lab = ExampleLab(page_factory("?blocking"))
    lab.get_button("Load").click()
    visible_values = lab.page.wait_for_function("""() => {
      const inputs = [...document.querySelectorAll("input[aria-label=Count]")];
      const values = inputs.filter((input) => input.checkVisibility()).map(({ value }) => value);
      return values.includes("50") && values;
    }""")
    assert visible_values.json_value() == ["50"]


def test_rapid_edits_all_arrive(page_factory, network):
    lab = ExampleLab(page_factory(base_url=network.url))
    network.latency_seconds = 0.1
    for label in ("Faces", "Linear", "Camera", "Linear"):
        locate_control(lab.page, "labs").get_by_text(label).click()
    lab.set_count(3)
    lab.wait_for_state(count=3, labs=["faces", "camera"])


def test_job_shows_progress_and_can_be_cancelled(page_factory):
    lab = ExampleLab(page_factory())
    lab.click_button("Start")
    progress_view = lab.page.locator(".st-key-job-example")
    for _ in range(2):
        expect(progress_view).not_to_have_text(progress_view.text_content())

    lab.click_button("Cancel")

    lab.wait_for_state(job_status="cancelled")
    expect(progress_view).to_have_count(0)


def test_click_in_the_same_task_as_a_progress_update_reruns_the_page(page_factory):
    lab = ExampleLab(page_factory())
    lab.click_button("Start")
    lab.get_button("Load").evaluate("""async (button) => {
      const { pendingRerunTargets, serverEvents } = await import(
        "prlib/common/frontend/connection.js"
      );
      pendingRerunTargets.add("job-example");
      serverEvents.dispatchEvent(new Event("rerunRequested"));
      button.click();
    }""")
    lab.wait_for_state(count=50)


def test_random_actions_keep_the_widgets_equal_to_the_session(page_factory):
    page = page_factory()
    lab = ExampleLab(page)
    radio = locate_control(page, "lab")

    def enter_count(generator):
        lab.set_count(generator.randrange(100))

    def select_lab(generator):
        radio.locator("[role=radiogroup] label").nth(generator.randrange(3)).click()

    def load_settings(_):
        lab.get_button("Load").click()

    def switch_language(generator):
        locate_control(page, "language").get_by_text(generator.choice(["中文", "English"])).click()

    def check_page():
        state = lab.read_state()
        expect(page.get_by_label("Count")).to_have_value(str(state["count"]))
        lab_index = ["linear", "camera", "faces"].index(state["lab"])
        expect(radio.get_by_role("radio").nth(lab_index)).to_be_checked()
        return state

    actions = [enter_count, select_lab, load_settings, switch_language]
    run_random_actions(page, actions, check_page, seed=0, burst_count=10)


def test_base_url_path_behind_a_proxy(page_factory):
    with (
        run_example_server("--server.baseUrlPath=course/lab") as server,
        NetworkProxy(server.port) as network,
    ):
        lab = create_work(page_factory("course/lab", base_url=network.url))
        expected_state = lab.read_state()
        lab.page.goto(f"{network.url}/course/lab/Linear")
        wait_for_script_idle(lab.page)
        lab.page.goto(f"{network.url}/course/lab/")
        lab.wait_for_state(**expected_state)
