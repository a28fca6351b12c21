"""The export bar of the face recognition page, and the selection of the report's contents."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pages._ui.common.bound_controls import render_bound_choice
from pages._ui.common.cache import get_or_compute
from pages._ui.common.export_bar import render_export_bar
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.common.reruns import rerun_page_when
from pages._ui.common.uploader import clear_upload_error
from pages._ui.common.workspace import get_workspace
from pages._ui.faces.job_progress import render_evaluation_progress
from pages._ui.faces.results import ExperimentResults
from pages._ui.faces.session import DeferredExperimentError, FaceSession
from prlib.evaluation import FaceExperiment
from prlib.evaluation.plan_builders import COMPARISON, CONTENT_KEYS, get_report_plan_names
from prlib.experiments.faces import collect_experiment_results
from prlib.locales import Language
from prlib.report.document import Report
from prlib.report.faces import build_report, generate_code_snippet
from prlib.report.faces.labels import get_content_title, join_names

_UPLOADER_KEY = "faces.experiment"


def render_report_bar(session: FaceSession) -> None:
    """Render the report's status, the export buttons and the contents selector."""
    results = session.results
    experiment, view_experiment = session.report_experiment, session.view_experiment
    pending_keys = session.get_pending_contents()
    has_comparison = results.get_error(COMPARISON) is None
    with st.container():
        if has_comparison:
            _render_omitted_contents(session)
            _render_pending_contents(session, pending_keys)
    build_view_report = _create_report_builder(session, view_experiment)
    _clear_obsolete_refusal(session)
    with st.container(horizontal=True):
        with st.container(width="content"):
            render_export_bar(
                experiment,
                _create_report_builder(session, experiment),
                _get_code_snippet(experiment, results) if has_comparison else "",
                session.open_experiment,
                data=session.faces,
                item=(view_experiment, build_view_report) if build_view_report else None,
            )
        _render_contents_selector(session)


def _clear_obsolete_refusal(session: FaceSession) -> None:
    """Remove the export bar's error about an experiment that has been applied or discarded."""
    error = get_workspace().uploads[_UPLOADER_KEY].error
    if isinstance(error, DeferredExperimentError) and session.deferred_settings is None:
        clear_upload_error(_UPLOADER_KEY)


def _render_contents_selector(session: FaceSession) -> None:
    popover = st.popover(
        t("faces.contents.label"),
        help=t("faces.contents.button_help"),
        icon=":material/checklist:",
    )
    with popover, st.container(width=520):
        render_bound_choice(
            st.pills,
            "faces.contents",
            CONTENT_KEYS,
            session.settings.selected.contents,
            session.select_contents,
            format_func=_get_content_title,
            selection_mode="multi",
            wrap=True,
        )


def _render_omitted_contents(session: FaceSession) -> None:
    results = session.results
    for key in session.settings.selected.contents:
        if error := results.get_error(key):
            notice = t("faces.job.omitted", name=_get_content_title(key), reason=error.message)
            st.caption(escape_markdown(notice))


def _render_pending_contents(session: FaceSession, pending_keys: list[str]) -> None:
    """List the incomplete parts outside the open view, with a button or the first one's job."""
    keys = [key for key in pending_keys if key != session.view.evaluation_key]
    if not keys:
        return
    keys_by_job = {session.get_job(key): key for key in keys}
    running_keys = [keys_by_job[job] for job in session.queue.running_jobs if job in keys_by_job]
    titles = [_get_content_title(key) for key in dict.fromkeys([*running_keys, *keys])]
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(running_keys) < len(keys):
            st.button(
                t("faces.job.run_pending.label"),
                key="faces.run_pending",
                help=t("faces.job.run_pending.help"),
                on_click=session.start_report_jobs,
                icon=":material/play_arrow:",
            )
        names = join_names(titles, get_language())
        st.caption(escape_markdown(t("faces.job.pending", names=names)))
    if running_keys:
        render_evaluation_progress(session, running_keys[0])
    # A job may have ended after `keys` was computed, and before it had a progress bar.
    evaluations_by_key = {key: session.results.get_required_evaluations(key) for key in keys}
    rerun_page_when(
        "faces-report",
        lambda: any(
            all(evaluation.is_complete for evaluation in evaluations)
            for evaluations in evaluations_by_key.values()
        ),
    )


def _create_report_builder(
    session: FaceSession, experiment: FaceExperiment
) -> Callable[[Language], Report] | None:
    """Return the function of an export job, which does not read the session, or None if unready."""
    if not session.is_complete(experiment):
        return None
    results = session.results
    plan_names = get_report_plan_names(experiment)
    plans = {name: results.get_evaluation(name).plan for name in plan_names}
    evaluations = {name: results.get_evaluation(name).results for name in plan_names}
    faces = results.faces

    def build_current_report(language: Language) -> Report:
        experiment_results = collect_experiment_results(experiment, faces, plans, evaluations)
        return build_report(experiment, faces, experiment_results, language)

    return build_current_report


def _get_code_snippet(experiment: FaceExperiment, results: ExperimentResults) -> str:
    generate_snippet = partial(generate_code_snippet, experiment, results.faces)
    return get_or_compute(
        "faces.code_snippet", experiment.contents, generate_snippet, scope=results
    )


def _get_content_title(content_key: str) -> str:
    return get_content_title(content_key, get_language())
