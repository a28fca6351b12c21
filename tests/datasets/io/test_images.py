"""Decoding images: formats, colour, orientation, repair and corruption."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import ExifTags, Image

from prlib.datasets import load_faces, read_image
from prlib.datasets.io.load_log import LogTopic
from prlib.errors import CorruptFileError
from tests.support.file_builders import encode_image, make_face_images, make_image_files
from tests.support.loader_checks import compute_mean_absolute_error, get_logged_names

LOSSLESS_FORMATS = ["PPM", "BMP", "PNG", "GIF", "TIFF"]
LOSSY_FORMATS = ["JPEG", "WEBP", "HEIF"]
FACE = make_face_images()[0]
RGB_FACE = np.dstack([FACE, FACE // 2, FACE // 4])
# Diagonal lines of pixels that equal the LF byte, which a text-mode copy converts.
FACE_WITH_NEWLINES = np.where(np.indices(FACE.shape).sum(axis=0) % 50 == 0, ord("\n"), FACE)

JPEG_END_MARKER = b"\xff\xd9"
JPEG_MARKERS = {"quantisation_table": b"\xff\xdb", "scan": b"\xff\xda", "end": JPEG_END_MARKER}
JPEG_VARIANTS = {
    "grey": encode_image(FACE, "JPEG"),
    "colour": encode_image(RGB_FACE, "JPEG"),
    "progressive": encode_image(FACE, "JPEG", progressive=True),
    "restart_markers": encode_image(FACE, "JPEG", restart_marker_rows=1),
    "fill_value_border": encode_image(np.pad(FACE, 32, constant_values=128), "JPEG"),
}


def load_faces_with_first_image(data):
    return load_faces(make_image_files() | {"s1/1.pgm": data})


def make_corrupt_images():
    """Return files whose pixels cannot be recovered, by the type of corruption."""
    face_with_crlf = FACE_WITH_NEWLINES.copy()
    face_with_crlf[50, :2] = list(b"\r\n")
    pgm_without_cr = encode_image(face_with_crlf).replace(b"\r\n", b"\n")
    pgm = encode_image(FACE)
    jpeg = encode_image(FACE, "JPEG")
    png = bytearray(encode_image(FACE, "PNG"))
    png[-40] ^= 1
    files = {
        "pgm_converted_to_lf": pgm_without_cr,
        "pgm_converted_to_lf_and_back": pgm_without_cr.replace(b"\n", b"\r\n"),
        "pgm_with_inserted_bytes": pgm[:500] + b"extra" + pgm[500:],
        "jpeg_with_deleted_bytes": jpeg[:900] + jpeg[1200:],
        "png_with_flipped_bit": bytes(png),
    }
    for image_format in LOSSLESS_FORMATS + LOSSY_FORMATS:
        data = encode_image(FACE, image_format)
        files[f"truncated_{image_format.lower()}"] = data[: len(data) * 3 // 4]
    return files


CORRUPT_IMAGES = make_corrupt_images()


@pytest.mark.parametrize("image_format", LOSSLESS_FORMATS + LOSSY_FORMATS)
def test_format_is_detected_without_an_extension(image_format):
    faces = load_faces(make_image_files("s{person}/{image}", image_format))
    max_error = 0 if image_format in LOSSLESS_FORMATS else 4
    assert compute_mean_absolute_error(faces.images, make_face_images()) <= max_error
    assert faces.notes == ()


@pytest.mark.parametrize("image_format", ["PPM", "BMP", "PNG", "TIFF", *LOSSY_FORMATS])
def test_colour_is_bgr_in_read_image_and_grey_in_a_face_set(image_format):
    data = encode_image(RGB_FACE, image_format)
    assert compute_mean_absolute_error(read_image(data), RGB_FACE[..., ::-1]) < 5

    grey_image = load_faces_with_first_image(data).images[0]
    assert compute_mean_absolute_error(grey_image, cv2.cvtColor(RGB_FACE, cv2.COLOR_RGB2GRAY)) < 3


def test_transparent_pixels_become_white():
    alpha = np.full_like(FACE, 255)
    alpha[:20] = 0
    faces = load_faces_with_first_image(encode_image(np.dstack([FACE, FACE, FACE, alpha]), "PNG"))
    assert_array_equal(faces.images[0], np.where(alpha, FACE, 255))


def test_cmyk_jpeg_is_converted_to_grey():
    faces = load_faces_with_first_image(encode_image(Image.fromarray(FACE).convert("CMYK"), "JPEG"))
    assert compute_mean_absolute_error(faces.images[0], FACE) < 4


def test_ascii_pgm_is_decoded():
    data = b"P2\n# comment\n92 112\n255\n" + " ".join(map(str, FACE.flat)).encode()
    assert_array_equal(read_image(data), FACE)


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize(("orientation", "quarter_turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_orientation_is_applied(image_format, orientation, quarter_turns):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = encode_image(np.rot90(FACE, quarter_turns), image_format, exif=exif.tobytes())

    faces = load_faces_with_first_image(data)

    assert compute_mean_absolute_error(faces.images[0], FACE) < 4
    assert faces.notes == ()


def test_multi_frame_image_is_logged():
    second_frame = Image.fromarray(FACE_WITH_NEWLINES)
    data = encode_image(FACE, "TIFF", save_all=True, append_images=[second_frame])
    faces = load_faces_with_first_image(data)
    assert get_logged_names(faces, LogTopic.MULTI_FRAME) == ["s1/1.pgm"]


@pytest.mark.parametrize("image_format", ["PPM", "BMP"])
def test_newline_conversion_is_reverted(image_format):
    data = encode_image(FACE_WITH_NEWLINES, image_format).replace(b"\n", b"\r\n")
    faces = load_faces_with_first_image(data)
    assert_array_equal(faces.images[0], FACE_WITH_NEWLINES)
    assert get_logged_names(faces, LogTopic.REPAIRED) == ["s1/1.pgm"]


@pytest.mark.parametrize(
    "data",
    [
        b"P5\r\n92 112\r\n255\r\n" + FACE_WITH_NEWLINES.tobytes(),
        encode_image(FACE_WITH_NEWLINES) + b"\n",
    ],
    ids=["crlf_header", "trailing_newline"],
)
def test_pgm_newlines_outside_the_pixels_are_ignored(data):
    assert_array_equal(read_image(data), FACE_WITH_NEWLINES)


@pytest.mark.parametrize("variant", JPEG_VARIANTS)
@pytest.mark.parametrize("padding_bytes", [1, 10, 1000])
@pytest.mark.parametrize("marker", JPEG_MARKERS.values(), ids=JPEG_MARKERS)
def test_jpeg_padding_before_a_marker_is_ignored(variant, padding_bytes, marker):
    data = JPEG_VARIANTS[variant]
    padded_data = data.replace(marker, bytes(padding_bytes) + marker, 1)
    expected = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    assert_array_equal(read_image(padded_data + b"trailer"), expected)


@pytest.mark.parametrize("variant", JPEG_VARIANTS)
@pytest.mark.parametrize("fraction", [0.4, 0.7, 0.9])
@pytest.mark.parametrize("suffix", [b"", JPEG_END_MARKER], ids=["no_marker", "end_marker"])
def test_truncated_jpeg_is_rejected(variant, fraction, suffix):
    data = JPEG_VARIANTS[variant]
    with pytest.raises(CorruptFileError, match="image is corrupt"):
        read_image(data[: int(len(data) * fraction)] + suffix)


@pytest.mark.parametrize("corruption", CORRUPT_IMAGES)
def test_corrupt_image_is_rejected_alone_and_skipped_in_a_face_set(corruption):
    data = CORRUPT_IMAGES[corruption]
    with pytest.raises(CorruptFileError, match="image is corrupt"):
        read_image(data)

    faces = load_faces_with_first_image(data)
    assert_array_equal(faces.images, make_face_images()[1:])
    assert get_logged_names(faces, LogTopic.CORRUPT) == ["s1/1.pgm"]
