"""Conversion of Altair charts to Vega-Lite specifications."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import altair as alt

type ChartSpec = dict[str, Any]


def create_chart_spec(chart: alt.TopLevelMixin) -> ChartSpec:
    """Convert a chart to Vega-Lite, skipping the slow schema validation.

    Args:
        chart: Chart to convert.

    Returns:
        The specification, without Altair's default view size, so that the page or the exporter
        sets the size. Cache it if the chart is rendered repeatedly.
    """
    spec = chart.to_dict(validate=False)
    spec.get("config", {}).pop("view", None)
    return spec
