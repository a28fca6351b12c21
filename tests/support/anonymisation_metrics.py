"""Measures of anonymisation that compare only the pixels of the input and the output."""

import csv

import cv2
import numpy as np

MAX_HIDDEN_DETAIL_RATIO = 0.3


def measure_retained_detail(original, output, box):
    """Return the fraction of a face's detail that `output` retains: 1 if sharp, near 0 if hidden.

    It is the regression slope between both images' band-pass responses in the centre of `box`.
    The band scales with the face. Pixelation's own edges do not correlate with the original.
    """
    x, y, width, height = box
    centre = (float(x + width / 2), float(y + height / 2))
    size = (max(round(0.8 * width), 2), max(round(0.8 * height), 2))
    responses = []
    for image in (original, output):
        patch = cv2.resize(
            cv2.getRectSubPix(image, size, centre), (32, 32), interpolation=cv2.INTER_AREA
        ).astype(np.float32)
        responses.append(cv2.GaussianBlur(patch, (0, 0), 1) - cv2.GaussianBlur(patch, (0, 0), 2.5))
    return float(np.vdot(*responses) / np.vdot(responses[0], responses[0]))


def is_face_hidden(original, output, box):
    """Return whether the retained detail in `box` is below `MAX_HIDDEN_DETAIL_RATIO`."""
    return measure_retained_detail(original, output, box) < MAX_HIDDEN_DETAIL_RATIO


def measure_changed_background(original, output, boxes, tolerance=0):
    """Return the fraction of the image outside the heads that differs by over `tolerance`."""
    is_background = np.ones(original.shape[:2], bool)
    for x, y, width, height in boxes:
        left, top = max(round(x - width / 2), 0), max(round(y - height / 2), 0)
        is_background[top : round(y + 1.5 * height), left : round(x + 1.5 * width)] = False
    is_changed = np.atleast_3d(cv2.absdiff(original, output)).max(axis=2) > tolerance
    return (is_changed & is_background).sum() / is_background.size


def load_reference_boxes(data_directory):
    """Return the model-labelled boxes as ``{file name: [(frame index, box), ...]}``."""
    text = (data_directory / "video/reference_boxes.csv").read_text()
    boxes = {}
    for file_name, frame_index, *box in list(csv.reader(text.splitlines()))[1:]:
        boxes.setdefault(file_name, []).append((int(frame_index), np.array(box, float)))
    return boxes
