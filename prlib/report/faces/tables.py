"""Result tables with localised column titles. Rates are percentages with two decimals."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from prlib.evaluation import CATALOGUE, EvaluationResults
from prlib.evaluation.paper_table import PaperTable, format_training_size
from prlib.locales import Language, translate
from prlib.report.document import Table
from prlib.report.faces import labels

_MIN_DISPLAYED_P_VALUE = 0.001
_CURVE_CAPTION_KEYS = {"mean": "faces.caption.curve_mean", "spread": "faces.caption.curve_std"}


def create_summary_table(results: EvaluationResults, language: Language) -> pd.DataFrame:
    """Tabulate each method's mean accuracy, standard deviation and time per split.

    Args:
        results: Results of a comparison.
        language: Language of the text.

    Returns:
        One row per method. A failed method has the reason in its accuracy cell. With parameter
        search, a further column gives the value that was selected most often.
    """
    summary = results.summary
    columns = {
        "method": labels.get_method_names(summary["method"], language),
        "accuracy": [
            failure.to(language) if failure else _convert_to_percent(mean)
            for mean, failure in zip(summary["mean"], summary["failure"], strict=True)
        ],
        "std": [_convert_to_percent(std) for std in summary["spread"]],
        "milliseconds": list((1000 * summary["seconds"]).round(2)),
    }
    if any(trial.tuned_value is not None for trial in results.trials):
        columns["tuned_value"] = [
            _format_tuned_value(results, key, language) for key in summary["method"]
        ]
    return _create_table(columns, language)


def create_curve_tables(
    results: EvaluationResults, curve_name: str, language: Language
) -> list[Table]:
    """Tabulate the mean accuracy and the standard deviation of a curve.

    Args:
        results: Results of the curve.
        curve_name: Key in `CURVES` or `CLASSIC_CURVES`.
        language: Language of the text.

    Returns:
        A table for each statistic that has any value, named after its column in the summary. It
        has one row per x value and one column per method.
    """
    summary = results.summary
    x_column = results.condition_columns[-1]
    curve_title = labels.get_curve_title(curve_name, language)
    tables = []
    for statistic, caption_key in _CURVE_CAPTION_KEYS.items():
        if summary[statistic].isna().all():
            continue
        rows = summary.pivot(index=x_column, columns="method", values=statistic)
        # `pivot` sorts both axes, so restore the order of the plan.
        rows = rows.loc[summary[x_column].unique(), summary["method"].unique()]
        rows = (100 * rows).round(2)
        rows.columns = labels.get_method_names(rows.columns, language)
        rows = rows.reset_index(names=labels.get_curve_axis_title(curve_name, language))
        tables.append(Table(statistic, translate(language, caption_key, curve=curve_title), rows))
    return tables


def create_paper_table(results: EvaluationResults, language: Language) -> PaperTable:
    """Tabulate mean ± standard deviation, with one row per method and one column per condition."""
    return PaperTable.from_summary(
        results.summary,
        results.condition_columns,
        language=language,
        get_method_name=partial(labels.get_method_name, language=language),
    )


def create_split_table(results: EvaluationResults, language: Language) -> pd.DataFrame:
    """Tabulate accuracy with one row per split and one column per successful method."""
    accuracies = results.table.pivot(index="repeat", columns="method", values="accuracy")
    rows = (100 * accuracies[results.successful_methods]).round(2)
    rows.columns = labels.get_method_names(rows.columns, language)
    rows.insert(0, labels.get_column_title("split", language), rows.index + 1)
    return rows


def create_significance_table(results: EvaluationResults, language: Language) -> pd.DataFrame:
    """Tabulate the paired test of each pair of successful methods, at each training size."""
    pairs = results.differences
    has_sizes = results.summary["train_per_person"].nunique() > 1
    sizes = list(map(format_training_size, pairs["train_per_person"]))
    columns = {
        **({"training_size": sizes} if has_sizes else {}),
        "first_method": labels.get_method_names(pairs["first"], language),
        "second_method": labels.get_method_names(pairs["second"], language),
        "difference": [_convert_to_percent(difference) for difference in pairs["difference"]],
        "p": [_format_p_value(p_value) for p_value in pairs["p"]],
        "p_holm": [_format_p_value(p_value) for p_value in pairs["p_holm"]],
        "significant": [
            translate(language, f"faces.significance.{'yes' if is_significant else 'no'}")
            for is_significant in pairs["differ"]
        ],
    }
    return _create_table(columns, language)


def create_verification_table(results: EvaluationResults, language: Language) -> pd.DataFrame:
    """Tabulate each scored method's rank-1 rate, rank-5 rate and equal error rate."""
    keys = results.scored_methods
    match_curves = [results.cumulative_match(key, max_rank=5) for key in keys]
    columns = {
        "method": labels.get_method_names(keys, language),
        "rank_1": [_convert_to_percent(rates[0]) for rates in match_curves],
        "rank_5": [_convert_to_percent(rates[4]) for rates in match_curves],
        "equal_error_rate": [_convert_to_percent(results.equal_error_rate(key)) for key in keys],
    }
    return _create_table(columns, language)


def _create_table(columns: Mapping[str, object], language: Language) -> pd.DataFrame:
    return pd.DataFrame(
        {labels.get_column_title(column, language): values for column, values in columns.items()}
    )


def _format_tuned_value(results: EvaluationResults, method_key: str, language: Language) -> str:
    value_counts = Counter(
        trial.tuned_value
        for trial in results.trials
        if trial.method == method_key and trial.tuned_value is not None
    )
    parameter = CATALOGUE[method_key].tuned_parameter if method_key in CATALOGUE else None
    if not value_counts or parameter is None:
        return "–"
    most_common_value, _ = value_counts.most_common(1)[0]
    parameter_label = labels.get_parameter_label(method_key, parameter.name, language)
    return f"{parameter_label} = {most_common_value}"


def _convert_to_percent(fraction: float) -> float:
    return float(np.round(100 * fraction, 2))


def _format_p_value(p_value: float) -> str:
    return f"< {_MIN_DISPLAYED_P_VALUE}" if p_value < _MIN_DISPLAYED_P_VALUE else f"{p_value:.3f}"
