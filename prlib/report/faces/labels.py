"""Localised names and descriptions that the page and the report share."""

from collections.abc import Iterable

import pandas as pd

from prlib.datasets import FaceSet
from prlib.evaluation import CATALOGUE, EvaluationPlan, EvaluationResults, FaceExperiment, Tuned
from prlib.evaluation.catalogue import ParameterValue, get_parameter_locale_key
from prlib.evaluation.paper_table import format_training_size
from prlib.evaluation.plan_builders import CURVES, format_sweep_value
from prlib.evaluation.predictions import KEY_PREFIX
from prlib.locales import Language, join_sentences, translate


def get_method_name(key: str, language: Language) -> str:
    """Return the display name of a method, of uploaded predictions or of a variant in a curve."""
    if key.startswith(KEY_PREFIX):
        return translate(language, "faces.predictions.name", name=key.removeprefix(KEY_PREFIX))
    if ":" in key:  # An external method.
        return key
    locale_key = f"methods.{key}.name" if key in CATALOGUE else f"faces.variant.{key}"
    return translate(language, locale_key)


def get_method_names(keys: Iterable[str], language: Language) -> list[str]:
    """Return the display name of each of `keys`."""
    return [get_method_name(key, language) for key in keys]


def get_parameter_label(method_key: str, parameter_name: str, language: Language) -> str:
    """Return the display name of a parameter of a catalogue method."""
    return translate(language, f"{get_parameter_locale_key(method_key, parameter_name)}.label")


def get_column_title(column: str, language: Language) -> str:
    """Return the title of a table column or a chart axis, from ``faces.column``."""
    return translate(language, f"faces.column.{column}")


def format_parameter_value(value: ParameterValue, language: Language) -> str:
    """Format a parameter value. None is "automatic", and a string or a boolean is translated."""
    if value is None:
        return translate(language, "faces.automatic")
    if isinstance(value, str | bool):
        return translate(language, f"methods.choice.{str(value).lower()}")
    return str(format_sweep_value(value))


def join_names(names: Iterable[str], language: Language) -> str:
    """Join the distinct `names` with the language's list separator."""
    return translate(language, "faces.list_separator").join(dict.fromkeys(names))


def get_curve_axis_title(curve_name: str, language: Language) -> str:
    """Return the name of the setting that a curve varies."""
    method_key, _, parameter_name = curve_name.partition(".")
    if parameter_name:
        return get_parameter_label(method_key, parameter_name, language)
    return translate(language, f"faces.curves.{curve_name}.axis")


def get_curve_title(curve_name: str, language: Language) -> str:
    """Return the title of a curve in `CURVES` or `CLASSIC_CURVES`."""
    method_key, _, parameter_name = curve_name.partition(".")
    if not parameter_name:
        return translate(language, f"faces.curves.{curve_name}.title")
    return translate(
        language,
        "faces.curves.sweep",
        method=get_method_name(method_key, language),
        parameter=get_parameter_label(method_key, parameter_name, language),
    )


def get_content_title(content_key: str, language: Language) -> str:
    """Return the title of `COMPARISON`, or of an element of `CONTENT_KEYS`."""
    if content_key in CURVES:
        return get_curve_title(content_key, language)
    return translate(language, f"faces.view.{content_key}")


def describe_setup(plan: EvaluationPlan, language: Language) -> str:
    """Describe a plan's split protocol, image size, grouping of bursts and corruption."""
    training_size_count = len(plan.splitter.train_per_person)
    key_suffix = "_sizes" if training_size_count > 1 else ""
    first_split = plan.splits[0]
    height, width = plan.faces.images.shape[1:]
    sentences = [
        translate(
            language,
            f"faces.setup.{plan.splitter.protocol}{key_suffix}",
            split_count=len(plan.splits) // training_size_count,
            train_per_person=format_training_size(first_split.train_per_person),
            train_count=len(first_split.train_indices),
            test_count=len(first_split.test_indices),
            width=width,
            height=height,
        )
    ]
    if plan.faces.bursts is not None:
        key = "bursts_grouped" if plan.splitter.group_bursts else "bursts_ungrouped"
        sentences.append(translate(language, f"faces.setup.{key}"))
    corruption = plan.corruptions[0]
    if corruption.percent:
        sentences.append(
            translate(language, f"faces.setup.{corruption.kind}", percent=corruption.percent)
        )
    return join_sentences(sentences, language)


def describe_parameter_settings(experiment: FaceExperiment, language: Language) -> str:
    """Describe the non-default parameters and the tuning. Empty if everything is at its default."""
    sentences = []
    for setting in experiment.settings:
        if experiment.tune and CATALOGUE[setting.method].get_parameter(setting.parameter).is_tuned:
            continue  # The parameter search overrides this value.
        sentences.append(
            translate(
                language,
                "faces.parameter_setting",
                method=get_method_name(setting.method, language),
                parameter=get_parameter_label(setting.method, setting.parameter, language),
                value=format_parameter_value(setting.value, language),
            )
        )
    if experiment.tune:
        sentences.append(translate(language, "faces.tuning_enabled"))
    return join_sentences(sentences, language)


def describe_curve(
    curve_name: str,
    plan: EvaluationPlan,
    results: EvaluationResults,
    language: Language,
    *,
    has_chart: bool = True,
) -> str:
    """Describe a curve's setup, its best parameter value and its missing points.

    Args:
        curve_name: Key in `CURVES` or `CLASSIC_CURVES`.
        plan: The curve's plan.
        results: Its results.
        language: Language of the text.
        has_chart: Whether to explain the chart's band.

    Returns:
        A paragraph. It labels the peak of a parameter sweep as selected on the test images.
    """
    sentences = []
    if "." not in curve_name:  # The title of a "<method>.<parameter>" sweep describes it.
        sentences.append(translate(language, f"faces.curves.{curve_name}.description"))
    sentences.append(describe_setup(plan, language))

    points = results.summary.dropna(subset="mean")
    if has_chart and points["spread"].notna().any():
        sentences.append(translate(language, "faces.curves.std_band"))
    if "value" in results.condition_columns and not points.empty:
        peaks = get_best_rows(points)
        sentences.append(
            translate(
                language,
                "faces.curves.best_value" if len(peaks) == 1 else "faces.curves.best_values",
                accuracy=100 * peaks["mean"].max(),
                value=join_names(map(str, peaks["value"]), language),
            )
        )
    if any(isinstance(named.estimator, Tuned) for named in plan.estimators):
        sentences.append(translate(language, "faces.tuning_enabled"))
    sentences += _describe_missing_points(results, language)
    return join_sentences(sentences, language)


def describe_paired_test(results: EvaluationResults, language: Language) -> str:
    """Describe the significance test in `results`, which must have two successful methods."""
    test_name = results.differences["test"].iloc[0]
    return translate(language, f"faces.significance.{test_name}")


def get_best_rows(summary: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of a summary whose mean is the largest at the displayed precision."""
    percentages = (100 * summary["mean"]).round(2)
    return summary[percentages == percentages.max()]


def describe_best_method(results: EvaluationResults, language: Language) -> str:
    """State which methods have the highest mean accuracy, and which are significantly worse."""
    best_methods = list(get_best_rows(results.summary)["method"])
    other_methods = [key for key in results.successful_methods if key not in best_methods]
    pairs = results.differences
    significant_pairs = set(map(frozenset, pairs.loc[pairs["differ"], ["first", "second"]].values))
    worse_methods = [
        key
        for key in other_methods
        if all(frozenset((key, best)) in significant_pairs for best in best_methods)
    ]
    extent = "some" if worse_methods else "none"
    if worse_methods and worse_methods == other_methods:
        extent = "all"
    prefix = "tie_" if len(best_methods) > 1 else ""
    return translate(
        language,
        f"faces.significance.{prefix}{extent}",
        best=join_names(get_method_names(best_methods, language), language),
        others=join_names(get_method_names(worse_methods, language), language),
    )


def is_generated(faces: FaceSet) -> bool:
    """Return whether `faces` is a synthetic practice set."""
    return faces.origin is not None and faces.origin.loader.name == "practice_faces"


def describe_verdict(results: EvaluationResults, plan: EvaluationPlan, language: Language) -> str:
    """Return `describe_best_method`, restricted to the face set if that is synthetic."""
    verdict = describe_best_method(results, language)
    if is_generated(plan.faces):
        return translate(language, "faces.significance.generated", verdict=verdict)
    return verdict


def _describe_missing_points(results: EvaluationResults, language: Language) -> list[str]:
    """Return one sentence per distinct reason for which points of a curve failed."""
    failed_points = results.summary.dropna(subset="failure")
    x_column = results.condition_columns[-1]
    sentences = []
    for failure in dict.fromkeys(failed_points["failure"]):
        points = failed_points[failed_points["failure"] == failure]
        sentences.append(
            translate(
                language,
                "faces.curves.missing_points",
                methods=join_names(get_method_names(points["method"], language), language),
                values=join_names(map(str, points[x_column]), language),
                reason=failure,
            )
        )
    return sentences
