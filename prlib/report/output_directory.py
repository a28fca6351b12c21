"""Writing files to a user's directory without overwriting any."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from prlib.experiments.serialization import EXPERIMENT_FILE_NAME

_REPORT_FILE_PATTERNS = (
    "report.html",
    "report.docx",
    "figures/[0-9][0-9]-*",
    "figures/[0-9][0-9][0-9]-*",
    "tables/[0-9][0-9]-*",
    "tables/[0-9][0-9][0-9]-*",
)


def write_files(
    files: Mapping[str, bytes], output_directory: Path, outdated_paths: Iterable[str] = ()
) -> None:
    """Write files, after moving those that they replace to ``earlier-1``, ``earlier-2`` and so on.

    A replaced experiment file takes the rest of its report with it.

    Args:
        files: The contents of each file, by its relative POSIX path.
        output_directory: Destination, which is created if necessary.
        outdated_paths: Further relative paths that are moved if they exist.

    Raises:
        OSError: A file cannot be moved or written.
    """
    _back_up_files(output_directory, [*files, *outdated_paths])
    for relative_path, content in files.items():
        path = output_directory / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def _back_up_files(output_directory: Path, relative_paths: Iterable[str]) -> None:
    paths = (output_directory / relative_path for relative_path in relative_paths)
    previous_paths = {path for path in paths if path.exists()}
    if output_directory / EXPERIMENT_FILE_NAME in previous_paths:
        for pattern in _REPORT_FILE_PATTERNS:
            previous_paths.update(output_directory.glob(pattern))

    backup_directory = _find_unused_backup_directory(output_directory)
    for path in previous_paths:
        backup_path = backup_directory / path.relative_to(output_directory)
        backup_path.parent.mkdir(parents=True, exist_ok=True)
        path.rename(backup_path)


def _find_unused_backup_directory(output_directory: Path) -> Path:
    number = 1
    while (output_directory / f"earlier-{number}").exists():
        number += 1
    return output_directory / f"earlier-{number}"
