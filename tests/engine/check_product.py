"""Check the product against NumPy's integers, and print the name of the tile.

A script, because the tile is chosen once for each process.
"""

import numpy as np

from wordferry.simd.arrays import aligned, round_up
from wordferry.simd.compile import kernel
from wordferry.simd.product import REPLACE, multiply_part, new_operand, pack, quantise, reserve, to_int8
from wordferry.simd.tiles import TILE


@kernel
def product(x, operand, matrices, out):
    quantise(x, len(x), x.shape[1], operand)
    for part in range(3):
        multiply_part(operand, len(x), matrices, len(matrices.places) - 1, out, REPLACE, part, len(matrices.places) + 1)


def check(x, weights):
    """Sums stay exact in float32."""
    (rows, inputs), outputs = x.shape, len(weights)
    matrices = reserve([(5, 7), weights.shape])
    pack(matrices, 1, (weights.astype(np.int8), np.ones(outputs)), np.zeros(outputs))
    padded, out = aligned((rows, round_up(inputs)), np.float32), aligned((rows, round_up(outputs, 64)), np.float32)
    padded[:, :inputs] = x
    product(padded, operand := new_operand(rows, inputs), matrices, out)
    rounded, scales = operand.values[:, :inputs].astype(int) - TILE.zero_point, operand.scales[:, None]
    assert np.abs(rounded - x / scales).max() < 0.501
    np.testing.assert_array_equal(out[:, :outputs], (rounded @ weights.T).astype(np.float32) * scales)


random = np.random.default_rng(0)
for rows, inputs, outputs in [(rows, 67, 70) for rows in range(1, 14)] + [(3, 1, 1), (7, 1030, 200), (2, 4096, 17)]:
    check(random.uniform(-1, 1, (rows, inputs)), to_int8(random.uniform(-1, 1, (outputs, inputs)))[0].astype(int))
for gap in 0, 2, 30:  # where 16 bits could saturate or overflow
    extremes = np.tile(np.pad([[1, 1], [-1, -1], [1, -1], [1, 0.01], [-1, 0], [1, 0.6]], ((0, 0), (0, gap))), 64)
    check(extremes, to_int8(extremes.astype(np.float32))[0].astype(int))
print(TILE.name)
