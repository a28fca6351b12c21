"""Decode text and file names whose encoding is not declared."""

import re

# The encodings in which English and Chinese systems save text without a byte order mark.
_ENCODINGS = ["utf-8", "gb18030", "cp1252"]
_SURROGATE_ESCAPE = re.compile("[\udc80-\udcff]")


def decode_text(data: bytes) -> str:
    """Decode `data` by its byte order mark, or else as UTF-8, GB18030 or Windows-1252."""
    from bs4.dammit import UnicodeDammit

    return (data and UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup) or ""


def decode_file_names(names: list[str]) -> list[str]:
    """Decode file names that an archive or a file system stores without an encoding.

    The names are decoded together, because one name is too short to identify its encoding.

    Args:
        names: Names whose undecodable bytes are held as surrogate escapes. A name without any
            is already decoded, and is returned unchanged.

    Returns:
        The decoded names, in the same order.
    """
    escaped_names = list(filter(_SURROGATE_ESCAPE.search, names))
    if not escaped_names:
        return names
    # No name contains NUL. The leading slash keeps a name from being read as a byte order mark.
    data = ("/" + "\0".join(escaped_names)).encode(errors="surrogateescape")
    decoded_names = dict(zip(escaped_names, decode_text(data)[1:].split("\0"), strict=False))
    return [decoded_names.get(name, name) for name in names]
