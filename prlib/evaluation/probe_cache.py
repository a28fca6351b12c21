"""Corrupted test images, generated once for all methods of a plan."""

import threading
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from cachetools import LRUCache

_MAX_BYTES = 32_000_000


class ProbeCache:
    """A thread-safe LRU cache. A copy in another process starts empty."""

    def __init__(self) -> None:
        self._entries: LRUCache[Hashable, np.ndarray] = LRUCache(
            _MAX_BYTES, getsizeof=lambda images: images.nbytes
        )
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return ProbeCache, ()

    def get_or_compute(self, key: Hashable, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """Return a private copy of the images under `key`, which an estimator may overwrite."""
        with self._lock:
            images = self._entries.get(key)
            if images is None:
                images = compute()
                if images.nbytes > _MAX_BYTES:
                    return images
                self._entries[key] = images
        return images.copy()

    def clear(self) -> None:
        """Release all images."""
        with self._lock:
            self._entries.clear()
