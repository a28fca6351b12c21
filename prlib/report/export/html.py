"""Rendering of a report as one self-contained HTML file."""

from functools import partial

from latex2mathml.converter import convert

from prlib.report.data_urls import encode_data_url
from prlib.report.export.figures import RenderedFigure
from prlib.report.export.numbering import NumberedReport
from prlib.report.export.templating import render_template


def render_html(report: NumberedReport) -> str:
    """Render `report` as HTML, with embedded figures and MathML formulas."""
    return render_template(
        "report.html",
        report,
        convert_to_mathml=partial(convert, display="block"),
        encode_figure_url=_encode_figure_url,
    )


def _encode_figure_url(figure: RenderedFigure) -> str:
    if figure.is_vector:
        return encode_data_url(figure.svg.encode(), "image/svg+xml")
    return encode_data_url(figure.bitmap, f"image/{figure.bitmap_format}")
