"""The ``prlib`` command. Subcommands import their dependencies lazily, so ``--help`` is fast."""

import io
import sys

import click

import prlib
from prlib.cli.app import start_app
from prlib.cli.check import check_submissions
from prlib.cli.compare import compare_recognisers
from prlib.cli.detect import detect_objects, score_cascade
from prlib.cli.group import CommandGroup
from prlib.cli.run import run_saved_experiment
from prlib.cli.train import train_detector


@click.group(cls=CommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(prlib.__version__)
def main() -> None:
    """A lab for classical pattern recognition. Without a command, it starts the app.

    The exit code is 0 on success, 1 for invalid input or a failed check, and 2 for a usage error.
    """
    # On Windows, redirected output uses a legacy code page that lacks some characters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


main.add_command(start_app)
main.add_command(compare_recognisers)
main.add_command(run_saved_experiment)
main.add_command(check_submissions)
main.add_command(train_detector)
main.add_command(score_cascade)
main.add_command(detect_objects)
