import io
import os
import re
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import altair as alt
import docx
import msgspec
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from prlib.jobs import JobCancelledError
from prlib.report.chart_workers import submit_task
from prlib.report.document import Code, Figure, Formula, Heading, Paragraph, Report, Table
from prlib.report.export import create_report_zip
from prlib.report.export.figures import render_figures
from prlib.report.export.office_math import OFFICE_MATH_NAMESPACE, convert_latex_to_office_math
from tests.support.paths import PROJECT_ROOT

# Special in HTML, Jinja, LaTeX and XML.
UNSAFE_TEXT = "<script>alert(1)</script> & {{ 7*7 }} 50%_\x01"
MATH_NAMESPACES = {"": OFFICE_MATH_NAMESPACE}
EXPORT_TIMEOUT_SECONDS = 300
# It has no __main__ guard, like the documented example, so the chart workers must not import it.
EXPORT_SCRIPT = """
import sys
from pathlib import Path

from prlib.linear import LinearExperiment
from prlib.report.export import write_report
from prlib.report.linear import rerun

experiment = LinearExperiment(((0, 0, 0), (0, 1, 0), (3, 0, 1), (3, 1, 1)))
write_report(rerun(experiment, "zh"), experiment, Path(sys.argv[1]))
"""


class StubExperiment(msgspec.Struct, tag_field="lab", tag="linear"):
    seed: int = 3


def make_bar_chart(title):
    rows = pd.DataFrame({"name": ["张三", UNSAFE_TEXT], "score": [1, 2]})
    return alt.Chart(rows, title=title).mark_bar().encode(x="score", y="name")


def get_text(element):
    return "".join(element.itertext())


@pytest.fixture(scope="module")
def report_files():
    red_image = np.full((20, 30, 3), (0, 0, 255), np.uint8)
    rows = pd.DataFrame({"姓名": ["张三", UNSAFE_TEXT, "=1+1"], "准确率": [0.1 + 0.2, np.nan, -2]})
    blocks = [
        Heading("结果"),
        Paragraph(UNSAFE_TEXT),
        Formula(r"J(a) = \sum_{y} \frac{-a^\top y}{2}"),
        Figure("bars", "柱状图", make_bar_chart("标题")),
        Table("scores", UNSAFE_TEXT, rows),
        Figure("red", "红色", red_image),
        Code("print(1 < 2)"),
    ]
    report = Report("实验报告", "zh", blocks, settings={"种子": "3"}, credits=["AT&T"])
    with zipfile.ZipFile(io.BytesIO(create_report_zip(report, StubExperiment()))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.slow
def test_zip_contains_each_figure_and_table_in_both_formats(report_files):
    assert set(report_files) == {
        "report.html",
        "report.docx",
        "experiment.json",
        "figures/01-bars.png",
        "figures/01-bars.svg",
        "figures/02-red.png",
        "figures/02-red.svg",
        "tables/01-scores.csv",
        "tables/01-scores.tex",
        "tables/02-settings.csv",
        "tables/02-settings.tex",
    }
    red_image = Image.open(io.BytesIO(report_files["figures/02-red.png"]))
    assert red_image.getpixel((0, 0)) == (255, 0, 0)
    assert "张三" in get_text(ElementTree.fromstring(report_files["figures/01-bars.svg"]))


@pytest.mark.slow
def test_html_is_self_contained_numbered_and_escaped(report_files):
    html = report_files["report.html"].decode()

    urls = re.findall(r'(?:src|href)="([^"]*)', html)
    assert [url.partition(":")[0] for url in urls if url[0] != "#"] == ["data", "data"]
    assert "<script" not in html
    for caption in ("图 1　柱状图", "图 2　红色", "表 2"):
        assert caption in html
    for text in (
        "1.1.1 结果</h4>",
        "{{ 7*7 }}",
        "<mfrac>",
        "<pre>print(1 &lt; 2)",
        "AT&amp;T",
        "numpy ",
    ):
        assert text in html


@pytest.mark.slow
def test_word_document_contains_text_tables_images_and_equations(report_files):
    document = docx.Document(io.BytesIO(report_files["report.docx"]))

    paragraph_texts = {paragraph.text for paragraph in document.paragraphs}
    assert {"实验报告", "图 1　柱状图", "[1]\tAT&T"} <= paragraph_texts
    assert [cell.text for cell in document.tables[1].rows[1].cells] == ["张三", "0.3"]
    name_column, score_column = document.tables[1].columns
    assert name_column.width > 3 * score_column.width
    assert len(document.inline_shapes) == 2
    assert len(document.element.findall(f".//{{{OFFICE_MATH_NAMESPACE}}}oMath")) == 1


@pytest.mark.slow
def test_rendering_reports_progress_and_can_be_cancelled():
    charts = [make_bar_chart(str(index)) for index in range(4)]

    def cancel_rendering(fraction):
        raise JobCancelledError

    with pytest.raises(JobCancelledError):
        render_figures(charts, cancel_rendering)
    fractions = []
    assert len(render_figures(charts, fractions.append)) == 4
    assert fractions == [0.25, 0.5, 0.75, 1]


@pytest.mark.slow
def test_rendering_recovers_from_terminated_worker():
    assert submit_task(os._exit, 1).exception() is not None
    (figure,) = render_figures([make_bar_chart("title")])
    assert "title" in figure.svg


@pytest.mark.slow
def test_png_renders_chinese_glyphs():
    # Without a CJK font, both titles would be the same two placeholder boxes.
    first, second = render_figures([make_bar_chart("人脸"), make_bar_chart("识别")])
    assert first.png != second.png


@pytest.mark.slow
def test_script_writes_report_with_chinese_temporary_directory(tmp_path):
    temporary_directory = tmp_path / "临时 文件"
    temporary_directory.mkdir()
    script_path = tmp_path / "export.py"
    script_path.write_text(EXPORT_SCRIPT, encoding="utf-8")
    output_directory = tmp_path / "报告"
    # A new process is required, because the worker pool and tempfile cache their settings.
    environment = os.environ | {
        "TMPDIR": str(temporary_directory),
        "JOBLIB_TEMP_FOLDER": str(temporary_directory),
        "PYTHONPATH": str(PROJECT_ROOT),
        "PYTHONIOENCODING": "utf-8",
    }

    process = subprocess.run(
        [sys.executable, script_path, output_directory],
        env=environment,
        capture_output=True,
        encoding="utf-8",
        timeout=EXPORT_TIMEOUT_SECONDS,
    )

    assert process.stderr == ""
    assert process.returncode == 0
    assert zipfile.is_zipfile(output_directory / "report.docx")
    assert list(output_directory.glob("figures/01-*.png"))
    assert not (output_directory / "earlier-1").exists()


def test_office_math_preserves_formula_structure():
    latex = r"\sum_{i=1}^n \frac{x_i}{\sqrt{2}} < 1"
    equation = ElementTree.fromstring(convert_latex_to_office_math(latex))

    expected_texts = {
        ".//nary/sub": "i=1",
        ".//nary/sup": "n",
        ".//nary/e": "xi2",
        ".//nary/e/f/num/sSub/sub": "i",
        ".//den/rad/e": "2",
    }
    for path, expected_text in expected_texts.items():
        assert get_text(equation.find(path, MATH_NAMESPACES)) == expected_text
    assert get_text(equation.find("oMath", MATH_NAMESPACES)).endswith("<1")


def test_office_math_emits_brackets_and_non_infix_operators_as_normal_text():
    equation = ElementTree.fromstring(convert_latex_to_office_math(r"a = (X - Y)^{+}"))
    normal_texts = [
        get_text(run)
        for run in equation.findall(".//r", MATH_NAMESPACES)
        if run.find("rPr/nor", MATH_NAMESPACES) is not None
    ]
    assert normal_texts == ["(", ")", "+"]
