"""The linear page across reloads, server restarts, network cuts and random actions."""

import re

import pytest
from playwright.sync_api import expect

from prlib.errors import InputError
from prlib.linear import LinearExperiment, LinearSettings
from prlib.linear.catalogue import RULE_NAMES
from prlib.linear.comparison import compare_rules
from prlib.locales import translate
from prlib.report.linear.tables import build_summary_rows
from tests.browser.harness import (
    expect_reconnection,
    locate_control,
    reload_page,
    select_language,
    wait_for_script_idle,
)
from tests.browser.pages.linear import LinearPage, remove_time_column
from tests.browser.random_actions import run_random_actions

DOCUMENTED_QUERY = "preset=duda&duda=3&duda=2&rules=batch"
DOCUMENTED_ROWS = [["Batch perceptron", "16", "17", "0", "Converged", "(−41.4, 48.6, 19)"]]
RULE_LABELS = {translate("en", f"linear.rules.{name}"): name for name in RULE_NAMES}
DEGREES = {translate("en", f"linear.degree.{degree}"): degree for degree in (1, 2, 3)}


def open_linear_page(page_factory, query="", **options):
    linear_page = LinearPage(page_factory(f"Linear?{query}", reduced_motion="reduce", **options))
    linear_page.wait_for_results()
    return linear_page


def draw_six_points(linear_page):
    linear_page.click_toolbar_button("clear")
    for class_number, y_fraction in ((1, 0.2), (2, 0.7)):
        linear_page.select_class(class_number)
        for x_fraction in (0.2, 0.5, 0.8):
            linear_page.click_canvas(x_fraction, y_fraction + x_fraction / 5)


def expect_library_results(linear_page, settings, language="en"):
    """Assert that the table and the panels show the library's results for the canvas's points."""
    linear_page.wait_for_results()
    experiment = LinearExperiment(*linear_page.get_dataset(), settings)
    try:
        comparison = compare_rules(experiment, allow_interpreted=True)
    except InputError as error:
        expect(linear_page.message).to_have_text(error.message.to(language))
        expect(linear_page.results_table).to_have_count(0)
        return
    _, *rows = build_summary_rows(comparison, language, include_time=False)
    assert linear_page.get_result_rows() == remove_time_column(rows)
    error_counts = [str(run.error_count) for run in comparison.runs]
    expect(linear_page.component.locator("dd.error-count")).to_have_text(error_counts)


def test_reload_keeps_the_points_the_settings_and_the_language(page_factory):
    linear_page = open_linear_page(page_factory)
    page = linear_page.page
    draw_six_points(linear_page)
    linear_page.toggle_rule("Pocket")
    select_language(page, "中文")
    expected_dataset = linear_page.get_dataset()

    reload_page(page)
    linear_page.expect_point_count(6)
    expect(page.locator("html")).to_have_attribute("lang", "zh")
    expect(linear_page.component.locator("h2").first).to_have_text("单样本感知器")
    assert linear_page.get_dataset() == expected_dataset
    settings = LinearSettings(rules=("perceptron", "pocket", "lms"))
    expect_library_results(linear_page, settings, "zh")


def test_server_restart_keeps_the_points_with_and_without_a_reload(
    page_factory, restartable_server
):
    server = restartable_server
    open_tab, reloaded_tab = tabs = [
        open_linear_page(page_factory, "rules=batch", base_url=server.url) for _ in range(2)
    ]
    for tab in tabs:
        draw_six_points(tab)
        tab.toggle_rule("LMS")
        tab.wait_for_results()

    # The second tab is on another site during the restart, so it cannot reconnect by itself.
    reloaded_tab.page.goto("about:blank")
    with expect_reconnection(open_tab.page):
        server.stop()
        open_tab.click_canvas(0.5, 0.95)
        server.start()
    reloaded_tab.page.go_back()
    reload_page(reloaded_tab.page)

    open_tab.expect_point_count(7)
    reloaded_tab.expect_point_count(6)
    for tab in tabs:
        expect_library_results(tab, LinearSettings(rules=("batch", "lms")))


def test_network_cut_loses_no_point_and_hides_the_outdated_results(page_factory, network):
    linear_page = open_linear_page(page_factory, base_url=network.url)
    page = linear_page.page
    network.latency_seconds = 0.05
    with expect_reconnection(page):
        draw_six_points(linear_page)
        network.disconnect()
        linear_page.click_canvas(0.3, 0.9)
        linear_page.click_canvas(0.6, 0.9)
        expect(linear_page.message).to_contain_text("Waiting for the server")
        expect(linear_page.results_table).to_be_hidden()
        expect(linear_page.component.locator(".status:visible")).to_have_count(0)
        network.latency_seconds = 0
        network.reconnect()
    linear_page.expect_point_count(8)
    expect_library_results(linear_page, LinearSettings())

    network.disconnect()
    linear_page.click_canvas(0.9, 0.9)
    page.goto("about:blank")
    network.reconnect()
    page.go_back()
    linear_page.expect_point_count(9)


def test_documented_url_opens_its_experiment(page_factory):
    linear_page = open_linear_page(page_factory, DOCUMENTED_QUERY)
    assert linear_page.get_result_rows() == DOCUMENTED_ROWS
    linear_page.click_canvas(0.05, 0.05)
    linear_page.expect_point_count(21)
    expect(linear_page.page).to_have_url(re.compile(r"/Linear\?rules=batch$"))


def test_stale_url_is_ignored_by_a_reload_but_applied_as_a_link(page_factory):
    linear_page = open_linear_page(page_factory, DOCUMENTED_QUERY)
    page = linear_page.page
    link = page.url
    draw_six_points(linear_page)
    linear_page.toggle_rule("LMS")
    linear_page.wait_for_results()
    expect(page).to_have_url(re.compile(r"/Linear\?rules=batch&rules=lms$"))

    page.evaluate("(url) => history.replaceState(null, '', url)", link)
    reload_page(page)
    linear_page.expect_point_count(6)
    expect_library_results(linear_page, LinearSettings(rules=("batch", "lms")))
    expect(page).to_have_url(re.compile(r"/Linear\?rules=batch&rules=lms$"))

    page.goto(link)
    assert linear_page.get_result_rows() == DOCUMENTED_ROWS
    page.keyboard.press("Control+z")
    linear_page.expect_point_count(6)


@pytest.mark.parametrize("seed", [1, 2])
def test_random_actions_show_the_results_of_the_library(page_factory, seed):
    linear_page = open_linear_page(page_factory, "max_updates=200")
    page = linear_page.page
    degree_control = locate_control(page, "linear.degree")
    whitening_toggle = locate_control(page, "linear.rescale")
    settings_button = page.get_by_role("button", name="Settings")

    def add_point(generator):
        linear_page.expand_toolbar()
        linear_page.select_class(generator.randint(1, 3))
        linear_page.click_canvas(generator.uniform(0.1, 0.9), generator.uniform(0.1, 0.9))

    def drag_pointer(generator):
        linear_page.expand_toolbar()
        tool = generator.choice(["point", "brush", "eraser"])
        linear_page.component.locator(f'[data-tool="{tool}"]').click()
        linear_page.drag_on_canvas((0.3, generator.random()), (0.6, generator.random()))

    def undo_edit(_generator):
        page.keyboard.press("Control+z")

    def load_preset(generator):
        linear_page.select_preset(generator.choice(["XOR", "Rings", "Duda's table"]))

    def toggle_rule(generator):
        linear_page.toggle_rule(generator.choice(list(RULE_LABELS)))

    def select_degree(generator):
        with linear_page.open_popover("rules"):
            degree_control.get_by_text(generator.choice(list(DEGREES)), exact=True).click()

    def toggle_whitening(_generator):
        settings_button.click()
        whitening_toggle.locator("label").first.click()
        settings_button.click()

    def check_page():
        linear_page.wait_for_results()
        settings_button.click()
        is_whitened = whitening_toggle.locator("input").is_checked()
        settings_button.click()
        wait_for_script_idle(page)
        selected_pills = locate_control(page, "linear.rules").locator('[aria-pressed="true"]')
        with linear_page.open_popover("rules"):
            degree_label = degree_control.locator('[aria-checked="true"]').inner_text()
            rule_labels = selected_pills.all_inner_texts()
        settings = LinearSettings(
            rules=tuple(RULE_LABELS[label] for label in rule_labels),
            degree=DEGREES[degree_label],
            max_updates=200,
            rescale=is_whitened,
        )
        expect_library_results(linear_page, settings)
        return settings, linear_page.get_dataset()

    actions = [add_point, drag_pointer, undo_edit, load_preset, toggle_rule, select_degree]
    run_random_actions(page, [*actions, toggle_whitening], check_page, seed=seed, burst_count=6)
