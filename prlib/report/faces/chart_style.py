"""Sizes, axes, colours and legends that the charts of the face recognition lab share."""

from typing import Any

import altair as alt

from prlib.evaluation import CATALOGUE
from prlib.locales import Language
from prlib.palette import COLOURS
from prlib.report.faces.labels import get_method_names

FULL_WIDTH_PROPERTIES: dict[str, Any] = {
    "width": "container",
    "height": 260,
    "autosize": "fit-x",
    "padding": {"top": 4, "right": 4, "bottom": 4, "left": 4},
}
Y_AXIS_PROPERTIES: dict[str, Any] = {"tickCount": 6, "labelFlush": False}

# One colour per catalogue method, followed by those of the user's methods.
_METHOD_COLOURS = (
    *COLOURS,
    *("#3f9d3f", "#7a6ff0", "#c98f6b", "#12b5c4", "#d977b8", "#5f7f3a"),
    *("#d93434", "#a04a8c", "#3b7f8f"),
)
# Below this chart width in pixels, a legend has two columns instead of four.
_NARROW_CHART_WIDTH = 380


def get_compact_chart_properties(width: int, height: int, autosize: str = "fit") -> dict[str, Any]:
    """Return the properties of a fixed-size chart, without the wide margins of Streamlit's theme.

    Args:
        width: Width in pixels.
        height: Height in pixels.
        autosize: Vega-Lite autosize type.

    Returns:
        Keyword arguments for a top-level Altair chart.
    """
    axis = {"titlePadding": 6, "labelPadding": 4}
    legend = {"titleFontSize": 0, "titlePadding": 0, "padding": 0, "offset": 8, "orient": "top"}
    return {
        "width": width,
        "height": height,
        "autosize": autosize,
        # Streamlit replaces a bottom padding of 0 with 20.
        "padding": {"left": 0, "top": 2, "right": 5, "bottom": 1},
        "config": {"axisX": axis, "axisY": axis, "legend": legend},
    }


def create_method_colour(
    method_keys: list[str], language: Language, *, show_legend: bool = True
) -> alt.Color:
    """Create the colour encoding of the ``name`` field, which holds method display names.

    Args:
        method_keys: The methods in the chart. A catalogue method has the same colour in every
            chart; other methods and variants are coloured in order.
        language: Language of the display names.
        show_legend: Whether the chart has a legend.

    Returns:
        The encoding.
    """
    is_variant_chart = not any(key in CATALOGUE for key in method_keys)
    colour_order = list(dict.fromkeys([*(() if is_variant_chart else CATALOGUE), *method_keys]))
    colours = [
        _METHOD_COLOURS[colour_order.index(key) % len(_METHOD_COLOURS)] for key in method_keys
    ]
    scale = {"domain": get_method_names(method_keys, language), "range": colours}
    legend = create_method_legend(len(method_keys)) if show_legend else None
    return alt.Color("name:N", title=None, scale=scale, legend=legend)


def create_method_legend(method_count: int) -> alt.Legend:
    """Create a legend above the chart, whose column count adapts to the chart's width."""
    column_count = alt.ExprRef(f"min({method_count}, width < {_NARROW_CHART_WIDTH} ? 2 : 4)")
    return alt.Legend(
        orient="top", labelLimit=200, symbolOpacity=1, columnPadding=14, columns=column_count
    )
