"""Share each product of one small batch among several cores.

A step for one sentence takes microseconds, far less than waking a thread, so helpers spin while there is work and
leave soon after. The leader offers each helper a share of the columns and takes back any that nobody has claimed:
a helper that is late, or never comes, costs nothing. Who computes a column does not change its value.
"""

import functools
import threading
from typing import Any

import numpy as np

from wordferry.simd.arrays import Array, aligned
from wordferry.simd.atomic import acquire, claim, matrix_at, pause, release
from wordferry.simd.compile import kernel, routine
from wordferry.simd.product import Matrices, Operand, multiply_part, new_sums

# A row of the board is a helper's: its offer in one cache line, and whether it is there in another.
_STATE, _MATRIX, _ROWS, _MODE, _MEMBERS, _ADDRESS, _STRIDE = range(7)
_PRESENT = 16
_IDLE, _OFFERED, _TAKEN = range(3)
_PATIENCE = 30_000  # pauses before an idle helper leaves: about a millisecond
MOST_MEMBERS = 8  # beyond that, memory is the limit


def new_board() -> Array:
    return aligned((MOST_MEMBERS - 1, 2 * _PRESENT), np.int64)


@functools.cache
def _pool() -> Any:
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(MOST_MEMBERS - 1, thread_name_prefix="wordferry")


def summon(board: Array, operand: Operand, matrices: Matrices) -> None:
    """Call in a helper for each row of the board that lacks one."""
    for helper in range(len(board)):
        if not board[helper, _PRESENT] and threading.main_thread().is_alive():  # pools close when it ends
            if not _assist.overloads:  # compile here, where a failure is seen
                _assist(board, helper, operand, matrices, 0)
            board[helper, _PRESENT] = True
            _pool().submit(_assist, board, helper, operand._replace(sums=new_sums()), matrices, _PATIENCE)


@routine
def multiply(board: Array, operand: Operand, rows: int, matrices: Matrices, matrix: int, out: Array, mode: int) -> None:
    """`multiply_part` for all the columns, with the helpers of the board, which may have no rows."""
    members = len(board) + 1
    for helper in range(len(board)):
        offer = board[helper]
        offer[_MATRIX], offer[_ROWS], offer[_MODE], offer[_MEMBERS] = matrix, rows, mode, members
        offer[_ADDRESS], offer[_STRIDE] = out.ctypes.data, out.shape[1]
        release(board, helper, _STATE, _OFFERED)
    for part in range(members):
        if part == 0 or (
            acquire(board, part - 1, _STATE) == _OFFERED and claim(board, part - 1, _STATE, _OFFERED, _IDLE)
        ):
            multiply_part(operand, rows, matrices, matrix, out, mode, part, members)
    for helper in range(len(board)):
        while acquire(board, helper, _STATE) != _IDLE:
            pause()


@kernel
def _assist(board: Array, helper: int, operand: Operand, matrices: Matrices, patience: int) -> None:
    offer, waited = board[helper], 0
    while waited < patience:
        if acquire(board, helper, _STATE) == _OFFERED and claim(board, helper, _STATE, _OFFERED, _TAKEN):
            out = matrix_at(offer[_ADDRESS], offer[_ROWS], offer[_STRIDE])
            multiply_part(
                operand, offer[_ROWS], matrices, offer[_MATRIX], out, offer[_MODE], helper + 1, offer[_MEMBERS]
            )
            release(board, helper, _STATE, _IDLE)
            waited = 0
        waited += 1
        pause()
    release(board, helper, _PRESENT, 0)
