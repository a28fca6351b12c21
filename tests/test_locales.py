"""Consistency of the message catalogues with each other and with the source code."""

import ast
import pickle
import re
from functools import cache
from string import Formatter
from typing import NamedTuple

import pytest

from prlib.errors import CorruptFileError, InputError, LimitExceededError, MissingLabelsError
from prlib.locales import Message, join_sentences, load_templates
from tests.support.paths import PROJECT_ROOT

AREAS = sorted({path.stem for path in PROJECT_ROOT.glob("prlib/locales/*/*.toml")})
SOURCE_PATTERNS = ("prlib/**/*.py", "pages/**/*.py", "streamlit_app.py")
TRANSLATION_CALLABLES = {"t", "translate", "Message"}
ENGLISH_PHRASE_PATTERN = re.compile(r"[a-z]+ [a-z]+ [a-z]+")
CHINESE_CHARACTER_PATTERN = re.compile(r"[\u4e00-\u9fff]")


class KeyUsage(NamedTuple):
    """A literal locale key in a call. `keyword_names` contains None for ``**kwargs``."""

    key: str
    keyword_names: set


def get_placeholders(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


def get_referenced_name(node):
    """Return the last component of a name such as ``errors.InputError``, or None."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
    return None


def find_error_class_names(nodes):
    """Return the names of `InputError` and of its direct and indirect subclasses."""
    class_nodes = [node for node in nodes if isinstance(node, ast.ClassDef)]
    class_names = {"InputError"}
    while True:
        subclass_names = {
            node.name
            for node in class_nodes
            if class_names & {*map(get_referenced_name, node.bases)}
        }
        if subclass_names <= class_names:
            return class_names
        class_names |= subclass_names


def find_key_usages(sources):
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    callable_names = TRANSLATION_CALLABLES | find_error_class_names(nodes)
    return [
        KeyUsage(argument.value, {keyword.arg for keyword in call.keywords})
        for call in nodes
        if isinstance(call, ast.Call) and get_referenced_name(call.func) in callable_names
        for argument in call.args
        if isinstance(argument, ast.Constant) and "." in str(argument.value)
    ]


@cache
def load_english_templates():
    return {
        f"{area}.{name}": template
        for area in AREAS
        for name, template in load_templates("en", area).items()
    }


@pytest.fixture(scope="module")
def key_usages():
    paths = [path for pattern in SOURCE_PATTERNS for path in PROJECT_ROOT.glob(pattern)]
    usages = find_key_usages(path.read_text(encoding="utf-8") for path in paths)
    assert usages
    return usages


@pytest.mark.parametrize("area", AREAS)
def test_languages_have_same_keys_and_placeholders(area):
    english, chinese = (
        {name: get_placeholders(text) for name, text in load_templates(language, area).items()}
        for language in ("en", "zh")
    )
    assert english == chinese


@pytest.mark.parametrize("area", AREAS)
def test_english_phrases_have_chinese_translations(area):
    chinese_templates = load_templates("zh", area)
    untranslated_names = [
        name
        for name, english_template in load_templates("en", area).items()
        if ENGLISH_PHRASE_PATTERN.search(english_template)
        and not CHINESE_CHARACTER_PATTERN.search(chinese_templates[name])
        and "credit" not in name  # Citations keep their original language.
    ]
    assert untranslated_names == []


def test_keys_in_source_exist(key_usages):
    templates = load_english_templates()
    assert [usage.key for usage in key_usages if usage.key not in templates] == []


def test_calls_supply_all_placeholders(key_usages):
    templates = load_english_templates()
    incomplete_keys = [
        usage.key
        for usage in key_usages
        if None not in usage.keyword_names
        and get_placeholders(templates.get(usage.key, "")) - usage.keyword_names
    ]
    assert incomplete_keys == []


def test_key_search_includes_indirect_error_subclasses():
    sources = [
        "class HeaderError(FormatError): ...\nraise HeaderError('area.header', line=1)",
        "class FormatError(errors.InputError): ...\nraise ValueError('not.a.key')",
    ]
    assert find_key_usages(sources) == [KeyUsage("area.header", {"line"})]


@pytest.mark.parametrize(
    "error_class", [InputError, CorruptFileError, LimitExceededError, MissingLabelsError]
)
def test_pickled_error_keeps_type_and_translations(error_class):
    error = error_class("report.error.other_lab", lab=Message("app.linear.title"))

    restored = pickle.loads(pickle.dumps(error))

    assert type(restored) is error_class
    assert isinstance(restored, ValueError)
    assert "“Linear classifiers”" in str(restored)
    assert "“线性分类器”" in restored.message.to("zh")


@pytest.mark.parametrize(("language", "expected"), [("en", "Home A."), ("zh", "首页A.")])
def test_join_sentences_translates_messages_and_uses_language_separator(language, expected):
    assert join_sentences([Message("app.home.link"), "A."], language) == expected
