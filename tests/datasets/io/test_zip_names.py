"""Zip member names without the UTF-8 flag."""

import io
import struct
import zipfile
import zlib

from prlib.datasets.io.archives import unpack_archive
from prlib.datasets.limits import SizeBudget
from tests.support.file_builders import build_legacy_zip

UNICODE_PATH_FIELD_ID = 0x7075


def get_member_names(data):
    return [name for name, _ in unpack_archive("a.zip", data, SizeBudget())]


def test_unicode_path_field_is_not_decoded_again():
    legacy_name = "???/1.pgm"
    name = "김철수/1.pgm"
    body = struct.pack("<BI", 1, zlib.crc32(legacy_name.encode())) + name.encode()
    entry = zipfile.ZipInfo(legacy_name)
    entry.extra = struct.pack("<HH", UNICODE_PATH_FIELD_ID, len(body)) + body
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(entry, b"data")
    assert get_member_names(file.getvalue()) == [name]


def test_gbk_name_that_is_also_valid_utf8_follows_the_other_names():
    files = {"郑伟/1.pgm": b"first", "张三/1.pgm": b"second"}
    assert get_member_names(build_legacy_zip(files, "gbk")) == list(files)
