"""Charts of accuracy: the comparison of methods, and the curves."""

import altair as alt
import numpy as np
import pandas as pd

from prlib.evaluation import EvaluationResults
from prlib.locales import Language
from prlib.palette import SHAPES
from prlib.report.faces.chart_style import (
    FULL_WIDTH_PROPERTIES,
    Y_AXIS_PROPERTIES,
    create_method_colour,
    create_method_legend,
)
from prlib.report.faces.labels import get_column_title, get_curve_axis_title, get_method_names

_ROW_HEIGHT = 38
_AXIS_STEP_PERCENT = 5
# A curve with more x values than this gets automatic ticks.
_MAX_EXPLICIT_TICKS = 9


def create_accuracy_chart(results: EvaluationResults, language: Language) -> alt.TopLevelMixin:
    """Create the comparison chart.

    Args:
        results: Results of a comparison, with at least one successful method.
        language: Language of the text.

    Returns:
        A chart with one row per method, which shows each split as a dot, the mean as a diamond,
        and ±1 standard deviation as a bar.
    """
    means = _get_mean_points(results, language)
    split_rows = results.table[results.table["method"].isin(results.successful_methods)]
    if means["spread"].isna().all():
        # With one split, or one test image per split, the dots would add no information.
        split_rows = split_rows[:0]
    split_points = pd.DataFrame(
        {
            "name": get_method_names(split_rows["method"], language),
            "mean": 100 * split_rows["accuracy"],
        }
    )

    min_accuracy = min([100, *means["mean"], *means["low"].dropna(), *split_points["mean"]])
    axis_start = max(0, _AXIS_STEP_PERCENT * ((min_accuracy - 1) // _AXIS_STEP_PERCENT))
    x_scale = {"domain": [axis_start, 100], "nice": False}
    x_title = get_column_title("accuracy", language)
    x_axis = {"grid": True, "tickCount": 6, "labelFlush": False}
    x = alt.X("mean:Q", title=x_title, scale=x_scale, axis=x_axis)
    y_axis = {"labelLimit": 160, "ticks": False, "domain": False, "labelPadding": 8}
    y = alt.Y("name:N", title=None, scale={"domain": list(means["name"])}, axis=y_axis)
    colour = create_method_colour(results.successful_methods, language, show_legend=False)

    base = alt.Chart(means).encode(x, y, colour)
    std_bars = base.mark_rule(strokeWidth=14, opacity=0.18).encode(
        alt.X("low:Q", title=x_title, scale=x_scale), x2="high:Q"
    )
    split_dots = alt.Chart(split_points).mark_circle(size=26, opacity=0.55).encode(x, y, colour)
    mean_markers = base.mark_point(size=170, shape="diamond", filled=True, opacity=1).encode(
        tooltip=_create_tooltips(language)
    )
    mean_labels = base.mark_text(dy=-15, fontWeight="bold").encode(alt.Text("mean:Q", format=".2f"))
    properties = FULL_WIDTH_PROPERTIES | {"height": alt.Step(_ROW_HEIGHT)}
    return alt.layer(std_bars, split_dots, mean_markers, mean_labels, **properties)


def create_curve_chart(
    results: EvaluationResults, curve_name: str, language: Language
) -> alt.TopLevelMixin:
    """Create a line chart of mean accuracy against the setting that a curve varies.

    Args:
        results: Results of the curve, with at least one successful point.
        curve_name: Key in `CURVES` or `CLASSIC_CURVES`.
        language: Language of the text.

    Returns:
        A chart with one line per method in a band of ±1 standard deviation. In a parameter sweep,
        a ring marks each value that ties for the peak.
    """
    means = _get_mean_points(results, language).rename(columns={results.condition_columns[-1]: "x"})
    x_title = get_curve_axis_title(curve_name, language)
    x = _create_curve_x(means["x"], x_title)
    y_title = get_column_title("accuracy", language)
    y = alt.Y("mean:Q", title=y_title, scale={"zero": False}, axis=Y_AXIS_PROPERTIES)

    method_keys = list(dict.fromkeys(means["method"]))
    show_legend = len(method_keys) > 1
    colour = create_method_colour(method_keys, language, show_legend=show_legend)
    shape = alt.Shape(
        "name:N",
        title=None,
        scale={"domain": get_method_names(method_keys, language), "range": list(SHAPES)},
        legend=create_method_legend(len(method_keys)) if show_legend else None,
    )

    base = alt.Chart(means).encode(x, y, colour)
    std_bands = base.mark_area(opacity=0.13).encode(
        alt.Y("low:Q", title=y_title, scale={"zero": False}), y2="high:Q"
    )
    markers = base.mark_point(size=55, filled=True, opacity=1).encode(
        shape, tooltip=[alt.Tooltip("x:N", title=x_title), *_create_tooltips(language)]
    )
    layers = [std_bands, base.mark_line(strokeWidth=2), markers]
    if results.condition_columns == ("value",):
        peak = alt.Chart(means.nlargest(1, "mean", keep="all")).encode(x, y, colour)
        layers.append(peak.mark_point(size=220, strokeWidth=1.5, opacity=1))
    return alt.layer(*layers, **FULL_WIDTH_PROPERTIES)


def _create_curve_x(x_values: pd.Series, title: str) -> alt.X:
    unique_values = list(dict.fromkeys(x_values.tolist()))
    if not pd.api.types.is_integer_dtype(x_values):
        # Block grids and log-spaced penalties are drawn at equal intervals.
        return alt.X("x:O", title=title, scale={"domain": unique_values}, axis={"labelAngle": 0})
    has_explicit_ticks = len(unique_values) <= _MAX_EXPLICIT_TICKS
    ticks = {"values": unique_values} if has_explicit_ticks else {"tickCount": 6}
    scale = {"zero": False, "nice": False, "padding": 10}
    return alt.X("x:Q", title=title, scale=scale, axis={**ticks, "format": "d", "grid": False})


def _get_mean_points(results: EvaluationResults, language: Language) -> pd.DataFrame:
    """Return the successful summary rows in percent, with ``name``, ``low`` and ``high`` added."""
    summary = results.summary.dropna(subset="mean").drop(columns="failure")
    # Round here to match the tables, because the browser rounds ties differently from NumPy.
    mean = (100 * summary["mean"]).round(2)
    std = (100 * summary["spread"]).round(2)
    return summary.assign(
        name=get_method_names(summary["method"], language),
        mean=mean,
        spread=std,
        low=np.maximum(mean - std, 0),
        high=np.minimum(mean + std, 100),
    )


def _create_tooltips(language: Language) -> list[alt.Tooltip]:
    return [
        alt.Tooltip("name:N", title=get_column_title("method", language)),
        alt.Tooltip("mean:Q", title=get_column_title("accuracy", language), format=".2f"),
        alt.Tooltip("spread:Q", title=get_column_title("std", language), format=".2f"),
    ]
