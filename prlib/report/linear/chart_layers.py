"""Altair layers and axes for charts of a two-dimensional plane."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import altair as alt
import numpy as np
import pandas as pd

# Axes whose largest magnitude is outside this range use scientific notation.
_MIN_FIXED_NOTATION_VALUE = 1e-4
_MAX_FIXED_NOTATION_VALUE = 1e7


class PlaneAxes(NamedTuple):
    """The position encodings that all layers of a chart share."""

    x: alt.X
    y: alt.Y


def create_plane_axes(
    x_values: np.ndarray, y_values: np.ndarray, titles: Sequence[str]
) -> PlaneAxes:
    """Create axes that span exactly a grid.

    Args:
        x_values: The increasing x coordinates of the grid.
        y_values: The increasing y coordinates of the grid.
        titles: The titles of the x axis and the y axis.
    """
    x_title, y_title = titles
    return PlaneAxes(
        alt.X("x:Q", **_create_axis_options(x_values, x_title)),
        alt.Y("y:Q", **_create_axis_options(y_values, y_title)),
    )


def create_point_layer(points: np.ndarray, axes: PlaneAxes, **columns: Any) -> alt.Chart:
    """Create a layer without a mark. A line mark connects the points in their given order.

    Args:
        points: Coordinates, shape (n_points, 2).
        axes: The position encodings.
        **columns: Further data columns, with one value per point.
    """
    data = pd.DataFrame({"x": points[:, 0], "y": points[:, 1], **columns})
    return alt.Chart(data.rename_axis("order").reset_index()).encode(*axes, order="order:Q")


def create_polygon_layer(
    polygon: np.ndarray, axes: PlaneAxes, colour: str, opacity: float
) -> alt.Chart:
    """Create a filled polygon without an outline, which must lie within the axes.

    Args:
        polygon: Vertices, shape (n_vertices, 2).
        axes: The position encodings.
        colour: A CSS colour.
        opacity: From 0 to 1.
    """
    return create_point_layer(polygon, axes).mark_line(
        interpolate="linear-closed", fill=colour, fillOpacity=opacity, strokeWidth=0
    )


def _create_axis_options(values: np.ndarray, title: str) -> dict[str, Any]:
    lower = float(values[0])
    upper = float(values[-1])
    is_fixed_notation = _MIN_FIXED_NOTATION_VALUE < max(-lower, upper) < _MAX_FIXED_NOTATION_VALUE
    number_format = alt.Undefined if is_fixed_notation else "~e"
    return {
        "scale": alt.Scale(domain=[lower, upper], nice=False, zero=False),
        "axis": alt.Axis(title=title, tickCount=6, format=number_format),
    }
