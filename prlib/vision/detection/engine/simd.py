"""Explicit SIMD vectors for Numba, as LLVM vector types.

LLVM's loop vectoriser cannot combine several runs of consecutive array elements into one vector, so
the cascade kernel uses these operations. LLVM maps them to the registers of any target. They work
only in compiled code, take C-contiguous arrays with flat indices, and do not check bounds.

Vectors of the same type support ``+``, ``-`` and ``*``, which wrap around for integers, and
floating-point vectors also ``/``. The comparisons ``<`` and ``==`` give a mask.
"""

# Numba calls each intrinsic with the types of its arguments, which annotations cannot express.
# mypy: allow-untyped-defs, allow-untyped-calls

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

RUN_LENGTH = 8
"""The number of consecutive elements per start index."""

_INDEX_TYPE = ir.IntType(32)
# Numba's annotation keeps the parameter `typing_context`, which callers do not pass.
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


class Vector(types.Type):
    """The Numba type of `lane_count` values of `dtype`. A mask has the dtype ``boolean``."""

    def __init__(self, dtype: types.Type, lane_count: int) -> None:
        self.dtype = dtype
        self.lane_count = lane_count
        super().__init__(f"Vector({dtype}, {lane_count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager, vector):
        element_type = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element_type, vector.lane_count))


def _shuffle_lanes(builder, first, second, lanes):
    indices = ir.Constant(ir.VectorType(_INDEX_TYPE, len(lanes)), list(lanes))
    return builder.shuffle_vector(first, second, indices)


def _get_run_pointer(context, builder, array_type, array, indices):
    """Return a pointer to the run that starts at the sum of `indices`."""
    pointer = context.make_array(array_type)(context, builder, array).data
    for index in indices:
        pointer = builder.gep(pointer, [index])
    run_type = ir.VectorType(context.get_data_type(array_type.dtype), RUN_LENGTH)
    return builder.bitcast(pointer, run_type.as_pointer()), run_type


@_intrinsic
def load(typing_context, array, starts, offset):
    """Concatenate the runs at `offset` from each of `starts`, a tuple of 1, 2 or 4 indices."""

    def generate(context, builder, signature, arguments):
        runs = []
        for start in cgutils.unpack_tuple(builder, arguments[1]):
            indices = [start, arguments[2]]
            pointer, run_type = _get_run_pointer(context, builder, array, arguments[0], indices)
            runs.append(builder.load(pointer, align=1, typ=run_type))
        while len(runs) > 1:
            lanes = range(2 * runs[0].type.count)
            pairs = zip(runs[::2], runs[1::2], strict=True)
            runs = [_shuffle_lanes(builder, *pair, lanes) for pair in pairs]
        return runs[0]

    return Vector(array.dtype, RUN_LENGTH * len(starts))(array, starts, types.intp), generate


@_intrinsic
def store(typing_context, array, start, vector):
    """Write a vector of the array's dtype to the consecutive elements from `start`."""

    def generate(context, builder, signature, arguments):
        pointer, _ = _get_run_pointer(context, builder, array, arguments[0], [arguments[1]])
        builder.store(arguments[2], builder.bitcast(pointer, arguments[2].type.as_pointer()), 1)

    return types.void(array, types.intp, Vector(array.dtype, vector.lane_count)), generate


@_intrinsic
def broadcast(typing_context, value, template):
    """Return a vector of the type of `template` with the scalar `value` in each lane."""

    def generate(context, builder, signature, arguments):
        vector = builder.insert_element(arguments[1], arguments[0], _INDEX_TYPE(0))
        return _shuffle_lanes(builder, vector, vector, [0] * template.lane_count)

    return template(template.dtype, template), generate


@_intrinsic
def convert(typing_context, vector, scalar_class):
    """Widen unsigned integers, or convert other values to a different floating-point type."""
    result = Vector(scalar_class.instance_type, vector.lane_count)

    def generate(context, builder, signature, arguments):
        if isinstance(vector.dtype, types.Integer):
            instruction = builder.sitofp if vector.dtype.signed else builder.zext
        else:
            instruction = builder.fpext if result.dtype == types.float64 else builder.fptrunc
        return instruction(arguments[0], context.get_value_type(result))

    return result(vector, scalar_class), generate


@_intrinsic
def compute_square_root(typing_context, vector):
    """Return the square root of each lane."""

    def generate(context, builder, signature, arguments):
        name = f"llvm.sqrt.v{vector.lane_count}f{vector.dtype.bitwidth}"
        function_type = ir.FunctionType(arguments[0].type, [arguments[0].type])
        function = cgutils.get_or_insert_function(builder.module, function_type, name)
        return builder.call(function, arguments)

    return vector(vector), generate


@_intrinsic
def compute_prefix_sums(typing_context, vector):
    """Return the cumulative sums of integer lanes, and a vector with the total in each lane."""

    def generate(context, builder, signature, arguments):
        [sums] = arguments
        count = vector.lane_count
        zeros = ir.Constant(sums.type, None)
        for exponent in range(count.bit_length() - 1):
            lanes = range(count - 2**exponent, 2 * count - 2**exponent)
            sums = builder.add(sums, _shuffle_lanes(builder, zeros, sums, lanes))
        totals = _shuffle_lanes(builder, sums, sums, [count - 1] * count)
        return context.make_tuple(builder, signature.return_type, [sums, totals])

    return types.UniTuple(vector, 2)(vector), generate


@_intrinsic
def deinterleave(typing_context, vector):
    """Return the even lanes and the odd lanes."""

    def generate(context, builder, signature, arguments):
        halves = [
            _shuffle_lanes(builder, arguments[0], arguments[0], range(parity, vector.lane_count, 2))
            for parity in (0, 1)
        ]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(Vector(vector.dtype, vector.lane_count // 2), 2)(vector), generate


@_intrinsic
def select(typing_context, mask, if_true, if_false):
    """Choose each lane from one of two vectors, as ``np.where`` does."""

    def generate(context, builder, signature, arguments):
        return builder.select(*arguments)

    return if_true(mask, if_true, if_true), generate


@_intrinsic
def pack_bits(typing_context, mask):
    """Return an integer whose bit i is lane i of a mask with fewer than 64 lanes."""

    def generate(context, builder, signature, arguments):
        bits = builder.bitcast(arguments[0], ir.IntType(mask.lane_count))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(mask), generate


@_intrinsic
def unpack_bits(typing_context, bits):
    """Return a mask of `RUN_LENGTH` lanes whose lane i is bit i of an integer."""
    result = Vector(types.boolean, RUN_LENGTH)

    def generate(context, builder, signature, arguments):
        low_bits = builder.trunc(arguments[0], ir.IntType(RUN_LENGTH))
        return builder.bitcast(low_bits, context.get_value_type(result))

    return result(types.int64), generate


@_intrinsic
def count_trailing_zeros(typing_context, bits):
    """Return the index of an integer's lowest set bit, or 64 for 0."""

    def generate(context, builder, signature, arguments):
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate


def _register_operator(function, integer_instruction, float_instruction, comparison=None):
    @type_callable(function)
    def create_typer(typing_context):
        def infer_type(left, right):
            if not isinstance(left, Vector) or left != right:
                return None
            return Vector(types.boolean, left.lane_count) if comparison else left

        return infer_type

    @lower_builtin(function, Vector, Vector)
    def generate(context, builder, signature, arguments):
        is_float = isinstance(signature.args[0].dtype, types.Float)
        instruction = getattr(builder, float_instruction if is_float else integer_instruction)
        return instruction(comparison, *arguments) if comparison else instruction(*arguments)


_register_operator(operator.add, "add", "fadd")
_register_operator(operator.sub, "sub", "fsub")
_register_operator(operator.mul, "mul", "fmul")
_register_operator(operator.truediv, "sdiv", "fdiv")
_register_operator(operator.lt, "icmp_signed", "fcmp_ordered", "<")
_register_operator(operator.eq, "icmp_signed", "fcmp_ordered", "==")
