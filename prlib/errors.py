"""Exceptions for invalid input, with translatable messages."""

from functools import partial
from typing import Any

from prlib.locales import Message


class InputError(ValueError):
    """An invalid parameter, file or data set.

    Args:
        key: Locale key of the message template, such as ``"validation.integer"``.
        **values: Values of the template's placeholders.

    Attributes:
        message: The message in English. ``message.to("zh")`` returns it in Chinese.
    """

    def __init__(self, key: str, /, **values: object) -> None:
        self.message = Message(key, **values)
        super().__init__(self.message)

    def __reduce__(self) -> tuple[Any, ...]:
        # Errors cross process boundaries, and default pickling would pass the text as `key`.
        return partial(type(self), self.message.key, **self.message.values), ()


class CorruptFileError(InputError):
    """A file is truncated or damaged, and cannot be decoded."""


class LimitExceededError(InputError):
    """The input exceeds a limit on its size or on its number of items."""


class MissingLabelsError(InputError):
    """The input contains samples but no class labels."""
