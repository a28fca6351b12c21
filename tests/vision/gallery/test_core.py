"""Enrolment, editing and matching, on the sample image and on generated faces."""

import threading

import cv2
import numpy as np
import pytest

from prlib.errors import InputError, LimitExceededError
from prlib.vision import Gallery
from prlib.vision.gallery.core import MAX_IMAGES_PER_ENROLMENT
from prlib.vision.gallery.names import MAX_NAME_LENGTH
from prlib.vision.gallery.serialization import MAX_CHIPS_PER_PERSON, MAX_PEOPLE
from prlib.vision.sample import sample_photo

BLANK_IMAGE = np.full((60, 60), 90, np.uint8)


@pytest.fixture
def gallery(chips):
    """People "a" to "h", each enrolled from their first four chips."""
    gallery = Gallery()
    for name, person_chips in zip("abcdefgh", chips, strict=True):
        gallery.add_chips(name, person_chips[:4])
    return gallery


def join_names(gallery):
    return "".join(person.name for person in gallery.people)


@pytest.mark.slow
def test_single_image_enrolment_tolerates_geometric_and_lighting_changes():
    image = sample_photo()
    gallery = Gallery()
    assert gallery.identify(image) == [None]
    assert gallery.enrol("张三", [image, BLANK_IMAGE]) == 1

    height, width = image.shape[:2]
    rotation = cv2.getRotationMatrix2D((width / 2, height / 2), angle=14, scale=0.8)
    illumination = np.linspace(0.15, 0.6, width)[:, None]
    noise = np.random.default_rng(0).normal(0, 2, image.shape)
    probes = {
        "rotated": cv2.warpAffine(image, rotation, (width, height)),
        "dim": (image * illumination + noise).clip(0, 255).astype(np.uint8),
        "mirrored": image[:, ::-1],
        "red_channel": image[..., 2],
        "enlarged": cv2.resize(image, (2 * width, 2 * height)),
    }
    for description, probe in probes.items():
        assert gallery.identify(probe) == ["张三"], description
    assert gallery.identify(BLANK_IMAGE) == []


@pytest.mark.parametrize(
    "wrap_image",
    [lambda image: image, lambda image: image[None], lambda image: iter([image[..., 1]])],
    ids=["single", "stacked", "iterator"],
)
def test_enrol_accepts_image_stack_or_iterator(wrap_image):
    assert Gallery().enrol("a", wrap_image(sample_photo())) == 1


def test_match_identifies_enrolled_people_and_rejects_impostor(gallery, face_images, face_box):
    probes = np.concatenate(face_images[:, 4:])
    matches = [gallery.match(probe, [face_box])[0] for probe in probes]
    assert "".join(match.nearest for match in matches) == "aabbccddeeffgghh"
    assert np.mean([match.name == match.nearest for match in matches]) >= 0.75
    assert gallery.identify(sample_photo()) == [None]


def test_threshold_is_inclusive(gallery, face_images, face_box):
    probe = face_images[2, 5]
    score = gallery.match(probe, [face_box])[0].score

    gallery.threshold = score
    assert gallery.match(probe, [face_box]) == [("c", "c", score)]
    gallery.threshold = score + 1e-6
    assert gallery.match(probe, [face_box]) == [(None, "c", score)]


@pytest.mark.parametrize("box", [[-500, -500, 40, 40], [80, 100, 60, 60], [5, 5, 1, 1]])
def test_box_outside_face_or_frame_is_rejected(gallery, face_images, box):
    assert gallery.match(face_images[0, 0], [box])[0].name is None


def test_constant_images_do_not_match():
    gallery = Gallery()
    gallery.add_chips("a", np.full((1, 96, 96), 90, np.uint8))
    assert gallery.match(BLANK_IMAGE, [[10, 10, 40, 40]])[0].name is None


def test_rename_delete_and_merge_update_matches(gallery, face_images, face_box, chips):
    gallery.rename("c", " X ")
    gallery.delete("a")
    assert join_names(gallery) == "bXdefgh"
    assert gallery.match(face_images[2, 0], [face_box])[0].name == "X"
    assert gallery.match(face_images[0, 0], [face_box])[0].nearest != "a"

    other_gallery = Gallery()
    other_gallery.add_chips("b", chips[1, 2:])
    other_gallery.add_chips("a", chips[0])
    gallery.merge(other_gallery)
    assert join_names(gallery) == "bXdefgha"
    assert np.array_equal(gallery.people[0].chips, chips[1])

    for person in gallery.people:
        gallery.delete(person.name)
    assert gallery.match(face_images[0, 0], [face_box]) == [(None, None, 0)]


@pytest.mark.parametrize(
    ("method_name", "arguments", "expected_key"),
    [
        ("enrol", ("z", []), "gallery.error.no_face"),
        ("enrol", ("z", [BLANK_IMAGE]), "gallery.error.no_face"),
        ("enrol", ("z", None), "gallery.error.images_not_iterable"),
        ("enrol", ("z", "photo.jpg"), "validation.image"),
        ("enrol", ("z", [sample_photo(), BLANK_IMAGE / 255]), "validation.image"),
        (
            "enrol",
            ("z", [BLANK_IMAGE[:8, :8]] * (MAX_IMAGES_PER_ENROLMENT + 1)),
            "gallery.error.too_many_images",
        ),
        ("enrol", (" ", [BLANK_IMAGE]), "gallery.error.empty_name"),
        ("enrol", (7, [BLANK_IMAGE]), "gallery.error.name_not_string"),
        ("add_chips", ("z", [BLANK_IMAGE]), "gallery.error.invalid_chip"),
        ("add_chips", ("z", [BLANK_IMAGE, BLANK_IMAGE[1:]]), "gallery.error.invalid_chip"),
        ("rename", ("a", "b"), "gallery.error.duplicate_name"),
        ("rename", ("a", "z" * (MAX_NAME_LENGTH + 1)), "gallery.error.name_too_long"),
        ("rename", ("a", "z\0"), "gallery.error.unprintable_name"),
        ("rename", ("a", "\u200b"), "gallery.error.unprintable_name"),
        ("rename", ("z", "y"), "gallery.error.unknown_name"),
        ("delete", ("z",), "gallery.error.unknown_name"),
        ("identify", (None,), "validation.image"),
        ("match", (BLANK_IMAGE, [[1, 2, 3]]), "detection.error.boxes_shape"),
    ],
)
def test_invalid_input_raises_and_leaves_gallery_unchanged(
    gallery, method_name, arguments, expected_key
):
    original_people = gallery.people
    with pytest.raises(InputError) as error_info:
        getattr(gallery, method_name)(*arguments)
    assert error_info.value.message.key == expected_key
    assert gallery.people is original_people


def test_non_finite_threshold_raises():
    with pytest.raises(InputError, match="threshold must be a finite number, got nan"):
        Gallery(float("nan"))


@pytest.mark.slow
def test_full_gallery_accepts_chips_but_no_new_person(chips):
    gallery = Gallery()
    for index in range(MAX_PEOPLE):
        gallery.add_chips(str(index), chips[0, :1])

    with pytest.raises(LimitExceededError, match=f"at most {MAX_PEOPLE} people"):
        gallery.add_chips("extra", chips[0, :1])
    gallery.add_chips("0", np.concatenate(chips))

    assert len(gallery) == MAX_PEOPLE
    assert gallery.people[0].chip_count == MAX_CHIPS_PER_PERSON


def test_gallery_shares_no_state_with_caller_or_other_galleries(chips):
    gallery = Gallery()
    input_chips = chips[0].copy()
    gallery.add_chips("a", input_chips)
    input_chips[:] = 0
    assert np.array_equal(gallery.people[0].chips, chips[0])
    assert not Gallery().people


def test_match_is_correct_during_concurrent_edits(gallery, face_images, face_box, chips):
    def replace_other_people():
        for name, person_chips in zip("abcdefg", chips[:7], strict=True):
            gallery.delete(name)
            gallery.add_chips(name, person_chips[:4])

    editor_thread = threading.Thread(target=replace_other_people)
    editor_thread.start()
    matched_names = {gallery.match(face_images[7, 0], [face_box])[0].name for _ in range(20)}
    editor_thread.join()
    assert matched_names == {"h"}
