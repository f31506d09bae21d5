"""Group examples into batches of a bounded number of tokens."""

from collections.abc import Iterator, Sequence

import numpy as np

from wordferry.simd.arrays import Array


def shares(counts: Sequence[int], temperature: float) -> list[float]:
    """How much of the training each group of so many examples gets."""
    weights = np.array(counts) ** (1 / temperature)
    return (weights / weights.sum()).tolist()


def balanced_epoch(counts: Sequence[int], shares: Sequence[float], random: np.random.Generator) -> Array:
    """The examples of one epoch, from groups that lie end to end, each with its share of them.

    A group's examples are all used equally often, give or take one.
    """
    sizes = np.maximum(np.rint(np.array(shares) * sum(counts)), 1).astype(int)
    groups = zip(np.cumsum(counts) - counts, counts, sizes, strict=True)
    return np.concatenate([first + np.resize(random.permutation(count), size) for first, count, size in groups])


def epoch_batches(sizes: Array, budget: int, bands: int, random: np.random.Generator) -> Iterator[list[int]]:
    """Yield every example once, in batches of at most `budget` tokens. A larger example is a batch by itself.

    A batch is made of bands, each of examples of about one length and counted as if padded to its longest. One
    band wastes least where sentences are padded; several give a better gradient where they are not.

    Args:
        sizes: (examples,) the tokens of each example's longer side.
    """
    order = random.permutation(len(sizes))
    order = order[np.argsort(-sizes[order], kind="stable")]
    falling, firsts, start = sizes[order], [], 0
    for end in (np.flatnonzero(np.diff(falling, append=0)) + 1).tolist():  # of each length
        if start < end:
            step = max(1, budget // bands // int(falling[start]))
            firsts.append(np.arange(start, end, step))
            start = int(firsts[-1][-1]) + step
    edges = np.concatenate([*firsts, [len(order)]])
    del firsts

    batch: list[int] = []
    used = 0
    for band in random.permutation(len(edges) - 1):
        start, stop = edges[band : band + 2].tolist()
        tokens = (stop - start) * int(falling[start])
        if batch and (used + tokens > budget or bands == 1):
            yield batch
            batch, used = [], 0
        batch += order[start:stop].tolist()
        used += tokens
    yield batch
