"""The gallery file format: JSON with each person's name and face chips.

The file stores pixels and no descriptors, so it remains valid when the matcher changes.
"""

import zlib
from collections.abc import Iterable
from typing import Annotated, Literal

import msgspec
import numpy as np

from prlib.errors import CorruptFileError, InputError, LimitExceededError
from prlib.vision.gallery.face_chips import CHIP_SIZE_PIXELS

FILE_SUFFIX = ".json"
FORMAT_VERSION = 1
MAX_PEOPLE = 100
MAX_CHIPS_PER_PERSON = 20
MAX_FILE_BYTES = 25_000_000

_CHIP_BYTES = CHIP_SIZE_PIXELS * CHIP_SIZE_PIXELS
_MAX_REASON_LENGTH = 120

type _EncodedChip = Annotated[bytes, msgspec.Meta(min_length=_CHIP_BYTES, max_length=_CHIP_BYTES)]


class _FileHeader(msgspec.Struct):
    format: Literal["prlib-gallery"]
    version: Annotated[int, msgspec.Meta(ge=1)]


class _PersonRecord(msgspec.Struct):
    name: str
    chips: Annotated[
        list[_EncodedChip], msgspec.Meta(min_length=1, max_length=MAX_CHIPS_PER_PERSON)
    ]


class _GalleryFile(_FileHeader):
    crc32: int
    people: Annotated[list[_PersonRecord], msgspec.Meta(max_length=MAX_PEOPLE)]


def encode_gallery(people: Iterable[tuple[str, np.ndarray]]) -> bytes:
    """Serialise people as a gallery file.

    Args:
        people: Pairs of a name and `uint8` chips of shape (n_chips, 96, 96).

    Returns:
        UTF-8 JSON.
    """
    records = [_PersonRecord(name, [chip.tobytes() for chip in chips]) for name, chips in people]
    file = _GalleryFile("prlib-gallery", FORMAT_VERSION, _compute_checksum(records), records)
    return msgspec.json.encode(file)


def decode_gallery(data: bytes) -> list[tuple[str, np.ndarray]]:
    """Parse and validate a gallery file.

    Args:
        data: The file's contents.

    Returns:
        Pairs of a name and `uint8` chips of shape (n_chips, 96, 96).

    Raises:
        InputError: If `data` is not bytes, or the format version is newer than `FORMAT_VERSION`.
        LimitExceededError: If `data` is longer than `MAX_FILE_BYTES`.
        CorruptFileError: If the JSON does not match the schema or the checksum.
    """
    if not isinstance(data, bytes | bytearray):
        raise InputError("gallery.error.data_not_bytes", type_name=type(data).__name__)
    if len(data) > MAX_FILE_BYTES:
        raise LimitExceededError("gallery.error.file_too_large", limit=MAX_FILE_BYTES // 10**6)

    # Check the version first, because a newer file need not match this version's schema.
    version = _parse_json(data, _FileHeader).version
    if version != FORMAT_VERSION:
        raise InputError("gallery.error.unsupported_version", version=version)
    file = _parse_json(data, _GalleryFile)
    if file.crc32 != _compute_checksum(file.people):
        raise CorruptFileError("gallery.error.checksum_mismatch")
    return [(record.name, _decode_chips(record.chips)) for record in file.people]


def _parse_json[T](data: bytes, schema: type[T]) -> T:
    try:
        return msgspec.json.decode(data.decode("utf-8-sig"), type=schema)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        reason = str(error)[:_MAX_REASON_LENGTH]
        raise CorruptFileError("gallery.error.invalid_file", reason=reason) from error


def _decode_chips(encoded_chips: list[bytes]) -> np.ndarray:
    pixels = np.frombuffer(b"".join(encoded_chips), np.uint8)
    return pixels.reshape(-1, CHIP_SIZE_PIXELS, CHIP_SIZE_PIXELS)


def _compute_checksum(records: list[_PersonRecord]) -> int:
    """Return the CRC-32 of each person's UTF-8 name followed by their chips, in file order."""
    checksum = 0
    for record in records:
        for part in (record.name.encode(), *record.chips):
            checksum = zlib.crc32(part, checksum)
    return checksum
