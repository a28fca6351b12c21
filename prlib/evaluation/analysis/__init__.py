"""Numerical analysis of one split: the learned subspaces, and the evidence for single predictions.

`prlib.report.faces` draws these results.
"""

from prlib.evaluation.analysis.prediction import FittedRecogniser, PredictionExplanation
from prlib.evaluation.analysis.probes import (
    ProbeAnalysis,
    analyse_selected_probe,
    contains_face,
    create_probes,
    find_next_misclassification,
    occlude_probe,
)
from prlib.evaluation.analysis.subspace import (
    PROJECTION_METHODS,
    Projection2D,
    Reconstruction,
    SubspaceAnalysis,
)

__all__ = [
    "PROJECTION_METHODS",
    "FittedRecogniser",
    "PredictionExplanation",
    "ProbeAnalysis",
    "Projection2D",
    "Reconstruction",
    "SubspaceAnalysis",
    "analyse_selected_probe",
    "contains_face",
    "create_probes",
    "find_next_misclassification",
    "occlude_probe",
]
