"""Hold out validation pairs whose sources training never sees."""

import random
from collections.abc import Sequence
from hashlib import blake2s
from itertools import compress
from unicodedata import normalize

import numpy as np

from wordferry.core.settings import DataSettings
from wordferry.core.spool import spooled
from wordferry.corpus.pairs import Pair
from wordferry.simd.arrays import Array

HELD_OUT_SHARE = 0.05
Split = tuple[Sequence[Pair], Sequence[Pair]]  # for training and for validation, each in the given order


def sentence_key(text: str) -> str:
    """Equal for sentences that differ only in case, spacing or Unicode form."""
    return " ".join(normalize("NFC", text).casefold().split())


def set_aside(pairs: Sequence[Pair], settings: DataSettings, share: float = HELD_OUT_SHARE) -> Split:
    if settings.valid_share:
        return random_split(pairs, int(settings.valid_share * len(pairs)), settings.split_seed)
    return hold_out(pairs, min(settings.valid_pairs, int(share * len(pairs))), settings.split_seed)


def random_split(pairs: Sequence[Pair], size: int, seed: int) -> Split:
    """As a shuffle gives it, so one source may be on both sides."""
    is_held = np.zeros(len(pairs), bool)
    is_held[random.Random(seed).sample(range(len(pairs)), len(pairs))[:size]] = True
    return _split(pairs, is_held)


def hold_out(pairs: Sequence[Pair], size: int, seed: int) -> Split:
    """Hold out up to `size` pairs, and at most half. All the translations of a source go to one side."""
    room = min(size, len(pairs) // 2)
    if room <= 0:
        return pairs, []
    # By a hash, so that corpora with the same sources hold out the same ones.
    digests = (blake2s(f"{seed} {sentence_key(source)}".encode()).digest()[:8] for source, _ in pairs)
    sources = np.fromiter(map(int.from_bytes, digests), np.uint64, len(pairs))
    keys, counts = np.unique(sources, return_counts=True)
    # A stock phrase with hundreds of translations would fill the sample, and training needs it more.
    chosen = []
    for index in np.flatnonzero(counts <= min(room, max(10, room // 50)))[:room]:
        if counts[index] <= room:
            chosen.append(index)
            room -= counts[index]
    return _split(pairs, np.isin(sources, keys[chosen]))


def _split(pairs: Sequence[Pair], is_held: Array) -> Split:
    return spooled(compress(pairs, (~is_held).tolist())), spooled(map(pairs.__getitem__, is_held.nonzero()[0].tolist()))
