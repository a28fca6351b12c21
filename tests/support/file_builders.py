"""Build images, archives, array files and workbooks in memory, as test inputs.

h5py and py7zr are not installed on every Python version. Call `build_7z` and `build_mat73` only
inside a test: at import time, they would skip the whole module.
"""

import io
import struct
import tarfile
import zipfile
import zlib
from functools import cache

import ncompress
import numpy as np
import openpyxl
import pillow_heif
import pytest
import scipy.io
import xlwt
from PIL import Image

from prlib.datasets.practice import practice_faces

PERSON_COUNT = 4
IMAGES_PER_PERSON = 3
LABELS = np.repeat(np.arange(1, PERSON_COUNT + 1), IMAGES_PER_PERSON)
MAT73_HEADER = b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM"

_RAR_SIGNATURE = b"Rar!\x1a\x07\x00"
_RAR_ARCHIVE_BLOCK = 0x73
_RAR_FILE_BLOCK = 0x74
_RAR_END_BLOCK = 0x7B
_RAR_HAS_DATA_FLAG = 0x8000
_RAR_BLOCK_HEADER_BYTES = 7


@cache
def make_face_images(person_count=PERSON_COUNT, images_per_person=IMAGES_PER_PERSON):
    """Return synthetic faces, shape (n_images, 112, 92). The array is shared: do not modify it."""
    return practice_faces(seed=1, people=person_count, per_person=images_per_person).images


def encode_image(pixels, image_format="PPM", **options):
    """Encode a grey or RGB array, or a Pillow image. `options` go to the encoder."""
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    file = io.BytesIO()
    if image_format == "HEIF":
        pillow_heif.from_pillow(image).save(file, **options)
    else:
        image.save(file, image_format, **options)
    return file.getvalue()


def make_image_files(pattern="s{person}/{image}.pgm", image_format="PPM", **options):
    """Encode `make_face_images()` as a mapping from file names to contents.

    Args:
        pattern: A format string or a function that gives each file's name from three 1-based
            keywords: `person`, `image` (within the person) and `number` (within the set).
        image_format: Pillow's name of the format.
        **options: Passed to the encoder.
    """
    format_name = pattern if callable(pattern) else pattern.format
    files = {}
    for index, pixels in enumerate(make_face_images()):
        person_index, image_index = divmod(index, IMAGES_PER_PERSON)
        name = format_name(person=person_index + 1, image=image_index + 1, number=index + 1)
        files[name] = encode_image(pixels, image_format, **options)
    return files


def make_split_image_files(
    pattern="{subset}/s{person}/{image}.pgm", subset_names=("train", "test")
):
    """Like `make_image_files`, with each person's last image in the test subset.

    Args:
        pattern: A format string with the fields `subset`, `person` and `image`.
        subset_names: The values of `subset` for the training images and the test images.
    """
    train_name, test_name = subset_names

    def format_name(person, image, number):
        subset = test_name if image == IMAGES_PER_PERSON else train_name
        return pattern.format(subset=subset, person=person, image=image)

    return make_image_files(format_name)


def write_files(directory, files):
    """Write a mapping from relative paths to contents under `directory`, and return that."""
    for name, data in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return directory


def build_zip(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return file.getvalue()


def build_legacy_zip(files, encoding):
    """Build a zip as Windows and macOS do: names in `encoding`, without the UTF-8 flag."""
    # zipfile writes only ASCII without the flag, so write placeholders and replace their bytes.
    encoded_names = [name.encode(encoding) for name in files]
    placeholders = [str(index).rjust(len(name), "#") for index, name in enumerate(encoded_names)]
    data = build_zip(dict(zip(placeholders, files.values(), strict=True)))
    for placeholder, name in zip(placeholders, encoded_names, strict=True):
        data = data.replace(placeholder.encode(), name)
    return data


def build_tar(files, compression="", **options):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode=f"w:{compression}", **options) as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def build_tar_z(files):
    """Build a tar compressed with LZW, the format of the original ORL download."""
    return ncompress.compress(build_tar(files))


def build_7z(files, **options):
    """Build a 7z archive, or skip the calling test if py7zr is not installed."""
    py7zr = pytest.importorskip("py7zr")
    file = io.BytesIO()
    with py7zr.SevenZipFile(file, "w", **options) as archive:
        for name, data in files.items():
            archive.writestr(data, name)
    return file.getvalue()


def build_rar(files):
    """Build a RAR 4 archive that stores its files uncompressed. Names must be ASCII."""
    blocks = [_RAR_SIGNATURE, _build_rar_block(_RAR_ARCHIVE_BLOCK, bytes(6))]
    for name, data in files.items():
        file_header = struct.pack(
            "<IIBIIBBHI",
            len(data),  # Packed size.
            len(data),  # Unpacked size.
            3,  # Host system: Unix.
            zlib.crc32(data),
            0x50210000,  # Modification time in MS-DOS format: 2020-01-01.
            20,  # Version needed to extract: 2.0.
            0x30,  # Method: stored.
            len(name),
            0o100644,  # File mode.
        )
        block = _build_rar_block(_RAR_FILE_BLOCK, file_header + name.encode(), _RAR_HAS_DATA_FLAG)
        blocks += [block, data]
    blocks.append(_build_rar_block(_RAR_END_BLOCK, b""))
    return b"".join(blocks)


def _build_rar_block(block_type, body, flags=0):
    block = struct.pack("<BHH", block_type, flags, _RAR_BLOCK_HEADER_BYTES + len(body)) + body
    return struct.pack("<H", zlib.crc32(block) & 0xFFFF) + block


def build_mat(*, compress=False, **variables):
    file = io.BytesIO()
    scipy.io.savemat(file, variables, do_compression=compress)
    return file.getvalue()


def build_mat73(*, add_datasets=None, **variables):
    """Build a MATLAB 7.3 file, or skip the calling test if h5py is not installed.

    Args:
        add_datasets: A function that writes further datasets to the open `h5py.File`.
        **variables: Arrays, which are stored with their axes reversed, as MATLAB does.
    """
    h5py = pytest.importorskip("h5py")
    file = io.BytesIO()
    with h5py.File(file, "w", userblock_size=512) as hdf5_file:
        for name, value in variables.items():
            hdf5_file[name] = np.atleast_2d(value).T
        if add_datasets:
            add_datasets(hdf5_file)
    return MAT73_HEADER + file.getvalue()[len(MAT73_HEADER) :]


def build_npz(**variables):
    file = io.BytesIO()
    np.savez(file, **variables)
    return file.getvalue()


def build_npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def build_xlsx(**rows_by_sheet):
    workbook = openpyxl.Workbook()
    for name, rows in rows_by_sheet.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def build_xls(**rows_by_sheet):
    workbook = xlwt.Workbook()
    for name, rows in rows_by_sheet.items():
        sheet = workbook.add_sheet(name)
        for row_index, row in enumerate(rows):
            for column_index, value in enumerate(row):
                sheet.write(row_index, column_index, value)
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()
