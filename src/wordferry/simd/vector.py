"""A Numba type for 16 floats, and the operations on it.

LLVM turns a vector into one AVX-512 register, two AVX2 or four NEON ones, so a kernel is written once and
does not depend on the auto-vectoriser. Wherever an operation takes a vector it also takes a number.

Memory is addressed as (array, row, column) in C-contiguous matrices, without bounds checks. An array of
uint16 holds bfloat16, which NumPy lacks; `load` and `store` convert it. So does one of int16: see WOVEN.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from wordferry.simd.arrays import LANES

I8, I16, I32, I64, F32 = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()
FLOATS, INTS = ir.VectorType(F32, LANES), ir.VectorType(I32, LANES)
_WORDS = ir.VectorType(I32, LANES // 2)


class VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("Vector")


VECTOR = VectorType()


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, FLOATS)


# Helpers that write LLVM instructions; `b` is an llvmlite IRBuilder.


def call(b: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Call the LLVM intrinsic `name`."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return b.call(cgutils.get_or_insert_function(b.module, signature, name), arguments)


def shuffle(b: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    return b.shuffle_vector(first, second, ir.VectorType(I32, len(lanes))(list(lanes)))


def splat(b: Any, value: Any, lanes: int = LANES) -> Any:
    single = b.insert_element(ir.VectorType(value.type, lanes)(None), value, I32(0))
    return shuffle(b, single, single, [0] * lanes)


def floats(value: float) -> Any:
    return FLOATS([value] * LANES)


def ints(value: int) -> Any:
    return INTS([value] * LANES)


def multiply_add(b: Any, x: Any, y: Any, z: Any) -> Any:
    return call(b, f"llvm.fmuladd.v{x.type.count}f32", x.type, x, y, z)


def larger(b: Any, x: Any, y: Any) -> Any:
    return b.select(b.fcmp_ordered(">", x, y), x, y)


def element(b: Any, pointer: Any, kind: Any, index: Any) -> Any:
    """The address of the value with this index, if those from `pointer` on are of this kind."""
    return b.gep(b.bitcast(pointer, kind.as_pointer()), [index])


def fetch(b: Any, pointer: Any) -> None:
    """Prefetch data into the second-level cache. Any address is safe."""
    call(b, "llvm.prefetch.p0", ir.VoidType(), b.bitcast(pointer, I8.as_pointer()), I32(0), I32(2), I32(1))


def _fold(b: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine all lanes into one number, by halves."""
    while (half := vector.type.count // 2) > 0:
        vector = combine(shuffle(b, vector, vector, range(half)), shuffle(b, vector, vector, range(half, 2 * half)))
    return b.extract_element(vector, I32(0))


def _as_vector(context: Any, b: Any, value: Any, kind: Any) -> Any:
    return value if kind == VECTOR else splat(b, context.cast(b, value, kind, types.float32))


def address(context: Any, b: Any, kind: Any, array: Any, row: Any, column: Any, lanes: int = LANES) -> Any:
    """A pointer to the `lanes` elements from array[row, column] on."""
    assert kind.ndim == 2 and kind.layout == "C", "vectors live in C-contiguous matrices"
    array = context.make_array(kind)(context, b, array)
    first = b.gep(array.data, [b.add(b.mul(row, b.extract_value(array.shape, 1)), column)])
    return b.bitcast(first, ir.VectorType(context.get_data_type(kind.dtype), lanes).as_pointer())


def _unary(emit: Callable[[Any, Any], Any], result: Any = VECTOR) -> Any:
    @intrinsic
    def operation(_: Any, x: Any) -> Any:
        return result(x), lambda context, b, _, values: emit(b, _as_vector(context, b, values[0], x))

    return operation


def _binary(emit: Callable[[Any, Any, Any], Any], result: Any = VECTOR) -> Any:
    @intrinsic
    def operation(_: Any, x: Any, y: Any) -> Any:
        def generate(context: Any, b: Any, _: Any, values: Any) -> Any:
            return emit(b, _as_vector(context, b, values[0], x), _as_vector(context, b, values[1], y))

        return result(x, y), generate

    return operation


def _define_operator(symbols: Sequence[Any], operation: Any) -> None:
    def implementation(x: Any, y: Any) -> Any:
        return (lambda x, y: operation(x, y)) if VECTOR in (x, y) else None

    for symbol in symbols:
        overload(symbol, jit_options={"forceinline": True, "_nrt": False}, strict=False)(implementation)


def _exp(b: Any, x: Any) -> Any:
    """2 ** (whole + fraction), the fraction by a polynomial; relative error under 4e-6 for x <= 80."""
    power = larger(b, floats(-125.0), b.fmul(x, floats(1.4426950408889634)))  # this order lets NaN through
    shifted = b.fadd(power, floats(1.5 * 2**23))  # leaves the nearest integer in the low bits
    fraction = b.fsub(power, b.fsub(shifted, floats(1.5 * 2**23)))
    value = floats(0.009570101276)
    for coefficient in (0.05591785908, 0.2402474433, 0.6931217909, 0.9999992847):
        value = multiply_add(b, value, fraction, floats(coefficient))
    exponent = b.shl(b.add(b.bitcast(shifted, INTS), ints(127)), ints(23))
    return b.fmul(value, b.bitcast(exponent, FLOATS))


def _hadamard(b: Any, x: Any) -> Any:
    """The product with Sylvester's matrix of order 16."""
    for run in (1, 2, 4, 8):
        signs = FLOATS([-1.0 if lane & run else 1.0 for lane in range(LANES)])
        x = multiply_add(b, x, signs, shuffle(b, x, x, [lane ^ run for lane in range(LANES)]))
    return x


def _pair_totals(b: Any, x: Any) -> Any:
    for run in (8, 4, 1):
        x = b.fadd(x, shuffle(b, x, x, [lane ^ run for lane in range(LANES)]))
    return x


def _lanes_above(b: Any, x: Any, y: Any) -> Any:
    return b.zext(b.bitcast(b.fcmp_ordered(">", x, y), I16), I64)


_define_operator((operator.add, operator.iadd), _binary(lambda b, x, y: b.fadd(x, y)))
_define_operator((operator.sub, operator.isub), _binary(lambda b, x, y: b.fsub(x, y)))
_define_operator((operator.mul, operator.imul), _binary(lambda b, x, y: b.fmul(x, y)))
_define_operator((operator.truediv,), _binary(lambda b, x, y: b.fdiv(x, y)))

full = _unary(lambda b, x: x)
exp = _unary(_exp)
magnitude = _unary(lambda b, x: call(b, f"llvm.fabs.v{LANES}f32", FLOATS, x))
hadamard = _unary(_hadamard)
nearest = _unary(lambda b, x: call(b, f"llvm.rint.v{LANES}f32", FLOATS, x))
swap_pairs = _unary(lambda b, x: shuffle(b, x, x, [lane ^ 1 for lane in range(LANES)]))
pair_totals = _unary(_pair_totals)  # in each lane, that of all even pairs of lanes, or of all odd ones
root = _unary(lambda b, x: call(b, f"llvm.sqrt.v{LANES}f32", FLOATS, x))
total = _unary(lambda b, x: _fold(b, x, b.fadd), types.float32)
peak = _unary(lambda b, x: _fold(b, x, lambda p, q: larger(b, p, q)), types.float32)
maximum = _binary(larger)
only_below = _binary(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, floats(-math.inf)))  # else -inf
lanes_above = _binary(_lanes_above, types.int64)  # bit i is set where x[i] > y[i]


@intrinsic
def fma(_: Any, x: Any, y: Any, z: Any) -> Any:
    """x * y + z."""

    def generate(context: Any, b: Any, signature: Any, values: Any) -> Any:
        return multiply_add(b, *(_as_vector(context, b, *pair) for pair in zip(values, signature.args, strict=True)))

    return VECTOR(x, y, z), generate


@intrinsic
def first_lanes(_: Any, x: Any, count: Any, filler: Any) -> Any:
    """The first `count` lanes of x, then `filler`."""

    def generate(context: Any, b: Any, _: Any, values: Any) -> Any:
        keep = b.icmp_signed("<", INTS(list(range(LANES))), splat(b, b.trunc(values[1], I32)))
        return b.select(keep, values[0], _as_vector(context, b, values[2], filler))

    return VECTOR(VECTOR, types.int64, filler), generate


@intrinsic
def random_mask(_: Any, index: Any, rate: Any) -> Any:
    """Zeros with probability `rate`, else ones, from a hash of the counters index to index + 15."""

    def generate(context: Any, b: Any, _: Any, values: Any) -> Any:
        bits = b.add(splat(b, b.trunc(values[0], I32)), INTS(list(range(LANES))))
        for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
            bits = b.mul(b.xor(bits, b.lshr(bits, ints(shift))), ints(factor))
        uniform = b.fmul(b.sitofp(b.lshr(bits, ints(8)), FLOATS), floats(2.0**-24))
        return b.select(b.fcmp_ordered("<", uniform, splat(b, values[1])), floats(0), floats(1))

    return VECTOR(types.int64, types.float32), generate


@intrinsic
def dither(_: Any, seed: Any, row: Any, column: Any) -> Any:
    """Noise just within ±0.5 for 16 columns of a row. Roberts's R2 sequence spreads it evenly along both axes."""

    def generate(context: Any, b: Any, _: Any, values: Any) -> Any:
        start, down, across = (b.trunc(value, I32) for value in values)
        first = b.add(b.mul(b.add(start, down), I32(0xC13FA9A9)), b.mul(across, I32(0x91E10DA5)))
        bits = b.add(splat(b, first), INTS([lane * 0x91E10DA5 % 2**32 for lane in range(LANES)]))
        return b.fmul(b.sitofp(bits, FLOATS), floats(0.9999 * 2.0**-32))

    return VECTOR(types.int64, types.int64, types.int64), generate


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column : column + 16], from float32, bfloat16 or signed integers."""

    def generate(context: Any, b: Any, _: Any, values: Any) -> Any:
        loaded = b.load(address(context, b, array, *values), align=1)
        if array.dtype == types.int16:
            words = b.bitcast(loaded, _WORDS)
            shifted = b.shl(shuffle(b, words, words, [*range(8)] * 2), INTS([16] * 8 + [0] * 8))
            return b.bitcast(b.and_(shifted, INTS([-1] * 8 + [-(2**16)] * 8)), FLOATS)
        if array.dtype == types.uint16:
            return b.bitcast(b.shl(b.zext(loaded, INTS), ints(16)), FLOATS)
        return b.sitofp(loaded, FLOATS) if array.dtype in types.signed_domain else loaded

    return VECTOR(array, types.int64, types.int64), generate


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, vector: Any) -> Any:
    """Set array[row, column : column + 16], rounding to the nearest bfloat16 or int8. uint8 holds int8 + 128."""

    def generate(context: Any, b: Any, _: Any, values: Any) -> None:
        value = values[3]
        if array.dtype.bitwidth == 16:
            rounded = b.lshr(b.add(b.bitcast(value, INTS), ints(0x8000)), ints(16))
            value = b.trunc(rounded, ir.VectorType(I16, LANES))
            if array.dtype.signed:
                low, high = (shuffle(b, rounded, rounded, range(first, first + 8)) for first in (0, 8))
                value = b.bitcast(b.or_(low, b.shl(high, _WORDS([16] * 8))), value.type)
        elif array.dtype.bitwidth == 8:
            shifted = b.fadd(value, floats(1.5 * 2**23 + (0 if array.dtype.signed else 128)))
            value = b.trunc(b.bitcast(shifted, INTS), ir.VectorType(I8, LANES))
        b.store(value, address(context, b, array, *values[:3]), align=1)

    return types.void(array, types.int64, types.int64, VECTOR), generate


@intrinsic
def store_interleaved(_: Any, array: Any, row: Any, column: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Set 64 int8 from array[row, column] on to a[0], b[0], c[0], d[0], a[1] and so on, which are whole numbers."""

    def generate(context: Any, b: Any, _: Any, values: Any) -> None:
        word = ints(0)
        for place, value in enumerate(values[3:]):
            word = b.or_(word, b.shl(b.and_(b.fptosi(value, INTS), ints(255)), ints(8 * place)))
        b.store(word, b.bitcast(address(context, b, array, *values[:3]), INTS.as_pointer()), align=1)

    return types.void(array, types.int64, types.int64, VECTOR, VECTOR, VECTOR, VECTOR), generate


@intrinsic
def keep_rolled(_: Any) -> Any:
    """Keeps LLVM from unrolling the loop around it, whose sums would then not fit in AVX2's registers."""

    def generate(context: Any, b: Any, *_: Any) -> None:
        b.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True).attributes.add("convergent")

    return types.void(), generate


@intrinsic
def prefetch(_: Any, array: Any, row: Any, column: Any) -> Any:
    """Start to fetch the cache line of array[row, column]."""

    def generate(context: Any, b: Any, _: Any, values: Any) -> None:
        fetch(b, address(context, b, array, *values))

    return types.void(array, types.int64, types.int64), generate


@intrinsic
def totals(_: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """The totals of four vectors in lanes 0 to 3, for about the price of one."""

    def generate(context: Any, b: Any, _: Any, values: Any) -> Any:
        def halve(x: Any, y: Any, run: int) -> Any:
            """Add neighbouring runs of lanes, those of x into the lower half and those of y into the upper."""
            even = [lane for lane in range(2 * LANES) if lane // run % 2 == 0]
            return b.fadd(shuffle(b, x, y, even), shuffle(b, x, y, [lane + run for lane in even]))

        sums = halve(halve(values[0], values[1], 8), halve(values[2], values[3], 8), 4)
        for run in (2, 1):
            sums = b.fadd(sums, shuffle(b, sums, sums, [lane ^ run for lane in range(LANES)]))
        return shuffle(b, sums, sums, [0, 4, 8, 12] * 4)

    return VECTOR(VECTOR, VECTOR, VECTOR, VECTOR), generate
