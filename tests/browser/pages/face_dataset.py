"""Page object of the face upload dialog."""

from playwright.sync_api import expect

from tests.browser.harness import expect_script_run, wait_for_script_idle
from tests.browser.pages.uploader import Uploader


class FaceUploadDialog:
    """The upload dialog of the face recognition page, in either language.

    Attributes:
        page: The Playwright page.
        element: The locator of the dialog.
        candidates: The locator of the buttons that select a reading.
    """

    def __init__(self, page):
        self.page = page
        self.element = page.locator('[data-testid="stDialog"] [role="dialog"]')
        self.candidates = self.element.locator('[class*="st-key-upload-candidate"] button:visible')

    def open(self):
        """Open the dialog, unless it is open."""
        if self.element.count():
            return
        with expect_script_run(self.page):
            self.page.locator(".st-key-upload-open_dialog button:visible").click()
        self.element.wait_for()

    def upload(self, files, uploader="files"):
        """Open the dialog, and upload with its "files" or its "directory" uploader."""
        self.open()
        Uploader(self.page, f"upload.{uploader}").upload(files)

    def confirm(self):
        """Accept the preview, and check that the dialog closes and stays closed."""
        self.page.locator(".st-key-upload-confirm button:visible:enabled").click()
        expect(self.element).to_have_count(0)
        wait_for_script_idle(self.page)
        expect(self.element).to_have_count(0)


def upload_faces(page, files):
    """Upload a face set, and make it the page's data set."""
    dialog = FaceUploadDialog(page)
    dialog.upload(files)
    dialog.confirm()
