"""The analysis views and the downloads of the linear page."""

import zipfile

from PIL import Image
from playwright.sync_api import expect

from tests.browser.harness import locate_control
from tests.browser.pages.linear import LinearPage
from tests.browser.pages.uploader import open_experiment

CAPTIONS_BY_VIEW = {
    "Learning curves": "after each update",
    "Step sizes": "different step",
}


def open_linear_page(page_factory, query=""):
    return LinearPage(page_factory(f"Linear?{query}", reduced_motion="reduce"))


def test_report_restores_the_points_and_the_user_weights(page_factory, tmp_path):
    linear_page = open_linear_page(page_factory, "preset=duda&rules=batch&margin=2")
    page = linear_page.page
    linear_page.click_canvas(0.2, 0.1)
    linear_page.expect_point_count(21)
    page.get_by_text("Check my program").click()
    locate_control(page, "linear.user_weights").locator("textarea").fill("[30.4 -34.1 -34]")
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.locator('[data-rule="user_weights"] dd.error-count')).to_have_text("21")
    report_path = linear_page.download_file("Download report", tmp_path)
    with zipfile.ZipFile(report_path) as archive:
        assert "Your weights" in archive.read("report.html").decode()

    restored_page = open_linear_page(page_factory)
    open_experiment(restored_page.page, "linear", report_path)
    restored_page.expect_point_count(21)
    assert restored_page.get_result_rows() == linear_page.get_result_rows()


def test_csv_export_round_trips_and_gif_is_animated(page_factory, tmp_path):
    linear_page = open_linear_page(page_factory, "preset=three_in_a_row&rules=batch")
    linear_page.click_canvas(0.1, 0.9)
    linear_page.expect_point_count(31)
    with Image.open(linear_page.download_file("Animation as GIF", tmp_path)) as animation:
        assert animation.n_frames > 5
    csv_path = linear_page.download_file("Points as CSV", tmp_path)

    importing_page = open_linear_page(page_factory, "rules=batch")
    importing_page.open_import_popover()
    importing_page.upload_points(csv_path)
    importing_page.expect_point_count(31)
    assert importing_page.get_result_rows() == linear_page.get_result_rows()


def test_each_analysis_view_renders_one_chart_per_rule(page_factory):
    page = open_linear_page(page_factory, "rules=perceptron&rules=descent").page
    for view_label, caption in CAPTIONS_BY_VIEW.items():
        locate_control(page, "linear_page.view").get_by_text(view_label).click()
        expect(page.get_by_test_id("stCaptionContainer").filter(has_text=caption)).to_have_count(2)
        expect(page.get_by_test_id("stVegaLiteChart").locator("svg.marks, canvas")).to_have_count(2)
