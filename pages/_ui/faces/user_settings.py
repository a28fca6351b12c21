"""The settings that a user has selected, and the experiment that they give on a face set."""

from typing import Any, Literal, Self

import msgspec
from msgspec.structs import replace

from prlib.datasets import FaceSet
from prlib.evaluation import CATALOGUE, FaceExperiment, ParameterSetting
from prlib.evaluation.catalogue import ParameterValue
from prlib.evaluation.plan_builders import CONTENT_KEYS
from prlib.evaluation.splits import SIZED_PROTOCOLS, has_predefined_split
from prlib.locales import Message
from prlib.validation import validate_choice


class UserSettings(msgspec.Struct, frozen=True):
    """An immutable record of the user's selections. Loading a face set never changes it.

    Attributes:
        selected: The selected values. They include the parameters of deselected methods, and may
            be unavailable on the current face set.
        default_fields: The fields of `selected` that follow the face set's default, because the
            user has not edited them.

    Raises:
        InputError: If the contents of `selected` have an unknown key.
    """

    selected: FaceExperiment = FaceExperiment()
    default_fields: frozenset[Literal["protocol", "train_per_person"]] = frozenset(
        {"protocol", "train_per_person"}
    )

    def __post_init__(self) -> None:
        for index, key in enumerate(self.selected.contents):
            validate_choice(f"contents[{index}]", key, CONTENT_KEYS)

    @classmethod
    def from_experiment(cls, experiment: FaceExperiment) -> Self:
        """Select every value of an opened experiment."""
        return cls(experiment, default_fields=frozenset())

    def replace_field(self, name: str, value: Any) -> Self:
        """Return a copy in which the `FaceExperiment` field `name` is selected as `value`."""
        selected = replace(self.selected, **{name: value})
        return replace(self, selected=selected, default_fields=self.default_fields - {name})

    def replace_parameter(self, method_key: str, name: str, value: ParameterValue) -> Self:
        """Return a copy in which the parameter `name` of a catalogue method is `value`."""
        values = {(item.method, item.parameter): item.value for item in self.selected.settings}
        values[method_key, name] = value
        settings = tuple(
            ParameterSetting(key, parameter.name, values[key, parameter.name])
            for key, method in CATALOGUE.items()
            for parameter in method.parameters
            if (key, parameter.name) in values
            and values[key, parameter.name] != method.get_default_value(parameter)
        )
        return self.replace_field("settings", settings)

    def replace_contents(self, content_keys: set[str]) -> Self:
        """Return a copy whose report has exactly the parts `content_keys`."""
        contents = tuple(key for key in CONTENT_KEYS if key in content_keys)
        return self.replace_field("contents", contents)

    def create_experiment(self, faces: FaceSet) -> FaceExperiment:
        """Apply the selections to `faces`. `describe_substitutions` lists what that changes."""
        defaults = FaceExperiment.default(faces)
        experiment = replace(
            self.selected.bind_faces(faces),
            **{name: getattr(defaults, name) for name in self.default_fields},
        )
        is_protocol_available = experiment.protocol != "folders" or has_predefined_split(faces)
        return replace(
            experiment,
            protocol=experiment.protocol if is_protocol_available else defaults.protocol,
            train_per_person=min(experiment.train_per_person, get_max_training_size(faces)),
            settings=tuple(
                item for item in experiment.settings if item.method in experiment.methods
            ),
        )

    def describe_substitutions(self, experiment: FaceExperiment) -> list[Message]:
        """Describe each selection that `create_experiment` replaced to give `experiment`."""
        messages = []
        if "protocol" not in self.default_fields and experiment.protocol != self.selected.protocol:
            protocol_name = Message(f"faces.protocol.{experiment.protocol}")
            messages.append(Message("faces.substitution.protocol", protocol=protocol_name))
        if (
            "train_per_person" not in self.default_fields
            and experiment.protocol in SIZED_PROTOCOLS
            and experiment.train_per_person != self.selected.train_per_person
        ):
            messages.append(
                Message(
                    "faces.substitution.train_per_person",
                    selected=self.selected.train_per_person,
                    maximum=experiment.train_per_person,
                )
            )
        return messages


def get_max_training_size(faces: FaceSet) -> int:
    """Return the largest training size per person that leaves a test image, and at least 1."""
    return max(int(faces.images_per_person.max()) - 1, 1)
