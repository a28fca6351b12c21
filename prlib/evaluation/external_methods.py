"""Import of a classifier that the user names as ``module:Class``.

Importing runs the module, so only a name from the user's own command line or script may be passed
here, and never one from an experiment file or from the page.
"""

import pkgutil

from sklearn.base import clone

from prlib.errors import InputError
from prlib.evaluation.estimator_adapter import Estimator
from prlib.evaluation.task import describe_exception


def import_estimator(name: str) -> Estimator:
    """Import a classifier.

    Args:
        name: ``module:attribute``. The attribute is a classifier, or a class or function that
            returns one when it is called without arguments.

    Returns:
        The unfitted classifier.

    Raises:
        InputError: If the import or the call fails, or the result lacks `fit` or `predict`.
    """
    try:
        estimator = pkgutil.resolve_name(name)
        if isinstance(estimator, type) or (callable(estimator) and not hasattr(estimator, "fit")):
            estimator = estimator()
        clone(estimator, safe=False)  # Every split fits a clone.
    except Exception as error:  # The user's module can raise anything.
        raise InputError(
            "faces.error.import_failed", method=name, reason=describe_exception(error)
        ) from error
    if not hasattr(estimator, "fit") or not hasattr(estimator, "predict"):
        raise InputError(
            "faces.error.not_a_classifier", method=name, type_name=type(estimator).__name__
        )
    return estimator
