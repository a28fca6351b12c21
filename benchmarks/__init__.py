"""Speed, memory and accuracy benchmarks. ``python -m benchmarks`` runs all suites."""
