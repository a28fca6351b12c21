"""Rendering of Vega-Lite specifications as SVG and PNG.

Worker processes import this module. It is outside `prlib.report.export` so that they do not
import the exporters and their dependencies, which would slow their start-up.
"""

import json
import re
from functools import cache
from typing import Any

import vl_convert

from prlib.assets import FONT_DIRECTORY, FONT_FAMILY
from prlib.palette import COLOURS

_DEFAULT_WIDTH_PIXELS = 520
_DEFAULT_HEIGHT_PIXELS = 210
_PNG_SCALE = 2
_CJK_FONTS = f"{FONT_FAMILY}, Microsoft YaHei, PingFang SC, sans-serif"
# vl-convert bundles Liberation Sans, and measures text in it several times faster.
_LATIN_FONTS = "Liberation Sans, Arial, sans-serif"
_VEGA_CONFIG = {
    "background": "white",
    "view": {
        "continuousWidth": _DEFAULT_WIDTH_PIXELS,
        "continuousHeight": _DEFAULT_HEIGHT_PIXELS,
        "stroke": None,
    },
    "range": {"category": list(COLOURS)},
    "axis": {
        "gridColor": "#e8eaed",
        "labelFontSize": 11,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
    },
    "axisQuantitative": {"labelFont": _LATIN_FONTS},
    "legend": {"labelFontSize": 11, "labelLimit": 260, "titleFontWeight": "normal"},
}
_CJK_PATTERN = re.compile(r"[\u2e80-\U0010ffff]")


def warm_up_renderer() -> None:
    """Load the JavaScript runtime and the fonts, which takes about half a second."""
    render_chart_spec({"data": {"values": [{}]}, "mark": "point"})


def render_chart_spec(spec: dict[str, Any]) -> tuple[str, bytes]:
    """Render a chart without network access.

    Args:
        spec: Vega-Lite specification with inline data, and no character that XML forbids.

    Returns:
        The SVG document and the contents of the PNG file.
    """
    _register_bundled_font()
    if spec.get("width") == "container":  # An exported chart has no container.
        spec = spec | {"width": _DEFAULT_WIDTH_PIXELS}
    config = _VEGA_CONFIG | {"font": _select_fonts(json.dumps(spec, ensure_ascii=False))}
    svg = vl_convert.vegalite_to_svg(spec, config=config, allowed_base_urls=[])
    return svg, _rasterise_svg(svg)


def render_drawing(svg: str) -> tuple[str, bytes]:
    """Return the SVG document `svg` in the font of the charts, and the contents of its PNG file."""
    _register_bundled_font()
    svg = _add_root_attribute(svg, f'font-family="{_select_fonts(svg)}"')
    return svg, _rasterise_svg(svg)


def _select_fonts(text: str) -> str:
    return _CJK_FONTS if _CJK_PATTERN.search(text) else _LATIN_FONTS


def _rasterise_svg(svg: str) -> bytes:
    # Bicubic resampling of embedded images would take more than half of the time.
    svg = _add_root_attribute(svg, 'image-rendering="optimizeSpeed"')
    return vl_convert.svg_to_png(svg, scale=_PNG_SCALE)


def _add_root_attribute(svg: str, attribute: str) -> str:
    return svg.replace("<svg ", f"<svg {attribute} ", 1)


@cache
def _register_bundled_font() -> None:
    vl_convert.register_font_directory(str(FONT_DIRECTORY))
