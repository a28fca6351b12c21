"""Revisions of the methods. A revision rises whenever a method's results change.

A report stores the revisions that computed it, so that a later change is not taken for an error.
"""

from typing import Any

from prlib.experiments.serialization import get_lab_name

DETECTOR_KEY = "detector"
DETECTOR_REVISION = 2
"""Of prlib's own face detector. The baseline detector has not changed."""

_FIRST_REVISION = 1


def get_method_revisions(experiment: Any) -> dict[str, int]:
    """Return the revision of each method of the experiment's lab that has changed since the first.

    Returns:
        Revisions by key in the face catalogue, or by `DETECTOR_KEY`.
    """
    match get_lab_name(experiment):
        case "camera" if not experiment.settings.plain:
            return {DETECTOR_KEY: DETECTOR_REVISION}
        case "faces":
            from prlib.evaluation import CATALOGUE

            return {
                key: method.revision
                for key, method in CATALOGUE.items()
                if method.revision > _FIRST_REVISION
            }
    return {}


def find_changed_methods(experiment: Any, saved_revisions: dict[str, int]) -> list[str]:
    """Return the keys of the methods that have changed since `saved_revisions` were stored."""
    return [
        key
        for key, revision in get_method_revisions(experiment).items()
        if saved_revisions.get(key, _FIRST_REVISION) < revision
    ]
