"""Registry of the recognition methods that the app offers.

The page controls, parameter sweeps, parameter search and reports are all derived from `CATALOGUE`.
A method's name and description are in the table ``<key>`` of ``locales/*/methods.toml``.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, get_args

from prlib import recognition
from prlib.recognition.eigenfaces import METRICS
from prlib.recognition.fisherfaces import FORMS
from prlib.recognition.lighting import LIGHTING_METHODS

type ParameterValue = bool | int | float | str | tuple[int, int] | None
type MethodGroup = Literal["subspace", "representation", "local", "pixels"]


@dataclass(frozen=True)
class ParameterSpec:
    """A constructor parameter of a recogniser, and the values that the app offers for it.

    Attributes:
        name: Keyword of the constructor parameter.
        choices: Selectable values. None selects the value automatically.
        is_swept: Whether there is an accuracy curve over this parameter.
        is_tuned: Whether parameter search selects it. At most one per method.
        max_effective_value: Maps ``(image_count, person_count)`` of a training set to the largest
            value that still changes the model. None if there is no such bound.
    """

    name: str
    choices: tuple[ParameterValue, ...]
    is_swept: bool = True
    is_tuned: bool = False
    max_effective_value: Callable[[int, int], int] | None = None

    def include_choice(self, value: ParameterValue) -> Self:
        """Return a spec whose choices contain `value`, in ascending order with None first."""
        if value in self.choices:
            return self
        choices: list[Any] = [*self.choices, value]
        choices.sort(key=lambda choice: (choice is not None, choice))
        return replace(self, choices=tuple(choices))

    def get_candidate_values(self, image_count: int, person_count: int) -> list[ParameterValue]:
        """Return the distinct explicit values to evaluate in a sweep or a search.

        Args:
            image_count: Number of training images.
            person_count: Number of people in the training set.

        Returns:
            The choices other than None, clipped to `max_effective_value`.
        """
        if self.max_effective_value is None:
            return [choice for choice in self.choices if choice is not None]
        maximum = max(self.max_effective_value(image_count, person_count), 1)
        clipped = (min(choice, maximum) for choice in self.choices if isinstance(choice, int))
        return list(dict.fromkeys(clipped))


@dataclass
class MethodSpec:
    """A catalogue entry.

    Attributes:
        recogniser_class: The estimator. All of its constructor parameters must have defaults.
        group: The family under which the page lists the method.
        parameters: Adjustable parameters. Each default value is added to the choices, and
            ``lighting``, which every method has, is appended.
        is_default: Whether the default comparison includes the method.
        revision: Incremented whenever a release changes the method's results, so that a check of
            an earlier report can attribute a difference to the method.
    """

    recogniser_class: type[recognition.Recogniser]
    group: MethodGroup
    parameters: tuple[ParameterSpec, ...] = ()
    is_default: bool = False
    revision: int = 1

    def __post_init__(self) -> None:
        lighting = ParameterSpec("lighting", LIGHTING_METHODS, is_swept=False)
        self.parameters = tuple(
            parameter.include_choice(self.get_default_value(parameter))
            for parameter in (*self.parameters, lighting)
        )

    @property
    def tuned_parameter(self) -> ParameterSpec | None:
        """The parameter that parameter search selects, if there is one."""
        return next((parameter for parameter in self.parameters if parameter.is_tuned), None)

    def get_default_value(self, parameter: ParameterSpec) -> ParameterValue:
        """Return the constructor's default for `parameter`."""
        return getattr(self.recogniser_class(), parameter.name)

    def get_parameter(self, name: str) -> ParameterSpec:
        """Return the adjustable parameter called `name`, or raise `KeyError`."""
        return {parameter.name: parameter for parameter in self.parameters}[name]


_COUNT_CHOICES = (1, 2, 3, 5, 10, 15, 20, 30, 40, 50, 60, 80, 100, 150, 200)
_REGULARISATION_CHOICES = (0.01, 0.1, 1.0, 10.0)
_MU_CHOICES = (0.0001, 0.001, 0.01, 0.1, 1.0)
_ALPHA_CHOICES = (0.001, 0.003, 0.01, 0.03, 0.1)
_GRID_CHOICES = ((1, 1), (2, 2), (4, 2), (4, 4), (7, 4), (8, 6), (14, 8))
_SKIP_CHOICES = (0, 1, 2, 3, 5, 10)
_SMALL_COUNT_CHOICES = (1, 2, 3, 5, 8, 10, 15)
_RADIUS_CHOICES = (1, 2, 3, 4)
_C_CHOICES = (0.1, 1.0, 10.0, 100.0, 1000.0)
_GAMMA_CHOICES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
_ROUND_COUNT_CHOICES = (0, 1, 2, 3, 5, 10, 20)

CATALOGUE: dict[str, MethodSpec] = {
    "eigenfaces": MethodSpec(
        recognition.Eigenfaces,
        "subspace",
        (
            ParameterSpec(
                "n_components",
                _COUNT_CHOICES,
                is_tuned=True,
                max_effective_value=lambda image_count, person_count: image_count - 1,
            ),
            ParameterSpec("metric", METRICS, is_swept=False),
            ParameterSpec("whiten", (False, True), is_swept=False),
            ParameterSpec("skip_components", _SKIP_CHOICES, is_swept=False),
        ),
        is_default=True,
    ),
    "fisherfaces": MethodSpec(
        recognition.Fisherfaces,
        "subspace",
        (
            ParameterSpec("form", FORMS, is_swept=False),
            ParameterSpec(
                "n_components",
                _COUNT_CHOICES,
                max_effective_value=lambda image_count, person_count: person_count - 1,
            ),
            ParameterSpec("regularisation", _REGULARISATION_CHOICES, is_tuned=True),
        ),
        is_default=True,
    ),
    "tptsr": MethodSpec(
        recognition.TPTSR,
        "representation",
        (
            ParameterSpec(
                "n_neighbors",
                _COUNT_CHOICES,
                is_tuned=True,
                max_effective_value=lambda image_count, person_count: image_count,
            ),
            ParameterSpec("mu", _MU_CHOICES),
        ),
        is_default=True,
    ),
    "bagging_lda": MethodSpec(
        recognition.BaggingLDA,
        "local",
        (
            ParameterSpec("grid", _GRID_CHOICES),
            ParameterSpec("n_rounds", _ROUND_COUNT_CHOICES),
            ParameterSpec("regularisation", _REGULARISATION_CHOICES, is_swept=False, is_tuned=True),
        ),
        is_default=True,
    ),
    "robust_lda": MethodSpec(
        recognition.RobustLDA,
        "local",
        (ParameterSpec("regularisation", _REGULARISATION_CHOICES, is_swept=False, is_tuned=True),),
        revision=2,
    ),
    "direct_lda": MethodSpec(
        recognition.DirectLDA,
        "subspace",
        (ParameterSpec("regularisation", (0.0, *_REGULARISATION_CHOICES), is_tuned=True),),
    ),
    "nearest_subspace": MethodSpec(recognition.NearestSubspace, "representation"),
    "src": MethodSpec(
        recognition.SRC, "representation", (ParameterSpec("alpha", _ALPHA_CHOICES, is_tuned=True),)
    ),
    "crc": MethodSpec(
        recognition.CRC, "representation", (ParameterSpec("mu", _MU_CHOICES, is_tuned=True),)
    ),
    "nearest_neighbour": MethodSpec(recognition.NearestNeighbour, "pixels"),
    "two_d_pca": MethodSpec(
        recognition.TwoDPCA,
        "subspace",
        (ParameterSpec("n_components", _SMALL_COUNT_CHOICES, is_tuned=True),),
    ),
    "modular_pca": MethodSpec(
        recognition.ModularPCA,
        "local",
        (
            ParameterSpec("grid", _GRID_CHOICES),
            ParameterSpec("n_components", _SMALL_COUNT_CHOICES, is_tuned=True),
        ),
    ),
    "lbph": MethodSpec(
        recognition.LBPH,
        "local",
        (
            ParameterSpec("radius", _RADIUS_CHOICES, is_tuned=True),
            ParameterSpec("grid", _GRID_CHOICES),
        ),
    ),
    "pcanet": MethodSpec(
        recognition.PCANet,
        "local",
        (ParameterSpec("regularisation", (0.001, 0.01, 0.1, 1.0), is_swept=False, is_tuned=True),),
    ),
    "linear_svm": MethodSpec(
        recognition.LinearSVM, "pixels", (ParameterSpec("C", _C_CHOICES, is_tuned=True),)
    ),
    "rbf_svm": MethodSpec(
        recognition.RBFSVM,
        "pixels",
        (
            ParameterSpec("C", _C_CHOICES, is_swept=False),
            ParameterSpec("gamma", _GAMMA_CHOICES, is_tuned=True),
        ),
    ),
}
"""Methods by key. Saved experiment files contain the keys and the parameter names."""

METHOD_GROUPS: dict[MethodGroup, tuple[str, ...]] = {
    group: tuple(key for key, method in CATALOGUE.items() if method.group == group)
    for group in get_args(MethodGroup.__value__)
}
"""The method keys of each group, in display order."""


def get_parameter_locale_key(method_key: str, parameter_name: str) -> str:
    """Return the key of the locale table that has the ``label`` and ``help`` of a parameter."""
    if parameter_name == "lighting":
        return "methods.lighting"
    return f"methods.{method_key}.{parameter_name}"
