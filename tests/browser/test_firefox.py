"""A smoke test of each lab in Firefox, inside an isolated network namespace."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.browser.harness import PROJECT_ROOT
from tests.browser.webcam import check_namespace_support, create_network_namespace

FIREFOX_PATH = (
    os.environ.get("PRLIB_FIREFOX") or shutil.which("firefox") or shutil.which("firefox-esr")
)
SCENARIO_PATH = Path(__file__).with_name("firefox_scenarios.js")
SCENARIO_TIMEOUT_SECONDS = 600
# Firefox gathers no WebRTC candidate on loopback, so the namespace gets a virtual interface with a
# default route. Both of its ends stay inside the namespace.
INTERFACE_COMMANDS = b"""
link add first type veth peer name second
address add 192.0.2.1/24 dev first
link set first up
link set second up
route add default dev first
"""


@pytest.fixture(scope="module")
def namespace():
    if not FIREFOX_PATH:
        pytest.skip("Firefox is not on PATH, and PRLIB_FIREFOX is not set")
    if not (PROJECT_ROOT / "node_modules/puppeteer-core").is_dir():
        pytest.skip("Puppeteer is not installed: run npm install")
    if skip_reason := check_namespace_support():
        pytest.skip(skip_reason)
    with create_network_namespace() as namespace:
        command = [*namespace.command_prefix, "ip", "-batch", "-"]
        subprocess.run(command, input=INTERFACE_COMMANDS, check=True)
        yield namespace


@pytest.fixture(scope="module")
def server_url(namespace):
    with namespace.run_server(webrtc=False) as server:  # No patch: aioice finds the interface.
        yield server.url


@pytest.mark.parametrize("lab", ["Linear", "Camera", "Faces"])
def test_lab_works_and_exports_its_report(namespace, server_url, lab, tmp_path):
    command = ["node", SCENARIO_PATH, FIREFOX_PATH, server_url, lab, tmp_path]
    result = subprocess.run(
        [*namespace.command_prefix, *command],
        env=os.environ | {"LC_ALL": "C.UTF-8"},  # Firefox encodes paths in the locale's encoding.
        capture_output=True,
        timeout=SCENARIO_TIMEOUT_SECONDS,
    )
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    (report_path,) = tmp_path.glob("*.zip")
    assert "report.docx" in zipfile.ZipFile(report_path).namelist()
