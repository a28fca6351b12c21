"""Runs the experiments of ``prlib compare``, and writes one report of them all."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from prlib.cli.compare_options import CompareOptions
from prlib.cli.output import show_progress
from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.evaluation import FaceExperiment, import_estimator
from prlib.evaluation.plan_builders import COMPARISON, PAPER_TABLE, create_plan
from prlib.evaluation.split_export import encode_matlab_splits
from prlib.experiments.faces import (
    FaceExperimentResults,
    create_experiment_plans,
    run_face_experiment,
)
from prlib.locales import Language, translate
from prlib.report.chart_workers import start_workers
from prlib.report.document import Document, Item, Report, Table
from prlib.report.export import write_report
from prlib.report.faces import build_report
from prlib.report.saving import MAX_ITEM_COUNT, SavedItem, SavedReport, save_result
from prlib.report.tables import format_text_table
from prlib.validation import validate_integer


def run_comparisons(
    options: CompareOptions,
    face_sets: Sequence[FaceSet],
    output_directory: Path,
    language: Language,
) -> None:
    """Run the same options on each face set, print the main tables and write the report.

    Args:
        options: The command's options. Their external methods are imported.
        face_sets: The face sets, each of which becomes one item of the report.
        output_directory: Directory for the report.
        language: Language of the report and of the messages.

    Raises:
        InputError: Before any fit, if an import fails or an experiment is infeasible. After the
            report is written, if an external method has failed on every split.
    """
    validate_integer("len(PATH)", len(face_sets), maximum=MAX_ITEM_COUNT)
    if options.external_methods:
        sys.path.insert(0, str(Path.cwd()))  # As `python -m` does.
    estimators = {name: import_estimator(name) for name in options.external_methods}
    experiments = list(map(options.create_experiment, face_sets))
    for experiment, faces in zip(experiments, face_sets, strict=True):
        create_experiment_plans(experiment, faces, estimators)
    start_workers()
    output_directory.mkdir(parents=True, exist_ok=True)
    if options.splits_path:
        data = encode_matlab_splits(create_plan(COMPARISON, experiments[0], face_sets[0]))
        options.splits_path.write_bytes(data)

    reports = []
    errors = []
    for experiment, faces in zip(experiments, face_sets, strict=True):
        with show_progress(language) as update_progress:
            results = run_face_experiment(experiment, faces, update_progress, estimators=estimators)
        reports.append(build_report(experiment, faces, results, language))
        _print_tables(reports[-1], experiment, show_name=len(face_sets) > 1)
        errors += _find_failed_external_methods(experiment, results)

    saved_items = tuple(
        SavedItem(experiment, result=save_result(report, experiment))
        for experiment, report in zip(experiments, reports, strict=True)
    )
    document = Document(language, list(map(Item, reports)))
    write_report(document, SavedReport(items=saved_items), output_directory)
    click.echo(translate(language, "cli.report_written", path=output_directory / "report.html"))
    if errors:
        raise errors[0]


def _print_tables(report: Report, experiment: FaceExperiment, *, show_name: bool) -> None:
    if show_name:
        click.echo(f"\n{report.dataset_name}")
    names = ("comparison", "paper") if len(experiment.training_sizes) > 1 else ("comparison",)
    for block in report.blocks:
        if isinstance(block, Table) and block.name in names:
            click.echo(f"\n{format_text_table(block)}")


def _find_failed_external_methods(
    experiment: FaceExperiment, results: FaceExperimentResults
) -> list[InputError]:
    errors = []
    for name in experiment.external_methods:
        failures = [
            trial.failure for trial in results.evaluations[PAPER_TABLE].where(method=name).trials
        ]
        if all(failures):
            errors.append(InputError("faces.error.failed_results", method=name, reason=failures[0]))
    return errors
