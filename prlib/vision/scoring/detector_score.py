"""Precision, recall and the errors of a detector."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from prlib.errors import InputError
from prlib.imaging import resize_image
from prlib.locales import Message
from prlib.vision.detection.cascade_detector import CascadeDetector
from prlib.vision.detection.detections import Detections
from prlib.vision.scoring.annotated_photos import AnnotatedPhotos
from prlib.vision.scoring.summary import ScoreSummary

MAX_CENTRE_OFFSET = 0.35
"""How far a matching box's centre may be from the true one, relative to the true size."""
MAX_WIDTH_RATIO = 2
MAX_CROP_COUNT = 60
CROP_SIDE_PIXELS = 96


class Detector(Protocol):
    """Anything that finds boxes in an image."""

    def detect(self, image: np.ndarray) -> Detections:
        """Detect the objects in a grey ``uint8`` image."""


class BoxCrop(NamedTuple):
    """A missed object or a false box.

    Attributes:
        photo_name: The path of its photo.
        box: Its x, y, width and height in that photo.
        score: The detector's score, or None for a missed object.
        image: A grey square of 96 pixels, whose middle half the box's longer side spans.
    """

    photo_name: str
    box: tuple[int, ...]
    score: float | None
    image: np.ndarray


class DetectorScore(NamedTuple):
    """The result of `score_detector`.

    Attributes:
        summary: The totals.
        thresholds: The distinct scores in descending order, shape (n_points,).
        precisions: The precision of the boxes with at least each score, shape (n_points,).
        recalls: Their recall, shape (n_points,).
        misses: The first 60 objects that are not found.
        false_boxes: The 60 false boxes with the highest scores.
    """

    summary: ScoreSummary
    thresholds: np.ndarray
    precisions: np.ndarray
    recalls: np.ndarray
    misses: tuple[BoxCrop, ...]
    false_boxes: tuple[BoxCrop, ...]


def score_detector(
    detector: Detector,
    photos: AnnotatedPhotos,
    progress: Callable[[float, Message], object] | None = None,
) -> DetectorScore:
    """Run a detector on photos, and compare its boxes with the true ones by `match_boxes`.

    Args:
        detector: A `CascadeDetector`, whose score for a box is its number of windows. The boxes of
            any other detector all have the score 1, so its curve is one point.
        photos: The photos and their true boxes.
        progress: Called before each photo with the completed fraction and a description.

    Returns:
        The precision-recall curve, the totals and crops of the errors.

    Raises:
        InputError: If `photos` has no true box.
    """
    object_count = sum(map(len, photos.boxes))
    if not object_count:
        raise InputError("training.box_file.no_boxes", name="photos")
    photo_count = len(photos.images)
    scores: list[float] = []
    is_correct: list[bool] = []
    misses: list[tuple[int, np.ndarray]] = []
    false_boxes: list[tuple[int, np.ndarray, float]] = []
    for index, (image, true_boxes) in enumerate(zip(photos.images, photos.boxes, strict=True)):
        if progress:
            message = Message("training.progress.scoring", number=index + 1, count=photo_count)
            progress(index / photo_count, message)
        boxes, box_scores = _detect_with_scores(detector, image)
        matches = match_boxes(boxes, true_boxes)
        is_false = matches < 0
        scores += box_scores.tolist()
        is_correct += (~is_false).tolist()
        misses += [(index, box) for box in np.delete(true_boxes, matches[~is_false], axis=0)]
        false_boxes += [
            (index, box, float(score))
            for box, score in zip(boxes[is_false], box_scores[is_false], strict=True)
        ]
    negated_thresholds, ranks = np.unique(np.negative(scores), return_inverse=True)
    found_counts = np.bincount(ranks, is_correct).cumsum()
    precisions = found_counts / np.bincount(ranks).cumsum()
    average_precision = float(np.diff(found_counts, prepend=0) @ precisions / object_count)
    summary = ScoreSummary(
        photo_count, object_count, sum(is_correct), len(false_boxes), average_precision
    )
    false_boxes.sort(key=lambda item: -item[2])
    return DetectorScore(
        summary,
        -negated_thresholds,
        precisions,
        found_counts / object_count,
        tuple(_crop_box(photos, *item) for item in misses[:MAX_CROP_COUNT]),
        tuple(_crop_box(photos, *item) for item in false_boxes[:MAX_CROP_COUNT]),
    )


def match_boxes(boxes: np.ndarray, true_boxes: np.ndarray) -> np.ndarray:
    """Assign each box in turn to the nearest unassigned true box that it matches.

    A box matches if its centre is within 35% of the true width and height from the true centre,
    and its width is within a factor of 2. Unlike overlap, this tolerates differences in how tightly
    a detector and an annotator frame an object.

    Args:
        boxes: Detections in descending order of score, shape (n_boxes, 4).
        true_boxes: The objects, shape (n_objects, 4).

    Returns:
        The index of each box's true box, or -1 for a false box, shape (n_boxes,).
    """
    true_sizes = true_boxes[:, 2:]
    true_centres = true_boxes[:, :2] + true_sizes / 2
    matches = np.full(len(boxes), -1)
    is_free = np.ones(len(true_boxes), bool)
    for index, box in enumerate(boxes):
        offsets = (np.abs(box[:2] + box[2:] / 2 - true_centres) / true_sizes).max(axis=1)
        ratios = np.maximum(box[2] / true_sizes[:, 0], true_sizes[:, 0] / box[2])
        is_match = is_free & (offsets <= MAX_CENTRE_OFFSET) & (ratios <= MAX_WIDTH_RATIO)
        if is_match.any():
            matches[index] = np.argmin(np.where(is_match, offsets, np.inf))
            is_free[matches[index]] = False
    return matches


def _detect_with_scores(detector: Detector, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(detector, CascadeDetector):
        return detector.detect_with_scores(image)
    boxes = detector.detect(image).boxes
    return boxes, np.ones(len(boxes))


def _crop_box(
    photos: AnnotatedPhotos, index: int, box: np.ndarray, score: float | None = None
) -> BoxCrop:
    image = photos.images[index]
    side = round(2 * min(box[2:].max(), max(image.shape)))
    crop = cv2.getRectSubPix(image, (side, side), (box[:2] + box[2:] / 2 - 0.5).tolist())
    resized = resize_image(crop, (CROP_SIDE_PIXELS,) * 2, interpolation="antialiased")
    return BoxCrop(photos.names[index], tuple(map(round, box.tolist())), score, resized)
