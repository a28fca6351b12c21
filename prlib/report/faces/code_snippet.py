"""Generates the Python script that reproduces an experiment's comparison and curves."""

import re
import textwrap
from collections.abc import Collection

from prlib.datasets import FaceSet
from prlib.datasets.faces.origin import FaceSetOrigin, FunctionReference
from prlib.evaluation import EvaluationPlan, FaceExperiment, Tuned
from prlib.evaluation.estimator_adapter import Estimator
from prlib.evaluation.plan_builders import (
    COMPARISON,
    PAPER_TABLE,
    create_plan,
    get_report_plan_names,
)
from prlib.evaluation.predictions import KEY_PREFIX
from prlib.evaluation.task import NamedEstimator
from prlib.recognition import Recogniser

_MAX_LINE_LENGTH = 84
# Used for a face set that was constructed from arrays, and so has no origin.
_PLACEHOLDER_IMPORT = "from prlib.datasets import load_faces"
_PLACEHOLDER_CALL = 'load_faces("faces.zip")'


def generate_code_snippet(experiment: FaceExperiment, faces: FaceSet) -> str:
    """Generate a script that loads the face set and prints the summary of each evaluation.

    Args:
        experiment: The settings. Its contents select the curves.
        faces: The face set at its original resolution.

    Returns:
        Python source. It assigns the comparison to ``results``, and each curve to a variable
        named after it.

    Raises:
        InputError: If one of the experiment's plans is infeasible.
    """
    plan_names = get_report_plan_names(experiment) or [COMPARISON]
    plans = {name: create_plan(name, experiment, faces) for name in plan_names}
    loader_imports, loader_call = generate_loader_code(faces.origin)
    lines = [*loader_imports, *_generate_estimator_imports(plans.values())]
    lines += ["", f"faces = {loader_call}"]

    previous_definition: list[str] = []
    for name, plan in plans.items():
        variable = "results" if name == COMPARISON else re.sub(r"\W", "_", name)
        definition = _generate_methods_definition(plan)
        statements = [
            *(definition if definition != previous_definition else []),
            f"{variable} = compare({', '.join(_generate_compare_arguments(plan, faces))})",
            f"print({variable}.to_latex())" if name == PAPER_TABLE else f"print({variable})",
        ]
        previous_definition = definition
        lines.append("")
        lines += [_wrap_line(statement.replace("'", '"')) for statement in statements]
    return "\n".join(lines)


def generate_loader_code(origin: FaceSetOrigin | None) -> tuple[list[str], str]:
    """Return the import statements and the call expression that load a face set."""
    if origin is None:
        return [_PLACEHOLDER_IMPORT], _PLACEHOLDER_CALL
    functions = [origin.loader]
    arguments = [repr(value) for value in origin.args]
    for keyword, value in origin.kwargs.items():
        if isinstance(value, FunctionReference):
            functions.append(value)
            arguments.append(f"{keyword}={value.name}")
        else:
            arguments.append(f"{keyword}={value!r}")
    imports = [f"from {function.module} import {function.name}" for function in functions]
    return imports, f"{origin.loader.name}({', '.join(arguments)})"


def _generate_estimator_imports(plans: Collection[EvaluationPlan]) -> list[str]:
    estimators = [named.estimator for plan in plans for named in plan.estimators]
    has_search = any(isinstance(estimator, Tuned) for estimator in estimators)
    recognisers = [
        estimator.estimator if isinstance(estimator, Tuned) else estimator
        for estimator in estimators
    ]
    class_names = sorted(
        {type(item).__name__ for item in recognisers if isinstance(item, Recogniser)}
    )
    has_external_method = any(_is_external(named) for plan in plans for named in plan.estimators)
    names = ["Tuned"] * has_search + ["compare"] + ["import_estimator"] * has_external_method
    imports = [f"from prlib.evaluation import {', '.join(names)}"]
    if class_names:
        imports.append(_wrap_line(f"from prlib.recognition import {', '.join(class_names)}"))
        if "\n" in imports[-1]:
            imports[-1] = _wrap_line(f"from prlib.recognition import ({', '.join(class_names)})")
    return imports


def _is_external(named: NamedEstimator) -> bool:
    return ":" in named.name and not named.name.startswith(KEY_PREFIX)


def _generate_methods_definition(plan: EvaluationPlan) -> list[str]:
    """Return the lines that assign the ``methods`` dict."""
    if len(plan.estimators) > 1 and plan.condition_columns == ("value",):
        return _generate_sweep_definition([named.estimator for named in plan.estimators])
    entries = []
    for named in plan.estimators:
        if _is_external(named):
            entries.append(f"    {named.name!r}: import_estimator({named.name!r}),")
        elif not named.name.startswith(KEY_PREFIX):  # Uploaded predictions have no code.
            entries.append(f"    {named.name!r}: {_generate_constructor_call(named.estimator)},")
    return ["methods = {", *entries, "}"]


def _generate_sweep_definition(estimators: list[Estimator]) -> list[str]:
    """Define ``methods`` by a comprehension over the one parameter in which `estimators` differ."""
    recognisers = [item.estimator if isinstance(item, Tuned) else item for item in estimators]
    parameter_sets = [recogniser.get_params() for recogniser in recognisers]
    (swept_name,) = (
        name for name, value in parameter_sets[0].items() if value != parameter_sets[-1][name]
    )
    constructor_call = _generate_constructor_call(estimators[0], swept_name)
    return [
        f"values = {[parameters[swept_name] for parameters in parameter_sets]}",
        f"methods = {{str(value): {constructor_call} for value in values}}",
    ]


def _generate_constructor_call(estimator: Estimator, swept_name: str | None = None) -> str:
    """Return a call with the non-default parameters, and `swept_name` bound to ``value``."""
    if isinstance(estimator, Tuned):
        recogniser_call = _generate_constructor_call(estimator.estimator, swept_name)
        return f"Tuned({recogniser_call}, {estimator.parameter!r}, {estimator.values})"
    defaults = type(estimator)().get_params()
    expressions = {
        name: repr(value)
        for name, value in estimator.get_params().items()
        if value != defaults[name]
    }
    if swept_name:
        expressions[swept_name] = "value"
    arguments = [f"{name}={expression}" for name, expression in expressions.items()]
    return f"{type(estimator).__name__}({', '.join(arguments)})"


def _generate_compare_arguments(plan: EvaluationPlan, original_faces: FaceSet) -> list[str]:
    """Return the arguments of `compare`, omitting those that do not affect the results."""
    splitter = plan.splitter
    image_shape = plan.faces.images.shape[1:]
    percentages = [corruption.percent for corruption in plan.corruptions]

    keywords: dict[str, object] = {}
    if splitter.protocol != "random":
        keywords["protocol"] = splitter.protocol
    if splitter.protocol in ("random", "first"):
        keywords["train_per_person"] = list(splitter.train_per_person)
    if splitter.protocol == "random":
        keywords["repeats"] = splitter.repeats
    if splitter.protocol == "kfold":
        keywords["folds"] = splitter.folds
    if splitter.protocol in ("random", "kfold") or any(percentages):
        keywords["seed"] = splitter.seed
    if not splitter.group_bursts and original_faces.bursts is not None:
        keywords["group_bursts"] = False
    if image_shape != original_faces.images.shape[1:]:
        keywords["size"] = image_shape
    if any(percentages):
        keywords["spoil"] = plan.corruptions[0].kind
        keywords["percent"] = percentages
    return ["faces", "methods", *(f"{name}={value!r}" for name, value in keywords.items())]


def _wrap_line(line: str) -> str:
    """Wrap a long line. This is valid Python because every space that far right is in brackets."""
    indent = " " * (8 if line.startswith(" ") else 4)
    return textwrap.fill(line, _MAX_LINE_LENGTH, subsequent_indent=indent, break_long_words=False)
