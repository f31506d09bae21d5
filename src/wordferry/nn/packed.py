"""A batch of sentences as one row for each real token, so that no work is spent on padding."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from wordferry.simd.arrays import round_up

# oneDNN compiles and keeps a kernel for every shape that it meets; few shapes save time and a gigabyte.
ROW_MULTIPLE = 32


class Packed:
    """Sentences end to end, then a few spare rows that belong to no sentence.

    Attributes:
        ids, positions: (rows,) each token and its place in its sentence.
        starts: (sentences + 1,) the first row of each sentence, then `tokens`.
    """

    def __init__(self, sentences: Sequence[Sequence[int]], device: torch.device) -> None:
        self.lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
        self.starts = np.concatenate([[0], self.lengths.cumsum()])
        self.tokens, self.longest = int(self.starts[-1]), int(self.lengths.max())
        self.rows = round_up(self.tokens, ROW_MULTIPLE)
        self._is_even = self.tokens == self.longest * len(sentences)
        table = np.zeros((2, self.rows), np.int64)
        table[0, : self.tokens] = np.fromiter(chain.from_iterable(sentences), np.int64, self.tokens)
        table[1, : self.tokens] = np.arange(self.tokens) - self.starts[:-1].repeat(self.lengths)
        self.ids, self.positions = torch.from_numpy(table).to(device)

    @cached_property
    def is_token(self) -> Tensor:
        """(sentences, longest) bool, False at padding."""
        return torch.from_numpy(np.arange(self.longest) < self.lengths[:, None]).to(self.ids.device)

    @cached_property
    def padded_ids(self) -> Tensor:
        """(sentences, longest), with zeros for padding."""
        return self.pad(self.ids[:, None])[:, :, 0]

    @cached_property
    def _places(self) -> Tensor:
        return self.is_token.flatten().nonzero()[:, 0]

    def pad(self, rows: Tensor) -> Tensor:
        """(rows, width) to (sentences, longest, width), with zeros for padding."""
        if self._is_even:
            return rows[: self.tokens].unflatten(0, self.is_token.shape)
        padded = rows.new_zeros(self.is_token.numel(), rows.shape[1]).index_copy(0, self._places, rows[: self.tokens])
        return padded.unflatten(0, self.is_token.shape)

    def unpad(self, padded: Tensor) -> Tensor:
        """The inverse of `pad`, with zeros in the spare rows."""
        rows = padded.flatten(0, 1) if self._is_even else padded.flatten(0, 1).index_select(0, self._places)
        return torch.nn.functional.pad(rows, (0, 0, 0, self.rows - self.tokens))
