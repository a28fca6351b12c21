import pandas as pd
import pytest

from prlib.locales import LANGUAGES
from prlib.report.course import TOPICS, get_questions
from prlib.report.course.blocks import AnalysisBox, Diagram, Listing, Reference, Statement
from prlib.report.course.references import REFERENCES
from prlib.report.course.sections import build_sections
from prlib.report.document import (
    Analysis,
    Code,
    Document,
    Heading,
    Item,
    Report,
    SourceFile,
    Table,
)


def make_report(*topics, dataset_name="", credits=(), language="en"):
    blocks = [
        Heading("Boundaries"),
        Table("results", "Results", pd.DataFrame({"updates": [23]})),
        Analysis("linear.results"),
        Analysis("linear.test"),
    ]
    return Report(
        "Lab",
        language,
        blocks,
        {"Seed": "3"},
        list(credits),
        topics=topics,
        dataset_name=dataset_name,
        appendix=[Code("fit()")],
    )


def build_blocks(*reports, **fields):
    return list(build_sections(Document("en", [Item(report) for report in reports], **fields)))


def select_blocks(blocks, block_class):
    return [block for block in blocks if isinstance(block, block_class)]


def get_heading_texts(blocks, level):
    return [block.text for block in select_blocks(blocks, Heading) if block.level == level]


def test_sections_are_in_course_order():
    blocks = build_blocks(make_report("linear.lms"), source_files=[SourceFile("lms.m", "a = 0")])
    assert get_heading_texts(blocks, 1) == [
        "Aims and requirements",
        "Principles",
        "Results and analysis",
        "Source code",
        "References",
        "Appendix: settings and reproduction",
    ]
    assert blocks[-1] == Code("fit()")


def test_method_is_stated_once_and_items_keep_their_order():
    blocks = build_blocks(
        make_report("linear.lms", "linear.perceptron", dataset_name="XOR"),
        make_report("faces.eigenfaces", dataset_name="ORL"),
        make_report("linear.perceptron", "linear.svm", dataset_name="Iris"),
    )
    assert get_heading_texts(blocks, 3) == [
        "Single-sample perceptron",
        "LMS (Widrow-Hoff)",
        "Linear support vector machine",
        "Eigenfaces (PCA)",
        *["Boundaries"] * 3,
    ]
    assert get_heading_texts(blocks, 2) == [
        *["Linear classifiers", "Face recognition"] * 2,
        *["Lab (XOR)", "Lab (ORL)", "Lab (Iris)"] * 2,
    ]
    assert not select_blocks(blocks, Diagram)


def test_camera_items_get_training_principles_and_one_flow_chart():
    blocks = build_blocks(make_report("camera.tracking"), make_report("camera.detection"))
    assert {"AdaBoost", "Training the cascade", "Tracking"} <= set(get_heading_texts(blocks, 2))
    assert len(select_blocks(blocks, Diagram)) == 1


def test_unknown_topic_selects_only_its_lab():
    blocks = build_blocks(make_report("faces.my_module:MyClassifier"))
    assert "Aims and requirements" in get_heading_texts(blocks, 1)
    assert not select_blocks(blocks, Statement)


def test_citations_point_to_their_works_and_credits_are_listed_once():
    blocks = build_blocks(
        make_report("linear.svm", "linear.perceptron", credits=["AT&T"]),
        make_report("faces.linear_svm", "faces.eigenfaces", credits=["AT&T"]),
    )
    references = {block.number: block.text for block in select_blocks(blocks, Reference)}
    cited_first_authors = [
        [references[number].split()[1] for number in block.reference_numbers]
        for block in select_blocks(blocks, Statement)
        if block.reference_numbers
    ]
    assert cited_first_authors == [["Rosenblatt.", "O."], ["Cortes,"], ["Turk,"], ["Cortes,"]]
    assert list(references) == [1, 2, 3, 4, 5]
    assert references[5] == "AT&T"


def test_work_that_is_both_cited_and_credited_is_listed_once():
    blocks = build_blocks(make_report("linear.perceptron", credits=[REFERENCES["duda"]]))
    assert sum("Duda" in block.text for block in select_blocks(blocks, Reference)) == 1


def test_analysis_contains_only_the_students_text():
    report = make_report()
    item = Item(report, analyses={"linear.test": "First.\r\n\r\nSecond."})
    questions = get_questions(report)
    assert select_blocks(build_sections(Document("en", [item])), AnalysisBox) == [
        AnalysisBox(questions["linear.results"], []),
        AnalysisBox(questions["linear.test"], ["First.", "Second."]),
    ]


@pytest.mark.parametrize(
    ("title", "expected"), [(" ", "Lab (ORL)"), ("Noise", "Noise (ORL)"), ("On ORL", "On ORL")]
)
def test_item_heading_names_data_set_once(title, expected):
    document = Document("en", [Item(make_report(dataset_name="ORL"), title)])
    assert get_heading_texts(list(build_sections(document)), 2)[0] == expected


def test_table_identifiers_distinguish_items():
    tables = select_blocks(build_blocks(make_report(), make_report()), Table)
    names = [table.name for table in tables]
    assert names == ["results", "item2-results", "settings", "item2-settings"]


def test_listing_keeps_indentation_and_blank_lines():
    source_file = SourceFile("f.m", "if x\r\n\ty = 1;\r\n\r\nend\r\n")
    (listing,) = select_blocks(build_blocks(make_report(), source_files=[source_file]), Listing)
    assert listing.lines == ["if x", "    y = 1;", "", "end"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_topic_builds(language):
    document = Document(language, [Item(make_report(*TOPICS, language=language))])
    statements = select_blocks(build_sections(document), Statement)
    assert len(statements) == 3 * len(TOPICS)
