"""Runs the app and Chromium on loopback, for browser tests and benchmarks.

This module imports only the standard library, because the installation check uses it outside the
development environment.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

PROJECT_ROOT = Path(__file__).parents[2]
APP_SCRIPT_PATH = str(PROJECT_ROOT / "streamlit_app.py")
STREAMLIT_COMMAND = (sys.executable, "-m", "streamlit", "run", APP_SCRIPT_PATH)
CHROMIUM_PATH = os.environ.get("PRLIB_CHROMIUM") or shutil.which("chromium")
OFFLINE_CHROMIUM_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
)

# Makes outgoing messages wait in the queue, as on a loaded server. Streamlit has no option for
# this. `patch` raises AttributeError if the constant is removed, so the server fails to start
# and no test passes without the delay.
DELAYED_FLUSH_TEMPLATE = (
    "from unittest.mock import patch\n"
    "patch('streamlit.runtime.runtime.MESSAGE_FLUSH_INTERVAL_SECS', {seconds}).start()"
)
DELAYED_FLUSH_PRELUDE = DELAYED_FLUSH_TEMPLATE.format(seconds=0.15)

# Numbers from Streamlit's protocol buffers, which test_harness.py verifies.
STREAMLIT_PROTOCOL = {
    "rerunRequestField": 11,
    "newSessionField": 4,
    "scriptFinishedField": 6,
    "interruptedStatus": 2,
    "requestFragmentField": 5,
    "fragmentFinishedStatus": 3,
}

_STARTUP_TIMEOUT_SECONDS = 120
_STARTUP_POLL_SECONDS = 0.02
_SHUTDOWN_TIMEOUT_SECONDS = 10
_DOWNLOAD_TIMEOUT_MS = 300_000
_IS_FULLY_OPEN_SCRIPT = """(details) =>
  details.open && !details.getAnimations().length && details.scrollHeight <= details.offsetHeight"""
_IDLE_APP_SELECTOR = '[data-testid="stApp"][data-test-script-state="notRunning"]'
_MONITOR_SCRIPT = Path(__file__).with_name("script_run_monitor.js").read_text(encoding="utf-8")
# Streamlit sends a widget's new value from a React effect, through a zero-delay timer.
_FLUSH_EVENTS_SCRIPT = """async () => {
  await new Promise(requestAnimationFrame);
  await new Promise((resolve) => setTimeout(resolve));
  await new Promise((resolve) => setTimeout(resolve));
}"""


class AppServer:
    """An app server on loopback, which runs as a context manager.

    Args:
        command: Command that accepts Streamlit's options.
        port: A free port.
        env: Additional environment variables.
        cwd: Working directory of the server.
        is_listening: Tests whether a port is open. The default connects to it.

    Attributes:
        port: The port, which a restart keeps.
        url: Base URL, without a trailing slash.
    """

    def __init__(self, command, port, env=None, cwd=PROJECT_ROOT, is_listening=None):
        self.port = port
        self.url = f"http://localhost:{self.port}"
        self._command = [*command, f"--server.port={self.port}", "--server.headless=true"]
        self._env = os.environ | (env or {})
        self._cwd = cwd
        self._is_listening = is_listening or _accepts_connections
        self._process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception_info):
        self.stop()

    @property
    def pid(self):
        """The ID of the current process."""
        return self._process.pid

    def start(self):
        """Start a process, and wait until it accepts connections.

        Raises:
            RuntimeError: The server exited or did not open its port in time.
        """
        self._process = subprocess.Popen(
            self._command, cwd=self._cwd, env=self._env, stdout=subprocess.DEVNULL
        )
        deadline = time.monotonic() + _STARTUP_TIMEOUT_SECONDS
        while not self._is_listening(self.port):
            exit_code = self._process.poll()
            if exit_code is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"The server did not open port {self.port} ({exit_code=}).")
            time.sleep(_STARTUP_POLL_SECONDS)

    def stop(self):
        """Stop the process."""
        stop_process(self._process)

    def restart(self):
        """Replace the process. Use `expect_reconnection` to wait for an open page."""
        self.stop()
        self.start()


def build_streamlit_command(prelude, script=APP_SCRIPT_PATH):
    """Return a command that executes the Python source `prelude` and then serves `script`."""
    entry_point = "import runpy; runpy.run_module('streamlit', run_name='__main__')"
    return sys.executable, "-c", f"{prelude}\n{entry_point}", "run", script


def run_server(command=STREAMLIT_COMMAND, env=None, cwd=PROJECT_ROOT):
    """Return an `AppServer` on a free port, for use in a ``with`` statement."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    return AppServer(command, port, env, cwd)


def stop_process(process):
    """Terminate `process`, and kill it after a timeout. Killing first would orphan its workers."""
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_SHUTDOWN_TIMEOUT_SECONDS)
    process.kill()
    process.wait()


def launch_browser(playwright, *flags):
    """Launch headless Chromium without background networking, and with the extra `flags`."""
    return playwright.chromium.launch(
        executable_path=CHROMIUM_PATH, args=[*OFFLINE_CHROMIUM_FLAGS, *flags]
    )


def wait_for_script_idle(page):
    """Wait until the page has loaded and every rerun requested so far has finished.

    Call this after each navigation, because requests are counted from the first call in a
    document. A debounced widget or an upload sends its request later: use `expect_script_run`.
    """
    page.locator("h1").first.wait_for()
    _install_run_monitor(page)
    page.evaluate(_FLUSH_EVENTS_SCRIPT)
    _wait_for_completed_requests(page, _get_request_count(page))


@contextmanager
def expect_script_run(page):
    """Wait, after the block, until a page or fragment rerun requested within it has finished."""
    _install_run_monitor(page)
    initial_request_count = _get_request_count(page)
    yield
    _wait_for_completed_requests(page, initial_request_count + 1)
    wait_for_script_idle(page)


@contextmanager
def expect_reconnection(page):
    """Wait, after the block, until the page has connected again and has rerun."""
    _install_run_monitor(page)
    initial_socket_count = page.evaluate("scriptRunMonitor.socketCount")
    yield
    page.wait_for_function(
        "(count) => scriptRunMonitor.lastRequestSocketNumber > count", arg=initial_socket_count
    )
    wait_for_script_idle(page)


def reload_page(page):
    """Reload the page, and wait for its first run."""
    page.reload()
    wait_for_script_idle(page)


def locate_control(page, key):
    """Return the locator of the bound control `key`, whose widget key has a random suffix."""
    return page.locator(f'[class*="st-key-{key.replace(".", "-")}--"]:not([data-replaced])')


def wait_for_open_expander(details):
    """Wait until the expander whose ``details`` locator is given has finished opening.

    A control that is scrolled into view before that moves between a click's press and release.
    """
    details.page.wait_for_function(_IS_FULLY_OPEN_SCRIPT, arg=details.element_handle())


def select_language(page, label):
    """Click "English" or "中文" in the header, and wait for the rerun."""
    locate_control(page, "language").get_by_text(label).click()
    wait_for_script_idle(page)


def download_file(page, button):
    """Click the locator `button`, and return Playwright's `Download` of the file."""
    with page.expect_download(timeout=_DOWNLOAD_TIMEOUT_MS) as download:
        button.click()
    wait_for_script_idle(page)
    return download.value


def download_report(page):
    """Click a lab's report button, in either language, and return the path of the zip file."""
    button = page.locator('[class*="-report"] button[kind="primary"]:visible').first
    return download_file(page, button).path()


def _accepts_connections(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def _install_run_monitor(page):
    page.evaluate(_MONITOR_SCRIPT, STREAMLIT_PROTOCOL)


def _get_request_count(page):
    return page.evaluate("scriptRunMonitor.requestCount")


def _wait_for_completed_requests(page, request_count):
    page.wait_for_function(
        "(count) => scriptRunMonitor.completedRequestCount >= count", arg=request_count
    )
    page.evaluate(_FLUSH_EVENTS_SCRIPT)
    page.locator(_IDLE_APP_SELECTOR).wait_for()
