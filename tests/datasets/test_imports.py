"""Decoders are imported only when a file needs them."""

import subprocess
import sys

import pytest

from prlib.datasets import load_faces
from prlib.errors import InputError
from tests.support.file_builders import MAT73_HEADER
from tests.support.paths import PROJECT_ROOT

LAZY_PACKAGES = {"scipy", "h5py", "pandas", "sklearn", "cv2", "py7zr", "openpyxl", "pillow_heif"}


def test_package_import_loads_no_decoder():
    code = "import sys, prlib.datasets; print(*sys.modules)"
    output = subprocess.check_output(
        [sys.executable, "-c", code], encoding="ascii", cwd=PROJECT_ROOT
    )
    assert LAZY_PACKAGES & set(output.split()) == set()


@pytest.mark.parametrize(
    ("package", "data"),
    [("py7zr", b"7z\xbc\xaf\x27\x1c" + bytes(100)), ("h5py", MAT73_HEADER + bytes(1000))],
    ids=["7z", "mat73"],
)
def test_missing_decoder_package_is_reported(package, data, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match=f"needs the package {package}.*no build for Python 3"):
        load_faces({"faces": data})
