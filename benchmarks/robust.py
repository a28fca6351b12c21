"""RobustLDA and the gallery, against PCANet and OpenCV contrib, in CPU time on one thread.

The pages that use them are measured in the suites of their labs.
"""

from functools import partial

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import (
    BenchmarkResult,
    get_data_directory,
    measure_peak_megabytes,
    print_results,
)
from benchmarks.peers import run_opencv_recogniser, run_opencv_recogniser_with_distances
from benchmarks.recognition import (
    compute_accuracy_percent,
    create_accuracy_result,
    create_splits,
    fit_and_predict,
    measure_cpu_seconds,
)
from prlib.datasets import FaceSet, load_faces
from prlib.evaluation import Spoil
from prlib.recognition import PCANet, RobustLDA
from prlib.vision import Gallery
from prlib.vision.gallery.face_chips import extract_chips
from prlib.vision.gallery.serialization import MAX_CHIPS_PER_PERSON, MAX_PEOPLE
from tests.support.camera_simulation import CAMERA_SIMULATIONS, DetectedFaceSet, evaluate_open_set

DATASETS = {
    "ORL": ("faces/orl.zip", (1, 2, 3, 5), 10),
    "LFW": ("faces/lfw_79x10.npz", (2, 5), 3),
    "Yale B": ("faces/YaleB_32x32.mat", (3,), 10),
}
"""The path, the training sizes and the number of splits of each set."""
ORL_INDICES_BY_PERSON = np.arange(400).reshape(40, 10)
MIN_ENROLMENTS_FOR_WORST_CASE = 5
LBPH_FALSE_ACCEPT_RATE = 0.02
LBPH_TIMING_PROBE_COUNT = 300


def run_benchmarks():
    """Yield the results of the suite."""
    cv2.setNumThreads(1)
    orl = load_faces(get_data_directory() / "faces/orl.zip")
    with threadpool_limits(1):
        yield from benchmark_against_pcanet()
        detected_faces = DetectedFaceSet.from_images(orl.images, orl.labels)
        yield from benchmark_gallery_accuracy(detected_faces)
        yield from benchmark_gallery_speed(detected_faces)


def benchmark_against_pcanet():
    """Measure RobustLDA's error rate and time against those of PCANet."""
    for dataset_name, (path, training_sizes, repeats) in DATASETS.items():
        faces = load_faces(get_data_directory() / path)
        for train_per_person in training_sizes:
            case_name = f"{dataset_name}, {train_per_person} per person"
            splits = create_splits(faces, train_per_person, repeats)
            yield compare_error_rates(case_name, splits)
            yield compare_times(case_name, splits[0])
            held_out_splits = create_splits(select_held_out_people(faces), train_per_person)
            yield compare_error_rates(f"{case_name}, held-out people", held_out_splits)

    orl = load_faces(get_data_directory() / DATASETS["ORL"][0])
    for kind in ("black", "texture", "noise"):
        corruption = Spoil(kind, 30)
        splits = [
            split._replace(test_images=corruption.apply(split.test_images, repeat=repeat))
            for repeat, split in enumerate(create_splits(orl, train_per_person=5))
        ]
        yield compare_error_rates(f"ORL, 5 per person, 30% {kind}", splits)


def select_held_out_people(faces):
    """Return every second person, from the second. RobustLDA's constants come from the others."""
    people = list(dict.fromkeys(faces.labels.tolist()))
    is_held_out = np.isin(faces.labels, people[1::2])
    return FaceSet(faces.images[is_held_out], faces.labels[is_held_out])


def compare_error_rates(case_name, splits):
    """Return the error rates of RobustLDA and PCANet on `splits`."""
    error_rate, peer_error_rate = (
        100 - compute_accuracy_percent(partial(fit_and_predict, recogniser), splits)
        for recogniser in (RobustLDA(), PCANet())
    )
    return BenchmarkResult(
        f"RobustLDA: error rate, {case_name}",
        error_rate,
        unit="%",
        peer_value=peer_error_rate,
        peer_name="PCANet",
        target_ratio=2,
    )


def compare_times(case_name, split):
    """Time one fit and predict of RobustLDA and of PCANet."""
    function = partial(fit_and_predict, RobustLDA(), split)
    return BenchmarkResult(
        f"RobustLDA: fit and predict, {case_name}",
        measure_cpu_seconds(function, repeats=3),
        peer_value=measure_cpu_seconds(partial(fit_and_predict, PCANet(), split), repeats=3),
        peer_name="PCANet",
        target_ratio=2,
        peak_megabytes=measure_peak_megabytes(function),
    )


def benchmark_gallery_accuracy(faces):
    """Measure open-set identification on ORL. Everyone who is not enrolled is an impostor."""
    fixed_enrolment = ORL_INDICES_BY_PERSON[:10, :5].ravel()
    yield from benchmark_open_set("people 1–10, images 1–5", faces, faces, [fixed_enrolment])
    yield benchmark_lbph_open_set(faces, draw_enrolments(10, 5, enrolment_count=10))

    random_cases = [(10, 5, 10), (10, 1, 3), (1, 5, 4), (1, 1, 4)]
    for person_count, images_per_person, enrolment_count in random_cases:
        enrolments = draw_enrolments(person_count, images_per_person, enrolment_count)
        case_name = f"{person_count} × {images_per_person} at random"
        yield from benchmark_open_set(case_name, faces, faces, enrolments)

    enrolments = draw_enrolments(10, 5, enrolment_count=2)
    for camera_name, simulate_camera in CAMERA_SIMULATIONS.items():
        degraded = DetectedFaceSet.from_images(simulate_camera(np.stack(faces.images)), faces.names)
        yield from benchmark_open_set(f"10 × 5, {camera_name} probes", faces, degraded, enrolments)
        yield from benchmark_open_set(f"10 × 5, all {camera_name}", degraded, degraded, enrolments)


def draw_enrolments(person_count, images_per_person, enrolment_count):
    """Return `enrolment_count` arrays with the indices of random ORL images of random people."""
    rng = np.random.default_rng(0)
    enrolments = []
    for _ in range(enrolment_count):
        people = rng.choice(ORL_INDICES_BY_PERSON, person_count, replace=False)
        selections = [rng.choice(indices, images_per_person, replace=False) for indices in people]
        enrolments.append(np.concatenate(selections))
    return enrolments


def benchmark_open_set(case_name, gallery_set, probe_set, enrolments):
    """Yield the identification and false accept rates of `evaluate_open_set` over `enrolments`."""
    rates = [evaluate_open_set(gallery_set, probe_set, indices) for indices in enrolments]
    identification_rates, false_accept_rates = np.transpose(rates)
    prefix = f"Gallery: {case_name}"
    yield create_accuracy_result(f"{prefix}, identification rate", identification_rates.mean())
    yield BenchmarkResult(f"{prefix}, false accept rate", false_accept_rates.mean(), "%")
    if len(enrolments) >= MIN_ENROLMENTS_FOR_WORST_CASE:
        yield create_accuracy_result("  minimum identification rate", identification_rates.min())
        yield BenchmarkResult("  maximum false accept rate", false_accept_rates.max(), "%")


def benchmark_lbph_open_set(faces, enrolments):
    """Measure LBPH on whole images, with a threshold fitted to each enrolment's own impostors."""
    images = np.stack(faces.images)
    labels = np.array(faces.names)
    identification_rates = []
    for enrolled_indices in enrolments:
        probe_indices = np.setdiff1d(range(len(labels)), enrolled_indices)
        predictions, distances, _ = run_opencv_recogniser_with_distances(
            "lbph", images[enrolled_indices], labels[enrolled_indices], images[probe_indices]
        )
        is_genuine = np.isin(labels[probe_indices], labels[enrolled_indices])
        threshold = np.quantile(distances[~is_genuine], LBPH_FALSE_ACCEPT_RATE)
        is_identified = (predictions == labels[probe_indices]) & (distances < threshold)
        identification_rates.append(100 * is_identified[is_genuine].mean())
    return create_accuracy_result(
        f"OpenCV LBPH: 10 × 5 at random, identification rate at {LBPH_FALSE_ACCEPT_RATE:.0%} FAR",
        np.mean(identification_rates),
    )


def benchmark_gallery_speed(faces):
    """Time enrolment, and then a typical and a full gallery."""
    seconds = measure_cpu_seconds(lambda: Gallery().enrol("person", faces.images[:5]))
    yield BenchmarkResult("Gallery: enrol 5 images", seconds)

    chips = np.concatenate(list(map(extract_chips, faces.images, faces.faces, strict=True)))
    frame = cv2.resize(faces.images[5], (640, 480))
    yield from benchmark_gallery_size(chips, frame, person_count=10, chips_per_person=5)
    yield from benchmark_gallery_size(chips, frame, MAX_PEOPLE, MAX_CHIPS_PER_PERSON)


def benchmark_gallery_size(chips, frame, person_count, chips_per_person):
    """Time matching, saving and loading. LBPH receives the same chips, already extracted."""
    chips_by_person = np.resize(chips, (person_count, chips_per_person, *chips.shape[1:]))
    gallery = Gallery()
    for person_index, person_chips in enumerate(chips_by_person):
        gallery.add_chips(str(person_index), person_chips)
    size_label = f"{person_count} × {chips_per_person}"

    face_boxes = [[170, 120, 300, 300]]
    yield BenchmarkResult(
        f"Gallery: match one face, {size_label}",
        measure_cpu_seconds(partial(gallery.match, frame, face_boxes), repeats=25),
        peer_value=measure_lbph_probe_seconds(chips_by_person, chips[:LBPH_TIMING_PROBE_COUNT]),
        peer_name="OpenCV LBPH",
    )
    yield BenchmarkResult(
        f"Gallery: save, {size_label}", measure_cpu_seconds(gallery.to_bytes, repeats=1)
    )
    load_gallery = partial(Gallery.from_bytes, gallery.to_bytes())
    yield BenchmarkResult(
        f"Gallery: load, {size_label}",
        measure_cpu_seconds(load_gallery, repeats=1),
        peak_megabytes=measure_peak_megabytes(load_gallery),
    )


def measure_lbph_probe_seconds(chips_by_person, probes):
    """Return LBPH's CPU time per probe, without the time of fitting."""
    person_count, chips_per_person = chips_by_person.shape[:2]
    train_images = np.concatenate(chips_by_person)
    train_labels = np.repeat(range(person_count), chips_per_person)
    _, fit_seconds = run_opencv_recogniser("lbph", train_images, train_labels, probes[:0])
    _, total_seconds = run_opencv_recogniser("lbph", train_images, train_labels, probes)
    return (total_seconds - fit_seconds) / len(probes)


if __name__ == "__main__":
    print_results(run_benchmarks())
