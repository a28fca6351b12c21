"""The page header's language selection."""

from playwright.sync_api import expect


def test_language_defaults_to_browser_locale_and_selection_persists_across_pages(page_factory):
    page = page_factory(locale="zh-CN")
    expect(page.locator("h1")).to_have_text("模式识别实验室")
    expect(page.locator("html")).to_have_attribute("lang", "zh")

    page.get_by_text("English").click()
    page.get_by_role("link", name="Linear").first.click()

    expect(page.locator("h1")).to_have_text("Linear classifiers")
    expect(page.locator("html")).to_have_attribute("lang", "en")


def test_file_uploader_button_is_translated(page_factory):
    page = page_factory("Camera", locale="zh-CN")
    expect(page.locator("prlib-uploader:visible").first).to_contain_text("选择文件")
