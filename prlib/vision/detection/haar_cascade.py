"""The structure of a Haar cascade, and its conversion from and to OpenCV's XML.

References:
    P. Viola and M. Jones, "Rapid object detection using a boosted cascade of simple features",
    CVPR 2001.
    R. Lienhart and J. Maydt, "An extended set of Haar-like features for rapid object detection",
    ICIP 2002.
"""

from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from itertools import batched
from typing import Literal, NamedTuple
from xml.etree import ElementTree

import numpy as np

_AUXILIARY_FILE_STEMS = {"profile": "profileface", "eye": "lefteye_2splits"}
_XML_TEMPLATE = """<?xml version="1.0"?>
<opencv_storage>
<cascade type_id="opencv-cascade-classifier">
<stageType>BOOST</stageType>
<featureType>HAAR</featureType>
<height>{height}</height>
<width>{width}</width>
<stageParams><maxWeakCount>{max_tree_count}</maxWeakCount></stageParams>
<featureParams><maxCatCount>0</maxCatCount></featureParams>
<stageNum>{stage_count}</stageNum>
<stages>
{stages}
</stages>
<features>
{features}
</features>
</cascade>
</opencv_storage>
"""

type FeatureKind = Literal["edge", "line", "centre", "diagonal"]


class WeightedRectangle(NamedTuple):
    """One term of a Haar feature: `weight` times the pixel sum over a rectangle of the window."""

    x: int
    y: int
    width: int
    height: int
    weight: float


class HaarFeature(NamedTuple):
    """A weighted sum of rectangle sums.

    Attributes:
        outer: The feature's full extent, with weight -1.
        inner: One or two rectangles within `outer`, with positive weights.
        is_tilted: Whether each rectangle is rotated clockwise by 45° about its corner ``x, y``.
    """

    outer: WeightedRectangle
    inner: tuple[WeightedRectangle, ...]
    is_tilted: bool = False

    @property
    def kind(self) -> FeatureKind:
        """The type of an upright feature, where ``"centre"`` means centre-surround."""
        if len(self.inner) > 1:
            return "diagonal"
        outer = self.outer
        inner = self.inner[0]
        is_inset_x = outer.x < inner.x and inner.x + inner.width < outer.x + outer.width
        is_inset_y = outer.y < inner.y and inner.y + inner.height < outer.y + outer.height
        if is_inset_x and is_inset_y:
            return "centre"
        return "line" if is_inset_x or is_inset_y else "edge"


class DecisionNode(NamedTuple):
    """A comparison of one feature with a threshold.

    The feature's value is divided by the standard deviation times the pixel count, both of the
    window without its one-pixel border.

    Attributes:
        feature: The feature to evaluate.
        threshold: The left branch is taken if the normalised value is below this.
        left: A positive value is the index of a later node of the tree, and -i is its leaf i.
        right: The other branch, in the same encoding.
    """

    feature: HaarFeature
    threshold: float
    left: int = 0
    right: int = -1


class DecisionTree(NamedTuple):
    """A weak classifier, whose root is ``nodes[0]`` and whose output is one of `leaf_values`."""

    nodes: tuple[DecisionNode, ...]
    leaf_values: tuple[float, ...]


class CascadeStage(NamedTuple):
    """A boosted ensemble of decision trees.

    Attributes:
        trees: The weak classifiers. The sum of their outputs is a window's score.
        threshold: The minimum score with which a window passes the stage.
    """

    trees: tuple[DecisionTree, ...]
    threshold: float

    @property
    def features(self) -> tuple[HaarFeature, ...]:
        """The feature of each decision node, in tree-major order."""
        return tuple(node.feature for tree in self.trees for node in tree.nodes)


@dataclass(frozen=True, eq=False)
class HaarCascade:
    """A sequence of stages, which are evaluated until one rejects the window.

    Attributes:
        window_width: Width of the detection window, in pixels.
        window_height: Height of the detection window, in pixels.
        stages: The stages in order of evaluation.
    """

    window_width: int
    window_height: int
    stages: tuple[CascadeStage, ...] = field(repr=False)

    @property
    def window_size(self) -> int:
        """The longer side of the window, in pixels. The window of a face cascade is square."""
        return max(self.window_width, self.window_height)

    def to_xml(self) -> str:
        """Return the cascade in the format that OpenCV's ``CascadeClassifier`` reads."""
        features = dict.fromkeys(feature for stage in self.stages for feature in stage.features)
        feature_indices = {feature: index for index, feature in enumerate(features)}
        return _XML_TEMPLATE.format(
            width=self.window_width,
            height=self.window_height,
            max_tree_count=max((len(stage.trees) for stage in self.stages), default=0),
            stage_count=len(self.stages),
            stages="\n".join(_format_stage(stage, feature_indices) for stage in self.stages),
            features="\n".join(map(_format_feature, features)),
        )


@cache
def load_cascade(cascade_name: str) -> HaarCascade:
    """Load a cascade that is distributed with OpenCV.

    Args:
        cascade_name: A frontal-face cascade from `CASCADES`, ``"profile"`` or ``"eye"``.

    Returns:
        The cascade, which is cached and shared between callers.
    """
    stem = _AUXILIARY_FILE_STEMS.get(cascade_name, f"frontalface_{cascade_name}")
    path = files("cv2") / "data" / f"haarcascade_{stem}.xml"
    return parse_cascade(path.read_text(encoding="utf-8"))


def parse_cascade(xml: str) -> HaarCascade:
    """Parse a trusted cascade. `cascade_files.read_cascade` reads and validates any other."""
    return convert_cascade_element(ElementTree.fromstring(xml)[0])


def convert_cascade_element(root: ElementTree.Element) -> HaarCascade:
    """Convert the element of a Haar cascade, in the format of ``opencv_traincascade``.

    Raises:
        ValueError: If a value is missing or is not a number.
        KeyError: If a node refers to a feature that does not exist.
    """
    features = dict(enumerate(map(convert_feature_element, root.iterfind("features/_"))))
    stages = tuple(
        CascadeStage(
            tuple(_parse_tree(tree, features) for tree in stage.iterfind("weakClassifiers/_")),
            float(stage.findtext("stageThreshold", "")),
        )
        for stage in root.iterfind("stages/_")
    )
    return HaarCascade(int(root.findtext("width", "")), int(root.findtext("height", "")), stages)


def convert_feature_element(element: ElementTree.Element) -> HaarFeature:
    """Convert the element of a feature, or raise `ValueError` if it is malformed."""
    rows = ((rectangle.text or "").split() for rectangle in element.iterfind("rects/_"))
    outer, *inner = (
        WeightedRectangle(int(x), int(y), int(width), int(height), float(weight))
        for x, y, width, height, weight in rows
    )
    return HaarFeature(outer, tuple(inner), bool(int(element.findtext("tilted", "0"))))


def _parse_tree(element: ElementTree.Element, features: dict[int, HaarFeature]) -> DecisionTree:
    rows = batched(element.findtext("internalNodes", "").split(), 4, strict=True)
    nodes = tuple(
        DecisionNode(features[int(feature_index)], float(threshold), int(left), int(right))
        for left, right, feature_index, threshold in rows
    )
    return DecisionTree(nodes, tuple(map(float, element.findtext("leafValues", "").split())))


def _format_number(value: float) -> str:
    """Format the single-precision value that every evaluator uses, without loss."""
    return f"{float(np.float32(value)):.8e}"


def _format_stage(stage: CascadeStage, feature_indices: dict[HaarFeature, int]) -> str:
    lines = [
        f"<_><maxWeakCount>{len(stage.trees)}</maxWeakCount>"
        f"<stageThreshold>{_format_number(stage.threshold)}</stageThreshold><weakClassifiers>"
    ]
    for tree in stage.trees:
        nodes = " ".join(
            f"{left} {right} {feature_indices[feature]} {_format_number(threshold)}"
            for feature, threshold, left, right in tree.nodes
        )
        leaves = " ".join(map(_format_number, tree.leaf_values))
        lines.append(
            f"  <_><internalNodes>{nodes}</internalNodes><leafValues>{leaves}</leafValues></_>"
        )
    return "\n".join([*lines, "</weakClassifiers></_>"])


def _format_feature(feature: HaarFeature) -> str:
    rectangles = "".join(
        f"<_>{x} {y} {width} {height} {float(weight)}</_>"
        for x, y, width, height, weight in (feature.outer, *feature.inner)
    )
    return f"<_><rects>{rectangles}</rects><tilted>{feature.is_tilted:d}</tilted></_>"
