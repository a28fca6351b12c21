"""Reading, writing and running any cascade."""

import re
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pytest

from prlib.errors import CorruptFileError, InputError, LimitExceededError
from prlib.imaging import convert_hex_to_bgr
from prlib.vision import CascadeDetector, DetectorSettings, read_cascade
from prlib.vision.cascade_comparison import CUSTOM_COLOUR, OPENCV_COLOUR, CascadeComparison
from prlib.vision.detection import cascade_detector
from prlib.vision.detection.haar_cascade import HaarCascade, load_cascade
from prlib.vision.sample import sample_photo
from tests.support.cascades import create_opencv_classifier

OPENCV_PATHS = sorted(Path(cv2.data.haarcascades).glob("*.xml"))
GREY = cv2.cvtColor(sample_photo(), cv2.COLOR_BGR2GRAY)
SHORT_CASCADE = HaarCascade(20, 20, load_cascade("alt2").stages[:2])
XML = SHORT_CASCADE.to_xml()


def replace_content(tag, content):
    return re.sub(f"<{tag}>.*?</{tag}>", f"<{tag}>{content}</{tag}>", XML, count=1)


@pytest.mark.slow
@pytest.mark.parametrize("path", OPENCV_PATHS, ids=lambda path: path.stem)
def test_opencv_files_are_read_and_written_without_loss(path):
    cascade = read_cascade(path.read_bytes())
    short = HaarCascade(cascade.window_width, cascade.window_height, cascade.stages[:4])
    image = GREY[80:150, 180:270]
    expected = create_opencv_classifier(short.to_xml()).detectMultiScale(image, 1.1, 0)
    detector = CascadeDetector(short, DetectorSettings(neighbours=0, equalise=False))
    assert 0 < len(expected) < cascade_detector.MAX_GROUPED_WINDOW_COUNT
    assert sorted(detector.detect(image).boxes.tolist()) == sorted(expected.tolist())


def test_legacy_format_equals_its_conversion_by_opencv(tmp_path, monkeypatch):
    (path,) = [path for path in OPENCV_PATHS if "16stages" in path.name]
    monkeypatch.chdir(tmp_path)  # OpenCV cannot open non-ASCII paths on Windows.
    Path("old.xml").write_bytes(path.read_bytes())
    assert cv2.CascadeClassifier.convert("old.xml", "new.xml")
    converted = read_cascade(Path("new.xml").read_bytes())
    assert read_cascade(path.read_bytes()).to_xml() == converted.to_xml()


@pytest.mark.parametrize(
    "data",
    [
        XML.encode("utf-16"),
        XML.encode("utf-8-sig"),
        "\n\n" + XML.replace("\n", "\r\n"),
        XML.replace("?>", ' encoding="GBK"?><!-- 作者 ---- & -->').encode("gbk"),
    ],
    ids=["utf-16", "bom", "crlf", "gbk-comment"],
)
def test_resaved_file_is_read(data):
    assert read_cascade(data).to_xml() == XML


INVALID_FILES = {
    "empty": (b"", InputError, "not an XML file"),
    "binary": (bytes(range(256)), InputError, "not an XML file"),
    "web-page": ("<!DOCTYPE html><html><p>", InputError, "download the raw file"),
    "entities": ('<!DOCTYPE a [<!ENTITY b "c">]><opencv_storage/>', InputError, "not an OpenCV"),
    "matrix": ("<opencv_storage><M><rows>3</rows></M></opencv_storage>", InputError, "not an Open"),
    "lbp": (XML.replace("HAAR", "LBP"), InputError, "LBP features. Only Haar"),
    "truncated": (XML[:600], CorruptFileError, "cut off: its XML is invalid at line 1[0-9]"),
    "oversized": (bytes(10**7 + 1), LimitExceededError, "larger than 10 MB"),
    "stage-count": (replace_content("stageNum", 3), CorruptFileError, "3 stages, but contains 2"),
    "text-number": (replace_content("width", "wide"), CorruptFileError, "missing or invalid value"),
    "short-node": (replace_content("internalNodes", "0 -1 0"), CorruptFileError, "invalid value"),
    "no-rectangle": (replace_content("rects", ""), CorruptFileError, "invalid value"),
    "feature": (replace_content("internalNodes", "0 -1 99 0"), CorruptFileError, "feature 99"),
    "negative": (replace_content("internalNodes", "0 -1 -1 0"), CorruptFileError, "feature -1"),
    "branch": (replace_content("internalNodes", "0 7 0 0"), InputError, "child is out of range"),
    "leaf": (replace_content("leafValues", "1"), InputError, "child is out of range"),
    "huge-leaf": (replace_content("leafValues", "1 1 1e300"), InputError, "leaf_values"),
    "nan": (replace_content("internalNodes", "0 -1 0 nan"), InputError, "threshold"),
    "window": (replace_content("width", 4000), InputError, "window_width"),
    "outside": (replace_content("rects", "<_>15 0 9 2 1</_>"), InputError, "feature is out"),
    "reversed": (replace_content("rects", "<_>9 9 -2 2 1</_>"), InputError, "feature is out"),
}


@pytest.mark.parametrize("case", INVALID_FILES)
def test_invalid_file_is_explained(case):
    data, error_class, message = INVALID_FILES[case]
    with pytest.raises(error_class, match=f"^mine.xml .*{message}"):
        read_cascade(data, "mine.xml")


@pytest.mark.slow
def test_too_many_nodes_are_rejected():
    stage = SHORT_CASCADE.stages[0]
    cascade = HaarCascade(20, 20, (stage._replace(trees=stage.trees * 3400),))
    with pytest.raises(LimitExceededError, match="20400 decision nodes"):
        read_cascade(cascade.to_xml())


def test_any_changed_number_gives_a_cascade_or_a_message():
    rng = np.random.default_rng(0)
    numbers = list(re.finditer(r"-?\d[\d.e+-]*", XML))
    replacements = ["", "-1", "0", "1", "21", "-3000000000", "9" * 30, "1e39", "inf", "nan", "x"]
    usable_count = 0
    for index in rng.integers(len(numbers), size=200):
        start, stop = numbers[index].span()
        with suppress(InputError):
            cascade = read_cascade(XML[:start] + rng.choice(replacements) + XML[stop:])
            CascadeDetector(cascade).detect(GREY[:30, :30])
            usable_count += 1
    assert 20 < usable_count < 180


def test_scores_are_opencv_neighbour_counts():
    xml = Path(cv2.data.haarcascades, "haarcascade_eye.xml").read_text(encoding="utf-8")
    expected_boxes, counts = create_opencv_classifier(xml).detectMultiScale2(
        cv2.equalizeHist(GREY), 1.1, 2
    )
    boxes, scores = CascadeDetector(read_cascade(xml)).detect_with_scores(sample_photo())
    assert sorted(boxes.tolist()) == sorted(expected_boxes.tolist())
    assert scores.tolist() == sorted(counts, reverse=True)


def test_grouping_of_a_weak_cascade_is_bounded():
    boxes = CascadeDetector(SHORT_CASCADE, DetectorSettings(neighbours=0)).detect(GREY)
    assert 1000 < len(boxes) <= cascade_detector.MAX_GROUPED_WINDOW_COUNT


def test_comparison_draws_each_cascade_in_its_colour():
    comparison = CascadeComparison(load_cascade("eye"))
    compared = comparison.detect(GREY)
    annotated = comparison.annotate(GREY)
    for detections, colour in zip(compared, (CUSTOM_COLOUR, OPENCV_COLOUR), strict=True):
        x, y, _, _ = detections.boxes[0]
        assert tuple(annotated[y, x]) == convert_hex_to_bgr(colour)
