"""Unpack the archives that Python's libraries cannot, by piping them through bsdtar."""

import os
import shutil
import subprocess
import sys
import tarfile
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from threading import Thread
from typing import IO

from prlib.datasets.io.tar import Members, read_tar_stream
from prlib.datasets.limits import SizeBudget
from prlib.errors import InputError

_VERSION_TIMEOUT_SECONDS = 10
# Copy the entries of the archive on stdin to a tar on stdout.
_CONVERT_TO_TAR_ARGUMENTS = ("-c", "-f", "-", "--format=pax", "@-")


def unpack_with_bsdtar(name: str, data: bytes, budget: SizeBudget) -> Members:
    """Convert an archive to a tar stream and read that. Nothing is written to disk.

    Args:
        name: The archive's file name, for error messages.
        data: The archive's contents.
        budget: Charged for each member before it is read.

    Yields:
        Each member's name and contents.

    Raises:
        LimitExceededError: If the members exceed `budget`.
        InputError: If bsdtar is not installed, or fails. A failure does not imply corruption,
            because the installed version may not support the format.
    """
    program = _find_bsdtar()
    if program is None:
        raise InputError("files.error.missing_bsdtar", name=name)
    utf8_locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
    with subprocess.Popen(
        [program, *_CONVERT_TO_TAR_ARGUMENTS],
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,
        env=os.environ | {"LC_ALL": utf8_locale},
    ) as process:
        assert process.stdout is not None
        writer = Thread(target=_write_and_close, args=(process.stdin, data))
        writer.start()
        try:
            yield from read_tar_stream(process.stdout, budget)
            if process.wait() != 0:
                raise tarfile.ReadError
        except tarfile.ReadError as error:
            raise InputError("files.error.bsdtar_failed", name=name) from error
        finally:
            process.kill()
            writer.join()


def _find_bsdtar() -> str | None:
    """Return the path of libarchive's tar, or None if it is not installed.

    Windows and macOS install it as ``tar``, but GNU tar, which cannot read rar, may come first on
    PATH (as in Git Bash). Every candidate is therefore identified by its version string.
    """
    directories = os.get_exec_path()
    if system_root := os.environ.get("SYSTEMROOT"):
        directories.append(str(Path(system_root, "System32")))
    if sys.platform == "darwin":
        directories.append("/usr/bin")
    for program_name in ("bsdtar", "tar"):
        for directory in directories:
            program = shutil.which(program_name, path=directory)
            if program and _is_bsdtar(program):
                return program
    return None


def _is_bsdtar(program: str) -> bool:
    try:
        version = subprocess.check_output(
            [program, "--version"], stdin=DEVNULL, stderr=DEVNULL, timeout=_VERSION_TIMEOUT_SECONDS
        )
    except OSError, subprocess.SubprocessError:
        return False
    return version.startswith(b"bsdtar")


def _write_and_close(pipe: IO[bytes], data: bytes) -> None:
    # The pipe breaks if bsdtar exits early, which the reading thread reports.
    with suppress(OSError), pipe:
        pipe.write(data)
