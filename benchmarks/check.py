"""Wall time of ``prlib check`` on a class of linear submissions, relative to one submission."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import BenchmarkResult, measure_seconds, print_results
from prlib.linear import LinearExperiment, LinearSettings
from prlib.report.export import create_report_zip
from prlib.report.linear import rerun

SUBMISSION_COUNT = 30
POINT_COUNT = 40
MAX_TIME_FACTOR = 3


def write_submission(path, seed):
    """Export a report on points of its own, so that no rerun is shared with another."""
    rng = np.random.default_rng(seed)
    points = tuple(
        (*rng.normal(loc=2 * (index % 2), size=2).tolist(), index % 2)
        for index in range(POINT_COUNT)
    )
    settings = LinearSettings(rules=("perceptron", "batch", "lms"))
    experiment = LinearExperiment(points, settings=settings)
    path.write_bytes(create_report_zip(rerun(experiment, ("en", "zh")[seed % 2]), experiment))


def check_submissions(path, expected_count):
    """Run the command in a new process, and verify that it reproduces every report."""
    command = [sys.executable, "-m", "prlib", "check", path, "--out", path.with_suffix(".csv")]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    if f"\nReproduced: {expected_count}".encode() not in output:
        raise SystemExit(output.decode(errors="replace"))


def run_benchmarks():
    """Yield the time of 30 submissions. The target is under three times that of one."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory, "class")
        directory.mkdir()
        for seed in range(SUBMISSION_COUNT):
            write_submission(directory / f"student-{seed}.zip", seed)
        yield BenchmarkResult(
            f"prlib check: {SUBMISSION_COUNT} linear submissions",
            measure_seconds(lambda: check_submissions(directory, SUBMISSION_COUNT), repeats=3),
            peer_value=measure_seconds(
                lambda: check_submissions(directory / "student-0.zip", 1), repeats=3
            ),
            peer_name="one submission",
            target_ratio=1 / MAX_TIME_FACTOR,
        )


if __name__ == "__main__":
    print_results(run_benchmarks())
