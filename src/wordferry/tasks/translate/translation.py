"""What translating a text gives."""

import math
from collections.abc import Sequence
from typing import NamedTuple

FLAGS = {
    "cut": "reached the length limit",
    "loop": "began to repeat itself",
    "copy": "came out as it went in",
    "number": "has a number that its source does not have in digits",
    "fallback": "has a number, term or tag whose place is a guess",
    "ambiguous": "is from a memory that has several for it, or only one for another context",
}
_FLAG_FACTOR = 0.5


class Word(NamedTuple):
    word: str
    confidence: float


class Translation(NamedTuple):
    text: str
    score: float = 0.0
    """The mean log-probability of its tokens: 0 is certain."""
    flags: tuple[str, ...] = ()
    """Any of `FLAGS`, each a reason to look at it; and "memory" if a translation memory had it."""
    certainty: Sequence[float] = ()
    """For each character, the probability of its token."""
    spans: int = 0
    """How many numbers, terms, tags and so on it had to keep."""
    fallbacks: int = 0
    """How many of those were placed by the last resort."""

    @property
    def words(self) -> list[Word]:
        """Each is as sure as its least sure token. In a script without spaces, each character is a word."""
        from wordferry.text.units import UNITS

        found = (unit for unit in UNITS.finditer(self.text) if unit[0][0].isalnum())
        return [Word(unit[0], min(self.certainty[unit.start() : unit.end()])) for unit in found]

    @property
    def confidence(self) -> float:
        """From 0 to 1: the geometric mean of the characters' certainty, halved for each of `FLAGS`."""
        mean = sum(math.log(max(x, 1e-9)) for x in self.certainty) / max(len(self.certainty), 1)
        return math.exp(mean) * _FLAG_FACTOR ** len(FLAGS.keys() & self.flags)


def joined(parts: Sequence[Translation]) -> Translation:
    """End to end. The score is the mean of those that have one."""
    scores = [part.score for part in parts if part.score]
    return Translation(
        "".join(part.text for part in parts),
        sum(scores) / max(len(scores), 1),
        tuple(dict.fromkeys(flag for part in parts for flag in part.flags)),
        [x for part in parts for x in part.certainty or [1.0] * len(part.text)],
        sum(part.spans for part in parts),
        sum(part.fallbacks for part in parts),
    )


def by_rank(parts: Sequence[Sequence[Translation]]) -> list[list[Translation]]:
    """The best of each part, then the second best, and so on. A part that runs out gives its last again."""
    return [[part[min(rank, len(part) - 1)] for part in parts] for rank in range(max(map(len, parts), default=1))]
