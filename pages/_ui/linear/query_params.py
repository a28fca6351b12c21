"""The URL parameters of the linear page: the preset, and the settings that are not defaults."""

from collections.abc import Iterable

import msgspec
import streamlit as st

from pages._ui.linear.state import (
    DEFAULT_DUDA_CLASSES,
    DEFAULT_PRESET,
    DUDA_PRESET,
    GAUSSIAN_PRESET,
    DudaClasses,
    GaussianOptions,
    LinearState,
    PresetName,
)
from prlib.linear import LinearSettings
from prlib.linear.gaussian import GaussianClass

type QueryParams = dict[str, list[str]]

_SETTING_NAMES = LinearSettings.__struct_encode_fields__
_DEFAULT_SETTINGS = msgspec.to_builtins(LinearSettings())
_MAX_VALUE_LENGTH = 500
"""A longer setting, such as a pasted trace, is left out: servers reject long URLs."""


class Link(msgspec.Struct, frozen=True):
    """The page state that a URL describes.

    Attributes:
        preset_name: A key of `PRESETS`, or None if the URL names no preset.
        duda_classes: The classes of Duda's table.
        settings: Each parameter has the name of its field in the experiment file.
        gaussian: The parameters of the Gaussian generator.
        is_presenting: Whether the page is in presentation mode.
    """

    preset_name: PresetName | None = None
    duda_classes: DudaClasses = DEFAULT_DUDA_CLASSES  # type: ignore[assignment]
    settings: LinearSettings = LinearSettings()
    gaussian: GaussianOptions = GaussianOptions()
    is_presenting: bool = False


def read_query_params() -> QueryParams:
    """Return the parameters of the browser's URL that belong to this page."""
    names = ("preset", "duda", "gaussian", "seed", "present", *_SETTING_NAMES)
    return {name: st.query_params.get_all(name) for name in names if name in st.query_params}


def write_query_params(state: LinearState) -> None:
    """Store `state` in the URL, unless the URL already represents it."""
    parameters = format_query_params(state)
    if parameters != read_query_params():
        st.query_params.from_dict(parameters)


def parse_query_params(parameters: QueryParams) -> Link:
    """Convert the result of `read_query_params`.

    Raises:
        msgspec.ValidationError: If a parameter is invalid.
    """
    settings: dict[str, object] = {
        name: values[-1] for name, values in parameters.items() if name in _SETTING_NAMES
    }
    if "rules" in parameters:
        settings["rules"] = [name for name in dict.fromkeys(parameters["rules"]) if name]
    if start_weights := settings.get("start_weights"):
        settings["start_weights"] = str(start_weights).split(",")
    gaussian: dict[str, object] = {"seed": parameters.get("seed", ["0"])[-1]}
    if "gaussian" in parameters:
        gaussian["classes"] = [
            dict(zip(GaussianClass.__struct_fields__, text.split(","), strict=False))
            for text in parameters["gaussian"]
        ]
    fields = {
        "preset_name": parameters["preset"][-1] if "preset" in parameters else None,
        "duda_classes": list(dict.fromkeys(parameters.get("duda", DEFAULT_DUDA_CLASSES))),
        "settings": settings,
        "gaussian": gaussian,
        "is_presenting": parameters.get("present", ["0"])[-1],
    }
    return msgspec.convert(fields, Link, strict=False)


def format_query_params(state: LinearState) -> QueryParams:
    """Return the parameters that represent `state`. They do not include custom points."""
    parameters = {}
    if state.preset_name and state.preset_name != DEFAULT_PRESET:
        parameters["preset"] = [state.preset_name]
    if state.preset_name == DUDA_PRESET and state.duda_classes:
        parameters["duda"] = [str(class_number) for class_number in state.duda_classes]
    if state.preset_name == GAUSSIAN_PRESET and state.gaussian != GaussianOptions():
        parameters["gaussian"] = [
            _format_numbers(msgspec.structs.astuple(item)) for item in state.gaussian.classes
        ]
        parameters["seed"] = [str(state.gaussian.seed)]
    for name, value in msgspec.to_builtins(state.experiment.settings).items():
        if value == _DEFAULT_SETTINGS[name]:
            continue
        if name == "rules":
            # "rules=" selects no rule, whereas a missing parameter selects the default rules.
            parameters[name] = list(value) or [""]
            continue
        text = _format_numbers(value) if name == "start_weights" else str(value)
        if len(text) <= _MAX_VALUE_LENGTH:
            parameters[name] = [text]
    if state.is_presenting:
        parameters["present"] = ["1"]
    return parameters


def _format_numbers(values: Iterable[float]) -> str:
    return ",".join(str(value).removesuffix(".0") for value in values)
