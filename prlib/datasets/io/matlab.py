"""Read the arrays of a MATLAB file of version 5 to 7.3, flattening cells and structures.

References:
    MathWorks, MAT-File Format, "Level 5 MAT-File Format". Version 7.3 is HDF5.
"""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from prlib.datasets.limits import MAX_FILE_COUNT, SizeBudget

type NamedArrays = Iterator[tuple[str, np.ndarray]]

_HEADER_BYTES = 128
_TAG_BYTES = 8
_MAX_COMPRESSED_TAG_BYTES = 2**16
_BYTE_ORDER_BY_INDICATOR = {b"IM": "<", b"MI": ">"}

# Data types of an element.
_MATRIX_TYPE = 14
_COMPRESSED_TYPE = 15
_PRIMITIVE_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}  # Numbers and Unicode text.

# The flags of a matrix, whose lowest byte is its class.
_CLASS_MASK = 0xFF
_COMPLEX_FLAG = 0x800
_CELL_CLASS = 1
_STRUCT_CLASS = 2
_PRIMITIVE_CLASSES = {4, *range(6, 16)}  # Character arrays and dense numeric arrays.
_MATRIX_HEADER_ELEMENT_COUNT = 3  # Flags, dimensions and name.


class _Element(NamedTuple):
    """A data element of a version 5 file."""

    data_type: int
    body: memoryview


def is_matlab_file(data: bytes) -> bool:
    """Return whether `data` starts with the header of a MATLAB file of version 5 or later."""
    return data.startswith(b"MATLAB") and _get_endian_indicator(data) in _BYTE_ORDER_BY_INDICATOR


def read_matlab(data: bytes, budget: SizeBudget) -> NamedArrays:
    """Read a MATLAB file. Sparse matrices and objects are skipped.

    A corrupt file raises whatever exception its decoder does; see `wrap_decoder_errors`.

    Args:
        data: The file's contents.
        budget: Charged for the variables before they are decompressed.

    Yields:
        Each array with its name, such as ``X``, ``set.labels`` or ``faces{2}``. An array has the
        shape that MATLAB displays. Cells of equal shape are stacked into one array.

    Raises:
        LimitExceededError: If the variables exceed `budget`.
    """
    if data.startswith(b"MATLAB 7.3"):
        import h5py

        with h5py.File(io.BytesIO(data)) as file:
            variables = _read_hdf5_node(file, budget)
    else:
        from scipy.io import loadmat

        variables = loadmat(_decompress_and_validate(data, budget))
    for name, value in variables.items():
        if not name.startswith("__"):
            yield from _flatten_variable(name, value)


def _get_endian_indicator(data: bytes) -> bytes:
    return bytes(data[_HEADER_BYTES - 2 : _HEADER_BYTES])


def _flatten_variable(name: str, value: Any) -> NamedArrays:
    if isinstance(value, dict):
        for field_name, field_value in value.items():
            yield from _flatten_variable(f"{name}.{field_name}", field_value)
    elif value.dtype.names:
        for field_name in value.dtype.names:
            yield from _flatten_variable(f"{name}.{field_name}", value[field_name])
    elif value.dtype != object:
        yield name, value
    elif value.size == 1:
        yield from _flatten_variable(name, value.item())
    else:
        yield from _flatten_cell_array(name, value)


def _flatten_cell_array(name: str, cell_array: np.ndarray) -> NamedArrays:
    cells = cell_array.ravel()
    is_primitive = all(
        isinstance(cell, np.ndarray) and cell.dtype.kind in "biufU" for cell in cells
    )
    if is_primitive and len({cell.shape for cell in cells}) == 1:
        yield name, np.stack(list(cells)).reshape(cell_array.shape + cells[0].shape).squeeze()
        return
    for number, cell in enumerate(cells, 1):
        yield from _flatten_variable(f"{name}{{{number}}}", cell)


def _decompress_and_validate(data: bytes, budget: SizeBudget) -> io.BytesIO:
    """Rewrite a version 5 file uncompressed, with only the matrices of supported classes.

    The tags are validated first, because a corrupt tag can crash the process in SciPy's reader.
    """
    byte_order = _BYTE_ORDER_BY_INDICATOR[_get_endian_indicator(data)]
    file = io.BytesIO()
    file.write(data[:_HEADER_BYTES])
    for data_type, body in _iter_elements(memoryview(data)[_HEADER_BYTES:], byte_order):
        if data_type == _COMPRESSED_TYPE:
            decompressed = _decompress_element(body, byte_order, budget)
            ((data_type, body),) = _iter_elements(decompressed, byte_order)
        if data_type == _MATRIX_TYPE and body and _is_supported_matrix(body, byte_order):
            file.write(struct.pack(f"{byte_order}II", data_type, len(body)))
            file.write(body)
    file.seek(0)
    return file


def _decompress_element(body: memoryview, byte_order: str, budget: SizeBudget) -> memoryview:
    """Read the size from the inner element's tag, and decompress no more than that."""
    tag = zlib.decompressobj().decompress(body[:_MAX_COMPRESSED_TAG_BYTES], _TAG_BYTES)
    _, body_size = struct.unpack(f"{byte_order}II", tag)
    size = _TAG_BYTES + body_size
    budget.consume(size)
    decompressor = zlib.decompressobj()
    contents = decompressor.decompress(body, size + 1)
    if len(contents) != size or not decompressor.eof:
        raise ValueError(f"The compressed element does not have its declared size of {size} bytes.")
    return memoryview(contents)


def _iter_elements(view: memoryview, byte_order: str) -> Iterator[_Element]:
    offset = 0
    while offset < len(view):
        data_type, size = struct.unpack_from(f"{byte_order}II", view, offset)
        if data_type >> 16:
            # A small element packs its size and type into the first half of the tag, and its body
            # into the second.
            size, data_type = divmod(data_type, 2**16)
            body_offset = offset + _TAG_BYTES // 2
            offset += _TAG_BYTES
        else:
            padding = 0 if data_type == _COMPRESSED_TYPE else -size % _TAG_BYTES
            body_offset = offset + _TAG_BYTES
            offset = body_offset + size + padding
        if body_offset + size > min(offset, len(view)):
            raise EOFError(f"The element at offset {body_offset} has fewer than {size} bytes.")
        yield _Element(data_type, view[body_offset : body_offset + size])


def _is_supported_matrix(body: memoryview, byte_order: str) -> bool:
    """Return whether a matrix and all that it nests have supported classes.

    Raises:
        ValueError: If the matrix's elements contradict its class and dimensions.
    """
    if not body:
        return True
    elements = list(_iter_elements(body, byte_order))
    flags, _ = np.frombuffer(elements[0].body, f"{byte_order}u4").tolist()
    item_count = math.prod(np.frombuffer(elements[1].body, f"{byte_order}u4").tolist())
    matrix_class = flags & _CLASS_MASK

    # The primitive elements come first, followed by one nested matrix per cell or field.
    primitive_count = _MATRIX_HEADER_ELEMENT_COUNT
    if matrix_class == _CELL_CLASS:
        nested_count = item_count
    elif matrix_class == _STRUCT_CLASS:
        name_length_element, names_element = elements[primitive_count : primitive_count + 2]
        (field_name_length,) = struct.unpack(f"{byte_order}I", name_length_element.body)
        primitive_count += 2
        nested_count = item_count * (len(names_element.body) // field_name_length)
    elif matrix_class in _PRIMITIVE_CLASSES:
        primitive_count += 2 if flags & _COMPLEX_FLAG else 1
        nested_count = 0
    else:
        return False

    nested_elements = elements[primitive_count:]
    is_consistent = (
        len(elements) == primitive_count + nested_count
        and item_count <= len(body)
        and all(element.data_type in _PRIMITIVE_TYPES for element in elements[:primitive_count])
        and all(element.data_type == _MATRIX_TYPE for element in nested_elements)
    )
    if not is_consistent:
        raise ValueError(f"The elements of a matrix contradict its class {matrix_class}.")
    return all(_is_supported_matrix(element.body, byte_order) for element in nested_elements)


def _read_hdf5_node(node: Any, budget: SizeBudget) -> Any:
    """Convert an HDF5 node to the form that `loadmat` returns, or to {} if it is skipped.

    Links and datasets that refer to other files are never followed.
    """
    import h5py

    budget.consume(file_count=1)
    if isinstance(node, h5py.Group):
        keys = [key for key in node if isinstance(node.get(key, getlink=True), h5py.HardLink)]
        if "MATLAB_sparse" in node.attrs:
            return {}
        # "#refs#" and "#subsystem#" are MATLAB's internal storage.
        return {key: _read_hdf5_node(node[key], budget) for key in keys if key[0] != "#"}
    if node.external or node.is_virtual or "MATLAB_empty" in node.attrs:
        return {}
    budget.consume(node.nbytes)
    if h5py.check_ref_dtype(node.dtype) and node.size <= MAX_FILE_COUNT:
        cells = (_read_hdf5_node(node.file[reference], budget) for reference in node[()].flat)
        return np.fromiter(cells, object).reshape(node.shape).T
    if node.dtype.kind not in "biuf":
        return {}
    array = node[()].T
    if node.attrs.get("MATLAB_class") == b"char":
        return np.array(["".join(map(chr, row)) for row in array])
    return array
