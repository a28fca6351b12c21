"""Input that exceeds a limit is rejected before its memory is allocated."""

import gzip
import struct
import tarfile
import tomllib
import tracemalloc
import zipfile
import zlib

import numpy as np
import pytest

from prlib.datasets import limits, load_faces
from prlib.datasets.io.load_log import LogTopic
from prlib.errors import InputError, LimitExceededError
from tests.support.file_builders import (
    LABELS,
    build_7z,
    build_mat,
    build_mat73,
    build_npz,
    build_tar,
    build_tar_z,
    build_zip,
    encode_image,
    make_face_images,
    make_image_files,
)
from tests.support.loader_checks import get_logged_names
from tests.support.memory_limit import run_with_memory_limit
from tests.support.paths import PROJECT_ROOT

OVERSIZED_BYTES = 1_500_000_000
OVERSIZED_SIDE_PIXELS = 30_000
OVERSIZED_PGM = b"P5 30000 30000 255 "
MATLAB_MATRIX_TYPE = 14
MATLAB_COMPRESSED_TYPE = 15

# The decoders are imported first, so that they do not count towards the memory limit.
SUBPROCESS_SETUP_CODE = """
import openpyxl, scipy.io
from pathlib import Path
from prlib.datasets import load_faces, load_points, read_image

def load_image(path):
    return read_image(Path(path).read_bytes())
"""


def build_zip_with_declared_size(declared_bytes, actual_bytes=1000, method=zipfile.ZIP_DEFLATED):
    """Build a zip whose central directory states a false size for its only member."""
    data = bytearray(build_zip({"s1/1.pgm": bytes(actual_bytes)}, method))
    size_offset = data.index(b"PK\x01\x02") + 24
    struct.pack_into("<I", data, size_offset, declared_bytes)
    return bytes(data)


def build_gzipped_zeros(byte_count):
    """Repeat one gzip member, which is faster than compressing `byte_count` bytes."""
    member_bytes = 10**7
    return gzip.compress(bytes(member_bytes)) * (byte_count // member_bytes)


def build_oversized_tar_gz():
    entry = tarfile.TarInfo("a.pgm")
    entry.size = OVERSIZED_BYTES
    return gzip.compress(entry.tobuf()) + build_gzipped_zeros(OVERSIZED_BYTES)


def build_oversized_mat():
    header = build_mat()[:128]
    matrix = zlib.compress(struct.pack("<II", MATLAB_MATRIX_TYPE, OVERSIZED_BYTES) + bytes(10**6))
    return header + struct.pack("<II", MATLAB_COMPRESSED_TYPE, len(matrix)) + matrix


def build_oversized_png():
    """Overwrite the width and the height in the IHDR chunk, and then the chunk's checksum."""
    data = bytearray(encode_image(make_face_images()[0], "PNG"))
    struct.pack_into(">II", data, 16, OVERSIZED_SIDE_PIXELS, OVERSIZED_SIDE_PIXELS)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    return data


def build_oversized_jpeg():
    data = bytearray(encode_image(make_face_images()[0], "JPEG"))
    size_offset = data.index(b"\xff\xc0") + 5  # In the start-of-frame segment.
    struct.pack_into(">HH", data, size_offset, OVERSIZED_SIDE_PIXELS, OVERSIZED_SIDE_PIXELS)
    return data


def assert_rejected_within_memory_limit(loader_name, cases, directory, setup_code=""):
    """Load each file in a subprocess, and assert that it exceeds the expected limit.

    Args:
        loader_name: A function that `SUBPROCESS_SETUP_CODE` defines.
        cases: For each file name, the contents and the expected key in the table `files.limit`.
        directory: Where to write the files.
        setup_code: Further code to run before the memory limit is set.
    """
    expected_keys = {}
    for file_name, (data, limit_name) in cases.items():
        path = directory / file_name
        path.write_bytes(data)
        expected_keys[f"{loader_name}({str(path)!r})"] = f"files.limit.{limit_name}"
    assert run_with_memory_limit(SUBPROCESS_SETUP_CODE + setup_code, expected_keys) == expected_keys


@pytest.mark.slow
def test_oversized_face_files_are_rejected_within_memory_limit(tmp_path):
    oversized_zip = build_zip_with_declared_size(OVERSIZED_BYTES)
    empty_files = {str(index): b"" for index in range(50_001)}
    cases = {
        "a.zip": (oversized_zip, "unpacked_size"),
        "nested.zip": (build_zip({"a.zip": oversized_zip}), "unpacked_size"),
        "a.tar.gz": (build_oversized_tar_gz(), "unpacked_size"),
        "a.npy.gz": (build_gzipped_zeros(OVERSIZED_BYTES), "unpacked_size"),
        "many_files.zip": (build_zip(empty_files, zipfile.ZIP_STORED), "file_count"),
        "a.mat": (build_oversized_mat(), "unpacked_size"),
    }
    assert_rejected_within_memory_limit("load_faces", cases, tmp_path)


@pytest.mark.slow
def test_oversized_mat73_is_rejected_within_memory_limit(tmp_path):
    def add_unwritten_dataset(file):
        file.create_dataset("x", (10**5, 10**4), float, chunks=True)

    cases = {"a.mat": (build_mat73(add_datasets=add_unwritten_dataset), "unpacked_size")}
    assert_rejected_within_memory_limit("load_faces", cases, tmp_path, setup_code="import h5py")


@pytest.mark.slow
def test_oversized_images_are_rejected_within_memory_limit(tmp_path):
    cases = {
        "a.png": (build_oversized_png(), "image_size"),
        "a.jpg": (build_oversized_jpeg(), "image_size"),
        "a.pgm": (OVERSIZED_PGM, "image_size"),
    }
    assert_rejected_within_memory_limit("load_image", cases, tmp_path)


@pytest.mark.slow
def test_oversized_point_files_are_rejected_within_memory_limit(tmp_path):
    row = b"1,2,1\n"
    X = np.zeros((3_000_000, 2), np.uint8)
    cases = {
        "large.csv": (row * 4_000_000, "unpacked_size"),
        "many_points.csv": (row * 200_001, "point_count"),
        "ragged.csv": (row * 100_000 + b"1," * 100_000, "cell_count"),
        "a.csv.gz": (build_gzipped_zeros(OVERSIZED_BYTES // 3), "unpacked_size"),
        "a.mat": (build_mat(compress=True, x=X, y=np.ones(len(X), np.uint8)), "cell_count"),
    }
    assert_rejected_within_memory_limit("load_points", cases, tmp_path)


@pytest.mark.parametrize("build_archive", [build_7z, build_tar, build_tar_z])
def test_unpacked_size_limit_applies_to_the_sum_of_members(build_archive, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_MEGABYTES", 1)
    data = build_archive({"a": bytes(600_000), "b": bytes(600_000)})
    with pytest.raises(LimitExceededError, match="exceeds 1 MB"):
        load_faces({"a": data})


def test_zip_member_larger_than_declared_is_corrupt():
    with pytest.raises(InputError, match="Skipped as corrupt"):
        load_faces({"a.zip": build_zip_with_declared_size(10)})


@pytest.mark.parametrize(
    "method",
    [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD],
    ids=["deflate", "bzip2", "lzma", "zstandard"],
)
def test_zip_member_is_not_decompressed_beyond_its_declared_size(method):
    data = build_zip_with_declared_size(10, actual_bytes=30_000_000, method=method)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="Skipped as corrupt"):
            load_faces({"a.zip": data})
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 15_000_000  # The LZMA dictionary takes 8 MB.


@pytest.mark.parametrize(
    ("limit_name", "value"), [("MAX_FACE_COUNT", 11), ("MAX_FACE_SET_MEGAPIXELS", 0.1)]
)
def test_face_set_with_too_many_images_or_pixels_is_rejected(limit_name, value, monkeypatch):
    monkeypatch.setattr(limits, limit_name, value)
    for source in (make_image_files(), {"a.npz": build_npz(x=make_face_images(), y=LABELS)}):
        with pytest.raises(LimitExceededError, match="A face set can have at most"):
            load_faces(source)


def test_oversized_image_in_a_face_set_is_skipped_and_logged():
    faces = load_faces(make_image_files() | {"s1/4.pgm": OVERSIZED_PGM})
    assert len(faces.images) == 12
    assert get_logged_names(faces, LogTopic.TOO_LARGE) == ["s1/4.pgm"]


def test_server_accepts_uploads_of_the_documented_size():
    config = tomllib.loads((PROJECT_ROOT / ".streamlit/config.toml").read_text(encoding="utf-8"))
    assert config["server"]["maxUploadSize"] == 500
