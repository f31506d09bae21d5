"""Set the machine up for training, and measure it."""

import ctypes
import platform
import time

import torch

from wordferry.core.machine import usable_cores
from wordferry.nn.devices import DTYPES

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def prepare(threads: int | None) -> None:
    torch.set_num_threads(threads or min(torch.get_num_threads(), usable_cores()))
    if platform.libc_ver()[0] == "glibc":
        # By default each step's activations go back to the system, and the next step faults every page in again.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        mallopt(_M_MMAP_THRESHOLD, 1 << 28)


def multiplications_per_second(device: torch.device, precision: str) -> float:
    """The best rate of a few matrix products of the kind that training is made of."""
    rows, width = (1536, 256) if device.type == "cpu" else (8192, 512)
    x, weights = (torch.ones(count, width, dtype=DTYPES[precision], device=device) for count in (rows, 4 * width))
    best, stop = float("inf"), time.perf_counter() + 0.1
    for attempt in range(100):
        start = time.perf_counter()
        (x @ weights.T)[0, 0].item()  # reading a value waits for a GPU
        best = min(best, time.perf_counter() - start)
        if attempt >= 2 and start > stop:
            break
    return rows * weights.numel() / best
