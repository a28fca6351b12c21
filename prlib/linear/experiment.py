"""The serialisable state of the linear lab: the points and the settings."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import force_setattr

from prlib.errors import InputError
from prlib.linear.catalogue import RULE_CATALOGUE, RULE_NAMES
from prlib.linear.problem import DEFAULT_MAX_UPDATES
from prlib.linear.rules.base import LearningRule

MAX_POINTS = 5_000
MAX_FEATURES = 100
MAX_DATA_SETS = 10
MAX_TEST_SHARE = 0.9
MAX_SEED = 2**32 - 1
MAX_CLASSES = 5
MAX_DEGREE = 5
MAX_UPDATES = 100_000
MAX_COORDINATE = 1e50
MIN_STEP = 1e-300
MAX_STEP = 1e6
MIN_HO_KASHYAP_STEP = 0.01
MAX_HO_KASHYAP_STEP = 0.99
MIN_RELAXATION_STEP = 0.01
MAX_RELAXATION_STEP = 1.99
MIN_ERROR_COST = 1e-6
MAX_ERROR_COST = 1e6
MAX_NAME_LENGTH = 60
MAX_USER_WEIGHTS_LENGTH = 1_000_000
MAX_START_WEIGHT_COUNT = 1_000
PLANE_AXIS_NAMES = ("x₁", "x₂")

_CLASS_INDICES = frozenset(range(MAX_CLASSES))
_VERSION_1_DEFAULTS = {
    "rules": ("perceptron", "batch", "lms"),
    "lms_decay": True,
    "detect_ties": False,
    "rescale_automatic": True,
}

# msgspec validates against the catalogue, but a type checker cannot evaluate a computed literal.
if TYPE_CHECKING:
    RuleName = str
else:
    RuleName = Literal[*RULE_NAMES]

type RuleNames = Annotated[tuple[RuleName, ...], Meta(max_length=len(RULE_NAMES))]
type Coordinate = Annotated[float, Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
type Point = tuple[Coordinate, ...]
"""The features of a sample, followed by its class index."""
type Points = Annotated[tuple[Point, ...], Meta(max_length=MAX_POINTS)]
type Step = Annotated[float, Meta(ge=MIN_STEP, le=MAX_STEP)]
type Name = Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]
type AxisNames = Annotated[tuple[Name, ...], Meta(min_length=2, max_length=MAX_FEATURES)]
type Index = Annotated[int, Meta(ge=0)]
type Seed = Annotated[int, Meta(ge=0, le=MAX_SEED)]


class LinearSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The rules to compare and their hyperparameters.

    The encoded field names are part of the experiment file format and of the page's URL. msgspec
    enforces the bounds when it decodes or converts, not on construction.

    Attributes:
        rules: Names from `prlib.linear.catalogue.RULE_CATALOGUE`.
        degree: The degree of the polynomial features.
        max_updates: The maximum number of updates of each rule.
        rescale: Whether to whiten the features.
        step: The step of the perceptrons.
        margin: The margin of the perceptrons.
        detect_ties: Whether the perceptrons treat a point within rounding error of the margin as
            on it. False reproduces files of format version 1.
        descent_step: The step of gradient descent, or None for an automatic step.
        lms_step: The step of LMS, or None for an automatic step.
        lms_decay: Whether the LMS step decays.
        rescale_automatic: Whether a rule with an automatic step trains on whitened features.
            Otherwise it runs as the textbook states it, with a stable step.
        ho_kashyap_step: The step of Ho-Kashyap's targets.
        relaxation_step: The step of relaxation.
        relaxation_margin: The margin of relaxation.
        error_cost: The parameter C of the SVM and of logistic regression.
        start_weights: The initial weights in the units of the points, with the bias last and the
            discriminants concatenated. Empty for zeros.
        test_share: The fraction of each class's points that is held out for testing.
        test_seed: The seed that selects the held-out points.
        user_weights: Text that contains weights from the user's own program, or "".
        user_rule: The rule that the user's program implements, or None to detect it.
        user_bias_first: Whether `user_weights` lists the bias before the other weights.
    """

    rules: RuleNames = ("perceptron", "lms")
    degree: Annotated[int, Meta(ge=1, le=MAX_DEGREE)] = 1
    max_updates: Annotated[int, Meta(ge=1, le=MAX_UPDATES)] = DEFAULT_MAX_UPDATES
    rescale: bool = False
    step: Step = 1.0
    margin: Annotated[float, Meta(ge=0, le=MAX_STEP)] = 0.0
    detect_ties: bool = True
    descent_step: Step | None = None
    lms_step: Step | None = None
    lms_decay: bool = False
    rescale_automatic: bool = False
    ho_kashyap_step: Annotated[float, Meta(ge=MIN_HO_KASHYAP_STEP, le=MAX_HO_KASHYAP_STEP)] = 0.9
    relaxation_step: Annotated[float, Meta(ge=MIN_RELAXATION_STEP, le=MAX_RELAXATION_STEP)] = 1.5
    relaxation_margin: Step = 1.0
    error_cost: Annotated[float, Meta(ge=MIN_ERROR_COST, le=MAX_ERROR_COST)] = 1.0
    start_weights: Annotated[tuple[Coordinate, ...], Meta(max_length=MAX_START_WEIGHT_COUNT)] = ()
    test_share: Annotated[float, Meta(ge=0, le=MAX_TEST_SHARE)] = 0.0
    test_seed: Seed = 0
    user_weights: Annotated[str, Meta(max_length=MAX_USER_WEIGHTS_LENGTH)] = msgspec.field(
        default="", name="own_weights"
    )
    user_rule: RuleName | None = msgspec.field(default=None, name="own_rule")
    user_bias_first: bool = msgspec.field(default=False, name="own_bias_first")

    def get_rules(self) -> list[LearningRule]:
        """Return the catalogue entries of `rules`, in order and without duplicates."""
        return [RULE_CATALOGUE[name] for name in dict.fromkeys(self.rules)]


class DataSet(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Labelled points, with the names of their classes and features.

    Attributes:
        name: The name that the user sees, or "" for a numbered default.
        points: The features of each point, followed by its index into `classes`. If two classes
            have points, the one with the lower index is positive.
        test_points: Points of the same form that are never trained on.
        classes: The names of all classes, including those without points.
        axes: The name of each feature.
        view_features: With more than two features, the indices of the two that figures show, or
            None for the first two principal components.

    Raises:
        InputError: If two classes have the same name, or a point or `view_features` does not
            match `axes`.
    """

    name: Name = ""
    points: Points = ()
    test_points: Points = ()
    classes: tuple[Name, Name, Name, Name, Name] = ("1", "2", "3", "4", "5")
    axes: AxisNames = PLANE_AXIS_NAMES
    view_features: tuple[Index, Index] | None = None

    def __post_init__(self) -> None:
        _validate_data_set(self)


class LinearExperiment(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="lab", tag="linear"
):
    """Everything that determines the results of the linear lab.

    The fields that `DataSet` also has describe the selected data set. `prlib.linear.data_sets`
    selects, adds and removes data sets.

    Attributes:
        settings: The rules and their hyperparameters, which apply to every data set.
        other_data_sets: The data sets that are not selected.
        data_set_index: The number of `other_data_sets` that are listed before the selected one.

    Raises:
        InputError: As for `DataSet`.
    """

    points: Points = ()
    classes: tuple[Name, Name, Name, Name, Name] = ("1", "2", "3", "4", "5")
    axes: AxisNames = PLANE_AXIS_NAMES
    settings: LinearSettings = LinearSettings()
    name: Name = ""
    test_points: Points = ()
    view_features: tuple[Index, Index] | None = None
    other_data_sets: Annotated[tuple[DataSet, ...], Meta(max_length=MAX_DATA_SETS - 1)] = ()
    data_set_index: Index = 0

    def __post_init__(self) -> None:
        _validate_data_set(self)
        if self.data_set_index > len(self.other_data_sets):
            raise InputError(
                "linear_page.error.data_set_index",
                index=self.data_set_index,
                count=len(self.other_data_sets) + 1,
            )

    @property
    def feature_count(self) -> int:
        """The number of features of the selected data set."""
        return len(self.axes)


def migrate_version_1(experiment: dict[str, Any]) -> None:
    """Add the default settings of format version 1 to a decoded JSON `experiment`, in place."""
    settings = experiment.get("settings", {})
    if isinstance(settings, dict):
        experiment["settings"] = _VERSION_1_DEFAULTS | settings


def _validate_data_set(data_set: DataSet | LinearExperiment) -> None:
    """Check the fields against each other, and convert decoded class indices to integers."""
    classes = data_set.classes
    if len(set(classes)) < MAX_CLASSES:
        duplicate_name = max(classes, key=classes.count)
        raise InputError(
            "linear.error.duplicate_class_name", name=duplicate_name, limit=MAX_NAME_LENGTH
        )
    feature_count = len(data_set.axes)
    features = data_set.view_features
    if features and (max(features) >= feature_count or features[0] == features[1]):
        raise InputError(
            "linear_page.error.view_features", features=str(list(features)), count=feature_count
        )
    for field_name in ("points", "test_points"):
        points = getattr(data_set, field_name)
        for point in points:
            if len(point) != feature_count + 1 or point[-1] not in _CLASS_INDICES:
                raise InputError(
                    "linear_page.error.invalid_point",
                    field=field_name,
                    index=points.index(point),
                    count=feature_count,
                    max_index=MAX_CLASSES - 1,
                )
        if points and isinstance(points[0][-1], float):
            points = tuple((*point[:-1], int(point[-1])) for point in points)
            force_setattr(data_set, field_name, points)
