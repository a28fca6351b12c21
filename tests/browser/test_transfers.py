"""Uploads, downloads and binary sockets are independent of script runs, and need the token."""

import hashlib
import http.client
import random
from contextlib import closing

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.browser.harness import (
    download_file,
    expect_reconnection,
    reload_page,
    wait_for_script_idle,
)
from tests.browser.pages.example_lab import ExampleLab, run_example_server
from tests.browser.pages.uploader import Uploader, make_file_payload

TRANSFER_COUNT = 100
PHOTO = make_file_payload("照片 <b>.png", b"pixels")
# Requests a full run every 60 ms, as an impatient user would.
CONTINUOUS_RERUNS_SCRIPT = """() => {
  const button = [...document.querySelectorAll("button")].find((b) => b.innerText === "Check");
  window.rerunTimer = setInterval(() => button.click(), 60);
}"""


@pytest.fixture(scope="module")
def server(playwright):
    with run_example_server() as app_server:
        yield app_server


def describe_file(name, data):
    return [name, hashlib.md5(data).hexdigest()]


PHOTO_DESCRIPTION = describe_file(PHOTO["name"], PHOTO["buffer"])


def test_100_uploads_arrive_once_and_in_order_during_runs(page_factory):
    lab = ExampleLab(page_factory())
    lab.click_button("Start")
    lab.page.evaluate(CONTINUOUS_RERUNS_SCRIPT)
    generator = random.Random(0)
    files = [(f"{i}.bin", generator.randbytes(i * 500)) for i in range(TRANSFER_COUNT)]

    for name, data in files:
        lab.uploader.select_files(make_file_payload(name, data))

    lab.page.evaluate("clearInterval(rerunTimer)")
    lab.uploader.wait_for_delivery()
    assert lab.read_state()["files"] == [describe_file(*file) for file in files]


def test_100_downloads_arrive_during_runs(page_factory):
    lab = ExampleLab(page_factory())
    lab.click_button("Start")
    lab.page.evaluate(CONTINUOUS_RERUNS_SCRIPT)
    downloads = []
    lab.page.on("download", lambda download: downloads.append(download))
    button = lab.page.locator(".st-key-download button:visible")

    for _ in range(TRANSFER_COUNT):
        with lab.page.expect_download():
            button.dispatch_event("click")
            lab.page.wait_for_timeout(100)  # Chromium drops more than ten downloads a second.

    assert [download.path().read_bytes() for download in downloads] == [b"1"] * TRANSFER_COUNT


def test_download_includes_an_edit_committed_by_the_same_click(page_factory):
    lab = ExampleLab(page_factory())
    lab.page.get_by_label("Count").fill("42")
    download = download_file(lab.page, lab.page.locator(".st-key-download button:visible"))
    assert (download.suggested_filename, download.path().read_text()) == ("结果.txt", "42")


def test_slow_download_can_be_cancelled_and_survives_a_reload(page_factory):
    lab = ExampleLab(page_factory())
    button = lab.page.locator(".st-key-slow button:visible")
    progress_view = lab.page.locator(".st-key-job-slow")
    button.click()
    lab.click_button("Cancel")
    expect(progress_view).to_have_count(0)

    button.click()
    expect(progress_view).to_be_visible()
    reload_page(lab.page)
    expect(progress_view).to_be_visible()
    assert download_file(lab.page, lab.get_button("Finish")).path().read_bytes() == b"finished"


def test_upload_survives_the_closing_of_its_dialog_and_navigation(page_factory, network):
    page = page_factory(base_url=network.url)
    lab = ExampleLab(page)
    lab.click_button("Dialog")
    uploader = Uploader(page, "file")
    with page.expect_response("**/upload/**"), network.hold_uploads():
        uploader.select_files(PHOTO)
        wait_for_script_idle(page)
        page.keyboard.press("Escape")
        expect(uploader.element).to_have_count(0)
        page.get_by_role("link", name="Linear").click()
        expect(page.locator("h1")).to_have_text("Linear classifiers")

    page.go_back()
    lab.wait_for_state(files=[PHOTO_DESCRIPTION])


def test_directory_upload_keeps_relative_paths(page_factory, tmp_path):
    (tmp_path / "faces" / "张三").mkdir(parents=True)
    (tmp_path / "faces" / "张三" / "1.pgm").write_bytes(b"a")
    lab = ExampleLab(page_factory())
    lab.page.get_by_role("button", name="Popover").click()
    Uploader(lab.page, "directory").upload(tmp_path / "faces")
    assert lab.read_state()["files"] == [describe_file("faces/张三/1.pgm", b"a")]


def test_drop_and_keyboard_select_files(page_factory):
    lab = ExampleLab(page_factory())
    lab.uploader.drop_files({"a": b"1", "b": b""})
    with lab.page.expect_file_chooser() as chooser:
        lab.uploader.input.press("Enter")
    chooser.value.set_files(PHOTO)
    lab.wait_for_state(files=[describe_file("a", b"1"), describe_file("b", b""), PHOTO_DESCRIPTION])


def test_server_sees_an_upload_in_flight_until_it_is_cancelled(page_factory, network):
    lab = ExampleLab(page_factory(base_url=network.url))
    with network.hold_uploads():
        lab.uploader.select_files(PHOTO)
        lab.get_button("Check").click()
        lab.wait_for_state(is_pending=True, pending_at_click=True)
        lab.uploader.cancel()
        lab.wait_for_state(is_pending=False, files=[])

    lab.uploader.upload(make_file_payload("next", b"2"))
    assert lab.read_state()["files"] == [describe_file("next", b"2")]


def test_upload_is_retried_after_a_network_cut(page_factory, network):
    lab = ExampleLab(page_factory(base_url=network.url))
    with expect_reconnection(lab.page):
        with network.hold_uploads():
            lab.uploader.select_files(PHOTO)
            lab.wait_for_state(is_pending=True)
            network.disconnect()
        expect(lab.uploader.element).to_have_attribute("data-status", "waiting")
        network.reconnect()
    lab.wait_for_state(files=[PHOTO_DESCRIPTION], is_pending=False)


def test_refusals_are_shown_until_the_next_upload(page_factory, tmp_path):
    lab = ExampleLab(page_factory())
    oversized_path = tmp_path / "large.bin"
    with oversized_path.open("wb") as file:
        file.truncate(65 * 2**20)
    lab.uploader.upload(oversized_path)
    expect(lab.uploader.error).to_have_text("The upload is larger than the limit of 64 MB.")
    lab.uploader.upload(make_file_payload("a", b"invalid"))
    expect(lab.uploader.error).to_contain_text("contains no experiment")
    lab.uploader.upload(PHOTO)
    expect(lab.uploader.error).to_have_count(0)


def test_socket_carries_binary_frames(page_factory):
    reply = page_factory().evaluate("""async () => {
      const socket = (await import("prlib/common/frontend/connection.js")).openSocket("echo");
      socket.onopen = () => socket.send(new Uint8Array([1, 2, 255]));
      const { data } = await new Promise((resolve) => { socket.onmessage = resolve; });
      return [...new Uint8Array(data)];
    }""")
    assert reply == [1, 2, 255]


def test_routes_refuse_a_wrong_token_origin_or_body(page_factory, server):
    lab = ExampleLab(page_factory())
    token = lab.page.evaluate("sessionStorage['prlib.token']")
    valid_body = b'[["a", 1]]\n1'

    def post(path, body=valid_body, token=token, origin=server.url, **headers):
        headers |= {"X-Prlib-Token": token} | ({"Origin": origin} if origin else {})
        with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)) as client:
            client.request("POST", f"/_prlib/{path}", body, headers)
            return client.getresponse().status

    for wrong_token, origin in [
        ("0" * 64, server.url),
        ("", server.url),
        (token, "http://other.example"),
        (token, None),
    ]:
        assert post("upload/files/1", token=wrong_token, origin=origin) == 403
        assert post("download/1", token=wrong_token, origin=origin) == 403
        socket_url = f"ws://127.0.0.1:{server.port}/_prlib/socket/echo"
        subprotocols = ["prlib", wrong_token or "none"]
        with pytest.raises(InvalidStatus, match="403"):
            connect(socket_url, origin=origin, subprotocols=subprotocols, proxy=None).close()
    for body in (b"", b"[]\n", b'[["a", 2]]\n1', b'[["a", -1], ["b", 2]]\n1', b"\xff\n"):
        assert post("upload/files/1", body) == 400
    assert post("upload/files/1", b"", **{"Content-Length": str(2**30)}) == 413
    assert post("upload/unknown/1") == post("download/1") == 404

    assert [post("upload/files/1"), post("upload/files/1")] == [204, 204]
    lab.wait_for_state(files=[describe_file("a", b"1")])
