"""Read paths and uploads as one stream of files, with directories walked and archives unpacked."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self

from prlib.datasets.io.archives import ARCHIVE_EXTENSIONS, is_archive, unpack_archive
from prlib.datasets.io.load_log import LoadLog, LogTopic
from prlib.datasets.io.text_encoding import decode_file_names
from prlib.datasets.limits import SizeBudget
from prlib.errors import CorruptFileError, InputError

type StrPath = str | os.PathLike[str]
type SourceLike = StrPath | Iterable[StrPath] | Mapping[str, bytes]
"""A path to a file or a directory, several paths, or file contents by name."""

_MAX_ARCHIVE_DEPTH = 3
_MAX_SUMMARY_NAMES = 3
_RELATIVE_PREFIX = re.compile(r"^(\.{0,2}/)+")
_HIDDEN_PATH = re.compile(r"(^|/)(\.(?!\.?/)|~\$|__MACOSX|[Tt]humbs\.db$|[Dd]esktop\.ini$)")
_OFFICE_MEMBER_NAME = b"[Content_Types].xml"
_ZIP_DIRECTORY_SEARCH_BYTES = 2**16


class SourceFile(NamedTuple):
    """A file in memory.

    Attributes:
        name: Path inside the source, with forward slashes. A directory's name ends with a slash.
        data: The file's contents.
    """

    name: str
    data: bytes

    @property
    def extension(self) -> str:
        """The lower-case extension without its dot, or an empty string."""
        _, dot, extension = self.name.rpartition("/")[2].rpartition(".")
        return extension.lower() if dot else ""

    @property
    def stem(self) -> str:
        """The whole path without its extension."""
        return self.name.rpartition(".")[0] if self.extension else self.name

    @property
    def is_office_document(self) -> bool:
        """Whether this is an Office Open XML file, which is a zip but is not to be unpacked."""
        return (
            self.data.startswith(b"PK")
            and _OFFICE_MEMBER_NAME in self.data[-_ZIP_DIRECTORY_SEARCH_BYTES:]
        )


class InputSource(NamedTuple):
    """The normalised `source` argument of a loader.

    Attributes:
        items: Absolute paths, or files that are already in memory.
    """

    items: list[Path] | list[SourceFile]

    @classmethod
    def from_argument(cls, source: SourceLike) -> Self:
        """Normalise a loader's argument, without reading any file.

        Args:
            source: A path, several paths, or a mapping from file names to contents.

        Returns:
            The normalised source.

        Raises:
            InputError: If `source` has any other type.
        """
        if isinstance(source, Mapping):
            return cls([SourceFile(name.replace("\\", "/"), data) for name, data in source.items()])
        paths = [source] if isinstance(source, str | os.PathLike) else source
        try:
            return cls([Path(path).expanduser().absolute() for path in paths])
        except TypeError as error:
            raise InputError("files.error.source_type", type=type(source).__name__) from error

    @property
    def names(self) -> list[str]:
        """The unique names of the top-level files and directories."""
        return list(dict.fromkeys(item.name.partition("/")[0] for item in self.items))

    def iter_files(self, log: LoadLog, max_megabytes: int | None = None) -> Iterator[SourceFile]:
        """Read the files one at a time.

        Args:
            log: Receives the hidden files and the empty directories, once the iterator is
                exhausted.
            max_megabytes: Limit on the total unpacked size. Defaults to
                `limits.MAX_UNPACKED_MEGABYTES`.

        Yields:
            Each file that is not hidden, including the members of archives.

        Raises:
            CorruptFileError: If the source is a single archive, and that is corrupt.
            LimitExceededError: If the source has too many files or bytes.
            InputError: If a path cannot be opened, an archive cannot be unpacked, or the source
                is a single empty file.
        """
        budget = SizeBudget(max_megabytes)
        is_only_item = len(self.items) == 1
        directories = set()
        parent_directories = set()
        hidden_names = []
        for item in self.items:
            for file in _read_item(item, is_only_item, budget):
                name = _RELATIVE_PREFIX.sub("", file.name).rstrip("/")
                is_directory = file.name.endswith("/")
                parent_directories.add(name.rpartition("/")[0])
                if _HIDDEN_PATH.search(name):
                    if not is_directory:
                        hidden_names.append(name)
                elif is_directory:
                    directories.add(name)
                else:
                    yield SourceFile(name, file.data)
        log.add_names(LogTopic.HIDDEN, *hidden_names)
        ancestors = {
            str(ancestor)
            for directory in parent_directories
            for ancestor in PurePosixPath(directory).parents
        }
        empty_directories = directories - parent_directories - ancestors - {""}
        log.add_names(LogTopic.EMPTY_DIRECTORY, *sorted(empty_directories))


def summarise_names(names: list[str]) -> str:
    """Join the first few of a source's `names`, to identify it in an error message."""
    return ", ".join(names[:_MAX_SUMMARY_NAMES])


def index_files_by_name(files: Iterable[tuple[str, bytes]]) -> dict[str, bytes]:
    """Convert uploaded files to a mapping that the loaders accept as `source`.

    Args:
        files: (name, contents) pairs. Identical pairs count once.

    Returns:
        The contents by name.

    Raises:
        InputError: If two different files have the same name, so that one would be lost.
    """
    data_by_name: dict[str, bytes] = {}
    for name, data in files:
        if data_by_name.setdefault(name, data) != data:
            raise InputError("files.error.duplicate_name", name=name)
    return data_by_name


def _read_item(
    item: Path | SourceFile, is_only_item: bool, budget: SizeBudget
) -> Iterator[SourceFile]:
    """Yield an item's files. If there are several items, a prefix keeps their paths distinct."""
    try:
        if isinstance(item, Path) and item.is_dir():
            prefix = "" if is_only_item else f"{item.name}/"
            for file in _read_directory(item, prefix, budget):
                yield from _expand_nested_archive(file, 1, budget)
            return
        if isinstance(item, Path):
            # A separate budget, because the file is charged to `budget` when it is unpacked.
            SizeBudget(budget.max_megabytes).consume(item.stat().st_size)
            prefix = "" if is_only_item else f"{item.parent.name}/"
            (name,) = decode_file_names([prefix + item.name])
            item = SourceFile(name, item.read_bytes())
    except OSError as error:
        raise InputError("files.error.cannot_open", name=error.filename or item.name) from error

    if not is_only_item:
        budget.consume(len(item.data), file_count=1)
        yield from _expand_nested_archive(item, 1, budget)
    elif not item.data:
        raise InputError("files.error.empty_file", name=item.name)
    elif is_archive(item.data) and not item.is_office_document:
        for name, data in unpack_archive(item.name, item.data, budget):
            yield from _expand_nested_archive(SourceFile(name, data), 1, budget)
    else:
        budget.consume(len(item.data))
        yield item


def _expand_nested_archive(
    file: SourceFile, depth: int, budget: SizeBudget
) -> Iterator[SourceFile]:
    """Yield an archive's members under a directory of its name.

    Any other file, or a corrupt archive, is yielded unchanged.
    """
    is_nested_archive = file.extension in ARCHIVE_EXTENSIONS and is_archive(file.data)
    if not is_nested_archive or depth > _MAX_ARCHIVE_DEPTH:
        yield file
        return
    try:
        members = list(unpack_archive(file.name, file.data, budget))
    except CorruptFileError:
        yield file
        return
    directory = file.stem.removesuffix(".tar")
    for name, data in members:
        # "a.pgm.gz" becomes "a.pgm", not "a.pgm/a.pgm".
        is_compressed_file = name == file.stem.rpartition("/")[2] and file.extension != "zip"
        member_name = file.stem if is_compressed_file else f"{directory}/{name}"
        yield from _expand_nested_archive(SourceFile(member_name, data), depth + 1, budget)


def _read_directory(root: Path, prefix: str, budget: SizeBudget) -> Iterator[SourceFile]:
    """Yield the files under `root`. All are charged to `budget` before the first is read."""
    entries = list(_walk_directory(os.fspath(root), prefix, budget))
    names = decode_file_names([name for name, _ in entries])
    for name, (_, path) in zip(names, entries, strict=True):
        yield SourceFile(name, b"" if path is None else _read_bytes(path))


def _read_bytes(path: str) -> bytes:
    # For a small image, constructing a Path and a buffered reader takes longer than the read.
    with io.FileIO(path) as file:
        return file.readall()


def _is_symlink_cycle(link: Path) -> bool:
    return link.parent.resolve().is_relative_to(link.resolve())


def _walk_directory(
    directory: str, prefix: str, budget: SizeBudget
) -> Iterator[tuple[str, str | None]]:
    """Yield (name, path) recursively. The path is None for an entry that is not to be read."""
    with os.scandir(directory) as entries:
        for entry in entries:
            is_hidden = bool(_HIDDEN_PATH.match(entry.name))
            is_readable = entry.is_file() and not is_hidden
            budget.consume(entry.stat().st_size if is_readable else 0, file_count=1)
            if entry.is_dir() and not is_hidden:
                directory_name = f"{prefix}{entry.name}/"
                yield directory_name, None
                if not (entry.is_symlink() and _is_symlink_cycle(Path(entry))):
                    yield from _walk_directory(entry.path, directory_name, budget)
            else:
                yield prefix + entry.name, entry.path if is_readable else None
