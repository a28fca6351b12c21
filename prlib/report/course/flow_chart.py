"""The flow chart of the Viola-Jones detector, as SVG."""

from typing import Literal, NamedTuple
from xml.sax.saxutils import escape

from prlib.locales import Language, translate


class _Node(NamedTuple):
    """A shape, positioned by its centre in CSS pixels."""

    shape: Literal["terminal", "process", "decision"]
    x: int
    y: int


_WIDTH = 640
_HEIGHT = 292
_NODE_WIDTH = 128
_NODE_HEIGHT = 44
_DECISION_HEIGHT = 60
_LINE_HEIGHT = 15
_FONT_SIZE = 12
_LINE_COLOUR = "#3d4754"

_NODES = {
    "input": _Node("terminal", 68, 28),
    "grey": _Node("process", 236, 28),
    "pyramid": _Node("process", 404, 28),
    "integral": _Node("process", 572, 28),
    "window": _Node("process", 572, 112),
    "stage": _Node("process", 404, 112),
    "passed": _Node("decision", 236, 112),
    "last_stage": _Node("decision", 68, 112),
    "candidate": _Node("process", 68, 196),
    "last_window": _Node("decision", 404, 196),
    "group": _Node("process", 236, 264),
    "output": _Node("terminal", 68, 264),
}
# SVG path data. An arrowhead is drawn at the end of each path.
_EDGE_PATHS = (
    "M132 28H172",
    "M300 28H340",
    "M468 28H508",
    "M572 50V90",
    "M508 112H468",
    "M340 112H300",
    "M172 112H132",
    "M68 82V68H404V90",
    "M68 142V174",
    "M236 142V156H404V166",
    "M132 196H340",
    "M468 196H572V134",
    "M404 226V264H300",
    "M172 264H132",
)
# (locale key, x, y) of the label of each branch.
_BRANCH_LABELS = (
    ("yes", 156, 102),
    ("next_stage", 152, 77),
    ("yes", 84, 155),
    ("reject", 320, 146),
    ("no", 490, 186),
    ("yes", 420, 242),
)


def draw_flow_chart(language: Language) -> str:
    """Return the SVG document of the detector's flow chart, with its text in `language`."""
    elements = [f'<path d="{path}" fill="none" marker-end="url(#arrow)"/>' for path in _EDGE_PATHS]
    elements += map(_draw_shape, _NODES.values())
    labels = [*((key, node.x, node.y) for key, node in _NODES.items()), *_BRANCH_LABELS]
    texts = [_draw_text(translate(language, f"course.flow.{key}"), x, y) for key, x, y in labels]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}"'
        f' viewBox="0 0 {_WIDTH} {_HEIGHT}">'
        '<marker id="arrow" markerWidth="8" markerHeight="8" refX="8" refY="4" orient="auto">'
        f'<path d="M0 1L8 4L0 7Z" fill="{_LINE_COLOUR}"/></marker>'
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="white"/>'
        f'<g stroke="{_LINE_COLOUR}" fill="#f4f5f6">{"".join(elements)}</g>'
        f'<g font-size="{_FONT_SIZE}" text-anchor="middle" fill="#1d2530">{"".join(texts)}</g>'
        "</svg>"
    )


def _draw_shape(node: _Node) -> str:
    left = node.x - _NODE_WIDTH // 2
    if node.shape == "decision":
        right = left + _NODE_WIDTH
        top = node.y - _DECISION_HEIGHT // 2
        bottom = top + _DECISION_HEIGHT
        return f'<path d="M{left} {node.y}L{node.x} {top}L{right} {node.y}L{node.x} {bottom}Z"/>'
    radius = _NODE_HEIGHT // 2 if node.shape == "terminal" else 0
    return (
        f'<rect x="{left}" y="{node.y - _NODE_HEIGHT // 2}" width="{_NODE_WIDTH}"'
        f' height="{_NODE_HEIGHT}" rx="{radius}"/>'
    )


def _draw_text(text: str, x: int, y: int) -> str:
    """Centre the lines of `text` on (`x`, `y`)."""
    lines = text.splitlines()
    first_baseline = y + _FONT_SIZE / 3 - _LINE_HEIGHT * (len(lines) - 1) / 2
    return "".join(
        f'<text x="{x}" y="{first_baseline + index * _LINE_HEIGHT}">{escape(line)}</text>'
        for index, line in enumerate(lines)
    )
