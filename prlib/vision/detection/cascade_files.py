"""Reading and validation of any OpenCV Haar cascade file."""

import re
from xml.etree import ElementTree

from prlib.datasets.io.text_encoding import decode_text
from prlib.errors import CorruptFileError, InputError, LimitExceededError
from prlib.vision.detection.engine.tables import build_tables
from prlib.vision.detection.haar_cascade import (
    CascadeStage,
    DecisionNode,
    DecisionTree,
    HaarCascade,
    convert_cascade_element,
    convert_feature_element,
)

MAX_CASCADE_MEGABYTES = 10
MAX_NODE_COUNT = 20_000
"""OpenCV's largest cascade has 8,468 decision nodes."""

# OpenCV accepts "--" inside a comment, as in the licence text of many cascades. XML does not.
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_DECLARATION = re.compile(r"<\?xml[^<>]*>")
_ROOT_START = re.compile(r"\s*<opencv_storage\b")
_FEATURE_TYPE = re.compile(r"[A-Z]{1,20}")


def read_cascade(data: bytes | str, name: str = "cascade.xml") -> HaarCascade:
    """Read a Haar cascade from ``opencv_traincascade``, ``opencv_haartraining`` or `to_xml`.

    Args:
        data: The contents of the XML file.
        name: The file's name, for error messages.

    Returns:
        A cascade that is safe to evaluate.

    Raises:
        LimitExceededError: If the file exceeds `MAX_CASCADE_MEGABYTES` or `MAX_NODE_COUNT`.
        CorruptFileError: If the file is truncated or has an invalid value.
        InputError: If the file is not a Haar cascade, or the evaluator does not support it.
    """
    if len(data) > MAX_CASCADE_MEGABYTES * 10**6:
        raise LimitExceededError(
            "training.cascade_file.too_large", name=name, limit=MAX_CASCADE_MEGABYTES
        )
    root = _parse_root(data if isinstance(data, str) else decode_text(data), name)
    kind = root.findtext("featureType", "HAAR").strip().upper()
    if kind != "HAAR" and _FEATURE_TYPE.fullmatch(kind):
        raise InputError("training.cascade_file.not_haar", name=name, kind=kind)
    is_legacy = root.find("size") is not None
    try:
        cascade = _convert_legacy_cascade(root) if is_legacy else convert_cascade_element(root)
        declared_count = int(root.findtext("stageNum", len(cascade.stages)))
    except KeyError as error:
        raise CorruptFileError(
            "training.cascade_file.missing_feature", name=name, index=error.args[0]
        ) from error
    except ValueError as error:
        raise CorruptFileError("training.cascade_file.malformed", name=name) from error
    if declared_count != len(cascade.stages):
        raise CorruptFileError(
            "training.cascade_file.stage_count",
            name=name,
            expected=declared_count,
            actual=len(cascade.stages),
        )
    node_count = sum(len(stage.features) for stage in cascade.stages)
    if node_count > MAX_NODE_COUNT:
        raise LimitExceededError(
            "training.cascade_file.too_complex", name=name, count=node_count, limit=MAX_NODE_COUNT
        )
    try:
        build_tables(cascade)
    except InputError as error:
        raise InputError(
            "training.cascade_file.unsupported", name=name, cause=error.message
        ) from error
    return cascade


def _parse_root(text: str, name: str) -> ElementTree.Element:
    """Return the element that has the stages."""
    # The line breaks are kept, so that an error has the file's line number.
    text = _COMMENT.sub(lambda match: "\n" * match[0].count("\n"), text.removeprefix("\ufeff"))
    text = _DECLARATION.sub("", text, count=1)
    if not text.lstrip().startswith("<"):
        raise InputError("training.cascade_file.not_xml", name=name)
    # This also excludes a document type, and so any entity expansion.
    if not _ROOT_START.match(text):
        raise InputError("training.cascade_file.not_cascade", name=name)
    try:
        root = ElementTree.fromstring(text.encode(errors="replace")).find("*[stages]")
    except ElementTree.ParseError as error:
        raise CorruptFileError(
            "training.cascade_file.syntax", name=name, line=error.position[0]
        ) from error
    if root is None:
        raise InputError("training.cascade_file.not_cascade", name=name)
    return root


def _convert_legacy_cascade(root: ElementTree.Element) -> HaarCascade:
    """Convert the format of OpenCV 1. As in OpenCV 4, a tree of stages is read as a sequence."""
    width, height = map(int, root.findtext("size", "").split())
    stages = tuple(
        CascadeStage(
            tuple(map(_convert_legacy_tree, stage.iterfind("trees/_"))),
            float(stage.findtext("stage_threshold", "")),
        )
        for stage in root.iterfind("stages/_")
    )
    return HaarCascade(width, height, stages)


def _convert_legacy_tree(element: ElementTree.Element) -> DecisionTree:
    nodes = []
    leaf_values: list[float] = []
    for node in element.iterfind("_"):
        branches = []
        for side in ("left", "right"):
            if (child := node.findtext(f"{side}_node")) is not None:
                branches.append(int(child))
            else:
                branches.append(-len(leaf_values))
                leaf_values.append(float(node.findtext(f"{side}_val", "")))
        (feature,) = map(convert_feature_element, node.iterfind("feature"))
        nodes.append(DecisionNode(feature, float(node.findtext("threshold", "")), *branches))
    return DecisionTree(tuple(nodes), tuple(leaf_values))
