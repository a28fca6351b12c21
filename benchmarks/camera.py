"""The camera lab beyond detection: effects, video files, the page and the live stream.

``python -m benchmarks.camera page`` and ``... stream`` run only that part. ``... soak`` measures
the server's memory instead, for about half an hour.
"""

import argparse
import time
from functools import partial
from itertools import islice

import cv2
import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.camera_stream import benchmark_server_memory, benchmark_transports
from benchmarks.measure import (
    BenchmarkResult,
    get_data_directory,
    measure_peak_megabytes,
    measure_seconds,
    print_results,
)
from prlib.imaging import encode_jpeg
from prlib.report.camera import rerun
from prlib.report.export import create_report_zip
from prlib.vision import CameraExperiment, DetectorSettings, FaceDetector, Gallery
from prlib.vision.effects import EFFECTS
from prlib.vision.live import LiveStream
from prlib.vision.sample import sample_photo
from prlib.vision.scene import Look, Scene
from prlib.vision.video import annotate_video
from tests.browser.harness import download_report, launch_browser, run_server
from tests.browser.pages.camera import CameraPage
from tests.support.real_media import iter_david_frames
from tests.support.video_builders import encode_video

BASELINE_SETTINGS = DetectorSettings(plain=True)
BASELINE_FRAME_STRIDE = 10
"""The baseline is slow and stateless, so it is timed on a sample of the live frames."""
SHORT_VIDEO_FRAME_COUNT = 25
LONG_VIDEO_FRAME_COUNT = 250
VIDEO_FRAME_COUNTS = (SHORT_VIDEO_FRAME_COUNT, LONG_VIDEO_FRAME_COUNT)
FRAME_INTERVAL_SECONDS = 1 / 30
PAGE_TIMEOUT_MILLISECONDS = 120_000
MEDIA_URL_EXPRESSION = (
    "document.querySelector('.st-key-still_view :is(img:not([alt^=Detecting]), video)')?.src"
)

measure_cpu_seconds = partial(measure_seconds, clock=time.process_time)
create_baseline_result = partial(BenchmarkResult, peer_name="baseline", target_ratio=2)


def run_benchmarks():
    """Yield the results of the library, the page and the live stream."""
    frames = load_frames()
    gallery = create_gallery(frames)
    images = create_two_face_images()
    yield from benchmark_effects(images)
    yield benchmark_live_frame(frames, gallery)
    yield from benchmark_video_annotation(frames, gallery)
    yield benchmark_report_export()
    yield from benchmark_page(images, frames)
    yield from benchmark_transports(frames, gallery)


def run_page_benchmarks():
    """Yield the page's response times."""
    yield from benchmark_page(create_two_face_images(), load_frames())


def run_stream_benchmarks():
    """Yield the live stream's frame rates and latencies."""
    frames = load_frames()
    yield from benchmark_transports(frames, create_gallery(frames))


def run_soak_test():
    """Yield the server's memory use during long and repeated streams."""
    frames = load_frames()
    yield from benchmark_server_memory(frames, create_gallery(frames))


def load_frames():
    """Return the first ten annotated seconds of the David sequence, at 640×480."""
    samples = islice(iter_david_frames(get_data_directory()), LONG_VIDEO_FRAME_COUNT)
    return [frame for frame, _ in samples]


def create_gallery(frames):
    """Return a gallery with five samples of the person in `frames`, under a Chinese name."""
    gallery = Gallery()
    gallery.enrol("大卫", frames[:100:20])
    return gallery


def create_two_face_images():
    """Return the sample's face beside its mirror image at two resolutions, by size label."""
    sample = sample_photo()
    image = np.hstack([sample[:, 60:380], sample[:, 380:60:-1]])
    scale = np.sqrt(10)
    return {"0.25 MP": image, "2.5 MP": cv2.resize(image, None, fx=scale, fy=scale)}


def benchmark_effects(images):
    """Yield the CPU time and peak memory of each effect on each of `images`."""
    for size_label, image in images.items():
        scene = Scene(FaceDetector().detect(image), names=("张三", None))
        for effect in EFFECTS:
            draw_scene = partial(scene.draw, image, Look(effect))
            yield BenchmarkResult(
                f"camera: draw {effect} on two labelled faces, {size_label}",
                measure_cpu_seconds(draw_scene, repeats=20),
                peak_megabytes=measure_peak_megabytes(draw_scene),
            )


def benchmark_live_frame(frames, gallery):
    """Return the CPU time per live frame with the tracker, against the Viola-Jones baseline."""
    tracker_seconds = measure_seconds_per_frame(frames, DetectorSettings(), gallery)
    baseline_frames = frames[::BASELINE_FRAME_STRIDE]
    return create_baseline_result(
        "camera: live frame with identification and glasses",
        tracker_seconds,
        peer_value=measure_seconds_per_frame(baseline_frames, BASELINE_SETTINGS, gallery),
    )


def measure_seconds_per_frame(frames, settings, gallery):
    """Return the mean CPU time that a `LiveStream` takes for each of `frames`."""
    stream = LiveStream()
    stream.settings = settings
    stream.look = Look("glasses")
    stream.gallery = gallery
    start_time = time.process_time()
    for frame in frames:
        stream.process(frame)
        time.sleep(FRAME_INTERVAL_SECONDS)  # The tracker schedules its scans by wall-clock time.
    return (time.process_time() - start_time) / len(frames)


def benchmark_video_annotation(frames, gallery):
    """Yield the CPU time per frame of `annotate_video`, against the Viola-Jones baseline."""
    short_video = encode_video(frames[:SHORT_VIDEO_FRAME_COUNT])
    run_baseline = partial(annotate_video, short_video, BASELINE_SETTINGS)
    baseline_seconds = measure_cpu_seconds(run_baseline, repeats=1) / SHORT_VIDEO_FRAME_COUNT
    for frame_count in VIDEO_FRAME_COUNTS:
        video = encode_video(frames[:frame_count])
        run_tracker = partial(annotate_video, video, look=Look("blur"), gallery=gallery)
        yield create_baseline_result(
            f"camera: annotate a video of {frame_count} frames, per frame",
            measure_cpu_seconds(run_tracker, repeats=1) / frame_count,
            peer_value=baseline_seconds,
            peak_megabytes=measure_peak_megabytes(run_tracker),
        )


def benchmark_report_export():
    """Return the time to build and export the report on the sample image."""
    experiment = CameraExperiment()

    def export_report():
        create_report_zip(rerun(experiment, None, "en"), experiment)

    seconds = measure_seconds(export_report, repeats=1)
    return BenchmarkResult("camera: build and export the report", seconds)


def benchmark_page(images, frames):
    """Yield the response time of each action on still images and video files, in Chromium."""
    with run_server() as server, sync_playwright() as playwright:
        page = launch_browser(playwright).new_page(locale="en-GB")
        page.set_default_timeout(PAGE_TIMEOUT_MILLISECONDS)
        page.goto(f"{server.url}/Camera")
        camera = CameraPage(page)
        measure_action = partial(measure_redraw, page)

        for size_label, image in images.items():
            jpeg = encode_jpeg(image)
            yield measure_action(f"upload, {size_label}", camera.upload_file, "image.jpg", jpeg)
            # "none" is selected initially, so it must come last to change the image.
            for effect in reversed(EFFECTS):
                name = f"{effect}, {size_label}"
                yield measure_action(name, camera.select_effect, effect.title())
        yield measure_action("enable the baseline", camera.click_toggle, "baseline")
        yield measure_action("disable the baseline", camera.click_toggle, "baseline")
        yield measure_action("first enrolment", camera.enrol_person, "张三")

        snapshot_seconds = measure_seconds(camera.download_snapshot, repeats=1)
        yield BenchmarkResult("camera page: snapshot", snapshot_seconds)
        report_seconds = measure_seconds(partial(download_report, page), repeats=1)
        yield BenchmarkResult("camera page: report", report_seconds)

        for frame_count in VIDEO_FRAME_COUNTS:
            video = encode_video(frames[:frame_count])
            length = f"{frame_count} frames"
            yield measure_action(f"upload {length}", camera.upload_file, "video.mp4", video)
            yield measure_action(f"annotate {length}", camera.click_button, "Annotate the video")


def measure_redraw(page, name, action, *arguments):
    """Return the time from ``action(*arguments)`` until `page` shows its annotated result."""
    CameraPage(page).wait_for_results()
    previous_url = page.evaluate(MEDIA_URL_EXPRESSION)
    start_time = time.perf_counter()
    action(*arguments)
    page.wait_for_function(
        f"(previousUrl) => ({MEDIA_URL_EXPRESSION} ?? previousUrl) !== previousUrl",
        arg=previous_url,
    )
    return BenchmarkResult(f"camera page: {name}", time.perf_counter() - start_time)


if __name__ == "__main__":
    parts = {"page": run_page_benchmarks, "stream": run_stream_benchmarks, "soak": run_soak_test}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    print_results(parts.get(parser.parse_args().part, run_benchmarks)())
