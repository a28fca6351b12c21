"""Grids of images as Altair charts, whose captions stay sharp and selectable at any size."""

from collections.abc import Iterable, Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from prlib.report.data_urls import encode_image_url


def create_image_grid_chart(
    images: Iterable[np.ndarray],
    fields: Mapping[str, Any],
    *,
    max_side: int,
    mark: Mapping[str, Any],
    **chart_properties: Any,
) -> alt.Chart:
    """Create a chart with one embedded image per data row.

    Args:
        images: Greyscale or RGB `uint8` images. They become the data column ``url``.
        fields: Further data columns, such as positions and captions, with one value per image.
        max_side: Longer side of each embedded image in pixels.
        mark: Properties of the image mark, such as ``width``, ``height`` and ``baseline``.
        **chart_properties: Passed to `altair.Chart`.

    Returns:
        A chart to which the caller adds the ``x`` and ``y`` encodings.
    """
    urls = [encode_image_url(image, max_side) for image in images]
    data = pd.DataFrame({"url": urls, **fields})
    return alt.Chart(data, **chart_properties).mark_image(**mark).encode(alt.Url("url:N"))
