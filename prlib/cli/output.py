"""Progress bars, and the output of a report."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from prlib.locales import Language, translate

if TYPE_CHECKING:
    import msgspec

    from prlib.report.document import Document, Report


@contextmanager
def show_progress(language: Language) -> Iterator[Callable[[int, int], None]]:
    """Yield a progress callback. Its bar appears on the first call, after the data is loaded."""
    with ExitStack() as stack:
        progress_bar = None

        def update_progress(completed_count: int, total_count: int) -> None:
            nonlocal progress_bar
            if progress_bar is None:
                from tqdm import tqdm

                description = translate(language, "cli.fitting")
                progress_bar = stack.enter_context(
                    tqdm(desc=description, total=total_count, unit="")
                )
            progress_bar.update(completed_count - progress_bar.n)

        yield update_progress


def output_report(
    report: Report, experiment: msgspec.Struct, output_directory: Path | None
) -> None:
    """Print all tables or, given a directory, print the first table and write the report."""
    from prlib.report.saving import get_tables
    from prlib.report.tables import format_text_table

    tables = get_tables(report)
    printed_tables = tables[:1] if output_directory else tables
    for table in printed_tables:
        click.echo(f"\n{format_text_table(table)}")
    if output_directory:
        save_report(report, experiment, output_directory)


def save_report(
    report: Report | Document, experiment: msgspec.Struct, output_directory: Path
) -> None:
    """Call `write_report`, and print the path of the HTML file."""
    from prlib.report.export import write_report

    write_report(report, experiment, output_directory)
    html_path = output_directory / "report.html"
    click.echo(translate(report.language, "cli.report_written", path=html_path))
