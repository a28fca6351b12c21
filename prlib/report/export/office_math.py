"""Conversion of LaTeX, through MathML, to Office Math (OMML), which Word can edit."""

from collections.abc import Iterable
from itertools import takewhile
from xml.etree.ElementTree import Element, fromstring
from xml.sax.saxutils import escape, quoteattr

from latex2mathml.converter import convert

OFFICE_MATH_NAMESPACE = "http://schemas.openxmlformats.org/officeDocument/2006/math"

# For each MathML element, the OMML element followed by the OMML names of its children.
_LAYOUT_ELEMENTS = {
    "mfrac": ("f", "num", "den"),
    "msub": ("sSub", "e", "sub"),
    "msup": ("sSup", "e", "sup"),
    "msubsup": ("sSubSup", "e", "sub", "sup"),
    "munderover": ("sSubSup", "e", "sub", "sup"),
    "munder": ("limLow", "e", "lim"),
    "mover": ("limUpp", "e", "lim"),
}
_TOKEN_ELEMENTS = ("mi", "mn", "mo", "mtext")
_COMBINING_ACCENTS = {"^": "\u0302", "~": "\u0303", "¯": "\u0305", "―": "\u0305", "→": "\u20d7"}
_NARY_OPERATORS = ("∑", "∏")
_NARY_OPERAND_TERMINATORS = set(",=<>≤≥")
# Word adds spacing around these. Other symbols are emitted as normal text, because LibreOffice
# rejects an operator without operands and an unmatched bracket.
_INFIX_OPERATORS = set("=<>≤≥+−×·←∝∈")
_EM_SPACE = "\u2003"
_THIN_SPACE = "\u2009"


def convert_latex_to_office_math(latex: str) -> str:
    """Convert a LaTeX formula, without delimiters, to the XML of an ``m:oMathPara`` element."""
    mathml = fromstring(convert(latex, xmlns=""))
    equation = _format_element("oMath", _convert_siblings(mathml))
    return f'<m:oMathPara xmlns:m="{OFFICE_MATH_NAMESPACE}">{equation}</m:oMathPara>'


def _convert_siblings(nodes: Iterable[Element]) -> str:
    """Convert a sequence of nodes. In OMML, unlike MathML, a sum contains its operand."""
    xml = ""
    remaining = list(nodes)
    while remaining:
        node = remaining.pop(0)
        if node.tag.startswith(("msub", "munder")) and node[0].text in _NARY_OPERATORS:
            operand_nodes = list(
                takewhile(lambda sibling: sibling.text not in _NARY_OPERAND_TERMINATORS, remaining)
            )
            xml += _convert_nary_operator(node, _convert_siblings(operand_nodes))
            del remaining[: len(operand_nodes)]
        elif node.tag == "mo" and node.text in _INFIX_OPERATORS and xml and remaining:
            xml += _format_run(node.text, is_normal_text=False)
        else:
            xml += _convert_node(node)
    return xml


def _convert_node(node: Element) -> str:
    if node.tag in _TOKEN_ELEMENTS:
        text = node.text or ""
        is_variable = node.tag == "mi" and len(text) == 1 and node.get("mathvariant") != "normal"
        return _format_run(text, is_normal_text=not is_variable)
    if node.tag == "mspace":
        is_quad = node.get("width", "").startswith(("1", "2"))
        return _format_run(_EM_SPACE if is_quad else _THIN_SPACE)
    if node.tag == "mover" and node[1].text in _COMBINING_ACCENTS:
        properties = _format_properties("acc", chr=_COMBINING_ACCENTS[node[1].text])
        return _format_element("acc", properties, _format_element("e", _convert_node(node[0])))
    if node.tag in _LAYOUT_ELEMENTS:
        element_name, *child_names = _LAYOUT_ELEMENTS[node.tag]
        children = map(_format_element, child_names, map(_convert_node, node), strict=False)
        return _format_element(element_name, *children)
    if node.tag == "msqrt":
        properties = _format_properties("rad", degHide="1")
        return _format_element("rad", properties, _format_element("deg"), _convert_argument(node))
    if node.tag == "mtable":
        rows = (_format_element("mr", *map(_convert_argument, row)) for row in node)
        return _format_element("m", *rows)
    if len(node) > 1 and node[0].get("fence") == node[-1].get("fence") == "true":
        properties = _format_properties("d", begChr=node[0].text or "", endChr=node[-1].text or "")
        return _format_element("d", properties, _convert_argument(node[1:-1]))
    return _convert_siblings(node)


def _convert_argument(nodes: Iterable[Element]) -> str:
    return _format_element("e", _convert_siblings(nodes))


def _convert_nary_operator(node: Element, operand_xml: str) -> str:
    operator, lower_limit, *upper_limit = node
    properties = _format_properties(
        "nary", chr=operator.text or "", limLoc="undOvr", supHide="0" if upper_limit else "1"
    )
    return _format_element(
        "nary",
        properties,
        _format_element("sub", _convert_node(lower_limit)),
        _format_element("sup", _convert_siblings(upper_limit)),
        _format_element("e", operand_xml),
    )


def _format_run(text: str, is_normal_text: bool = True) -> str:
    properties = _format_element("rPr", "<m:nor/>") if is_normal_text else ""
    return _format_element("r", properties, f'<m:t xml:space="preserve">{escape(text)}</m:t>')


def _format_properties(element_name: str, **properties: str) -> str:
    children = (f"<m:{name} m:val={quoteattr(value)}/>" for name, value in properties.items())
    return _format_element(f"{element_name}Pr", *children)


def _format_element(name: str, *children: str) -> str:
    return f"<m:{name}>{''.join(children)}</m:{name}>"
