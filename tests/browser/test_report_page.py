"""Assembling a report from all labs, and opening it again."""

from playwright.sync_api import expect

from prlib.experiments.serialization import get_lab_name
from prlib.report.experiment import read_report
from tests.browser.harness import (
    download_report,
    expect_reconnection,
    reload_page,
    select_language,
    wait_for_script_idle,
)
from tests.browser.pages.report import ReportPage, add_to_report, open_page
from tests.browser.pages.uploader import Uploader, make_file_payload, open_experiment
from tests.support.reports import SAVED_DIRECTORY, create_zip, read_zip, replace_word_cell


def test_report_of_all_labs_is_edited_downloaded_and_reopened(page_factory):
    page = page_factory("Linear?preset=duda&rules=batch")
    add_to_report(page, "linear", 1)
    open_page(page, "Camera")
    add_to_report(page, "camera", 2)
    open_page(page, "Faces")
    add_to_report(page, "faces", 3)
    open_page(page, "Report")
    report_page = ReportPage(page)
    report_page.fill_title_field("name", "张三")
    report_page.click_button("move-down")
    Uploader(page, "outline.source_files").upload(make_file_payload("batch.m", b"a = a + y;"))
    reload_page(page)
    select_language(page, "中文")
    expect(report_page.items.nth(1)).to_contain_text("线性分类器")

    # The click ends the edit, so both arrive at once.
    report_page.analyses.first.fill("收敛很快。")
    data = download_report(page).read_bytes()

    report = read_report(data)
    assert [get_lab_name(item.experiment) for item in report.items] == ["camera", "linear", "faces"]
    assert list(report.items[1].analyses.values()) == ["收敛很快。"]
    html = read_zip(data)["report.html"].decode()
    assert all(text in html for text in ("张三", "收敛很快。", "a = a + y;", "批量感知器"))

    other_page = page_factory("Report")
    open_experiment(other_page, "report", make_file_payload("a.zip", data))
    expect(ReportPage(other_page).items).to_have_count(3)
    expect(other_page.locator(".st-key-opened-report")).to_contain_text("numbers are reproduced")


def test_report_survives_a_server_restart(page_factory, restartable_server):
    page = page_factory("Linear?preset=duda&rules=batch", base_url=restartable_server.url)
    add_to_report(page, "linear", 1)
    open_page(page, "Report")
    report_page = ReportPage(page)
    report_page.analyses.first.fill("It converges.")
    report_page.analyses.first.blur()
    wait_for_script_idle(page)

    with expect_reconnection(page):
        restartable_server.restart()
    reload_page(page)

    expect(report_page.analyses.first).to_have_value("It converges.")
    # The text of the progress bar, which precedes the expander, also contains "figures".
    page.locator("summary", has_text="Figures").first.click()
    expect(page.get_by_test_id("stVegaLiteChart").first).to_be_visible()
    report_page.click_button("open_in_lab")
    expect(page.locator(".st-key-outline-status")).to_contain_text("It includes this result.")


def test_lab_names_the_changed_number_of_an_opened_report(page_factory):
    files = read_zip((SAVED_DIRECTORY / "linear-duda-en-1.zip").read_bytes())
    files["report.docx"] = replace_word_cell(files["report.docx"], "23", "5")
    page = page_factory("Linear")
    open_experiment(page, "linear", make_file_payload("a.zip", create_zip(files)))
    expect(page.locator(".st-key-opened-report")).to_contain_text("reported 5, expected 23")
