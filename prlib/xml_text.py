"""Replacement of the characters that XML 1.0 forbids.

A label read from a file may contain a control character. python-docx raises an exception on one,
and vl-convert aborts the process.
"""

import re
from typing import Any

_REPLACEMENT_CHARACTER = "\ufffd"
_FORBIDDEN_PATTERN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_FORBIDDEN_IN_LINE_PATTERN = re.compile(rf"{_FORBIDDEN_PATTERN.pattern}|[\t\n\r]")


def replace_xml_unsafe(value: Any, *, single_line: bool = False) -> Any:
    """Replace each character that is invalid in XML with U+FFFD.

    Args:
        value: A string, or nested dictionaries and lists, which are processed recursively.
        single_line: Whether to replace tabs and line breaks too.

    Returns:
        A sanitised copy of `value`. Objects of other types are returned unchanged.
    """
    pattern = _FORBIDDEN_IN_LINE_PATTERN if single_line else _FORBIDDEN_PATTERN

    def sanitise_node(node: Any) -> Any:
        match node:
            case str():
                return pattern.sub(_REPLACEMENT_CHARACTER, node)
            case dict():
                return {sanitise_node(key): sanitise_node(item) for key, item in node.items()}
            case list():
                return [sanitise_node(item) for item in node]
        return node

    return sanitise_node(value)
