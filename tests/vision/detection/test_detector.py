"""Tests of `FaceDetector`. Some use the CMU+MIT and ORL data sets."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from prlib.datasets import read_image
from prlib.errors import InputError
from prlib.vision import CASCADES, DetectorSettings, FaceDetector, FaceTracker
from prlib.vision.sample import sample_photo
from tests.support.detection_metrics import count_matches, is_box_match
from tests.support.file_builders import encode_image
from tests.support.real_media import load_cmu_mit
from tests.support.synthetic_videos import make_clutter

CMU_MIT_FACE_COUNT = 309
IMAGE = sample_photo()[20:220, 120:340]
FACE_BOX = np.array([56, 45, 97, 97])
STORED_PIXELS_BY_EXIF_ORIENTATION = {
    1: IMAGE,
    2: IMAGE[:, ::-1],
    3: IMAGE[::-1, ::-1],
    4: IMAGE[::-1],
    5: IMAGE.swapaxes(0, 1),
    6: IMAGE[:, ::-1].swapaxes(0, 1),
    7: IMAGE[::-1, ::-1].swapaxes(0, 1),
    8: IMAGE[::-1].swapaxes(0, 1),
}


def detect_single_box(image, **settings):
    [box] = FaceDetector(DetectorSettings(**settings)).detect(image).boxes
    return box


@pytest.mark.slow
def test_recall_and_false_positives_on_cmu_mit(data_directory):
    counts = [
        count_matches(FaceDetector().detect(image).boxes, true_boxes)
        for image, true_boxes in load_cmu_mit(data_directory)
    ]
    true_positives, false_positives = np.sum(counts, axis=0)
    assert true_positives >= 0.94 * CMU_MIT_FACE_COUNT
    assert false_positives <= 3


@pytest.mark.parametrize("scale", [0.3, 1, 3.7, 12])
def test_box_scales_with_image(scale):
    image = cv2.resize(IMAGE, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    assert detect_single_box(image) / scale == pytest.approx(FACE_BOX, abs=9)


def test_detects_small_face_in_large_image():
    image = np.full((3000, 4000, 3), 128, np.uint8)
    image[2000:2100, 3000:3110] = cv2.resize(IMAGE, (110, 100), interpolation=cv2.INTER_AREA)
    expected_box = FACE_BOX / 2 + [3000, 2000, 0, 0]
    assert is_box_match(detect_single_box(image), expected_box)


@pytest.mark.slow
def test_detects_small_face_beside_large_one():
    image = np.full((2000, 3000, 3), 128, np.uint8)
    image[:1600, :1760] = cv2.resize(IMAGE, None, fx=8, fy=8)
    image[1800:1880, 2500:2588] = cv2.resize(IMAGE, (88, 80), interpolation=cv2.INTER_AREA)
    expected_boxes = [FACE_BOX * 8, FACE_BOX * 0.4 + [2500, 1800, 0, 0]]
    assert count_matches(FaceDetector().detect(image).boxes, expected_boxes) == (2, 0)


@pytest.mark.parametrize("background", [0, 255, "transparent"])
@pytest.mark.parametrize("brightness", [1, 0.4])
def test_detects_face_on_uniform_background(background, brightness):
    mask = cv2.ellipse(np.zeros(IMAGE.shape[:2], np.uint8), ((104, 90), (100, 130), 0), 255, -1)
    pixels = np.dstack([IMAGE[..., ::-1] * brightness, mask]).astype(np.uint8)
    pixels = np.pad(pixels, ((150, 150), (150, 150), (0, 0)))
    if background != "transparent":
        pixels = np.where(pixels[..., 3:], pixels[..., :3], background)
    image = read_image(encode_image(pixels, "PNG"))
    assert is_box_match(detect_single_box(image), np.add(FACE_BOX, [150, 150, 0, 0]))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("filename", "face_count"), [("portrait_on_white.png", 1), ("big_and_50px_face.jpg", 2)]
)
def test_face_count_of_regression_files(data_directory, filename, face_count):
    image = read_image((data_directory / "failing/vision" / filename).read_bytes())
    assert len(FaceDetector().detect(image)) == face_count


def test_thread_count_does_not_change_result(monkeypatch):
    results = []
    for thread_count in (1, 3):
        monkeypatch.setattr(cv2, "getNumThreads", lambda count=thread_count: count)
        faces = FaceDetector().detect(np.hstack([IMAGE, IMAGE[:, ::-1]]))
        results.append((faces.boxes.tolist(), faces.angles.tolist()))
    assert results[0] == results[1]


@pytest.mark.parametrize("angle", [-30, -15, 15, 30])
def test_estimates_angle_of_rotated_face(angle):
    rotation = cv2.getRotationMatrix2D((104, 93), -angle, 1)
    rotated_faces = FaceDetector().detect(cv2.warpAffine(IMAGE, rotation, (220, 200)))
    upright_faces = FaceDetector().detect(IMAGE)
    assert count_matches(rotated_faces.boxes, [FACE_BOX]) == (1, 0)
    assert rotated_faces.angles - upright_faces.angles == pytest.approx([angle], abs=5)


def test_read_only_greyscale_and_fortran_order_give_same_box():
    grey = cv2.cvtColor(IMAGE, cv2.COLOR_BGR2GRAY)
    grey.flags.writeable = False
    expected_box = detect_single_box(IMAGE)
    np.testing.assert_array_equal(detect_single_box(grey), expected_box)
    np.testing.assert_array_equal(detect_single_box(np.asfortranarray(IMAGE)), expected_box)


def test_detects_face_in_underexposed_image():
    underexposed = cv2.cvtColor(IMAGE, cv2.COLOR_BGR2GRAY) // 12
    assert is_box_match(detect_single_box(underexposed), FACE_BOX)


@pytest.mark.parametrize("orientation", STORED_PIXELS_BY_EXIF_ORIENTATION)
@pytest.mark.parametrize(("image_format", "tolerance"), [("PNG", 0), ("JPEG", 3), ("HEIF", 3)])
def test_detection_is_independent_of_exif_orientation(orientation, image_format, tolerance):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    rgb_pixels = STORED_PIXELS_BY_EXIF_ORIENTATION[orientation][..., ::-1]
    data = encode_image(rgb_pixels, image_format, exif=exif.tobytes(), quality=90)

    faces = FaceDetector().detect(read_image(data))

    expected = FaceDetector().detect(IMAGE)
    assert len(faces) == 1
    assert faces.boxes == pytest.approx(expected.boxes, abs=tolerance)
    assert faces.angles == pytest.approx(expected.angles, abs=tolerance)


@pytest.mark.slow
def test_detects_tightly_cropped_faces(orl):
    images, _ = orl
    face_counts = [len(FaceDetector().detect(image)) for image in images[::7]]
    assert face_counts.count(1) >= len(face_counts) - 1


def test_faces_are_sorted_and_filtered_by_size():
    half_size = np.pad(IMAGE[::2, ::2], ((50, 50), (0, 0), (0, 0)))
    image = np.hstack([half_size, IMAGE])
    assert FaceDetector().detect(image).boxes[:, 2] == pytest.approx([97, 48], abs=8)
    assert detect_single_box(image, smallest_face=70)[2] > 70


@pytest.mark.parametrize("cascade", CASCADES)
def test_each_cascade_detects_sample_face(cascade):
    assert is_box_match(detect_single_box(IMAGE, cascade=cascade), FACE_BOX)


def test_baseline_matches_opencv():
    image = sample_photo()
    classifier = cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_frontalface_alt2.xml")
    equalised = cv2.equalizeHist(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
    expected_boxes = classifier.detectMultiScale(equalised, 1.1, 2, minSize=(30, 30))

    boxes = FaceDetector(DetectorSettings(plain=True)).detect(image).boxes

    assert sorted(boxes.tolist()) == sorted(expected_boxes.tolist())


def test_detector_is_thread_safe():
    detector = FaceDetector()
    images = [IMAGE, IMAGE[:, ::-1], IMAGE[::2, ::2]] * 2
    with ThreadPoolExecutor(3) as executor:
        concurrent_boxes = [faces.boxes.tolist() for faces in executor.map(detector.detect, images)]
    assert concurrent_boxes == [detector.detect(image).boxes.tolist() for image in images]


def test_no_false_positives_on_clutter():
    assert FaceDetector().detect(make_clutter(0, 320, 240)).boxes.shape == (0, 4)


@given(
    height=st.integers(1, 70),
    width=st.integers(1, 70),
    is_colour=st.booleans(),
    is_baseline=st.booleans(),
)
def test_blank_image_of_any_shape_gives_no_detections(height, width, is_colour, is_baseline):
    image = np.zeros((height, width, 3) if is_colour else (height, width), np.uint8)
    settings = DetectorSettings(plain=is_baseline)
    assert FaceDetector(settings).detect(image).boxes.shape == (0, 4)
    assert FaceTracker(settings).update(image).ids.shape == (0,)


@pytest.mark.parametrize(
    ("image", "message_pattern"),
    [
        (None, "NoneType"),
        ("photo.jpg", "str"),
        (IMAGE / 255, "float64"),
        (np.zeros((0, 9), np.uint8), r"\(0, 9\)"),
        (np.zeros(9, np.uint8), r"\(9,\)"),
        (np.zeros((9, 9, 4), np.uint8), r"\(9, 9, 4\)"),
    ],
)
def test_invalid_image_error_names_type_or_shape(image, message_pattern):
    with pytest.raises(InputError, match=message_pattern):
        FaceDetector().detect(image)
    with pytest.raises(InputError, match=message_pattern):
        FaceTracker().update(image)
