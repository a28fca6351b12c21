"""Matching of detected boxes to ground-truth boxes. All boxes are ``x, y, width, height``."""

from typing import NamedTuple

import numpy as np

MAX_CENTRE_OFFSET = 0.35
"""Along each axis, relative to the ground-truth box."""
MAX_WIDTH_RATIO = 2


class MatchCounts(NamedTuple):
    true_positives: int
    false_positives: int


def is_box_match(box, true_box):
    """Return whether `box` is close enough to `true_box` in centre and width."""
    box = np.asarray(box, float)
    true_box = np.asarray(true_box, float)
    centre_offset = box[:2] + box[2:] / 2 - true_box[:2] - true_box[2:] / 2
    is_centred = (abs(centre_offset) <= MAX_CENTRE_OFFSET * true_box[2:]).all()
    return bool(is_centred and 1 / MAX_WIDTH_RATIO <= box[2] / true_box[2] <= MAX_WIDTH_RATIO)


def count_matches(boxes, true_boxes):
    """Assign each box greedily to the first unassigned ground-truth box that it matches."""
    unassigned_indices = list(range(len(true_boxes)))
    for box in boxes:
        for index in unassigned_indices:
            if is_box_match(box, true_boxes[index]):
                unassigned_indices.remove(index)
                break
    true_positives = len(true_boxes) - len(unassigned_indices)
    return MatchCounts(true_positives, len(boxes) - true_positives)


def find_track_id(head, detections):
    """Return the id of the nearest detection that matches a synthetic `head`, or None."""
    offsets = detections.centres - (head.x, head.y)
    for index in np.argsort(np.hypot(*offsets.T)):
        if is_box_match(detections.boxes[index], head.box):
            return int(detections.ids[index])
    return None
