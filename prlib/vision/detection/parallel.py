"""Thread-level parallelism for the levels of an image search."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2

MAX_THREAD_COUNT = 8


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """Apply a function that releases the GIL to each item, and return the results in order.

    The number of threads follows OpenCV's, so ``cv2.setNumThreads(1)`` makes detection sequential.
    """
    thread_count = min(cv2.getNumThreads(), MAX_THREAD_COUNT, len(items))
    if thread_count <= 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(thread_count, thread_name_prefix="cascade") as executor:
        return list(executor.map(function, items))
