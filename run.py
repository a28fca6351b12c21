"""Start prlib: ``python run.py`` opens the app, and ``python run.py test`` runs the tests.

The first run installs the dependencies into .venv, on the Python version in .python-version.
Later runs need no network. Further arguments go to the ``prlib`` command or to pytest.

This file uses only the standard library and runs on Python 3.9 or newer.
"""

from __future__ import annotations

import hashlib
import locale
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV_DIRECTORY = ROOT / ".venv"
MIN_VERSION = (3, 14)
UV_TIMEOUT_SECONDS = 300

# Each message in English and in Chinese. prlib.locales can't be imported before installation.
MESSAGES = {
    "searching": ("Looking for Python {version}...", "正在查找 Python {version}……"),
    "fallback": (
        "Python {version} is not available, so prlib runs on Python {current}, without the 7z and"
        " MATLAB 7.3 readers. To get them, install Python {version} and delete .venv.",
        "无法获得 Python {version}，prlib 改用 Python {current} 运行，不能读取 7z 和 MATLAB 7.3"
        " 文件。如需读取，请安装 Python {version} 并删除 .venv。",
    ),
    "old_python": (
        "prlib needs Python {version}, which could not be found or downloaded. This is Python"
        " {current}. Install Python {version}, or set UV_PYTHON_INSTALL_MIRROR.",
        "prlib 需要 Python {version}，但既没有找到，也无法下载。当前是 Python {current}。"
        "请安装 Python {version}，或设置 UV_PYTHON_INSTALL_MIRROR。",
    ),
    "disk_full": (
        "The disk is full. The installation needs about 2 GB.",
        "磁盘已满。安装约需 2 GB 空间。",
    ),
    "permission": (
        "A file or directory can't be written: {detail}",
        "无法写入文件或目录：{detail}",
    ),
    "long_path": (
        "A path is too long for Windows. Move prlib to a shorter one, such as C:\\prlib.",
        "路径超出了 Windows 的长度限制。请把 prlib 移到较短的路径，如 C:\\prlib。",
    ),
    "no_venv": (
        "This Python can't create virtual environments. Install its python3-venv package.",
        "这个 Python 无法创建虚拟环境。请安装对应的 python3-venv 软件包。",
    ),
    "certificate": (
        "The package index's TLS certificate was rejected. Check the clock, or set PIP_CERT.",
        "软件源的 TLS 证书未通过验证。请检查系统时间，或设置 PIP_CERT。",
    ),
    "network": (
        "The package index can't be reached or refuses requests. Check the network, or set"
        " PIP_INDEX_URL to a nearby mirror, and run this again. Finished downloads are reused.",
        "软件源无法连接或拒绝访问。请检查网络，或把 PIP_INDEX_URL 设为就近的镜像，然后重新运行。"
        "已下载的文件不会重复下载。",
    ),
    "no_wheel": (
        "The package index has no wheel of {detail} for this Python and platform. If you use a"
        " mirror, check its address and that it is up to date. macOS must be 14 or newer.",
        "软件源中没有适用于当前 Python 和平台的 {detail} 预编译包。"
        "如果使用了镜像，请确认其地址正确且已同步。macOS 须为 14 或更新版本。",
    ),
    "intel_mac": (
        "Numba has no wheels for Intel Macs. On Apple silicon, use an arm64 build of Python.",
        "Numba 没有适用于 Intel Mac 的预编译包。在 Apple 芯片上请使用 arm64 版 Python。",
    ),
    "unknown": (
        "The installation failed. The output above names the cause.",
        "安装失败，原因见上方输出。",
    ),
}
# What pip and venv print for each cause. The first match counts: when the index is unreachable,
# pip also reports that no distribution matches. A group is the message's detail.
FAILURE_PATTERNS = {
    "disk_full": r"\[Errno (?:28|122)\]|\[WinError 112\]",
    "long_path": r"\[WinError 206\]|Long Path support",
    "permission": r"(?:Error|ERROR).*\[(?:Errno (?:13|30)|WinError (?:5|32))\] (.*)",
    "no_venv": r"ensurepip is not",
    "certificate": r"CERTIFICATE_VERIFY_FAILED|SSLCertVerificationError",
    "network": (
        r"Could not fetch URL http\S+ (?!404)|Max retries exceeded|ReadTimeoutError: "
        r"|incomplete-download|HTTP error (?!404)"
    ),
    "no_wheel": r"No matching distribution found for (\S+)",
}


class LaunchError(Exception):
    """The environment can't be prepared. The message names the cause."""


def format_message(key: str, **values: str) -> str:
    """Fill in `MESSAGES[key]` in the system's language."""
    english, chinese = MESSAGES[key]
    is_chinese = (locale.getlocale()[0] or "").startswith(("zh", "Chinese"))
    return (chinese if is_chinese else english).format(**values)


def diagnose_failure(output: str) -> str:
    """Return the message for the cause that the `output` of pip or venv shows."""
    for key, pattern in FAILURE_PATTERNS.items():
        match = re.search(pattern, output)
        if match:
            if key == "no_wheel" and sys.platform == "darwin" and os.uname().machine == "x86_64":
                return format_message("intel_mac")
            return format_message(key, detail="".join(match.groups()).strip())
    return format_message("unknown")


def read_output(command: list[str], timeout_seconds: float = 60) -> str | None:
    """Return the standard output of `command`, or None if it is missing, fails or times out."""
    try:
        output = subprocess.check_output(
            command, cwd=ROOT, stderr=subprocess.DEVNULL, timeout=timeout_seconds
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(output).strip()


def create_venv(python: list[str], directory: Path) -> None:
    """Create an empty environment in `directory` with the interpreter that `python` starts.

    Raises:
        LaunchError: The environment can't be created.
    """
    result = subprocess.run(
        [*python, "-m", "venv", "--clear", str(directory)],
        cwd=ROOT,
        env=os.environ | {"PYTHONIOENCODING": "utf-8"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if result.returncode:
        print(result.stdout, file=sys.stderr)
        raise LaunchError(diagnose_failure(result.stdout))


def get_python_version(python: list[str]) -> str | None:
    """Return the version, such as "3.14", of the interpreter that `python` starts, or None."""
    return read_output([*python, "-c", "import sys; print('%d.%d' % sys.version_info[:2])"])


def get_venv_python(directory: Path) -> list[str]:
    """Return the command that starts the interpreter of the environment in `directory`."""
    return [str(directory / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))]


def install_wheels(python: list[str], requirements: list[str]) -> None:
    """Install with pip, which follows the user's mirror, proxy and certificate settings.

    Raises:
        LaunchError: pip failed.
    """
    environment = dict(os.environ)
    uv_index_url = environment.get("UV_DEFAULT_INDEX") or environment.get("UV_INDEX_URL")
    if uv_index_url:
        environment.setdefault("PIP_INDEX_URL", uv_index_url)
    options = ["--only-binary=:all:", "--no-compile", "--disable-pip-version-check"]
    with tempfile.TemporaryDirectory() as directory:
        # Only the log tells an index that can't be reached from one that lacks the package.
        log_path = Path(directory, "pip.log")
        log_path.touch()
        command = [*python, "-m", "pip", "install", *options, f"--log={log_path}", *requirements]
        # Standard output is kept for the results of a prlib command.
        if subprocess.call(command, cwd=ROOT, env=environment, stdout=sys.stderr):
            log = log_path.read_text(encoding="utf-8", errors="replace")
            raise LaunchError(diagnose_failure(log))


def obtain_python(version: str) -> list[str] | None:
    """Find Python `version`, or download it with uv. Return its command, or None."""
    for python in ([sys.executable], [f"python{version}"], ["py", f"-{version}"]):
        if get_python_version(python) == version:
            return python
    print(format_message("searching", version=version), file=sys.stderr)
    with tempfile.TemporaryDirectory() as directory:
        try:
            uv = ["uv"] if shutil.which("uv") else install_uv(Path(directory))
            find_command = [*uv, "python", "find", "--system", "--no-project", version]
            path = read_output(find_command)
            if not path:
                install_command = [*uv, "python", "install", "--no-bin", "--no-registry", version]
                subprocess.run(install_command, cwd=ROOT, timeout=UV_TIMEOUT_SECONDS)
                path = read_output(find_command)
        except (LaunchError, subprocess.TimeoutExpired) as error:
            print(error, file=sys.stderr)
            return None
    return [path] if path else None


def install_uv(directory: Path) -> list[str]:
    """Install uv into a new environment in `directory`, and return its command."""
    create_venv([sys.executable], directory)
    python = get_venv_python(directory)
    install_wheels(python, ["uv"])
    return [str(Path(python[0]).with_name("uv"))]


def prepare_venv() -> None:
    """Create .venv on the version in .python-version, or else on the running interpreter.

    Raises:
        LaunchError: Neither is usable, or the environment can't be created.
    """
    version = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
    venv_python = get_venv_python(VENV_DIRECTORY)
    has_pip = read_output([*venv_python, "-m", "pip", "--version"]) is not None
    venv_version = get_python_version(venv_python) if has_pip else None
    if venv_version == version:
        return
    python = obtain_python(version)
    if python is None:
        current_version = f"{sys.version_info.major}.{sys.version_info.minor}"
        if sys.version_info < MIN_VERSION:
            raise LaunchError(
                format_message("old_python", version=version, current=current_version)
            )
        print(format_message("fallback", version=version, current=current_version), file=sys.stderr)
        if venv_version == current_version:
            return
        python = [sys.executable]
    create_venv(python, VENV_DIRECTORY)


def install_dependencies(for_tests: bool) -> None:
    """Bring .venv up to date. This uses no network if the requirements are unchanged."""
    paths = [ROOT / name for name in (".python-version", "requirements.txt", "pyproject.toml")]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]
    app_stamp = VENV_DIRECTORY / f"installed-{digest}"
    stamp = app_stamp.with_suffix(".test") if for_tests else app_stamp
    python = get_venv_python(VENV_DIRECTORY)
    if stamp.exists() and get_python_version(python):
        return
    prepare_venv()
    install_wheels(python, ["-e", ".[test]"] if for_tests else ["-r", "requirements.txt"])
    app_stamp.touch()
    stamp.touch()


def main() -> int:
    """Install what is missing, then run the command. Return its exit code."""
    arguments = sys.argv[1:]
    is_test_run = arguments[:1] == ["test"]
    install_dependencies(for_tests=is_test_run)
    module_arguments = ["pytest", *arguments[1:]] if is_test_run else ["prlib", *arguments]
    command = [*get_venv_python(VENV_DIRECTORY), "-m", *module_arguments]
    if is_test_run:
        os.chdir(ROOT)
    import_paths = [str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
    os.environ["PYTHONPATH"] = os.pathsep.join(import_paths)
    if os.name == "posix":  # The command replaces this process, so that signals reach it.
        os.execv(command[0], command)
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except LaunchError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
