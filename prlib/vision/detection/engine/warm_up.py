"""Background compilation of the kernels, so that a page can paint before the first detection."""

import threading
from concurrent.futures import Future

import numpy as np

from prlib.vision.detection.engine.evaluator import count_passed_stages
from prlib.vision.detection.haar_cascade import load_cascade
from prlib.vision.detection.pose import Pose
from prlib.vision.detection.pyramid import ImagePyramid
from prlib.vision.detection.texture import align_to_symmetry_axis

PRELOADED_CASCADES = ("alt2", "alt", "eye", "profile")
"""The cascades that detection and tracking use with the default settings."""

_completion: Future[None] = Future()
_start_lock = threading.Lock()


def start_engine_warm_up() -> Future[None]:
    """Compile the kernels or load them from the disk cache, and parse the cascades, in a thread.

    Detection is correct without this call, but then its first call does that work.

    Returns:
        The future of the warm-up. Only the first call starts a thread, and none blocks.
    """
    with _start_lock:
        if not (_completion.running() or _completion.done()):
            _completion.set_running_or_notify_cancel()
            # A daemon thread, unlike an executor's, does not delay the exit of the process.
            threading.Thread(target=_run_warm_up, name="cascade-warm-up", daemon=True).start()
    return _completion


def is_engine_ready() -> bool:
    """Return whether the warm-up has ended. After a failure, detection raises the same error."""
    return _completion.done()


def _run_warm_up() -> None:
    try:
        for name in PRELOADED_CASCADES:
            count_passed_stages(load_cascade(name), np.zeros((1, 1), np.uint8))
        align_to_symmetry_axis(ImagePyramid(np.zeros((1, 1), np.uint8)), Pose(0, 0, 1))
    except Exception as error:
        _completion.set_exception(error)
    else:
        _completion.set_result(None)
