"""Memory for kernels."""

import math
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
LANES = 16
CACHE_LINE = 64
# bfloat16 in an order of our own: of each 16, lanes i and i + 8 share 32 bits, so loading them needs no shuffle.
WOVEN = np.int16


def round_up(count: int, multiple: int = LANES) -> int:
    return -(-count // multiple) * multiple


def aligned(shape: tuple[int, ...], dtype: Any) -> Array:
    """Zeros that start on a cache line: a vector that straddles two takes twice as long to load."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)
