"""Paths in the source tree."""

from pathlib import Path

PROJECT_ROOT = Path(__file__).parents[2]
