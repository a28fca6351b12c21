"""Parsing of weights from text, as MATLAB, Python and spreadsheets print them."""

import re
import unicodedata
from collections import Counter

import numpy as np

from prlib.errors import InputError

type _Row = list[float]

# The lookbehind excludes the digits of identifiers, such as w1 or float64.
_NUMBER = r"(?<![a-z_\d.])[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|(?:nan|inf(?:inity)?)(?![a-z]))"
_NUMBER_PATTERN = re.compile(_NUMBER)
_METADATA_NAME = (
    r"(?:iter(?:ation)?s?|epochs?|updates?|steps?|pass(?:es)?|samples?|points?|index|count|errors?"
    r"|err|mse|loss|cost|criterion|acc(?:uracy)?|eta|lr|rate|time|[ijknt]|η"
    r"|迭代(?:次数)?|(?:修正|更新)?次数|轮数?|样本|错分数?|错误数?|误差|步长|序号|准则函数)"
)
_METADATA_HEADER = re.compile(
    rf"(?:n_|n |num_|no\.? )?{_METADATA_NAME}(?:[_ ]?(?:count|number))?|#|"
)
# Numbers that are not weights: counts and metrics, subscripts, comments and NumPy's annotations.
# The lookbehinds prevent a match attempt at every digit of a number, which takes quadratic time.
_METADATA = re.compile(
    rf"(?<![a-z]){_METADATA_NAME}[ \t]*+[:=#]?[ \t]*+{_NUMBER}(?:/\d+)?%?"
    rf"|^{_METADATA_NAME} =\s++{_NUMBER} *+$(?!\n *[-\d])"
    r"|第 *\d+ *[次轮步个]|(?<!\d)\d++ *(?:次|轮|(?:updates|iterations|epochs|steps|passes)\b)"
    r"|(?<=[a-z])[\[({]\d+[\])}](?= *=)|^[ \t]*+\d++ *:|^(?:in|out) ?\[\d+\]:|shape=\([\d, ]*\)"
    r"|^[ \t]*+(?:[%#]|//|>>).*|(?<!\d)\d++ ?[x×] ?\d+ (?:double|single)",
    re.MULTILINE,
)
_ELLIPSIS = re.compile(r"(?<![a-z])\.\.\.")
_MATLAB_SCALE = re.compile(r"1\.0e([-+]\d+) \*")
_MATLAB_COLUMNS = re.compile(
    r"columns? (\d+)(?: through \d+)?|列 (\d+)(?: 至 \d+)?|(\d+)(?: 至 \d+)? 列"
)
_ASSIGNMENT = re.compile(r"\w+(?:\([:,\d]*\))? *=")
_INNERMOST_BRACKETS = re.compile(r"\[([^\[\]]*+)\]")
_NESTED_BRACKETS = re.compile(r"\[(?:[\s,]*+\[[^\[\]]*+\])++\]")
_ACCOUNTING_NEGATIVE = re.compile(r"(?<![^,;\t\n])(?:\(([\d.]++)\)|([\d.]++)-)(?![^,;\t\n])")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_CELL_SEPARATOR = re.compile(r"[,;\t|]")
_WORD = re.compile(r"[^\W\d_]{2}")
_MAX_HEADER_CANDIDATES = 10
"""Each candidate takes one pass over all later lines."""


def parse_numbers(text: str) -> tuple[float, ...]:
    """Extract every number from `text`, whatever separates them."""
    return tuple(_find_numbers(_normalise_text(text)))


def parse_weight_text(text: str, discriminant_count: int, weight_count: int) -> np.ndarray:
    """Extract a table of weights from a program's output, without its counters and metrics.

    Args:
        text: The final weights, or the weights after each update.
        discriminant_count: The number of discriminants.
        weight_count: The number of weights of each, including the bias.

    Returns:
        A matrix for `prlib.linear.check_trace`, which validates its shape.

    Raises:
        InputError: If the printout is abbreviated, or its rows have different lengths.
    """
    text = _normalise_text(text)
    if _ELLIPSIS.search(text):
        raise InputError("linear.error.user_weights_abbreviated")
    if "[" not in text and "." not in text and re.search(r"\d(?:;|\t)[-+ ]*\d", text):
        text = _DECIMAL_COMMA.sub(".", text)
    text = _ACCOUNTING_NEGATIVE.sub(r"-\1\2", text)
    size = discriminant_count * weight_count
    lines = _drop_metadata_columns(text.split("\n"))
    lines = _METADATA.sub(
        lambda match: " " + "\n" * match.group().count("\n"), "\n".join(lines)
    ).split("\n")
    blocks = _parse_blocks(lines)
    rows = [row for block in blocks for _, row in block]
    if not rows:
        return np.empty(0)

    # A vector can span lines: NumPy wraps long rows, and MATLAB prints column vectors.
    bracket_rows = [
        row
        for body in _INNERMOST_BRACKETS.findall("\n".join(lines))
        for part in body.split(";")
        if (row := _find_numbers(part))
    ]
    matrix_rows = list(map(_find_numbers, _NESTED_BRACKETS.findall("\n".join(lines))))
    block_rows = [[value for _, row in block for value in row] for block in blocks]
    for sizes in ((size, weight_count), (size - discriminant_count, weight_count - 1)):
        for candidate in (rows, block_rows, bracket_rows, matrix_rows):
            if any(all(len(row) == length for row in candidate or [[]]) for length in sizes):
                return np.array(candidate)
    if len(rows) == 1 and len(rows[0]) % size == 0:  # Pasting can lose the line breaks.
        return np.reshape(rows, (-1, size))

    common_length = Counter(map(len, rows)).most_common(1)[0][0]
    for line_index, row in (item for block in blocks for item in block):
        if len(row) != common_length and not _WORD.match(lines[line_index].strip()):
            raise InputError(
                "linear.error.user_weight_row_length",
                line=line_index + 1,
                count=len(row),
                common_count=common_length,
            )
    return np.array([row for row in rows if len(row) == common_length])


def _normalise_text(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).lower().replace("−", "-").replace("–", "-")
    return "\n".join(text.splitlines())


def _find_numbers(text: str) -> _Row:
    return [float(number) for number in _NUMBER_PATTERN.findall(text)]


def _drop_metadata_columns(lines: list[str]) -> list[str]:
    """If a header row names counters or metrics, blank it and remove those columns below it."""
    candidate_count = 0
    for header_index, header in enumerate(lines):
        if _find_numbers(header) and not _WORD.search(_NUMBER_PATTERN.sub("", header)):
            break
        separator = _CELL_SEPARATOR.search(header)
        delimiter = separator and separator.group()
        names = [name.strip(" \"'") for name in header.split(delimiter)]
        is_weight = [not _METADATA_HEADER.fullmatch(name) for name in names]
        if _find_numbers(header) or sum(is_weight) < 2 or all(is_weight):
            continue
        if (candidate_count := candidate_count + 1) > _MAX_HEADER_CANDIDATES:
            break
        table = [line.split(delimiter) for line in lines[header_index + 1 :]]
        if not any(len(cells) == len(names) for cells in table):
            continue
        return [""] * (header_index + 1) + [
            " ".join(np.compress(is_weight, cells) if len(cells) == len(names) else cells)
            for cells in table
        ]
    return lines


def _parse_blocks(lines: list[str]) -> list[list[tuple[int, _Row]]]:
    """Group the (line index, numbers) of each line into the values that MATLAB displays in turn.

    A block's common scale factor is applied, and its wrapped columns are joined.
    """
    blocks: list[list[tuple[int, _Row]]] = [[]]
    scale = 1.0
    wrapped_index = None
    for line_index, line in enumerate(lines):
        line = line.strip()
        if match := _MATLAB_COLUMNS.fullmatch(line):
            wrapped_index = None if match.group(match.lastindex or 0) == "1" else 0
            if wrapped_index is None:
                blocks.append([])
        elif match := _MATLAB_SCALE.fullmatch(line):
            blocks.append([])
            scale, wrapped_index = float(f"1e{match.group(1)}"), None
        elif _ASSIGNMENT.fullmatch(line):
            blocks.append([])
            scale, wrapped_index = 1.0, None
        elif row := [value * scale for value in _find_numbers(line)]:
            follows_gap = blocks[-1] and blocks[-1][-1][0] < line_index - 1
            if wrapped_index is not None and wrapped_index < len(blocks[-1]):
                blocks[-1][wrapped_index][1].extend(row)
                wrapped_index += 1
            elif follows_gap:  # `disp` prints no name, so only an empty line ends a block.
                blocks.append([(line_index, _find_numbers(line))])
                scale, wrapped_index = 1.0, None
            else:
                blocks[-1].append((line_index, row))
    return [block for block in blocks if block]
