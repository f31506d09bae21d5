"""Where the time of translating in batches goes, on one thread, and how near the products are to this CPU's limit.

    python benchmarks/profile_engine.py MODEL FILE [--target xx] [--lines N]

The output layer runs inside the kernel that chooses tokens, so it is timed again by itself on the same numbers of
rows. So are all the products. The limit is the rate of the tile on operands that stay in the first-level cache.
"""

import argparse
import time
import warnings
from collections import Counter
from typing import Any

import numpy as np
from common import print_table

import wordferry
from wordferry.decoding import search
from wordferry.engine import state
from wordferry.engine.forward import NO_MATRIX
from wordferry.simd.arrays import aligned
from wordferry.simd.compile import kernel
from wordferry.simd.product import REPLACE, multiply_part, new_operand, reserve
from wordferry.simd.tiles import COLUMNS, ROWS, TILE
from wordferry.tasks.translate.passes import Passes
from wordferry.text.lines import read_lines

CHOOSING = "choosing tokens"
seconds: Counter[str] = Counter()
passes: list[tuple[range, int, int]] = []  # the layers' matrices, the last matrix, and the rows


@kernel
def repeat_products(jobs: Any, operand: Any, matrices: Any, out: Any) -> None:
    for job in range(len(jobs)):
        multiply_part(operand, jobs[job, 1], matrices, jobs[job, 0], out, REPLACE, job * 0, job * 0 + 1)


def time_products(matrices: Any, jobs: list[tuple[int, int]]) -> tuple[float, float]:
    """The seconds and the operations of these (matrix, rows)."""
    table, places = np.array(jobs), matrices.places
    rows, (inputs, outputs) = table[:, 1].max(), places[table[:, 0], 2:].T
    given = new_operand(rows, inputs.max()), matrices, aligned((rows, outputs.max() + 16), np.float32)
    repeat_products(table[:50], *given)
    start = time.perf_counter()
    repeat_products(table, *given)
    return time.perf_counter() - start, 2.0 * (table[:, 1] * inputs * outputs).sum()


def watch(owner: Any, name: str, label: str) -> None:
    function = getattr(owner, name)

    def watched(*arguments: Any) -> Any:
        start = time.perf_counter()
        result = function(*arguments)
        seconds[label] += time.perf_counter() - start
        return result

    setattr(owner, name, watched)


def split_passes() -> None:
    """Make two calls of each that does both the forward pass and the choice, and time them apart."""
    run = state.run_pass
    del state.EngineState.run_ahead  # which would take all steps in one call

    def in_two(*given: Any) -> None:
        stack, rows, last, scores, ids = (given[index] for index in (0, 5, 10, -3, -2))
        first, second = (*given[:-3], scores[:0], ids[:0], given[-1]), (*given[:5], rows[:0], *given[6:])
        count = stack.layers * (6 if stack.has_cross_attention else 4)
        passes.extend([(range(stack.first_matrix, stack.first_matrix + count), last, len(rows))] * bool(len(rows)))
        for label, arguments in (
            ("decoder layers" if stack.has_cross_attention else "encoder", first),
            (CHOOSING, second),
        ):
            start = time.perf_counter()
            run(*arguments)
            seconds[label] += time.perf_counter() - start

    state.run_pass = in_two


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("file")
    parser.add_argument("--target")
    parser.add_argument("--lines", type=int, default=1000)
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    split_passes()
    for owner, name, label in [
        (state, "remember", "encoder"),
        (state, "branch", "search"),
        (search, "_extend", "search"),
        (Passes, "_lay_out", "tokenising"),
        (Passes, "_texts", "decoding to text"),
    ]:
        watch(owner, name, label)
    one_panel = reserve([(COLUMNS, 512)])
    limit = max(done / taken for taken, done in (time_products(one_panel, [(0, 2 * ROWS)] * 20_000) for _ in range(5)))

    labels = "reading", "tokenising", "encoder", "decoder layers", "output layer", CHOOSING, "search"
    labels, rows = (*labels, "decoding to text", "other Python"), []
    for beam in 5, 1:
        model = wordferry.load(given.model, threads=1)
        model.translate(["Warm up."] * 300, beam=beam, target=given.target)
        seconds.clear()
        passes.clear()
        start = time.perf_counter()
        lines = read_lines(given.file)
        seconds["reading"] = (time.perf_counter() - start) * min(1, given.lines / len(lines))
        lines, start = lines[: given.lines], time.perf_counter()
        model.translate(lines, beam=beam, target=given.target)
        total = time.perf_counter() - start + seconds["reading"]
        seconds["other Python"] = total - seconds.total()
        packed = model.passes.backend._model
        outputs = [(packed.output_matrix, count) for _, last, count in passes if last == NO_MATRIX]
        seconds["output layer"] = time_products(packed.matrices, outputs)[0]
        seconds[CHOOSING] -= seconds["output layer"]
        others = [(m, count) for ms, last, count in passes for m in (*ms, last) if m != NO_MATRIX]
        taken, done = time_products(packed.matrices, outputs + others)
        shares = [f"{seconds[label] / total:.0%}" for label in labels]
        mode = "beam 5" if beam > 1 else "greedy"
        rows.append(
            [mode, f"{len(lines) / total:,.0f}", *shares, f"{taken / total:.0%}", f"{done / taken / limit:.0%}"]
        )
    names = "", "sentences a second", *labels, "all products", "their share of the limit"
    header, *body = zip(names, *rows, strict=True)
    print_table(header, body)
    print(f"\nThe limit of the {TILE.name} tile: {limit / 1e9:,.0f} GOP/s")


if __name__ == "__main__":
    main()
