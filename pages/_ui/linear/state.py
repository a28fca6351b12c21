"""The immutable state of the linear page, which is also what the browser stores."""

from hashlib import blake2b
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec

from prlib.datasets.presets import PRESETS
from prlib.linear import LinearExperiment
from prlib.linear.experiment import MAX_CLASSES, Name, Seed
from prlib.linear.gaussian import GaussianClass

DUDA_PRESET = "duda"
GAUSSIAN_PRESET = "gaussian"
PRESET_NAMES = (*PRESETS, GAUSSIAN_PRESET)
DEFAULT_PRESET = "separable"
DEFAULT_DUDA_CLASSES = (1, 2)
VIEW_NAMES = ("user_weights", "data_sets", "curves", "weight_space", "steps")
INITIAL_GAUSSIAN_CLASSES = tuple(
    GaussianClass(mean_1, mean_2, size=20, test_size=100)
    for mean_1, mean_2 in ((-1.0, 1.0), (1.0, -0.5), (3.0, 2.5), (-3.0, -2.5), (4.0, -3.0))
)
"""The distribution that each class has when it is added to the generator."""

# msgspec validates against these names, but a type checker cannot evaluate a computed literal.
if TYPE_CHECKING:
    PresetName = str
    ViewName = str
else:
    PresetName = Literal[*PRESET_NAMES]
    ViewName = Literal[*VIEW_NAMES]

type DudaClasses = Annotated[tuple[Literal[1, 2, 3, 4], ...], msgspec.Meta(max_length=4)]
type EditNumber = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]


class GaussianOptions(msgspec.Struct, frozen=True):
    """The arguments of `generate_gaussian_data_set`."""

    classes: Annotated[
        tuple[GaussianClass, ...], msgspec.Meta(min_length=2, max_length=MAX_CLASSES)
    ] = INITIAL_GAUSSIAN_CLASSES[:2]
    seed: Seed = 0


class LinearState(msgspec.Struct, frozen=True):
    """Everything that the user has drawn or selected. Each edit replaces the whole struct.

    Attributes:
        experiment: The points and the settings.
        preset_name: The preset on the canvas, or None once its points are edited or replaced.
        duda_classes: The selected classes of Duda's table. Of two, the first is positive.
        view_name: The open analysis view, or None.
        dataset_id: A random ID that changes whenever the server replaces the points, or "" before
            the first points are loaded. An edit applies only to the data set that it names.
        edit_number: The sequence number of the canvas's last edit of that data set.
        history_id: A random ID that changes when another data set is selected. The canvas then
            clears its undo history.
        gaussian: The parameters of the Gaussian generator.
        source_name: The name of the preset or the file on the canvas, or "" after an edit.
        is_kept: Whether a preset or an import adds a data set instead of replacing this one.
        is_presenting: Whether the page is in presentation mode.
    """

    experiment: LinearExperiment = LinearExperiment()
    preset_name: PresetName | None = None
    duda_classes: DudaClasses = DEFAULT_DUDA_CLASSES  # type: ignore[assignment]
    view_name: ViewName | None = None
    dataset_id: str = ""
    edit_number: EditNumber = 0
    history_id: str = ""
    gaussian: GaussianOptions = GaussianOptions()
    source_name: Name = ""
    is_kept: bool = False
    is_presenting: bool = False

    @property
    def control_values(self) -> tuple[object, ...]:
        """The values that the controls above the canvas display and that the canvas can change."""
        experiment = self.experiment
        has_test_points = bool(experiment.test_points)
        return (
            self.preset_name,
            experiment.settings,
            experiment.name,
            experiment.axes,
            has_test_points,
        )


def compute_digest(value: object) -> str:
    """Return a hexadecimal identity of a serialisable value, the same in every process."""
    return blake2b(msgspec.json.encode(value), digest_size=8).hexdigest()
