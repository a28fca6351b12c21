"""The face recognition lab: evaluate and explain recognisers on a face set."""

import streamlit as st

from pages._ui.common.layout import render_page_header

render_page_header("faces")

# These imports are slow, so the header is rendered first.
from pages._ui.common.errors import catch_input_errors  # noqa: E402
from pages._ui.common.workspace import get_session  # noqa: E402
from pages._ui.faces.comparison_view import render_comparison_view  # noqa: E402
from pages._ui.faces.curve_view import render_classic_view, render_curve_view  # noqa: E402
from pages._ui.faces.dataset.selector import render_dataset_selector  # noqa: E402
from pages._ui.faces.error_analysis import render_error_analysis_view  # noqa: E402
from pages._ui.faces.explain.prediction_view import render_prediction_view  # noqa: E402
from pages._ui.faces.explain.subspace_view import render_subspace_view  # noqa: E402
from pages._ui.faces.notices import render_notices  # noqa: E402
from pages._ui.faces.paper_view import render_paper_view  # noqa: E402
from pages._ui.faces.report_bar import render_report_bar  # noqa: E402
from pages._ui.faces.session import FaceSession  # noqa: E402
from pages._ui.faces.settings import render_settings  # noqa: E402
from pages._ui.faces.view_state import VIEW_NAMES  # noqa: E402
from pages._ui.faces.widgets import render_tab_bar  # noqa: E402

VIEW_RENDERERS = {
    "comparison": render_comparison_view,
    "classic": render_classic_view,
    "curves": render_curve_view,
    "paper_table": render_paper_view,
    "errors": render_error_analysis_view,
    "insight": render_subspace_view,
    "decision": render_prediction_view,
}

session = get_session(FaceSession)
# Containers keep the positions of later elements fixed. A moved input loses the text being typed.
with st.container():
    render_dataset_selector(session.dataset)
    session.synchronise()
    render_notices(session)
settings_column, results_column = st.columns([1, 2.9], gap="medium")
with settings_column:
    render_settings(session)
with results_column:
    render_tab_bar(session, "faces.view", "name", VIEW_NAMES)
    with st.container(), catch_input_errors():
        VIEW_RENDERERS[session.view.name](session)
    render_report_bar(session)
