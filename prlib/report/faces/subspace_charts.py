"""Altair charts of the subspace analysis."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import altair as alt
import numpy as np
import pandas as pd

from prlib.evaluation.analysis import Projection2D
from prlib.imaging import compute_scaled_shape
from prlib.locales import Language, translate
from prlib.palette import COLOURS, SHAPES
from prlib.report.faces.chart_style import get_compact_chart_properties
from prlib.report.image_grid import create_image_grid_chart

_THUMBNAIL_SIDE_PIXELS = 80
_THUMBNAIL_GAP_PIXELS = 3
_PERSON_LABEL_WIDTH_PIXELS = 40
_SUBSET_GAP_COLUMNS = 0.3
_MAX_SPECTRUM_POINTS = 300
_SPECTRUM_TICKS = [digit * 10**exponent for exponent in range(4) for digit in (1, 2, 5)]
_SOLID_LINE = [1, 0]
_DASHED_LINE = [4, 3]
_LABELS_ONLY_AXIS: dict[str, Any] = {"domain": False, "ticks": False, "grid": False}


class PersonImages(NamedTuple):
    """One row of the data set chart: a label, and image stacks of shape (n, h, w)."""

    person: str
    train_images: np.ndarray
    test_images: np.ndarray


def create_dataset_chart(rows: Sequence[PersonImages], language: Language) -> alt.Chart:
    """Draw each person's training images and test images in a row, with a gap between the two.

    Args:
        rows: The images of each person.
        language: The language of the headings.

    Returns:
        The chart.
    """
    test_start = max(len(row.train_images) for row in rows) + _SUBSET_GAP_COLUMNS
    images = []
    people = []
    column_centres = []
    for row in rows:
        for start, subset_images in ((0, row.train_images), (test_start, row.test_images)):
            for index, image in enumerate(subset_images):
                images.append(image)
                people.append(row.person)
                column_centres.append(start + index + 0.5)
    column_count = max(max(column_centres) + 0.5, test_start + 1)

    height, width = compute_scaled_shape(images[0].shape, _THUMBNAIL_SIDE_PIXELS)
    chart_width = _PERSON_LABEL_WIDTH_PIXELS + round(column_count * (width + _THUMBNAIL_GAP_PIXELS))
    chart_height = len(rows) * (height + _THUMBNAIL_GAP_PIXELS)
    image_width = alt.ExprRef(f"width / {column_count} - {_THUMBNAIL_GAP_PIXELS}")
    heading_axis = alt.Axis(
        values=[0, test_start],
        labelExpr=f"{_get_subset_titles(language)}[datum.value ? 1 : 0]",
        labelAlign="left",
        labelFlush=False,
        orient="top",
        **_LABELS_ONLY_AXIS,
    )
    person_axis = alt.Axis(labelLimit=90, labelPadding=8, **_LABELS_ONLY_AXIS)
    return create_image_grid_chart(
        images,
        {"person": people, "column": column_centres},
        max_side=_THUMBNAIL_SIDE_PIXELS,
        mark={"width": image_width, "height": height},
        **get_compact_chart_properties(chart_width, chart_height, "fit-x"),
    ).encode(
        alt.X("column:Q", title=None, axis=heading_axis).scale(
            domain=[0, column_count], nice=False
        ),
        alt.Y("person:N", title=None, sort=None, axis=person_axis),
    )


def create_spectrum_chart(
    variances: np.ndarray, marked_count: int, language: Language
) -> alt.TopLevelMixin:
    """Plot the individual and the cumulative explained variance of the principal components.

    Args:
        variances: The variance along each component, in decreasing order.
        marked_count: The number of components at which a vertical line is drawn.
        language: The language of the labels.

    Returns:
        The chart.
    """
    individual_title = translate(language, "recognition.chart.individual")
    cumulative_title = translate(language, "recognition.chart.cumulative")
    component_title = translate(language, "recognition.chart.component")
    variance_title = translate(language, "recognition.chart.explained_variance")

    percents = 100 * variances / variances.sum()
    # The x axis is logarithmic, so the plotted components are spaced geometrically.
    components = np.unique(np.geomspace(1, len(percents), _MAX_SPECTRUM_POINTS).round().astype(int))
    data = pd.DataFrame(
        {
            "component": components,
            individual_title: percents[components - 1],
            cumulative_title: percents.cumsum()[components - 1],
        }
    )
    x = (
        alt.X("component:Q", title=component_title)
        .scale(type="log", nice=False)
        .axis(values=_SPECTRUM_TICKS, format="d")
    )
    colour_scale = alt.Scale(domain=[cumulative_title, individual_title], range=list(COLOURS[:2]))
    lines = (
        alt.Chart(data.melt("component", var_name="series", value_name="percent"))
        .mark_line(point={"size": 16})
        .encode(
            x,
            alt.Y("percent:Q", title=variance_title).scale(domain=[0, 100]),
            alt.Color("series:N", title=None, scale=colour_scale),
            tooltip=[
                alt.Tooltip("component:Q", title=component_title),
                alt.Tooltip("percent:Q", title=variance_title, format=".2f"),
            ],
        )
    )
    marker = (
        alt.Chart(pd.DataFrame({"component": [marked_count]}))
        .mark_rule(color=COLOURS[9], strokeDash=_DASHED_LINE)
        .encode(x)
    )
    return alt.layer(marker, lines, **get_compact_chart_properties(width=860, height=200))


def create_reconstruction_error_chart(
    errors: np.ndarray, marked_count: int, language: Language
) -> alt.TopLevelMixin:
    """Plot the reconstruction error against the number of components.

    Args:
        errors: The RMSE with 0, 1, 2, ... components.
        marked_count: The number of components at which a marker is drawn.
        language: The language of the labels.

    Returns:
        The chart.
    """
    data = pd.DataFrame({"component_count": np.arange(len(errors)), "rmse": errors})
    x = (
        alt.X("component_count:Q", title=translate(language, "recognition.chart.component_count"))
        .scale(nice=False)
        .axis(tickMinStep=1)
    )
    y = alt.Y("rmse:Q", title=translate(language, "recognition.chart.rmse"))
    line = alt.Chart(data).mark_line(color=COLOURS[0]).encode(x, y)
    marker = (
        alt.Chart(data.loc[[marked_count]])
        .mark_circle(color=COLOURS[1], size=110, opacity=1)
        .encode(x, y)
    )
    return alt.layer(line, marker, **get_compact_chart_properties(width=330, height=205))


def create_fisher_ratio_chart(
    ratios: Mapping[tuple[str, str], np.ndarray], language: Language
) -> alt.Chart:
    """Plot Fisher's criterion along each axis.

    Args:
        ratios: The ratio along each axis, by method ("PCA" or "LDA") and subset ("train" or
            "test"). NaN values are omitted.
        language: The language of the labels.

    Returns:
        The chart.
    """
    axis_title = translate(language, "recognition.chart.axis_number")
    ratio_title = translate(language, "recognition.chart.fisher_ratio")
    data = pd.DataFrame(
        {
            "axis": axis_number,
            "ratio": ratio,
            "method": method,
            "subset": translate(language, f"recognition.chart.{subset}"),
        }
        for (method, subset), values in ratios.items()
        for axis_number, ratio in enumerate(values, start=1)
    )
    dash_scale = alt.Scale(domain=_get_subset_titles(language), range=[_SOLID_LINE, _DASHED_LINE])
    return (
        alt.Chart(data.dropna(), **get_compact_chart_properties(width=860, height=200))
        .mark_line(point={"size": 16})
        .encode(
            alt.X("axis:Q", title=axis_title)
            .scale(zero=False, nice=False)
            .axis(tickMinStep=1, format="d"),
            alt.Y("ratio:Q", title=ratio_title).scale(type="log").axis(tickCount=4, format=",.3~r"),
            alt.Color("method:N", title=None).scale(domain=["LDA", "PCA"], range=list(COLOURS[:2])),
            alt.StrokeDash("subset:N", title=None, scale=dash_scale, legend=None),
            tooltip=[
                alt.Tooltip("axis:Q", title=axis_title),
                alt.Tooltip("ratio:Q", title=ratio_title, format=".3~r"),
            ],
        )
    )


def create_projection_chart(projection: Projection2D, method: str, language: Language) -> alt.Chart:
    """Draw a scatter plot with filled markers for training images and hollow ones for test images.

    Args:
        projection: The projected images.
        method: "pca" or "lda", which selects the axis titles.
        language: The language of the labels.

    Returns:
        The chart.
    """
    train_title, test_title = _get_subset_titles(language)
    x_title = translate(language, f"recognition.chart.{method}_axis", number=1)
    y_title = translate(language, f"recognition.chart.{method}_axis", number=2)
    data = pd.DataFrame(
        {
            "x": projection.points[:, 0],
            "y": projection.points[:, 1],
            "person": projection.labels,
            "subset": np.where(projection.is_train, train_title, test_title),
        }
    )
    people = list(dict.fromkeys(projection.labels.tolist()))
    colour_scale = alt.Scale(domain=people, range=list(COLOURS))
    opacity_scale = alt.Scale(domain=[train_title, test_title], range=[1, 0])
    legend = alt.Legend(title=None, columns=6, labelLimit=70)
    return (
        alt.Chart(data, **get_compact_chart_properties(width=480, height=370))
        .mark_point(size=70, strokeWidth=1.6, opacity=0.9, filled=True)
        .encode(
            alt.X("x:Q", title=x_title).axis(tickCount=6, grid=True),
            alt.Y("y:Q", title=y_title).axis(tickCount=6),
            alt.Fill("person:N", scale=colour_scale, legend=legend),
            alt.Stroke("person:N", scale=colour_scale, legend=legend),
            alt.Shape("person:N", legend=legend).scale(domain=people, range=list(SHAPES)),
            alt.FillOpacity("subset:O", scale=opacity_scale, legend=None),
            tooltip=[
                alt.Tooltip("person:N", title=translate(language, "recognition.chart.person")),
                alt.Tooltip("subset:N", title=" "),
            ],
        )
    )


def _get_subset_titles(language: Language) -> list[str]:
    return [
        translate(language, "recognition.chart.train"),
        translate(language, "recognition.chart.test"),
    ]
