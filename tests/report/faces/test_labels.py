import pytest

from prlib.evaluation import CATALOGUE
from prlib.evaluation.catalogue import get_parameter_locale_key
from prlib.evaluation.plan_builders import CLASSIC_CURVES, CURVES
from prlib.locales import LANGUAGES, load_templates, translate
from prlib.report.faces.labels import format_parameter_value, get_curve_title

pytestmark = pytest.mark.parametrize("language", LANGUAGES)


def test_every_method_and_parameter_is_translated(language):
    templates = load_templates(language, "methods")
    for method_key, method in CATALOGUE.items():
        assert templates[f"group.{method.group}"]
        for entry in ("name", "description"):
            assert templates[f"{method_key}.{entry}"]
        for parameter in method.parameters:
            locale_key = get_parameter_locale_key(method_key, parameter.name)
            assert translate(language, f"{locale_key}.help")
            captions = {format_parameter_value(value, language) for value in parameter.choices}
            assert len(captions) == len(parameter.choices)


def test_curve_titles_are_unique(language):
    titles = [get_curve_title(curve_name, language) for curve_name in CURVES | CLASSIC_CURVES]
    assert len(set(titles)) == len(titles)
