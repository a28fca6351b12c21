import re
from xml.etree import ElementTree

import pytest

from prlib.evaluation import CATALOGUE
from prlib.linear.catalogue import RULE_CATALOGUE
from prlib.locales import LANGUAGES, load_templates
from prlib.report.course import TOPICS
from prlib.report.course.flow_chart import draw_flow_chart
from prlib.report.course.references import REFERENCES
from prlib.report.export.office_math import convert_latex_to_office_math
from tests.support.paths import PROJECT_ROOT

METHOD_TOPIC_KEYS = [
    *(f"linear.{name}" for name in RULE_CATALOGUE),
    *(f"faces.{key}" for key in CATALOGUE),
    "camera.detection",
    "camera.adaboost",
    "camera.cascade_training",
]


def get_indents(pseudocode):
    return [len(line) - len(line.lstrip()) for line in pseudocode.splitlines()]


@pytest.mark.parametrize("key", METHOD_TOPIC_KEYS)
def test_every_method_has_formula_pseudocode_and_reference(key):
    assert TOPICS[key].formulas
    assert TOPICS[key].references
    english, chinese = (load_templates(name, "course")[f"{key}.pseudocode"] for name in LANGUAGES)
    assert get_indents(english) == get_indents(chinese)


def test_every_topic_has_text_and_every_text_has_topic():
    names = load_templates("en", "course")
    for aspect in ("principle", "complexity", "conditions"):
        keys = {name.removesuffix(f".{aspect}") for name in names if name.endswith(f".{aspect}")}
        assert keys - {"label"} == set(TOPICS)


def test_every_reference_is_cited_and_has_authors_title_venue_and_year():
    assert {key for topic in TOPICS.values() for key in topic.references} == set(REFERENCES)
    for text in REFERENCES.values():
        assert re.fullmatch(r"[A-Z]\..*[a-z]\. [A-Z].{10,}[.?] [A-Z].{10,}, \d{4}\.", text)


def test_formulas_convert_without_leftover_latex():
    for topic in TOPICS.values():
        for latex in topic.formulas:
            equation = ElementTree.fromstring(convert_latex_to_office_math(latex))
            assert not set("".join(equation.itertext())) & set("\\{}^_&"), latex


def test_every_analysis_key_in_builders_has_question():
    keys = {
        key
        for path in PROJECT_ROOT.glob("prlib/report/**/*.py")
        for key in re.findall(r'\bAnalysis\("([\w.]+)"\)', path.read_text(encoding="utf-8"))
    }
    assert keys
    assert {f"question.{key}" for key in keys} <= set(load_templates("en", "course"))


@pytest.mark.parametrize("language", LANGUAGES)
def test_flow_chart_shows_every_label(language):
    drawing_text = "".join(ElementTree.fromstring(draw_flow_chart(language)).itertext())
    for name, label in load_templates(language, "course").items():
        if name.startswith("flow.") and name != "flow.caption":
            assert label.replace("\n", "") in drawing_text
