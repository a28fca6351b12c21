"""Rendering of a report's `Figure` blocks on a page."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import streamlit as st

from pages._ui.common.charts import render_chart
from pages._ui.common.i18n import escape_markdown
from prlib.imaging import encode_jpeg
from prlib.report.document import Figure

# Relative column widths in a row of equal height. An image's weight is its aspect ratio.
_CHART_COLUMN_WEIGHT = 1.6
_MIN_COLUMN_WEIGHT = 0.8
_MAX_COLUMN_WEIGHT = 3


def render_figure(figure: Figure, *, image_height: int | None = None) -> None:
    """Render a figure above its caption.

    Args:
        figure: Figure with a chart, or with a greyscale or BGR image.
        image_height: Maximum display height of an image in pixels. It is meant for photos, which
            are sent as JPEG. With None, the image fills its container and is sent as PNG.
    """
    content = figure.content
    if not isinstance(content, np.ndarray):
        render_chart(content, figure.caption)
    elif image_height is None:
        channels: Literal["BGR", "RGB"] = "BGR" if content.ndim == 3 else "RGB"
        st.image(
            content, width="stretch", channels=channels, output_format="PNG", alt=figure.caption
        )
    else:
        height, width = content.shape[:2]
        display_width = max(image_height * width // height, 1)
        st.image(encode_jpeg(content), width=display_width, alt=figure.caption)
    st.caption(escape_markdown(figure.caption))


def render_figure_row(figures: Sequence[Figure], *, image_height: int | None = None) -> None:
    """Render figures side by side.

    Args:
        figures: Figures from left to right.
        image_height: Maximum image height in pixels, for a single row in which the images have
            equal heights. With None, each figure has its intrinsic width and the row wraps.
    """
    if not figures:
        return
    if image_height is None:
        with st.container(horizontal=True):
            for figure in figures:
                with st.container(width=_get_intrinsic_width(figure), gap="xsmall"):
                    render_figure(figure)
        return

    columns = st.columns([_compute_column_weight(figure) for figure in figures])
    for column, figure in zip(columns, figures, strict=True):
        with column:
            render_figure(figure, image_height=image_height)


def _get_intrinsic_width(figure: Figure) -> int:
    content = figure.content
    return content.shape[1] if isinstance(content, np.ndarray) else content.width


def _compute_column_weight(figure: Figure) -> float:
    if not isinstance(figure.content, np.ndarray):
        return _CHART_COLUMN_WEIGHT
    height, width = figure.content.shape[:2]
    return min(max(width / height, _MIN_COLUMN_WEIGHT), _MAX_COLUMN_WEIGHT)
