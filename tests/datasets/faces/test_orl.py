"""Downloading ORL from a mock server on loopback."""

import hashlib
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import numpy as np
import pytest
from sklearn.datasets import _olivetti_faces

from prlib.datasets import fetch_orl
from prlib.datasets.faces import orl
from prlib.errors import CorruptFileError, InputError
from tests.support.file_builders import build_mat

IMAGES = np.random.default_rng(0).integers(0, 256, (400, 64, 64), dtype=np.uint8)
MAT_FILE = build_mat(faces=IMAGES.transpose(0, 2, 1).reshape(400, -1).T)


class MockDownloadHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.request_count += 1
        if self.path == "/silent":
            self.server.shutdown_event.wait()
            return
        self.send_response(404 if self.path == "/missing" else 200)
        self.end_headers()
        if self.path == "/stalled":
            self.server.shutdown_event.wait()
        else:
            self.wfile.write(MAT_FILE if self.path == "/faces" else b"<html>Log in</html>")

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), MockDownloadHandler) as server:
        server.request_count = 0
        server.shutdown_event = Event()
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown_event.set()
        server.shutdown()


@pytest.fixture
def set_url(server, tmp_path, monkeypatch):
    """A function that points the download at a path of the mock server."""
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "数据 目录"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def set_url(path, port=server.server_port):
        metadata = _olivetti_faces.FACES._replace(
            url=f"http://127.0.0.1:{port}{path}", checksum=hashlib.sha256(MAT_FILE).hexdigest()
        )
        monkeypatch.setattr(_olivetti_faces, "FACES", metadata)

    return set_url


def test_second_call_uses_the_cache(set_url, server):
    set_url("/faces")
    for faces in (fetch_orl(), fetch_orl()):
        np.testing.assert_array_equal(faces.images, IMAGES)
        np.testing.assert_array_equal(faces.labels, np.repeat(np.arange(1, 41), 10))
        assert "AT&T" in faces.origin.citation
    assert server.request_count == 1


@pytest.mark.parametrize(("path", "cause"), [("/login", "checksum"), ("/missing", "status 404")])
def test_invalid_response_is_reported_and_not_cached(set_url, path, cause):
    set_url(path)
    with pytest.raises(InputError, match=cause):
        fetch_orl()
    set_url("/faces")
    assert len(fetch_orl().images) == 400


@pytest.mark.parametrize(
    ("path", "timeout_name", "seconds"),
    [
        ("/silent", "IDLE_TIMEOUT_SECONDS", 0.05),
        ("/stalled", "IDLE_TIMEOUT_SECONDS", 0.05),
        ("/faces", "TOTAL_TIMEOUT_SECONDS", -1),
    ],
)
def test_download_times_out(set_url, path, timeout_name, seconds, monkeypatch):
    set_url(path)
    monkeypatch.setattr(orl, timeout_name, seconds)
    with pytest.raises(InputError, match="timed out"):
        fetch_orl()


def test_refused_connection_is_reported_as_no_network(set_url):
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        set_url("/faces", port=bound_socket.getsockname()[1])
        with pytest.raises(InputError, match="no network"):
            fetch_orl()


@pytest.mark.parametrize("blocked_path", ["parent", "file"])
def test_unwritable_directory_is_reported(set_url, blocked_path, tmp_path, monkeypatch):
    # Root ignores permission bits, so create a file where a directory is expected, or the reverse.
    set_url("/faces")
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "blocked" / "data"))
    if blocked_path == "parent":
        (tmp_path / "blocked").touch()
    else:
        (tmp_path / "blocked" / "data" / _olivetti_faces.FACES.filename).mkdir(parents=True)
    with pytest.raises(InputError, match=r"could not be stored in “.*blocked"):
        fetch_orl()


def test_corrupt_cache_is_reported(set_url, tmp_path):
    set_url("/faces")
    fetch_orl()
    (cache_path,) = tmp_path.rglob("*.pkz")
    cache_path.write_bytes(cache_path.read_bytes()[:1000])
    with pytest.raises(CorruptFileError, match="cached copy of ORL is corrupt"):
        fetch_orl()
