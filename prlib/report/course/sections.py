"""Assembly of a document's sections, in the order that the course asks for."""

import platform
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version

import cv2
import pandas as pd

import prlib
from prlib.locales import translate
from prlib.report.course import principles
from prlib.report.course.blocks import AnalysisBox, Listing, Reference
from prlib.report.course.principles import PrincipleBlock
from prlib.report.course.questions import get_questions
from prlib.report.course.references import REFERENCES
from prlib.report.document import (
    Analysis,
    Block,
    Code,
    Document,
    Figure,
    Heading,
    Item,
    Paragraph,
    Table,
    get_table_id,
)

type SectionBlock = PrincipleBlock | Code | Figure | Table | AnalysisBox | Reference

_ITEM_HEADING_LEVEL = 2
_TAB_WIDTH = 4


def build_sections(document: Document) -> Iterator[SectionBlock]:
    """Build everything that follows the title block and the table of contents.

    Args:
        document: The document. If no item has topics, the aims and principles are omitted.

    Yields:
        The aims, principles, results, source files, references and appendix. The name of each
        table is its `get_table_id`.
    """
    language = document.language
    topics_by_lab = principles.select_topics(document.items)
    if topics_by_lab:
        yield from principles.build_aims(list(topics_by_lab), language)
        yield from principles.build_principles(topics_by_lab, language)

    yield Heading(translate(language, "course.heading.results"))
    for item_number, item in enumerate(document.items, 1):
        yield from _nest_under_item(item.report.blocks, item, item_number)

    yield from _build_source_files(document)
    yield from _build_references(document, principles.collect_reference_keys(topics_by_lab))
    yield from _build_appendix(document)


def _nest_under_item(
    blocks: Iterable[Block], item: Item, item_number: int
) -> Iterator[SectionBlock]:
    yield Heading(_format_item_title(item), _ITEM_HEADING_LEVEL)
    questions = get_questions(item.report)
    for block in blocks:
        match block:
            case Heading(text, level):
                yield Heading(text, _ITEM_HEADING_LEVEL + level)
            case Table(name):
                yield replace(block, name=get_table_id(item_number, name))
            case Analysis(key):
                lines = item.analyses.get(key, "").splitlines()
                yield AnalysisBox(questions[key], [line for line in lines if line.strip()])
            case _:
                yield block


def _format_item_title(item: Item) -> str:
    report = item.report
    title = item.title.strip() or report.title
    if report.dataset_name in title:
        return title
    return translate(
        report.language, "course.heading.item", title=title, dataset_name=report.dataset_name
    )


def _build_source_files(document: Document) -> Iterator[SectionBlock]:
    if document.source_files:
        yield Heading(translate(document.language, "course.heading.source_files"))
    for source_file in document.source_files:
        yield Heading(source_file.name, 2)
        yield Listing(source_file.text.rstrip().expandtabs(_TAB_WIDTH).splitlines())


def _build_references(document: Document, reference_keys: list[str]) -> Iterator[SectionBlock]:
    """List the cited works in order of citation, followed by the credits of the data."""
    texts = [REFERENCES[key] for key in reference_keys]
    texts += (credit for item in document.items for credit in item.report.credits)
    if texts:
        yield Heading(translate(document.language, "course.heading.references"))
    yield from (Reference(number, text) for number, text in enumerate(dict.fromkeys(texts), 1))


def _build_appendix(document: Document) -> Iterator[SectionBlock]:
    t = partial(translate, document.language)
    yield Heading(t("course.heading.appendix"))
    yield Paragraph(t("report.reproduction"))
    yield Paragraph(t("report.versions", versions=_format_software_versions()))
    for item_number, item in enumerate(document.items, 1):
        report = item.report
        rows = pd.DataFrame(
            list(report.settings.items()), columns=[t("report.setting"), t("report.value")]
        )
        blocks = [Table("settings", t("report.settings"), rows), *report.appendix]
        yield from _nest_under_item(blocks, item, item_number)


@cache
def _format_software_versions() -> str:
    versions = [
        f"prlib {prlib.__version__}",
        f"Python {platform.python_version()}",
        *(f"{package} {version(package)}" for package in ("numpy", "scipy", "scikit-learn")),
        f"OpenCV {cv2.__version__}",
        f"{platform.system()} {platform.machine()}",
    ]
    return ", ".join(versions)
