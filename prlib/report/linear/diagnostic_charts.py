"""Charts of a single run, for the page and the report: learning curves, weight space, steps."""

from collections.abc import Callable
from typing import Any, NamedTuple

import altair as alt
import numpy as np
import pandas as pd

from prlib.linear.comparison import RuleComparison
from prlib.linear.decision_regions import extract_weight_space_regions
from prlib.linear.sensitivity import compute_criterion_surface, is_step_invariant, run_step_sweep
from prlib.linear.training_run import TrainingRun
from prlib.locales import Language, Message, join_sentences, translate
from prlib.palette import COLOURS
from prlib.report.linear.chart_layers import (
    create_plane_axes,
    create_point_layer,
    create_polygon_layer,
)
from prlib.report.linear.style import ERROR_COLOUR

_CRITERION_COLOUR, _TRAJECTORY_COLOUR, _SOLUTION_COLOUR = COLOURS[:3]
_HEIGHT_PIXELS = 280
_HEIGHT_WITH_LEGEND_PIXELS = 330
_MAX_MARKED_UPDATES = 29
"""A learning curve with at most this many points has a marker at each."""

_MAX_TICK_COUNT = 6
_MAX_FIXED_NOTATION_VALUE = 1e6
# An axis is linear if its maximum is small, in absolute terms or relative to the median.
_MAX_LINEAR_VALUE = 50
_MAX_LINEAR_RATIO_TO_MEDIAN = 10
_MAX_LINEAR_UPDATE = 200


class CaptionedChart(NamedTuple):
    """A chart with its translated caption."""

    chart: alt.TopLevelMixin
    caption: str


def create_learning_curve_chart(
    comparison: RuleComparison, run: TrainingRun, language: Language
) -> CaptionedChart:
    """Chart the criterion and the error count against the update. See `CHART_BUILDERS`."""
    data = _tabulate_learning_curves(run)
    update_axis = _create_count_axis_options(data["update"], "update", language)
    criterion_axis = _create_axis_options(
        data["criterion"], "criterion", language, titleColor=_CRITERION_COLOUR
    )
    error_axis = _create_count_axis_options(
        data["errors"], "errors", language, titleColor=ERROR_COLOUR
    )

    base = alt.Chart(data).encode(alt.X("update:Q", **update_axis))
    markers: Any = {"color": _CRITERION_COLOUR} if len(data) <= _MAX_MARKED_UPDATES else False
    criterion_line = base.mark_line(color=_CRITERION_COLOUR, point=markers)
    error_line = base.mark_line(color=ERROR_COLOUR, strokeWidth=1.2, interpolate="step-after")
    chart = alt.layer(
        criterion_line.encode(alt.Y("criterion:Q", **criterion_axis)),
        error_line.encode(alt.Y("errors:Q", **error_axis)),
    ).resolve_scale(y="independent")
    caption = translate(language, "linear.caption.learning_curves", rule=_get_rule_title(run))
    return CaptionedChart(chart.properties(width="container", height=_HEIGHT_PIXELS), caption)


def create_weight_space_chart(
    comparison: RuleComparison, run: TrainingRun, language: Language
) -> CaptionedChart:
    """Chart the trajectory of two weights over the criterion's contours. See `CHART_BUILDERS`."""
    surface = compute_criterion_surface(run)
    axes = create_plane_axes(surface.x_values, surface.y_values, titles=("a1", "a2"))

    # The translucent regions are nested, so that lower criterion values have a stronger colour.
    regions, solution_region = extract_weight_space_regions(surface, run.config.margin)
    layers = [
        create_polygon_layer(region, axes, _CRITERION_COLOUR, opacity=0.09) for region in regions
    ]
    trajectory = create_point_layer(surface.trajectory, axes)
    start = create_point_layer(surface.trajectory[:1], axes)
    end = create_point_layer(surface.trajectory[-1:], axes)
    layers += [
        create_polygon_layer(solution_region, axes, _SOLUTION_COLOUR, opacity=0.55),
        trajectory.mark_line(color=_TRAJECTORY_COLOUR, strokeWidth=1.6, strokeJoin="round"),
        start.mark_point(color=_TRAJECTORY_COLOUR, size=90, opacity=1),
        end.mark_circle(color=_TRAJECTORY_COLOUR, size=110, opacity=1),
    ]
    chart = alt.layer(*layers).properties(width="container", height=_HEIGHT_PIXELS)

    messages = [Message("linear.caption.weight_space", rule=_get_rule_title(run))]
    if len(solution_region):
        messages.append(Message("linear.caption.solution_region"))
    if run.is_whitened:
        messages.append(Message("linear.caption.whitened"))
    if run.rule.adapts_targets:
        messages.append(Message("linear.caption.initial_targets"))
    if run.training_set.discriminant_count > 1:
        messages.append(Message("linear.caption.displayed_class", name=comparison.class_names[-1]))
    return CaptionedChart(chart, join_sentences(messages, language))


def create_step_sweep_chart(
    comparison: RuleComparison, run: TrainingRun, language: Language
) -> CaptionedChart:
    """Chart the criterion against the update for several steps. See `CHART_BUILDERS`."""
    sweep_runs = run_step_sweep(run)
    legend_labels = [_format_step_label(sweep_run, language) for sweep_run in sweep_runs]
    data = pd.concat(
        _tabulate_learning_curves(sweep_run).assign(step=label)
        for sweep_run, label in zip(sweep_runs, legend_labels, strict=True)
    )
    if run.rule.criterion == "squared_error":
        data = _truncate_diverging_curves(data)
    update_axis = _create_count_axis_options(data["update"], "update", language)
    criterion_axis = _create_axis_options(data["criterion"], "criterion", language)
    chart = (
        alt.Chart(data)
        .mark_line(strokeWidth=1.6)
        .encode(
            alt.X("update:Q", **update_axis),
            alt.Y("criterion:Q", **criterion_axis),
            alt.Color("step:N", sort=legend_labels).legend(title=None, orient="bottom", columns=2),
        )
        .properties(width="container", height=_HEIGHT_WITH_LEGEND_PIXELS)
    )

    messages = [Message("linear.caption.step_sweep", rule=_get_rule_title(run))]
    if run.is_whitened:
        messages.append(Message("linear.caption.whitened"))
    if is_step_invariant(run):
        messages.append(Message("linear.caption.step_invariant"))
    return CaptionedChart(chart, join_sentences(messages, language))


CHART_BUILDERS: dict[str, Callable[[RuleComparison, TrainingRun, Language], CaptionedChart]] = {
    "curves": create_learning_curve_chart,
    "weight_space": create_weight_space_chart,
    "steps": create_step_sweep_chart,
}
"""The chart functions by name, which is also part of the figure's file name in a report.

Each takes a comparison, one of its runs from `select_runs_for_chart`, and the language of the text.
"""


def select_runs_for_chart(chart_name: str, comparison: RuleComparison) -> list[TrainingRun]:
    """Select the runs that a chart applies to.

    Args:
        chart_name: A key of `CHART_BUILDERS`.
        comparison: The results.

    Returns:
        All runs, except that the step sweep omits the rules that have no steps to compare.
    """
    if chart_name == "steps":
        return [run for run in comparison.runs if run.rule.select_sensitivity_steps(run.features)]
    return list(comparison.runs)


def _get_rule_title(run: TrainingRun) -> Message:
    return Message(f"linear.name.{run.rule.name}")


def _format_step_label(run: TrainingRun, language: Language) -> str:
    stop_reason = translate(language, f"linear.outcome.{run.result.stop_reason}")
    return f"η = {run.result.step:g}: {stop_reason}"


def _tabulate_learning_curves(run: TrainingRun) -> pd.DataFrame:
    """Return one row per displayed update that has a finite criterion."""
    data = pd.DataFrame(
        {
            "update": run.display_updates,
            "criterion": run.learning_curves.criterion_values,
            "errors": run.learning_curves.error_counts,
        }
    )
    return data[np.isfinite(data["criterion"])]


def _truncate_diverging_curves(data: pd.DataFrame) -> pd.DataFrame:
    """Clip the curves at twice the criterion of ``a = 0``, and end those that stay above it."""
    ceiling = 2 * data["criterion"].iloc[0]
    is_above_ceiling = data["criterion"] > ceiling
    exceedance_counts = is_above_ceiling.groupby(data["step"].to_numpy()).cumsum()
    data = data[exceedance_counts.to_numpy() < 2]
    return data.assign(criterion=data["criterion"].clip(upper=ceiling))


def _create_count_axis_options(
    values: pd.Series, column: str, language: Language, **axis_options: Any
) -> dict[str, Any]:
    """Like `_create_axis_options`, with few enough ticks that all are integers."""
    tick_count = min(_MAX_TICK_COUNT, max(1, int(values.max())))
    return _create_axis_options(
        values, column, language, tickCount=tick_count, grid=False, **axis_options
    )


def _create_axis_options(
    values: pd.Series, column: str, language: Language, **axis_options: Any
) -> dict[str, Any]:
    """Select a linear axis from 0, or a logarithmic one if that would flatten most `values`."""
    axis_options["title"] = translate(language, f"linear.column.{column}")
    max_value = float(values.max())
    is_fixed_notation = max_value < _MAX_FIXED_NOTATION_VALUE
    linear_limit = max(_MAX_LINEAR_VALUE, _MAX_LINEAR_RATIO_TO_MEDIAN * values.quantile(0.5))
    if column == "update":
        linear_limit = min(linear_limit, _MAX_LINEAR_UPDATE)
    if max_value <= linear_limit:
        return {"axis": alt.Axis(**axis_options, format="~r" if is_fixed_notation else "~e")}

    decade_count = int(np.log10(max_value)) + 1
    decades_per_tick = 1 + decade_count // (_MAX_TICK_COUNT + 1)
    ticks = [0, *(10.0**exponent for exponent in range(0, decade_count, decades_per_tick))]
    number_format = ",.0f" if is_fixed_notation else ".0e"
    return {
        "scale": alt.Scale(type="symlog", domain=[0, max_value], nice=False),
        "axis": alt.Axis(**axis_options, values=ticks, format=number_format),
    }
