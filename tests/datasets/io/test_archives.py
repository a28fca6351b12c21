"""Unpacking archives: formats, member names, corruption and passwords."""

import gzip
import shutil
import subprocess
import tarfile
import zipfile
from functools import partial

import pytest
from numpy.testing import assert_array_equal

from prlib.datasets import load_faces
from prlib.datasets.io.load_log import LogTopic
from prlib.errors import CorruptFileError, InputError
from tests.support.file_builders import (
    build_7z,
    build_legacy_zip,
    build_rar,
    build_tar,
    build_tar_z,
    build_zip,
    make_face_images,
    make_image_files,
    write_files,
)
from tests.support.loader_checks import assert_complete_face_set, get_logged_names, requires_bsdtar

CHINESE_NAMES = ["张三", "李四", "王五", "郑伟"]  # The GBK bytes of the last are also valid UTF-8.
TRUNCATED_ZIP = build_zip(make_image_files("old/{number}.pgm"))[:30_000]


def build_nested_zip(files):
    return build_zip({"data/inner.tar.gz": build_tar(files, "gz")})


def build_tar_of_gzipped_files(files):
    return build_tar({f"{name}.gz": gzip.compress(data) for name, data in files.items()})


def build_gbk_zip_with_backslashes(files):
    return build_legacy_zip({name.replace("/", "\\"): data for name, data in files.items()}, "gbk")


BUILDERS_BY_FILE_NAME = {
    "a.zip": build_zip,
    "stored.ZIP": partial(build_zip, method=zipfile.ZIP_STORED),
    "bzip2.zip": partial(build_zip, method=zipfile.ZIP_BZIP2),
    "lzma.zip": partial(build_zip, method=zipfile.ZIP_LZMA),
    "zstandard.zip": partial(build_zip, method=zipfile.ZIP_ZSTANDARD),
    "a.tar": build_tar,
    "a.tar.gz": partial(build_tar, compression="gz"),
    "a.tar.bz2": partial(build_tar, compression="bz2"),
    "a.tar.xz": partial(build_tar, compression="xz"),
    "a.tar.Z": build_tar_z,
    "a.7z": build_7z,
    "a.rar": build_rar,
    "misnamed_zip.rar": build_zip,
    "nested.zip": build_nested_zip,
    "gzipped_members.tar": build_tar_of_gzipped_files,
}
FILE_NAMES = [
    pytest.param(name, marks=requires_bsdtar if name == "a.rar" else ())
    for name in BUILDERS_BY_FILE_NAME
]


@pytest.mark.parametrize("file_name", FILE_NAMES)
def test_archive_loads_in_natural_order_without_writing_files(file_name, tmp_path):
    reversed_files = dict(reversed(make_image_files("set/s{person}/{image}.pgm").items()))
    path = tmp_path / file_name
    path.write_bytes(BUILDERS_BY_FILE_NAME[file_name](reversed_files))

    assert_complete_face_set(load_faces(path))
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("file_name", FILE_NAMES)
def test_truncated_archive_is_rejected(file_name):
    data = BUILDERS_BY_FILE_NAME[file_name](make_image_files())
    with pytest.raises(InputError, match="truncated or corrupt"):
        load_faces({file_name: data[: len(data) * 2 // 3]})


def test_tar_truncated_between_members_is_rejected():
    data = build_tar(make_image_files(), format=tarfile.USTAR_FORMAT)
    member_bytes = (1 + 21) * tarfile.BLOCKSIZE  # A header and a 92×112 PGM.
    with pytest.raises(CorruptFileError, match="truncated or corrupt"):
        load_faces({"a.tar": data[: 9 * member_bytes]})


def test_corrupt_zip_member_is_skipped_and_logged():
    data = bytearray(build_zip(make_image_files(), zipfile.ZIP_STORED))
    data[5000] ^= 1  # A pixel of the first image.
    faces = load_faces({"a.zip": bytes(data)})
    assert_array_equal(faces.images, make_face_images()[1:])
    assert get_logged_names(faces, LogTopic.CORRUPT) == ["s1/1.pgm"]


def test_corrupt_nested_archive_is_skipped_and_logged():
    faces = load_faces({"a.zip": build_zip(make_image_files() | {"old.zip": TRUNCATED_ZIP})})
    assert_complete_face_set(faces)
    assert get_logged_names(faces, LogTopic.CORRUPT) == ["old.zip"]


def test_corrupt_nested_archive_is_an_error_if_there_is_no_other_data():
    with pytest.raises(CorruptFileError, match=r"old\.zip” is truncated"):
        load_faces({"a.zip": build_zip({"old.zip": TRUNCATED_ZIP})})


def test_archive_names_are_labels_if_each_person_has_an_archive():
    files = make_image_files()
    archives = {}
    for person in range(1, 5):
        members = {f"{image}.pgm": files[f"s{person}/{image}.pgm"] for image in (1, 2, 3)}
        archives[f"s{person}.zip"] = build_zip(members)
    assert_complete_face_set(load_faces(archives))


@pytest.mark.parametrize(
    "build_archive",
    [
        pytest.param(build_zip, id="zip"),
        pytest.param(partial(build_legacy_zip, encoding="gbk"), id="gbk_zip"),
        pytest.param(partial(build_legacy_zip, encoding="utf-8"), id="unflagged_utf8_zip"),
        pytest.param(build_gbk_zip_with_backslashes, id="gbk_zip_with_backslashes"),
        pytest.param(partial(build_tar, encoding="gbk", format=tarfile.GNU_FORMAT), id="gbk_tar"),
        pytest.param(build_7z, id="7z"),
    ],
)
def test_chinese_member_names_are_decoded(build_archive):
    files = make_image_files(
        lambda person, image, **_: f"人脸/{CHINESE_NAMES[person - 1]}/{image}.pgm"
    )
    assert_complete_face_set(load_faces({"a": build_archive(files)}), CHINESE_NAMES)


@pytest.mark.parametrize("build_archive", [build_zip, build_tar])
def test_parent_directory_in_member_names_writes_no_file(build_archive, tmp_path, monkeypatch):
    working_directory = tmp_path / "a" / "b"
    working_directory.mkdir(parents=True)
    monkeypatch.chdir(working_directory)
    data = build_archive(make_image_files("../s{person}/{image}.pgm"))

    assert_complete_face_set(load_faces({"a": data}))
    assert sorted(tmp_path.rglob("*")) == [working_directory.parent, working_directory]


@requires_bsdtar
def test_7z_with_an_entry_for_the_current_directory_loads(tmp_path):
    pytest.importorskip("py7zr")
    input_directory = write_files(tmp_path / "input", make_image_files())
    archive_path = tmp_path / "a.7z"
    program = shutil.which("bsdtar") or "tar"
    command = [program, "--format=7zip", "-cf", archive_path, "-C", input_directory, "."]
    subprocess.run(command, check=True)
    assert_complete_face_set(load_faces(archive_path))


@pytest.mark.parametrize("file_name", ["bzip2.zip", "lzma.zip", "zstandard.zip"])
def test_zip_compression_methods_need_no_bsdtar(file_name, monkeypatch):
    monkeypatch.setenv("PATH", "")
    data = BUILDERS_BY_FILE_NAME[file_name](make_image_files())
    assert_complete_face_set(load_faces({file_name: data}))


def test_encrypted_zip_is_rejected():
    data = bytearray(build_zip(make_image_files()))
    flags_offset = data.index(b"PK\x01\x02") + 8  # In the first central directory entry.
    data[flags_offset] |= 1
    with pytest.raises(InputError, match="password-protected"):
        load_faces({"a": bytes(data)})


def test_encrypted_7z_is_rejected():
    data = build_7z(make_image_files(), password="secret")
    with pytest.raises(InputError, match="password-protected"):
        load_faces({"a": data})
