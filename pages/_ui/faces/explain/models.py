"""The models of the explanation views, and the job that fits them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from pages._ui.common.cache import get_or_compute
from pages._ui.common.i18n import t
from pages._ui.common.job_progress import render_job_progress
from pages._ui.common.reruns import rerun_page_when
from pages._ui.faces.job_progress import render_resume_bar
from pages._ui.faces.session import FaceSession
from prlib.errors import InputError
from prlib.evaluation import Split
from prlib.evaluation.analysis import SubspaceAnalysis
from prlib.jobs import Job
from prlib.locales import Message

type FitFunctions = Mapping[str, tuple[str, Callable[[], Any]]]
"""By model name, the identity of the model's parameters and the function that fits it."""

_JOB_NAME = "explanation"


class ExplanationModels:
    """The analysis of one split, and the models that have been fitted on it.

    Args:
        analysis: Holds the resized faces and the split.

    Attributes:
        analysis: The analysis.
        fits: By model name, the identity of the latest parameters, and the model or the error that
            its fit raised.
        token: Identifies this object in a job's inputs, without keeping it alive.
    """

    def __init__(self, analysis: SubspaceAnalysis) -> None:
        self.analysis = analysis
        self.fits: dict[str, tuple[str, Any]] = {}
        self.token = object()

    def get_fitted_models(self, functions: FitFunctions) -> dict[str, Any]:
        """Return the model or the error of each of `functions` that has completed, by name."""
        return {
            name: model
            for name, (identity, model) in self.fits.copy().items()
            if name in functions and functions[name][0] == identity
        }


def get_explanation_models(session: FaceSession, split: Split) -> ExplanationModels:
    """Return the models of `split`, which last until the faces, size or split change."""
    experiment, faces = session.experiment, session.faces
    index_bytes = (split.train_indices.tobytes(), split.test_indices.tobytes())
    key = (
        experiment.digest,
        experiment.resolution,
        index_bytes,
        split.repeat,
        experiment.group_bursts,
    )
    models = session.explanation_models.get(key)
    if models is None:
        analysis = SubspaceAnalysis(experiment.resize_faces(faces), split)
        models = session.explanation_models[key] = ExplanationModels(analysis)
    return get_or_compute("recognition.models", None, lambda: models, scope=models)


def render_fit_progress(
    session: FaceSession, models: ExplanationModels, functions: FitFunctions
) -> dict[str, Any]:
    """Fit the missing models in a job, and render its progress. The page reruns after each fit.

    Args:
        session: The session that owns the job.
        models: Receives the fitted models.
        functions: The required models.

    Returns:
        The result of `ExplanationModels.get_fitted_models`.
    """
    lock = session.explanation_lock

    def fit_models(job: Job[None]) -> None:
        for index, (name, (identity, fit_model)) in enumerate(functions.items()):
            message = Message("faces.job.running", completed=index, total=len(functions))
            with lock:
                job.report_progress(index / len(functions), message)
                if name not in models.get_fitted_models(functions):
                    models.fits[name] = identity, _capture_input_error(fit_model)

    fitted_models = models.get_fitted_models(functions)
    if len(fitted_models) == len(functions):
        return fitted_models
    inputs = (models.token, [(name, identity) for name, (identity, _) in functions.items()])
    job = session.jobs.get(_JOB_NAME, inputs)
    if job is None or job.status == "completed":
        job = session.jobs.start(_JOB_NAME, inputs, fit_models)
    render_job_progress("faces-explanation", job)

    fitted_models = models.get_fitted_models(functions)
    fitted_count = len(fitted_models)
    if fitted_count < len(functions):
        rerun_page_when(_JOB_NAME, lambda: len(models.get_fitted_models(functions)) > fitted_count)
        if job.status in ("cancelled", "failed"):
            text = t("faces.job.stopped", completed=fitted_count, total=len(functions))
            resume_job = partial(session.jobs.discard, _JOB_NAME)
            render_resume_bar(_JOB_NAME, fitted_count / len(functions), text, resume_job)
    return fitted_models


def _capture_input_error(fit_model: Callable[[], Any]) -> Any:
    try:
        return fit_model()
    except InputError as error:
        return error.with_traceback(None)
