"""Loading face sets and point sets, against Pillow, SciPy and pandas, and uploading them."""

import io
import tempfile
import time
import zipfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

from benchmarks.measure import (
    BenchmarkResult,
    get_data_directory,
    measure_peak_megabytes,
    measure_seconds,
    print_results,
)
from prlib.datasets import load_faces, load_points
from prlib.datasets.limits import MAX_FACE_SIDE_PIXELS
from prlib.vision.cropping import crop_face
from prlib.vision.sample import sample_photo
from tests.browser.harness import launch_browser, run_server, wait_for_script_idle
from tests.browser.pages.faces_page import FacesPage
from tests.browser.pages.uploader import Uploader
from tests.support.file_builders import build_7z, build_tar, build_zip, encode_image, write_files

ORL_IMAGES_PER_PERSON = 10
LARGE_SET_COPY_COUNT = 10
PHOTO_SIZE_PIXELS = (3000, 4000)
SCALING_IMAGE_COUNTS = (1625, 3250, 6500, 13_000)
POINT_COUNTS = (1000, 10_000, 200_000)
MAX_EXCEL_POINT_COUNT = 10_000
PAGE_TIMEOUT_MILLISECONDS = 300_000
PILLOW_FORMATS = {"pgm": "PPM", "bmp": "BMP", "png": "PNG", "jpg": "JPEG"}


def run_benchmarks():
    """Yield the results of the suite."""
    with tempfile.TemporaryDirectory() as directory_name:
        input_directory = Path(directory_name)
        write_face_inputs(input_directory)
        write_point_inputs(input_directory)
        yield from benchmark_image_files(input_directory)
        yield from benchmark_scaling()
        yield from benchmark_archives(input_directory)
        yield from benchmark_cropping(input_directory)
        yield from benchmark_array_files()
        yield from benchmark_point_files(input_directory)
        yield from benchmark_uploads(input_directory)


def encode_face_files(images, extension):
    """Return the encoded `images` by path, in one directory per person."""
    image_format = PILLOW_FORMATS[extension]
    return {
        f"s{index // ORL_IMAGES_PER_PERSON}/{index}.{extension}": encode_image(image, image_format)
        for index, image in enumerate(images)
    }


def write_face_inputs(output_directory):
    """Write ORL in several formats, a set of ten times its size, and four large photos."""
    orl_images = load_faces(get_data_directory() / "faces/orl.zip").images
    for extension in ("pgm", "png", "bmp"):
        write_files(output_directory / extension, encode_face_files(orl_images, extension))

    # Each copy is shifted, so that the loader does not drop it as a duplicate.
    large_set = np.concatenate(
        [np.roll(orl_images, 3 * index, axis=2) for index in range(LARGE_SET_COPY_COUNT)]
    )
    photo = Image.fromarray(sample_photo())
    photo_files = {}
    for index in range(4):
        large_photo = photo.rotate(3 * index).resize(PHOTO_SIZE_PIXELS)
        photo_files[f"s{index % 2}/{index}.jpg"] = encode_image(large_photo, "JPEG", quality=90)
    pgm_files = encode_face_files(orl_images, "pgm")
    archives = {
        "large_pgm.zip": build_zip(encode_face_files(large_set, "pgm")),
        "large_jpeg.zip": build_zip(encode_face_files(large_set, "jpg")),
        "photos.zip": build_zip(photo_files),
        "orl.tar.gz": build_tar(pgm_files, "gz"),
    }
    if find_spec("py7zr"):
        archives["orl.7z"] = build_7z(pgm_files)
    write_files(output_directory, archives)


def write_point_inputs(output_directory):
    """Write random points as ``<count>.csv``, and the smaller sets also as ``<count>.xlsx``."""
    rng = np.random.default_rng(0)
    for point_count in POINT_COUNTS:
        table = pd.DataFrame(rng.normal(size=(point_count, 2)).round(4), columns=["x", "y"])
        table["class"] = rng.integers(1, 3, point_count)
        table.to_csv(output_directory / f"{point_count}.csv", index=False)
        if point_count <= MAX_EXCEL_POINT_COUNT:
            table.to_excel(output_directory / f"{point_count}.xlsx", index=False)


def measure_loader(name, loader, path, *, peer_loader=None, repeats=7, **result_fields):
    """Measure a loader's CPU time, so that threads give no advantage, and its peak memory.

    Args:
        name: Name of the result.
        loader: The prlib function to call with `path`.
        path: The file or directory to load.
        peer_loader: The function to compare with.
        repeats: Number of timed calls.
        **result_fields: Further fields of the result, such as `peer_name`.

    Returns:
        A `BenchmarkResult` in seconds.
    """
    measure_cpu_seconds = partial(measure_seconds, repeats=repeats, clock=time.process_time)
    return BenchmarkResult(
        name,
        measure_cpu_seconds(partial(loader, path)),
        peer_value=measure_cpu_seconds(partial(peer_loader, path)) if peer_loader else None,
        peak_megabytes=measure_peak_megabytes(partial(loader, path)),
        **result_fields,
    )


def load_with_pillow(path):
    """Stack the images of a directory or a zip, without validation, labels or de-duplication."""
    if path.is_dir():
        files = [file for file in sorted(path.rglob("*")) if file.suffix]
    else:
        archive = zipfile.ZipFile(path)
        names = sorted(name for name in archive.namelist() if name.endswith((".pgm", ".jpg")))
        files = (io.BytesIO(archive.read(name)) for name in names)
    return np.stack([decode_with_pillow(file) for file in files])


def decode_with_pillow(file):
    """Return the grey pixels of an image, downscaled to the size limit of `load_faces`."""
    image = Image.open(file).convert("L")
    if max(image.size) > MAX_FACE_SIDE_PIXELS:
        image = ImageOps.contain(image, (MAX_FACE_SIDE_PIXELS, MAX_FACE_SIDE_PIXELS))
    return np.asarray(image)


def benchmark_image_files(input_directory):
    """Compare `load_faces` with a Pillow loop on zips and directories of images."""
    paths_by_name = {
        "ORL, a zip of PGM": get_data_directory() / "faces/orl.zip",
        "ORL, a zip of JPEG": get_data_directory() / "face_files/folders_jpg.zip",
        "ORL, a directory of PGM": input_directory / "pgm",
        "ORL, a directory of BMP": input_directory / "bmp",
        "ORL, a directory of PNG": input_directory / "png",
        "4,000 PGM in a zip": input_directory / "large_pgm.zip",
        "4,000 JPEG in a zip": input_directory / "large_jpeg.zip",
        "Four 12-megapixel JPEG": input_directory / "photos.zip",
    }
    for name, path in paths_by_name.items():
        yield measure_loader(
            name,
            load_faces,
            path,
            peer_loader=load_with_pillow,
            peer_name="Pillow loop",
            target_ratio=2,
        )


def benchmark_scaling():
    """Measure the CPU time per image of JPEG sets that are laid out like LFW, or are two videos."""
    orl_images = load_faces(get_data_directory() / "faces/orl.zip").images
    rng = np.random.default_rng(0)
    layouts = {"many people": {}, "two videos": {}}
    for index in range(max(SCALING_IMAGE_COUNTS)):
        copy_index, orl_index = divmod(index, len(orl_images))
        shift = np.array(divmod(copy_index, 6)) * 9
        image = np.roll(orl_images[orl_index], shift, axis=(0, 1))
        name = "Ann_" + "".join(chr(ord("a") + int(digit)) for digit in str(index // 5))
        layouts["many people"][f"{name}/{name}_{index % 5:04}.jpg"] = encode_image(image, "JPEG")
        frame = (orl_images[index % 2 * 10] + rng.normal(0, 3, image.shape)).clip(0, 255)
        frame_data = encode_image(frame.astype(np.uint8), "JPEG")
        layouts["two videos"][f"s{index % 2}/{index}.jpg"] = frame_data
    for layout_name, files in layouts.items():
        for count in SCALING_IMAGE_COUNTS:
            load = partial(load_faces, dict(list(files.items())[:count]))
            seconds = measure_seconds(load, repeats=1, clock=time.process_time)
            yield BenchmarkResult(
                f"{count:,} JPEG, {layout_name}, per 1,000", seconds / count * 1000
            )


def benchmark_archives(input_directory):
    """Measure tar.gz, rar and, if py7zr is installed, 7z."""
    yield measure_loader("orl.tar.gz", load_faces, input_directory / "orl.tar.gz")
    if find_spec("py7zr"):
        yield measure_loader("orl.7z", load_faces, input_directory / "orl.7z")
    # Wall-clock time, because bsdtar runs in another process.
    rar_path = get_data_directory() / "face_files/folders_pgm_plus_jpg.rar"
    seconds = measure_seconds(partial(load_faces, rar_path))
    yield BenchmarkResult("800 images in a rar, half of them duplicates", seconds)


def benchmark_cropping(input_directory):
    """Measure loading with face detection."""
    yield measure_loader(
        "Four 12-megapixel JPEG, cropped to the face",
        partial(load_faces, crop=crop_face),
        input_directory / "photos.zip",
        repeats=1,
    )


def benchmark_array_files():
    """Compare `load_faces` with `loadmat`, and measure version 7.3 if h5py is installed."""
    for relative_path in ("face_files/ORL.mat", "faces/YaleB_32x32.mat"):
        path = get_data_directory() / relative_path
        yield measure_loader(
            path.name, load_faces, path, peer_loader=scipy.io.loadmat, peer_name="loadmat"
        )
    if find_spec("h5py"):
        path = get_data_directory() / "face_files/ORL_32x32.mat"
        yield measure_loader("ORL_32x32.mat (v7.3)", load_faces, path)


def benchmark_point_files(input_directory):
    """Compare `load_points` with pandas on CSV and Excel files."""
    measure_point_loader = partial(measure_loader, peer_name="pandas", repeats=3)
    for point_count in POINT_COUNTS:
        name = f"{point_count:,} points"
        path = input_directory / f"{point_count}.csv"
        yield measure_point_loader(f"{name}, CSV", load_points, path, peer_loader=pd.read_csv)
        if point_count <= MAX_EXCEL_POINT_COUNT:
            path = path.with_suffix(".xlsx")
            yield measure_point_loader(
                f"{name}, Excel", load_points, path, peer_loader=pd.read_excel
            )


def benchmark_uploads(input_directory):
    """Measure the response times of the upload controls in a browser."""
    with run_server() as server, sync_playwright() as playwright:
        page = launch_browser(playwright).new_page(locale="en-GB")
        page.set_default_timeout(PAGE_TIMEOUT_MILLISECONDS)
        page.goto(f"{server.url}/Faces")
        yield from benchmark_face_uploads(page, input_directory)
        page.goto(f"{server.url}/Linear")
        yield from benchmark_point_uploads(page, input_directory)


def benchmark_face_uploads(page, input_directory):
    """Measure the upload dialog of the face recognition page."""
    FacesPage(page).wait_for_jobs()
    open_dialog = page.get_by_role("button", name="Upload faces").click
    yield measure_response(page, "open the upload dialog", open_dialog, "Or a directory")
    orl_path = get_data_directory() / "faces/orl.zip"
    yield measure_upload(page, "ORL as a zip", "upload.files", orl_path, "400 images")
    rotate_faces = page.get_by_text("90°", exact=True).click
    yield measure_response(page, "rotate the faces", rotate_faces, "of 112×92")
    large_path = input_directory / "large_pgm.zip"
    yield measure_upload(page, "4,000 faces as a zip", "upload.files", large_path, "4000 images")
    pgm_directory = input_directory / "pgm"
    yield measure_upload(
        page, "ORL as a directory", "upload.directory", pgm_directory, "400 images"
    )


def benchmark_point_uploads(page, input_directory):
    """Measure the point upload of the linear page."""
    page.get_by_role("button", name="Import").click()
    duda_path = get_data_directory() / "points/duda_ch5.csv"
    yield measure_upload(page, "40 points", "points.upload", duda_path, "40 points in")
    csv_path = input_directory / "1000.csv"
    yield measure_upload(page, "1,000 points", "points.upload", csv_path, "1,000 points in")


def measure_upload(page, name, uploader_key, path, expected_text):
    """Measure the time from selecting `path` in an uploader until `expected_text` is shown."""
    file_input = Uploader(page, uploader_key).input
    return measure_response(page, name, partial(file_input.set_input_files, path), expected_text)


def measure_response(page, name, action, expected_text):
    """Measure the wall-clock time from calling `action` until `expected_text` is shown."""
    wait_for_script_idle(page)
    start_time = time.perf_counter()
    action()
    page.wait_for_function("text => document.body.innerText.includes(text)", arg=expected_text)
    return BenchmarkResult(f"Page: {name}", time.perf_counter() - start_time)


if __name__ == "__main__":
    print_results(run_benchmarks())
