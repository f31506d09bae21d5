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
    """Each row of x reaches 127, so quantising changes nothing; and sums stay exact in float32."""
    (rows, inputs), outputs = x.shape, len(weights)
    matrices = reserve([(5, 7), weights.shape])
    pack(matrices, 1, (weights.astype(np.int8), np.ones(outputs)), np.zeros(outputs))
    padded, out = aligned((rows, round_up(inputs)), np.float32), aligned((rows, round_up(outputs, 64)), np.float32)
    padded[:, :inputs] = x
    product(padded, new_operand(rows, inputs), matrices, out)
    np.testing.assert_array_equal(out[:, :outputs], (x @ weights.T).astype(np.float32))


random = np.random.default_rng(0)
for rows, inputs, outputs in [(rows, 67, 70) for rows in range(1, 14)] + [(3, 1, 1), (7, 1030, 200), (2, 4096, 17)]:
    x = random.integers(-127, 128, (rows, inputs))
    x[:, 0] = 127
    check(x, to_int8(random.uniform(-1, 1, (outputs, inputs)))[0].astype(int))
extremes = np.tile([[127, 127], [-127, -127], [127, -127], [127, 1], [-127, 0]], 512)  # where 16 bits could saturate
check(extremes, to_int8(extremes.astype(np.float32))[0].astype(int))
print(TILE.name)
