"""The documentation's examples and links. Some examples read ORL and Duda's chapter 5 points."""

import shutil

import pytest

from tests.support.markdown import (
    extract_anchors,
    extract_examples,
    extract_relative_links,
    is_output_shown,
    run_examples,
    select_examples_without_data,
)
from tests.support.paths import PROJECT_ROOT

DOCUMENT_PATHS = sorted([*PROJECT_ROOT.glob("*.md"), *PROJECT_ROOT.glob("docs/*.md")])
# Path in the data directory, by the file name that the examples use.
DATA_FILES = {"orl.zip": "faces/orl.zip", "points.csv": "points/duda_ch5.csv"}

ALL_EXAMPLES = {
    path.name: extract_examples(path.read_text(encoding="utf-8")) for path in DOCUMENT_PATHS
}
EXAMPLES_WITHOUT_DATA = {
    name: select_examples_without_data(examples, DATA_FILES)
    for name, examples in ALL_EXAMPLES.items()
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "document_name", [name for name, examples in EXAMPLES_WITHOUT_DATA.items() if examples]
)
def test_examples_without_data_produce_documented_output(document_name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_examples(EXAMPLES_WITHOUT_DATA[document_name], document_name) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "document_name",
    [name for name, examples in ALL_EXAMPLES.items() if examples != EXAMPLES_WITHOUT_DATA[name]],
)
def test_examples_with_data_produce_documented_output(
    document_name, data_directory, tmp_path, monkeypatch
):
    for file_name, relative_path in DATA_FILES.items():
        shutil.copyfile(data_directory / relative_path, tmp_path / file_name)
    monkeypatch.chdir(tmp_path)
    assert run_examples(ALL_EXAMPLES[document_name], document_name) == []


@pytest.mark.parametrize("document_path", DOCUMENT_PATHS, ids=lambda path: path.name)
def test_link_targets_and_anchors_exist(document_path):
    broken_links = []
    for link_path, anchor in extract_relative_links(document_path.read_text(encoding="utf-8")):
        target_path = document_path.parent / link_path if link_path else document_path
        if not target_path.exists():
            broken_links.append(link_path)
        elif anchor and anchor not in extract_anchors(target_path.read_text(encoding="utf-8")):
            broken_links.append(f"{link_path}#{anchor}")
    assert broken_links == []


@pytest.mark.parametrize(
    ("output", "comment", "expected"),
    [
        ("0.9467", "0.95", True),
        ("0.9467", "0.94", False),
        ("[[-30.4  34.1]] [34.] 23", "[[-30.4 34.1]] [34.] 23", True),
        ("(400, 112, 92)", "(400, 112, 92): n, h, w", True),
        ("(400, 112, 92)", "(400, 112)", False),
        ("23", "23 24", False),
        ("limit", "converged", False),
    ],
)
def test_output_is_compared_at_documented_precision(output, comment, expected):
    assert is_output_shown(output, comment) is expected


def test_wrong_output_is_reported_and_prose_is_ignored():
    example = "x = 2  # 5\nprint(x)  # 3\nx + 1  # 3\nprint(x)  # the value of x\n"
    assert run_examples([example], "example.md") == [("print(x)", "3", "2\n")]


def test_data_dependency_propagates_through_variables():
    examples = ["faces = load('orl.zip')", "model = fit(faces)", "print(model)", "print(1)"]
    assert select_examples_without_data(examples, DATA_FILES) == ["print(1)"]


def test_anchors_follow_github_rules():
    markdown = "# The `fit` method, explained\n## 安装\n## 安装\n```sh\n# comment\n```\n"
    assert extract_anchors(markdown) == {"the-fit-method-explained", "安装", "安装-1"}
