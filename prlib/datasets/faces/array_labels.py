"""Find the variables that give the people and the split of a stack of images."""

from difflib import SequenceMatcher

import numpy as np

from prlib.datasets.faces.array_layouts import ArrayLayout
from prlib.datasets.faces.readings import (
    Reading,
    create_label_question,
    remove_equivalent_readings,
)
from prlib.datasets.faces.shape_inference import is_transposed, sample_images
from prlib.datasets.faces.vocabulary import (
    infer_subset,
    is_attribute_name,
    is_person_name,
    parse_variable_name,
)
from prlib.datasets.io.array_files import Variables, convert_to_labels
from prlib.errors import InputError
from prlib.imaging import rescale_to_uint8


def find_label_vectors(variables: Variables) -> Variables:
    """Return the variables that could hold labels, each as a vector of integers or strings."""
    vectors = {}
    for name, array in variables.items():
        labels = convert_to_labels(array)
        if labels is None:
            continue
        # Without a label-like name, a vector whose values do not repeat is something else.
        if is_person_name(name) or 1 < len(np.unique(labels)) <= len(labels) / 2:
            vectors[name] = labels
    return vectors


def select_labels(
    layouts: list[ArrayLayout], vectors: Variables, labels_from: str | None
) -> tuple[np.ndarray | None, set[str]]:
    """Select the labels of the concatenated layouts.

    A vector is taken if it is the only one, or the only one with a name such as "label" or "id".

    Args:
        layouts: The variables that hold the images.
        vectors: The result of `find_label_vectors`.
        labels_from: The vector that the user selected, for any one of the layouts.

    Returns:
        The labels, or None if a layout has none; and the names of their variables.

    Raises:
        AmbiguousInputError: If several vectors could be the labels.
        InputError: If `labels_from` is not a vector with one value per image.
    """
    choices = _list_choices(layouts, vectors)
    if labels_from is not None:
        selected = [names for names in choices if labels_from in names]
        if not selected:
            names = [names[0] for names in choices]
            raise InputError(
                "files.error.unknown_name",
                option="labels_from",
                names=names,
                value=repr(labels_from),
            )
        return choices[selected[0]], set(selected[0])

    readings = {
        Reading({"labels_from": names[0]}, list(map(str, labels.tolist()))): names
        for names, labels in choices.items()
    }
    # A name like "id" also suits a serial number.
    repeated = [reading for reading in readings if len(reading.people) < len(reading.labels)]
    plausible = repeated or list(readings)
    named = [reading for reading in plausible if is_person_name(readings[reading][0])]
    own_labels = [layout.labels for layout in layouts if layout.labels is not None]
    if not named and len(own_labels) == len(layouts):
        return np.concatenate(own_labels), set()
    if not readings:
        return None, set()
    best, *rivals = remove_equivalent_readings(named or plausible)
    if rivals or is_attribute_name(readings[best][0]):
        ranked = sorted([*named, *plausible], key=lambda r: is_attribute_name(readings[r][0]))
        raise create_label_question(ranked, _get_upright_images(layouts))
    return choices[readings[best]], set(readings[best])


def find_train_mask(
    variables: Variables, image_count: int
) -> tuple[np.ndarray, np.ndarray, set[str]] | None:
    """Read a split from index vectors, masks, or a vector of the words "train" and "test".

    Args:
        variables: All variables.
        image_count: Number of images.

    Returns:
        The training mask and the mask of the images in either subset, each of shape
        (image_count,), and the names of their variables. None unless there is exactly one split.
    """
    found: dict[str | None, list[tuple[str, np.ndarray]]] = {"train": [], "test": [], None: []}
    for name, array in variables.items():
        values = convert_to_labels(array)
        if values is None or len(values) > image_count:
            continue
        if values.dtype.kind == "U":
            if len(values) == image_count and set(map(infer_subset, set(values))) == {
                "train",
                "test",
            }:
                is_train = np.array([infer_subset(value) == "train" for value in values])
                return is_train, np.ones(image_count, bool), {name}
            continue
        is_mask = len(values) == image_count and set(values.tolist()) == {0, 1}
        is_index = len(set(values.tolist())) == len(values) < image_count
        if is_mask or (is_index and values.min() >= 0 and values.max() <= image_count):
            subset = parse_variable_name(name.rpartition("/")[2])[0]
            found[subset].append((name, values.astype(bool) if is_mask else values))
    if max(len(found["train"]), len(found["test"])) != 1:
        return None

    entries = {subset: found[subset][0] for subset in ("train", "test") if found[subset]}
    indices = {i for _, values in entries.values() if values.dtype != bool for i in values.tolist()}
    # Unless the values show the base, MATLAB's vectors, which are 2-dimensional, start at 1.
    is_matlab = all(variables[name].ndim == 2 for name, _ in entries.values())
    base = int(image_count in indices or (is_matlab and 0 not in indices))
    masks = {
        subset: values if values.dtype == bool else np.isin(np.arange(image_count) + base, values)
        for subset, (_, values) in entries.items()
    }
    is_train = masks["train"] if "train" in masks else ~masks["test"]
    is_test = masks.get("test", ~is_train)
    if (is_train & is_test).any():
        return None
    return is_train, is_train | is_test, {name for name, _ in entries.values()}


def _list_choices(
    layouts: list[ArrayLayout], vectors: Variables
) -> dict[tuple[str, ...], np.ndarray]:
    """Return each way to label all layouts with vectors: their names, and the joined labels."""
    first_names, *other_name_lists = (_find_own_vectors(layout, vectors) for layout in layouts)
    choices: dict[tuple[str, ...], np.ndarray] = {}
    for first_name in first_names:
        names = [first_name]
        for layout, own_names in zip(layouts[1:], other_name_lists, strict=True):
            if unused_names := [name for name in own_names if name not in names]:
                names.append(_find_counterpart(first_name, layout.name, unused_names))
        if len(names) == len(layouts):
            choices[tuple(names)] = np.concatenate([vectors[name] for name in names])
    if other_name_lists and not choices:  # One vector may label all variables together.
        image_count = sum(len(layout.images) for layout in layouts)
        return {(name,): labels for name, labels in vectors.items() if len(labels) == image_count}
    return choices


def _find_counterpart(label_name: str, data_name: str, names: list[str]) -> str:
    """Return the name that is to `data_name` what `label_name` is to its own variable."""

    def score_name(name: str) -> tuple[float, float]:
        base_names = (parse_variable_name(text)[1] for text in (name, label_name))
        return _compare_names(*base_names), _compare_names(name, data_name)

    return max(names, key=score_name)


def _find_own_vectors(layout: ArrayLayout, vectors: Variables) -> list[str]:
    """Return the vectors of the right length that share the layout's file, subset and number."""
    names = [name for name, labels in vectors.items() if len(labels) == len(layout.images)]
    for get_key in (
        lambda name: parse_variable_name(name)[0],
        lambda name: name.rpartition("/")[0],
        lambda name: "".join(filter(str.isdecimal, name)),
    ):
        key = get_key(layout.name)
        if key:
            names = [name for name in names if get_key(name) == key] or [
                name for name in names if not get_key(name)
            ]
    return names


def _compare_names(first: str, second: str) -> float:
    return SequenceMatcher(None, first, second).ratio()


def _get_upright_images(layouts: list[ArrayLayout]) -> np.ndarray:
    images = np.concatenate([layout.images for layout in layouts])
    sample = rescale_to_uint8(sample_images(images))
    return images.transpose(0, 2, 1) if is_transposed(sample, layouts[0].was_flattened) else images
