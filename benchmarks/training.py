"""Boosting against scikit-learn, and a cascade trained on CBCL, as OpenCV runs it on CMU+MIT.

The defaults of training were chosen on the photos of ``cmu_mit`` with even indices. Those, with
their faces erased, are the backgrounds here, and accuracy is measured on the odd ones.
"""

import time

import cv2
import numpy as np
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.measure import (
    BenchmarkResult,
    get_data_directory,
    measure_peak_megabytes,
    print_results,
)
from prlib.vision import HaarAdaBoost, load_patches, train_cascade
from tests.support.cascades import create_opencv_classifier, erase_boxes
from tests.support.detection_metrics import count_matches
from tests.support.real_media import load_cmu_mit

ROUND_COUNT = 200
FEATURE_COUNT = 5000
ADABOOST_ROUND_COUNT = 2
"""scikit-learn's rounds take equally long, so a few determine the time per round."""
HELD_OUT_BLOCK_LENGTH = 100
LIMIT = {"peer_name": "limit", "target_ratio": 1}


def run_benchmarks():
    """Yield the speed and accuracy of boosting and of cascade training."""
    patches = load_patches(get_data_directory() / "patches" / "cbcl_train.zip")
    yield from benchmark_cascade(patches.positives, load_cmu_mit(get_data_directory()))
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        yield from benchmark_boosting(patches)


def time_fit(model, X, y):
    """Return the CPU seconds that fitting takes."""
    start = time.process_time()
    model.fit(X, y)
    return time.process_time() - start


def benchmark_boosting(patches):
    """Compare on the same features. Only prlib's time includes the computation of their values."""
    X = np.concatenate([patches.positives, patches.negatives])
    y = np.arange(len(X)) < len(patches.positives)
    # Adjacent files are near duplicates, so every fourth block of files is held out.
    is_held_out = np.arange(len(X)) // HELD_OUT_BLOCK_LENGTH % 4 == 3
    train_y, test_y = y[~is_held_out], y[is_held_out]
    HaarAdaBoost(1, 10).fit(X, y)  # Compiles the kernels.
    model = HaarAdaBoost(ROUND_COUNT, FEATURE_COUNT, random_state=0)
    seconds = time_fit(model, X[~is_held_out], train_y)
    values = np.ascontiguousarray(model.compute_feature_values(X[~is_held_out]))

    adaboost = AdaBoostClassifier(n_estimators=ADABOOST_ROUND_COUNT)
    yield BenchmarkResult(
        "HaarAdaBoost on CBCL, 5,000 features: CPU time per round",
        seconds / len(model.stumps_),
        peer_value=time_fit(adaboost, values, train_y) / ADABOOST_ROUND_COUNT,
        peer_name="AdaBoostClassifier",
        target_ratio=100,
    )
    peer = HistGradientBoostingClassifier(max_depth=1, max_iter=ROUND_COUNT, early_stopping=False)
    yield BenchmarkResult(
        "HaarAdaBoost on CBCL: CPU time of 200 rounds",
        seconds,
        peer_value=time_fit(peer, values, train_y),
        peer_name="HistGradientBoostingClassifier",
        target_ratio=2,
    )
    peer_scores = peer.decision_function(model.compute_feature_values(X[is_held_out]))
    yield BenchmarkResult(
        "HaarAdaBoost on CBCL: held-out area under the ROC",
        100 * roc_auc_score(test_y, model.decision_function(X[is_held_out])),
        unit="%",
        peer_value=100 * roc_auc_score(test_y, peer_scores),
        peer_name="HistGradientBoostingClassifier",
        target_ratio=1,
        higher_is_better=True,
    )


def benchmark_cascade(faces, samples):
    """Train with the defaults. CBCL's non-faces are not used, as some are cut from CMU's photos."""
    backgrounds = [erase_boxes(grey, boxes) for grey, boxes in samples[::2]]
    start, cpu_start = time.perf_counter(), time.process_time()
    cascade = train_cascade(faces, backgrounds, random_state=0)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    peak = measure_peak_megabytes(lambda: train_cascade(faces, backgrounds, random_state=0))
    yield BenchmarkResult(
        "train_cascade on CBCL: elapsed time", seconds, peer_value=60, peak_megabytes=peak, **LIMIT
    )
    yield BenchmarkResult("train_cascade on CBCL: CPU time", cpu_seconds)
    classifier = create_opencv_classifier(cascade.to_xml())
    yield from benchmark_accuracy(classifier, samples[1::2], "as they are")
    equalised = [(cv2.equalizeHist(grey), boxes) for grey, boxes in samples[1::2]]
    yield from benchmark_accuracy(classifier, equalised, "equalised")


def benchmark_accuracy(classifier, samples, description):
    """Yield the faces that ``detectMultiScale(1.1, 2)`` finds, and its false boxes."""
    counts = [
        count_matches(classifier.detectMultiScale(grey, 1.1, 2), boxes) for grey, boxes in samples
    ]
    found_count, false_count = np.sum(counts, axis=0)
    face_count = sum(len(boxes) for _, boxes in samples)
    name = f"The XML in OpenCV, {len(samples)} unseen photos {description}"
    yield BenchmarkResult(
        f"{name}: found",
        100 * found_count / face_count,
        unit="%",
        peer_value=80,
        higher_is_better=True,
        **LIMIT,
    )
    yield BenchmarkResult(
        f"{name}: false", false_count, unit="boxes", peer_value=len(samples) / 3, **LIMIT
    )


if __name__ == "__main__":
    print_results(run_benchmarks())
