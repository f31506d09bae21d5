"""Hold Whisper to a language's script. The small models write Hindi in Urdu's letters, which its readers cannot use."""

from collections.abc import Callable
from functools import cache

import numpy as np

from wordferry.decoding.state import FullState
from wordferry.simd.arrays import Array
from wordferry.text.units import LETTER, pattern

_SCRIPTS = dict.fromkeys(("hi", "mr", "ne", "sa"), "Devanagari") | dict.fromkeys(("as", "bn"), "Bengali")
_SCRIPTS |= {"gu": "Gujarati", "kn": "Kannada", "ml": "Malayalam", "pa": "Gurmukhi", "si": "Sinhala"}
_SCRIPTS |= {"ta": "Tamil", "te": "Telugu", "ur": "Arabic"}


@cache
def _foreign(language: str) -> Callable[[str], list[str]]:
    return pattern(rf"[\p{{L}}--\p{{Script={_SCRIPTS[language]}}}]").findall


def is_miswritten(text: str, language: str) -> bool:
    return language in _SCRIPTS and 2 * len(_foreign(language)(text)) > len(LETTER.findall(text))


def is_respelling(new: str, old: str, language: str) -> bool:
    """Or else the model has lost its way."""
    return not is_miswritten(new, language) and 0.5 < len(LETTER.findall(new)) / len(LETTER.findall(old)) < 2


def foreign_tokens(language: str, texts: list[str]) -> Array:
    """`texts` has the text of each token."""
    return np.flatnonzero([bool(_foreign(language)(text)) for text in texts])


class Without:
    """For `Timed`: a state whose scores never offer some tokens."""

    def __init__(self, state: FullState, banned: Array) -> None:
        self._state, self._banned, self.advance = state, banned, state.advance

    def scores(self) -> tuple[Array, Array]:
        logits, tokens = self._state.scores()
        return np.where(np.isin(tokens, self._banned), np.float32(-np.inf), logits), tokens
