"""run.py, on a stand-in project and a package index on loopback."""

import io
import os
import shutil
import socket
import subprocess
import sys
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

import run

CURRENT_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
UNAVAILABLE_VERSION = "3.99"
MAIN_MODULE = "import sys, example; print(example.NAME, *sys.argv[1:]); sys.exit(3)"


def build_wheel():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as wheel:
        wheel.writestr("example.py", "NAME = 'example'")
        metadata = "Metadata-Version: 2.1\nName: example\nVersion: 1.0\n"
        wheel.writestr("example-1.0.dist-info/METADATA", metadata)
        wheel.writestr("example-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("example-1.0.dist-info/RECORD", "")
    return buffer.getvalue()


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def run_launcher(project, *arguments, **variables):
    """Run the launcher with no pip or uv settings but `variables`, and with nothing on PATH."""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "UV_"))
    }
    environment |= {"PIP_CONFIG_FILE": os.devnull, "PIP_RETRIES": "0", "PIP_NO_CACHE_DIR": "1"}
    environment |= {"PATH": "", "PYTHONPATH": "", "no_proxy": "127.0.0.1"}
    environment |= {"LC_ALL": "C.UTF-8", "PYTHONIOENCODING": "gbk"}
    return subprocess.run(
        [sys.executable, project / "run.py", *arguments],
        cwd=project.parent,
        env=environment | variables,
        capture_output=True,
        encoding="gbk",
    )


@pytest.fixture(scope="module")
def index_url(tmp_path_factory):
    directory = tmp_path_factory.mktemp("index")
    files = {"example/example-1.0-py3-none-any.whl": build_wheel(), "sdist/sdist-1.0.tar.gz": b""}
    write_files(directory, files)
    handler = partial(SimpleHTTPRequestHandler, directory=directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def unreachable_url():
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unlistening_socket.getsockname()[1]}"


@pytest.fixture
def project(tmp_path):
    directory = tmp_path / "模式识别 实验"
    files = {
        ".python-version": CURRENT_VERSION,
        "requirements.txt": "example",
        "pyproject.toml": "",
        "prlib/__init__.py": "",
        "prlib/__main__.py": MAIN_MODULE,
    }
    write_files(directory, files)
    shutil.copy(run.__file__, directory)
    return directory


@pytest.mark.slow
@pytest.mark.parametrize("variable", ["PIP_INDEX_URL", "UV_DEFAULT_INDEX"])
def test_installs_from_a_mirror_then_works_offline(project, variable, index_url, unreachable_url):
    for url in (index_url, unreachable_url):
        result = run_launcher(project, "--out", "输出 目录", **{variable: url})
        assert (result.stdout, result.returncode) == ("example --out 输出 目录\n", 3), result.stderr
    assert result.stderr == ""


@pytest.mark.slow
def test_falls_back_to_the_starting_interpreter(project, index_url):
    write_files(project, {".python-version": UNAVAILABLE_VERSION})
    result = run_launcher(project, PIP_INDEX_URL=index_url)
    assert result.stdout == "example\n"
    assert f"so prlib runs on Python {CURRENT_VERSION}" in result.stderr


@pytest.mark.slow
def test_unreachable_index_is_named_and_installation_resumes(project, index_url, unreachable_url):
    result = run_launcher(project, PIP_INDEX_URL=unreachable_url)
    assert result.returncode == 1
    assert "can't be reached" in result.stderr.splitlines()[-1]
    assert run_launcher(project, PIP_INDEX_URL=index_url).stdout == "example\n"


@pytest.mark.slow
def test_source_distribution_is_never_built(project, index_url):
    write_files(project, {"requirements.txt": "sdist"})
    result = run_launcher(project, PIP_INDEX_URL=index_url)
    assert result.returncode == 1
    assert "has no wheel of sdist" in result.stderr.splitlines()[-1]


@pytest.mark.skipif(os.name != "posix", reason="The stand-in programs are shell scripts")
@pytest.mark.parametrize("program", [f"python{UNAVAILABLE_VERSION}", "uv"])
def test_finds_or_downloads_the_pinned_version(program, tmp_path, monkeypatch):
    marker = tmp_path / "installed"
    scripts = {
        f"python{UNAVAILABLE_VERSION}": f"echo {UNAVAILABLE_VERSION}",
        "uv": f'if [ $2 = install ]; then : >"{marker}"; else [ -f "{marker}" ] && echo new; fi',
    }
    write_files(tmp_path, {program: f"#!/bin/sh\n{scripts[program]}\n"})
    Path(tmp_path, program).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert run.obtain_python(UNAVAILABLE_VERSION) == ["new" if program == "uv" else program]


@pytest.mark.parametrize(
    ("output", "expected_key"),
    [
        ("ERROR: Could not install packages due to an OSError: [Errno 28] No space", "disk_full"),
        ("Error: [Errno 13] Permission denied: 'x'", "permission"),
        ("The virtual environment was not created because ensurepip is not\navailable", "no_venv"),
        ("HINT: This system does not have Windows Long Path support enabled.", "long_path"),
        ("Retrying (Retry(total=0)) after SSLCertVerificationError", "certificate"),
        ("Retrying (Retry(total=4))\nERROR: No matching distribution found for x", "no_wheel"),
        ("Could not fetch URL http://a/x/: 403 Client Error\nNo matching distribution", "network"),
        ("ERROR: ResolutionImpossible", "unknown"),
    ],
)
@pytest.mark.parametrize(("locale_name", "language_index"), [("en_GB", 0), ("Chinese_China", 1)])
def test_failure_diagnosis(output, expected_key, locale_name, language_index, monkeypatch):
    monkeypatch.setattr(run.locale, "getlocale", lambda: (locale_name, None))
    expected_prefix = run.MESSAGES[expected_key][language_index].partition("{")[0]
    assert run.diagnose_failure(output).startswith(expected_prefix)
