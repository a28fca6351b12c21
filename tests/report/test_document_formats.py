"""Structure of the Word and HTML files of a document with several items."""

import datetime
import io
import re

import docx
import lxml.html
import numpy as np
import pandas as pd
import pytest
from docx.oxml.ns import qn
from hypothesis import given, settings
from hypothesis import strategies as st

from prlib.report.document import (
    Analysis,
    Document,
    Figure,
    Heading,
    Item,
    Report,
    SourceFile,
    Table,
    TitleBlock,
    get_table_bookmark,
)
from prlib.report.export.figures import render_figures
from prlib.report.export.html import render_html
from prlib.report.export.numbering import create_numbered_report
from prlib.report.export.word import render_word_document
from prlib.xml_text import replace_xml_unsafe

LONG_ROW_COUNT = 60
MARKUP_TEXT = '</w:t><b>“张三” & "{{ 7*7 }}"'


def make_document(language="en", text=MARKUP_TEXT):
    blocks = [
        Heading("Boundaries"),
        Figure("blank", text, np.zeros((20, 30), np.uint8)),
        Table("results", text, pd.DataFrame({"rule": [text], "n": [23]}), bold_cells=[(0, 1)]),
        Analysis("linear.results"),
    ]
    points = Table("points", "Points", pd.DataFrame({"x": range(LONG_ROW_COUNT)}))
    report = Report("Lab", language, blocks, {}, [], topics=["linear.lms"], appendix=[points])
    return Document(
        language,
        [Item(report, "First", {"linear.results": text}), Item(report, text)],
        TitleBlock(text, name=text, student_number="007"),
        [SourceFile("lms.m", f"a = 0;\n{text}")],
    )


def open_word(document):
    return docx.Document(io.BytesIO(render_word_document(create_numbered_report(document))))


def get_paragraphs(word, style_name):
    return [paragraph for paragraph in word.paragraphs if paragraph.style.name == style_name]


def get_cell_texts(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


@pytest.fixture(scope="module")
def word():
    return open_word(make_document())


@pytest.fixture(scope="module")
def html():
    return lxml.html.fromstring(render_html(create_numbered_report(make_document())))


def test_word_title_block_has_author_blank_class_and_todays_date(word):
    (name_row, number_row) = get_cell_texts(word.tables[0])
    assert name_row == ["Name", MARKUP_TEXT, "Class", ""]
    assert number_row[:3] == ["Student number", "007", "Date"]
    assert (datetime.date.today() - datetime.date.fromisoformat(number_row[3])).days in (0, 1)
    assert word.core_properties.author == word.core_properties.title == MARKUP_TEXT


def test_word_contents_list_and_link_every_heading(word):
    headings = [p for p in word.paragraphs if p.style.name.startswith("Heading")]
    entries = [p for p in word.paragraphs if p.style.name.startswith("toc")]

    numbers = " ".join(entry.text.split()[0] for entry in entries)
    assert numbers == "1 2 2.1 3 3.1 3.1.1 3.2 3.2.1 4 4.1 5 6 6.1 6.2"
    for entry, heading in zip(entries, headings, strict=True):
        assert entry.text.partition(" ")[2] == f"{heading.text}\t"
        assert entry.style.name[-1] == heading.style.name[-1]
        assert [entry.hyperlinks[0].fragment] == heading._p.xpath("w:bookmarkStart/@w:name")


def test_word_fields_are_balanced_and_number_captions_and_pages(word):
    field_characters = word.element.xpath("//w:fldChar/@w:fldCharType")
    instructions = [text.strip() for text in word.element.xpath("//w:instrText/text()")]
    for character_type in ("begin", "separate", "end"):
        assert field_characters.count(character_type) == len(instructions)
    assert instructions[0] == r'TOC \o "1-3" \h \z'
    assert instructions.count(r"SEQ Figure \* ARABIC") == 2
    assert instructions.count(r"SEQ Table \* ARABIC") == 6
    assert get_paragraphs(word, "Caption")[2].text == f"Figure 2. {MARKUP_TEXT}"
    assert word.sections[0].footer._element.xpath("//w:fldSimple/@w:instr") == [" PAGE "]


def test_word_refers_only_to_defined_styles_lists_and_bookmarks(word):
    used_styles = word.element.xpath("(//w:pStyle | //w:rStyle | //w:tblStyle)/@w:val")
    assert set(used_styles) <= {style.style_id for style in word.styles}
    list_ids = word.part.numbering_part.element.xpath("w:num/@w:numId")
    assert set(word.element.xpath("//w:numId/@w:val")) <= set(list_ids)
    names = word.element.xpath("//w:bookmarkStart/@w:name")
    assert set(word.element.xpath("//w:hyperlink/@w:anchor")) <= set(names)
    assert len(set(names)) == len(set(word.element.xpath("//w:bookmarkStart/@w:id"))) == len(names)
    assert all(re.fullmatch(r"\w{1,40}", name) for name in names)


def test_word_tables_have_bookmarks_and_repeated_headers(word):
    table_ids = ["results", "item2-results", "settings", "points", "item2-settings", "item2-points"]
    for table, table_id in zip(word.tables[1:], table_ids, strict=True):
        assert table._tbl.xpath(".//w:bookmarkStart/@w:name") == [get_table_bookmark(table_id)]
        assert table._tbl.xpath("w:tr[w:trPr/w:tblHeader]") == [table.rows[0]._tr]
    bold_texts = word.tables[1]._tbl.xpath(".//w:r[w:rPr/w:rStyle/@w:val='Strong']/w:t/text()")
    assert bold_texts == ["23"]


def test_long_word_table_can_split_only_away_from_its_ends(word):
    keep_with_next_mask = [
        bool(row.cells[0].paragraphs[0].paragraph_format.keep_with_next)
        for row in word.tables[-1].rows
    ]
    assert keep_with_next_mask == [*[True] * 3, *[False] * (LONG_ROW_COUNT - 5), True, True, False]


def test_word_table_with_many_columns_has_vertical_header():
    rows = pd.DataFrame({f"Fisherfaces {index}": [100.25] for index in range(16)})
    report = Report("Lab", "en", [Table("wide", "Wide", rows)], {}, [])
    _, wide_table, settings_table = open_word(Document("en", [Item(report)])).tables
    assert len(wide_table._tbl.xpath("w:tr[1]/w:tc/w:tcPr/w:textDirection")) == 16
    assert sum(column.width.mm for column in wide_table.columns) <= 170
    assert not settings_table._tbl.xpath(".//w:textDirection")


def test_word_has_students_analysis_or_placeholder(word):
    answered, unanswered = get_paragraphs(word, "Analysis")
    assert answered.text == MARKUP_TEXT
    assert not answered._p.xpath("w:sdt")
    assert unanswered._p.xpath("w:sdt/w:sdtPr/w:showingPlcHdr")


def test_chinese_word_file_has_chinese_language_fonts_and_captions():
    word = open_word(make_document("zh"))
    (defaults,) = word.styles.element.xpath("w:docDefaults//w:rPr")
    assert defaults.find(qn("w:lang")).get(qn("w:eastAsia")) == "zh-CN"
    assert defaults.rFonts.get(qn("w:eastAsia")) == "SimSun"
    assert set(word.element.xpath("//w:r[w:rPr/w:rFonts/@w:hint]/w:t/text()")) == set("“”")
    assert get_paragraphs(word, "Caption")[0].text == f"图 1　{MARKUP_TEXT}"


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_characters="\r"), min_size=1))
def test_word_keeps_any_text_in_cells(text):
    word = open_word(make_document(text=text))
    assert get_cell_texts(word.tables[1])[1] == [replace_xml_unsafe(text), "23"]


def test_html_links_resolve_to_unique_identifiers(html):
    identifiers = html.xpath("//@id")
    assert len(set(identifiers)) == len(identifiers)
    for link in html.xpath("//a"):
        target = html.get_element_by_id(link.get("href").removeprefix("#"))
        assert target.text_content().startswith(link.text)
    assert len(html.xpath("//nav/a")) == 14
    assert len(html.xpath("//main//a")) == 2


def test_html_keeps_users_text_literal(html):
    for path in (
        "//h1",
        "//*[@id='title-block']//td",
        "//*[@id='table-item2-results']//td",
        "//*[@class='analysis']/p[2]",
        "//*[@class='listing source']/li[2]",
    ):
        assert html.xpath(path)[0].text_content() == MARKUP_TEXT
    assert html.xpath("//b/text()") == ["23", "23"]


@pytest.mark.parametrize("shape", [(1, 1), (3000, 10), (10, 3000), (900, 900)])
def test_image_fits_text_width_and_third_of_page(shape):
    (figure,) = render_figures([np.zeros(shape, np.uint8)])
    assert 1 <= figure.display_width <= 640
    assert 1 <= figure.display_height <= 280
