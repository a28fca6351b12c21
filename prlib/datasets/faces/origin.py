"""The provenance of a face set."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from prlib.datasets.faces.load_options import FaceLoadOptions
from prlib.locales import Message

type ReaderChange = Literal["labels", "variables", "similar_images", "large_jpegs", "excluded"]
"""A reason why the reader of version 1 experiment files may have loaded a source differently. Each
is a key in the table ``files.change``."""


class FunctionReference(NamedTuple):
    """The import path of a function.

    Attributes:
        module: The module to import it from, such as ``"prlib.datasets"``.
        name: The function's name in that module.
    """

    module: str
    name: str


@dataclass(frozen=True)
class FaceSetOrigin:
    """The call that loads a face set again, as plain data, and the citation for the set.

    Attributes:
        loader: The function that returned the set.
        args: Its positional arguments.
        kwargs: Its keyword arguments. A callable is stored as a `FunctionReference`, so that the
            set stays picklable and does not keep the callable alive.
        citation: The source to credit in a report, if it is known.
        options: The options of `load_faces`, for the experiment file.
        changes: The reader changes that apply to this set.
    """

    loader: FunctionReference
    args: tuple[object, ...] = ()
    kwargs: Mapping[str, object] = field(default_factory=dict)
    citation: Message | None = None
    options: FaceLoadOptions = field(default_factory=FaceLoadOptions)
    changes: tuple[ReaderChange, ...] = ()
