"""Anonymisation of video files, and the review of their regions. One test uses the real videos."""

import cv2
import numpy as np
import pytest

from prlib.errors import InputError
from prlib.vision import DetectorSettings, Gallery
from prlib.vision.sample import sample_photo
from prlib.vision.scene import Look
from prlib.vision.video import VideoRegion, annotate_video
from prlib.vision.video.frame_store import SEGMENT_FRAME_COUNT, FrameStore
from prlib.vision.video.search import VideoSearch
from tests.support.anonymisation_metrics import (
    is_face_hidden,
    load_reference_boxes,
    measure_retained_detail,
)
from tests.support.detection_metrics import is_box_match
from tests.support.real_media import iter_video_frames
from tests.support.video_builders import decode_video, encode_video, make_panning_frames

BLUR = Look("blur", boxes=False)
IMAGE = cv2.resize(sample_photo(), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
FACE_BOX = np.array([88, 33, 48, 48])
FLAG_BOX = np.array([4, 20, 36, 36])
FRAME_COUNT = SEGMENT_FRAME_COUNT + 8
FRAMES = make_panning_frames(IMAGE, FRAME_COUNT, step=1)


@pytest.fixture(scope="module")
def data():
    return encode_video(FRAMES)


@pytest.fixture(scope="module")
def blurred_video(data):
    return annotate_video(data, look=BLUR)


def shift_box(box, frame_index):
    return np.add(box, (frame_index, 0, 0, 0))


def measure_details(video, box):
    """Return the detail that each frame of `video` retains in a box that pans with `FRAMES`."""
    _, images = decode_video(video.mp4)
    return [
        measure_retained_detail(FRAMES[index], image, shift_box(box, index))
        for index, image in enumerate(images)
    ]


@pytest.mark.slow
def test_face_is_hidden_in_every_frame(blurred_video):
    assert max(measure_details(blurred_video, FACE_BOX)) < 0.3
    assert min(measure_details(blurred_video, FLAG_BOX)) > 0.7
    assert blurred_video.hidden_regions.query("track == 1")["frame"].nunique() == FRAME_COUNT


@pytest.mark.slow
def test_added_region_is_tracked_in_both_directions(data, blurred_video):
    region = VideoRegion(50, shift_box(FLAG_BOX, 50))
    video = annotate_video(data, look=BLUR, added_regions=[region], previous=blurred_video)
    assert max(measure_details(video, FLAG_BOX)) < 0.3
    rows = video.tracks[video.tracks["track"] == video.tracks["track"].max()]
    assert (rows["x"] - rows["frame"]).to_numpy() == pytest.approx(FLAG_BOX[0], abs=4)


@pytest.mark.slow
def test_removed_region_is_sharp_in_every_frame(data, blurred_video, monkeypatch):
    monkeypatch.delattr(VideoSearch, "process_frame")  # The earlier search must be reused.
    region = VideoRegion(30, shift_box(FACE_BOX, 30))
    video = annotate_video(data, look=BLUR, removed_regions=[region], previous=blurred_video)
    assert min(measure_details(video, FACE_BOX)) > 0.7
    assert 1 not in set(video.tracks["track"])


@pytest.mark.slow
def test_search_of_another_file_is_not_reused(blurred_video):
    image = IMAGE[:, ::-1].copy()
    video = annotate_video(encode_video([np.roll(image, 70, 1)]), look=BLUR, previous=blurred_video)
    assert is_box_match(video.tracks.loc[0, ["x", "y", "w", "h"]], (190, 33, 48, 48))


@pytest.mark.parametrize(
    ("region", "message"),
    [
        (VideoRegion(FRAME_COUNT, FACE_BOX), "frame_index must be"),
        (VideoRegion(-1, FACE_BOX), "frame_index must be"),
        (VideoRegion(0.5, FACE_BOX), "frame_index must be"),
        (VideoRegion(0, (300, 0, 9, 9)), "outside the image"),
        (VideoRegion(0, "face"), "A region must be"),
        (VideoRegion(0, ()), "A region must be"),
        (FACE_BOX, "A region must be"),
    ],
)
def test_invalid_region_is_rejected(data, region, message):
    with pytest.raises(InputError, match=message):
        annotate_video(data, added_regions=[region])


def test_hidden_faces_have_no_names():
    gallery = Gallery()
    gallery.enrol("Ada", IMAGE)
    data = encode_video([IMAGE] * 5)
    assert "Ada" in set(annotate_video(data, gallery=gallery).tracks["name"])

    video = annotate_video(data, look=Look("pixelate"), gallery=gallery)

    assert set(video.tracks["name"]) == set(video.hidden_regions["name"]) == {""}
    assert video.mp4 == annotate_video(data, look=Look("pixelate")).mp4


@pytest.mark.parametrize(
    "settings",
    [DetectorSettings(), DetectorSettings(plain=True), DetectorSettings(smallest_face=300)],
)
def test_face_in_one_frame_between_cuts_is_hidden(settings):
    blank_image = np.zeros_like(IMAGE)
    video = annotate_video(encode_video([blank_image] * 2 + [IMAGE, blank_image]), settings, BLUR)
    assert is_face_hidden(IMAGE, decode_video(video.mp4)[1][2], FACE_BOX)


@pytest.mark.slow
def test_small_face_in_large_video_is_hidden():
    image = np.full((1080, 1920, 3), 120, np.uint8)
    image[600:792, 900:1156] = IMAGE
    _, outputs = decode_video(annotate_video(encode_video([image] * 3), look=BLUR).mp4)
    original = cv2.resize(image, (1280, 720), interpolation=cv2.INTER_AREA)
    box = np.add(FACE_BOX, (900, 600, 0, 0)) / 1.5
    assert all(is_face_hidden(original, output, box) for output in outputs)


@pytest.mark.parametrize("frame_count", [1, SEGMENT_FRAME_COUNT, 2 * SEGMENT_FRAME_COUNT + 1])
def test_frame_store_reverses_frames(frame_count):
    store = FrameStore()
    for index in range(frame_count):
        store.append(np.full((16, 16), 2 * index, np.uint8))
    grey_levels = [image.mean() for image in reversed(store)]
    assert grey_levels == pytest.approx(2 * np.arange(frame_count)[::-1], abs=4)


@pytest.mark.slow
def test_reference_boxes_are_tracked_and_hidden(data_directory):
    is_tracked = []
    is_hidden = []
    for file_name, reference_boxes in load_reference_boxes(data_directory).items():
        path = data_directory / "video" / file_name
        video = annotate_video(path.read_bytes(), look=BLUR)
        originals = list(iter_video_frames(path))
        _, outputs = decode_video(video.mp4)
        for index, true_box in reference_boxes:
            boxes = video.tracks.loc[video.tracks["frame"] == index, ["x", "y", "w", "h"]]
            is_tracked.append(any(is_box_match(box, true_box) for box in boxes.to_numpy()))
            is_hidden.append(is_face_hidden(originals[index], outputs[index], true_box))
    assert np.mean(is_tracked) >= 0.95
    assert np.mean(is_hidden) >= 0.99
