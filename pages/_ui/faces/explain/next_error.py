"""The search for the next misclassified test image, in any split."""

from collections.abc import Mapping

import numpy as np
import streamlit as st

from pages._ui.common.i18n import get_language, t
from pages._ui.faces.session import FaceSession
from prlib.evaluation.analysis import (
    FittedRecogniser,
    SubspaceAnalysis,
    find_next_misclassification,
)
from prlib.evaluation.misclassifications import find_next_error_position
from prlib.evaluation.plan_builders import COMPARISON
from prlib.report.faces.labels import get_method_names, join_names


def select_next_error(
    session: FaceSession,
    analysis: SubspaceAnalysis,
    recognisers: Mapping[str, FittedRecogniser],
    probes: np.ndarray,
) -> None:
    """Select the next error of one of `recognisers`, or say where there is none.

    The models classify the rest of their own split. The errors of the other splits are taken from
    the comparison, which has no additional occlusion.

    Args:
        session: The lab's session.
        analysis: Supplies the displayed split.
        recognisers: The models of that split by catalogue key, at least one.
        probes: Its test images after corruption, shape (n_test, h, w).
    """
    settings = session.settings.selected.explanation
    split_index = analysis.split.repeat
    if session.get_explained_split().repeat != split_index:
        return  # An earlier click has left this split, and the page has not rerun yet.
    probe_index = min(settings.probe_number, len(probes)) - 1
    next_index = find_next_misclassification(
        list(recognisers.values()),
        probes,
        analysis.labels[analysis.split.test_indices],
        occlusion_percent=settings.occlusion_percent,
        current_index=probe_index,
    )
    position = None if next_index is None else (split_index, next_index)
    scope = "split"
    is_split_exhausted = next_index is None or next_index <= probe_index
    has_comparison = session.results.get_error(COMPARISON) is None
    if is_split_exhausted and has_comparison and not settings.occlusion_percent:
        evaluation = session.results.get_evaluation()
        scope = "all" if evaluation.is_complete else "incomplete"
        end_position = (split_index, len(probes))
        position = (
            find_next_error_position(evaluation.results, recognisers, end_position) or position
        )

    if position is None:
        language = get_language()
        names = join_names(get_method_names(recognisers, language), language)
        st.toast(t(f"faces.no_next_error.{scope}", methods=names, split=split_index + 1))
    else:
        session.select_probe(*position)
