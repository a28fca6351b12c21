"""Unpack archives in memory. Member names are never used as file system paths."""

import bz2
import gzip
import io
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from prlib.datasets.io.bsdtar import unpack_with_bsdtar
from prlib.datasets.io.decoder_errors import wrap_decoder_errors
from prlib.datasets.io.tar import BudgetSink, Members, is_tar, read_tar_stream
from prlib.datasets.io.text_encoding import decode_file_names
from prlib.datasets.limits import SizeBudget
from prlib.errors import InputError

ARCHIVE_EXTENSIONS = (
    *("zip", "npz", "7z", "rar"),
    *("tar", "tgz", "tbz2", "txz", "gz", "bz2", "xz", "z"),
)

_CHUNK_BYTES = 2**20
_LARGE_ZIP_BYTES = 10 * 2**20
_ZIP_DIRECTORY_ENTRY_SIGNATURE = b"PK\x01\x02"
_ZIP_ENCRYPTED_FLAG = 0x1
_ZIP_UTF8_FLAG = 0x800
_ZIPFILE_METHODS = {
    zipfile.ZIP_STORED,
    zipfile.ZIP_DEFLATED,
    zipfile.ZIP_BZIP2,
    zipfile.ZIP_LZMA,
    zipfile.ZIP_ZSTANDARD,
}

type _Unpacker = Callable[[str, bytes, SizeBudget], Members]


def is_archive(data: bytes) -> bool:
    """Return whether `data` starts like an archive or a compressed file."""
    return data.startswith(tuple(_UNPACKERS_BY_SIGNATURE)) or is_tar(data)


def unpack_archive(name: str, data: bytes, budget: SizeBudget) -> Members:
    """Unpack an archive, identifying its format by its signature.

    Args:
        name: The archive's file name.
        data: The archive's contents.
        budget: Charged for the members before they are decompressed.

    Yields:
        Each member's name, with forward slashes, and its contents. A corrupt member of a zip or a
        rar is yielded with no contents, so that the other members still load.

    Raises:
        CorruptFileError: If the archive is truncated or corrupt.
        LimitExceededError: If the members exceed `budget`.
        InputError: If the archive is encrypted, or its decoder is missing or does not support it.
    """
    unpack = _select_unpacker(data)
    with wrap_decoder_errors(name):
        for member_name, contents in unpack(name, data, budget):
            yield member_name.replace("\\", "/"), contents


def _select_unpacker(data: bytes) -> _Unpacker:
    for signature, unpacker in _UNPACKERS_BY_SIGNATURE.items():
        if data.startswith(signature):
            return unpacker
    return _unpack_tar


def _unpack_tar(name: str, data: bytes, budget: SizeBudget) -> Members:
    return read_tar_stream(io.BytesIO(data), budget)


def _unpack_zip(name: str, data: bytes, budget: SizeBudget) -> Members:
    if len(data) > _LARGE_ZIP_BYTES:
        # Count the entries first: listing millions of them would take gigabytes.
        SizeBudget().consume(file_count=data.count(_ZIP_DIRECTORY_ENTRY_SIGNATURE))
    archive = zipfile.ZipFile(io.BytesIO(data))
    entries = archive.infolist()
    if any(entry.flag_bits & _ZIP_ENCRYPTED_FLAG for entry in entries):
        raise InputError("files.error.password", name=name)
    if any(entry.compress_type not in _ZIPFILE_METHODS for entry in entries):  # Such as PPMd or XZ.
        yield from unpack_with_bsdtar(name, data, budget)
        return
    budget.consume(sum(entry.file_size for entry in entries), file_count=len(entries))
    _decode_legacy_zip_names(entries)
    for entry in entries:
        yield entry.filename, _read_zip_member(archive, entry)


def _decode_legacy_zip_names(entries: list[zipfile.ZipInfo]) -> None:
    """Correct, in place, the names that have neither the UTF-8 flag nor a Unicode Path field.

    `zipfile` decodes them as code page 437, but Chinese Windows writes them in GBK.
    """
    legacy_entries = [
        entry
        for entry in entries
        if not entry.flag_bits & _ZIP_UTF8_FLAG
        # `zipfile` replaces the name if the entry has a valid Unicode Path field.
        and entry.filename == zipfile.ZipInfo(entry.orig_filename).filename
    ]
    # Every non-ASCII byte is escaped, because a short GBK name can be valid UTF-8 by chance.
    raw_names = [
        entry.orig_filename.encode("cp437").decode("ascii", errors="surrogateescape")
        for entry in legacy_entries
    ]
    for entry, name in zip(legacy_entries, decode_file_names(raw_names), strict=True):
        entry.filename = name


def _read_zip_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """Return a member's contents, or no bytes if it is corrupt."""
    try:
        with archive.open(entry) as file:
            # The explicit size bounds the memory of a member that understates its size. The
            # extra byte makes zipfile reach the end of an empty member and verify its checksum.
            return file.read(entry.file_size + 1)
    except Exception:  # Each decompressor has its own exception types.
        return b""


def _unpack_7z(name: str, data: bytes, budget: SizeBudget) -> Members:
    import py7zr

    try:
        with py7zr.SevenZipFile(io.BytesIO(data)) as archive:
            entries = archive.list()
            unpacked_bytes = sum(entry.uncompressed for entry in entries)
            budget.consume(unpacked_bytes, file_count=len(entries))
            file_names = [entry.filename for entry in entries if not entry.is_directory]
            buffer_factory = py7zr.io.BytesIOFactory(unpacked_bytes)
            archive.extract(targets=file_names, factory=buffer_factory)
    except py7zr.PasswordRequired as error:
        raise InputError("files.error.password", name=name) from error
    for entry in entries:
        if entry.is_directory:
            yield f"{entry.filename}/", b""
    for member_name, buffer in buffer_factory.products.items():
        buffer.seek(0)
        yield member_name, buffer.read()


def _unpack_rar(name: str, data: bytes, budget: SizeBudget) -> Members:
    """Unpack with bsdtar, and verify the checksums, which it skips for uncompressed members."""
    import rarfile

    archive = rarfile.RarFile(io.BytesIO(data), errors="strict")
    if archive.needs_password():
        raise InputError("files.error.password", name=name)
    entries = archive.infolist()
    budget.consume(sum(entry.file_size for entry in entries), file_count=len(entries))
    checksums = {entry.CRC for entry in entries if entry.is_file()}
    # `budget` has the declared sizes. A separate budget bounds the actual ones.
    for member_name, contents in unpack_with_bsdtar(name, data, SizeBudget(budget.max_megabytes)):
        is_intact = None in checksums or zlib.crc32(contents) in checksums
        yield member_name, contents if is_intact else b""


def _unpack_compressed(
    open_stream: Callable[[IO[bytes]], Any], name: str, data: bytes, budget: SizeBudget
) -> Members:
    """Unpack a compressed tar, or a single compressed file."""
    stream = open_stream(io.BytesIO(data))
    contains_tar = is_tar(stream.read(tarfile.BLOCKSIZE))
    stream.seek(0)
    if contains_tar:
        yield from read_tar_stream(stream, budget)
        return
    # The size is not declared, so measure it in a first pass that keeps nothing.
    shutil.copyfileobj(stream, BudgetSink(budget), _CHUNK_BYTES)
    stream.seek(0)
    yield PurePosixPath(name).stem, stream.read()


def _open_lzw(file: IO[bytes]) -> IO[bytes]:
    """Decompress a ``.Z`` file, after a first pass that checks its size."""
    import ncompress

    ncompress.decompress(file, BudgetSink(SizeBudget()))
    file.seek(0)
    return io.BytesIO(ncompress.decompress(file))


_UNPACKERS_BY_SIGNATURE: dict[bytes, _Unpacker] = {
    b"PK\x03\x04": _unpack_zip,
    b"PK\x05\x06": _unpack_zip,  # An empty zip.
    b"7z\xbc\xaf\x27\x1c": _unpack_7z,
    b"Rar!\x1a\x07": _unpack_rar,
    b"\x1f\x8b": partial(_unpack_compressed, gzip.open),
    b"\x1f\x9d": partial(_unpack_compressed, _open_lzw),
    b"BZh": partial(_unpack_compressed, bz2.open),
    b"\xfd7zXZ\x00": partial(_unpack_compressed, lzma.open),
}
