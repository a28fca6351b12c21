import base64
import hashlib
import json
import pickle
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prlib.errors import InputError
from prlib.vision import Gallery
from prlib.vision.gallery.serialization import (
    MAX_CHIPS_PER_PERSON,
    MAX_FILE_BYTES,
    MAX_PEOPLE,
    decode_gallery,
    encode_gallery,
)

# Generated faces, saved in version 1 of the format. This fixture must never be regenerated.
VERSION_1_FILE = (Path(__file__).parents[1] / "gallery_v1.json").read_bytes()
BLACK_CHIP = bytes(96 * 96)


def build_gallery_file(entries, **overrides):
    """Encode (name, chips) pairs as docs/gallery.md specifies, independently of prlib."""
    checksum = zlib.crc32(b"".join(name.encode() + b"".join(chips) for name, chips in entries))
    people = [
        {"name": name, "chips": [base64.b64encode(chip).decode() for chip in chips]}
        for name, chips in entries
    ]
    fields = {"format": "prlib-gallery", "version": 1, "crc32": checksum, "people": people}
    return json.dumps(fields | overrides).encode()


def list_entries(gallery):
    return [(person.name, [chip.tobytes() for chip in person.chips]) for person in gallery.people]


def test_version_1_file_loads_and_identifies_its_people():
    gallery = Gallery.from_bytes(VERSION_1_FILE)
    digests = {
        person.name: hashlib.sha256(person.chips.tobytes()).hexdigest()[:12]
        for person in gallery.people
    }
    assert digests == {
        "Person A": "cd30ef8f98ec",
        "示例乙": "cc56c3fe3e96",
        "مثال ج": "deef84502cb9",
    }
    for person in gallery.people:
        dim_image = person.thumbnail // 2
        assert gallery.match(dim_image, [[18, 14, 66, 66]])[0].name == person.name


def test_saved_file_matches_documented_format():
    gallery = Gallery.from_bytes(VERSION_1_FILE)
    expected_file = build_gallery_file(list_entries(gallery))
    assert json.loads(gallery.to_bytes()) == json.loads(expected_file)
    assert not Gallery.from_bytes(Gallery().to_bytes()).people


def test_reformatted_file_with_bom_and_crlf_loads():
    text = json.dumps(json.loads(VERSION_1_FILE), indent=2).replace("\n", "\r\n")
    gallery = Gallery.from_bytes(text.encode("utf-8-sig"))
    assert list_entries(gallery) == list_entries(Gallery.from_bytes(VERSION_1_FILE))


def test_largest_gallery_is_within_file_size_limit():
    chips = np.zeros((MAX_CHIPS_PER_PERSON, 96, 96), np.uint8)
    data = encode_gallery([("𠮷" * 40, chips)] * MAX_PEOPLE)
    assert len(decode_gallery(data)) == MAX_PEOPLE


MALFORMED_FILES = {
    "empty": b"",
    "truncated": VERSION_1_FILE[:-40],
    "pickle": pickle.dumps({"format": "prlib-gallery"}),
    "other_json": b'{"version": 1}',
    "deep_nesting": b'{"x":' + b"[" * 100_000,
    "long_integer": b'{"format":"prlib-gallery","version":' + b"9" * 5000 + b"}",
    "lone_surrogate": build_gallery_file([]).replace(b"[]", rb'[{"name":"\ud800"}]'),
    "short_chip": build_gallery_file([("a", [BLACK_CHIP[1:]])]),
    "no_chips": build_gallery_file([("a", [])]),
    "too_many_chips": build_gallery_file([("a", [BLACK_CHIP] * (MAX_CHIPS_PER_PERSON + 1))]),
    "too_many_people": build_gallery_file(
        [(str(index), [BLACK_CHIP]) for index in range(MAX_PEOPLE + 1)]
    ),
}
INVALID_INPUTS_BY_ERROR = {
    "file_too_large": VERSION_1_FILE + b" " * MAX_FILE_BYTES,
    "unsupported_version": build_gallery_file([], version=2, people="a different schema"),
    "checksum_mismatch": VERSION_1_FILE.replace(b"Person A", b"Person B"),
    "empty_name": build_gallery_file([(" ", [BLACK_CHIP])]),
    "name_too_long": build_gallery_file([("a" * 5000, [BLACK_CHIP])]),
    "data_not_bytes": "gallery.json",
}


@pytest.mark.parametrize("case", MALFORMED_FILES)
def test_malformed_file_raises(case):
    with pytest.raises(InputError) as error_info:
        Gallery.from_bytes(MALFORMED_FILES[case])
    assert error_info.value.message.key == "gallery.error.invalid_file"


@pytest.mark.parametrize("error_name", INVALID_INPUTS_BY_ERROR)
def test_invalid_input_raises_specific_error(error_name):
    with pytest.raises(InputError) as error_info:
        Gallery.from_bytes(INVALID_INPUTS_BY_ERROR[error_name])
    assert error_info.value.message.key == f"gallery.error.{error_name}"


@given(
    byte_index=st.integers(0, 120) | st.integers(0, len(VERSION_1_FILE) - 1),
    bit_index=st.integers(0, 7),
)
def test_single_bit_error_is_detected(byte_index, bit_index):
    data = bytearray(VERSION_1_FILE)
    data[byte_index] ^= 1 << bit_index
    with pytest.raises(InputError):
        Gallery.from_bytes(data)
