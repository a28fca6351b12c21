"""Compilation of the training kernels ahead of their first use."""

import threading
from functools import cache

import numpy as np

from prlib.linear.catalogue import RULE_CATALOGUE
from prlib.linear.problem import TrainingConfig
from prlib.linear.rules.base import LearningRule
from prlib.linear.training import train_rule

_compilation_started = threading.Lock()  # Acquired once per process, and never released.
_compilation_finished = threading.Event()


def start_background_compilation(delay_seconds: float = 0.0) -> None:
    """Compile the kernels of all rules on a daemon thread. Only the first call has an effect.

    Args:
        delay_seconds: The time to wait before compiling. Numba holds the GIL for long periods,
            so a caller can let more urgent work finish first.
    """
    if not _compilation_started.acquire(blocking=False):
        return
    thread = threading.Timer(delay_seconds, _warm_up_all_rules)
    thread.name = "prlib-compiler"
    thread.daemon = True
    thread.start()


def is_compilation_finished() -> bool:
    """Return whether the thread of `start_background_compilation` has compiled every kernel."""
    return _compilation_finished.is_set()


@cache
def warm_up_rule(rule: LearningRule) -> None:
    """Train `rule` once on a minimal problem, so that later timings exclude compilation."""
    # The same point in both classes makes Ho-Kashyap test separability, which imports SciPy.
    X = np.zeros((2, 2))
    train_rule(rule, TrainingConfig(margin=1, max_updates=1), X, labels=np.arange(2), class_count=2)


def _warm_up_all_rules() -> None:
    for rule in RULE_CATALOGUE.values():
        if not rule.is_closed_form:  # Those have no kernel, and some import scikit-learn.
            warm_up_rule(rule)
    _compilation_finished.set()
