"""The innermost loop of the int8 product, for each kind of CPU, from one description.

A tile multiplies a few rows of activations by a panel of weight columns, with every sum in a register. A panel is
stored as lines: line d holds inputs 4d to 4d + 3 of each of its columns. Both factors lie within ±127, and the weights
of inputs 2i and 2i + 1 add up to within ±128. Of each GROUP of inputs, the even pairs and the odd pairs each have a
length of at most 181, in both factors, so their 16 products add up to what 16 bits hold. So every tile gives the same
integers and none saturates.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from wordferry.simd.arrays import CACHE_LINE
from wordferry.simd.compile import cpu_features
from wordferry.simd.vector import I8, I16, I32, I64, address, call, element, fetch, shuffle, splat

GROUP = 32
GROUP_NORM = 177  # before rounding, which may add 1 to each of 16 values
SHORTS = ir.VectorType(I16, 16)

# Each adds to every 32-bit lane of `sums` the four products of that lane's bytes in `x` and `weights`.


def _vnni(b: Any, sums: Any, x: Any, weights: Any) -> Any:
    if binding.llvm_version_info[0] < 22:
        x, weights = b.bitcast(x, sums.type), b.bitcast(weights, sums.type)
    return call(b, f"llvm.x86.avx512.vpdpbusd.{32 * sums.type.count}", sums.type, sums, x, weights)


def _avx2(b: Any, sums: Any, x: Any, weights: Any) -> Any:
    """Each pair of products is added in 16 bits, which 255 * 128 fits."""
    return b.add(sums, widened(b, pair_products(b, x, weights)))


def pair_products(b: Any, x: Any, weights: Any) -> Any:
    return call(b, "llvm.x86.avx2.pmadd.ub.sw", SHORTS, x, weights)


def widened(b: Any, shorts: Any) -> Any:
    """The sum of each two, in 32 bits."""
    return call(b, "llvm.x86.avx2.pmadd.wd", ir.VectorType(I32, 8), shorts, SHORTS([1] * 16))


def _arm(b: Any, sums: Any, x: Any, weights: Any) -> Any:
    """In assembly, since LLVM refuses its own intrinsic on a CPU whose name it does not know."""
    binding.initialize_native_asmparser()
    signature = ir.FunctionType(sums.type, [sums.type, x.type, weights.type])
    code = ".arch_extension dotprod\nsdot $0.4s, $2.16b, $3.16b"
    return b.asm(signature, code, "=w,0,w,w", [sums, x, weights], side_effect=False)


def _portable(b: Any, sums: Any, x: Any, weights: Any) -> Any:
    wide = ir.VectorType(I32, x.type.count)
    products = b.mul(b.sext(x, wide), b.sext(weights, wide))
    for _ in range(2):
        even, odd = (shuffle(b, products, products, range(first, products.type.count, 2)) for first in (0, 1))
        products = b.add(even, odd)
    return b.add(sums, products)


@dataclass(frozen=True)
class Tile:
    name: str
    features: tuple[str, ...]  # as LLVM names them
    dot: Callable[[Any, Any, Any, Any], Any]
    lanes: int  # sums in a register
    registers: int  # across a panel
    rows: int
    zero_point: int = 0  # added to activations where the instruction takes them unsigned

    @property
    def columns(self) -> int:
        return self.lanes * self.registers

    def emit(
        self,
        b: Any,
        rows: int,
        lines: Any,
        x: Any,
        x_stride: Any,
        panel: Any,
        offsets: Any,
        out: Any,
        ahead: Any,
        pace: Any,
    ) -> None:
        """Write the loop for out[rows, columns] = offsets + x[rows, 4 * lines] @ panel, given pointers to them.

        For each cache line that it reads, it prefetches `pace` more bytes from `ahead` on.
        """
        sums_type, bytes_type = ir.VectorType(I32, self.lanes), ir.VectorType(I8, 4 * self.lanes)
        at = partial(element, b)
        across = [I64(register) for register in range(self.registers)]
        first = [b.load(at(offsets, sums_type, register), align=1) for register in across]
        sums = [[cgutils.alloca_once_value(b, value) for value in first] for _ in range(rows)]
        starts = [at(x, I8, b.mul(x_stride, I64(row))) for row in range(rows)]
        fetches = 4 * self.columns // CACHE_LINE
        with cgutils.for_range(b, lines) as loop:
            line = b.mul(loop.index, I64(self.registers))
            weights = [b.load(at(panel, bytes_type, b.add(line, register)), align=1) for register in across]
            for part in range(fetches):
                fetch(b, at(ahead, I8, b.mul(b.add(b.mul(loop.index, I64(fetches)), I64(part)), pace)))
            for start, row_sums in zip(starts, sums, strict=True):
                four = b.bitcast(splat(b, b.load(at(start, I32, loop.index), align=1), self.lanes), bytes_type)
                for total, weight in zip(row_sums, weights, strict=True):
                    b.store(self.dot(b, b.load(total), four, weight), total)
        for index, total in enumerate(total for row_sums in sums for total in row_sums):
            b.store(b.load(total), at(out, sums_type, I64(index)), align=1)


TILES = (
    Tile("avx512-vnni", ("avx512vnni", "avx512bw"), _vnni, lanes=16, registers=4, rows=6, zero_point=128),
    Tile("avx-vnni", ("avxvnni",), _vnni, lanes=8, registers=2, rows=6, zero_point=128),
    Tile("avx2", ("avx2",), _avx2, lanes=8, registers=2, rows=6, zero_point=128),
    Tile("arm-dotprod", ("dotprod",), _arm, lanes=4, registers=4, rows=6),
    Tile("portable", (), _portable, lanes=4, registers=4, rows=2),
)


def best_tile(features: str) -> Tile:
    """The fastest tile for a list of LLVM features such as "+avx2,-avx512f"."""
    present = set(features.split(","))
    return next(tile for tile in TILES if all(f"+{feature}" in present for feature in tile.features))


TILE = best_tile(cpu_features())
ROWS, COLUMNS, ZERO_POINT = TILE.rows, TILE.columns, TILE.zero_point


@intrinsic
def tile(
    _: Any,
    x: Any,
    row: Any,
    rows: Any,
    packed: Any,
    line: Any,
    lines: Any,
    offsets: Any,
    column: Any,
    out: Any,
    ahead: Any,
    pace: Any,
) -> Any:
    """out[:rows] = offsets[0, column:][:COLUMNS] + x[row:][:rows] @ the panel packed[line:][:lines]; rows <= ROWS.

    Meanwhile it prefetches from `ahead` bytes past the panel's start; see `Tile.emit` for `pace`.
    """

    def generate(context: Any, b: Any, _: Any, values: Any) -> None:
        zero, stride = I64(0), b.extract_value(context.make_array(x)(context, b, values[0]).shape, 1)
        operands = (
            address(context, b, x, values[0], values[1], zero),
            stride,
            address(context, b, packed, values[3], values[4], zero),
            address(context, b, offsets, values[6], zero, values[7]),
            address(context, b, out, values[8], zero, zero),
            address(context, b, packed, values[3], values[4], values[9]),
            values[10],
        )
        for count in range(1, ROWS + 1):
            with b.if_then(b.icmp_signed("==", values[2], I64(count))):
                TILE.emit(b, count, values[5], *operands)

    integer = types.int64
    return types.void(x, integer, integer, packed, integer, integer, offsets, integer, out, integer, integer), generate
