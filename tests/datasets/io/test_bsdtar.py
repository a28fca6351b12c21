"""Finding bsdtar, which unpacks rar archives."""

import shutil
import sys

import pytest

from prlib.datasets import load_faces
from prlib.errors import InputError
from tests.support.file_builders import build_rar, make_image_files, write_files
from tests.support.loader_checks import assert_complete_face_set, requires_bsdtar

RAR_SOURCE = {"a.rar": build_rar(make_image_files())}


@pytest.fixture
def gnu_tar_directory(tmp_path):
    """A directory whose `tar` and `bsdtar` identify themselves as GNU tar."""
    if sys.platform != "linux":
        pytest.skip("Other systems have a bsdtar outside PATH")
    directory = tmp_path / "git"
    for name in ("tar", "bsdtar"):
        write_files(directory, {name: b"#!/bin/sh\necho 'tar (GNU tar) 1.35'\n"})
        (directory / name).chmod(0o755)
    return directory


@requires_bsdtar
@pytest.mark.parametrize("is_on_path", [True, False])
def test_bsdtar_is_found_after_gnu_tar(is_on_path, gnu_tar_directory, tmp_path, monkeypatch):
    system_directory = tmp_path / "Windows" / "System32"
    system_directory.mkdir(parents=True)
    (system_directory / "tar").symlink_to(shutil.which("bsdtar"))
    if is_on_path:
        monkeypatch.setenv("PATH", f"{gnu_tar_directory}:{system_directory}")
    else:
        monkeypatch.setenv("PATH", str(gnu_tar_directory))
        monkeypatch.setenv("SYSTEMROOT", str(system_directory.parent))
    assert_complete_face_set(load_faces(RAR_SOURCE))


def test_missing_bsdtar_is_reported(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    with pytest.raises(InputError, match="needs the program bsdtar"):
        load_faces(RAR_SOURCE)


def test_gnu_tar_alone_is_reported_as_missing_bsdtar(gnu_tar_directory, monkeypatch):
    monkeypatch.setenv("PATH", str(gnu_tar_directory))
    with pytest.raises(InputError, match="needs the program bsdtar"):
        load_faces(RAR_SOURCE)
