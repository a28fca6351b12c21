"""Wall time of the command line, and of exporting each lab's report."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from benchmarks.measure import (
    BenchmarkResult,
    get_data_directory,
    measure_peak_megabytes,
    measure_seconds,
    print_results,
)
from prlib.datasets.practice import practice_faces
from prlib.evaluation import FaceExperiment
from prlib.experiments.serialization import encode_experiment
from prlib.linear import LinearExperiment
from prlib.locales import LANGUAGES
from prlib.report.chart_workers import stop_workers
from prlib.report.experiment import rerun_experiment
from prlib.report.export import create_report_zip
from prlib.vision import CameraExperiment

MEMORY_POLL_SECONDS = 0.01
FACE_FILE_NAMES = ("orl.zip", "YaleB_32x32.mat")


class BuiltinDataLoader:
    """An `ExperimentDataLoader` for experiments on the built-in data."""

    def load_photo(self):
        """Return None, which selects the sample photo."""

    def load_faces(self, digest):
        """Return the practice faces."""
        return practice_faces()


def measure_command(name, *arguments):
    """Run ``prlib`` with `arguments`, and return its wall time and peak resident memory."""
    start_time = time.perf_counter()
    process = psutil.Popen(
        [sys.executable, "-m", "prlib", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    peak_bytes = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak_bytes = max(peak_bytes, process.memory_info().rss)
        time.sleep(MEMORY_POLL_SECONDS)
    elapsed_seconds = time.perf_counter() - start_time
    if process.returncode:
        raise SystemExit(f"prlib {name} exited with code {process.returncode}.")
    return BenchmarkResult(f"prlib {name}", elapsed_seconds, peak_megabytes=peak_bytes / 1e6)


def get_total_cpu_seconds():
    """Return the CPU time of this process and of its running chart workers."""
    worker_times = (worker.cpu_times() for worker in psutil.Process().children(recursive=True))
    return time.process_time() + sum(times.user + times.system for times in worker_times)


def measure_export(name, experiment, language):
    """Yield the times of exporting a report, excluding the experiment's run."""
    report = rerun_experiment(experiment, BuiltinDataLoader(), language)
    export_report = partial(create_report_zip, report, experiment)
    label = f"report export: {name}, {language}"

    stop_workers()
    start_time = time.perf_counter()
    export_report()
    yield BenchmarkResult(f"{label}, new workers", time.perf_counter() - start_time)
    yield BenchmarkResult(
        label, measure_seconds(export_report), peak_megabytes=measure_peak_megabytes(export_report)
    )
    cpu_seconds = measure_seconds(export_report, clock=get_total_cpu_seconds)
    yield BenchmarkResult(f"{label}, CPU of all processes", cpu_seconds)


def make_linear_experiment(point_count):
    """Return an experiment on two overlapping Gaussian classes."""
    rng = np.random.default_rng(point_count)
    points = []
    for index in range(point_count):
        class_index = index % 2
        x, y = rng.normal(loc=2 * class_index, size=2).tolist()
        points.append((x, y, class_index))
    return LinearExperiment(tuple(points))


def run_benchmarks():
    """Yield the results of ``--help``, ``compare``, ``run`` and the export."""
    experiments = {
        "40 points": make_linear_experiment(40),
        "400 points": make_linear_experiment(400),
        "sample photo": CameraExperiment(),
        "practice faces": FaceExperiment.default(practice_faces()),
    }
    yield measure_command("--help", "--help")
    with tempfile.TemporaryDirectory() as output_directory:
        for file_name in FACE_FILE_NAMES:
            path = get_data_directory() / "faces" / file_name
            yield measure_command(
                f"compare {file_name}", "compare", path, "--out", output_directory
            )

        experiment_path = Path(output_directory, "saved.json")
        for name, experiment in experiments.items():
            experiment_path.write_bytes(encode_experiment(experiment))
            yield measure_command(f"run: {name}", "run", experiment_path, "--out", output_directory)
            for language in LANGUAGES:
                yield from measure_export(name, experiment, language)


if __name__ == "__main__":
    print_results(run_benchmarks())
