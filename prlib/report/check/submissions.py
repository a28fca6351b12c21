"""Discovery of the reports in archives and directories, however they were packed."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from prlib.datasets.io.archives import is_archive, unpack_archive
from prlib.datasets.io.natural_sort import make_natural_key
from prlib.datasets.io.text_encoding import decode_file_names
from prlib.datasets.limits import SizeBudget
from prlib.errors import CorruptFileError, InputError
from prlib.experiments.serialization import EXPERIMENT_FILE_NAME
from prlib.report.check.table_files import (
    FORMATS_BY_SUFFIX,
    TableFile,
    get_csv_table_id,
    read_table_file,
)
from prlib.report.document import TitleBlock, get_table_bookmark
from prlib.report.saving import MAX_TITLE_LENGTH, SavedReport, decode_report

type _Files = dict[str, Callable[[], bytes]]
"""A function that returns each file's contents, by relative POSIX path."""

_ARCHIVE_SUFFIXES = (".zip", ".7z", ".rar", ".tar", ".tgz", ".gz")
_DOCUMENT_SUFFIXES = (".docx", ".html", ".htm")
# A file of these types that belongs to no report is a submission without an experiment file.
_SUBMISSION_SUFFIXES = (*_DOCUMENT_SUFFIXES, ".doc", ".pdf", ".wps")
_MAX_ARCHIVE_DEPTH = 3
_MAX_DIRECTORY_DEPTH = 20
# Hidden files, Word's lock files, and the reports that `write_report` has replaced.
_IGNORED_PATH = re.compile(r"(^|/)(\.(?!\.?/)|~\$|__MACOSX/|earlier-\d+/)")


class _NoExperimentError(InputError):
    """A document or an archive has no experiment file."""


@dataclass(frozen=True)
class Submission:
    """One report, or a file that should have been one.

    Attributes:
        name: Its path, which continues inside archives.
        report: The contents of its experiment file, or None if there is no valid one.
        files: The tables of its HTML, Word and CSV files.
        error: Why `report` is None.
    """

    name: str
    report: SavedReport | None
    files: tuple[TableFile, ...] = ()
    error: InputError | None = None

    @property
    def author(self) -> TitleBlock:
        """The title block of the experiment file, with the fields that were filled in in Word."""
        title_block = self.report.title_block if self.report else TitleBlock()
        bookmark = get_table_bookmark("title-block")
        for file in self.files:
            for table in file.tables:
                if file.format == "word" and table.bookmark == bookmark:
                    values = [cell.strip("_ ") for row in table.rows for cell in row[1::2]]
                    fields = zip(("name", "class_name", "student_number"), values, strict=False)
                    changes = {field: value[:MAX_TITLE_LENGTH] for field, value in fields if value}
                    title_block = dataclasses.replace(title_block, **changes)
        return title_block


def find_submissions(
    path: Path, excluded_paths: Iterable[Path] = (), *, qualify_names: bool = False
) -> Iterator[Submission]:
    """Read the reports at `path`, in natural order of their names.

    Args:
        path: A report's archive, directory or experiment file, or a directory or an archive of any
            number of those.
        excluded_paths: Files and directories inside `path` that are not submissions.
        qualify_names: Whether each name starts with all of `path`, to tell several paths apart.

    Yields:
        Each report, and each archive or document that has no valid one.
    """
    (name,) = decode_file_names([path.as_posix() if qualify_names else path.resolve().name])
    if not path.is_dir():
        yield from _read_file(name, partial(_read_path, path), 0, None)
        return
    excluded_paths = [excluded_path.resolve() for excluded_path in excluded_paths]
    paths = [
        file_path
        for file_path in path.rglob("*")
        if file_path.is_file()
        and not file_path.is_symlink()
        and not any(map(file_path.resolve().is_relative_to, excluded_paths))
    ]
    names = decode_file_names([file_path.relative_to(path).as_posix() for file_path in paths])
    files = _select_files(zip(names, (partial(_read_path, p) for p in paths), strict=True))
    if _find_experiment_file(files):
        yield _read_report(name, files)
    else:
        prefix = f"{name}/" if qualify_names else ""
        yield from _read_children(prefix, files, 0, None, (*_ARCHIVE_SUFFIXES, ".json"))


def read_submission(name: str, data: bytes) -> Submission:
    """Read one report from the contents of its archive or of its experiment file.

    Raises:
        InputError: If `data` does not contain exactly one valid report.
    """
    submissions = _read_file(name, lambda: data, 0, None)
    if len(submissions) > 1:
        raise InputError("check.error.several_reports", count=len(submissions))
    if submissions[0].error:
        raise submissions[0].error
    return submissions[0]


def _read_path(path: Path) -> bytes:
    try:
        SizeBudget().consume(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError("files.error.cannot_open", name=path.name) from error


def _select_files(files: Iterable[tuple[str, Callable[[], bytes]]]) -> _Files:
    return {
        str(PurePosixPath(path.lstrip("/"))): read
        for path, read in files
        if not path.endswith("/")
        and not _IGNORED_PATH.search(path)
        and path.count("/") <= _MAX_DIRECTORY_DEPTH
    }


def _find_experiment_file(files: _Files) -> str | None:
    return next((path for path in files if path.lower() == EXPERIMENT_FILE_NAME), None)


def _read_file(
    name: str, read: Callable[[], bytes], depth: int, budget: SizeBudget | None
) -> list[Submission]:
    """Read an archive or an experiment file. Nested archives share the outermost one's budget."""
    try:
        data = read()
        if name.lower().endswith(_SUBMISSION_SUFFIXES):
            raise _NoExperimentError("check.error.no_experiment")
        if not is_archive(data):
            if name.lower().endswith(_ARCHIVE_SUFFIXES):
                raise CorruptFileError("files.error.corrupt_file", name=name)
            return [Submission(name, decode_report(data))]
        if depth >= _MAX_ARCHIVE_DEPTH:
            raise _NoExperimentError("check.error.no_experiment")
        budget = budget or SizeBudget()
        members = unpack_archive(name, data, budget)
        files = _select_files((path, partial(bytes, content)) for path, content in members)
        if submissions := _read_directory(name, files, depth + 1, budget):
            return submissions
        raise _NoExperimentError("check.error.no_experiment")
    except InputError as error:
        return [Submission(name, None, error=error.with_traceback(None))]


def _read_directory(
    name: str, files: _Files, depth: int, budget: SizeBudget | None
) -> list[Submission]:
    """Read a directory or an archive's root. If it has one report, it is that report."""
    if _find_experiment_file(files):
        return [_read_report(name, files)]
    submissions = list(_read_children(f"{name}/", files, depth, budget, _ARCHIVE_SUFFIXES))
    reports = [entry for entry in submissions if not isinstance(entry.error, _NoExperimentError)]
    if len(reports) != 1:
        return submissions if reports else []
    # The edited Word file is often put beside the exported archive or directory.
    documents = [path for path in files if "/" not in path and _is_document(path)]
    table_files = (*reports[0].files, *_read_table_files(documents, files))
    return [dataclasses.replace(reports[0], name=name, files=table_files)]


def _read_children(
    prefix: str, files: _Files, depth: int, budget: SizeBudget | None, suffixes: tuple[str, ...]
) -> Iterator[Submission]:
    """Read each subdirectory, each document, and each other file with one of `suffixes`."""
    suffixes = (*suffixes, *_SUBMISSION_SUFFIXES)
    children: dict[str, _Files] = {}
    for path, read in files.items():
        child_name, _, relative_path = path.partition("/")
        children.setdefault(child_name, {})[relative_path] = read
    for child_name in sorted(children, key=make_natural_key):
        child_files, name = children[child_name], prefix + child_name
        if "" in child_files:
            if child_name.lower().endswith(suffixes):
                yield from _read_file(name, child_files[""], depth, budget)
        elif submissions := _read_directory(name, child_files, depth, budget):
            yield from submissions
        elif any(path.lower().endswith(suffixes) for path in child_files):
            yield Submission(name, None, error=_NoExperimentError("check.error.no_experiment"))


def _read_report(name: str, files: _Files) -> Submission:
    """Read the directory of an experiment file."""
    paths = [
        path
        for path in files
        if _is_document(path) or (path.lower().endswith(".csv") and get_csv_table_id(path))
    ]
    table_files = _read_table_files(paths, files)
    try:
        data = files[_find_experiment_file(files) or ""]()
        if not data:
            raise CorruptFileError("files.error.corrupt_file", name=EXPERIMENT_FILE_NAME)
        return Submission(name, decode_report(data), table_files)
    except InputError as error:
        return Submission(name, None, table_files, error.with_traceback(None))


def _is_document(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _DOCUMENT_SUFFIXES


def _read_table_files(paths: list[str], files: _Files) -> tuple[TableFile, ...]:
    table_files = []
    for path in sorted(paths):
        name = PurePosixPath(path).name
        try:
            table_files.append(read_table_file(name, files[path]()))
        except InputError as error:
            file_format = FORMATS_BY_SUFFIX[PurePosixPath(name).suffix.lower()]
            table_files.append(TableFile(name, file_format, error=error))
    return tuple(table_files)
