"""The error that a loader raises when its input has several plausible readings."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from prlib.errors import InputError
from prlib.locales import Message


class Candidate(NamedTuple):
    """One plausible reading of a source.

    Attributes:
        options: Keyword arguments of the loader that select this reading, such as
            ``{"person_field": 2}``. They are added to those of the call that raised the error.
        description: What the reading gives, such as "8 people with 5 images each: s1, s2, …".
        preview: Rows of sample images by caption, for a face set. The images may differ in size
            and dtype.
    """

    options: Mapping[str, Any]
    description: Message
    preview: Mapping[str, Sequence[Any]] | None = None


class AmbiguousInputError(InputError):
    """The input has several plausible readings, and the loader's options select none.

    The message is `question`, followed by one line per candidate with its options.

    Args:
        question: States what the input leaves open.
        candidates: The readings, with the most plausible first.

    Attributes:
        question: As given.
        candidates: As given, as a tuple.
    """

    def __init__(self, question: Message, candidates: Sequence[Candidate]) -> None:
        self.question = question
        self.candidates = tuple(candidates)
        # Nested messages, so that `message.to` translates every description.
        lines: str = ""
        for options, description, _ in reversed(self.candidates):
            arguments = ", ".join(f"{name}={value!r}" for name, value in options.items())
            lines = Message(
                "files.ambiguous.candidate", options=arguments, description=description, rest=lines
            )
        super().__init__("files.ambiguous.message", question=question, candidates=lines)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), self.question, self.candidates), ()
