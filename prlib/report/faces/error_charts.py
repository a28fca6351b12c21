"""Charts of the error analysis: the confusion matrix, the CMC curve and the ROC curve."""

import altair as alt
import numpy as np
import pandas as pd

from prlib.evaluation import EvaluationPlan, EvaluationResults
from prlib.evaluation.ranking import compute_equal_error_rate
from prlib.locales import Language
from prlib.palette import COLOURS
from prlib.report.faces.chart_style import (
    FULL_WIDTH_PROPERTIES,
    Y_AXIS_PROPERTIES,
    create_method_colour,
)
from prlib.report.faces.labels import get_column_title, get_method_name

type _Coordinates = tuple[np.ndarray, np.ndarray]

CONFUSION_CHART_WIDTH = 440
_CONFUSION_CHART_HEIGHT = 360
_MAX_CONFUSION_PEOPLE = 50
_MAX_PEOPLE_FOR_LARGE_LABELS = 25
_MAX_RANK = 20
_ROC_FALSE_ACCEPT_RATES = np.geomspace(1e-3, 1, 91)


def create_confusion_chart(
    results: EvaluationResults, method_key: str, plan: EvaluationPlan, language: Language
) -> alt.Chart:
    """Create a heat map of true against predicted identity.

    Args:
        results: Results of `plan`.
        method_key: A successful method.
        plan: The comparison's plan.
        language: Language of the text.

    Returns:
        The chart. Of a large face set, it shows the 50 people involved in the most errors.
    """
    cells = results.confusion(method_key).astype({"truth": str, "predicted": str})
    people = _select_most_confused_people(cells, plan.faces.labels)
    correct_label = get_column_title("correct", language)
    incorrect_label = get_column_title("incorrect", language)
    is_correct = cells["truth"] == cells["predicted"]
    cells["fraction"] = cells["count"] / cells.groupby("truth")["count"].transform("sum")
    cells["outcome"] = np.where(is_correct, correct_label, incorrect_label)
    visible_cells = cells[cells["truth"].isin(people) & cells["predicted"].isin(people)]

    axis = {
        "labelFontSize": 11 if len(people) <= _MAX_PEOPLE_FOR_LARGE_LABELS else 9,
        "labelOverlap": True,
        "labelLimit": 70,
        "grid": True,
        "ticks": False,
        "tickBand": "extent",
    }
    person_scale = alt.Scale(domain=people)
    colour_scale = alt.Scale(domain=[correct_label, incorrect_label], range=list(COLOURS[:2]))
    opacity_scale = alt.Scale(type="sqrt", domain=[0, 1], range=[0.15, 1])
    true_title = get_column_title("true_label", language)
    predicted_title = get_column_title("predicted_label", language)
    return (
        alt.Chart(visible_cells)
        .properties(width=CONFUSION_CHART_WIDTH, height=_CONFUSION_CHART_HEIGHT, autosize="fit-x")
        .mark_rect()
        .encode(
            alt.X("predicted:N", title=predicted_title, scale=person_scale, axis=axis),
            alt.Y("truth:N", title=true_title, scale=person_scale, axis=axis),
            alt.Color("outcome:N", title=None, scale=colour_scale, legend=None),
            alt.Opacity("fraction:Q", scale=opacity_scale, legend=None),
            tooltip=[
                alt.Tooltip("truth:N", title=true_title),
                alt.Tooltip("predicted:N", title=predicted_title),
                alt.Tooltip("count:Q", title=get_column_title("count", language)),
            ],
        )
    )


def create_cumulative_match_chart(
    results: EvaluationResults, plan: EvaluationPlan, language: Language
) -> alt.Chart:
    """Create the cumulative match characteristic of each successful method.

    Args:
        results: Results of `plan`, with scores.
        plan: The comparison's plan.
        language: Language of the text.

    Returns:
        A line chart up to rank 20, or up to the number of people if that is smaller.
    """
    max_rank = min(plan.faces.person_count, _MAX_RANK)
    ranks = np.arange(1, max_rank + 1)
    curves = {
        key: (ranks, results.cumulative_match(key, max_rank)) for key in results.scored_methods
    }
    x = alt.X(
        "x:Q",
        title=get_column_title("rank", language),
        scale={"zero": False, "nice": False, "padding": 10},
        axis={"values": [1, 2, 3, 5, 10, 15, 20], "format": "d", "grid": False},
    )
    chart = _create_rate_chart(curves, x, "identification_rate", language)
    return chart.mark_line(strokeWidth=2, point=True).properties(**FULL_WIDTH_PROPERTIES)


def create_roc_chart(results: EvaluationResults, language: Language) -> alt.TopLevelMixin:
    """Create the verification ROC of each successful method.

    Args:
        results: Results of a comparison, with scores.
        language: Language of the text.

    Returns:
        A line chart with a logarithmic x axis, and a dot at each equal error rate.
    """
    curves = {}
    equal_error_points = {}
    for key in results.scored_methods:
        roc = results.roc(key)
        curves[key] = (_ROC_FALSE_ACCEPT_RATES, np.interp(_ROC_FALSE_ACCEPT_RATES, *roc))
        rate = np.array([compute_equal_error_rate(*roc)])
        equal_error_points[key] = (rate.clip(min=_ROC_FALSE_ACCEPT_RATES[0]), 1 - rate)
    x = alt.X(
        "x:Q",
        title=get_column_title("false_accept_rate", language),
        scale={"type": "log", "nice": False},
        axis={"values": [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1], "format": "~%"},
    )
    lines = _create_rate_chart(curves, x, "true_accept_rate", language)
    dots = _create_rate_chart(equal_error_points, x, "true_accept_rate", language)
    return alt.layer(
        lines.mark_line(strokeWidth=2),
        dots.mark_circle(size=80, opacity=1),
        **FULL_WIDTH_PROPERTIES,
    )


def _select_most_confused_people(cells: pd.DataFrame, labels: np.ndarray) -> list[str]:
    """Return the people with the most errors in either role, in order of first appearance."""
    errors = cells[cells["truth"] != cells["predicted"]]
    error_counts = errors.melt("count", value_name="person").groupby("person")["count"].sum()
    people = list(dict.fromkeys(labels.astype(str).tolist()))
    ranked_people = sorted(people, key=lambda person: -error_counts.get(person, 0))
    selected_people = set(ranked_people[:_MAX_CONFUSION_PEOPLE])
    return [person for person in people if person in selected_people]


def _create_rate_chart(
    coordinates_by_method: dict[str, _Coordinates], x: alt.X, y_column: str, language: Language
) -> alt.Chart:
    """Create a chart without a mark, whose y axis is a rate from 0 to 1 shown in percent."""
    points = pd.concat(
        pd.DataFrame({"name": get_method_name(key, language), "x": x_values, "y": rates})
        for key, (x_values, rates) in coordinates_by_method.items()
    )
    y = alt.Y(
        "y:Q",
        title=get_column_title(y_column, language),
        scale={"zero": False},
        axis=Y_AXIS_PROPERTIES | {"format": "~%"},
    )
    colour = create_method_colour(list(coordinates_by_method), language)
    return alt.Chart(points).encode(x, y, colour)
