"""One text as it is written: tokens in, characters out, and when to stop."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from wordferry.subword import Codec
from wordferry.tasks.generate.prompts import ANCHOR, Prompt

Ending = Literal["end", "stop", "length", "window", "stuck"]
_LONGEST_CHARACTER = 4  # in tokens


@dataclass(frozen=True)
class Completion:
    """Attributes:
    ending: the model came to its "end", or to a "stop" string; or it was cut at the "length" that was asked for, or
        where its "window" was full; or it is "stuck", as no token would go on to match the pattern.
    """

    text: str
    tokens: int
    ending: Ending


class Draft:
    """A `Writer`."""

    def __init__(
        self,
        prompt: Prompt,
        codec: Codec,
        ends: Collection[int],
        stops: Sequence[str],
        pattern: Any,
        most_tokens: int,
        random: np.random.Generator,
    ) -> None:
        """`pattern` is None, or one of the `regex` library that the whole text must match."""
        self.prompt, self.random, self.is_picky, self.most_tokens = prompt, random, pattern is not None, most_tokens
        self._codec, self._ends, self._stops, self._pattern = codec, ends, (*stops, *prompt.stops), pattern
        self._anchor, self._text, self._shown = codec.encode(ANCHOR), "", 0
        self._unspelt: list[int] = []  # the tokens of half a character
        self.tokens: list[int] = []
        self.ending: Ending | None = None

    @property
    def seen(self) -> list[int]:
        return self.tokens if self.prompt.is_encoded else self.prompt.ids + self.tokens

    def accepts(self, token: int) -> bool:
        if self._pattern is None:
            return True
        if token in self._ends:
            return bool(self._pattern.fullmatch(self._text))
        added = self._spelling(token)
        text = self._joined("é" if added is None else added)
        if (place := self._stop_in(text)) is not None:
            return bool(self._pattern.fullmatch(text[:place]))
        return bool((text or not self.tokens) and self._pattern.fullmatch(text, partial=True))

    def write(self, token: int) -> bool:
        if token in self._ends:
            self.ending = "end" if self.accepts(token) else "stuck"
            return False
        self.tokens.append(token)
        if (added := self._spelling(token)) is None:
            self._unspelt.append(token)
        else:
            place = self._stop_in(text := self._joined(added))
            self._unspelt, self._text, self.ending = [], text[:place], None if place is None else "stop"
        if not self.ending and len(self.tokens) >= self.most_tokens:
            self.ending = "length"
        return not self.ending

    def news(self) -> str:
        """The text since the last call, but for what may yet turn out to be a stop string or an answer's last space."""
        text = self._text
        if not self.ending:
            begun = [size for stop in self._stops for size in range(1, len(stop)) if text.endswith(stop[:size])]
            text = text[: len(text) - max(begun, default=0)]
        text = text.rstrip() if self.prompt.is_question else text
        new, self._shown = text[self._shown :], max(self._shown, len(text))
        return new

    def completion(self) -> Completion:
        text = self._text.rstrip() if self.prompt.is_question else self._text
        return Completion(text, len(self.tokens), self.ending or "window")

    def _joined(self, added: str) -> str:
        is_first = self.prompt.is_question and not self._text
        return added.lstrip(" " if self.prompt.stops else None) if is_first else self._text + added

    def _stop_in(self, longer: str) -> int | None:
        """Where the first stop string begins, in a text that goes on from the present one."""
        places = (longer.find(stop, max(len(self._text) - len(stop), 0)) for stop in self._stops)
        return min((place for place in places if place >= 0), default=None)

    def _spelling(self, token: int) -> str | None:
        """What the token adds to the text; None while its last character is not whole."""
        added = self._codec.decode([*self._anchor, *self._unspelt, token])[len(ANCHOR) :]
        is_open = (not added or added.endswith("\ufffd")) and len(self._unspelt) + 1 < 2 * _LONGEST_CHARACTER
        return None if is_open else added
