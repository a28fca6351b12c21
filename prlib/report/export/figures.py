"""Rendering of charts, drawings and images as PNG and SVG files."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from joblib.externals import loky

from prlib.imaging import encode_jpeg, encode_png
from prlib.report.chart_renderer import render_chart_spec, render_drawing
from prlib.report.chart_specs import create_chart_spec
from prlib.report.chart_workers import discard_broken_workers, submit_task
from prlib.report.data_urls import encode_data_url
from prlib.xml_text import replace_xml_unsafe

if TYPE_CHECKING:
    import altair as alt

type ProgressCallback = Callable[[float], None]
type FigureContent = alt.TopLevelMixin | str | np.ndarray

_MAX_DISPLAY_WIDTH_PIXELS = 640
_MIN_IMAGE_WIDTH_PIXELS = 160
# A figure that does not fit on its page leaves a gap of its own height. This is 30% of a page.
_PREFERRED_MAX_HEIGHT_PIXELS = 280
_MAX_HEIGHT_PIXELS = 800
# At this scale, a chart's labels are 6.5 points high.
_MIN_LEGIBLE_CHART_SCALE = 0.8
# JPEG is used where it is this much smaller than PNG, which holds for photos but not drawings.
_MIN_JPEG_SIZE_RATIO = 2
_SVG_SIZE_PATTERN = re.compile(r'width="([\d.]+)" height="([\d.]+)"')


@dataclass(frozen=True)
class RenderedFigure:
    """A figure in each exported format.

    Attributes:
        png: Contents of the PNG file.
        svg: The SVG document.
        is_vector: Whether `svg` is more than a wrapper around `bitmap`.
        bitmap: The file to embed in a document: `png`, or a JPEG for a photo.
        bitmap_format: Format of `bitmap`.
        display_width: Width in the report, in CSS pixels.
        display_height: Height in the report, in CSS pixels.
    """

    png: bytes
    svg: str
    is_vector: bool
    bitmap: bytes
    bitmap_format: Literal["png", "jpeg"]
    display_width: int
    display_height: int


def render_figures(
    contents: Sequence[FigureContent], on_progress: ProgressCallback | None = None
) -> list[RenderedFigure]:
    """Render the contents of figures.

    Args:
        contents: Altair charts, SVG documents, and greyscale or BGR `uint8` images.
        on_progress: Called with the fraction of the charts rendered so far. If it raises an
            exception, the charts that have not started are cancelled.

    Returns:
        The rendered figures, in the same order.
    """
    try:
        return _render_in_workers(contents, on_progress)
    except loky.BrokenProcessPool:  # A worker was killed, possibly while it was idle.
        discard_broken_workers()
        return _render_in_workers(contents, on_progress)


def _render_in_workers(
    contents: Sequence[FigureContent], on_progress: ProgressCallback | None
) -> list[RenderedFigure]:
    futures: dict[int, Future[tuple[str, bytes]]] = {}
    try:
        for index, content in enumerate(contents):
            if isinstance(content, str):
                futures[index] = submit_task(render_drawing, content)
            elif not isinstance(content, np.ndarray):
                spec = replace_xml_unsafe(create_chart_spec(content))
                futures[index] = submit_task(render_chart_spec, spec)
        # The images are encoded while the workers render the charts.
        figures = {
            index: _render_image(content)
            for index, content in enumerate(contents)
            if isinstance(content, np.ndarray)
        }
        for completed_count, (index, future) in enumerate(futures.items(), 1):
            figures[index] = _create_vector_figure(*future.result())
            if on_progress:
                on_progress(completed_count / len(futures))
    finally:
        for future in futures.values():
            future.cancel()
    return [figures[index] for index in range(len(contents))]


def _create_vector_figure(svg: str, png: bytes) -> RenderedFigure:
    size_match = _SVG_SIZE_PATTERN.search(svg)
    assert size_match is not None
    width, height = map(float, size_match.groups())
    preferred_scale = max(_PREFERRED_MAX_HEIGHT_PIXELS / height, _MIN_LEGIBLE_CHART_SCALE)
    scale = min(1, preferred_scale, _MAX_DISPLAY_WIDTH_PIXELS / width, _MAX_HEIGHT_PIXELS / height)
    return RenderedFigure(png, svg, True, png, "png", *_scale_size(width, height, scale))


def _render_image(image: np.ndarray) -> RenderedFigure:
    height, width = image.shape[:2]
    png = encode_png(image)
    jpeg = encode_jpeg(image)
    is_photo = _MIN_JPEG_SIZE_RATIO * len(jpeg) < len(png) and width >= _MIN_IMAGE_WIDTH_PIXELS
    bitmap = jpeg if is_photo else png
    bitmap_format: Literal["png", "jpeg"] = "jpeg" if is_photo else "png"
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
        f' width="{width}" height="{height}"><image width="{width}" height="{height}"'
        f' xlink:href="{encode_data_url(bitmap, f"image/{bitmap_format}")}"/></svg>'
    )
    scale = min(
        max(1, _MIN_IMAGE_WIDTH_PIXELS / width),
        _PREFERRED_MAX_HEIGHT_PIXELS / height,
        _MAX_DISPLAY_WIDTH_PIXELS / width,
    )
    display_size = _scale_size(width, height, scale)
    return RenderedFigure(png, svg, False, bitmap, bitmap_format, *display_size)


def _scale_size(width: float, height: float, scale: float) -> tuple[int, int]:
    return max(1, round(width * scale)), max(1, round(height * scale))
