"""Labels and train/test splits that are inferred from directories and file names."""

import pytest

from prlib.datasets import load_faces
from prlib.datasets.io.load_log import LogTopic
from prlib.errors import InputError
from tests.support.file_builders import (
    encode_image,
    make_face_images,
    make_image_files,
    make_split_image_files,
)
from tests.support.loader_checks import PERSON_NAMES, assert_complete_face_set, get_logged_names

PERSON_NUMBERS = [1, 2, 3, 4]
FIRST_NAMES = ["anna", "bob", "carl", "dora"]
FULL_NAMES = ["Al_Gore", "George_Clooney", "George_W_Bush", "Li"]
EXPRESSIONS = ["happy", "sad", "wink"]
EXPECTED_TRAIN_MASK = [True, True, False] * 4
EXTRA_IMAGE = make_face_images()[0] // 2


@pytest.mark.parametrize(
    ("pattern", "expected_labels"),
    [
        ("a/b/c/s{person}/{image}.PGM", PERSON_NAMES),
        ("{person}/{image}.pgm", PERSON_NUMBERS),
        ("s{person}/images/{image}.pgm", PERSON_NAMES),
        ("s{person}/day{image}/face.pgm", PERSON_NAMES),
        ("session{image}/s{person}/face.pgm", PERSON_NAMES),
        ("session{image}/s{person}_{image}.pgm", PERSON_NAMES),
        ("s{person}/IMG_2024010{image}_{number}.pgm", PERSON_NAMES),
        ("s{person}_{image}.pgm", PERSON_NAMES),
        ("{image}_s{person}.pgm", PERSON_NAMES),
        ("{person}-{image}.pgm", PERSON_NUMBERS),
        ("{number}_{person}.pgm", PERSON_NUMBERS),
        ("face_{number}_{person}.pgm", PERSON_NUMBERS),
        ("00{person}_{image}.pgm", ["001", "002", "003", "004"]),
        ("User.{person}.{image}.pgm", ["User.1", "User.2", "User.3", "User.4"]),
        ("yaleB0{person}_P00A+00{image}E+00.pgm", ["yaleB01", "yaleB02", "yaleB03", "yaleB04"]),
    ],
)
def test_labels_are_inferred_from_numbered_paths(pattern, expected_labels):
    faces = load_faces(make_image_files(pattern))
    assert_complete_face_set(faces, expected_labels)
    assert faces.is_train is None


@pytest.mark.parametrize(
    ("pattern", "person_names", "image_names"),
    [
        ("{person}/{image}.pgm", ["s1", "s2", "s10", "s11"], [1, 2, 10]),
        ("{person}-0{image}.pgm", ["m-001", "m-002", "w-001", "w-002"], [1, 2, 3]),
        ("{person}.{image}", ["subject01", "subject02", "subject03", "subject04"], EXPRESSIONS),
        ("{person}_000{image}.pgm", FULL_NAMES, [1, 2, 3]),
        ("{person} ({image}).pgm", FIRST_NAMES, [1, 2, 3]),
        ("{person}_{image}.pgm", FIRST_NAMES, EXPRESSIONS),
        ("{person}_{image}.pgm", FIRST_NAMES, ["happy_1", "happy_2", "sad_3"]),
        ("{person}{image}.pgm", ["丁某", "丙某", "乙某", "甲某"], [1, 2, 3]),
    ],
    ids=[
        "natural_order",
        "ar",
        "yale",
        "lfw",
        "windows_rename",
        "expression",
        "expression_and_number",
        "chinese",
    ],
)
def test_labels_are_inferred_from_named_paths(pattern, person_names, image_names):
    def format_name(person, image, number):
        return pattern.format(person=person_names[person - 1], image=image_names[image - 1])

    faces = load_faces(make_image_files(format_name))
    assert_complete_face_set(faces, person_names)
    assert faces.is_train is None


@pytest.mark.parametrize(
    "directories",
    [
        ["female/s1", "female/s2", "male/s3", "male/s4"],
        ["all/s1", "all/s2", "all/s3", "all/zmore/s4"],
    ],
    ids=["groups", "unequal_depths"],
)
def test_directories_above_the_person_are_ignored(directories):
    files = make_image_files(lambda person, image, **_: f"{directories[person - 1]}/{image}.pgm")
    faces = load_faces(files)
    assert_complete_face_set(faces)
    assert faces.is_train is None


@pytest.mark.parametrize(
    ("pattern", "old_name", "new_name"),
    [
        ("s{person}/{image}.pgm", "s4/3.pgm", "s4/new/3.pgm"),
        ("s{person}_{image}.pgm", "s1_3.pgm", "S1_3.pgm"),
    ],
    ids=["subdirectory", "upper_case"],
)
def test_one_irregular_path_keeps_its_label(pattern, old_name, new_name):
    files = make_image_files(pattern)
    files[new_name] = files.pop(old_name)
    faces = load_faces(files)
    assert_complete_face_set(faces)
    assert faces.is_train is None


def test_person_field_overrides_the_inferred_field():
    files = make_image_files("{image}_{person}.pgm")
    assert "“3_4” is “3”" in load_faces(files, person_field=1).notes[0]
    assert_complete_face_set(load_faces(files, person_field=2), PERSON_NUMBERS)


def test_person_field_out_of_range_is_rejected():
    with pytest.raises(InputError, match=r"person_field .* from 1 to 2, got 3"):
        load_faces(make_image_files("{image}_{person}.pgm"), person_field=3)


@pytest.mark.parametrize(
    "subset_names", [("train", "test"), ("ORL_Training", "ORL_Testing"), ("训练集", "测试集")]
)
@pytest.mark.parametrize(
    "pattern",
    [
        "my_test/{subset}/s{person}/{image}.pgm",
        "s{person}/{subset}/{image}.pgm",
        "{subset}/s{person}_{image}.pgm",
    ],
)
def test_train_and_test_directories_define_the_split(subset_names, pattern):
    faces = load_faces(make_split_image_files(pattern, subset_names))
    assert_complete_face_set(faces)
    assert faces.is_train.tolist() == EXPECTED_TRAIN_MASK


def test_images_in_neither_subset_are_skipped():
    faces = load_faces(make_split_image_files() | make_image_files("all/s{person}/{image}.pgm"))
    assert faces.is_train.tolist() == EXPECTED_TRAIN_MASK
    assert len(get_logged_names(faces, LogTopic.UNASSIGNED)) == 12


def test_image_outside_the_person_directories_is_skipped():
    files = make_image_files("set/s{person}/{image}.pgm")
    faces = load_faces(files | {"set/all.png": encode_image(EXTRA_IMAGE, "PNG")})
    assert len(faces.images) == 12
    assert get_logged_names(faces, LogTopic.UNASSIGNED) == ["set/all.png"]
