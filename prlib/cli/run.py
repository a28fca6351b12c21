"""``prlib run``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from prlib.cli.data_loading import PathDataFinder, PathDataLoader
from prlib.cli.options import (
    DIRECTORY,
    EXISTING_FILE,
    EXISTING_PATH,
    add_face_load_options,
    language_option,
)
from prlib.cli.output import output_report, save_report, show_progress
from prlib.errors import InputError
from prlib.locales import Language, translate

if TYPE_CHECKING:
    from prlib.report.saving import SavedReport


@click.command("run")
@click.argument("file", type=EXISTING_FILE)
@click.option(
    "--data",
    "data_paths",
    type=EXISTING_PATH,
    multiple=True,
    help="Face data set or photo of the experiment. Repeat it for a report of several.",
)
@click.option("--out", "output_directory", type=DIRECTORY, help="Directory for the report.")
@language_option
@add_face_load_options
def run_saved_experiment(
    file: Path,
    data_paths: tuple[Path, ...],
    output_directory: Path | None,
    language: Language,
    **load_options: Any,
) -> None:
    """Rerun the experiments of a report and print their tables.

    FILE is a report's zip or its experiment.json. Drawn points, the practice faces and the
    sample photo need no --data. A face set is loaded with the options saved in FILE, unless
    others are given.
    """
    from prlib.report.experiment import read_report, rerun_experiment

    saved_report = read_report(file.read_bytes())
    if output_directory:
        from prlib.report.chart_workers import start_workers

        start_workers()
    if saved_report.has_user_content:
        data_finder = PathDataFinder(data_paths, language, load_options)
        _rerun_whole_report(saved_report, data_finder, output_directory, language)
        return
    if len(data_paths) > 1:
        raise click.BadParameter("FILE has one experiment, so give one path.", param_hint="--data")
    experiment = saved_report.items[0].experiment
    data_loader = PathDataLoader(next(iter(data_paths), None), language, load_options)
    with show_progress(language) as update_progress:
        report = rerun_experiment(experiment, data_loader, language, update_progress)
    output_report(report, experiment, output_directory)


def _rerun_whole_report(
    saved_report: SavedReport,
    data_finder: PathDataFinder,
    output_directory: Path | None,
    language: Language,
) -> None:
    """Rerun each item. One whose images are missing is written with its saved tables."""
    from prlib.report.experiment import MissingDataError, select_data
    from prlib.report.outline import Entry, create_document
    from prlib.report.saving import get_tables
    from prlib.report.tables import format_text_table
    from prlib.xml_text import replace_xml_unsafe

    entries = list(map(Entry, saved_report.items))
    for number, entry in enumerate(entries, 1):
        click.echo(replace_xml_unsafe(f"\n[{number}] {entry.get_title(language)}"))
        experiment = entry.item.experiment
        try:
            entry.data = select_data(experiment, data_finder.find_candidates(experiment))
        except MissingDataError as error:
            click.echo(translate(language, "cli.not_rerun", reason=error.message), err=True)
            continue
        with show_progress(language) as update_progress:
            tables = get_tables(entry.restore_report(language, update_progress))
        for table in tables[:1] if output_directory else tables:
            click.echo(f"\n{format_text_table(table)}")
    if not any(entry.reports for entry in entries):
        raise InputError("cli.data_required")
    if output_directory:
        document, saved_report = create_document(
            entries,
            saved_report.title_block,
            saved_report.source_files,
            language,
            is_assembled=saved_report.is_assembled,
        )
        save_report(document, saved_report, output_directory)
