"""Entry point for ``python -m prlib``."""

from prlib.cli import main

main(prog_name="prlib")
