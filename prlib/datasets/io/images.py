"""Decode one image, applying its EXIF orientation and rejecting corrupt files."""

import io
import re
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from prlib.datasets.io.netpbm import read_netpbm
from prlib.datasets.limits import MAX_IMAGE_MEGAPIXELS, check_image_size
from prlib.errors import CorruptFileError, InputError, LimitExceededError
from prlib.imaging import convert_to_grey, downscale_image, rescale_to_uint8

IMAGE_EXTENSIONS = (
    *("avif", "bmp", "gif", "heic", "heif", "jfif", "jpeg", "jpg"),
    *("pbm", "pgm", "png", "pnm", "ppm", "tif", "tiff", "webp"),
)

_IMAGE_SIGNATURE = re.compile(
    rb"P[1-6]\s|\xff\xd8\xff|\x89PNG|GIF8|BM.{4}\0{4}|II[*+]\0|MM\0[*+]|RIFF.{4}WEBP"
    rb"|.{4}ftyp(hei[cxms]|mif1|avif)",
    re.DOTALL,
)
_PILLOW_FORMATS = ["PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "JPEG", "AVIF"]
_LOSSLESS_FORMATS = ("PNG", "BMP", "PPM", "TIFF")
_JPEG_START_MARKER = b"\xff\xd8"
_JPEG_END_MARKER = b"\xff\xd9"
_JPEG_PADDING = bytes(range(255))  # Contains no marker, since it has no 0xFF byte.
_JPEG_FILL_VALUE = 128  # The value of the pixels for which libjpeg finds no data.


class DecodedImage(NamedTuple):
    """An image, and what decoding it involved.

    Attributes:
        pixels: Grey (height, width) or RGB (height, width, 3), at the file's bit depth.
        is_lossy: Whether the format can alter pixel values.
        is_repaired: Whether the newline conversion of a text-mode copy was reverted.
        is_downscaled: Whether the image was reduced to fit a maximum side length.
        is_multi_frame: Whether the file has further frames or pages, which were ignored.
        encoding: The stored size and the settings of the lossy encoder. Files of one image that
            have the same encoding have almost the same pixels.
        quantisation_step: The step of a JPEG's DC luminance coefficient, or 0 for other formats.
    """

    pixels: np.ndarray
    is_lossy: bool = False
    is_repaired: bool = False
    is_downscaled: bool = False
    is_multi_frame: bool = False
    encoding: Hashable = None
    quantisation_step: int = 0


def read_image(data: bytes) -> NDArray[np.uint8]:
    """Decode an image file to the array layout that OpenCV and `prlib.vision` use.

    The EXIF orientation is applied, and transparent pixels are composited over white.

    Args:
        data: The contents of a PGM, PPM, BMP, PNG, JPEG, GIF, TIFF, WebP, AVIF or HEIC file.

    Returns:
        A writable `uint8` array: grey (height, width) or BGR (height, width, 3).

    Raises:
        CorruptFileError: If the file is corrupt or has another format.
        LimitExceededError: If the image exceeds `limits.MAX_IMAGE_MEGAPIXELS`.
    """
    pixels = decode_image(data, as_grey=False).pixels
    if pixels.dtype != np.uint8:
        pixels = rescale_to_uint8(pixels)
    if pixels.ndim == 3:
        pixels = pixels[..., ::-1]
    return pixels.copy()


def has_image_signature(data: bytes) -> bool:
    """Return whether `data` starts with the signature of a supported image format."""
    return bool(_IMAGE_SIGNATURE.match(data))


def decode_image(data: bytes, *, as_grey: bool, max_side: int | None = None) -> DecodedImage:
    """Decode an image file at its own bit depth.

    Args:
        data: The file's contents.
        as_grey: Convert a colour image to grey.
        max_side: If given, downscale the image so that neither side exceeds this many pixels.

    Returns:
        The decoded image.

    Raises:
        CorruptFileError: If the file is corrupt or has an unsupported format.
        LimitExceededError: If the image exceeds `limits.MAX_IMAGE_MEGAPIXELS`.
    """
    try:
        if data.startswith((b"P5", b"P6")):
            image = _decode_netpbm(data, as_grey)
        elif data.startswith(_JPEG_START_MARKER):
            image = _decode_jpeg(data, as_grey, max_side)
        elif data.startswith(b"BM"):
            image = _decode_bmp(data, as_grey)
        else:
            image = _decode_with_pillow(data, as_grey)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise LimitExceededError("files.limit.image_size", limit=MAX_IMAGE_MEGAPIXELS) from error
    except Exception as error:
        raise CorruptFileError("files.error.corrupt_image") from error
    image = image._replace(encoding=(image.encoding, image.pixels.shape))
    if max_side and max(image.pixels.shape) > max_side:
        pixels = downscale_image(image.pixels, max_side, interpolation="antialiased")
        return image._replace(pixels=pixels, is_downscaled=True)
    return image


def _revert_newline_conversion(data: bytes) -> bytes:
    """Undo a text-mode copy, which turns every LF byte into CR LF and so shifts the pixels."""
    has_only_crlf = data.count(b"\n") == data.count(b"\r\n")
    return data.replace(b"\r\n", b"\n") if has_only_crlf else data


def _decode_bmp(data: bytes, as_grey: bool) -> DecodedImage:
    if not _has_declared_bmp_size(data):
        repaired_data = _revert_newline_conversion(data)
        if _has_declared_bmp_size(repaired_data):
            return _decode_with_pillow(repaired_data, as_grey)._replace(is_repaired=True)
    return _decode_with_pillow(data, as_grey)


def _has_declared_bmp_size(data: bytes) -> bool:
    declared_size = int.from_bytes(data[2:6], "little")
    return declared_size == len(data)


def _decode_netpbm(data: bytes, as_grey: bool) -> DecodedImage:
    pixels = read_netpbm(data)
    is_repaired = False
    has_crlf_header = data[2:4] == b"\r\n"
    if pixels is None or has_crlf_header:
        repaired_data = _revert_newline_conversion(data)
        repaired_pixels = None if repaired_data == data else read_netpbm(repaired_data)
        if repaired_pixels is not None:
            pixels = repaired_pixels
            is_repaired = True
    if pixels is None:
        raise CorruptFileError("files.error.corrupt_image")
    if as_grey and pixels.ndim == 3:
        pixels = convert_to_grey(pixels, channel_order="rgb", arithmetic="float32")
    return DecodedImage(pixels, is_repaired=is_repaired)


def _decode_jpeg(data: bytes, as_grey: bool, max_side: int | None) -> DecodedImage:
    image = Image.open(io.BytesIO(data), formats=["JPEG"])
    check_image_size(image.height, image.width)
    assert image.fp is not None
    scan_offset = image.fp.tell()
    quantisation_table = image.quantization.get(0, [0])  # type: ignore[attr-defined]
    encoding = (image.size, *quantisation_table)
    scale = min(1, (max_side or np.inf) / max(image.size))
    # libjpeg decodes faster at a reduced scale, and picks the smallest that gives this size.
    min_size = (max(1, int(image.width * scale)), max(1, int(image.height * scale)))
    mode = "L" if as_grey or image.mode == "L" else "RGB"
    image.draft(mode, min_size)
    if _may_lack_scan_data(image):
        # Pillow rejects a truncated file, but not one whose end marker follows too little data.
        # Padding before the marker changes the pixels only if the decoder ran out of data.
        end_offset = data.find(_JPEG_END_MARKER, scan_offset)
        padded_data = data[:end_offset] + _JPEG_PADDING + _JPEG_END_MARKER
        padded_image = Image.open(io.BytesIO(padded_data), formats=["JPEG"])
        padded_image.draft(mode, min_size)
        if padded_image.tobytes() != image.tobytes():
            raise CorruptFileError("files.error.corrupt_image")
    ImageOps.exif_transpose(image, in_place=True)
    pixels = _convert_to_array(image, mode)
    return DecodedImage(
        pixels,
        is_lossy=True,
        is_downscaled=scale < 1,
        encoding=encoding,
        quantisation_step=quantisation_table[0],
    )


def _may_lack_scan_data(image: Image.Image) -> bool:
    """Return whether the last pixel has the fill value, or the JPEG is progressive.

    In a progressive JPEG, missing data leaves no fill value.
    """
    last_pixel = image.getpixel((image.width - 1, image.height - 1))
    has_fill_value = np.all(np.abs(np.asarray(last_pixel) - _JPEG_FILL_VALUE) <= 1)
    return bool(has_fill_value or image.info.get("progressive"))


def _decode_with_pillow(data: bytes, as_grey: bool) -> DecodedImage:
    image = _open_image(data)
    check_image_size(image.height, image.width)
    if image.format == "PNG":
        # Only verify() tests the checksums, and it leaves the image unusable.
        image.verify()
        image = _open_image(data)
    is_lossy = image.format not in _LOSSLESS_FORMATS
    encoding = image.format if is_lossy else None
    is_multi_frame = getattr(image, "is_animated", False)
    if image.format != "BMP":
        ImageOps.exif_transpose(image, in_place=True)

    if image.mode.startswith(("I", "F")):  # Grey with more than 8 bits.
        pixels = np.asarray_chkfinite(image)
    else:
        mode = "L" if as_grey or image.mode in ("1", "L", "LA") else "RGB"
        if image.has_transparency_data:
            background = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(background, image.convert("RGBA"))
        pixels = _convert_to_array(image, mode)
    return DecodedImage(pixels, is_lossy=is_lossy, is_multi_frame=is_multi_frame, encoding=encoding)


def _open_image(data: bytes) -> Image.Image:
    is_heif = data[4:8] == b"ftyp" and data[8:12] != b"avif"
    if is_heif:
        from pillow_heif import HeifImageFile

        return HeifImageFile(io.BytesIO(data))
    return Image.open(io.BytesIO(data), formats=_PILLOW_FORMATS)


def _convert_to_array(image: Image.Image, mode: str) -> np.ndarray:
    # Image.convert copies the pixels even if the mode is the same.
    return np.asarray(image if image.mode == mode else image.convert(mode))
