"""The point files that a user has uploaded, and how each is read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from pages._ui.linear.point_upload_preview import TablePreview, create_previews
from prlib.datasets import PointSet
from prlib.datasets.io.ambiguity import AmbiguousInputError
from prlib.datasets.io.file_sources import index_files_by_name
from prlib.datasets.points.loader import PointLoader
from prlib.datasets.points.options import MIN_FEATURE_COUNT, ColumnKey, ReadOptions
from prlib.errors import InputError, LimitExceededError, MissingLabelsError
from prlib.linear.experiment import MAX_CLASSES

MAX_STORED_MEGABYTES = 50
CLASS_FILES = ""
"""The name of the data set that joins all files of one class each. No file has this name."""

_MAX_LISTED_CLASSES = 500


@dataclass
class UploadedDataSet:
    """Files that form one data set, the user's choices, and the result of reading them.

    Attributes:
        files: The contents by file name.
        options: The reader's options that the user has set.
        points: All points with all their features, or None if there is an `error`.
        error: Why the files cannot be read with `options`.
        previews: The first rows of each table, and the role of each column.
        labels: The classes that can be selected, in order of first appearance.
        classes: The selected `labels`.
    """

    files: dict[str, bytes]
    options: ReadOptions = field(default_factory=ReadOptions)
    points: PointSet | None = field(init=False)
    error: InputError | None = field(init=False)
    previews: list[TablePreview] = field(init=False)
    labels: tuple[str, ...] = field(init=False)
    classes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        loader = PointLoader(self.files, self.options)
        self.points, self.error = None, None
        try:
            try:
                self.points = loader.load()
            except MissingLabelsError:
                loader = PointLoader(self.files, replace(self.options, layout="one_class"))
                self.points = loader.load()
        except InputError as error:
            # The traceback and the cause would keep the parsed tables in memory.
            error.__cause__ = error.__context__ = None
            self.error = error.with_traceback(None)
        self.previews = create_previews(loader, self.points)
        labels = pd.unique(self.points.y)[:_MAX_LISTED_CLASSES] if self.points else ()
        self.labels = tuple(map(str, labels))
        if not self.classes or not set(self.classes) <= set(self.labels):
            self.classes = self.labels[:MAX_CLASSES]

    @property
    def is_one_class(self) -> bool:
        """Whether the files are read, and all their points have the same label."""
        return len(self.labels) == 1

    def select_points(self) -> PointSet | None:
        """Return the selected classes, if there are any."""
        if self.points is None or not self.classes:
            return None
        return self.points.select_classes(self.classes)


@dataclass
class PointImport:
    """All data sets that the user has uploaded in a tab.

    Attributes:
        missing_names: The files that were lost when the server restarted.
        data_sets: By file name, or by `CLASS_FILES`.
        selected_name: The key of the data set that is shown, or None if there is none.
        canvas_error: Why the canvas refused the selected points.
    """

    missing_names: tuple[str, ...] = ()
    data_sets: dict[str, UploadedDataSet] = field(default_factory=dict)
    selected_name: str | None = None
    canvas_error: InputError | None = None

    @property
    def selected(self) -> UploadedDataSet | None:
        """The data set that is shown."""
        return None if self.selected_name is None else self.data_sets[self.selected_name]

    @property
    def file_names(self) -> tuple[str, ...]:
        """The names of the files that are stored or missing."""
        data_sets = list(self.data_sets.values())
        return (*self.missing_names, *(name for data_set in data_sets for name in data_set.files))

    def get_byte_count(self) -> int:
        """Estimate the memory of the files and their points."""
        points = [data_set.points for data_set in list(self.data_sets.values()) if data_set.points]
        return self._get_file_byte_count() + sum(item.X.nbytes + item.y.nbytes for item in points)

    def add_files(self, uploads: Iterable[tuple[str, bytes]]) -> None:
        """Add each labelled file as a data set, and each other file as a class of `CLASS_FILES`.

        A file replaces an earlier one of the same name. The last data set is selected.

        Raises:
            InputError: If a file contains no table. The other files are still added.
        """
        files = index_files_by_name(uploads)
        byte_count = self._get_file_byte_count(files) + sum(map(len, files.values()))
        if byte_count > MAX_STORED_MEGABYTES * 10**6:
            raise LimitExceededError("points.page.storage_limit", limit=MAX_STORED_MEGABYTES)
        data_sets = {name: UploadedDataSet({name: data}) for name, data in files.items()}
        errors = {
            name: data_set.error
            for name, data_set in data_sets.items()
            if data_set.error and not data_set.previews and not _is_question(data_set)
        }
        # X.npy and y.npy are one table, although y.npy alone has no points.
        if errors and len(files) > 1:
            joined_set = UploadedDataSet(files)
            if len(joined_set.previews) == 1 and len(joined_set.labels) > 1:
                data_sets, errors = {", ".join(files): joined_set}, {}

        class_files: dict[str, bytes] = {}
        undecided_files: dict[str, bytes] = {}
        for name, data_set in data_sets.items():
            if name in errors:
                continue
            self._discard_files(data_set.files)
            if data_set.is_one_class:
                class_files |= data_set.files
            else:
                self.data_sets[name], self.selected_name = data_set, name
                undecided_files |= data_set.files if _is_question(data_set) else {}
        self._add_class_files(class_files, undecided_files)
        for error in errors.values():
            raise error

    def read_test_files(
        self, uploads: Iterable[tuple[str, bytes]], class_names: Iterable[str]
    ) -> PointSet:
        """Read the files of a test set without storing them.

        Args:
            uploads: The name and the content of each file.
            class_names: The classes of the training set. If they are those of the selected data
                set, its options and its selection of classes also apply to the files.

        Raises:
            InputError: As for `prlib.datasets.load_points`.
        """
        files = index_files_by_name(uploads)
        training = self.selected
        if not (training and training.classes and set(training.classes) <= set(class_names)):
            return PointLoader(files, ReadOptions()).load()
        points = PointLoader(files, replace(training.options, tables=None)).load()
        excluded_labels = set(training.labels) - set(training.classes)
        labels = set(map(str, pd.unique(points.y))) - excluded_labels
        return points.select_classes(list(labels)) if labels else points

    def remove_file(self, name: str) -> None:
        """Remove a file from its data set, and a data set that has no other."""
        self._discard_files([name])
        if self.selected_name not in self.data_sets:
            self.selected_name = next(reversed(self.data_sets), None)

    def set_options(self, changes: Mapping[str, Any] | None) -> None:
        """Read the selected data set again with changed options; None resets all choices."""
        name, data_set = self.selected_name, self.selected
        if name is None or data_set is None:
            return
        if changes is None:
            data_set = UploadedDataSet(data_set.files)
        else:
            if "label_column" in changes or "layout" in changes:
                changes = {"label_column": None, "layout": None, **changes}
            options = replace(data_set.options, **changes)
            data_set = UploadedDataSet(data_set.files, options, classes=data_set.classes)
        self.data_sets[name] = data_set
        if name != CLASS_FILES and data_set.is_one_class and data_set.options.layout:
            del self.data_sets[name]
            self._add_class_files(data_set.files, {}, data_set.options)

    def set_label_source(self, option: tuple[str, ColumnKey]) -> None:
        """Set ``("label_column", key)`` or ``("layout", name)``, and keep the other features."""
        option_name, value = option
        keys = self.selected.options.feature_columns if self.selected else None
        features = [key for key in keys or () if key != value and value != "side_by_side"]
        is_enough = len(features) >= MIN_FEATURE_COUNT
        self.set_options({option_name: value, "feature_columns": features if is_enough else None})

    def _get_file_byte_count(self, excluded_names: Iterable[str] = ()) -> int:
        return sum(
            len(data)
            for data_set in list(self.data_sets.values())
            for name, data in data_set.files.items()
            if name not in excluded_names
        )

    def _discard_files(self, names: Iterable[str]) -> None:
        self.missing_names = tuple(name for name in self.missing_names if name not in names)
        for key, data_set in list(self.data_sets.items()):
            files = {name: data for name, data in data_set.files.items() if name not in names}
            if not files or (key != CLASS_FILES and len(files) < len(data_set.files)):
                del self.data_sets[key]
            elif len(files) < len(data_set.files):
                self.data_sets[key] = UploadedDataSet(files, data_set.options)

    def _add_class_files(
        self,
        files: dict[str, bytes],
        undecided_files: dict[str, bytes],
        options: ReadOptions | None = None,
    ) -> None:
        """Add `files`, and `undecided_files` if each is clearly one class among the others."""
        current = self.data_sets.get(CLASS_FILES)
        options = options or (current.options if current else ReadOptions())
        all_files = (current.files if current else {}) | files
        data_set = None
        if undecided_files and len(all_files | undecided_files) > 1:
            extended_set = UploadedDataSet(all_files | undecided_files, options)
            sources = {preview.label_source for preview in extended_set.previews}
            if extended_set.points and sources == {("layout", "one_class")}:
                data_set = extended_set
                self._discard_files(undecided_files)
        if data_set or files:
            self.data_sets[CLASS_FILES] = data_set or UploadedDataSet(all_files, options)
            self.selected_name = CLASS_FILES


def _is_question(data_set: UploadedDataSet) -> bool:
    return isinstance(data_set.error, AmbiguousInputError)
