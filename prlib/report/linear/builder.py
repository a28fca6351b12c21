"""Assembly of the linear lab's report: the tables and the figures of each data set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import altair as alt

from prlib.datasets.presets import DUDA_TABLE, PRESETS
from prlib.linear.comparison import DataSetResult, RuleComparison
from prlib.linear.data_sets import get_data_set_name
from prlib.linear.diagnosis import diagnose_run
from prlib.linear.experiment import LinearExperiment, LinearSettings
from prlib.linear.features import PolynomialBasis
from prlib.linear.training_run import TrainingRun
from prlib.linear.user_weights import get_valid_user_weights
from prlib.linear.viewport import fit_view
from prlib.locales import Language, Message, join_sentences, translate
from prlib.report.course.references import REFERENCES
from prlib.report.document import Analysis, Block, Code, Figure, Heading, Paragraph, Report, Table
from prlib.report.linear import report_tables
from prlib.report.linear.boundary_chart import create_boundary_chart
from prlib.report.linear.code_snippet import generate_code_snippet
from prlib.report.linear.diagnostic_charts import CHART_BUILDERS, select_runs_for_chart


def build_report(comparison: RuleComparison, language: Language) -> Report:
    """Build the report of an experiment, training the rules on its other data sets.

    Args:
        comparison: The results of the selected data set.
        language: The language of the report.
    """
    experiment = comparison.experiment
    return assemble_report(
        experiment, report_tables.run_data_sets(experiment, comparison), language
    )


def assemble_report(
    experiment: LinearExperiment, results: Sequence[DataSetResult], language: Language
) -> Report:
    """Build the report of `experiment` from the `results` of each of its data sets."""
    t = partial(translate, language)
    names = [get_data_set_name(experiment, index, language) for index in range(len(results))]
    blocks: list[Block] = []
    point_tables: list[Table] = []
    selected_section = None
    for index, result in enumerate(results):
        data_set_tables = report_tables.build_data_set_tables(
            experiment, result, index, language, include_time=True
        )
        point_tables += data_set_tables.points
        if len(results) > 1:
            blocks.append(Heading(names[index]))
        if result.comparison:
            section = _DataSetSection(experiment, index, result.comparison, language)
            blocks += section.build_results(data_set_tables.results)
            if index == experiment.data_set_index:
                selected_section = section
        elif result.error:
            blocks.append(Paragraph(result.error.message.to(language)))

    comparisons = [result.comparison for result in results if result.comparison]
    blocks.append(Analysis("linear.results"))
    if any(comparison.test_count for comparison in comparisons):
        blocks.append(Analysis("linear.test"))
    for table in report_tables.build_comparison_tables(results, language):
        blocks += [Heading(t("linear.report.data_sets")), table, Analysis("linear.datasets")]
    if selected_section:
        blocks += [*selected_section.build_convergence(), *selected_section.build_program_check()]

    appendix: list[Block] = [
        Heading(t("linear.report.code")),
        Code(generate_code_snippet(experiment)),
    ]
    if point_tables:
        appendix += [Heading(t("linear.report.points")), *point_tables]
    topics = [f"linear.{rule.name}" for rule in experiment.settings.get_rules()]
    if experiment.settings.degree > 1:
        topics.append("linear.polynomial")
    if any(comparison.training_set.class_count > 2 for comparison in comparisons):
        topics.append("linear.multiclass")
    return Report(
        t("linear.report.title"),
        language,
        blocks,
        _format_settings(experiment.settings, language),
        credits=[REFERENCES["duda"]] if any(map(_uses_duda_table, results)) else [],
        topics=topics,
        dataset_name=t("linear.report.list_separator").join(names)
        if len(results) > 1
        else experiment.name or _describe_points(experiment, language),
        appendix=appendix,
    )


@dataclass(frozen=True)
class _DataSetSection:
    """The blocks of the data set at `index` of `experiment`, whose results are `comparison`."""

    experiment: LinearExperiment
    index: int
    comparison: RuleComparison
    language: Language

    def build_results(self, result_tables: list[Table]) -> Iterator[Block]:
        """Yield the tables, and the outcome and the boundary of each rule."""
        comparison = self.comparison
        sample_count, feature_count = comparison.training_set.X.shape
        class_count = comparison.training_set.class_count
        sentences: list[str] = [
            Message(
                "linear.report.data_summary",
                point_count=sample_count,
                class_count=class_count,
                feature_count=feature_count,
            )
        ]
        if comparison.test_count:
            sentences.append(Message("linear.report.test_summary", count=comparison.test_count))
        if description := fit_view(comparison.experiment)[0].describe(self.language):
            sentences.append(description)
        yield Paragraph(join_sentences(sentences, self.language))
        yield from result_tables
        for run in comparison.runs:
            yield from self._build_rule_result(run)

    def build_convergence(self) -> Iterator[Block]:
        """Yield the learning curve of each iterative run, and a step sweep if needed."""
        comparison = self.comparison
        figures = []
        for run in comparison.runs:
            chart_names = ["curves"] if run.result.update_count > 1 else []
            is_step_at_fault = diagnose_run(comparison, run).suggested_fix == "use_automatic_step"
            if is_step_at_fault and run in select_runs_for_chart("steps", comparison):
                chart_names.append("steps")
            for name in chart_names:
                chart, caption = CHART_BUILDERS[name](comparison, run, self.language)
                figures.append(self._create_figure(f"{run.rule.name}-{name}", [caption], chart))
        if figures:
            yield Heading(translate(self.language, "linear.report.convergence"))
            yield from figures
            yield Analysis("linear.convergence")

    def build_program_check(self) -> Iterator[Block]:
        """Yield the verdict on the user's weights, the calculations and the boundary."""
        user_weights = get_valid_user_weights(self.comparison)
        if user_weights is None:
            return
        title = Message("linear.name.user_weights")
        basis = PolynomialBasis(self.experiment.settings.degree)
        chart = create_boundary_chart(self.comparison, basis, user_weights.weights, self.language)
        yield Heading(title.to(self.language))
        yield Paragraph(join_sentences(user_weights.messages, self.language))
        yield from (Paragraph(line.to(self.language)) for line in user_weights.calculations)
        yield self._create_figure("own-boundary", self._describe_boundary(title), chart)
        yield Analysis("linear.program")

    def _build_rule_result(self, run: TrainingRun) -> Iterator[Block]:
        title = Message(f"linear.name.{run.rule.name}")
        messages = list(diagnose_run(self.comparison, run).messages)
        if run.is_whitened and not run.rule.is_affine_invariant:
            key = "whitened" if run.result.step is None else "whitened_step"
            messages.append(Message(f"linear.caption.{key}", step=run.result.step))
        outcome = join_sentences(messages, self.language)
        yield Paragraph(translate(self.language, "linear.report.outcome", rule=title, text=outcome))

        chart = create_boundary_chart(
            self.comparison,
            run.result.basis,
            run.result.weights,
            self.language,
            run.support_indices,
        )
        sentences = self._describe_boundary(title)
        if run.support_indices:
            sentences.append(Message("linear.caption.support_vectors"))
        yield self._create_figure(f"{run.rule.name}-boundary", sentences, chart)

    def _describe_boundary(self, title: Message) -> list[str]:
        sentences: list[str] = [Message("linear.caption.boundary", rule=title)]
        if self.comparison.test_count:
            sentences.append(Message("linear.caption.test_markers"))
        if self.comparison.experiment.feature_count > 2:
            sentences.append(Message("linear.caption.projection"))
        return sentences

    def _create_figure(self, stem: str, sentences: list[str], chart: alt.TopLevelMixin) -> Figure:
        caption = join_sentences(sentences, self.language)
        return Figure(
            report_tables.format_block_name(stem, self.index),
            report_tables.format_caption(caption, self.experiment, self.index, self.language),
            chart,
        )


def _describe_points(experiment: LinearExperiment, language: Language) -> str:
    """Name an unnamed data set by the preset that it equals, or else by its size."""
    t = partial(translate, language)
    samples = sorted(point[:-1] for point in experiment.points)
    duda_classes = [
        number for number, points in DUDA_TABLE.items() if set(map(tuple, points)) <= set(samples)
    ]
    if duda_classes and samples == sorted(tuple(p) for n in duda_classes for p in DUDA_TABLE[n]):
        labels = t("app.list_separator").join(f"ω{number}" for number in duda_classes)
        return f"{t('linear_page.preset.duda')} {labels}"
    for name, create_preset in PRESETS.items():
        if samples == sorted(map(tuple, create_preset().X.tolist())):
            return t(f"linear_page.preset.{name}")
    return t("check.data.points", count=len(samples))


def _uses_duda_table(result: DataSetResult) -> bool:
    """Return whether the data set contains a whole class of Duda's table."""
    samples = {point[:-1] for point in result.experiment.points}
    return any(set(map(tuple, points)) <= samples for points in DUDA_TABLE.values())


def _format_settings(settings: LinearSettings, language: Language) -> dict[str, str]:
    """Map the label of each setting that affects the results to its formatted value."""
    t = partial(translate, language)
    field_names = {name for rule in settings.get_rules() for name in rule.setting_fields}
    if not settings.start_weights:
        field_names.discard("start_weights")
    if settings.test_share:
        field_names |= {"test_share", "test_seed"}
    values = {
        "rules": ", ".join(t(f"linear.rules.{name}") for name in settings.rules),
        "degree": t(f"linear.degree.{settings.degree}"),
    } | {
        name: _format_setting_value(getattr(settings, name), language)
        for name in settings.__struct_fields__
        if name in field_names
    }
    return {t(f"linear.{name}.label"): value for name, value in values.items()}


def _format_setting_value(value: object, language: Language) -> str:
    if value is None:
        return translate(language, "linear.settings.automatic")
    if isinstance(value, bool):
        return translate(language, "linear.settings.yes" if value else "linear.settings.no")
    if isinstance(value, tuple):
        return ", ".join(f"{number:.15g}" for number in value)
    return str(value)
