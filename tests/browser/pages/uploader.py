"""Page object of the uploader that `render_uploader` renders."""

from playwright.sync_api import expect

from tests.browser.harness import wait_for_script_idle

_HAS_NO_BATCH_SCRIPT = """async (key) => {
  const { batches, uploadEvents } = await import("prlib/common/frontend/upload_queue.js");
  await new Promise((resolve, reject) => {
    const check = () => [...batches].every((batch) => batch.key !== key) && resolve();
    uploadEvents.addEventListener("change", check);
    setTimeout(() => reject(new Error(`The upload ${key} was not delivered.`)), 60_000);
    check();
  });
}"""
_DROP_SCRIPT = """(element, files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, bytes] of files) {
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  }
  element.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def make_file_payload(name, data):
    """Return Playwright's description of an in-memory file with the content `data`."""
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


class Uploader:
    """The uploader `key`, in either language. Its popover or dialog must be open.

    Attributes:
        element: The locator of the drop zone and its progress bar.
        input: The locator of the file input.
        error: The locator of the browser's or the server's error message.
    """

    def __init__(self, page, key):
        self.page = page
        self.key = key
        self.element = page.locator(f'prlib-uploader[data-key="{key}"]')
        self.input = self.element.locator("input[type=file]")
        container = page.locator(f".st-key-uploader-{key.replace('.', '-')}")
        self.error = container.locator('[role="alert"]:visible')

    def select_files(self, files):
        """Start an upload of a path, a file payload, or a list of them."""
        self.input.set_input_files(files)

    def drop_files(self, contents_by_name):
        """Start an upload of small files by drag and drop."""
        files = [[name, list(data)] for name, data in contents_by_name.items()]
        self.element.evaluate(_DROP_SCRIPT, files)

    def wait_for_delivery(self):
        """Wait until the page has handled every upload, even if the uploader is now closed."""
        self.page.evaluate(_HAS_NO_BATCH_SCRIPT, self.key)
        wait_for_script_idle(self.page)

    def upload(self, files):
        """Select files, and wait until the page has handled them."""
        self.select_files(files)
        self.wait_for_delivery()

    def cancel(self):
        """Cancel the transfer in progress."""
        self.element.get_by_role("button").last.click()
        expect(self.element).to_have_attribute("data-status", "idle")


def open_experiment(page, lab_name, file):
    """Upload a report or an experiment file in a lab's export bar, and return the `Uploader`."""
    uploader = Uploader(page, f"{lab_name}.experiment")
    if not uploader.element.is_visible():
        page.locator(f".st-key-{lab_name}-open button:visible").first.click()
    uploader.upload(file)
    return uploader
