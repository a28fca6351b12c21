"""``python -m benchmarks [SUITE ...]`` runs the suites and lists the results below target."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.measure import run_suite


def find_suite_names():
    """Return the modules that define ``run_benchmarks``, without importing them."""
    return sorted(
        path.stem
        for path in Path(__file__).parent.glob("[!_]*.py")
        if "\ndef run_benchmarks():" in path.read_text(encoding="utf-8")
    )


def main():
    """Run the suites named on the command line, or all of them."""
    results = []
    for suite_name in sys.argv[1:] or find_suite_names():
        print(f"\n{suite_name}", flush=True)
        # A new process per suite, so that no suite benefits from another's warm caches.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
            results += executor.submit(run_suite, suite_name).result()

    print("\nBelow the target ratio, worst first")
    below_target = [
        result for result in results if result.target_ratio and result.ratio < result.target_ratio
    ]
    for result in sorted(below_target, key=lambda result: result.ratio / result.target_ratio):
        print(result)


if __name__ == "__main__":
    main()
