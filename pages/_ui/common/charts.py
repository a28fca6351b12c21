"""Rendering of Altair charts.

`st.altair_chart` is avoided. It validates each chart against the Vega-Lite schema, which is slow,
and it changes Altair's process-wide settings while another thread may be building a report.
"""

import altair as alt
import streamlit as st
from altair.utils.schemapi import disable_debug_mode

from prlib.report.chart_specs import ChartSpec, create_chart_spec

# In debug mode, Altair validates every chart component on construction.
disable_debug_mode()


def render_chart(chart: alt.TopLevelMixin | ChartSpec, description: str) -> None:
    """Render a chart at the width of its container.

    Args:
        chart: An Altair chart, or a cached result of `create_chart_spec`.
        description: Alternative text for screen readers.
    """
    spec = dict(chart) if isinstance(chart, dict) else create_chart_spec(chart)
    st.vega_lite_chart(spec=spec, width="stretch", alt=description)
