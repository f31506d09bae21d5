"""What one call to a translator works with."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from wordferry.tasks.translate.translation import Translation

if TYPE_CHECKING:
    from wordferry.simd.arrays import Array
    from wordferry.tasks.translate.guard.alphabet import Alphabet
    from wordferry.tasks.translate.passes import Passes
    from wordferry.text.glossary import Glossary

Memory = Mapping[str, Sequence[tuple[str, str]]]  # by `memory_key`: contexts and translations, oldest first


class Context(NamedTuple):
    passes: Passes
    alphabet: Alphabet
    # As `Passes.translate`, without the tag, and through a pivot where one is due.
    run: Callable[[Sequence[str], int, int, Sequence[Sequence[str]] | None], list[list[Translation]]]
    # For pairs of lists of words, how likely each link is: (source words, target words).
    link: Callable[[Sequence[tuple[list[str], list[str]]]], list[Array]]
    source: str | None
    target: str | None
    beam: int
    n: int
    glossary: Glossary | None
    memory: Memory
    patterns: Sequence[Any]

    def remembered(self, text: str, context: str | None = None) -> Translation | None:
        """The memory's translation, with the text's own white space round it. `context` is a message's."""
        if not (self.memory and (entries := self.memory.get(memory_key(text)))):
            return None
        fitting = [b for a, b in entries if a == context] or [b for a, b in entries if not (a and context)]
        flags = ("memory",) if len(set(map(memory_key, fitting))) == 1 else ("memory", "ambiguous")
        core, newest = text.strip(), fitting[-1] if fitting else entries[-1][1]
        line_end = next((end for end in ("\r\n", "\n") if end in core), " ")  # one line in gives one line out
        whole = text.replace(core, line_end.join(newest.splitlines()), 1)
        return Translation(whole, flags=flags, certainty=[1.0] * len(whole))


def memory_key(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))
