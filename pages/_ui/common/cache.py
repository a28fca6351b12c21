"""Per-session memoisation.

`st.cache_data` and `st.cache_resource` are process-wide by default, and hash their arguments.
These caches keep results on uploaded images private to one session, and are freed with it.
"""

import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import streamlit as st
from cachetools import LRUCache


class MemoCache[K: Hashable, V]:
    """A least-recently-used cache of computed values.

    Store it on the object whose lifetime it should share. It does not use the session state, so
    it also works outside the script thread.

    Args:
        max_entries: Maximum number of values, or None for no limit.
    """

    def __init__(self, max_entries: int | None = 1) -> None:
        self._values: LRUCache[K, V] = LRUCache(math.inf if max_entries is None else max_entries)

    def __len__(self) -> int:
        return len(self._values)

    def get_or_compute(self, key: K, compute: Callable[[], V]) -> V:
        """Return the cached value of `key`, computing and storing it on a miss.

        Args:
            key: All inputs on which the value depends.
            compute: Computes the value. If it raises an exception, nothing is stored.

        Returns:
            The value, which may be None.
        """
        if key in self._values:
            return self._values[key]
        value = compute()
        self._values[key] = value
        return value

    def get(self, key: K) -> V | None:
        """Return the cached value of `key`, or None on a miss."""
        return self._values.get(key)

    def put(self, key: K, value: V) -> None:
        """Store `value` under `key`, evicting the least recently used entry if necessary."""
        self._values[key] = value

    def retain(self, predicate: Callable[[K], bool]) -> None:
        """Remove every entry whose key does not satisfy `predicate`."""
        for key in list(self._values):
            if not predicate(key):
                del self._values[key]

    def clear(self) -> None:
        """Remove all entries."""
        self._values.clear()


class _ScopedCache(NamedTuple):
    scope: object
    cache: MemoCache[Hashable, Any]


def get_or_compute[V](
    name: str,
    key: Hashable,
    compute: Callable[[], V],
    *,
    scope: object = None,
    max_entries: int | None = 1,
) -> V:
    """Memoise a value in a named cache in the session state.

    Args:
        name: Name of the cache, prefixed with the lab, such as ``"faces.subspace_analysis"``.
        key: Hashable inputs on which the value depends.
        compute: Computes the value on a miss.
        scope: An input that is compared by identity, such as an image. The cache is emptied
            when it changes.
        max_entries: Capacity of the cache, or None for no limit.

    Returns:
        The cached or computed value.
    """
    state_key = _get_state_key(name)
    scoped_cache = st.session_state.get(state_key)
    if scoped_cache is None or scoped_cache.scope is not scope:
        scoped_cache = _ScopedCache(scope, MemoCache(max_entries))
        st.session_state[state_key] = scoped_cache
    return scoped_cache.cache.get_or_compute(key, compute)


def clear_cache(name: str) -> None:
    """Remove the session's cache `name`, if it exists."""
    st.session_state.pop(_get_state_key(name), None)


def _get_state_key(name: str) -> str:
    return f"{name}:cache"
