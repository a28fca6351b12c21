"""The Jinja environment of the HTML and Word templates."""

from functools import cache, partial
from typing import Any

import jinja2

from prlib.locales import translate
from prlib.report.export.numbering import NumberedReport
from prlib.xml_text import replace_xml_unsafe


def render_template(name: str, report: NumberedReport, **variables: Any) -> str:
    """Render a file of ``templates/``.

    Args:
        name: File name without the ``.j2`` suffix.
        report: The variable ``report``. Its language also binds the translation function ``t``.
        **variables: Further variables of the template.

    Returns:
        The text. Every value in it is escaped, and has no character that XML forbids.
    """
    template = _create_environment().get_template(f"{name}.j2")
    text = template.render(report=report, t=partial(translate, report.language), **variables)
    return replace_xml_unsafe(text)


@cache
def _create_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("prlib.report.export"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["class_name"] = lambda value: type(value).__name__
    return environment
