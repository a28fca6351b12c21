"""Editing, playback and layout of the linear page's canvas."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.harness import (
    expect_script_run,
    locate_control,
)
from tests.browser.pages.linear import LinearPage

DEFAULT_POINT_COUNT = 36
PHONE_VIEWPORT = {"width": 390, "height": 844}
PROJECTOR_VIEWPORT = {"width": 1280, "height": 720}


@pytest.fixture
def linear_page_factory(page_factory):
    """A function that opens the page with a query string. Any JavaScript error fails the test."""
    script_errors = []

    def open_linear_page(query="", **context_options):
        page = page_factory(f"Linear?{query}", **{"reduced_motion": "reduce"} | context_options)
        page.on("pageerror", lambda error: script_errors.append(error))
        linear_page = LinearPage(page)
        linear_page.get_point_count()  # Waits for the first frame.
        return linear_page

    yield open_linear_page
    assert script_errors == []


def get_region_class(linear_page, x_fraction):
    """Return the class, 1 (blue) or 2 (orange), whose region is just above the horizontal axis."""
    red, _, blue, _ = linear_page.get_pixel_colour(x_fraction, 0.47)
    if red == blue:
        return None
    return 1 if blue > red else 2


def click_repeatedly(linear_page, click_count, interval_ms=0):
    """Click along a line, in steps of 5 pixels."""
    x, y = linear_page.get_screen_position(0.1, 0.1)
    for click_index in range(click_count):
        linear_page.page.mouse.click(x + 5 * click_index, y)
        if interval_ms:
            linear_page.page.wait_for_timeout(interval_ms)


def swipe_canvas(linear_page, start, end, step_count=6):
    """Drag one finger between two canvas positions. Playwright's own touch API can only tap."""
    page = linear_page.page
    cdp_session = page.context.new_cdp_session(page)
    start_x, start_y = linear_page.get_screen_position(*start)
    end_x, end_y = linear_page.get_screen_position(*end)
    for step in range(step_count + 1):
        touch_point = {
            "x": start_x + (end_x - start_x) * step / step_count,
            "y": start_y + (end_y - start_y) * step / step_count,
        }
        event = {"type": "touchMove" if step else "touchStart", "touchPoints": [touch_point]}
        cdp_session.send("Input.dispatchTouchEvent", event)
    cdp_session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_adding_and_dragging_points_moves_the_boundary(linear_page_factory):
    linear_page = linear_page_factory("rules=pinv&rules=ho_kashyap")
    error_message = linear_page.message
    linear_page.click_toolbar_button("clear")
    expect(error_message).to_contain_text("The canvas is empty")
    linear_page.click_canvas(0.1, 0.5)
    expect(error_message).to_contain_text("only one class")
    linear_page.select_class(2)
    linear_page.click_canvas(0.9, 0.5, panel_index=1)
    linear_page.expect_point_count(2)
    assert [get_region_class(linear_page, x) for x in (0.3, 0.43, 0.7)] == [1, 1, 2]

    linear_page.drag_on_canvas((0.9, 0.5), (0.3, 0.5))
    linear_page.expect_point_count(2)
    assert get_region_class(linear_page, 0.43) == 2
    linear_page.click_toolbar_button("undo")
    linear_page.expect_point_count(2)
    assert get_region_class(linear_page, 0.43) == 1


def test_rapid_clicks_lose_no_points(linear_page_factory):
    linear_page = linear_page_factory()
    click_repeatedly(linear_page, click_count=30)
    linear_page.expect_point_count(DEFAULT_POINT_COUNT + 30)


def test_delayed_server_messages_lose_no_points(linear_page_factory, network):
    linear_page = linear_page_factory(base_url=network.url)
    network.latency_seconds = 0.05
    for interval_ms in (10, 70):
        expected_count = linear_page.get_point_count() + 20
        click_repeatedly(linear_page, click_count=20, interval_ms=interval_ms)
        linear_page.expect_point_count(expected_count)


def test_brush_and_eraser_edits_are_restored_by_undoing_a_preset(linear_page_factory):
    linear_page = linear_page_factory()
    linear_page.click_toolbar_button("clear")
    linear_page.expand_toolbar()
    linear_page.page.get_by_label("Brush").click()
    linear_page.drag_on_canvas((0.3, 0.5), (0.7, 0.5))
    sprayed_count = linear_page.get_point_count()
    assert sprayed_count > 10
    linear_page.page.get_by_label("Eraser").click()
    linear_page.drag_on_canvas((0.2, 0.5), (0.5, 0.5))
    remaining_count = linear_page.get_point_count()
    assert 0 < remaining_count < sprayed_count

    linear_page.select_preset("XOR")
    linear_page.expect_point_count(40)
    linear_page.click_toolbar_button("undo")
    linear_page.expect_point_count(remaining_count)


def test_ctrl_z_undoes_clear_and_a_preset_but_not_while_typing(linear_page_factory):
    linear_page = linear_page_factory()
    page = linear_page.page
    linear_page.click_toolbar_button("clear")
    linear_page.expect_point_count(0)
    page.keyboard.press("Control+z")
    linear_page.expect_point_count(DEFAULT_POINT_COUNT)

    linear_page.select_preset("XOR")
    linear_page.expect_point_count(40)
    linear_page.toggle_view("Check my program")
    locate_control(page, "linear.user_weights").locator("textarea").press("Control+z")
    assert linear_page.get_point_count() == 40
    page.locator("h1").click()
    page.keyboard.press("Control+z")
    linear_page.expect_point_count(DEFAULT_POINT_COUNT)


def test_preset_selected_together_with_a_fragment_rerun_reaches_the_canvas(linear_page_factory):
    """Streamlit merges the two requests into a rerun of the results fragment alone."""
    linear_page = linear_page_factory()
    page = linear_page.page
    page.locator(".st-key-linear_page-preset button:visible").click()
    page.get_by_role("menuitem", name="XOR").evaluate("""async (menuItem) => {
      const connection = await import("prlib/common/frontend/connection.js");
      connection.pendingRerunTargets.add("linear-results");
      connection.serverEvents.dispatchEvent(new Event("rerunRequested"));
      menuItem.click();
    }""")
    linear_page.expect_point_count(40)
    expect(page.get_by_role("button", name="Points: XOR")).to_be_visible()


def test_playback_starts_automatically_and_sends_no_requests(linear_page_factory):
    linear_page = linear_page_factory("preset=duda&rules=batch", reduced_motion="no-preference")
    page = linear_page.page
    expect(page.locator(".panel .status")).to_have_text("Converged")
    linear_page.wait_for_fit_times()
    page.evaluate("() => { WebSocket.prototype.send = () => { throw new Error('request sent') } }")

    linear_page.expand_toolbar()
    linear_page.click_toolbar_button("rewind")
    linear_page.click_toolbar_button("step-forward")
    equation = page.locator(".update-equation")
    expect(equation).to_have_text("(0, 0, 0) + 1 × (−17.9, 33.3, 0) = (−17.9, 33.3, 0)")
    expect(page.locator(".update-notes")).to_have_text("Σ over misclassified points (20)")
    page.get_by_label("Playback position").fill("22")
    expect(page.locator("#position")).to_have_text("Update 22 of 23")
    linear_page.click_toolbar_button("play")
    expect(equation).to_contain_text("= (−30.4, 34.1, 34)")
    expect(page.locator(".diagnosis")).to_contain_text("Converged at update 23, in epoch 24")


def test_suggested_fix_restores_the_automatic_step(linear_page_factory):
    page = linear_page_factory("preset=duda&rules=lms&lms_step=0.25").page
    settings_button = page.get_by_role("button", name="Settings")
    step_input = locate_control(page, "linear.lms_step").locator("input")
    settings_button.click()
    expect(step_input).to_have_value("0.25")
    for text, expected_query in (("", ""), ("0.5", "&lms_step=0.5")):
        step_input.fill(text)
        page.keyboard.press("Enter")
        expect(page).to_have_url(re.compile(f"rules=lms{expected_query}$"))
    with expect_script_run(page):
        settings_button.click()
    expect(step_input).to_have_count(0)
    expect(page.locator(".panel .status")).to_have_text("Diverged")

    page.get_by_role("button", name="Use a stable step").click()
    expect(page).not_to_have_url(re.compile("lms_step"))
    expect(page.locator(".diagnosis")).to_contain_text("optimum itself misclassifies 1 of")
    settings_button.click()
    expect(step_input).to_have_value("")


def test_url_restores_the_preset_and_the_settings(linear_page_factory):
    linear_page = linear_page_factory("preset=duda&duda=3&duda=2&rules=batch")
    page = linear_page.page
    assert linear_page.get_result_rows() == [
        ["Batch perceptron", "16", "17", "0", "Converged", "(−41.4, 48.6, 19)"]
    ]
    page.get_by_role("button", name="Settings").click()
    page.get_by_role("spinbutton", name="Perceptron step").fill("0.5")
    page.keyboard.press("Enter")
    expect(linear_page.results_table).to_contain_text("(−20.7, 24.3, 9.5)")
    expect(page).to_have_url(re.compile("step=0.5"))

    restored_page = linear_page_factory(page.url.partition("?")[2])
    assert restored_page.get_result_rows() == linear_page.get_result_rows()


def test_invalid_url_opens_the_default_experiment(linear_page_factory):
    linear_page = linear_page_factory("preset=xor&degree=99")
    assert linear_page.get_point_count() == DEFAULT_POINT_COUNT
    assert len(linear_page.get_result_rows()) == 2


def test_experiment_survives_page_and_language_changes(linear_page_factory):
    def get_numeric_cells():
        return [row[1:4] + row[5:] for row in linear_page.get_result_rows()]

    query = "preset=rings&degree=2&rules=batch&margin=1&own_weights=0 0 -1 0 -1 4"
    linear_page = linear_page_factory(query)
    page = linear_page.page
    linear_page.click_canvas(0.05, 0.1)
    linear_page.expect_point_count(45)
    expected_cells = get_numeric_cells()

    with expect_script_run(page):
        page.get_by_role("link", name="Home").click()
    expect(linear_page.component).to_have_count(0)
    page.get_by_text("中文").click()
    page.get_by_role("link", name="线性").first.click()
    linear_page.expect_point_count(45)
    assert get_numeric_cells() == expected_cells
    linear_page.click_canvas(0.05, 0.2)
    linear_page.expect_point_count(46)


def test_keyboard_adds_moves_and_erases_points(linear_page_factory):
    linear_page = linear_page_factory("rules=ho_kashyap")
    keyboard = linear_page.page.keyboard
    linear_page.click_toolbar_button("clear")
    linear_page.get_canvas().focus()
    for key in ["Enter", *["ArrowRight"] * 8, "2", "Enter"]:
        keyboard.press(key)
    linear_page.expect_point_count(2)
    assert get_region_class(linear_page, 0.59) == 2

    for _ in range(10):
        keyboard.press("Shift+ArrowRight")
    linear_page.expect_point_count(2)
    assert get_region_class(linear_page, 0.59) == 1

    keyboard.press("Delete")
    linear_page.expect_point_count(1)
    keyboard.press("Control+z")
    linear_page.expect_point_count(2)


def test_touch_adds_a_point_drags_it_and_scrolls_elsewhere(linear_page_factory):
    linear_page = linear_page_factory(viewport=PHONE_VIEWPORT, has_touch=True, is_mobile=True)
    linear_page.page.touchscreen.tap(*linear_page.get_screen_position(0.2, 0.1))
    linear_page.expect_point_count(DEFAULT_POINT_COUNT + 1)
    initial_rows = linear_page.get_result_rows()
    initial_origin = linear_page.get_screen_position(0, 0)

    swipe_canvas(linear_page, (0.2, 0.1), (0.8, 0.8))
    expect(linear_page.page.locator(".panel .status").first).to_have_text("Not separable")
    assert linear_page.get_result_rows() != initial_rows
    assert linear_page.get_screen_position(0, 0) == initial_origin

    swipe_canvas(linear_page, (0.97, 0.9), (0.97, 0.3))
    linear_page.wait_for_results()
    assert linear_page.get_point_count() == DEFAULT_POINT_COUNT + 1
    assert linear_page.get_screen_position(0, 0)[1] < initial_origin[1]
    scroll_width = linear_page.component.evaluate("element => element.scrollWidth")
    assert scroll_width <= PHONE_VIEWPORT["width"]


@pytest.mark.parametrize("rules", ["batch&rules=pinv", "batch&rules=pocket&rules=pinv"])
def test_panel_titles_are_not_truncated_during_playback(linear_page_factory, rules):
    query = f"preset=overlapping&rules=perceptron&rules={rules}"
    linear_page = linear_page_factory(query, viewport=PROJECTOR_VIEWPORT)
    linear_page.click_toolbar_button("step-back")
    expect(linear_page.component.locator(".status").first).to_contain_text("epoch")
    truncated_count = linear_page.component.locator("h2").evaluate_all(
        "(titles) => titles.filter((title) => title.scrollWidth > title.clientWidth).length"
    )
    assert truncated_count == 0


@pytest.mark.parametrize("locale", ["en-GB", "zh-CN"])
def test_panels_fit_a_projector_without_scrolling(linear_page_factory, locale):
    linear_page = linear_page_factory("preset=duda", viewport=PROJECTOR_VIEWPORT, locale=locale)
    box = linear_page.component.locator(".panels").bounding_box()
    assert box["y"] + box["height"] <= PROJECTOR_VIEWPORT["height"]
