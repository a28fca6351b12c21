"""Assembles the report of a face recognition experiment from its sections."""

from collections.abc import Iterable, Iterator

from prlib.datasets import FaceSet
from prlib.evaluation import CATALOGUE, FaceExperiment, Tuned
from prlib.evaluation.evaluation_plan import ProgressCallback
from prlib.evaluation.plan_builders import (
    CLASSIC_CURVES,
    COMPARISON,
    CURVES,
    PAPER_TABLE,
    ExternalEstimators,
)
from prlib.experiments.faces import FaceExperimentResults, run_face_experiment
from prlib.locales import Language, Message, join_sentences, translate
from prlib.report.document import Analysis, Block, Code, Heading, Paragraph, Report, Table
from prlib.report.faces import labels, sections
from prlib.report.faces.code_snippet import generate_code_snippet
from prlib.report.faces.prediction_section import build_prediction_section
from prlib.report.faces.subspace_section import build_overview_figures, build_subspace_section

_DIGEST_PREFIX_LENGTH = 16
_MAX_TEST_ROWS = 20
_SECTION_METHODS = {"overview": ("eigenfaces",), "insight": ("eigenfaces", "fisherfaces")}


def rerun(
    experiment: FaceExperiment,
    faces: FaceSet,
    language: Language,
    progress: ProgressCallback | None = None,
    *,
    estimators: ExternalEstimators | None = None,
) -> Report:
    """Run an experiment and build its report.

    Args:
        experiment: The settings.
        faces: The face set that the experiment was created with.
        language: Language of the report.
        progress: Called with ``(completed_count, total_count)`` after each fit of the comparison
            and the curves.
        estimators: The estimator of each of the experiment's `external_methods`. A method without
            one is reported as not run: its module is never imported.

    Returns:
        The report, which `prlib.report.export.write_report` saves.

    Raises:
        InputError: If `faces` does not match the experiment's digest, or the experiment is
            invalid, infeasible or too large.
    """
    experiment = experiment.adapt_to_faces(faces)
    results = run_face_experiment(experiment, faces, progress, estimators=estimators)
    return build_report(experiment, faces, results, language)


def build_report(
    experiment: FaceExperiment, faces: FaceSet, results: FaceExperimentResults, language: Language
) -> Report:
    """Build the report of an experiment that has already run.

    Args:
        experiment: The settings. Its contents select the optional sections.
        faces: The face set at its original resolution.
        results: The results of `experiment`.
        language: Language of the report.

    Returns:
        The report.
    """
    blocks = _describe_dataset(experiment, faces, language)
    long_tables: list[Block] = []
    for key, section in _build_sections(experiment, faces, results, language):
        for block in section:
            (long_tables if _is_long_table(block) else blocks).append(block)
        if section:
            blocks.append(Analysis(f"faces.{key}"))
    return Report(
        title=_get_title(experiment, language),
        language=language,
        blocks=blocks,
        settings=_describe_settings(experiment, results, language),
        credits=[citation.to(language) for citation in _get_dataset_citations(faces)],
        topics=_get_topics(experiment, results),
        dataset_name=_get_dataset_name(experiment, faces, language),
        appendix=[
            *long_tables,
            Heading(translate(language, "faces.report.code")),
            Code(generate_code_snippet(experiment, faces)),
        ],
    )


def _is_long_table(block: Block) -> bool:
    """Return whether `block` has so many paired tests that it belongs in the appendix."""
    return (
        isinstance(block, Table)
        and block.name.endswith("differences")
        and len(block.rows) > _MAX_TEST_ROWS
    )


def _get_title(experiment: FaceExperiment, language: Language) -> str:
    """Return the lab's name, followed by the view's name if the report has only one view."""
    title = translate(language, "app.faces.title")
    if experiment.include_comparison or len(experiment.contents) != 1:
        return title
    view = labels.get_content_title(experiment.contents[0], language)
    return translate(language, "faces.report.view_title", lab=title, view=view)


def _get_dataset_name(experiment: FaceExperiment, faces: FaceSet, language: Language) -> str:
    if labels.is_generated(faces):
        return translate(language, "upload.dataset.practice")
    return experiment.dataset_name


def _get_topics(experiment: FaceExperiment, results: FaceExperimentResults) -> list[str]:
    """Return the topics of the methods that the report evaluates or explains."""
    estimators = [named.estimator for plan in results.plans.values() for named in plan.estimators]
    recognisers = [item.estimator if isinstance(item, Tuned) else item for item in estimators]
    if "decision" in experiment.contents:
        recognisers += map(experiment.create_recogniser, experiment.methods)
    classes = set(map(type, recognisers))
    keys = {key for key, method in CATALOGUE.items() if method.recogniser_class in classes}
    keys |= {key for name in experiment.contents for key in _SECTION_METHODS.get(name, ())}
    topics = [key for key in CATALOGUE if key in keys]
    if any(getattr(recogniser, "lighting", "none") != "none" for recogniser in recognisers):
        topics.append("lighting")
    if experiment.include_comparison or PAPER_TABLE in results.plans:
        topics.append("significance")
    return [f"faces.{topic}" for topic in topics]


def _describe_dataset(
    experiment: FaceExperiment, faces: FaceSet, language: Language
) -> list[Block]:
    image_count, height, width = faces.images.shape
    sentences = [
        Message(
            "faces.report.dataset",
            image_count=image_count,
            person_count=faces.person_count,
            width=width,
            height=height,
        )
    ]
    if labels.is_generated(faces):
        sentences.append(Message("faces.report.generated"))
    notes = [*faces.notes, *experiment.describe_changes()]
    return [
        Paragraph(join_sentences(sentences, language)),
        *(Paragraph(note.to(language)) for note in notes),
    ]


def _build_sections(
    experiment: FaceExperiment, faces: FaceSet, results: FaceExperimentResults, language: Language
) -> Iterator[tuple[str, list[Block]]]:
    """Yield the analysis key and the blocks of each section. An omitted section may be empty."""
    contents = experiment.contents
    plans, evaluations = results.plans, results.evaluations

    def add_heading(view_name: str, blocks: list[Block]) -> list[Block]:
        return [Heading(translate(language, f"faces.view.{view_name}")), *blocks] if blocks else []

    blocks: list[Block] = []
    if experiment.include_comparison:
        blocks += add_heading(
            "comparison",
            sections.build_comparison_blocks(plans[COMPARISON], evaluations[COMPARISON], language),
        )
    if PAPER_TABLE in plans:
        blocks += add_heading(
            PAPER_TABLE,
            sections.build_paper_table_blocks(
                plans[PAPER_TABLE],
                evaluations[PAPER_TABLE],
                language,
                follows_comparison=experiment.include_comparison,
            ),
        )
    yield "comparison", blocks

    if results.classic_explanation is not None:
        figure = sections.build_reconstruction_figure(results.classic_explanation, language)
        curves = _build_curves(CLASSIC_CURVES, results, language)
        yield "classic", add_heading("classic", [*curves, figure])
    yield "curves", add_heading("curves", _build_curves(CURVES, results, language))
    if "insight" in contents:  # It includes the overview's eigenfaces and reconstructions.
        yield "subspace", build_subspace_section(experiment, faces, language)
    elif "overview" in contents:
        yield (
            "subspace",
            add_heading("overview", [*build_overview_figures(experiment, faces, language)]),
        )
    if "errors" in contents and evaluations[COMPARISON].successful_methods:
        blocks = sections.build_error_analysis_blocks(
            plans[COMPARISON],
            evaluations[COMPARISON],
            experiment.explanation.error_method,
            language,
        )
        yield "errors", add_heading("errors", blocks)
    if "decision" in contents and experiment.methods:
        yield "prediction", build_prediction_section(experiment, faces, language)


def _build_curves(
    curve_names: Iterable[str], results: FaceExperimentResults, language: Language
) -> list[Block]:
    """Build the blocks of those of `curve_names` that were evaluated."""
    blocks: list[Block] = []
    for name in curve_names:
        if name in results.plans:
            plan = results.plans[name]
            blocks += sections.build_curve_blocks(name, plan, results.evaluations[name], language)
    return blocks


def _get_dataset_citations(faces: FaceSet) -> list[Message]:
    return [faces.origin.citation] if faces.origin and faces.origin.citation else []


def _describe_settings(
    experiment: FaceExperiment, results: FaceExperimentResults, language: Language
) -> dict[str, str]:
    settings = {}
    if COMPARISON in results.plans:  # Each curve describes its own setup.
        setup = labels.describe_setup(results.plans[COMPARISON], language)
        settings[translate(language, "faces.protocol.label")] = setup
    settings[translate(language, "faces.seed.label")] = str(experiment.seed)
    has_fixed_settings = experiment.contents == ("classic",) and not experiment.include_comparison
    for key in () if has_fixed_settings else experiment.methods:
        method_name = labels.get_method_name(key, language)
        parameter_values = experiment.create_recogniser(key).get_params()
        for parameter in CATALOGUE[key].parameters:
            if not experiment.include_comparison and experiment.contents == (
                f"{key}.{parameter.name}",
            ):
                continue  # The curve varies this parameter.
            if parameter.name == "lighting" and parameter_values["lighting"] == "none":
                continue
            if experiment.tune and parameter.is_tuned:
                value = translate(language, "faces.report.tuned")
            else:
                value = labels.format_parameter_value(parameter_values[parameter.name], language)
            parameter_label = labels.get_parameter_label(key, parameter.name, language)
            settings[f"{method_name} · {parameter_label}"] = value
    settings[translate(language, "faces.report.digest")] = experiment.digest[:_DIGEST_PREFIX_LENGTH]
    return settings
