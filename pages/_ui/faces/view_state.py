"""The selections that determine what the face recognition page displays, but no result."""

from typing import Annotated, Literal, Self, cast, get_args

import msgspec

from prlib.evaluation.corruption import CORRUPTION_KINDS
from prlib.evaluation.plan_builders import COMPARISON, CURVES, PAPER_TABLE
from prlib.validation import validate_choice

type ViewName = Literal[
    "comparison", "classic", "curves", "paper_table", "errors", "insight", "decision"
]
type PanelName = Literal["split", "parameters", "images"]
type ErrorViewName = Literal["misclassifications", "confusion", "cumulative_match", "roc"]
type SubspaceTabName = Literal[
    "dataset", "eigenfaces", "reconstruction", "fisherfaces", "projections"
]

VIEW_NAMES: tuple[ViewName, ...] = get_args(ViewName.__value__)
PANEL_NAMES: tuple[PanelName, ...] = get_args(PanelName.__value__)
ERROR_VIEW_NAMES: tuple[ErrorViewName, ...] = get_args(ErrorViewName.__value__)
SUBSPACE_TAB_NAMES: tuple[SubspaceTabName, ...] = get_args(SubspaceTabName.__value__)


class ViewState(msgspec.Struct, frozen=True):
    """The open view and the selections inside the views.

    A method that the experiment does not include stands for the first available one.

    Attributes:
        name: The open view.
        panel: The open settings panel.
        configured_method: The method of the parameter panel.
        curve: The key in `CURVES` of the curve view's curve.
        error_view: The analysis of the error analysis view.
        error_method: The method of that analysis.
        first_error_index: Index of the first misclassification on that analysis's page.
        subspace_tab: The tab of the subspace analysis view.
        first_person_index: Index of the first person on the page of that view's data set tab.
        explained_method: The method whose evidence the single-prediction view shows.

    Raises:
        InputError: If `curve` is unknown.
    """

    name: ViewName = "comparison"
    panel: PanelName = "split"
    configured_method: str = ""
    curve: str = next(iter(CURVES))
    error_view: ErrorViewName = "misclassifications"
    error_method: str = ""
    first_error_index: Annotated[int, msgspec.Meta(ge=0)] = 0
    subspace_tab: SubspaceTabName = "eigenfaces"
    first_person_index: Annotated[int, msgspec.Meta(ge=0)] = 0
    explained_method: str = ""

    def __post_init__(self) -> None:
        validate_choice("curve", self.curve, tuple(CURVES))

    @property
    def content_key(self) -> str:
        """The part of the report that corresponds to the open view."""
        return {"comparison": "overview", "curves": self.curve}.get(self.name, self.name)

    @property
    def evaluation_key(self) -> str:
        """The content key whose evaluations the open view displays, if it requires any."""
        return COMPARISON if self.name in ("comparison", "errors") else self.content_key

    @property
    def ignored_settings(self) -> frozenset[str]:
        """The `FaceExperiment` fields and ``<method>.<parameter>`` that do not affect the view."""
        corruption_fields = ("corruption_kind", "corruption_percent")
        key = self.content_key
        if key in (*CORRUPTION_KINDS, "ablation"):
            return frozenset(corruption_fields)
        if key == "insight":
            return frozenset(("repeats", *corruption_fields))
        if key in ("training_size", PAPER_TABLE):
            return frozenset({"train_per_person"})
        return frozenset({key})  # A parameter sweep is named after its parameter.

    @classmethod
    def from_content_key(cls, content_key: str) -> Self:
        """Return the state that displays an element of `CONTENT_KEYS`."""
        if content_key in CURVES:
            return cls(name="curves", curve=content_key)
        return cls(name=cast(ViewName, "comparison" if content_key == "overview" else content_key))
