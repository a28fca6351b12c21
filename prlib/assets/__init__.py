"""Paths of the data files that are installed with prlib."""

from pathlib import Path

_ASSET_DIRECTORY = Path(__file__).parent

# The font is bundled so that Chinese text renders on a machine without CJK fonts.
FONT_DIRECTORY = _ASSET_DIRECTORY
FONT_PATH = FONT_DIRECTORY / "NotoSansCJKsc-Subset.otf"
FONT_FAMILY = "Noto Sans CJK SC"

# Eileen Collins, by NASA (public domain).
SAMPLE_PHOTO_PATH = _ASSET_DIRECTORY / "astronaut.jpg"
