"""The progress and the notes of the cascade commands, on standard error."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import click

from prlib.locales import Language, Message


@contextmanager
def show_step_progress(language: Language) -> Iterator[Callable[..., None]]:
    """Yield a callback that takes the completed fraction and, optionally, a `Message`."""
    from tqdm import tqdm

    bar_format = "{percentage:3.0f}%|{bar:20}| {elapsed} {desc}"
    with tqdm(total=1, bar_format=bar_format, miniters=0, leave=False) as progress_bar:

        def update_progress(fraction: float, message: Message | None = None) -> None:
            progress_bar.set_description_str(message.to(language) if message else "", refresh=False)
            progress_bar.update(fraction - progress_bar.n)

        yield update_progress


def print_notes(notes: Iterable[Message], language: Language) -> None:
    """Print a loader's notes."""
    for note in notes:
        click.echo(note.to(language), err=True)
