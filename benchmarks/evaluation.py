"""Face experiments in the library and on the page, on ORL and Yale B.

``python -m benchmarks.evaluation --full`` evaluates the large face sets on ten splits, not two.
"""

import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager

import numpy as np
import psutil
from msgspec.structs import replace
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

from benchmarks.evaluation_page import benchmark_page
from benchmarks.measure import BenchmarkResult, get_data_directory, measure_seconds, print_results
from prlib.datasets import FaceSet, load_faces
from prlib.evaluation import FaceExperiment, Splitter, compare
from prlib.evaluation.job_queue import Evaluation, EvaluationQueue
from prlib.evaluation.plan_builders import CLASSIC_CURVES, COMPARISON, CURVES, create_plan
from prlib.evaluation.trial_cache import TrialCache
from prlib.experiments.faces import run_face_experiment
from prlib.jobs import JobGroup
from prlib.recognition import Eigenfaces
from prlib.report.export import create_report_zip
from prlib.report.faces import build_report

TARGET_COMPARISON_SECONDS = 3
COMMAND_IMPORTS = "import prlib.cli.compare_runner"
TRAINING_SIZES = (2, 3, 5)
COMPONENT_COUNTS = (10, 20, 40, 80)
ACCURACY_TOLERANCE = 0.002
CONCURRENT_JOB_COUNT = 30
JOB_POLL_SECONDS = 0.002
MEMORY_SAMPLE_SECONDS = 0.01


def run_benchmarks():
    """Yield the results of the suite."""
    orl_path = get_data_directory() / "faces/orl.zip"
    orl = load_faces(orl_path)
    yield benchmark_pca_sweep(orl)
    yield from benchmark_comparisons(orl)
    yield from benchmark_curves(orl)
    yield benchmark_report(orl)

    repeats = 10 if "--full" in sys.argv else 2
    yale_b = load_faces(get_data_directory() / "faces/YaleB_32x32.mat")
    large_faces = replicate_people(orl)
    yield benchmark_large_face_set("Yale B", yale_b, repeats)
    yield benchmark_large_face_set("10 × ORL", large_faces, repeats)
    yield benchmark_large_face_set("13,000 faces at 19×15", create_crowd(orl), repeats)
    yield benchmark_command(orl_path, orl)
    yield from benchmark_concurrent_jobs(orl, large_faces)
    yield from benchmark_page(orl_path, large_faces)


def benchmark_pca_sweep(faces):
    """Compare the CPU time of a sweep over the component count with scikit-learn's, on one core."""
    X = faces.images.reshape(len(faces.images), -1).astype(float)
    y = faces.labels

    def run_prlib_sweep():
        methods = {str(count): Eigenfaces(count) for count in COMPONENT_COUNTS}
        return compare(faces, methods, TRAINING_SIZES, n_jobs=1).table["accuracy"].mean()

    def run_scikit_learn_sweep():
        accuracies = []
        for split in Splitter(train_per_person=TRAINING_SIZES).split(faces):
            # As in prlib, one fit per split serves every component count.
            pca = PCA(max(COMPONENT_COUNTS), random_state=0)
            X_train = pca.fit_transform(X[split.train_indices])
            X_test = pca.transform(X[split.test_indices])
            for count in COMPONENT_COUNTS:
                model = KNeighborsClassifier(1).fit(X_train[:, :count], y[split.train_indices])
                accuracies.append(model.score(X_test[:, :count], y[split.test_indices]))
        return np.mean(accuracies)

    with threadpool_limits(1):
        assert abs(run_prlib_sweep() - run_scikit_learn_sweep()) < ACCURACY_TOLERANCE
        return BenchmarkResult(
            "PCA sweep on ORL: 3 sizes × 10 splits × 4 dimensions",
            measure_seconds(run_prlib_sweep, repeats=9, clock=time.process_time),
            peer_value=measure_seconds(run_scikit_learn_sweep, repeats=1, clock=time.process_time),
            peer_name="scikit-learn",
            target_ratio=30,
        )


def benchmark_comparisons(faces):
    """Time the default comparison, and its variants with tuning and with k-fold splits."""
    experiment = FaceExperiment.default(faces)
    yield BenchmarkResult(
        "Default comparison on ORL",
        measure_seconds(lambda: create_plan(COMPARISON, experiment, faces).run(), repeats=3),
        peer_value=TARGET_COMPARISON_SECONDS,
        peer_name="target",
        target_ratio=1,
    )
    for variant_name, changes in {"tuned": {"tune": True}, "5-fold": {"protocol": "kfold"}}.items():
        plan = create_plan(COMPARISON, replace(experiment, repeats=2, **changes), faces)
        name = f"Comparison on ORL, {variant_name}, {len(plan.splits)} splits"
        yield BenchmarkResult(name, measure_single_call(plan.run))


def benchmark_curves(faces):
    """Time every curve with two repeats."""
    experiment = replace(FaceExperiment.default(faces), repeats=2)
    for curve_name in CLASSIC_CURVES | CURVES:
        plan = create_plan(curve_name, experiment, faces)
        name = f"Curve {curve_name} on ORL, {len(plan.tasks)} fits"
        yield BenchmarkResult(name, measure_single_call(plan.run))


def benchmark_report(faces):
    """Time building and exporting the default report from completed results."""
    experiment = FaceExperiment.default(faces)
    results = run_face_experiment(experiment, faces)
    seconds = measure_single_call(
        lambda: create_report_zip(build_report(experiment, faces, results, "en"), experiment)
    )
    return BenchmarkResult("Default report on ORL, from results to zip", seconds)


def benchmark_large_face_set(set_name, faces, repeats):
    """Measure the time and the peak resident memory of the default comparison."""
    experiment = replace(FaceExperiment.default(faces), repeats=repeats)
    plan = create_plan(COMPARISON, experiment, faces)
    with sample_resident_megabytes() as samples:
        seconds = measure_single_call(plan.run)
    name = f"Default comparison on {set_name}, {repeats} splits"
    return BenchmarkResult(name, seconds, peak_megabytes=max(samples))


def benchmark_command(path, faces):
    """Compare the wall time of ``prlib compare`` with that of its imports and its computation."""

    def run_python(*arguments):
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

    experiment = FaceExperiment.default(faces)
    import_seconds = measure_seconds(lambda: run_python("-c", COMMAND_IMPORTS), repeats=3)
    fit_seconds = measure_seconds(lambda: run_face_experiment(experiment, faces), repeats=3)
    with tempfile.TemporaryDirectory() as directory:
        arguments = ("-m", "prlib", "compare", path, "--out", directory)
        command_seconds = measure_seconds(lambda: run_python(*arguments), repeats=3)
    return BenchmarkResult(
        "prlib compare on ORL",
        command_seconds,
        peer_value=import_seconds + fit_seconds,
        peer_name="imports + computation",
        target_ratio=0.5,
    )


def benchmark_concurrent_jobs(faces, large_faces):
    """Measure the latency of background jobs while a job on `large_faces` is running."""
    experiment = FaceExperiment.default(faces)
    small_experiment = replace(experiment, methods=("eigenfaces", "fisherfaces"))

    def run_small_job():
        start_job(small_experiment, faces).wait()

    idle_seconds = measure_seconds(run_small_job, repeats=3)
    large_job = start_job(FaceExperiment.default(large_faces), large_faces)
    yield BenchmarkResult(
        "Small comparison during a large one",
        measure_seconds(run_small_job, repeats=3),
        peer_value=idle_seconds,
        peer_name="idle",
    )

    # The seeds differ by more than the number of repeats, so that no two jobs share a split.
    jobs = [
        start_job(replace(experiment, seed=100 * index), faces)
        for index in range(CONCURRENT_JOB_COUNT)
    ]
    seconds = measure_single_call(lambda: wait_for_first_results(jobs))
    yield BenchmarkResult(f"First result of {len(jobs)} comparisons during a large one", seconds)
    for job in [large_job, *jobs]:
        job.cancel()


def start_job(experiment, faces):
    """Start the comparison of `experiment` as a new user, with an empty cache."""
    plan = create_plan(COMPARISON, experiment, faces)
    evaluation = Evaluation(plan, TrialCache(max_megabytes=20))
    return EvaluationQueue(JobGroup()).start_job(COMPARISON, None, [evaluation])


def wait_for_first_results(jobs):
    """Block until each of `jobs` has completed a fit or has ended."""
    while not all(job.progress.fraction > 0 or job.wait(JOB_POLL_SECONDS) for job in jobs):
        pass


def replicate_people(faces, copy_count=10):
    """Return `copy_count` times as many people. Each copy is shifted by a few more pixels."""
    images = []
    labels = []
    for index in range(copy_count):
        images.append(np.roll(faces.images, (3 * index, 2 * index), axis=(1, 2)))
        labels.append(np.char.add(faces.labels.astype(str), f"-{index}"))
    return FaceSet(np.concatenate(images), np.concatenate(labels))


def create_crowd(faces, person_count=1_000, image_count=13):
    """Return 19×15 images of synthetic people, each a blend of two people of `faces`."""
    rng = np.random.default_rng(0)
    images_by_person = faces.resize_images(19, 15).images.reshape(faces.person_count, -1, 19, 15)
    people = rng.integers(faces.person_count, size=(2, person_count, 1))
    photos = rng.integers(images_by_person.shape[1], size=(2, person_count, image_count))
    identities = rng.normal(scale=5, size=(person_count, 1, 19, 15))
    images = (images_by_person[people, photos].mean(axis=0) + identities).clip(0, 255)
    labels = np.arange(person_count).repeat(image_count)
    return FaceSet(images.reshape(-1, 19, 15).astype(np.uint8), labels)


def measure_single_call(function):
    """Return the wall time of one call in seconds, without a warm-up."""
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


@contextmanager
def sample_resident_megabytes():
    """Yield a growing list of RSS samples, which unlike tracemalloc include LAPACK's workspace."""
    samples = []
    stop_event = threading.Event()
    process = psutil.Process()

    def record_samples():
        while not stop_event.wait(MEMORY_SAMPLE_SECONDS):
            samples.append(process.memory_info().rss / 1e6)

    threading.Thread(target=record_samples).start()
    try:
        yield samples
    finally:
        stop_event.set()


if __name__ == "__main__":
    print_results(run_benchmarks())
