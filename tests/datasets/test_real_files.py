"""Loading the real files in faces/, face_files/ and points/ of the data directory."""

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_array_equal

from prlib.datasets import load_faces, load_points
from prlib.datasets.io.load_log import LogTopic
from prlib.datasets.presets import duda
from prlib.errors import CorruptFileError
from tests.support.file_builders import build_npy, encode_image
from tests.support.loader_checks import (
    compute_mean_absolute_error,
    get_logged_names,
    requires_bsdtar,
)

EXPECTED_POINTS_AND_CLASSES = {
    "SimpleSamples.mat": ([(1, 1), (2, 2), (2, 0), (0, 0), (1, 0), (0, 1)], [1, 2]),
    "side_by_side.csv": ([(5, 4), (4, 6), (6, 5), (0, 1), (1, 2), (2, 0)], ["+", "-"]),
    "matlab_literal.txt": (
        [(0.5, 1.5), (-2, -1), (3, 4.5), (2.5, 0.5), (0, -3), (5.5, 1)],
        ["w1", "w2"],
    ),
    "duda_ch5.csv": (duda((1, 2, 3, 4)).X, [1, 2, 3, 4]),
}


@pytest.mark.parametrize(
    "path",
    [
        "faces/orl.zip",
        "face_files/macos_zip.zip",
        "face_files/newline_damaged.zip",
        pytest.param("face_files/folders_pgm_plus_jpg.rar", marks=requires_bsdtar),
    ],
)
def test_lossless_copy_equals_orl(data_directory, orl, path):
    expected_images, person_numbers = orl
    faces = load_faces(data_directory / path)
    assert_array_equal(faces.images, expected_images)
    assert faces.labels.tolist() == [f"s{number}" for number in person_numbers]
    assert "AT&T" in faces.origin.citation


def test_repaired_images_are_logged(data_directory):
    faces = load_faces(data_directory / "face_files/newline_damaged.zip")
    repaired_names = get_logged_names(faces, LogTopic.REPAIRED)
    assert len(repaired_names) == 10
    assert {"s1/6.pgm", "s6/10.pgm"} < set(repaired_names)


@requires_bsdtar
def test_jpeg_duplicates_are_logged(data_directory):
    (note,) = load_faces(data_directory / "face_files/folders_pgm_plus_jpg.rar").notes
    assert "(400): ORL/s1/1.jpg = ORL/s1/1.pgm" in note


def test_jpeg_copy_approximates_orl(data_directory, orl):
    expected_images, _ = orl
    faces = load_faces(data_directory / "face_files/folders_jpg.zip")
    assert faces.images_per_person.tolist() == [10] * 40
    assert compute_mean_absolute_error(faces.images, expected_images) < 4


def test_kaggle_labels_are_the_second_number_of_the_file_name(data_directory):
    faces = load_faces(data_directory / "face_files/kaggle_flat_jpg.zip")
    assert faces.images.shape == (410, 80, 70)
    assert faces.labels.tolist() == np.repeat(np.arange(1, 42), 10).tolist()


@pytest.mark.parametrize(
    ("path", "variable_name", "person_count", "shape"),
    [
        ("face_files/ORL.mat", "X", 40, (400, 32, 32)),
        ("faces/warpPIE10P.mat", "X", 10, (210, 55, 44)),
        ("faces/YaleB_32x32.mat", "features", 38, (2414, 32, 32)),
    ],
)
def test_column_major_matrix_loads_upright(
    data_directory, path, variable_name, person_count, shape
):
    matrix = scipy.io.loadmat(data_directory / path)[variable_name]
    rows = matrix if len(matrix) == shape[0] else matrix.T
    faces = load_faces(data_directory / path)
    assert_array_equal(faces.images, rows.reshape(shape, order="F"))
    assert faces.person_count == person_count


def test_mat73_with_small_floats_matches_the_version_5_file(data_directory):
    pytest.importorskip("h5py")
    faces = load_faces(data_directory / "face_files/ORL_32x32.mat")
    expected_faces = load_faces(data_directory / "face_files/ORL.mat")

    assert faces.labels.tolist() == expected_faces.labels.tolist()
    assert faces.images.max() == 255
    for image, expected_image in zip(faces.images, expected_faces.images, strict=True):
        assert np.corrcoef(image.ravel(), expected_image.ravel())[0, 1] > 0.99


def test_truncated_npz_is_rejected(data_directory):
    with pytest.raises(CorruptFileError, match="truncated or corrupt"):
        load_faces(data_directory / "face_files/truncated.npz")


@pytest.mark.parametrize("file_name", ["orl.zip", "YaleB_32x32.mat", "warpPIE10P.mat"])
@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 2, 1)], ids=["row_major", "column_major"])
@pytest.mark.parametrize("image_count", [40, 200])
def test_shape_and_orientation_are_inferred(data_directory, file_name, axes, image_count):
    images = load_faces(data_directory / "faces" / file_name).images[:image_count]
    rows = images.transpose(axes).reshape(image_count, -1)
    assert_array_equal(load_faces({"a.npy": build_npy(rows)}, per_person=10).images, images)


@pytest.mark.slow
@pytest.mark.parametrize("file_name", ["YaleB_32x32.mat", "warpPIE10P.mat"])
def test_images_that_differ_only_in_lighting_are_not_duplicates(data_directory, file_name):
    faces = load_faces(data_directory / "faces" / file_name)
    files = {
        f"{label}/{index}.jpg": encode_image(image, "JPEG", quality=100)
        for index, (image, label) in enumerate(zip(faces.images, faces.labels, strict=True))
    }
    assert len(load_faces(files).images) == len(faces.images)


@pytest.mark.parametrize("file_name", EXPECTED_POINTS_AND_CLASSES)
def test_point_file_gives_the_expected_points(data_directory, file_name):
    expected_points, classes = EXPECTED_POINTS_AND_CLASSES[file_name]
    points = load_points(data_directory / "points" / file_name)
    assert_array_equal(points.X, expected_points)
    assert points.y.tolist() == np.repeat(classes, len(expected_points) // len(classes)).tolist()
