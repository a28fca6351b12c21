"""The view that checks the user's program, and the downloads of the rules' traces."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pages._ui.common.bound_controls import render_bound_choice
from pages._ui.common.downloads import render_download_button, render_download_progress
from pages._ui.common.errors import catch_input_errors
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.common.uploader import clear_upload_error, render_uploader
from pages._ui.linear.canvas import guard_results
from pages._ui.linear.controls import render_setting
from pages._ui.linear.session import LinearSession
from pages._ui.linear.state import LinearState
from pages._ui.server.transfers import UploadedFile
from prlib.jobs import Job
from prlib.linear.catalogue import RULE_NAMES
from prlib.linear.comparison import RuleComparison
from prlib.linear.experiment import MAX_USER_WEIGHTS_LENGTH
from prlib.linear.features import format_term_names
from prlib.linear.training_run import TrainingRun
from prlib.linear.user_weights import parse_user_weights
from prlib.linear.weight_files import read_weight_file
from prlib.locales import join_sentences
from prlib.report.linear import tables
from prlib.report.linear.trace_export import export_trace_csv, export_trace_mat

_UPLOADER_KEY = "linear_page.weight_file"
_MAX_FILE_BYTES = 10 * 2**20
_MAX_LISTED_TERMS = 20
_DETECT_RULE = "detect"
_TRACE_FORMATS: dict[str, tuple[Callable[[TrainingRun], bytes], str]] = {
    "csv": (export_trace_csv, "text/csv"),
    "mat": (export_trace_mat, "application/x-matlab-data"),
}


def render_program_check(
    session: LinearSession, state: LinearState, comparison: RuleComparison | None
) -> None:
    """Render the inputs and, beside them, the verdict. The inputs stay during training."""
    input_column, verdict_column = st.columns(2, gap="medium")
    with input_column:
        _render_inputs(session, state)
    with verdict_column, guard_results("user-weights", state.experiment), catch_input_errors():
        if comparison:
            _render_verdict(comparison)


def render_trace_downloads(comparison: RuleComparison | None) -> None:
    """Render a popover with a download for each run and file format."""
    key = "linear_page.download_traces"
    popover = st.popover(
        t(f"{key}.label"),
        help=t(f"{key}.help"),
        icon=":material/download:",
        key=key,
        on_change="rerun",
        disabled=comparison is None,
    )
    if not (comparison and popover.open):
        return
    with popover, st.container(width=440, gap="xsmall"):
        for run in comparison.runs:
            name = run.rule.name
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                st.markdown(t(f"linear.name.{name}"), width="stretch")
                for extension, (export_trace, mime_type) in _TRACE_FORMATS.items():
                    render_download_button(
                        f".{extension}",
                        partial(_export_trace, export_trace, run),
                        key=f"{key}.{name}.{extension}",
                        file_name=f"{name}_trace.{extension}",
                        mime_type=mime_type,
                        show_progress=False,
                    )
            for extension in _TRACE_FORMATS:
                render_download_progress(f"{key}.{name}.{extension}")


def _export_trace(
    export_trace: Callable[[TrainingRun], bytes], run: TrainingRun, _job: Job[bytes]
) -> bytes:
    return export_trace(run)


def _render_inputs(session: LinearSession, state: LinearState) -> None:
    settings = state.experiment.settings

    def load_file(files: list[UploadedFile]) -> None:
        session.edit_setting("user_weights", read_weight_file(files[0].data, files[0].name))

    def clear_weights() -> None:
        clear_upload_error(_UPLOADER_KEY)
        session.edit_setting("user_weights", "")

    render_setting(
        session,
        state,
        st.text_area,
        "user_weights",
        max_chars=MAX_USER_WEIGHTS_LENGTH,
        placeholder=t("linear_page.user_weights.placeholder"),
        height=130,
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        render_bound_choice(
            st.selectbox,
            "linear_page.user_rule",
            (_DETECT_RULE, *RULE_NAMES),
            settings.user_rule or _DETECT_RULE,
            lambda name: session.edit_setting("user_rule", None if name == _DETECT_RULE else name),
            format_func=lambda name: t(
                "linear_page.user_rule.detect" if name == _DETECT_RULE else f"linear.name.{name}"
            ),
            filter_mode=None,
        )
        # The text area submits its value when this button takes the focus.
        st.button(t("linear_page.user_weights.check"), key="linear_page.check", type="primary")
        st.button(
            t("linear_page.user_weights.clear"),
            key="linear_page.clear_weights",
            on_click=clear_weights,
            disabled=not settings.user_weights,
        )
    render_uploader(_UPLOADER_KEY, load_file, max_bytes=_MAX_FILE_BYTES)
    render_setting(session, state, st.toggle, "user_bias_first")


def _render_verdict(comparison: RuleComparison) -> None:
    language = get_language()
    user_weights = parse_user_weights(comparison)
    if user_weights is None:
        st.caption(escape_markdown(join_sentences(_list_hints(comparison), language)))
        return
    verdict = escape_markdown(join_sentences(user_weights.messages, language))
    if user_weights.check.matches:
        st.success(verdict, icon=":material/check_circle:")
    else:
        st.warning(verdict, icon=":material/difference:")
    for line in user_weights.calculations:
        st.code(line.to(language), language=None, wrap_lines=True)


def _list_hints(comparison: RuleComparison) -> list[str]:
    experiment = comparison.experiment
    names = format_term_names(experiment.settings.degree, experiment.feature_count)
    if len(names) > _MAX_LISTED_TERMS:
        names = [*names[:_MAX_LISTED_TERMS], "…"]
    names.insert(0 if experiment.settings.user_bias_first else len(names), t("linear.column.bias"))
    hints = [
        t("linear_page.user_weights.introduction"),
        t("linear_page.user_weights.order", terms=", ".join(names)),
        tables.describe_decision_rule(comparison, get_language()),
    ]
    if comparison.training_set.discriminant_count > 1:
        hints.append(t("linear_page.user_weights.row_per_class"))
    return hints
