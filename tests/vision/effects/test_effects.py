import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prlib.vision import Detections, FaceDetector
from prlib.vision.effects import ANONYMISING_EFFECTS, EFFECTS
from prlib.vision.sample import sample_photo
from prlib.vision.scene import Look, Scene
from tests.support.video_builders import SAMPLE_FACE_REGION, measure_sharpness

NOISE_IMAGE = np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8)
SINGLE_FACE_EFFECTS = [effect for effect in EFFECTS if effect not in ("none", "swap")]


@st.composite
def generate_square_box(draw):
    x = draw(st.integers(-400, 400))
    y = draw(st.integers(-400, 400))
    side = draw(st.integers(1, 500))
    return x, y, side, side


def apply_effect(image, effect, boxes, angles=None):
    return Scene(Detections(boxes, angles=angles)).draw(image, Look(effect, boxes=False))


def find_changed_pixels(effect, box, angle=0):
    """Return the (x, y) of each pixel that the effect changes."""
    output = apply_effect(NOISE_IMAGE, effect, [box], [angle])
    is_changed = (output != NOISE_IMAGE).any(axis=2)
    return np.argwhere(is_changed)[:, ::-1]


@pytest.mark.parametrize("effect", SINGLE_FACE_EFFECTS)
def test_effect_is_local_and_translates_with_box(effect):
    pixels = find_changed_pixels(effect, (100, 90, 60, 60))
    translated_pixels = find_changed_pixels(effect, (150, 110, 60, 60))

    displacement = translated_pixels.mean(axis=0) - pixels.mean(axis=0)
    assert displacement == pytest.approx((50, 20), abs=1)
    assert np.abs(pixels - (130, 120)).max() < 66


@pytest.mark.parametrize(("angle", "expected_centroid"), [(0, (160, 83)), (90, (197, 120))])
def test_hat_rotates_clockwise_with_face(angle, expected_centroid):
    pixels = find_changed_pixels("hat", (130, 90, 60, 60), angle)
    assert pixels.mean(axis=0) == pytest.approx(expected_centroid, abs=6)


def test_glasses_cover_eyes_detected_by_opencv():
    image = sample_photo()
    rows = SAMPLE_FACE_REGION[0]
    columns = slice(180, 270)
    scale = 3
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_eye_tree_eyeglasses.xml")
    eye_boxes = cascade.detectMultiScale(cv2.resize(image[rows, columns], None, fx=scale, fy=scale))
    assert len(eye_boxes) == 2
    eye_centres = (eye_boxes[:, :2] + eye_boxes[:, 2:] / 2) / scale + (columns.start, rows.start)

    output = Scene(FaceDetector().detect(image)).draw(image, Look("glasses", boxes=False))

    is_changed = (output != image).any(axis=2)
    for x, y in eye_centres.astype(int):
        assert is_changed[y - 3 : y + 4, x - 3 : x + 4].all()


@pytest.mark.parametrize("effect", EFFECTS)
@given(
    boxes=st.lists(generate_square_box(), max_size=3),
    angle=st.floats(-180, 180),
    height=st.integers(1, 240),
    is_grey=st.booleans(),
)
def test_draw_accepts_any_box_and_does_not_modify_input(effect, boxes, angle, height, is_grey):
    image = NOISE_IMAGE[:height, :height, 0] if is_grey else NOISE_IMAGE[:height]
    original = image.copy()
    scene = Scene(Detections(boxes, angles=[angle] * len(boxes)), ("张三",) * len(boxes))

    output = scene.draw(image, Look(effect))

    assert output.shape == (*image.shape[:2], 3)
    assert np.array_equal(image, original)


@pytest.mark.parametrize("effect", sorted(ANONYMISING_EFFECTS))
@pytest.mark.parametrize("top_left", [(110, 70), (-50, 70), (270, 190), (110, -70)])
@pytest.mark.parametrize("angle", [0, 40])
def test_anonymisation_covers_whole_face_at_image_border(effect, top_left, angle):
    face_mask = np.zeros(NOISE_IMAGE.shape[:2], np.uint8)
    corners = cv2.boxPoints((np.add(top_left, 50).tolist(), (100, 100), angle))
    cv2.fillPoly(face_mask, [corners.astype(np.int32)], 1)

    output = apply_effect(NOISE_IMAGE, effect, [(*top_left, 100, 100)], [angle])

    assert output[face_mask > 0].std() < 0.2 * NOISE_IMAGE.std()


@pytest.mark.parametrize("effect", sorted(ANONYMISING_EFFECTS))
def test_tentative_face_is_anonymised_but_not_annotated(effect):
    scene = Scene(Detections(), tentative_faces=Detections([(100, 70, 100, 100)]))
    assert scene.draw(NOISE_IMAGE, Look(effect))[70:170, 100:200].std() < 0.2 * NOISE_IMAGE.std()
    assert np.array_equal(scene.draw(NOISE_IMAGE, Look("hat")), NOISE_IMAGE)


@pytest.mark.parametrize("scale", [1, 6])
def test_blur_strength_is_independent_of_face_size(scale):
    image = sample_photo()
    scene = Scene(FaceDetector().detect(image)).rescale(scale)

    output = scene.draw(cv2.resize(image, None, fx=scale, fy=scale), Look("blur", boxes=False))

    output_face = cv2.resize(output, (512, 384))[SAMPLE_FACE_REGION]
    assert measure_sharpness(output_face) < 0.1 * measure_sharpness(image[SAMPLE_FACE_REGION])


def test_swap_exchanges_detail_and_preserves_colour():
    left_colour = (60, 90, 200)
    right_colour = (200, 120, 60)
    left_box = (50, 50, 100, 100)
    right_box = (225, 25, 150, 150)
    image = np.full((200, 400, 3), left_colour, np.uint8)
    image[:, 200:] = right_colour
    cv2.circle(image, (85, 90), 4, (0, 0, 0), cv2.FILLED)

    output = apply_effect(image, "swap", [left_box, right_box]).astype(int)

    assert output[90, 85] == pytest.approx(left_colour, rel=0.15)
    assert output[85, 277].max() < 20
    assert output[125, 310] == pytest.approx(right_colour, rel=0.05)
    assert np.array_equal(apply_effect(image, "swap", [left_box]), image)
