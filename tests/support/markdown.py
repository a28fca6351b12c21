"""Parsing and execution of the documentation's Markdown, for tests/test_docs.py."""

import ast
import io
import re
import tokenize
from collections import Counter
from contextlib import redirect_stdout
from decimal import Decimal

_PYTHON_BLOCK_PATTERN = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
_CODE_BLOCK_PATTERN = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
_HEADING_PATTERN = re.compile(r"^#+ +(.+)$", re.MULTILINE)
_RELATIVE_LINK_PATTERN = re.compile(r"\]\((?!https?:)([^)#\s]*)(?:#([^)\s]*))?[^)]*\)")

# A comment shows output if it starts with a Python literal, or is a single word.
_OUTPUT_COMMENT_PATTERN = re.compile(r"""[-\d\[({'"]|(True|False|None)\b|\w+$""")
_NUMBER_PATTERN = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?")
_OUTPUT_TOKEN_PATTERN = re.compile(rf"{_NUMBER_PATTERN.pattern}|\w+|\S")
_PROSE_SEPARATORS = (":", ",", ";")


def extract_examples(markdown):
    """Return the source of each fenced Python block."""
    return _PYTHON_BLOCK_PATTERN.findall(markdown)


def extract_relative_links(markdown):
    """Return the (path, anchor) of each relative link. Either may be empty."""
    return _RELATIVE_LINK_PATTERN.findall(_CODE_BLOCK_PATTERN.sub("", markdown))


def extract_anchors(markdown):
    """Return the anchors that GitHub generates for the headings."""
    anchors = set()
    slug_counts = Counter()
    for heading in _HEADING_PATTERN.findall(_CODE_BLOCK_PATTERN.sub("", markdown)):
        slug = re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")
        anchors.add(f"{slug}-{slug_counts[slug]}" if slug_counts[slug] else slug)
        slug_counts[slug] += 1
    return anchors


def select_examples_without_data(examples, data_file_names):
    """Return the examples that neither read a data file nor use a name from one that does."""
    selected_examples = []
    unavailable_names = set()
    for example in examples:
        nodes = list(ast.walk(ast.parse(example)))
        defined_names = _get_defined_names(nodes)
        used_names = {node.id for node in nodes if isinstance(node, ast.Name)}
        reads_data_file = any(file_name in example for file_name in data_file_names)
        if reads_data_file or (used_names - defined_names) & unavailable_names:
            unavailable_names |= defined_names
        else:
            unavailable_names -= defined_names
            selected_examples.append(example)
    return selected_examples


def run_examples(examples, file_name):
    """Execute examples in one namespace, and compare their outputs with their comments.

    The trailing comment of a top-level expression is compared with what the expression prints
    or, if it prints nothing, with its value.

    Args:
        examples: Python sources, in order.
        file_name: Name to show in tracebacks.

    Returns:
        A (statement, comment, actual output) tuple for each mismatch.
    """
    namespace = {"__name__": "__main__"}
    mismatches = []
    for example in examples:
        comments = _extract_comments(example)
        for statement in ast.parse(example).body:
            comment = comments.get(statement.end_lineno, "")
            if isinstance(statement, ast.Expr) and _OUTPUT_COMMENT_PATTERN.match(comment):
                outputs = _evaluate_outputs(statement.value, namespace, file_name)
                if not any(is_output_shown(output, comment) for output in outputs):
                    mismatches.append((ast.unparse(statement), comment, outputs[0]))
            else:
                exec(compile(ast.Module([statement]), file_name, "exec"), namespace)
    return mismatches


def is_output_shown(output, comment):
    """Return whether `comment` is `output`, optionally followed by a separator and prose.

    Whitespace is ignored, and numbers are compared at the precision of the comment.
    """
    output_tokens = _OUTPUT_TOKEN_PATTERN.findall(output)
    comment_tokens = _OUTPUT_TOKEN_PATTERN.findall(comment)
    shown_tokens = comment_tokens[: len(output_tokens)]
    prose_tokens = comment_tokens[len(output_tokens) :]
    if len(shown_tokens) < len(output_tokens):
        return False
    if prose_tokens and prose_tokens[0] not in _PROSE_SEPARATORS:
        return False
    return all(map(_is_token_shown, output_tokens, shown_tokens, strict=True))


def _is_token_shown(actual, shown):
    if not (_NUMBER_PATTERN.fullmatch(actual) and _NUMBER_PATTERN.fullmatch(shown)):
        return actual == shown
    last_digit_value = Decimal(10) ** Decimal(shown).as_tuple().exponent
    return abs(Decimal(actual) - Decimal(shown)) <= last_digit_value / 2


def _evaluate_outputs(expression, namespace, file_name):
    """Return the accepted renderings of an expression: its printed text, or its repr and str."""
    with redirect_stdout(io.StringIO()) as stdout:
        value = eval(compile(ast.Expression(expression), file_name, "eval"), namespace)
    return [stdout.getvalue()] if stdout.getvalue() else [repr(value), str(value)]


def _extract_comments(source):
    return {
        token.start[0]: token.string.removeprefix("#").strip()
        for token in tokenize.generate_tokens(io.StringIO(source).readline)
        if token.type == tokenize.COMMENT
    }


def _get_defined_names(nodes):
    names = set()
    for node in nodes:
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
                names.add(name)
            case ast.alias(name, asname):
                names.add(asname or name.partition(".")[0])
    return names
