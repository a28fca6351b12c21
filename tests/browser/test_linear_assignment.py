"""Data sets, test points, projections, the check of a program, and the layout modes."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.datasets import load_iris

from prlib.datasets.presets import duda
from tests.browser.harness import locate_control, reload_page
from tests.browser.pages.linear import LinearPage
from tests.browser.pages.uploader import make_file_payload
from tests.browser.test_accessibility import find_violations

PHONE_VIEWPORT = {"width": 390, "height": 844}
PROJECTOR_VIEWPORT = {"width": 1280, "height": 720}
MAX_FIRST_SCREEN_CONTROL_COUNT = 16
DUDA_POINTS = duda((1, 2))


@pytest.fixture
def linear_page_factory(page_factory):
    """A function that opens the page with a query string. Any JavaScript error fails the test."""
    script_errors = []

    def open_linear_page(query="", **context_options):
        page = page_factory(f"Linear?{query}", reduced_motion="reduce", **context_options)
        page.on("pageerror", lambda error: script_errors.append(error))
        linear_page = LinearPage(page)
        linear_page.wait_for_results()
        return linear_page

    yield open_linear_page
    assert script_errors == []


def test_kept_data_sets_are_compared_and_undo_stays_within_one(linear_page_factory):
    linear_page = linear_page_factory("rules=batch")
    page = linear_page.page
    with linear_page.open_popover("data"):
        page.get_by_role("button", name="Keep").click()
    linear_page.select_preset("XOR")
    linear_page.expect_point_count(40)
    linear_page.click_canvas(0.05, 0.1)
    linear_page.expect_point_count(41)
    linear_page.toggle_view("Compare data sets")
    expect(page.locator(".linear-data-set-results")).to_contain_text(
        re.compile("Separable.*Data set 2")
    )

    # Scrolling closes an open list, so scroll before opening it.
    page.locator("h1").scroll_into_view_if_needed()
    linear_page.wait_for_results()
    locate_control(page, "linear_page.data_sets").get_by_role("combobox").click()
    page.get_by_role("option", name="1. Separable").click()
    linear_page.expect_point_count(36)
    expect(page.locator("#undo")).to_be_disabled()
    reload_page(page)
    with linear_page.open_popover("data"):
        page.get_by_test_id("stPopoverBody").get_by_role("button", name="Remove").click()
    linear_page.expect_point_count(41)


def test_drawn_test_points_are_counted_but_not_trained_on(linear_page_factory):
    linear_page = linear_page_factory("rules=batch&test_share=0.5")
    test_errors = linear_page.component.locator("dd.test-error-count")
    expect(test_errors).to_contain_text("of 18")
    initial_count = int(test_errors.inner_text().split()[0])
    (initial_row,) = linear_page.get_result_rows()
    linear_page.expand_toolbar()
    linear_page.click_toolbar_button("test-points")
    linear_page.select_class(2)
    linear_page.click_canvas(0.4, 0.03)
    expect(test_errors).to_have_text(f"{initial_count + 1} of 19")
    (row,) = linear_page.get_result_rows()
    assert row[-1] == initial_row[-1]
    assert row[4].startswith(str(initial_count + 1))


def test_iris_is_a_read_only_projection_until_it_is_cleared(linear_page_factory):
    X, y = load_iris(return_X_y=True)
    rows = (",".join(map(str, [*row, "abc"[label]])) for row, label in zip(X, y, strict=True))
    linear_page = linear_page_factory("rules=pinv")
    note = linear_page.component.locator(".projection-note")
    with linear_page.open_popover("import"):
        linear_page.upload_points(make_file_payload("iris.csv", "\n".join(rows).encode()))
    expect(note).to_contain_text(re.compile("all 4 features.*principal components"))
    expect(linear_page.component.locator("dd.error-count")).to_have_text("23")
    linear_page.click_canvas(0.5, 0.1)
    with linear_page.open_popover("projection"):
        linear_page.page.get_by_text("Two features").click()
    expect(note).to_contain_text("two of them")
    assert linear_page.get_point_count() == 150

    linear_page.click_toolbar_button("clear")
    linear_page.click_canvas(0.5, 0.1)
    linear_page.expect_point_count(1)
    expect(note).to_be_hidden()
    for _ in range(2):
        linear_page.click_toolbar_button("undo")
    linear_page.expect_point_count(150)
    expect(linear_page.component.locator("dd.error-count")).to_have_text("23")


def test_program_with_a_bug_is_paused_at_the_first_differing_update(linear_page_factory):
    Y = np.column_stack([DUDA_POINTS.X, np.ones(20)]) * np.repeat([1, -1], 10)[:, None]
    weights, total, lines = np.zeros(3), np.zeros(3), []
    for _ in range(12):
        total += Y[Y @ weights <= 0].sum(axis=0)  # The sum is never reset.
        weights += total
        lines.append(" ".join(f"{weight:.4f}" for weight in weights))
    linear_page = linear_page_factory("preset=duda")
    page = linear_page.page
    linear_page.toggle_view("Check my program")
    locate_control(page, "linear.user_weights").locator("textarea").fill("\n".join(lines))
    page.get_by_role("button", name="Check", exact=True).click()

    expect(page.locator(".panel h2")).to_have_text(["Batch perceptron", re.compile("Your")])
    expect(page.locator('[data-rule="user_weights"] .status')).to_contain_text("from update 2")
    expect(page.locator("#position")).to_contain_text("Update 2 of")
    verdict = page.locator(".st-key-linear-guarded-user-weights")
    expect(verdict).to_contain_text("reset")
    expect(verdict.get_by_test_id("stCode").nth(1)).to_be_visible()
    linear_page.click_toolbar_button("step-back")
    equations = page.locator(".update-equation")
    expect(equations).to_have_text(["a = (−17.9, 33.3, 0)"] * 2)
    assert find_violations(page) == []


def test_fisher_line_follows_the_pointer_without_requests(linear_page_factory):
    first, second = DUDA_POINTS.X[:10], DUDA_POINTS.X[10:]
    difference = first.mean(axis=0) - second.mean(axis=0)
    scatter = 9 * (np.cov(first.T) + np.cov(second.T))
    criteria = [
        *difference**2 / np.diag(scatter),
        difference @ np.linalg.solve(scatter, difference),
    ]
    horizontal, vertical, maximum = (f"J(w) = {value:.3g}" for value in criteria)
    linear_page = linear_page_factory("preset=duda&rules=fisher")
    page = linear_page.page
    linear_page.wait_for_fit_times()
    page.evaluate("() => { WebSocket.prototype.send = () => { throw new Error('request sent') } }")
    criterion = page.locator(".fisher-criterion")
    histograms = page.locator(".histograms")

    expect(criterion).to_have_text(horizontal)
    initial_image = histograms.evaluate("(canvas) => canvas.toDataURL()")
    page.get_by_label("Angle of the projection line").fill("90")
    expect(criterion).to_have_text(vertical)
    assert histograms.evaluate("(canvas) => canvas.toDataURL()") != initial_image
    page.locator(".projection-plot").click(position={"x": 20, "y": 20})
    expect(criterion).not_to_have_text(vertical)
    page.get_by_role("button", name="Turn to the maximum").click()
    expect(criterion).to_have_text(maximum)
    assert find_violations(page) == []


def test_weight_space_follows_the_player(linear_page_factory):
    linear_page = linear_page_factory("preset=duda&rules=batch")
    weight_space = linear_page.component.locator(".weight-space")
    linear_page.toggle_view("Weight space")
    expect(weight_space).to_have_attribute("data-frame", "23")
    final_image = weight_space.evaluate("(canvas) => canvas.toDataURL()")
    linear_page.page.get_by_label("Playback position").fill("4")
    expect(weight_space).to_have_attribute("data-frame", "4")
    assert weight_space.evaluate("(canvas) => canvas.toDataURL()") != final_image


def test_link_opens_presentation_mode_and_leaving_it_shows_few_controls(linear_page_factory):
    linear_page = linear_page_factory(viewport=PROJECTOR_VIEWPORT)
    page = linear_page.page
    equation = page.locator(".update-equation").last
    page.goto(f"{page.url.partition('?')[0]}?present=1")
    expect(page.locator(".linear-canvas[data-presenting]")).to_be_visible()
    expect(equation).to_be_in_viewport(ratio=1)
    assert equation.evaluate("(element) => parseFloat(getComputedStyle(element).fontSize)") >= 24

    page.get_by_role("button", name="Stop presenting").click()
    expect(page).not_to_have_url(re.compile("present"))
    expect(page.locator(".linear-canvas:not([data-presenting]) h2")).to_have_count(2)
    containers = page.locator(".st-key-linear-controls, .linear-canvas")
    controls = containers.locator("button:visible, input:visible, select:visible")
    assert controls.count() <= MAX_FIRST_SCREEN_CONTROL_COUNT


def test_player_stays_in_view_on_a_phone(linear_page_factory):
    linear_page = linear_page_factory(
        "rules=perceptron&rules=batch&rules=lms", viewport=PHONE_VIEWPORT, is_mobile=True
    )
    for panel_index in range(3):
        linear_page.get_canvas(panel_index).evaluate("(canvas) => canvas.scrollIntoView()")
        expect(linear_page.component.locator("#play")).to_be_in_viewport(ratio=1)
