"""The command group: its default command and its error messages."""

import shlex
from typing import Any, override

import click

from prlib.errors import InputError
from prlib.locales import Language, translate


class CommandGroup(click.Group):
    """A group whose default command is ``app``, and which prints each error on one line."""

    @override
    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        group_options = (*context.help_option_names, "--version")
        if not args or (args[0].startswith("-") and args[0] not in group_options):
            args = ["app", *args]
        return super().parse_args(context, args)

    @override
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except click.UsageError as error:
            # An error without a context is printed without the usage lines.
            raise click.UsageError(error.format_message()) from error
        except InputError as error:
            raise click.ClickException(format_error(error, context.obj or "en")) from error
        except OSError as error:
            raise click.ClickException(str(error)) from error


def format_error(error: InputError, language: Language) -> str:
    """Translate an error. The candidates of an ambiguous input get command-line options."""
    from prlib.datasets.io.ambiguity import AmbiguousInputError

    if not isinstance(error, AmbiguousInputError):
        return error.message.to(language)
    lines = []
    for candidate in error.candidates:
        words = []
        for name, value in candidate.options.items():
            words += [f"--{name.replace('_', '-')}", *(value if type(value) is tuple else [value])]
        # Double quotes work in POSIX shells and on Windows.
        options = shlex.join(map(str, words)).replace("'", '"')
        values = {"options": options, "description": candidate.description, "rest": ""}
        lines.append(translate(language, "files.ambiguous.candidate", **values))
    values = {"question": error.question, "candidates": "".join(lines)}
    return translate(language, "files.ambiguous.message", **values)
