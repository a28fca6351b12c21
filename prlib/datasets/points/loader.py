"""Load a point set."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from prlib.datasets import limits
from prlib.datasets.io.ambiguity import AmbiguousInputError, Candidate
from prlib.datasets.io.array_files import is_array_file, read_variables
from prlib.datasets.io.decoder_errors import wrap_decoder_errors
from prlib.datasets.io.file_sources import InputSource, SourceLike, summarise_names
from prlib.datasets.io.load_log import LoadLog, LogTopic
from prlib.datasets.io.natural_sort import make_natural_key
from prlib.datasets.points import file_formats
from prlib.datasets.points.cell_grid import CellGrid
from prlib.datasets.points.column import LABEL_NAME, Column
from prlib.datasets.points.delimited_text import parse_delimited_text
from prlib.datasets.points.extraction import extract_points
from prlib.datasets.points.from_arrays import create_tables_from_arrays
from prlib.datasets.points.label_source import LabelSource, select_label_source
from prlib.datasets.points.options import ClassLayout, ColumnKey, ReadOptions, format_names
from prlib.datasets.points.orientation import orient_grid
from prlib.datasets.points.point_set import PointSet
from prlib.datasets.points.reading import Reading, select_features
from prlib.datasets.points.row_roles import detect_table
from prlib.datasets.points.table import Table
from prlib.errors import InputError, MissingLabelsError
from prlib.locales import Message

_MIN_TRANSPOSED_POINT_COUNT = 6
_MAX_TABLE_CANDIDATES = 8


def load_points(
    source: SourceLike,
    *,
    label_column: ColumnKey | None = None,
    feature_columns: Sequence[ColumnKey] | None = None,
    classes: Sequence[object] | None = None,
    layout: ClassLayout | None = None,
    tables: Sequence[str] | None = None,
    header_row: int | None = None,
    transpose: bool | None = None,
    delimiter: str | None = None,
    decimal_mark: str | None = None,
) -> PointSet:
    """Load labelled points from text, Excel, ARFF, libsvm, MATLAB or NumPy files.

    An option that is None is inferred, if the source determines it.

    Args:
        source: A path, a list of paths, or a mapping from file names to contents.
        label_column: The header or the 1-based number of the column with the class labels, or the
            name of the variable that holds them.
        feature_columns: The headers or 1-based numbers of the features, in the order of `X`.
        classes: The labels of the classes to keep. By default, all.
        layout: For a table without a label column: ``"blocks"`` of rows or groups of columns
            ``"side_by_side"`` are the classes, or the whole table is ``"one_class"``.
        tables: The names of the files, sheets or variables to read.
        header_row: The 1-based row of the column names, or 0 if there is none.
        transpose: Whether each column, and not each row, is a point.
        delimiter: A comma, semicolon, bar or tab, or a space for any whitespace.
        decimal_mark: ``"."`` or ``","``.

    Returns:
        The point set, with two or more features. Its `notes` list what was skipped or inferred.

    Raises:
        AmbiguousInputError: If the source has several readings. It lists the options of each.
        MissingLabelsError: If the source is a single table without labels.
        CorruptFileError: If a file cannot be decoded.
        LimitExceededError: If the source exceeds a limit in `prlib.datasets.limits`.
        InputError: If an option is invalid, the source contains no points, a cell is empty or
            invalid, or the tables have too few or unequally many features.
    """
    options = ReadOptions(
        label_column,
        feature_columns,
        layout,
        tables,
        header_row,
        transpose,
        delimiter,
        decimal_mark,
    )
    points = PointLoader(source, options).load()
    return points if classes is None else points.select_classes(classes)


class PointLoader:
    """Loads a source once, and keeps what it has found out, even if a later step fails.

    Attributes:
        tables: The tables that are read.
        label_sources: The source of the labels of each table.
        readings: The role of each column of each table.
    """

    def __init__(self, source: SourceLike, options: ReadOptions) -> None:
        self._source = InputSource.from_argument(source)
        self._options = options
        self._log = LoadLog()
        self.tables: list[Table] = []
        self.label_sources: list[LabelSource | None] = []
        self.readings: list[Reading] = []

    def load(self) -> PointSet:
        """Return the point set, or raise one of the errors of `load_points`."""
        self.tables = self._read_tables()
        if not self.tables:
            raise InputError("points.error.no_points", name=summarise_names(self._source.names))
        if self._options.tables is not None:
            self._select_tables(self._options.tables)
        elif len(self.tables) > 1 and self._options.layout is None:
            self._check_tables_belong_together()
        is_alone = len(self.tables) == 1
        sources = [select_label_source(table, self._options, is_alone) for table in self.tables]
        if not is_alone and self._options.label_column is None:
            sources = _drop_uninformative_labels(sources)
        self.label_sources = sources
        self.readings = [
            select_features(table, source, self._options)
            for table, source in zip(self.tables, sources, strict=True)
        ]
        points = extract_points(self.readings, self._log)
        if sources == [None]:
            raise MissingLabelsError("points.error.no_labels", name=self.tables[0].name)
        return points

    def _read_tables(self) -> list[Table]:
        log, options = self._log, self._options
        files = list(self._source.iter_files(log, limits.MAX_TABLE_MEGABYTES))
        files.sort(key=lambda file: make_natural_key(file.name))
        variables = read_variables(list(filter(is_array_file, files)), limits.MAX_TABLE_MEGABYTES)
        grids: list[CellGrid] = []
        tables: list[Table] = []
        for file in files:
            if is_array_file(file):
                continue
            if file_formats.is_workbook(file):
                grids += file_formats.parse_workbook(file, options.decimal_mark)
                continue
            is_readme = len(files) > 1 and (
                "readme" in file.name.lower() or file.extension == "names"
            )
            text = None if is_readme else file_formats.read_text(file)
            if text is None:
                log.add_names(LogTopic.UNRELATED, file.name)
            elif table := file_formats.parse_declared_table(file.name, text):
                tables.append(table)
            elif literals := file_formats.parse_matrix_literals(file.name, text):
                prefix = f"{file.stem}/" if len(files) > 1 else ""
                variables |= {prefix + name: matrix for name, matrix in literals.items()}
            else:
                with wrap_decoder_errors(file.name):
                    grids.append(parse_delimited_text(file.name, text, options))
            limits.check_cell_count(
                sum(grid.numbers.size for grid in [*grids, *(table.body for table in tables)])
            )

        for grid in grids:
            oriented_grid = orient_grid(grid, options, set(), _MIN_TRANSPOSED_POINT_COUNT)
            if table := detect_table(oriented_grid, options.header_row, log):
                tables.append(table)
            elif (vector := _read_single_column(grid)) is not None and len(grids) > 1:
                variables[grid.name] = vector
            else:
                log.add_names(LogTopic.UNRELATED, grid.name)
        return create_tables_from_arrays(variables, tables, options, log)

    def _select_tables(self, names: Sequence[str]) -> None:
        all_names = [table.name for table in self.tables]
        if len(names) == 0 or not all(name in all_names for name in names):
            raise InputError(
                "points.error.unknown_table", value=repr(names), names=format_names(all_names)
            )
        self._log.add_names(LogTopic.UNUSED, *(name for name in all_names if name not in names))
        self.tables = [table for table in self.tables if table.name in names]

    def _check_tables_belong_together(self) -> None:
        """Ask which tables to read, unless each is a class or the caller listed equal tables."""
        names = [table.name for table in self.tables]
        labelled = [table for table in self.tables if self._has_several_classes(table)]
        if not labelled:
            # Next to w1 and w2, a matrix such as "sigma" need not be a class.
            stems = [name.rpartition(".")[0] or name for name in names]
            stem, count = Counter(stem.rstrip("0123456789") for stem in stems).most_common(1)[0]
            if not 1 < count < len(names) or len(self._source.items) == len(names):
                return
            family = [
                name
                for name, other in zip(names, stems, strict=True)
                if other.rstrip("0123456789") == stem
            ]
            selections = [("classes", family), ("classes", names)]
        else:
            headers = {frozenset(table.header) for table in self.tables}
            is_complete = len(labelled) == len(names)
            has_named_labels = len(headers) == 1 and (
                self._options.label_column is not None
                or any(map(LABEL_NAME.fullmatch, self.tables[0].header))
            )
            if is_complete and has_named_labels and len(self._source.items) == len(names):
                self._log.add_message(Message("points.note.merged", names=format_names(names)))
                return
            selections = [("table", [table.name]) for table in labelled[:_MAX_TABLE_CANDIDATES]]
            if len(labelled) > 1:
                selections.append(("merged", [table.name for table in labelled]))
        candidates = [
            Candidate(
                {"tables": selection},
                Message(f"points.candidate.{kind}", names=format_names(selection)),
            )
            for kind, selection in selections
        ]
        if labelled and self._options.label_column is None:
            description = Message("points.candidate.classes", names=format_names(names))
            candidates.append(Candidate({"layout": "one_class"}, description))
        raise AmbiguousInputError(Message("points.question.tables"), candidates)

    def _has_several_classes(self, table: Table) -> bool:
        if all(table.block_titles for table in self.tables):
            return True
        try:
            source = select_label_source(table, self._options, is_alone=False)
        except AmbiguousInputError:
            return True
        except InputError:  # The table lacks a column that the options name.
            return False
        return source.value_count > 1 if isinstance(source, Column) else source is not None


def _drop_uninformative_labels(sources: list[LabelSource | None]) -> list[LabelSource | None]:
    """Keep constant, unnamed columns as labels only if they tell all the tables apart."""
    constants = [
        source for source in sources if isinstance(source, Column) and source.value_count == 1
    ]
    if len(constants) == len(sources) and len({column.values[0] for column in constants}) > 1:
        return sources
    is_uniform = len(constants) == len(sources)
    return [
        None if source in constants and (is_uniform or not source.name) else source
        for source in sources
    ]


def _read_single_column(grid: CellGrid) -> np.ndarray | None:
    """Return the cells of a file of labels, without its header; None if it has several columns."""
    if grid.column_count > 1:
        return None
    texts = [text for row in range(len(grid)) if (text := grid.get_text(row, 0))]
    has_header = len(texts) > 1 and (LABEL_NAME.fullmatch(texts[0]) or texts[0] == "y")
    return np.array(texts[1:] if has_header else texts) if texts else None
