"""Parameter types and options that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click

from prlib.locales import LANGUAGES, Language

EXISTING_PATH = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
DIRECTORY = click.Path(file_okay=False, path_type=Path)
POSITIVE_INTEGER = click.IntRange(min=1)


def _store_language(context: click.Context, _: click.Parameter, language: Language) -> Language:
    """Store the language on the root context, where `CommandGroup` translates errors."""
    context.find_root().obj = language
    return language


language_option = click.option(
    "--language",
    type=click.Choice(list(LANGUAGES), case_sensitive=False),
    default="en",
    show_default=True,
    callback=_store_language,
    help="Language of the report and of messages.",
)
_FACE_LOAD_OPTIONS = (
    click.option(
        "--per-person", type=POSITIVE_INTEGER, help="Images per person, for sequential labels."
    ),
    click.option(
        "--person-field",
        type=lambda text: int(text) if text.isdecimal() else text,
        metavar="FIELD",
        help="Part of the path that identifies the person: a field number, a range such as 1-2, "
        "or text, number, prefix or subject.",
    ),
    click.option("--labels-from", metavar="NAME", help="Variable or list column with the labels."),
    click.option("--images-from", metavar="NAME", help="Variable with the images; A+B joins two."),
    click.option(
        "--image-axis", type=click.IntRange(-1, 0), help="0 for images in rows, -1 in columns."
    ),
    click.option(
        "--use-split", type=bool, help="Whether to use the train/test split of the files."
    ),
    click.option(
        "--shape",
        type=POSITIVE_INTEGER,
        nargs=2,
        help="Height and width of flattened images, or of a contact sheet's tiles.",
    ),
    click.option("--turns", type=int, help="Rotate the images by clockwise quarter turns."),
    click.option(
        "--crop", is_flag=True, default=None, help="Crop each image to the detected face."
    ),
)


def add_face_load_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of `load_faces` that the page also offers after an upload."""
    for option in reversed(_FACE_LOAD_OPTIONS):
        command = option(command)
    return command
