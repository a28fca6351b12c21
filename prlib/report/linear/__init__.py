"""The linear lab's report, tables, code snippet and animation.

The page needs only `tables` and `code_snippet` at start-up, so nothing here imports the modules
that load Altair and pandas.
"""

from prlib.linear.experiment import LinearExperiment
from prlib.locales import Language
from prlib.report.document import Report, Table
from prlib.report.linear import report_tables


def rerun(experiment: LinearExperiment, language: Language) -> Report:
    """Run a saved experiment and build its report.

    Args:
        experiment: The points and settings.
        language: The language of the report.

    Raises:
        InputError: As for `prlib.linear.comparison.compare_rules`, if no data set can be run.
    """
    from prlib.report.linear.builder import assemble_report

    return assemble_report(experiment, report_tables.run_data_sets(experiment), language)


def rerun_tables(experiment: LinearExperiment, language: Language) -> list[Table]:
    """Return the tables of `rerun`'s report in its order, without timing and without charts."""
    results = report_tables.run_data_sets(experiment)
    data_set_tables = [
        report_tables.build_data_set_tables(experiment, result, index, language, include_time=False)
        for index, result in enumerate(results)
    ]
    return [
        *(table for tables in data_set_tables for table in tables.results),
        *report_tables.build_comparison_tables(results, language),
        *(table for tables in data_set_tables for table in tables.points),
    ]
