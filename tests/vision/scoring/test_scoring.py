"""Annotated photos, and the score of a detector."""

import io

import numpy as np
import pytest
from openpyxl import Workbook
from sklearn.metrics import average_precision_score

from prlib.errors import InputError
from prlib.imaging import encode_png
from prlib.vision import (
    CascadeDetector,
    DetectorSettings,
    FaceDetector,
    load_annotated_photos,
    score_detector,
)
from prlib.vision.detection.haar_cascade import load_cascade
from prlib.vision.sample import sample_photo
from prlib.vision.scoring.annotated_photos import AnnotatedPhotos
from prlib.vision.scoring.detector_score import match_boxes

PHOTO = encode_png(np.zeros((100, 200), np.uint8))
PHOTOS = {"set/a 1.png": PHOTO, "set/007.png": PHOTO}
HEADER = "file,x,y,w,h\n"


def load_table(table):
    data = table if isinstance(table, bytes) else table.encode()
    return load_annotated_photos(PHOTOS | {"set/boxes.csv": data})


def create_workbook():
    workbook = Workbook()
    for row in (HEADER.strip().split(","), ("a 1.png", 10, 20, 30, 40), (7, 1, 2, 3.5, 4)):
        workbook.active.append(row)
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()


TABLES = {
    "plain": HEADER + "a 1.png,10,20,30,40\n007.png,1,2,3.5,4\n",
    "no-header": "a 1.png,10,20,30,40\n007.png,1,2,3.5,4\n",
    "title": "Boxes\n\nFile;X;Y;Width (px);Height (px)\nA 1.PNG;10;20;30;40\n\n007;1;2;3,5;4\n",
    "order": "h\tw\ty\tx\timage\n40\t30\t20\t10\tC:\\set\\a 1.jpg\n4\t3.5\t2\t1\t./007.png\n",
    "corners": "filename,width,height,class,xmin,ymin,xmax,ymax\n"
    "a 1.png,200,100,face,10,20,40,60\n007.png,200,100,face,1,2,4.5,6\n",
    "chinese": "文件名,左,上,宽,高\na 1.png,10,20,30,40\n007.png,1,2,3.5,4\n".encode("gbk"),
    "workbook": create_workbook(),
}


@pytest.mark.parametrize("case", TABLES)
def test_table_layouts_give_the_same_boxes(case):
    photos = load_table(TABLES[case])
    assert photos.names == ["set/007.png", "set/a 1.png"]
    assert [boxes.tolist() for boxes in photos.boxes] == [[[1, 2, 3.5, 4]], [[10, 20, 30, 40]]]
    assert photos.notes == ()


def test_missing_and_unlisted_photos_and_repeated_rows_are_noted():
    photos = load_table(HEADER + "a 1.png,1,2,3,4\n" * 2 + "gone.png,1,2,3,4\n")
    assert [len(boxes) for boxes in photos.boxes] == [0, 1]
    assert [note.rpartition(": ")[2] for note in photos.notes[:2]] == ["gone.png", "set/007.png"]
    assert "repeated" in photos.notes[2]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "needs the columns"),
        ("file,cx,cy,w,h\na 1.png,1,2,3,4\n", "needs the columns"),
        (HEADER, "No box in"),
        (HEADER + "other.png,1,2,3,4\n", "No box in"),
        (HEADER + "a 1.png,1,2,3,4\n\na 1.png,1,2,three,4\n", "Row 4 of set/boxes.csv"),
        (HEADER + "a 1.png,0.5,0.5,0.2,0.2\n", "four numbers in pixels"),
        (HEADER + "a 1.png,300,2,3,4\n", "outside a 1.png, which measures 200×100"),
    ],
)
def test_invalid_table_is_explained(table, message):
    with pytest.raises(InputError, match=message):
        load_table(table)


def test_table_must_be_present_and_unique_and_unambiguous():
    table = (HEADER + "007.png,1,2,3,4\n").encode()
    for files, message in (
        ({}, "no table of true boxes"),
        ({"a.csv": table, "b.csv": table}, "several tables"),
        ({"a.csv": table, "other/007.png": PHOTO}, "matches several photos"),
    ):
        with pytest.raises(InputError, match=message):
            load_annotated_photos(PHOTOS | files)


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        ((134, 100, 100, 100), 0),
        ((136, 100, 100, 100), -1),
        ((100, 64, 100, 100), -1),
        ((125, 125, 50, 50), 0),
        ((126, 126, 48, 48), -1),
        ((49, 49, 202, 202), -1),
    ],
)
def test_match_limits(box, expected):
    assert match_boxes(np.array([box]), np.array([[100, 100, 100, 100]])).tolist() == [expected]


def test_each_true_box_is_matched_once_by_proximity():
    true_boxes = np.array([[0, 0, 100, 100], [30, 0, 100, 100]])
    assert match_boxes(np.tile([25, 0, 100, 100], (3, 1)), true_boxes).tolist() == [1, 0, -1]


class ScriptedDetector(CascadeDetector):
    def __init__(self, results):
        self._results = iter(results)

    def detect_with_scores(self, image):
        return next(self._results)


@pytest.mark.parametrize("seed", range(3))
def test_average_precision_equals_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    is_hit, scores = rng.random(100) < 0.3, rng.integers(3, 12, 100)
    box = np.array([[10, 10, 20, 20]])
    detector = ScriptedDetector(
        (box if hit else box * 4, score[None]) for hit, score in zip(is_hit, scores, strict=True)
    )
    images = [np.zeros((160, 160), np.uint8)] * 100
    score = score_detector(
        detector, AnnotatedPhotos(list(map(str, range(100))), images, [box] * 100)
    )
    # scikit-learn's recall counts only the objects that some box finds.
    expected = average_precision_score(is_hit, scores) * is_hit.mean()
    assert score.summary.average_precision == pytest.approx(expected)
    assert score.summary.recall == score.recalls[-1] == is_hit.mean()
    assert score.precisions[2] == pytest.approx(is_hit[scores >= score.thresholds[2]].mean())
    assert [crop.photo_name for crop in score.misses] == list(
        map(str, np.flatnonzero(~is_hit)[:60])
    )
    assert [crop.score for crop in score.false_boxes] == sorted(scores[~is_hit], reverse=True)[:60]


def test_detector_without_scores_and_photo_without_detections():
    grey = sample_photo()[..., 1]
    boxes = [FaceDetector().detect(grey).boxes]
    assert score_detector(
        FaceDetector(), AnnotatedPhotos(["a"], [grey], boxes)
    ).recalls.tolist() == [1]
    score = score_detector(FaceDetector(), AnnotatedPhotos(["a"], [grey * 0], boxes))
    assert (score.summary.average_precision, score.summary.precision) == (0, 0)
    assert score.misses[0].image.shape == (96, 96)


@pytest.mark.slow
def test_opencv_baseline_has_its_published_score_on_cmu_mit(data_directory):
    photos = load_annotated_photos(data_directory / "photos/cmu_mit")
    detector = CascadeDetector(load_cascade("alt2"), DetectorSettings(smallest_face=30))
    summary = score_detector(detector, photos).summary
    assert (summary.photo_count, summary.object_count) == (65, 309)
    assert (round(summary.recall, 3), summary.false_box_count) == (0.871, 14)
