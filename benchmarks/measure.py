"""Measurement and reporting helpers for the benchmark suites.

A suite is a module with a generator ``run_benchmarks()`` that yields `BenchmarkResult` objects.
When executed as a script, it calls ``print_results(run_benchmarks())``.
"""

import math
import os
import statistics
import time
import tracemalloc
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path


@dataclass(frozen=True)
class BenchmarkResult:
    """One measurement, optionally compared with a peer implementation.

    Attributes:
        name: What was measured.
        value: The result of prlib, in `unit`.
        unit: Unit of `value` and `peer_value`.
        peer_value: The result of the peer implementation.
        peer_name: Name of the peer implementation.
        target_ratio: Minimum acceptable `ratio`.
        peak_megabytes: Peak memory use of prlib.
        higher_is_better: Whether a larger value is better, as for accuracy or frame rate.
    """

    name: str
    value: float
    unit: str = "s"
    peer_value: float | None = None
    peer_name: str = ""
    target_ratio: float | None = None
    peak_megabytes: float | None = None
    higher_is_better: bool = False

    @property
    def ratio(self):
        """The factor by which prlib outperforms the peer, or None without a peer."""
        if self.peer_value is None:
            return None
        numerator = self.value if self.higher_is_better else self.peer_value
        denominator = self.peer_value if self.higher_is_better else self.value
        return numerator / denominator if denominator else math.inf

    def __str__(self):
        text = f"{self.name:<64} {self._format_value(self.value):>12}"
        if self.peak_megabytes is not None:
            text += f"  peak {self.peak_megabytes:.0f} MB"
        if self.peer_value is not None:
            text += f"  {self.peer_name} {self._format_value(self.peer_value)}"
            text += f"  ratio {self.ratio:.2f}"
        if self.target_ratio:
            text += f" (target {self.target_ratio:.2f})"
        return text

    def _format_value(self, value):
        if self.unit == "s" and value < 1:
            return f"{value * 1000:.3g} ms"
        return f"{value:.4g} {self.unit}"


def get_data_directory():
    """Return the directory of real data sets, or exit if ``PRLIB_DATA`` is not set."""
    if not os.environ.get("PRLIB_DATA"):
        raise SystemExit("Set PRLIB_DATA to the directory of real data sets.")
    return Path(os.environ["PRLIB_DATA"]).resolve()


def measure_seconds(function, repeats=5, clock=time.perf_counter):
    """Measure the duration of a call, after one warm-up call.

    Args:
        function: Callable without arguments.
        repeats: Number of timed calls.
        clock: Time source, such as `time.process_time` for CPU time.

    Returns:
        The median duration in seconds.
    """
    function()
    durations = []
    for _ in range(repeats):
        start_time = clock()
        function()
        durations.append(clock() - start_time)
    return statistics.median(durations)


def measure_peak_megabytes(function):
    """Return the peak memory that Python and NumPy allocate during ``function()``, in MB."""
    tracemalloc.start()
    try:
        function()
        _, peak_bytes = tracemalloc.get_traced_memory()
        return peak_bytes / 1e6
    finally:
        tracemalloc.stop()


def print_results(results):
    """Print each of `results` as soon as it is available, and return them as a list."""
    printed_results = []
    for result in results:
        print(result, flush=True)
        printed_results.append(result)
    return printed_results


def run_suite(suite_name):
    """Run the module ``benchmarks.<suite_name>``, and print and return its results."""
    return print_results(import_module(f"benchmarks.{suite_name}").run_benchmarks())
