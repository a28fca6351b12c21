"""``prlib check``."""

from collections import Counter
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from prlib.cli.data_loading import PathDataFinder
from prlib.cli.options import EXISTING_PATH, add_face_load_options, language_option
from prlib.errors import InputError
from prlib.locales import Language, translate

if TYPE_CHECKING:
    from prlib.report.check.verification import Verdict


@click.command("check")
@click.argument("paths", nargs=-1, required=True, type=EXISTING_PATH)
@click.option(
    "--data",
    "data_paths",
    type=EXISTING_PATH,
    multiple=True,
    help="A face data set, a photo or a directory of photos that the reports use. Repeatable.",
)
@click.option(
    "--out",
    "output_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="File for the table, with one row per submission: .csv or .xlsx.",
)
@language_option
@add_face_load_options
def check_submissions(
    paths: tuple[Path, ...],
    data_paths: tuple[Path, ...],
    output_path: Path | None,
    language: Language,
    **load_options: Any,
) -> None:
    """Rerun submitted reports, and compare the numbers in their tables.

    Each of PATHS is a report's zip, or a directory or an archive of reports. Nothing in them is
    executed. The exit code is 1 if any report's numbers differ.
    """
    from prlib.report.check.submissions import find_submissions
    from prlib.report.check.verification import Checker

    if output_path and output_path.suffix.lower() not in (".csv", ".xlsx"):
        raise click.BadParameter(
            f"must end in .csv or .xlsx, got {output_path.name!r}.", param_hint="--out"
        )
    checker = Checker(PathDataFinder(data_paths, language, load_options).find_candidates)
    verdicts = []
    for path in dict.fromkeys(paths):
        for submission in find_submissions(path, data_paths, qualify_names=len(paths) > 1):
            verdicts.append(checker.check_submission(submission))
            _print_verdict(verdicts[-1], language)
    if not verdicts:
        raise InputError("check.error.no_submissions", paths=", ".join(map(str, paths)))

    status_counts = Counter(verdict.status for verdict in verdicts)
    totals = (f"{translate(language, f'check.status.{s}')}: {n}" for s, n in status_counts.items())
    click.echo(f"\n{', '.join(totals)}")
    if any(verdict.has_missing_data for verdict in verdicts):
        click.echo(translate(language, "check.data_hint"))
    if output_path:
        _write_marks(verdicts, output_path, language)
    if "differs" in status_counts:
        raise click.exceptions.Exit(1)


def _print_verdict(verdict: Verdict, language: Language) -> None:
    from prlib.report.check.marks import describe_differences
    from prlib.xml_text import replace_xml_unsafe

    submission = verdict.submission
    author = f"{submission.author.name} {submission.author.student_number}".strip()
    status = translate(language, f"check.status.{verdict.status}")
    details = describe_differences(verdict, language)
    details += [message.to(language) for message in verdict.limitations]
    lines = [f"{status}: {submission.name}" + (f" ({author})" if author else "")]
    lines += [f"  {detail}" for detail in details]
    # A control character in a submission must not reach the terminal.
    click.echo("\n".join(replace_xml_unsafe(lines, single_line=True)))


def _write_marks(verdicts: list[Verdict], path: Path, language: Language) -> None:
    """Write the table. A different file at `path`, which may hold marks, is renamed."""
    from prlib.report.check import marks

    is_csv = path.suffix.lower() == ".csv"
    encode_rows = marks.encode_marks_csv if is_csv else marks.encode_marks_workbook
    data = encode_rows(marks.create_marks_rows(verdicts, language))
    if path.exists() and path.read_bytes() not in (data, b""):
        backup_paths = (path.with_stem(f"{path.stem}-earlier-{number}") for number in count(1))
        backup_path = path.rename(next(p for p in backup_paths if not p.exists()))
        click.echo(translate(language, "check.backed_up", path=backup_path))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    click.echo(translate(language, "check.written", path=path))
