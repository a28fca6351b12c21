"""``prlib compare``."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from prlib.cli.data_loading import load_face_set, print_face_set
from prlib.cli.options import (
    DIRECTORY,
    EXISTING_FILE,
    EXISTING_PATH,
    add_face_load_options,
    language_option,
)
from prlib.locales import Language

_IMAGE_SHAPE = re.compile(r"(\d+)[x×](\d+)", re.IGNORECASE)


def _parse_training_size(text: str) -> int | float:
    """Parse a count, a fraction or a percentage."""
    if text.endswith("%"):
        return float(text[:-1]) / 100
    return int(text) if text.isdecimal() else float(text)


def _parse_resolution(text: str) -> str | tuple[int, int]:
    match = _IMAGE_SHAPE.fullmatch(text)
    return (int(match[1]), int(match[2])) if match else text.lower()


_EXPERIMENT_OPTIONS = (
    click.option(
        "--method",
        "methods",
        multiple=True,
        metavar="NAME",
        help="A built-in method such as eigenfaces or pcanet, all, or your own as module:Class. "
        "Repeatable. Default: eigenfaces, fisherfaces, tptsr and bagging_lda.",
    ),
    click.option(
        "--set",
        "assignments",
        multiple=True,
        metavar="METHOD.PARAMETER=VALUE",
        help="A parameter of a built-in method, such as eigenfaces.n_components=40. Repeatable.",
    ),
    click.option("--tune", is_flag=True, help="Tune built-in methods by cross-validation."),
    click.option(
        "--protocol",
        type=click.Choice(["random", "first", "kfold", "leave_one_out", "folders"]),
        help="Default: the data set's own split (folders) if it has one, and otherwise random.",
    ),
    click.option(
        "--train-per-person",
        "training_sizes",
        type=_parse_training_size,
        multiple=True,
        metavar="SIZE",
        help="Training images per person: a count, or a fraction such as 0.5. Repeatable.",
    ),
    click.option("--repeats", type=int, help="Number of random splits. Default: 10."),
    click.option("--folds", type=int, help="Number of folds of kfold. Default: 5."),
    click.option("--seed", type=int, help="Seed of the splits and the corruption. Default: 0."),
    click.option(
        "--resolution",
        type=_parse_resolution,
        metavar="SIZE",
        help="full, half, quarter, or HEIGHTxWIDTH such as 32x32.",
    ),
    click.option(
        "--corruption",
        type=click.Choice(["black", "texture", "noise"]),
        help="Corruption of the test images. Without --percent, a curve over 0 to 50%.",
    ),
    click.option("--percent", type=int, help="Percentage of corrupted pixels."),
    click.option(
        "--curve",
        "curves",
        multiple=True,
        metavar="NAME",
        help="A curve such as training_size, black or eigenfaces.n_components. Repeatable.",
    ),
    click.option(
        "--group-bursts/--no-group-bursts",
        default=True,
        help="Keep the frames of a burst on one side of each split (the default).",
    ),
    click.option(
        "--predictions",
        "prediction_paths",
        type=EXISTING_FILE,
        multiple=True,
        help="Predictions for the exported splits, to score beside the methods. Repeatable.",
    ),
    click.option(
        "--export-splits",
        "splits_path",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Write the images and the split indices to this MATLAB file.",
    ),
)


def _add_experiment_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_EXPERIMENT_OPTIONS):
        command = option(command)
    return command


@click.command("compare")
@click.argument("paths", metavar="PATH...", type=EXISTING_PATH, nargs=-1, required=True)
@click.option(
    "--out", "output_directory", type=DIRECTORY, required=True, help="Directory for the report."
)
@language_option
@_add_experiment_options
@add_face_load_options
def compare_recognisers(
    paths: tuple[Path, ...], output_directory: Path, language: Language, **options: Any
) -> None:
    """Compare recognisers on identical splits of one or more face data sets.

    Each PATH is a directory, an archive, or a .mat, .npz or .npy file. The report has the paired
    tests, and the table of methods by training sizes as LaTeX.
    """
    from prlib.cli.compare_options import CompareOptions

    compare_options, load_options = CompareOptions.from_arguments(options, len(paths))
    face_sets = []
    for path in paths:
        face_sets.append(load_face_set(path, load_options))
        print_face_set(face_sets[-1], language)
    from prlib.cli.compare_runner import run_comparisons

    run_comparisons(compare_options, face_sets, output_directory, language)
