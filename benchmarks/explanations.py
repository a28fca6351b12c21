"""The explanation views, in the library and on the page, on ORL and on ten times its size."""

import io
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.evaluation import replicate_people
from benchmarks.evaluation_page import HAS_TEXT_SCRIPT
from benchmarks.measure import (
    BenchmarkResult,
    get_data_directory,
    measure_peak_megabytes,
    measure_seconds,
    print_results,
)
from prlib.datasets import load_faces
from prlib.evaluation import CATALOGUE, FaceExperiment
from prlib.evaluation.analysis import PROJECTION_METHODS, FittedRecogniser, SubspaceAnalysis
from prlib.recognition import Fisherfaces
from prlib.report.faces.evidence_figures import build_evidence_figures
from prlib.report.faces.subspace_figures import PEOPLE_PER_DATASET_FIGURE, SubspaceFigureBuilder
from prlib.vision.alignment import align_to_gallery
from tests.browser.harness import launch_browser, run_server, wait_for_script_idle
from tests.browser.pages.explanation_views import ExplanationViews
from tests.browser.pages.uploader import Uploader, make_file_payload

PAGE_TIMEOUT_MILLISECONDS = 120_000
UPLOAD_SCALE = 4
UPLOAD_PADDING_PIXELS = 300


def run_benchmarks():
    """Yield the results of the suite."""
    orl = load_faces(get_data_directory() / "faces/orl.zip")
    upload_image = create_upload_image(orl.images[9])
    for dataset_name, faces in {"ORL": orl, "10× ORL": replicate_people(orl)}.items():
        yield from benchmark_library(dataset_name, faces, upload_image)
        yield from benchmark_page(dataset_name, faces, upload_image)


def create_upload_image(face_image):
    """Enlarge and pad a cropped face, so that it has to be detected and aligned."""
    enlarged = np.kron(face_image, np.ones((UPLOAD_SCALE, UPLOAD_SCALE), np.uint8))
    return np.pad(enlarged, UPLOAD_PADDING_PIXELS, mode="edge")


def benchmark_library(dataset_name, faces, upload_image):
    """Measure the CPU time and memory of each figure. `benchmarks.recognition` times the fits."""
    for case_name, function in iter_library_cases(faces, upload_image):
        yield BenchmarkResult(
            f"{case_name}, {dataset_name}",
            measure_seconds(function, repeats=3, clock=time.process_time),
            peak_megabytes=measure_peak_megabytes(function),
        )


def iter_library_cases(faces, upload_image):
    """Yield (name, function) for each figure, and for the alignment of `upload_image`."""
    analysis = SubspaceAnalysis.from_experiment(FaceExperiment.default(faces), faces)
    builder = SubspaceFigureBuilder(analysis, "en")
    image_index = analysis.split.test_indices[0]
    people = analysis.people[:PEOPLE_PER_DATASET_FIGURE]

    def build_projections():
        return [builder.build_projection(method, people) for method in PROJECTION_METHODS]

    def build_evidence(model):
        return build_evidence_figures(model.explain(faces.images[image_index]), "en")

    yield "Data set", partial(builder.build_dataset, people)
    yield "Eigenfaces", lambda: (builder.build_eigenfaces(), builder.build_spectrum())
    yield "Reconstruction", partial(builder.build_reconstruction, image_index, component_count=20)
    yield "Fisherfaces", partial(builder.build_fisherfaces, analysis.fit_lda(Fisherfaces()))
    yield "2-D projections", build_projections
    for method, spec in CATALOGUE.items():
        model = FittedRecogniser(spec.recogniser_class(), faces, analysis.split)
        yield f"Evidence of {method}", partial(build_evidence, model)
    gallery = faces.images[analysis.split.train_indices]
    yield "Upload alignment", partial(align_to_gallery, upload_image, gallery)


def benchmark_page(dataset_name, faces, upload_image):
    """Measure the time from each action to its figure. A view's first use includes its fits."""
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        faces_path = Path(directory, "faces.npz")
        np.savez(faces_path, images=faces.images, labels=faces.labels)
        with run_server(env={"PRLIB_FACES": str(faces_path)}) as server:
            page = launch_browser(playwright).new_page(locale="en-GB")
            page.set_default_timeout(PAGE_TIMEOUT_MILLISECONDS)
            page.goto(f"{server.url}/Faces")
            wait_for_script_idle(page)
            views = ExplanationViews(page)
            views.set_number("Repeats", 1)
            views.wait_for_jobs()
            for case_name, action, expected_text in iter_page_actions(views, upload_image):
                start_time = time.perf_counter()
                action()
                page.wait_for_function(HAS_TEXT_SCRIPT, arg=expected_text)
                seconds = time.perf_counter() - start_time
                yield BenchmarkResult(f"Page: {case_name}, {dataset_name}", seconds)
                views.wait_for_jobs()


def iter_page_actions(views, upload_image):
    """Yield (name, action, text that appears with the result).

    The actions do not wait for the script run, which would be included in the measured time.
    """
    page = views.page

    def create_click_action(element, caption):
        return element.get_by_text(caption, exact=True).first.click

    create_view_action = partial(create_click_action, views.get_control("faces.view"))
    create_tab_action = partial(create_click_action, views.get_control("recognition.subspace.view"))
    slider = views.get_control("recognition.component_count").get_by_role("slider")

    yield "eigenfaces", create_view_action("Subspace analysis"), "Explained variance (%)"
    yield "data set", create_tab_action("Data set"), "One row per person"
    yield "reconstruction", create_tab_action("Reconstruction"), "From 20 eigenfaces"
    yield "one more component", partial(slider.press, "ArrowRight"), "From 21 eigenfaces"
    yield "Fisherfaces", create_tab_action("Fisherfaces"), "Fisher ratio"
    yield "2-D projections", create_tab_action("2-D projections"), "Discriminant axis 1"
    yield "four predictions", create_view_action("Single prediction"), "Distance"
    yield "evidence of TPTSR", create_click_action(views.get_card("tptsr"), "TPTSR"), "Coefficient"
    select_bagging_lda = create_click_action(views.get_card("bagging_lda"), "Bagging-LDA")
    yield "evidence of Bagging-LDA", select_bagging_lda, "Weighted vote (%)"

    png_buffer = io.BytesIO()
    Image.fromarray(upload_image).save(png_buffer, "png")
    payload = make_file_payload("probe.png", png_buffer.getvalue())
    views.get_button("Upload image").click()
    uploader = Uploader(page, "recognition.upload")
    yield "uploaded image", partial(uploader.select_files, payload), "Uploaded image"


if __name__ == "__main__":
    print_results(run_benchmarks())
