"""The token ids of a corpus, mapped from temporary files, so that ten million pairs take little memory."""

import mmap
import tempfile
from array import array
from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np

from wordferry.core.files import writing
from wordferry.core.spool import TEMPORARY
from wordferry.simd.arrays import Array

IdPair = tuple[Sequence[int], Sequence[int]]
_BLOCK = 10_000  # pairs


class TokenPairs:
    """Groups of pairs, end to end.

    Attributes:
        lengths: (pairs, 2) of each source and target.
        group_sizes: the pairs in each group.
        frequencies: for each group, (2, vocabulary): how often each token occurs in its sources and its targets.
    """

    def __init__(self, groups: Iterable[Iterable[IdPair]], vocabulary: int) -> None:
        kind, lengths = np.dtype(np.uint16 if vocabulary <= 2**16 else np.uint32), array("h")
        self.group_sizes: list[int] = []
        self.frequencies: list[Array] = []
        with writing(TEMPORARY), tempfile.TemporaryFile() as file:
            for pairs in map(iter, groups):
                self.frequencies.append(frequencies := np.zeros((2, vocabulary), np.int64))
                while block := list(chain.from_iterable(islice(pairs, _BLOCK))):
                    lengths.extend(sizes := list(map(len, block)))
                    file.write((ids := np.fromiter(chain.from_iterable(block), kind)).data)
                    sides = (np.arange(len(block)) % 2 * vocabulary).repeat(sizes)
                    frequencies += np.bincount(sides + ids, minlength=2 * vocabulary).reshape(2, -1)
                self.group_sizes.append(len(lengths) // 2 - sum(self.group_sizes))
            file.flush()
            self._ids = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), kind)
        self.lengths = np.frombuffer(lengths, np.int16).reshape(-1, 2)
        self._ends = self.lengths.sum(axis=1).cumsum()

    def take(
        self, examples: list[int], random: np.random.Generator | None = None
    ) -> tuple[list[list[int]], list[list[int]]]:
        """Their sources and their targets."""
        sources, targets = [], []
        for end, (source, target) in zip(self._ends[examples].tolist(), self.lengths[examples].tolist(), strict=True):
            ids = self._ids[end - source - target : end].tolist()
            sources.append(ids[:source])
            targets.append(ids[source:])
        return sources, targets


class TokenWindows(TokenPairs):
    """One text, where each source is the last token of the target before it. Every use of a window shifts it anew."""

    def take(
        self, examples: list[int], random: np.random.Generator | None = None
    ) -> tuple[list[list[int]], list[list[int]]]:
        size, windows, random = int(self.lengths[0, 1]), [], np.random.default_rng(random)
        for example in examples:
            first = min(example, max(len(self.lengths) - 2, 0))
            sources, targets = super().take([*range(first, min(first + 2, len(self.lengths)))], random)
            ids = sources[0] + list(chain(*targets))
            start = int(random.integers(len(ids) - size))
            windows.append(ids[start : start + size + 1])
        return [ids[:1] for ids in windows], [ids[1:] for ids in windows]
