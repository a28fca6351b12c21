"""Anonymisation of still images. One test uses the CMU+MIT photos."""

import cv2
import numpy as np
import pytest

from prlib.errors import InputError
from prlib.vision import Detections, DetectorSettings, FaceDetector, anonymise_image
from prlib.vision.high_recall import PREVIEW_SIDE_PIXELS, find_possible_faces
from prlib.vision.regions import drop_covered_regions, match_regions
from prlib.vision.sample import sample_photo
from prlib.vision.scene import Look, Scene
from prlib.vision.still_image import PREVIEW_MAX_SIDE_PIXELS, StillImage
from tests.support.anonymisation_metrics import is_face_hidden, measure_changed_background
from tests.support.real_media import load_cmu_mit

IMAGE = sample_photo()
FACE_BOX = (177, 67, 95, 95)
BADGE_BOX = (135, 345, 60, 30)


@pytest.mark.parametrize("effect", ["blur", "pixelate"])
def test_face_is_hidden_and_background_is_kept(effect):
    image = IMAGE.copy()
    output = anonymise_image(image, effect)
    assert np.array_equal(image, IMAGE)
    assert is_face_hidden(IMAGE, output, FACE_BOX)
    assert measure_changed_background(IMAGE, output, [FACE_BOX]) < 0.1


def test_grey_image_stays_grey():
    grey = cv2.cvtColor(IMAGE, cv2.COLOR_BGR2GRAY)
    output = anonymise_image(grey)
    assert output.shape == grey.shape
    assert is_face_hidden(grey, output, FACE_BOX)


@pytest.mark.parametrize("shape", [(1, 1), (3, 500, 3), (200, 200, 3)])
def test_image_without_face_is_copied(shape):
    image = np.full(shape, 90, np.uint8)
    output = anonymise_image(image)
    assert np.array_equal(output, image)
    assert not np.shares_memory(output, image)


@pytest.mark.parametrize("angle", [-90, -60, -40, 50, 75, 180])
def test_tilted_face_is_hidden(angle):
    rotation = cv2.getRotationMatrix2D((224, 114), angle, 1)
    image = cv2.warpAffine(IMAGE, rotation, (400, 260))
    assert is_face_hidden(image, anonymise_image(image), FACE_BOX)


@pytest.mark.slow
def test_chance_pattern_around_a_face_is_not_hidden():
    grey = cv2.cvtColor(IMAGE, cv2.COLOR_BGR2GRAY)
    for offset in range(0, 60, 6):
        regions = find_possible_faces(grey[:, offset : offset + 452])
        assert regions.boxes[:, 2].max() < 2 * FACE_BOX[2]


def test_face_around_a_smaller_face_is_hidden():
    head = IMAGE[20:220, 125:325]
    image = cv2.resize(head, None, fx=4, fy=4)
    image[430:490, 470:530] = cv2.resize(
        head[35:155, 40:160], (60, 60), interpolation=cv2.INTER_AREA
    )
    assert is_face_hidden(image, anonymise_image(image), (208, 188, 380, 380))


def test_still_image_is_drawn_as_anonymise_image_does():
    still_image = StillImage(IMAGE, "image_file")
    scene = still_image.get_scene(DetectorSettings(), None)
    preview = still_image.draw_preview(scene, Look("blur", boxes=False))
    assert np.array_equal(preview, anonymise_image(IMAGE))


def test_face_is_hidden_whatever_the_detector_settings():
    faces = FaceDetector(DetectorSettings(smallest_face=300)).detect(IMAGE)
    assert not faces
    assert is_face_hidden(IMAGE, Scene(faces).draw(IMAGE, Look("blur")), FACE_BOX)


@pytest.mark.slow
def test_large_image_has_every_region_of_its_preview():
    assert PREVIEW_SIDE_PIXELS == PREVIEW_MAX_SIDE_PIXELS
    image = cv2.resize(IMAGE[:192], None, fx=4, fy=4)
    preview = StillImage(image, "image_file").draw_preview(Scene(Detections()), Look())
    preview_regions = Detections(find_possible_faces(preview).boxes * 2048 / PREVIEW_SIDE_PIXELS)
    assert preview_regions
    assert match_regions(preview_regions, find_possible_faces(image)).any(axis=1).all()


@pytest.mark.parametrize("effect", ["blur", "pixelate"])
def test_names_are_not_drawn_on_hidden_faces(effect):
    faces = Detections([FACE_BOX])
    output = Scene(faces, ("Ada",)).draw(IMAGE, Look(effect))
    assert np.array_equal(output, Scene(faces).draw(IMAGE, Look(effect)))


def test_regions_can_be_added_and_removed():
    output = anonymise_image(IMAGE, added_boxes=[BADGE_BOX], removed_boxes=[FACE_BOX])
    assert is_face_hidden(IMAGE, output, BADGE_BOX)
    assert np.array_equal(output[90:150, 195:255], IMAGE[90:150, 195:255])


def test_removing_large_region_keeps_face_inside_it():
    output = anonymise_image(IMAGE, removed_boxes=[(75, 0, 300, 300)])
    assert is_face_hidden(IMAGE, output, FACE_BOX)


def test_region_is_dropped_only_if_covered_by_one_of_similar_size():
    regions = Detections([(0, 0, 100, 100), (5, 5, 90, 90), (40, 40, 20, 20), (30, 0, 100, 100)])
    assert drop_covered_regions(regions).ids.tolist() == [1, 3, 4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"effect": "hat"}, "effect must be"),
        ({"added_boxes": [(600, 0, 10, 10)]}, "outside the image"),
        ({"added_boxes": [(0, 0, 10)]}, "shape"),
        ({"removed_boxes": [(0, 0, np.nan, 10)]}, "finite"),
    ],
)
def test_invalid_argument_is_rejected(arguments, message):
    with pytest.raises(InputError, match=message):
        anonymise_image(IMAGE, **arguments)


@pytest.mark.slow
def test_held_out_photos_are_hidden_and_mostly_sharp(data_directory):
    is_hidden = []
    changed_fractions = []
    for image, boxes in load_cmu_mit(data_directory)[1::2]:
        output = anonymise_image(image)
        is_hidden += [is_face_hidden(image, output, box) for box in boxes]
        changed_fractions.append(measure_changed_background(image, output, boxes))
    assert np.mean(is_hidden) >= 0.98
    assert np.mean(changed_fractions) < 0.15
