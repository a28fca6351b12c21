"""The tables of a rule comparison, as lists of rows. Only file export imports pandas."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from prlib.linear.comparison import DataSetResult, RuleComparison
from prlib.linear.diagnosis import diagnose_run
from prlib.linear.experiment import LinearExperiment, Point
from prlib.linear.features import PolynomialBasis, format_term_names
from prlib.linear.user_weights import get_valid_user_weights
from prlib.locales import Language, translate
from prlib.report.tables import encode_csv

if TYPE_CHECKING:
    import pandas as pd

type TableRows = list[list[Any]]
"""A header row, followed by the data rows. None is an empty cell."""

_RESULT_COLUMNS = ("rule", "updates", "epochs", "errors", "time", "stop_reason")
_TEST_COLUMNS = ("training_error", "test_errors", "test_error")
_ERRORS_INDEX = _RESULT_COLUMNS.index("errors")
_MAX_WEIGHT_COLUMNS = 6
_MAX_SUMMARY_WEIGHTS = 21


def build_result_rows(
    comparison: RuleComparison, language: Language, *, include_time: bool = True
) -> TableRows:
    """Tabulate the counts, the training time and the outcome of each run.

    Args:
        comparison: The results. Valid user weights add a last row, and test points add
            `_TEST_COLUMNS` after the errors.
        language: The language of the text.
        include_time: Whether to measure the training times, which waits for compilation. If False,
            those cells are empty.
    """
    t = partial(translate, language)
    rows: TableRows = [[t(f"linear.column.{column}") for column in _RESULT_COLUMNS]]
    for run in comparison.runs:
        milliseconds = float(f"{run.fit_seconds * 1000:.3g}") if include_time else None
        rows.append(
            [
                t(f"linear.name.{run.rule.name}"),
                run.result.update_count,
                run.result.epoch_count,
                run.error_count,
                milliseconds,
                t(f"linear.outcome.{diagnose_run(comparison, run).outcome}"),
            ]
        )
    user_weights = get_valid_user_weights(comparison)
    if user_weights is not None:
        name = t("linear.name.user_weights")
        rows.append([name, None, None, user_weights.error_count, None, None])
    if comparison.test_count:
        test_counts = [comparison.count_test_errors(run) for run in comparison.runs]
        if user_weights is not None:
            basis = PolynomialBasis(comparison.experiment.settings.degree)
            points = comparison.point_split.test
            test_counts.append(
                comparison.training_set.count_errors(points, basis, user_weights.weights)
            )
        index = _ERRORS_INDEX + 1
        rows[0][index:index] = [t(f"linear.column.{column}") for column in _TEST_COLUMNS]
        for row, count in zip(rows[1:], test_counts, strict=True):
            training_error = round(100 * row[_ERRORS_INDEX] / len(comparison.training_set.X), 1)
            row[index:index] = [
                training_error,
                count,
                round(100 * count / comparison.test_count, 1),
            ]
    return rows


def build_data_set_rows(results: Sequence[DataSetResult], language: Language) -> list[list[str]]:
    """Tabulate each rule on each data set, as text with a header row.

    Args:
        results: The result of `prlib.linear.comparison.compare_data_sets`.
        language: The language of the text.
    """
    t = partial(translate, language)
    has_test = any(result.comparison and result.comparison.test_count for result in results)
    columns = ["data_set", *_RESULT_COLUMNS[:4], *["test_errors"] * has_test, "stop_reason"]
    rows = [[t(f"linear.column.{column}") for column in columns]]
    for number, (experiment, comparison, error) in enumerate(results, start=1):
        name = experiment.name or t("linear_page.data_sets.default_name", number=number)
        if error:
            rows.append([name, *["–"] * (len(columns) - 2), error.message.to(language)])
        for run in comparison.runs if comparison else ():
            assert comparison is not None
            test_errors = _format_errors(comparison.count_test_errors(run), comparison.test_count)
            rows.append(
                [
                    name,
                    t(f"linear.name.{run.rule.name}"),
                    _format_cell(run.result.update_count),
                    _format_cell(run.result.epoch_count),
                    _format_errors(run.error_count, len(run.training_set.X)),
                    *[test_errors] * has_test,
                    t(f"linear.outcome.{diagnose_run(comparison, run).outcome}"),
                ]
            )
    return rows


def build_weight_rows(comparison: RuleComparison, language: Language) -> TableRows:
    """Tabulate the final weights, at 12 significant digits to hide rounding error.

    Args:
        comparison: The results. Valid user weights are included.
        language: The language of the text.

    Returns:
        One row per discriminant, or one row per weight if there are too many terms for columns.
    """
    t = partial(translate, language)
    term_names = _get_weight_names(comparison, language)
    class_names = comparison.class_names[-comparison.training_set.discriminant_count :]
    has_term_columns = len(term_names) <= _MAX_WEIGHT_COLUMNS

    header = [t("linear.column.rule"), t("linear.column.class")]
    if has_term_columns:
        header += term_names
    else:
        header += [t("linear.column.term"), t("linear.column.weights")]
    rows: TableRows = [header]
    for source_name, weights in _get_weights_by_source(comparison).items():
        title = t(f"linear.name.{source_name}")
        for class_name, discriminant in zip(class_names, weights, strict=True):
            values = [float(f"{weight:.12g}") for weight in discriminant]
            if has_term_columns:
                rows.append([title, class_name, *values])
            else:
                rows += [
                    [title, class_name, term_name, value]
                    for term_name, value in zip(term_names, values, strict=True)
                ]
    return rows


def build_summary_rows(
    comparison: RuleComparison, language: Language, *, include_time: bool
) -> list[list[str]]:
    """Format the result rows as text for the page, with the weights as a last column.

    Args:
        comparison: The results.
        language: The language of the text.
        include_time: As for `build_result_rows`.
    """
    header, *result_rows = build_result_rows(comparison, language, include_time=include_time)
    if comparison.test_count:
        # Each percentage joins its count, so that the table stays narrow.
        columns = slice(_ERRORS_INDEX, _ERRORS_INDEX + 1 + len(_TEST_COLUMNS))
        header[columns] = header[columns][::2]
        point_counts = (len(comparison.training_set.X), comparison.test_count)
        for row in result_rows:
            row[columns] = map(_format_errors, row[columns][::2], point_counts, strict=True)
    weights_title = translate(language, "linear.column.weights")
    weight_names = _get_weight_names(comparison, language)
    rows = [[*header, f"{weights_title} ({_join_abbreviated(weight_names)})"]]
    weight_matrices = _get_weights_by_source(comparison).values()
    for cells, weights in zip(result_rows, weight_matrices, strict=True):
        rows.append([*map(_format_cell, cells), _format_weights(weights)])
    return rows


def build_point_rows(
    experiment: LinearExperiment, points: tuple[Point, ...], language: Language
) -> TableRows:
    """Tabulate the features and the class names of `points` of `experiment`, with a header."""
    header = [*experiment.axes, translate(language, "linear.column.class")]
    return [header, *([*point[:-1], experiment.classes[int(point[-1])]] for point in points)]


def export_points_csv(experiment: LinearExperiment, language: Language) -> bytes:
    """Encode the points as a CSV file that `prlib.datasets.load_points` reads back unchanged."""
    return encode_csv(create_data_frame(build_point_rows(experiment, experiment.points, language)))


def format_summary_caption(comparison: RuleComparison, language: Language) -> str:
    """Return the caption of the table from `build_summary_rows`, in `language`."""
    caption = translate(language, "linear.caption.results")
    return f"{caption} {describe_decision_rule(comparison, language)}"


def describe_decision_rule(comparison: RuleComparison, language: Language) -> str:
    """Return a sentence in `language` that says how the scores determine the class."""
    class_names = comparison.class_names
    if comparison.training_set.discriminant_count == 1:
        return translate(language, "linear.caption.positive_class", name=class_names[1])
    return translate(language, "linear.caption.multiclass", names=", ".join(class_names))


def create_data_frame(rows: TableRows) -> pd.DataFrame:
    """Convert `rows` to a data frame, keeping integer columns integral despite empty cells."""
    import pandas as pd

    header, *data_rows = rows
    frame = pd.DataFrame(data_rows)
    nullable_integer_columns = [
        column for column in frame if {type(row[column]) for row in data_rows} == {int, type(None)}
    ]
    return frame.astype(dict.fromkeys(nullable_integer_columns, "Int64")).set_axis(header, axis=1)


def _get_weight_names(comparison: RuleComparison, language: Language) -> list[str]:
    term_names = format_term_names(
        comparison.experiment.settings.degree, comparison.experiment.feature_count
    )
    return [*term_names, translate(language, "linear.column.bias")]


def _get_weights_by_source(comparison: RuleComparison) -> dict[str, np.ndarray]:
    """Return the weights of each rule and of the user, keyed as in ``linear.name.*``."""
    weights = {run.rule.name: run.weights for run in comparison.runs}
    user_weights = get_valid_user_weights(comparison)
    if user_weights is not None:
        weights["user_weights"] = user_weights.weights
    return weights


def _format_cell(value: str | float | None) -> str:
    return f"{value:,}" if isinstance(value, int | float) else value or "–"


def _format_errors(error_count: int, point_count: int) -> str:
    return f"{error_count:,} ({error_count / point_count:.1%})" if point_count else "–"


def _join_abbreviated(texts: list[str]) -> str:
    """Join the texts of a weight vector with commas, omitting the middle of a long one."""
    if len(texts) > _MAX_SUMMARY_WEIGHTS:
        texts = [*texts[: _MAX_SUMMARY_WEIGHTS - 1], "…", texts[-1]]
    return ", ".join(texts)


def _format_weights(weights: np.ndarray) -> str:
    """Format one discriminant per line, with typographic minus signs and no negative zero."""
    lines = [f"({_join_abbreviated([f'{weight:z.6g}' for weight in row])})" for row in weights]
    return "\n".join(lines).replace("-", "−")
