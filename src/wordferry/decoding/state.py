"""The seam between the search and whatever runs the network."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray


class DecodeState(Protocol):
    """One batch being decoded. A row is a live hypothesis; at first there is one for each sentence.

    A state that can take many steps at once also has `run_ahead`; see the engine's.
    """

    def best(self, k: int, is_normalised: bool = True) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        """The log-probabilities and ids of each row's k best next tokens, each (rows, k) and C-contiguous.

        Best first, with -inf where the model has fewer than k. The arrays hold until the next call.
        Unless `is_normalised`, a row's scores may all be off by a constant, which is cheaper.
        """
        ...

    def advance(self, parents: NDArray[np.int32], tokens: NDArray[np.int32]) -> None:
        """Make new row i from old row parents[i] followed by tokens[i]; both are (new rows,).

        Repeat a parent to branch it; leave it out to drop it.
        """
        ...


class FullState(DecodeState, Protocol):
    """That of a single network, which can also be sampled from."""

    def scores(self) -> tuple[NDArray[np.float32], NDArray[Any]]:
        """(rows, choices) logits, which the caller may change, and (choices,) their tokens in rising order."""
        ...
