"""Rasterisation of text in any script. OpenCV's built-in fonts cover only ASCII."""

import io
import os
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from html import escape
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from prlib.assets import FONT_DIRECTORY, FONT_FAMILY, FONT_PATH
from prlib.xml_text import replace_xml_unsafe

_SYSTEM_FONT_DIRECTORIES = (
    "$WINDIR/Fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "/usr/share/fonts",
    "/usr/local/share/fonts",
)
_LINE_HEIGHT_EM = 1.5
_BASELINE_OFFSET_EM = 1.12
_COVERAGE_TEST_FONT_SIZE_PIXELS = 16
_NONCHARACTER = "\U0010ffff"
"""No font maps this code point, so it renders as the font's missing-glyph symbol."""


@lru_cache(maxsize=256)
def render_text_mask(text: str, font_size: int) -> np.ndarray:
    """Rasterise one line of text, with system fonts for characters that the bundled font lacks.

    Args:
        text: The text. Control characters are replaced by U+FFFD.
        font_size: The font size in pixels.

    Returns:
        The opacity, `uint8` of shape (1.5 * font_size, width). It is cached and read-only.
    """
    text = replace_xml_unsafe(unicodedata.normalize("NFC", text), single_line=True)
    font = _load_bundled_font(font_size)
    if not text.isascii() and not _has_glyphs(font, text):
        return _render_shaped_text(text, font_size)
    mask = Image.new("L", (int(font.getlength(text)) + 1, round(_LINE_HEIGHT_EM * font_size)))
    ImageDraw.Draw(mask).text((0, _BASELINE_OFFSET_EM * font_size), text, 255, font, anchor="ls")
    return np.asarray(mask)


@lru_cache(maxsize=16)
def _load_bundled_font(font_size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONT_PATH, font_size)


def _has_glyphs(font: ImageFont.FreeTypeFont, text: str) -> bool:
    """Return whether `font` has a glyph for every visible character of `text`."""
    missing_glyph = bytes(font.getmask(_NONCHARACTER))
    visible_characters = {
        character
        for character in text
        if not unicodedata.category(character).startswith(("C", "Z"))
    }
    return all(bytes(font.getmask(character)) != missing_glyph for character in visible_characters)


def _render_shaped_text(text: str, font_size: int) -> np.ndarray:
    """Rasterise through SVG, which shapes Arabic and Indic scripts. Pillow cannot on Windows."""
    import vl_convert

    vl_convert.register_font_directory(str(FONT_DIRECTORY))
    spans = "".join(
        f"<tspan font-family=\"'{escape(family)}'\">{escape(' '.join(words))}</tspan> "
        for family, words in groupby(text.split(), _find_font_family)
    )
    max_width = 2 * font_size * len(text)
    height = round(_LINE_HEIGHT_EM * font_size)
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{max_width}" height="{height}">'
        f'<text x="{font_size // 2}" y="{_BASELINE_OFFSET_EM * font_size}" font-size="{font_size}">'
        f"{spans}</text></svg>"
    )
    mask = Image.open(io.BytesIO(vl_convert.svg_to_png(svg))).getchannel("A")
    left, _, right, _ = mask.getbbox() or (0, 0, 1, 0)
    return np.asarray(mask)[:, left:right]


@lru_cache(maxsize=256)
def _find_font_family(word: str) -> str:
    """Return the family of the first font that covers `word`, or else the bundled family."""
    for font in _iter_available_fonts():
        if _has_glyphs(font, word):
            family, _ = font.getname()
            return family or FONT_FAMILY
    return FONT_FAMILY


def _iter_available_fonts() -> Iterator[ImageFont.FreeTypeFont]:
    """Yield the bundled font, then the system's fonts with the sans-serif ones first."""
    yield _load_bundled_font(_COVERAGE_TEST_FONT_SIZE_PIXELS)
    directories = (Path(os.path.expandvars(directory)) for directory in _SYSTEM_FONT_DIRECTORIES)
    paths = [path for directory in directories for path in directory.rglob("*.[ot]t[fc]")]
    for path in sorted(paths, key=lambda path: ("sans" not in path.name.lower(), path.stem)):
        try:
            yield ImageFont.truetype(path, _COVERAGE_TEST_FONT_SIZE_PIXELS)
        except OSError:  # Bitmap emoji fonts load only at their fixed sizes.
            continue
