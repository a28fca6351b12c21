"""The sections on aims and principles, which state each method once."""

from collections.abc import Iterator, Sequence
from functools import partial

from prlib.locales import Language, load_templates, translate
from prlib.report.course.blocks import BulletList, Diagram, Listing, Statement
from prlib.report.course.flow_chart import draw_flow_chart
from prlib.report.course.topics import TOPICS
from prlib.report.document import Formula, Heading, Item, Paragraph

type PrincipleBlock = Heading | Paragraph | Formula | Statement | BulletList | Listing | Diagram

_FLOW_CHART_TOPIC = "camera.detection"
# Four spaces are too narrow in a proportional font.
_PSEUDOCODE_INDENT = "\N{EM SPACE}" * 2


def select_topics(items: Sequence[Item]) -> dict[str, list[str]]:
    """Return the keys of the topics to state, by lab name.

    Args:
        items: The items of a document. A key that is not in `TOPICS`, such as that of a user's
            own method, only selects its lab. One of an unknown lab is ignored.

    Returns:
        The labs in order of first use, and each lab's topics in the order of `TOPICS`.
    """
    used_keys = [key for item in items for key in item.report.topics]
    return {
        lab_name: [
            key
            for key, topic in TOPICS.items()
            if _get_lab_name(key) == lab_name and (topic.is_implied or key in used_keys)
        ]
        for lab_name in dict.fromkeys(map(_get_lab_name, used_keys))
        if lab_name in map(_get_lab_name, TOPICS)
    }


def collect_reference_keys(topics_by_lab: dict[str, list[str]]) -> list[str]:
    """Return the keys in `REFERENCES` that the topics cite, in order of first citation."""
    topics = [TOPICS[key] for keys in topics_by_lab.values() for key in keys]
    return list(dict.fromkeys(key for topic in topics for key in topic.references))


def build_aims(lab_names: Sequence[str], language: Language) -> Iterator[PrincipleBlock]:
    """Build the section with the aims and the requirements of each of `lab_names`."""
    t = partial(translate, language)
    yield Heading(t("course.heading.aims"))
    for lab_name in lab_names:
        if len(lab_names) > 1:
            yield Heading(t(f"course.{lab_name}.title"), 2)
        yield Paragraph(t(f"course.{lab_name}.aims"))
        yield BulletList(t(f"course.{lab_name}.requirements").splitlines())


def build_principles(
    topics_by_lab: dict[str, list[str]], language: Language
) -> Iterator[PrincipleBlock]:
    """Build the section on the methods.

    Args:
        topics_by_lab: A result of `select_topics`.
        language: Language of the text.
    """
    t = partial(translate, language)
    reference_keys = collect_reference_keys(topics_by_lab)
    has_lab_headings = len(topics_by_lab) > 1
    yield Heading(t("course.heading.principles"))
    for lab_name, topic_keys in topics_by_lab.items():
        if has_lab_headings:
            yield Heading(t(f"course.{lab_name}.title"), 2)
        yield Paragraph(t(f"course.{lab_name}.notation"))
        for key in topic_keys:
            yield Heading(t(f"course.{key}.title"), 3 if has_lab_headings else 2)
            yield from _build_topic(key, reference_keys, language)


def _build_topic(
    key: str, reference_keys: list[str], language: Language
) -> Iterator[PrincipleBlock]:
    t = partial(translate, language)
    topic = TOPICS[key]
    reference_numbers = sorted(reference_keys.index(name) + 1 for name in topic.references)
    yield Statement(t(f"course.{key}.principle"), reference_numbers=reference_numbers)
    yield from map(Formula, topic.formulas)
    if f"{key}.pseudocode" in load_templates(language, "course"):
        pseudocode = t(f"course.{key}.pseudocode").replace("    ", _PSEUDOCODE_INDENT)
        yield Listing(pseudocode.splitlines(), is_pseudocode=True)
    for aspect in ("complexity", "conditions"):
        yield Statement(t(f"course.{key}.{aspect}"), t(f"course.label.{aspect}"))
    if key == _FLOW_CHART_TOPIC:
        yield Diagram("flow-chart", t("course.flow.caption"), draw_flow_chart(language))


def _get_lab_name(topic_key: str) -> str:
    return topic_key.partition(".")[0]
