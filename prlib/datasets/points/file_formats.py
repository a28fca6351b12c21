"""Parse workbooks, ARFF and libsvm files, and matrix literals."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from zipfile import ZipFile

import numpy as np

from prlib.datasets import limits
from prlib.datasets.io.array_files import Variables
from prlib.datasets.io.decoder_errors import wrap_decoder_errors
from prlib.datasets.io.file_sources import SourceFile
from prlib.datasets.io.text_encoding import decode_text
from prlib.datasets.points.cell_grid import CellGrid
from prlib.datasets.points.table import Table
from prlib.errors import InputError

type _Sheets = Iterator[tuple[str, Iterable[Iterable[object]]]]
"""The name and the rows of cell values of each visible sheet."""

_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_XML_TO_CSV_SIZE_RATIO = 10  # A workbook's XML is about this much larger than the same CSV.
_MAX_NUL_PERCENT = 1  # A file with more NUL characters is binary.
# Line endings, full-width separators and special spaces; NUL and the DOS end of file are removed.
_REPLACEMENTS = (
    *(("\r\n", "\n"), ("\r", "\n"), ("，", ","), ("；", ";"), ("\u3000", " "), ("\xa0", " ")),
    *(("\0", ""), ("\x1a", "")),
)

_ARFF_START = re.compile(r"(?:\s*+%.*+)*+\s*+@relation\b", re.I)
_LIBSVM_START = re.compile(
    r"(?:\s*+#.*+|\s*+[-+.\d]++ *+$)*+\s*+[-+.\d]++(?:[ \t]++\d++:\S++)++ *+(?:#|$)", re.M
)

_CODE_COMMENT = re.compile(r"[%#].*")
_LINE_CONTINUATION = re.compile(r"\.\.\..*\n")
# w1 = [1 2; 3 4]' in MATLAB, or w1 = np.array([[1, 2], [3, 4]]).T in Python. The groups are the
# variable name, the body and the transpose operator.
_MATRIX_LITERAL = re.compile(
    r"(?:\b(\w++)\s*+=\s*+(?:[\w.]++\(\s*+)?|\A\s*+)"
    r"\[((?:[^\[\]]++|\[[^\[\]]*+\])*+)\](\.?'|\)\.T)?"
)
_MATRIX_ASSIGNMENT = re.compile(r"=\s*\[")
_NESTED_ROW = re.compile(r"\[(.*?)\]", re.DOTALL)
_ROW_SEPARATOR = re.compile(r"[;\n]")
_MATRIX_ELEMENT = re.compile(r"[^\s,]+")
_QUOTED_STRING = re.compile(r"""["']([^"']*+)["']""")
_STRING_LIST = re.compile(rf"\s*+(?:{_QUOTED_STRING.pattern}[\s,;]*+)++")


def is_workbook(file: SourceFile) -> bool:
    """Return whether `file` has the container format of an ``.xls`` or ``.xlsx`` workbook."""
    return file.data.startswith(_XLS_SIGNATURE) or file.is_office_document


def parse_workbook(file: SourceFile, decimal_mark: str | None) -> list[CellGrid]:
    """Parse the visible, non-empty sheets. If there are several, each is named file/sheet."""
    read_sheets = _read_xlsx_sheets if file.is_office_document else _read_xls_sheets
    with wrap_decoder_errors(file.name):
        grids = [
            CellGrid.from_rows(f"{file.name}/{sheet_name}", map(_format_row, rows), decimal_mark)
            for sheet_name, rows in read_sheets(file.data)
        ]
    grids = [grid for grid in grids if grid.is_filled.any()]
    return [replace(grids[0], name=file.name)] if len(grids) == 1 else grids


def read_text(file: SourceFile) -> str | None:
    """Decode `file`, normalising line endings and separators; return None if it is binary."""
    text = decode_text(file.data)
    if "\0" in text and 100 * text.count("\0") > _MAX_NUL_PERCENT * len(text):
        return None
    for old, new in _REPLACEMENTS:
        if old[0] in text:
            text = text.replace(old, new)
    return text


def parse_declared_table(name: str, text: str) -> Table | None:
    """Parse ARFF or libsvm, which declare their columns; return None for any other text.

    Raises:
        InputError: If the text starts like one of these formats, but is not valid.
    """
    is_arff = bool(_ARFF_START.match(text))
    if not is_arff and not _LIBSVM_START.match(text):
        return None
    try:
        return _parse_arff(name, text) if is_arff else _parse_libsvm(name, text)
    except InputError:
        raise
    except Exception as error:  # The parsers raise many unrelated types.
        key = "points.error.invalid_arff" if is_arff else "points.error.invalid_libsvm"
        raise InputError(key, name=name, reason=str(error)[:200]) from error


def parse_matrix_literals(name: str, text: str) -> Variables:
    """Parse the matrix literals of a MATLAB or Python script, without running it.

    Returns:
        The matrices by variable, or by `name` if there is none. Empty if the text is no script.

    Raises:
        InputError: If a literal has a non-numeric element, a variable is assigned two different
            matrices, or the script has unbalanced brackets or no numeric literal.
    """
    if "[" not in text:
        return {}
    code = _LINE_CONTINUATION.sub(" ", _CODE_COMMENT.sub("", text))
    variables: Variables = {}
    for variable_name, body, transpose_operator in _MATRIX_LITERAL.findall(code):
        row_texts = _NESTED_ROW.findall(body) or _ROW_SEPARATOR.split(body)
        rows = filter(None, map(_MATRIX_ELEMENT.findall, row_texts))
        grid = CellGrid.from_rows(variable_name or name, rows, ".")
        if _STRING_LIST.fullmatch(body):
            variables[grid.name] = np.array(_QUOTED_STRING.findall(body))
        # Skip expressions such as [w1; w2] and [ones(3, 1)].
        elif grid.is_numeric.sum() > grid.is_filled.sum() / 2:
            grid.validate_cells(grid.is_numeric, range(grid.column_count))
            matrix = grid.numbers.T if transpose_operator else grid.numbers
            previous_matrix = variables.get(grid.name, matrix)
            if min(matrix.shape) > 1 and not np.array_equal(previous_matrix, matrix):
                raise InputError("points.error.reassigned", name=name, variable=grid.name)
            variables[grid.name] = matrix
    has_balanced_brackets = code.count("[") == code.count("]")
    if _MATRIX_ASSIGNMENT.search(code) and not (variables and has_balanced_brackets):
        raise InputError("points.error.invalid_literal", name=name)
    return variables


def _parse_arff(name: str, text: str) -> Table:
    from scipy.io.arff import loadarff

    limits.check_cell_count(text.count(","))
    # SciPy stores nominal values as ASCII, and compares them without stripping spaces.
    escaped_text = text.replace("\\", "/").encode("ascii", "backslashreplace").decode()
    records, metadata = loadarff(io.StringIO(re.sub(r", +", ",", escaped_text)))
    columns = [
        np.char.decode(values, "unicode_escape") if values.dtype.kind == "S" else values.astype(str)
        for values in map(records.__getitem__, metadata.names())
    ]
    grid = CellGrid.from_array(name, np.column_stack(columns))
    data_rows = [
        number
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip()[:1] not in ("", "%", "@")
    ]
    header = [column.encode().decode("unicode_escape") for column in metadata.names()]
    # Weka takes the last attribute as the class.
    label_columns = (len(header) - 1,) if metadata.types()[-1] == "nominal" else ()
    grid = replace(grid, row_numbers=np.array(data_rows[-len(grid) :]))
    return Table(grid, header, declared_labels=label_columns)


def _parse_libsvm(name: str, text: str) -> Table:
    from sklearn.datasets import load_svmlight_file

    X, y = load_svmlight_file(io.BytesIO(text.encode()))
    limits.check_cell_count(X.shape[0] * X.shape[1])
    grid = CellGrid.from_array(name, np.column_stack([y, X.toarray()]))
    return Table(grid, [""] * grid.column_count, declared_labels=(0,))


def _read_xlsx_sheets(data: bytes) -> _Sheets:
    import openpyxl

    xml_bytes = sum(entry.file_size for entry in ZipFile(io.BytesIO(data)).infolist())
    limits.SizeBudget(_XML_TO_CSV_SIZE_RATIO * limits.MAX_TABLE_MEGABYTES).consume(xml_bytes)
    workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # Some programs store wrong dimensions, which would hide rows.
        if sheet.sheet_state == "visible":
            yield sheet.title, sheet.iter_rows(values_only=True)


def _read_xls_sheets(data: bytes) -> _Sheets:
    import xlrd

    def get_cell_value(cell: xlrd.sheet.Cell) -> object:
        # The value of an error cell is its numeric code, which must not be read as data.
        return "#N/A" if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    workbook = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), ragged_rows=True)
    for sheet in workbook.sheets():
        is_visible = sheet.visibility == 0
        if is_visible:
            yield sheet.name, (map(get_cell_value, row) for row in sheet.get_rows())


def _format_row(values: Iterable[object]) -> list[str]:
    cells = ["" if value is None else str(value) for value in values]
    while cells and not cells[-1]:  # Formatted but empty cells can extend to the last column.
        cells.pop()
    return cells
