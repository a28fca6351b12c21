"""Bringing image files to one bit depth, orientation and size."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from prlib.datasets import load_faces
from prlib.datasets.faces.origin import FunctionReference
from prlib.datasets.io.load_log import LogTopic
from prlib.vision.cropping import crop_face
from prlib.vision.sample import sample_photo
from tests.support.file_builders import (
    IMAGES_PER_PERSON,
    encode_image,
    make_face_images,
    make_image_files,
)
from tests.support.loader_checks import compute_mean_absolute_error, get_logged_names

IMAGES = make_face_images()


@pytest.mark.parametrize("image_format", ["PNG", "TIFF", "PPM"])
@pytest.mark.parametrize("white_level", [65535, 4095, 255])
def test_16_bit_images_share_one_intensity_scale(image_format, white_level):
    expected_images = IMAGES.copy()
    expected_images[0] //= 4  # A dark image, which scaling each image alone would brighten.
    uint16_images = (expected_images * (white_level / 255)).round().astype(np.uint16)
    files = {
        f"s{index // IMAGES_PER_PERSON}/{index}": encode_image(image, image_format)
        for index, image in enumerate(uint16_images)
    }
    assert_array_equal(load_faces(files).images, expected_images)


def test_turns_rotate_clockwise():
    faces = load_faces(make_image_files(), turns=1)
    assert_array_equal(faces.images[0], IMAGES[0][::-1].T)


@pytest.mark.parametrize(
    "image",
    [cv2.resize(IMAGES[0], (200, 230)), np.pad(IMAGES[0], ((0, 0), (46, 46)))],
    ids=["larger", "wider"],
)
def test_image_is_resized_or_cropped_to_the_most_common_size(image):
    faces = load_faces(make_image_files() | {"s1/1.pgm": encode_image(image)})
    assert compute_mean_absolute_error(faces.images[0], IMAGES[0]) < 3
    assert get_logged_names(faces, LogTopic.RESIZED) == ["s1/1.pgm"]


@pytest.mark.parametrize("image_format", ["JPEG", "BMP"])
def test_large_images_are_downscaled(image_format):
    files = {
        f"s{index % 2}/{index}": encode_image(cv2.resize(image, (1500, 2000)), image_format)
        for index, image in enumerate(IMAGES[:4])
    }
    faces = load_faces(files)
    assert faces.images.shape == (4, 640, 480)
    assert len(get_logged_names(faces, LogTopic.DOWNSCALED)) == 4


@pytest.mark.slow
def test_crop_extracts_each_face_and_skips_images_without_one():
    photo = sample_photo()
    images_by_name = {
        "a/1": photo,
        "a/2": np.pad(photo, ((90, 0), (200, 0), (0, 0)), "edge"),
        "b/1": photo[:, ::-1],
        "b/wall": np.full_like(photo, 90),
    }
    files = {name: encode_image(image, "BMP") for name, image in images_by_name.items()}

    faces = load_faces(files, crop=crop_face)

    assert faces.images.shape == (3, 112, 92)
    original, shifted, mirrored = faces.images
    correlations = np.corrcoef([original.ravel(), shifted.ravel(), mirrored[:, ::-1].ravel()])
    assert correlations.min() > 0.7
    assert get_logged_names(faces, LogTopic.NO_FACE) == ["b/wall"]
    assert faces.origin.kwargs == {"crop": FunctionReference("prlib.vision.cropping", "crop_face")}
