"""A faster tile for AVX2, which adds up a whole group of inputs in 16 bits before it widens the sums.

That nearly halves the multiplications. The bounds in `tiles.py` make each true sum fit, but not the zero point's
share. So a sum starts at minus that share, and wraps round on its way. Finding a panel's starts costs as much as one
row. On other CPUs, MOST_INPUTS is 0 and these functions are empty.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from wordferry.simd.tiles import GROUP, ROWS, SHORTS, TILE, pair_products, widened
from wordferry.simd.vector import I8, I32, I64, address, element, fetch, splat

MOST_INPUTS = 16_384 if TILE.name == "avx2" else 0
FEWEST_ROWS = 4  # that repay the finding of the starts
_BYTES, _SUMS, _LINES = ir.VectorType(I8, 32), ir.VectorType(I32, 8), GROUP // 4
_ACROSS = range(TILE.registers)


def _each_group(b: Any, lines: Any, emit: Callable[[Any, list[Any]], None]) -> None:
    """Call `emit` with a group's number and its lines. The last group may be half as long."""

    def group(number: Any, count: int) -> None:
        emit(number, [b.add(b.mul(number, I64(_LINES)), I64(line)) for line in range(count)])

    if MOST_INPUTS:
        with cgutils.for_range(b, whole := b.udiv(lines, I64(_LINES))) as loop:
            group(loop.index, _LINES)
        with b.if_then(b.icmp_unsigned("!=", b.urem(lines, I64(_LINES)), I64(0))):
            group(whole, _LINES // 2)


def _across(b: Any, pointer: Any, kind: Any, index: Any) -> list[Any]:
    """The addresses of the registers of a line, a group's starts or a row of sums."""
    return [element(b, pointer, kind, b.add(b.mul(index, I64(len(_ACROSS))), I64(i))) for i in _ACROSS]


def _settled(b: Any, shorts: Any) -> Any:
    """Keeps LLVM from reordering the additions, for which there are too few registers."""
    return b.asm(ir.FunctionType(SHORTS, [SHORTS]), "", "=x,0", [shorts], side_effect=True)


@intrinsic
def new_starts(_: Any) -> Any:
    """The address of room for a panel's starts, on the caller's stack."""

    def generate(context: Any, b: Any, *_: Any) -> Any:
        with b.goto_entry_block():
            return b.ptrtoint(b.alloca(SHORTS, size=max(1, MOST_INPUTS // GROUP * len(_ACROSS))), I64)

    return types.int64(), generate


@intrinsic
def find_starts(_: Any, packed: Any, line: Any, lines: Any, starts: Any) -> Any:
    """Those of the panel packed[line:][:lines]."""

    def generate(context: Any, b: Any, _: Any, values: Any) -> None:
        panel, out = address(context, b, packed, values[0], values[1], I64(0)), b.inttoptr(values[3], I8.as_pointer())

        def emit(group: Any, its_lines: list[Any]) -> None:
            for i, place in enumerate(_across(b, out, SHORTS, group)):
                start = SHORTS(None)
                for number in its_lines:
                    weights = b.load(_across(b, panel, _BYTES, number)[i], align=1)
                    start = b.sub(start, pair_products(b, _BYTES([-TILE.zero_point] * 32), weights))
                b.store(start, place, align=1)

        _each_group(b, values[2], emit)

    return types.void(packed, *[types.int64] * 3), generate


def _emit_tile(b: Any, rows: list[Any], panel: Any, lines: Any, starts: Any, out: Any, coming: Any, pace: Any) -> None:
    """`rows` are pointers to the activations."""
    places = [_across(b, out, _SUMS, I64(i)) for i in range(len(rows))]
    for place in (place for row_places in places for place in row_places):
        b.store(_SUMS(None), place, align=1)

    def emit(group: Any, its_lines: list[Any]) -> None:
        sums = [[b.load(place, align=1) for place in _across(b, starts, SHORTS, group)]] * len(rows)
        for number in its_lines:
            weights = [b.load(place, align=1) for place in _across(b, panel, _BYTES, number)]
            fetch(b, element(b, coming, I8, b.mul(number, pace)))
            for i, start in enumerate(rows):
                four = b.bitcast(splat(b, b.load(element(b, start, I32, number), align=1), 8), _BYTES)
                products = [pair_products(b, four, weight) for weight in weights]
                sums[i] = [_settled(b, b.add(*pair)) for pair in zip(sums[i], products, strict=True)]
        for row_places, row_sums in zip(places, sums, strict=True):
            for place, total in zip(row_places, row_sums, strict=True):
                b.store(b.add(b.load(place, align=1), widened(b, total)), place, align=1)

    _each_group(b, lines, emit)


@intrinsic
def narrow_tile(
    _: Any,
    x: Any,
    row: Any,
    rows: Any,
    packed: Any,
    line: Any,
    lines: Any,
    starts: Any,
    out: Any,
    ahead: Any,
    pace: Any,
) -> Any:
    """`tile`, for FEWEST_ROWS to ROWS rows."""

    def generate(context: Any, b: Any, _: Any, values: Any) -> None:
        inputs = [address(context, b, x, values[0], b.add(values[1], I64(i)), I64(0)) for i in range(ROWS)]
        panel, coming = (address(context, b, packed, values[3], values[4], i) for i in (I64(0), values[8]))
        first, totals = b.inttoptr(values[6], I8.as_pointer()), address(context, b, out, values[7], I64(0), I64(0))
        for count in range(FEWEST_ROWS, ROWS + 1 if MOST_INPUTS else 0):
            with b.if_then(b.icmp_signed("==", values[2], I64(count))):
                _emit_tile(b, inputs[:count], panel, values[5], first, totals, coming, values[9])

    integer = types.int64
    return types.void(x, integer, integer, packed, integer, integer, integer, out, integer, integer), generate
