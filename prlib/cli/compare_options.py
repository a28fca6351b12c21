"""Converts the options of ``prlib compare`` to an experiment."""

import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import click
import msgspec
from msgspec.structs import replace

from prlib.datasets import FaceSet
from prlib.datasets.limits import MAX_FACE_SIDE_PIXELS
from prlib.errors import InputError
from prlib.evaluation import CATALOGUE, CURVES, FaceExperiment, ParameterSetting
from prlib.evaluation import experiment as experiment_limits
from prlib.evaluation.catalogue import ParameterValue
from prlib.evaluation.plan_builders import PAPER_TABLE, format_sweep_value
from prlib.evaluation.prediction_files import read_predictions
from prlib.evaluation.splits import SIZED_PROTOCOLS, validate_training_size
from prlib.validation import validate_choice, validate_integer

_ASSIGNMENT = re.compile(r"([\w-]+)\.(\w+)=(.+)")
_IMPORT_NAME = re.compile(r"[\w.]+:[\w.]+")


@dataclass(frozen=True)
class CompareOptions:
    """The experiment options, under their names in `prlib.cli.compare`. None means not given.

    Raises:
        InputError: If a value is invalid.
        click.UsageError: If options contradict each other.
    """

    methods: tuple[str, ...]
    assignments: tuple[str, ...]
    tune: bool
    protocol: Any
    training_sizes: tuple[int | float, ...]
    repeats: int | None
    folds: int | None
    seed: int | None
    resolution: Any
    corruption: Any
    percent: int | None
    curves: tuple[str, ...]
    group_bursts: bool
    prediction_paths: tuple[Path, ...]
    splits_path: Path | None

    def __post_init__(self) -> None:
        bounds = {
            "repeats": (1, experiment_limits.MAX_REPEATS),
            "folds": (2, experiment_limits.MAX_FOLDS),
            "seed": (0, experiment_limits.MAX_SEED),
            "percent": (0, experiment_limits.MAX_CORRUPTION_PERCENT),
        }
        for name, (minimum, maximum) in bounds.items():
            if (value := getattr(self, name)) is not None:
                validate_integer(f"--{name}", value, minimum=minimum, maximum=maximum)
        for size in self.training_sizes:
            validate_training_size(size)
        for curve in self.curves:
            validate_choice("--curve", curve, CURVES)
        if isinstance(self.resolution, tuple):
            for side in self.resolution:
                validate_integer("--resolution", side, maximum=MAX_FACE_SIDE_PIXELS)
        elif self.resolution is not None:
            validate_choice("--resolution", self.resolution, experiment_limits.RESOLUTIONS)
        self._check_protocol_options()
        self._create_parameter_settings()

    @classmethod
    def from_arguments(
        cls, arguments: dict[str, Any], dataset_count: int
    ) -> tuple[Self, dict[str, Any]]:
        """Validate the command's arguments. The others, which are returned, are load options."""
        names = {field.name for field in fields(cls)}
        options = cls(**{name: arguments[name] for name in names})
        if dataset_count > 1 and (options.prediction_paths or options.splits_path):
            raise click.UsageError("--predictions and --export-splits require a single PATH.")
        return options, {name: value for name, value in arguments.items() if name not in names}

    @property
    def external_methods(self) -> tuple[str, ...]:
        """The distinct methods of the form ``module:Class``."""
        names = tuple(dict.fromkeys(name for name in self.methods if ":" in name))
        for name in names:
            if not _IMPORT_NAME.fullmatch(name) or name.partition(":")[0].endswith(".py"):
                raise InputError("faces.error.import_name", value=repr(name))
        return names

    def create_experiment(self, faces: FaceSet) -> FaceExperiment:
        """Apply the options to the default experiment of `faces`."""
        default = FaceExperiment.default(faces)
        # A corruption without a percentage selects its curve.
        curves = {*self.curves, self.corruption if self.percent is None else None}
        values = {
            "protocol": self._get_protocol(),
            "train_per_person": self.training_sizes[-1] if self.training_sizes else None,
            "repeats": self.repeats,
            "folds": self.folds,
            "seed": self.seed,
            "resolution": self.resolution,
            "corruption_kind": self.corruption,
            "corruption_percent": self.percent,
        }
        experiment = replace(
            default,
            methods=self._get_method_keys(),
            external_methods=self.external_methods,
            settings=self._create_parameter_settings(),
            tune=self.tune,
            group_bursts=self.group_bursts,
            training_sizes=tuple(dict.fromkeys(self.training_sizes)) or (default.train_per_person,),
            contents=(PAPER_TABLE, *default.contents, *(key for key in CURVES if key in curves)),
            **{name: value for name, value in values.items() if value is not None},
        )
        predictions = tuple(
            read_predictions(path.name, path.read_bytes(), experiment, faces)
            for path in self.prediction_paths
        )
        experiment = replace(experiment, predictions=predictions)
        try:  # The report's experiment file must open again.
            return msgspec.convert(msgspec.to_builtins(experiment), FaceExperiment)
        except msgspec.ValidationError as error:
            raise InputError("faces.error.too_many_options", reason=str(error)) from error

    def _get_protocol(self) -> str | None:
        """Return the protocol that is given, or else the one that the other options imply."""
        if self.protocol is None and self.folds is not None:
            return "kfold"
        if self.protocol is None and (self.training_sizes or self.repeats is not None):
            return "random"
        return self.protocol

    def _check_protocol_options(self) -> None:
        protocol = self._get_protocol()
        is_unused = {
            "--train-per-person": self.training_sizes and protocol not in SIZED_PROTOCOLS,
            "--folds": self.folds is not None and protocol != "kfold",
            # The curve over the training size uses random splits under any protocol.
            "--repeats": self.repeats is not None
            and protocol != "random"
            and "training_size" not in self.curves,
        }
        for option in filter(is_unused.get, is_unused):
            raise click.UsageError(f"{option} does not apply to the protocol {protocol}.")

    def _get_method_keys(self) -> tuple[str, ...]:
        if not self.methods:
            return FaceExperiment().methods
        keys: list[str] = []
        for name in self.methods:
            if name.lower() == "all":
                keys += CATALOGUE
            elif ":" not in name:
                keys.append(_find_method_key("--method", name))
        return tuple(dict.fromkeys(keys))

    def _create_parameter_settings(self) -> tuple[ParameterSetting, ...]:
        method_keys = self._get_method_keys()
        settings = {}
        for assignment in self.assignments:
            if not (match := _ASSIGNMENT.fullmatch(assignment)):
                raise InputError("faces.error.invalid_assignment", value=repr(assignment))
            key, name = _find_method_key("--set", match[1]), match[2]
            validate_choice("--set", key, method_keys)
            parameters = {parameter.name: parameter for parameter in CATALOGUE[key].parameters}
            validate_choice(f"--set {key}", name, parameters)
            if self.tune and parameters[name].is_tuned:
                raise click.UsageError(f"--tune selects {key}.{name}, so --set cannot fix it.")
            choices = {_format_choice(value): value for value in parameters[name].choices}
            text = re.sub(r"(?<=\d)\.0+$", "", match[3].lower())
            validate_choice(f"--set {key}.{name}", text, choices)
            settings[key, name] = ParameterSetting(key, name, choices[text])
        return tuple(settings.values())


def _find_method_key(option: str, name: str) -> str:
    """Return the catalogue key that equals `name`, ignoring letter case and separators."""
    keys = {key.replace("_", ""): key for key in CATALOGUE}
    key = keys.get(re.sub("[-_ ]", "", name.lower()), name)
    validate_choice(option, key, CATALOGUE)
    return key


def _format_choice(value: ParameterValue) -> str:
    if value is None:
        return "auto"
    text = f"{value:g}" if isinstance(value, float) else str(format_sweep_value(value))
    return text.lower().replace("×", "x")
