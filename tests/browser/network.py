"""A TCP proxy on loopback that simulates a poor network between the browser and an app server."""

import socket
import threading
import time
from contextlib import contextmanager, suppress

_CHUNK_BYTES = 2**16
_UPLOAD_REQUEST_MARKER = b"/_prlib/upload/"


class NetworkProxy:
    """Forwards connections to the server on `server_port`. Use it as a context manager.

    Attributes:
        url: Base URL of the app through the proxy.
        latency_seconds: Delay of each chunk in each direction.
    """

    def __init__(self, server_port):
        self._server_port = server_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://localhost:{self._listener.getsockname()[1]}"
        self.latency_seconds = 0.0
        self._sockets = set()
        self._is_online = True
        self._uploads_allowed = threading.Event()
        self._uploads_allowed.set()

    def __enter__(self):
        threading.Thread(target=self._accept_connections, daemon=True).start()
        return self

    def __exit__(self, *exception_info):
        self.disconnect()
        _close_socket(self._listener)

    def disconnect(self):
        """Close all connections, and refuse new ones until `reconnect`."""
        self._is_online = False
        for connection in list(self._sockets):
            _close_socket(connection)

    def reconnect(self):
        """Accept connections again."""
        self._is_online = True

    @contextmanager
    def hold_uploads(self):
        """Stall the uploads that start within the block, until it ends. Other traffic flows."""
        self._uploads_allowed.clear()
        try:
            yield
        finally:
            self._uploads_allowed.set()

    def _accept_connections(self):
        with suppress(OSError):
            while True:
                self._connect_client(self._listener.accept()[0])

    def _connect_client(self, client):
        try:
            upstream = socket.create_connection(("127.0.0.1", self._server_port))
        except OSError:
            _close_socket(client)
            return
        self._sockets |= {client, upstream}
        for source, destination in ((client, upstream), (upstream, client)):
            with suppress(OSError):
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(
                target=self._forward_data, args=(source, destination), daemon=True
            ).start()

    def _forward_data(self, source, destination):
        with suppress(OSError):
            while self._is_online and (chunk := source.recv(_CHUNK_BYTES)):
                if chunk.startswith(b"POST ") and _UPLOAD_REQUEST_MARKER in chunk:
                    self._uploads_allowed.wait()
                time.sleep(self.latency_seconds)
                destination.sendall(chunk)
        for connection in (source, destination):
            self._sockets.discard(connection)
            _close_socket(connection)


def _close_socket(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
