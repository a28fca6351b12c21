"""Read tar streams in memory, rejecting truncated ones."""

import io
import shutil
import tarfile
from collections.abc import Iterator
from typing import IO, Any, Self

from prlib.datasets.io.text_encoding import decode_file_names
from prlib.datasets.limits import SizeBudget

type Members = Iterator[tuple[str, bytes]]
"""The (name, contents) pairs of an archive. A directory's name ends with a slash."""


class BudgetSink(io.BytesIO):
    """A stream that charges what is written to a budget and discards it.

    Args:
        budget: The budget to charge. A write that exceeds it raises `LimitExceededError`.
    """

    def __init__(self, budget: SizeBudget) -> None:
        self._budget = budget

    def write(self, data: Any) -> int:
        """Charge the length of `data` to the budget, and return that length."""
        self._budget.consume(len(data))
        return len(data)


class _StrictTarInfo(tarfile.TarInfo):
    """Raises on a truncated or corrupt header, which `tarfile` treats as the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError from error


def is_tar(data: bytes) -> bool:
    """Return whether `data` starts with a tar header that has a valid checksum.

    The magic number is not tested, because the pre-POSIX tar that ORL is distributed in has none.
    """
    try:
        tarfile.TarInfo.frombuf(data[: tarfile.BLOCKSIZE], "latin-1", "strict")
    except tarfile.HeaderError:
        return False
    return True


def read_tar_stream(stream: IO[bytes], budget: SizeBudget) -> Members:
    """Read a tar sequentially.

    Args:
        stream: An uncompressed tar, or a stream that decompresses one. It need not be seekable.
        budget: Charged for each member before it is read.

    Yields:
        Each member's name and contents. A link has no contents, so the loaders log it as skipped.

    Raises:
        tarfile.ReadError: If the tar is truncated or corrupt.
        LimitExceededError: If the members exceed `budget`.
    """
    with tarfile.open(
        fileobj=stream, mode="r|", tarinfo=_StrictTarInfo, encoding="utf-8"
    ) as archive:
        for entry in archive:
            budget.consume(entry.size, file_count=1)
            (name,) = decode_file_names([entry.name])
            if entry.isdir():
                yield f"{name}/", b""
            else:
                file = archive.extractfile(entry) if entry.isfile() else None
                yield name, file.read() if file else b""
    # A decompressor verifies its checksum only at the end of the stream.
    shutil.copyfileobj(stream, BudgetSink(budget))
