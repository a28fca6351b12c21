"""The table of verdicts, with one row per submission, as text and as a spreadsheet."""

import hashlib
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import msgspec

from prlib.experiments.serialization import get_lab_name
from prlib.locales import Language, join_sentences, translate
from prlib.report.check.submissions import Submission
from prlib.report.check.verification import Verdict
from prlib.xml_text import replace_xml_unsafe

_COLUMN_WIDTHS = {
    "file": 24,
    "name": 14,
    "class_name": 14,
    "student_number": 16,
    "status": 16,
    "experiments": 50,
    "differences": 60,
    "limitations": 50,
    "identical": 40,
    "match_count": 12,
    "compared": 30,
}
_MAX_LISTED_DIFFERENCES = 20
_DIGEST_PREFIX_LENGTH = 16
_MAX_CELL_LENGTH = 32_000
"""Below Excel's limit of 32,767 characters."""
# The encoded fields that name or display an experiment, and do not affect what it computes.
_COSMETIC_FIELDS = {
    *("name", "classes", "axes", "view_features", "own_weights", "own_bias_first", "own_rule"),
    *("effect", "boxes", "feature", "window"),
    *("dataset_name", "load_options", "reader_version", "reader_changes", "focus", "contents"),
    "include_comparison",
}
# Text that Excel would convert to a date or round, or whose leading zeros it would remove.
_CONVERTED_TEXT = re.compile(r"\s*(?![1-9]\d{0,10}\Z|0\Z)[-+]?[\d.][-+\d.,/:%eE ]*\Z|\s*[＝＋－＠]")


def create_marks_rows(verdicts: Sequence[Verdict], language: Language) -> list[list[str]]:
    """Return a header and one row of text per verdict, in `language`."""
    t = partial(translate, language)
    rows = [[t(f"check.column.{column}") for column in _COLUMN_WIDTHS]]
    identical_submissions = find_identical_submissions([verdict.submission for verdict in verdicts])
    for verdict, others_by_item in zip(verdicts, identical_submissions, strict=True):
        submission = verdict.submission
        items = submission.report.items if submission.report else ()
        experiments = [describe_experiment(item.experiment, language) for item in items]
        others = [", ".join(map(_identify_author, submissions)) for submissions in others_by_item]
        row = [
            submission.name,
            submission.author.name,
            submission.author.class_name,
            submission.author.student_number,
            t(f"check.status.{verdict.status}"),
            _join_numbered(experiments),
            "; ".join(describe_differences(verdict, language)),
            join_sentences(verdict.limitations, language),
            _join_numbered(others),
            str(verdict.match_count),
            ", ".join(verdict.compared_names),
        ]
        rows.append(replace_xml_unsafe([cell[:_MAX_CELL_LENGTH] for cell in row], single_line=True))
    return rows


def describe_differences(verdict: Verdict, language: Language) -> list[str]:
    """Return a line for each of the first differences, and one that counts the others."""
    lines = [
        translate(
            language,
            "check.difference",
            position=" / ".join(filter(None, [key.table_id, key.cell.row, key.cell.column])),
            reported=key.cell.reported,
            expected=key.cell.expected,
            files=", ".join(file_names),
        )
        for key, file_names in list(verdict.differences.items())[:_MAX_LISTED_DIFFERENCES]
    ]
    if omitted_count := len(verdict.differences) - len(lines):
        lines.append(translate(language, "check.more_differences", count=omitted_count))
    return lines


def describe_experiment(experiment: Any, language: Language) -> str:
    """Name the lab, the data and the methods of `experiment`."""
    t = partial(translate, language)
    lab_name = get_lab_name(experiment)
    if lab_name == "linear":
        data = [experiment.name, t("check.data.points", count=len(experiment.points))]
        data += [data_set.name for data_set in experiment.other_data_sets]
        methods = [t(f"linear.name.{rule}") for rule in experiment.settings.rules]
    elif lab_name == "faces":
        data = [_name_face_set(experiment, language)]
        methods = [t(f"methods.{key}.name") for key in experiment.methods]
        methods += experiment.external_methods
    else:
        data = [t("check.data.photo" if experiment.digest else "check.data.sample_photo")]
        methods = [experiment.settings.cascade]
    separator = t("app.list_separator")
    return t(
        "check.experiment",
        lab=t(f"app.{lab_name}.title"),
        data=separator.join(filter(None, data)),
        methods=separator.join(methods),
    )


def find_identical_submissions(submissions: Sequence[Submission]) -> list[list[list[Submission]]]:
    """Find who else used the same data and settings. Names and the order of points are ignored.

    Returns:
        For each submission and each of its items, the other submissions with such an experiment.
    """
    digests = [
        [set(_compute_digests(item.experiment)) for item in submission.report.items]
        if submission.report
        else []
        for submission in submissions
    ]
    indices_by_digest = defaultdict(set)
    for index, item_digests in enumerate(digests):
        for digest in set().union(*item_digests):
            indices_by_digest[digest].add(index)

    def find_others(index: int, item_digests: set[bytes]) -> list[Submission]:
        indices = set().union(*(indices_by_digest[digest] for digest in item_digests))
        return [submissions[other] for other in sorted(indices - {index})]

    return [[find_others(index, item) for item in items] for index, items in enumerate(digests)]


def encode_marks_csv(rows: list[list[str]]) -> bytes:
    """Encode the rows as CSV. Text that a spreadsheet would evaluate or convert gets a ``'``."""
    import pandas as pd

    from prlib.report.tables import encode_csv

    header, *body = rows
    cells = [[f"'{cell}" if _CONVERTED_TEXT.match(cell) else cell for cell in row] for row in body]
    return encode_csv(pd.DataFrame(cells, columns=header))


def encode_marks_workbook(rows: list[list[str]]) -> bytes:
    """Encode the rows as an Excel workbook in which every cell has the type text."""
    import openpyxl

    workbook = openpyxl.Workbook()
    sheet = workbook.active
    for row in rows:
        sheet.append(row)
    for cells, width in zip(sheet.columns, _COLUMN_WIDTHS.values(), strict=True):
        sheet.column_dimensions[cells[0].column_letter].width = width
        for cell in cells:
            cell.data_type, cell.number_format = "s", "@"
    sheet.freeze_panes = "B2"
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


def _name_face_set(experiment: Any, language: Language) -> str:
    from prlib.datasets.practice import practice_faces

    if experiment.matches_faces(practice_faces()):
        return translate(language, "check.data.practice")
    digest = experiment.digest[:_DIGEST_PREFIX_LENGTH]
    return experiment.dataset_name or translate(language, "check.data.faces", digest=digest)


def _compute_digests(experiment: Any) -> Iterator[bytes]:
    """Hash the data and the settings, once for each data set of `experiment`."""
    experiments = [experiment]
    if get_lab_name(experiment) == "linear":
        from prlib.linear.data_sets import list_experiments

        experiments = list_experiments(experiment)
    for single_experiment in experiments:
        values = _remove_cosmetic_fields(msgspec.to_builtins(single_experiment))
        values["points"] = sorted(values.get("points", ()))
        yield hashlib.sha256(msgspec.json.encode(values)).digest()


def _remove_cosmetic_fields(values: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _remove_cosmetic_fields(value) if isinstance(value, dict) else value
        for name, value in values.items()
        if name not in _COSMETIC_FIELDS
    }


def _identify_author(submission: Submission) -> str:
    name = submission.author.name
    return f"{name} ({submission.name})" if name else submission.name


def _join_numbered(texts: list[str]) -> str:
    """Join one text per item, with the item's number if there are several items."""
    if len(texts) == 1:
        return texts[0]
    return "; ".join(f"[{number}] {text}" for number, text in enumerate(texts, 1) if text)
