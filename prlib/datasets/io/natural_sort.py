"""Natural sort order, in which numbers inside names compare by value."""

import re
from typing import Any

_DIGITS = re.compile(r"(\d{1,30})")


def make_natural_key(name: str) -> tuple[Any, ...]:
    """Return a sort key that puts "s2" before "s10", and is equal for "S01" and "s1"."""
    parts: list[Any] = _DIGITS.split(name.casefold())
    parts[1::2] = map(int, parts[1::2])
    return tuple(parts)
