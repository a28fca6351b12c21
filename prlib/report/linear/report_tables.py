"""The tables of the report, as blocks. `prlib check` builds them without the figures."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from prlib.linear.comparison import DataSetResult, RuleComparison, compare_data_sets
from prlib.linear.data_sets import get_data_set_name
from prlib.linear.experiment import LinearExperiment
from prlib.locales import Language, translate
from prlib.report.document import Table
from prlib.report.linear import tables
from prlib.report.linear.code_snippet import is_listed


class DataSetTables(NamedTuple):
    """The tables of one data set. Names after the first data set's have its number as a suffix.

    Attributes:
        results: The results and the weights. Empty if the rules cannot be trained on the data set.
        points: The points and the test points, if there are few enough to list.
    """

    results: list[Table]
    points: list[Table]


def run_data_sets(
    experiment: LinearExperiment, current: RuleComparison | None = None
) -> list[DataSetResult]:
    """Call `compare_data_sets`, and raise the selected data set's error if none has results."""
    results = compare_data_sets(experiment, current)
    error = results[experiment.data_set_index].error
    if error and not any(result.comparison for result in results):
        raise error
    return results


def format_block_name(stem: str, index: int) -> str:
    """Return the name of a table or a figure of the data set at `index`."""
    return f"{stem}-{index + 1}" if index else stem


def format_caption(
    caption: str, experiment: LinearExperiment, index: int, language: Language
) -> str:
    """Add the name of the data set at `index` to `caption`, unless it is alone and unnamed."""
    if not (experiment.name or experiment.other_data_sets):
        return caption
    name = get_data_set_name(experiment, index, language)
    return translate(language, "linear.caption.data_set", caption=caption, name=name)


def build_comparison_tables(results: Sequence[DataSetResult], language: Language) -> list[Table]:
    """Return the table of the rules across the data sets, or no table for a single data set."""
    if len(results) == 1:
        return []
    rows = tables.create_data_frame(tables.build_data_set_rows(results, language))
    return [Table("data-sets", translate(language, "linear.caption.data_sets"), rows)]


def build_data_set_tables(
    experiment: LinearExperiment,
    result: DataSetResult,
    index: int,
    language: Language,
    *,
    include_time: bool,
) -> DataSetTables:
    """Build the tables of the data set at `index` of `experiment`, whose results are `result`."""
    t = partial(translate, language)

    def build_table(stem: str, caption: str, rows: tables.TableRows) -> Table:
        return Table(
            format_block_name(stem, index),
            format_caption(caption, experiment, index, language),
            tables.create_data_frame(rows),
            time_columns=[t("linear.column.time")] if stem == "results" else [],
        )

    data_set_tables = DataSetTables([], [])
    if comparison := result.comparison:
        rows = tables.build_result_rows(comparison, language, include_time=include_time)
        caption = (
            f"{t('linear.caption.weights')} {tables.describe_decision_rule(comparison, language)}"
        )
        data_set_tables.results.extend(
            [
                build_table("results", t("linear.caption.results"), rows),
                build_table("weights", caption, tables.build_weight_rows(comparison, language)),
            ]
        )
    data_set = result.experiment
    for stem, points in (("points", data_set.points), ("test-points", data_set.test_points)):
        if points and is_listed(data_set):
            rows = tables.build_point_rows(data_set, points, language)
            caption = t(f"linear.caption.{stem.replace('-', '_')}")
            data_set_tables.points.append(build_table(stem, caption, rows))
    return data_set_tables
