"""Start prlib through run.py, a wheel and a git URL, and get a report from each lab.

Usage: check_installation.py PYTHON REPOSITORY, where PYTHON is the interpreter that a user has.
"""

import os
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

PROJECT_ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(PROJECT_ROOT))

from tests.browser.harness import (  # noqa: E402
    download_report,
    launch_browser,
    run_server,
    wait_for_script_idle,
)

PAGE_TIMEOUT_MS = 120_000
SEVEN_ZIP_SIGNATURE = b"7z\xbc\xaf\x27\x1c"


def check_wheel_contents(wheel_path):
    """Check that the wheel installs one typed top-level package."""
    names = zipfile.ZipFile(wheel_path).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"prlib"}
    assert "prlib/py.typed" in names


def check_app(command, working_directory):
    """Check that the app that `command` starts has its theme and exports each lab's report."""
    config = tomllib.loads((PROJECT_ROOT / ".streamlit/config.toml").read_text(encoding="utf-8"))
    background_rgb = bytes.fromhex(config["theme"]["light"]["backgroundColor"].removeprefix("#"))
    expected_background = "rgb({}, {}, {})".format(*background_rgb)
    with (
        run_server(command, env={"PIP_NO_INDEX": "1"}, cwd=working_directory) as server,
        sync_playwright() as playwright,
    ):
        page = launch_browser(playwright).new_page(locale="zh-CN")
        page.set_default_timeout(PAGE_TIMEOUT_MS)
        for lab_path in ("Faces", "Camera", "Linear"):
            page.goto(f"{server.url}/{lab_path}")
            wait_for_script_idle(page)
            app = page.get_by_test_id("stApp")
            expect(app).to_have_css("background-color", expected_background)
            assert "report.docx" in zipfile.ZipFile(download_report(page)).namelist()
            expect(page.get_by_test_id("stException")).to_have_count(0)


def check_command_line(command, working_directory):
    """Check that `command` writes a Chinese report, with its output in GBK."""
    output_directory = Path(tempfile.mkdtemp(prefix="报告 输出", dir=working_directory))
    experiment_path = PROJECT_ROOT / "tests/report/saved/linear-1.json"
    output = subprocess.check_output(
        [*command, "run", experiment_path, "--language=zh", "--out", output_directory],
        cwd=working_directory,
        env=os.environ | {"PYTHONIOENCODING": "gbk"},
        encoding="gbk",
    )
    assert str(output_directory) in output
    assert "感知器" in (output_directory / "report.html").read_text(encoding="utf-8")


def check_optional_reader(python, command, working_directory):
    """Check that a truncated 7z is reported as such, or else that the missing reader is named."""
    archive_path = working_directory / "人脸.7z"
    archive_path.write_bytes(SEVEN_ZIP_SIGNATURE)
    has_reader = not subprocess.run([python, "-c", "import py7zr"], capture_output=True).returncode
    result = subprocess.run(
        [*command, "compare", archive_path, "--out", working_directory],
        env=os.environ | {"PYTHONIOENCODING": "gbk"},
        capture_output=True,
        encoding="gbk",
    )
    assert result.returncode == 1
    assert ("no build for Python" in result.stderr) != has_reader, result.stderr


def main(user_python, repository):
    """Run every check, from a working directory outside the project."""
    with tempfile.TemporaryDirectory(prefix="安装 目录") as temporary_directory:
        directory = Path(temporary_directory)
        launcher_command = [user_python, PROJECT_ROOT / "run.py"]
        check_app(launcher_command, directory)
        check_command_line(launcher_command, directory)
        print("run.py opens the app and writes reports")

        subprocess.run([user_python, "-m", "venv", directory / "环境"], check=True)
        python = directory / "环境/bin/python"
        prlib_command = [python.with_name("prlib")]
        pip_command = [python, "-m", "pip", "--quiet"]
        wheel_options = ["--no-deps", "--wheel-dir", directory]
        subprocess.run([*pip_command, "wheel", *wheel_options, PROJECT_ROOT], check=True)
        (wheel_path,) = directory.glob("*.whl")
        check_wheel_contents(wheel_path)
        for source in (wheel_path, f"git+{Path(repository).as_uri()}"):
            subprocess.run([*pip_command, "install", "--no-compile", source], check=True)
            check_app(prlib_command, directory)
            check_command_line(prlib_command, directory)
            check_optional_reader(python, prlib_command, directory)
            subprocess.run([*pip_command, "uninstall", "--yes", "prlib"], check=True)
            print(f"prlib runs when installed from {source}")


if __name__ == "__main__":
    main(*sys.argv[1:])
