"""Exported reports, and the edits that students make to them."""

import dataclasses
import io
import zipfile
from functools import cache

import docx

from prlib.datasets.presets import duda
from prlib.linear import LinearExperiment, LinearSettings
from prlib.report.document import Figure, TitleBlock
from prlib.report.experiment import rerun_on_data, select_data
from prlib.report.export import create_report_files
from prlib.report.outline import create_document, create_entry
from tests.support.paths import PROJECT_ROOT

SAVED_DIRECTORY = PROJECT_ROOT / "tests/report/saved"
AUTHOR = TitleBlock(name="张三", class_name="自动化1班", student_number="0012345")


def create_duda_experiment(classes=(1, 2), rules=("batch", "pinv"), **settings):
    """On classes 1 and 2, the batch perceptron makes 23 updates in 24 epochs."""
    point_set = duda(classes)
    labels = sorted(set(point_set.y))
    points = tuple(
        (float(x), float(y), labels.index(label))
        for (x, y), label in zip(point_set.X, point_set.y, strict=True)
    )
    return LinearExperiment(points, settings=LinearSettings(rules=rules, **settings))


def create_entry_without_figures(experiment, data=None):
    """Figures take most of an export's time, and are neither saved nor checked."""

    def build_report(language):
        report = rerun_on_data(experiment, select_data(experiment, [data]), language)
        blocks = [block for block in report.blocks if not isinstance(block, Figure)]
        return dataclasses.replace(report, blocks=blocks, topics=())

    return create_entry(experiment, build_report)


def export_entries(entries, language="en", title_block=AUTHOR):
    return create_report_files(*create_document(entries, title_block, (), language))


@cache
def _export_cached(experiments, language, title_block):
    entries = list(map(create_entry_without_figures, experiments))
    return export_entries(entries, language, title_block)


def export_experiments(*experiments, language="en", title_block=AUTHOR):
    """Return the files of a report on built-in data, by relative path."""
    return dict(_export_cached(experiments, language, title_block))


def create_zip(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def read_zip(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edit_word_file(data, edit):
    """Call `edit` with the python-docx document, and return the saved file."""
    document = docx.Document(io.BytesIO(data))
    edit(document)
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def find_word_cell(document, text):
    """Return the first table that has a cell `text`, and that cell."""
    return next(
        (table, cell)
        for table in document.tables
        for row in table.rows
        for cell in row.cells
        if cell.text == text
    )


def replace_word_cell(data, old_text, new_text):
    return edit_word_file(
        data, lambda document: setattr(find_word_cell(document, old_text)[1], "text", new_text)
    )
