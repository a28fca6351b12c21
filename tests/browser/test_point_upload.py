"""Uploading point files to the linear page. One test uses the real files in points/."""

import pytest
from playwright.sync_api import expect

from tests.browser.harness import reload_page
from tests.browser.pages.linear import LinearPage
from tests.browser.pages.point_upload import PointUploadPanel
from tests.browser.pages.uploader import make_file_payload

EXPECTED_COUNTS = {
    "SimpleSamples.mat": (6, 2),
    "side_by_side.csv": (6, 2),
    "matlab_literal.txt": (6, 2),
    "duda_ch5.csv": (40, 4),
}
AMBIGUOUS_CSV = b"id,a,b,sex,sick\n1,0.5,1.5,M,0\n2,1.5,2,F,0\n3,2.5,3,M,1\n4,3.5,5,F,1\n"


@pytest.fixture
def linear_page(page_factory):
    """The linear page, with the import popover open."""
    linear_page = LinearPage(page_factory("Linear"))
    linear_page.open_import_popover()
    return linear_page


@pytest.fixture
def panel(linear_page):
    return PointUploadPanel(linear_page.page)


def test_real_files_are_separate_data_sets_with_selectable_classes(
    linear_page, panel, data_directory
):
    for file_name, (point_count, class_count) in EXPECTED_COUNTS.items():
        panel.uploader.upload(data_directory / "points" / file_name)
        expect(panel.element).to_contain_text(f"{point_count} points in {class_count} classes")
        linear_page.expect_point_count(point_count)
    panel.click_option("classes", "2")
    linear_page.expect_point_count(30)
    panel.click_option("data_set", "side_by_side.csv")
    linear_page.expect_point_count(6)
    panel.click_option("data_set", "duda_ch5.csv")
    linear_page.expect_point_count(30)


def test_class_files_accumulate_across_an_invalid_file_and_a_reload(linear_page, panel):
    def upload_class(number):
        data = f"{number} 1\n{number} 2.5\n".encode()
        panel.uploader.upload(make_file_payload(f"w{number}.txt", data))
        linear_page.expect_point_count(2 * number)

    for number in (1, 2, 3):
        upload_class(number)
    panel.uploader.upload(make_file_payload("bad.csv", b"x,y,class\n1,2,a\n3,**4**,b\n5,6,b\n"))
    expect(panel.element).to_contain_text("row 3, column 2: “**4**” is not a number")
    linear_page.expect_point_count(6)

    reload_page(linear_page.page)
    linear_page.open_import_popover()
    upload_class(4)
    panel.click_button("Remove w2.txt")
    expect(panel.element).to_contain_text("6 points in 3 classes")
    linear_page.expect_point_count(6)


def test_question_is_answered_with_one_click_and_roles_survive_a_reload(linear_page, panel):
    panel.uploader.upload(make_file_payload("a.csv", AMBIGUOUS_CSV))
    panel.click_button("Column 5 (sick)")
    linear_page.expect_point_count(4)
    expect(panel.roles).to_have_text(["Not used", "Feature", "Feature", "Not used", "Class"])

    panel.select_option("label_source", "4. sex")
    expected_roles = ["Not used", "Feature", "Feature", "Class", "Feature"]
    expect(panel.roles).to_have_text(expected_roles)
    reload_page(linear_page.page)
    linear_page.open_import_popover()
    expect(panel.roles).to_have_text(expected_roles)
