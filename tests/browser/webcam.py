"""A fake camera and real WebRTC, in a network namespace that has only a loopback interface.

The calling process stays outside the namespace, and controls the browser through a pipe::

    with (
        create_network_namespace() as namespace,
        namespace.run_server() as server,
        sync_playwright() as playwright,
    ):
        clip_path = namespace.write_clip(generate_oscillating_frames(sample_photo()))
        page = namespace.launch_chromium(playwright, clip_path).new_page(locale="en-GB")
        page.goto(f"{server.url}/Camera")
        frame = capture_frame(CameraPage(page).start_camera())
"""

import itertools
import shlex
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from tests.browser.harness import (
    APP_SCRIPT_PATH,
    CHROMIUM_PATH,
    OFFLINE_CHROMIUM_FLAGS,
    AppServer,
    build_streamlit_command,
)

CLIP_WIDTH = 640
CLIP_HEIGHT = 480
CLIP_FRAME_RATE = 30

_UNSHARE_COMMAND = ("unshare", "--map-root-user", "--net")
# aioice excludes loopback from its ICE candidates, and the namespace has no other interface.
_LOOPBACK_ICE_PRELUDE = (
    "import aioice.ice; aioice.ice.get_host_addresses = lambda use_ipv4, use_ipv6: ['127.0.0.1']"
)
_LOOPBACK_WEBRTC_FLAGS = (
    "--allow-loopback-in-peer-connection",
    "--disable-features=WebRtcHideLocalIpsWithMdns",
)
_FIRST_PORT = 8501
_TCP_LISTEN_STATE = "0A"


def check_namespace_support():
    """Return the reason why this machine cannot create a network namespace, or None if it can."""
    missing_programs = [name for name in ("unshare", "nsenter", "ip") if not shutil.which(name)]
    if missing_programs:
        return f"A network namespace needs Linux with {', '.join(missing_programs)} on PATH"
    result = subprocess.run(
        [*_UNSHARE_COMMAND, "ip", "link", "set", "lo", "up"], capture_output=True, text=True
    )
    if result.returncode:
        return f"Cannot create a network namespace: {result.stderr.strip()}"
    return None


@contextmanager
def create_network_namespace():
    """Yield a `NetworkNamespace`, which a shell keeps alive until its standard input is closed."""
    if reason := check_namespace_support():
        raise RuntimeError(reason)
    command = [*_UNSHARE_COMMAND, "sh", "-c", "ip link set lo up && echo up && read _"]
    with (
        tempfile.TemporaryDirectory() as directory,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell,
    ):
        if shell.stdout.readline() != b"up\n":
            raise RuntimeError("The loopback interface of the network namespace did not start.")
        yield NetworkNamespace(shell.pid, Path(directory))


class NetworkNamespace:
    """Runs servers and browsers in a network namespace.

    Args:
        pid: A process in the namespace.
        directory: A temporary directory for clips and wrapper scripts.

    Attributes:
        command_prefix: Arguments that make any command run in the namespace.
    """

    def __init__(self, pid, directory):
        self.command_prefix = (
            "nsenter",
            f"--target={pid}",
            "--user",
            "--net",
            "--preserve-credentials",
        )
        self._tcp_table_path = Path(f"/proc/{pid}/net/tcp")
        self._directory = directory
        self._ports = itertools.count(_FIRST_PORT)
        self._file_indices = itertools.count()

    @contextmanager
    def run_server(self, script=APP_SCRIPT_PATH, *, webrtc=True, env=None, prelude=""):
        """Run a Streamlit app for the duration of the block.

        Args:
            script: The app's entry point.
            webrtc: If False, the server has no ICE candidate, as on a laptop without a network.
            env: Additional environment variables.
            prelude: Python source to execute in the server process first.

        Yields:
            An `AppServer` that is reachable only from the namespace.
        """
        port = next(self._ports)
        if webrtc:
            prelude = f"{prelude}\n{_LOOPBACK_ICE_PRELUDE}"
        command = (*self.command_prefix, *build_streamlit_command(prelude, script))
        with AppServer(command, port, env, is_listening=self._is_listening) as server:
            yield server

    def wrap_executable(self, path):
        """Return a script that runs `path` in the namespace, for Playwright's `executable_path`."""
        wrapper_path = self._directory / f"wrapper-{next(self._file_indices)}"
        command = shlex.join([*self.command_prefix, str(path)])
        wrapper_path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        wrapper_path.chmod(0o700)
        return wrapper_path

    def launch_chromium(self, playwright, clip_path, *, allow_camera=True):
        """Launch Chromium with a fake camera.

        Args:
            playwright: The Playwright instance.
            clip_path: A file from `write_clip`, which the camera plays in a loop. With None there
                are three cameras that show test patterns.
            allow_camera: Whether the permission prompt is accepted or denied.

        Returns:
            The Playwright browser.
        """
        flags = [
            *OFFLINE_CHROMIUM_FLAGS,
            *_LOOPBACK_WEBRTC_FLAGS,
            "--use-fake-device-for-media-stream=device-count=3",
            "--use-fake-ui-for-media-stream" if allow_camera else "--deny-permission-prompts",
        ]
        if clip_path:
            flags.append(f"--use-file-for-fake-video-capture={clip_path}")
        wrapper_path = self.wrap_executable(CHROMIUM_PATH)
        return playwright.chromium.launch(executable_path=wrapper_path, args=flags)

    def write_clip(self, frames):
        """Write BGR frames as a Y4M file for Chromium's fake camera, and return its path."""
        path = self._directory / f"clip-{next(self._file_indices)}.y4m"
        header = f"YUV4MPEG2 W{CLIP_WIDTH} H{CLIP_HEIGHT} F{CLIP_FRAME_RATE}:1 Ip A1:1 C420jpeg\n"
        with path.open("wb") as file:
            file.write(header.encode())
            for frame in frames:
                resized_frame = cv2.resize(frame, (CLIP_WIDTH, CLIP_HEIGHT))
                yuv_frame = cv2.cvtColor(resized_frame, cv2.COLOR_BGR2YUV_I420)
                file.write(b"FRAME\n" + yuv_frame.tobytes())
        return path

    def _is_listening(self, port):
        """Read the namespace's TCP table, because this process cannot connect to the port."""
        listening_entry = f":{port:04X} 00000000:0000 {_TCP_LISTEN_STATE}"
        return listening_entry in self._tcp_table_path.read_text()


def generate_oscillating_frames(image, frame_count=60):
    """Yield one period of a small translation and rotation of `image`, like a seated person's."""
    size = (CLIP_WIDTH, CLIP_HEIGHT)
    centre = (CLIP_WIDTH / 2, CLIP_HEIGHT / 2)
    image = cv2.resize(image, size)
    for phase in np.linspace(0, 2 * np.pi, frame_count, endpoint=False):
        transform = cv2.getRotationMatrix2D(centre, angle=5 * np.sin(phase), scale=1)
        transform[:, 2] += (20 * np.sin(phase), 8 * np.cos(phase))
        yield cv2.warpAffine(image, transform, size, borderMode=cv2.BORDER_REFLECT)
