"""The server keeps face images in memory and uses only the loopback interface."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect

from prlib.datasets.practice import practice_faces
from prlib.vision.sample import sample_photo
from tests.browser.harness import (
    PROJECT_ROOT,
    AppServer,
    download_report,
    run_server,
    wait_for_script_idle,
)
from tests.browser.pages.face_dataset import upload_faces
from tests.browser.pages.faces_page import FacesPage
from tests.browser.pages.uploader import Uploader

LOOPBACK_PATTERN = re.compile(r"localhost|127\.0\.0\.1|::1")
# By default, Starlette writes larger uploads to a temporary file.
SPOOL_THRESHOLD_BYTES = 2**20

# As sitecustomize.py, this makes the server and its workers log file writes and network access.
AUDIT_HOOK_SOURCE = """
import os, stat, sys

log_file = open(os.environ["AUDIT_LOG_PATH"], "a", buffering=1, encoding="utf-8")

def is_pipe(file):
    return isinstance(file, int) and stat.S_ISFIFO(os.fstat(file).st_mode)

def log_event(event, arguments):
    if event == "open":
        file, _, flags = arguments
        if flags & (os.O_WRONLY | os.O_RDWR) and not is_pipe(file):
            print(event, file, file=log_file)
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        print(event, arguments[0], file=log_file)
    elif event in ("socket.connect", "socket.sendto"):
        print(event, arguments[1], file=log_file)

sys.dont_write_bytecode = True
sys.addaudithook(log_event)
print("start", os.getpid(), file=log_file)
"""


class AuditedServer(NamedTuple):
    server: AppServer
    log_path: Path

    def read_events(self, prefix):
        lines = self.log_path.read_text(encoding="utf-8").splitlines()
        return [line for line in lines if line.startswith(prefix)]


def is_numba_cache_path(path):
    """Return whether `path` is Numba's cache directory in the package, or a file of that cache."""
    is_cache_file = path.parent.name == "__pycache__" and {".nbi", ".nbc"} & set(path.suffixes)
    is_in_package = path.is_relative_to(PROJECT_ROOT / "prlib")
    return is_in_package and (path.name == "__pycache__" or bool(is_cache_file))


@pytest.fixture(scope="module")
def audited_server(playwright, tmp_path_factory):
    directory = tmp_path_factory.mktemp("audit")
    (directory / "sitecustomize.py").write_text(AUDIT_HOOK_SOURCE, encoding="utf-8")
    log_path = directory / "audit.log"
    with run_server(env={"PYTHONPATH": str(directory), "AUDIT_LOG_PATH": str(log_path)}) as server:
        yield AuditedServer(server, log_path)


def test_server_listens_only_on_loopback(audited_server):
    connections = psutil.Process(audited_server.server.pid).net_connections()
    listening_addresses = {
        connection.laddr.ip for connection in connections if connection.status == psutil.CONN_LISTEN
    }
    assert listening_addresses
    assert listening_addresses <= {"127.0.0.1", "::1"}


def test_uploads_and_reports_cause_no_file_write_or_remote_access(
    audited_server, browser, tmp_path
):
    faces = practice_faces(seed=5, people=12)
    faces_path = tmp_path / "faces.npz"
    np.savez(faces_path, images=faces.images, labels=faces.labels)
    photo_path = tmp_path / "photo.bmp"
    Image.fromarray(sample_photo()).resize((800, 800)).save(photo_path)
    assert min(faces_path.stat().st_size, photo_path.stat().st_size) > SPOOL_THRESHOLD_BYTES

    with browser.new_page(locale="en-GB") as page:
        page.set_default_timeout(120_000)
        page.goto(f"{audited_server.server.url}/Faces")
        wait_for_script_idle(page)
        upload_faces(page, faces_path)
        FacesPage(page).wait_for_jobs()
        download_report(page)

        page.goto(f"{audited_server.server.url}/Camera")
        wait_for_script_idle(page)
        expect(page.get_by_text("Sample image")).not_to_have_count(0)
        Uploader(page, "camera.upload").upload(photo_path)
        expect(page.get_by_text("Sample image")).to_have_count(0)
        download_report(page)

    process_count = len(audited_server.read_events("start"))
    assert process_count > 1, "the chart workers were not audited"
    socket_events = audited_server.read_events("socket")
    assert [event for event in socket_events if not LOOPBACK_PATTERN.search(event)] == []
    written_paths = [event.removeprefix("open ") for event in audited_server.read_events("open")]
    assert [path for path in written_paths if not is_numba_cache_path(Path(path))] == []
