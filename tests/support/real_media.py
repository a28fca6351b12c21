"""Loaders for the annotated images and videos in the data directory, independent of prlib."""

import csv
from itertools import islice

import av
import cv2
import numpy as np

DAVID_FIRST_ANNOTATED_FRAME = 299
DAVID_WIDTH_PIXELS = 320


def load_cmu_mit(data_directory):
    """Return a list of (greyscale image, ground-truth boxes of shape (n_faces, 4))."""
    directory = data_directory / "photos/cmu_mit"
    _header, *rows = csv.reader((directory / "boxes.csv").read_text().splitlines())
    samples = []
    for path in sorted(directory.glob("*.jpg")):
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)
        boxes = [box for filename, *box in rows if filename == path.name]
        samples.append((image, np.array(boxes, float).reshape(-1, 4)))
    return samples


def iter_video_frames(path):
    """Yield the BGR frames of a video file."""
    with av.open(str(path)) as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format="bgr24")


def iter_david_frames(data_directory, width=640):
    """Yield the annotated frames of the David sequence and their boxes, resized to `width`."""
    boxes = np.loadtxt(data_directory / "video/david_boxes.txt", delimiter=",")
    all_frames = iter_video_frames(data_directory / "video/david.webm")
    # Decode in advance, so that no decoder runs while a benchmark measures CPU time.
    frames = list(islice(all_frames, DAVID_FIRST_ANNOTATED_FRAME, None))
    for frame, box in zip(frames, boxes * width / DAVID_WIDTH_PIXELS, strict=True):
        yield cv2.resize(frame, (width, width * 3 // 4)), box


def mirror_samples(samples):
    """Flip each (image, boxes) pair horizontally."""
    return [
        (
            image[:, ::-1],
            np.column_stack([image.shape[1] - boxes[:, 0] - boxes[:, 2], boxes[:, 1:]]),
        )
        for image, boxes in samples
    ]


def resize_samples(samples, scale):
    """Resize each (image, boxes) pair."""
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return [
        (cv2.resize(image, None, fx=scale, fy=scale, interpolation=interpolation), boxes * scale)
        for image, boxes in samples
    ]
