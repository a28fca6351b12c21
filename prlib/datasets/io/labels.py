"""Convert text labels to a label array."""

import re
from collections.abc import Sequence

import numpy as np

# No leading zeros, so that "007" stays text, and at most 18 digits, so that it fits int64.
_CANONICAL_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def parse_labels(texts: Sequence[str]) -> np.ndarray:
    """Parse labels as integers if all of them are integers, and otherwise keep them as strings.

    Strings that differ only in case or whitespace, such as "Red" and "red", become one label with
    the spelling of the first.

    Args:
        texts: The label of each sample.

    Returns:
        Integer or string labels, shape (n_samples,).
    """
    unique_texts = dict.fromkeys(texts)
    if all(map(_CANONICAL_INTEGER.fullmatch, unique_texts)):
        return np.array(list(map(int, texts)))
    first_spellings: dict[str, str] = {}
    label_by_text = {
        text: first_spellings.setdefault(_normalise_label(text), text) for text in unique_texts
    }
    return np.array([label_by_text[text] for text in texts])


def _normalise_label(text: str) -> str:
    # A single letter keeps its case, because "a" and "A" may be two classes.
    return " ".join(text.casefold().split()) if len(text) > 1 else text
