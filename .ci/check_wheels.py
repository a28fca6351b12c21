"""Check that every direct and indirect dependency has a wheel on each supported platform."""

import os
import subprocess
import sys
import tomllib
from itertools import product
from pathlib import Path

PROJECT_ROOT = Path(__file__).resolve().parents[1]
PLATFORMS = ("x86_64-pc-windows-msvc", "aarch64-apple-darwin", "x86_64-manylinux_2_28")
PYTHON_VERSIONS = ("3.14", "3.15")
MIN_MACOS_VERSION = "14.0"


def main():
    """Resolve the app's and the tests' requirements with source distributions disabled."""
    project = tomllib.loads((PROJECT_ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    test_requirements = project["project"]["optional-dependencies"]["test"]
    for platform, python_version in product(PLATFORMS, PYTHON_VERSIONS):
        command = [sys.executable, "-m", "uv", "pip", "compile", "requirements.txt", "-"]
        options = [f"--python-platform={platform}", f"--python-version={python_version}"]
        resolution = subprocess.check_output(
            [*command, *options, "--no-build", "--system-certs", "--no-header", "--no-annotate"],
            input="\n".join(test_requirements),
            encoding="utf-8",
            cwd=PROJECT_ROOT,
            env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": MIN_MACOS_VERSION},
        )
        package_count = len(resolution.splitlines())
        print(f"All {package_count} packages have wheels for {platform}, Python {python_version}")


if __name__ == "__main__":
    main()
