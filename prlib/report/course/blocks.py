"""Blocks that only the course's sections contain. Builders use `prlib.report.document`."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Statement:
    """A paragraph with an optional bold label before it and citations after it.

    Attributes:
        text: The paragraph.
        label: The label, including its punctuation.
        reference_numbers: The `Reference.number` of each cited work.
    """

    text: str
    label: str = ""
    reference_numbers: Sequence[int] = ()


@dataclass(frozen=True)
class BulletList:
    """An unordered list."""

    entries: Sequence[str]


@dataclass(frozen=True)
class Listing:
    """Numbered lines with significant indentation: pseudocode or a source file."""

    lines: Sequence[str]
    is_pseudocode: bool = False


@dataclass(frozen=True)
class Diagram:
    """A captioned drawing, which is numbered as a figure.

    Attributes:
        name: ASCII stem of the exported file names.
        caption: Caption without the figure number.
        svg: The SVG document. It inherits the font of the charts.
    """

    name: str
    caption: str
    svg: str


@dataclass(frozen=True)
class AnalysisBox:
    """The questions on a result, and the paragraphs of the student's answer, if any."""

    question: str
    paragraphs: Sequence[str]


@dataclass(frozen=True)
class Reference:
    """An entry of the list of references."""

    number: int
    text: str
