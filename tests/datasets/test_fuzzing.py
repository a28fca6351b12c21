"""Mutated files give a valid result, or an error that is specific to their format.

The decoders' exceptions are converted to `CorruptFileError`, which could hide a defect in prlib.
The tests therefore also check where the original exception was raised.
"""

import traceback
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import prlib
from prlib.datasets import load_faces, load_points, read_image
from prlib.datasets.io.ambiguity import AmbiguousInputError
from prlib.errors import CorruptFileError, InputError, LimitExceededError, MissingLabelsError
from tests.support.file_builders import (
    LABELS,
    build_7z,
    build_mat,
    build_mat73,
    build_npy,
    build_npz,
    build_rar,
    build_tar,
    build_tar_z,
    build_xls,
    build_xlsx,
    build_zip,
    encode_image,
    make_face_images,
)
from tests.support.loader_checks import requires_bsdtar
from tests.support.point_files import INTEGER_LABELS, TEXT_LAYOUTS, X

PACKAGE_DIRECTORY = Path(prlib.__file__).parent
PROGRAMMING_ERRORS = (AssertionError, AttributeError, NameError, TypeError)
HEADER_BYTES = 400

# Shape (12, 16, 14). No side equals the image count, which would make the layout ambiguous.
IMAGES = make_face_images()[:, ::7, ::7]
IMAGE_FILES = {
    f"s{label}/{index}.pgm": encode_image(IMAGES[index]) for index, label in enumerate(LABELS)
}
POINT_ROWS = np.column_stack([X, INTEGER_LABELS]).tolist()

FACE_FILE_BUILDERS = {
    "zip": partial(build_zip, IMAGE_FILES),
    "tar.gz": partial(build_tar, IMAGE_FILES, "gz"),
    "7z": partial(build_7z, IMAGE_FILES),
    "rar": partial(build_rar, IMAGE_FILES),
    "tar": partial(build_tar, IMAGE_FILES),
    "tar.Z": partial(build_tar_z, IMAGE_FILES),
    "npz": partial(build_npz, x=IMAGES, y=LABELS),
    "npy": partial(build_npy, IMAGES.reshape(4, 3, 16, 14) / 255),
    "mat": partial(build_mat, y=LABELS, set={"x": np.fromiter(IMAGES, object), "name": "faces"}),
    "v7.mat": partial(build_mat, compress=True, x=IMAGES, y=LABELS),
    "v73.mat": partial(build_mat73, x=IMAGES, y=LABELS),
}
POINT_FILE_BUILDERS = {
    "xlsx": partial(build_xlsx, data=POINT_ROWS),
    "xls": partial(build_xls, data=POINT_ROWS),
    "mat": partial(build_mat, x=X, y=INTEGER_LABELS),
    "npz": partial(build_npz, a=X, b=X + 1),
}
FACE_EXTENSIONS = [
    pytest.param(extension, marks=requires_bsdtar if extension == "rar" else ())
    for extension in FACE_FILE_BUILDERS
]
CHECKSUMMED_EXTENSIONS = {"zip", "tar.gz", "7z", "rar", "npz", "v7.mat"}
ARRAY_EXTENSIONS = {"npz", "npy", "mat", "v7.mat", "v73.mat"}
IMAGE_FORMATS = ["PPM", "BMP", "PNG", "GIF", "TIFF", "JPEG", "WEBP", "HEIF"]

# The errors that a mutation can cause, as the last part of the locale key and the exception type.
CONTAINER_ERRORS = {
    "corrupt_file": CorruptFileError,
    "empty_file": InputError,
    "unpacked_size": LimitExceededError,
}
# A mutated entry can claim to be encrypted, or to use a compression method that needs bsdtar.
ENTRY_ERRORS = {"password": InputError, "bsdtar_failed": InputError, "missing_bsdtar": InputError}
FACE_ARCHIVE_ERRORS = (
    CONTAINER_ERRORS
    | ENTRY_ERRORS
    | {
        "no_face_set": InputError,
        "no_usable_images": InputError,
        "too_few_images": InputError,
        "too_few_people": InputError,
        "no_face_labels": MissingLabelsError,
    }
)
FACE_ARRAY_ERRORS = CONTAINER_ERRORS | {
    "no_face_set": InputError,
    "no_usable_images": InputError,
    "too_few_people": InputError,
    "no_face_labels": MissingLabelsError,
    "unknown_shape": InputError,
}
IMAGE_ERRORS = {"corrupt_image": CorruptFileError, "image_size": LimitExceededError}
TABLE_ERRORS = {
    "empty_file": InputError,
    "no_points": InputError,
    "no_labels": MissingLabelsError,
    "too_few_features": InputError,
    "feature_count": InputError,
    "missing_label": InputError,
    "reassigned": InputError,
    "unclosed_quote": InputError,
    "not_a_number": InputError,
    "empty_cell": InputError,
    "extra_value": InputError,
    "message": AmbiguousInputError,
    "invalid_literal": InputError,
}

BINARY_FRAGMENTS = st.binary(max_size=4)
TYPING_ERRORS = st.text(',; \t\n"[]=#.-01x', max_size=3).map(str.encode)


@cache
def build_face_file(extension):
    return FACE_FILE_BUILDERS[extension]()


@cache
def build_point_file(extension):
    return POINT_FILE_BUILDERS[extension]()


@st.composite
def draw_mutation(draw, original, fragments=BINARY_FRAGMENTS):
    """Overwrite, insert or delete bytes, or truncate, up to three times, often in the header."""
    data = bytearray(original)
    for _ in range(draw(st.integers(1, 3))):
        offset = draw(st.integers(0, len(data)) | st.integers(0, min(HEADER_BYTES, len(data))))
        fragment = draw(fragments)
        # Overwriting is the most likely, because it keeps the later offsets in the file valid.
        replaced_length = draw(st.sampled_from([len(fragment)] * 4 + [0, 3, len(data)]))
        data[offset : offset + replaced_length] = fragment
    return bytes(data)


def try_load(load_source, source, expected_errors):
    """Return the loader's result, or None if it raises one of `expected_errors`."""
    try:
        return load_source(source)
    except InputError as error:
        error_name = error.message.key.rpartition(".")[2]
        assert type(error) is expected_errors.get(error_name), error.message.key
        assert error.message.to("zh") != str(error)
        assert not is_programming_error(error.__cause__)
        return None


def is_programming_error(error):
    if not isinstance(error, PROGRAMMING_ERRORS):
        return False
    innermost_frame = traceback.extract_tb(error.__traceback__)[-1]
    return Path(innermost_frame.filename).is_relative_to(PACKAGE_DIRECTORY)


def assert_valid_point_set(points):
    point_count, feature_count = points.X.shape
    assert point_count == len(points.y) > 0
    assert feature_count >= 2
    assert len(points.features) in (0, feature_count)
    assert np.isfinite(points.X).all()


@pytest.mark.parametrize("extension", FACE_EXTENSIONS)
def test_unmodified_face_file_loads(extension):
    assert_array_equal(load_faces({f"a.{extension}": build_face_file(extension)}).images, IMAGES)


@pytest.mark.parametrize("extension", POINT_FILE_BUILDERS)
def test_unmodified_point_file_loads(extension):
    points = load_points({f"a.{extension}": build_point_file(extension)})
    assert_array_equal(points.X[: len(X)], X)


@pytest.mark.slow
@pytest.mark.parametrize("extension", FACE_EXTENSIONS)
@given(data=st.data())
def test_mutated_face_file_is_loaded_or_rejected(extension, data):
    source = {f"a.{extension}": data.draw(draw_mutation(build_face_file(extension)))}
    expected_errors = FACE_ARRAY_ERRORS if extension in ARRAY_EXTENSIONS else FACE_ARCHIVE_ERRORS
    if extension == "npz":
        expected_errors = expected_errors | ENTRY_ERRORS
    faces = try_load(load_faces, source, expected_errors)
    if faces is None:
        return

    assert faces.images.dtype == np.uint8
    assert faces.images.ndim == 3
    assert faces.labels.shape == faces.images.shape[:1]
    assert faces.person_count >= 2
    if extension in CHECKSUMMED_EXTENSIONS:
        assert {image.tobytes() for image in faces.images} <= {image.tobytes() for image in IMAGES}
        assert len(faces.images) == len(IMAGES) or faces.notes, "Images were dropped silently"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning:PIL", "ignore::RuntimeWarning:PIL")
@pytest.mark.parametrize("image_format", IMAGE_FORMATS)
@given(data=st.data())
def test_mutated_image_is_decoded_or_rejected(image_format, data):
    mutated_file = data.draw(draw_mutation(encode_image(IMAGES[0], image_format)))
    image = try_load(read_image, mutated_file, IMAGE_ERRORS)
    if image is None:
        return

    assert image.dtype == np.uint8
    assert image.size > 0
    assert image.shape[2:] in ((), (3,))
    if image_format == "PNG":  # The only one of these formats that has checksums.
        assert_array_equal(image, IMAGES[0])


@pytest.mark.slow
@pytest.mark.parametrize("extension", POINT_FILE_BUILDERS)
@given(data=st.data())
def test_mutated_binary_point_file_is_loaded_or_rejected(extension, data):
    source = {f"a.{extension}": data.draw(draw_mutation(build_point_file(extension)))}
    points = try_load(load_points, source, CONTAINER_ERRORS | ENTRY_ERRORS | TABLE_ERRORS)
    if points is None:
        return

    assert_valid_point_set(points)
    if extension == "xlsx":
        assert_array_equal(points.X, X)
        assert points.y.tolist() == INTEGER_LABELS


@pytest.mark.slow
@pytest.mark.parametrize("layout", TEXT_LAYOUTS)
@given(data=st.data())
def test_mistyped_point_file_is_loaded_or_rejected(layout, data):
    text, _ = TEXT_LAYOUTS[layout]
    source = {"a.txt": data.draw(draw_mutation(text.encode(), TYPING_ERRORS))}
    points = try_load(load_points, source, TABLE_ERRORS)
    if points is not None:
        assert_valid_point_set(points)
