"""Accuracy and speed of the recognisers, against scikit-learn and OpenCV contrib, on one thread.

`benchmarks.robust` covers RobustLDA, and `benchmarks.explanations` the explanation views.
"""

import statistics
import time
import warnings
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.decomposition import PCA, sparse_encode
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.evaluation import measure_single_call, replicate_people
from benchmarks.measure import (
    BenchmarkResult,
    get_data_directory,
    measure_peak_megabytes,
    measure_seconds,
    print_results,
)
from benchmarks.peers import run_opencv_recogniser
from prlib.datasets import load_faces
from prlib.errors import InputError
from prlib.evaluation import CATALOGUE, Splitter, Spoil
from prlib.recognition import (
    LBPH,
    SRC,
    TPTSR,
    BaggingLDA,
    DirectLDA,
    Eigenfaces,
    Fisherfaces,
    LinearSVM,
)
from tests.recognition.reference_implementations import compute_tptsr_residuals
from tests.support.synthetic_faces import flatten_images

DEFAULT_RECOGNISERS = [
    spec.recogniser_class() for method, spec in CATALOGUE.items() if method != "robust_lda"
]
UNREGULARISED_RECOGNISERS = [
    Fisherfaces(form="textbook"),
    Fisherfaces(form="pseudo_inverse"),
    DirectLDA(regularisation=0),
]
PCA_COMPONENT_COUNT = 80
SVD_SOLVERS = ("full", "randomized", "arpack")
PEER_REPEATS = 3
MAX_OBJECTIVE_RATIO = 1.001
"""A lasso solver is a valid peer only if its mean objective is within this factor of prlib's."""

measure_cpu_seconds = partial(measure_seconds, clock=time.process_time)
create_accuracy_result = partial(BenchmarkResult, unit="%", higher_is_better=True)


class SplitData(NamedTuple):
    """The images, shape (n, h, w), and the labels, shape (n,), of both subsets of one split."""

    train_images: np.ndarray
    train_labels: np.ndarray
    test_images: np.ndarray
    test_labels: np.ndarray


def run_benchmarks():
    """Yield the results of the suite."""
    orl = load_faces(get_data_directory() / "faces/orl.zip")
    (split,) = create_splits(orl, train_per_person=5, repeats=1)
    # scikit-learn warns about its own convergence, and about classes with one image.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        yield from benchmark_projection_speed(split)
        yield benchmark_tptsr_speed(split)
        yield from benchmark_baseline_speed(split)
        yield from benchmark_src_solver(split)
        yield from benchmark_time_and_memory("ORL", orl, measure_cpu_seconds)
        large_faces = replicate_people(orl)
        yield from benchmark_time_and_memory("10× ORL", large_faces, measure_single_call)
        for train_per_person in (1, 2, 3, 5):
            yield from benchmark_accuracy(orl, train_per_person)
        yield from benchmark_bagging_ablation(orl)


def benchmark_projection_speed(split):
    """Time Eigenfaces and Fisherfaces against OpenCV and scikit-learn's fastest SVD solver."""
    cases = [
        (Eigenfaces(PCA_COMPONENT_COUNT), create_pca_pipeline, "eigen", PCA_COMPONENT_COUNT),
        (Fisherfaces(), create_lda_pipeline, "fisher", 0),
    ]
    for recogniser, create_pipeline, opencv_kind, opencv_component_count in cases:
        # The approximate solvers count too, to give scikit-learn its best time.
        pipelines = [create_pipeline(PCA_COMPONENT_COUNT, solver) for solver in SVD_SOLVERS]
        sklearn_seconds = min(
            measure_cpu_seconds(partial(predict_with_sklearn, pipeline, split), PEER_REPEATS)
            for pipeline in pipelines
        )
        opencv_seconds = measure_opencv_seconds(opencv_kind, split, opencv_component_count)
        seconds = measure_cpu_seconds(partial(fit_and_predict, recogniser, split), repeats=9)
        create_result = partial(
            BenchmarkResult, f"{recogniser}: fit and predict", seconds, target_ratio=4
        )
        yield create_result(peer_value=sklearn_seconds, peer_name="scikit-learn")
        yield create_result(peer_value=opencv_seconds, peer_name="OpenCV")


def benchmark_tptsr_speed(split):
    """Time TPTSR against the reference implementation, which solves one probe at a time."""
    recogniser = TPTSR(n_neighbors=50)

    def run_reference():
        train_rows = flatten_images(split.train_images)
        test_rows = flatten_images(split.test_images)
        compute_tptsr_residuals(
            train_rows, split.train_labels, test_rows, recogniser.n_neighbors, recogniser.mu
        )

    return BenchmarkResult(
        "TPTSR(50): fit and predict",
        measure_cpu_seconds(partial(fit_and_predict, recogniser, split)),
        peer_value=measure_cpu_seconds(run_reference, repeats=1),
        peer_name="per-probe reference",
        target_ratio=2,
    )


def benchmark_baseline_speed(split):
    """Time LBPH, the linear SVM and Bagging-LDA, each against its nearest peer."""

    def measure(function, model):
        return measure_cpu_seconds(partial(function, model, split))

    cases = [
        (LBPH(), "OpenCV", measure_opencv_seconds("lbph", split), 2),
        (LinearSVM(), "scikit-learn", measure(predict_with_sklearn, SVC(kernel="linear")), 2),
        (BaggingLDA(), "Fisherfaces", measure(fit_and_predict, Fisherfaces()), 1 / 4),
    ]
    for recogniser, peer_name, peer_seconds, target_ratio in cases:
        yield BenchmarkResult(
            f"{recogniser}: fit and predict",
            measure(fit_and_predict, recogniser),
            peer_value=peer_seconds,
            peer_name=peer_name,
            target_ratio=target_ratio,
        )


def benchmark_src_solver(split, alpha=0.01):
    """Compare SRC's whole fit and predict with only the coding step of `sparse_encode`."""
    atoms = normalize(flatten_images(split.train_images))
    probes = normalize(flatten_images(split.test_images))

    def compute_objectives(coefficients):
        squared_errors = np.sum((probes - coefficients @ atoms) ** 2, axis=1)
        return 0.5 * squared_errors + alpha * np.abs(coefficients).sum(axis=1)

    model = SRC(alpha).fit(split.train_images, split.train_labels)
    coefficients = np.array([model.explain(image)[0].coefficients for image in split.test_images])
    objectives = compute_objectives(coefficients)

    relative_excesses = []
    peer_durations = []
    for algorithm in ("lasso_lars", "lasso_cd"):
        start_time = time.process_time()
        peer_coefficients = sparse_encode(probes, atoms, algorithm=algorithm, alpha=alpha)
        duration = time.process_time() - start_time
        peer_objectives = compute_objectives(peer_coefficients)
        relative_excesses.append(np.max(objectives / peer_objectives - 1))
        if peer_objectives.mean() <= MAX_OBJECTIVE_RATIO * objectives.mean():
            peer_durations.append(duration)

    yield BenchmarkResult(
        "SRC(): fit and predict",
        measure_cpu_seconds(partial(fit_and_predict, SRC(alpha), split)),
        peer_value=min(peer_durations),
        peer_name="sparse_encode",
        target_ratio=4,
    )
    yield BenchmarkResult(
        "SRC(): maximum excess over sparse_encode's objective", 100 * max(relative_excesses), "%"
    )


def benchmark_time_and_memory(dataset_name, faces, measure_duration):
    """Measure one fit and predict of each recogniser, timed by ``measure_duration(function)``."""
    (split,) = create_splits(faces, train_per_person=5, repeats=1)
    for recogniser in DEFAULT_RECOGNISERS:
        function = partial(fit_and_predict, recogniser, split)
        yield BenchmarkResult(
            f"{recogniser}: fit and predict, {dataset_name}",
            measure_duration(function),
            peak_megabytes=measure_peak_megabytes(function),
        )


def benchmark_accuracy(orl, train_per_person):
    """Measure each recogniser's mean accuracy, and that of its peer if it has one."""
    splits = create_splits(orl, train_per_person)
    component_count = min(PCA_COMPONENT_COUNT, len(splits[0].train_images))
    predict_with_pca = partial(predict_with_sklearn, create_pca_pipeline(component_count))
    predict_with_lda = partial(predict_with_sklearn, create_lda_pipeline(component_count=None))
    peers_by_repr = {
        "LBPH()": ("OpenCV", partial(predict_with_opencv, "lbph")),
        "LinearSVM()": ("scikit-learn", partial(predict_with_sklearn, SVC(kernel="linear"))),
        "Eigenfaces()": ("scikit-learn", predict_with_pca),
        "Fisherfaces()": ("scikit-learn, shrinkage 0.5", predict_with_lda),
        "Fisherfaces(form='textbook')": ("OpenCV", partial(predict_with_opencv, "fisher")),
    }
    for recogniser in DEFAULT_RECOGNISERS + UNREGULARISED_RECOGNISERS:
        try:
            percent = compute_accuracy_percent(partial(fit_and_predict, recogniser), splits)
        except InputError:  # LDA requires two images of a person.
            continue
        peer_name, peer_predict = peers_by_repr.get(repr(recogniser), ("", None))
        yield create_accuracy_result(
            f"{recogniser}: ORL, {train_per_person} per person",
            percent,
            peer_value=compute_accuracy_percent(peer_predict, splits) if peer_predict else None,
            peer_name=peer_name,
        )


def benchmark_bagging_ablation(orl):
    """Measure what the blocks and the bagging each contribute, at 5 training images per person."""
    corruptions = {
        "clean": Spoil(),
        "30% black": Spoil("black", 30),
        "30% texture": Spoil("texture", 30),
    }
    for recogniser in (BaggingLDA(grid=(1, 1), n_rounds=0), BaggingLDA(n_rounds=0), BaggingLDA()):
        accuracies = {name: [] for name in corruptions}
        for repeat, split in enumerate(create_splits(orl, train_per_person=5)):
            model = clone(recogniser).fit(split.train_images, split.train_labels)
            for name, corruption in corruptions.items():
                probes = corruption.apply(split.test_images, repeat=repeat)
                accuracies[name].append(model.score(probes, split.test_labels))
        for name, values in accuracies.items():
            yield create_accuracy_result(f"{recogniser}: ORL, {name}", 100 * np.mean(values))


def create_splits(faces, train_per_person, repeats=10):
    """Return a `SplitData` for each random split that `compare` draws with seed 0."""
    return [
        SplitData(
            faces.images[split.train_indices],
            faces.labels[split.train_indices],
            faces.images[split.test_indices],
            faces.labels[split.test_indices],
        )
        for split in Splitter("random", (train_per_person,), repeats).split(faces)
    ]


def create_pca_pipeline(component_count, svd_solver="full"):
    """Create scikit-learn's equivalent of Eigenfaces."""
    return make_pipeline(PCA(component_count, svd_solver=svd_solver), KNeighborsClassifier(1))


def create_lda_pipeline(component_count, svd_solver="full"):
    """Create scikit-learn's closest equivalent of regularised Fisherfaces."""
    return make_pipeline(
        PCA(component_count, svd_solver=svd_solver),
        LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.5),
        KNeighborsClassifier(1),
    )


def fit_and_predict(recogniser, split):
    """Fit a clone of `recogniser` on `split`, and return its predictions for the test images."""
    return clone(recogniser).fit(split.train_images, split.train_labels).predict(split.test_images)


def predict_with_sklearn(pipeline, split):
    """Fit and predict with `pipeline` on `float32` rows, for which scikit-learn is fastest."""
    model = clone(pipeline).fit(flatten_images(split.train_images, np.float32), split.train_labels)
    return model.predict(flatten_images(split.test_images, np.float32))


def predict_with_opencv(kind, split):
    """Fit and predict with the OpenCV recogniser `kind`: "eigen", "fisher" or "lbph"."""
    predictions, _ = run_opencv_recogniser(
        kind, split.train_images, split.train_labels, split.test_images
    )
    return predictions


def measure_opencv_seconds(kind, split, component_count=0, repeats=PEER_REPEATS):
    """Return the median CPU time of one fit and predict of the OpenCV recogniser `kind`."""
    durations = []
    for _ in range(repeats):
        _, seconds = run_opencv_recogniser(
            kind, split.train_images, split.train_labels, split.test_images, component_count
        )
        durations.append(seconds)
    return statistics.median(durations)


def compute_accuracy_percent(predict, splits):
    """Return the mean accuracy of ``predict(split)`` over `splits`."""
    return 100 * np.mean([predict(split) == split.test_labels for split in splits])


if __name__ == "__main__":
    print_results(run_benchmarks())
