"""A model that writes summaries, or TextRank, behind one interface."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Sequence
from copy import copy
from typing import TYPE_CHECKING, TypedDict, Unpack, overload

from wordferry.core.errors import SettingsError, WordferryWarning
from wordferry.core.progress import counted
from wordferry.tasks.summarize import textrank
from wordferry.text.checking import check_strings
from wordferry.text.sentences import split_long

if TYPE_CHECKING:
    from wordferry.tasks.learning.report import TrainingReport
    from wordferry.tasks.translate.passes import Passes

TEXTRANK = "textrank"
_SENTENCES = 3
_TEXTS_AT_ONCE = 512


class Options(TypedDict, total=False):
    """Attributes:
    beam, max_tokens: the width of a model's search, and the most for each part. The defaults are the model's.
    sentences: how many TextRank picks, by default 3.
    """

    beam: int | None
    max_tokens: int | None
    sentences: int | None


class Summarizer:
    """Without `passes` it is TextRank. Safe to call from many threads.

    Attributes:
        config: the model's size and how it was trained; None for TextRank.
        report: the scores and samples of its training, if `wordferry.train` returned it.
    """

    task = "summarize"

    def __init__(self, passes: Passes | None = None) -> None:
        self.passes, self.config = passes, passes and passes.config
        self.report: TrainingReport | None = None

    def __repr__(self) -> str:
        return f"<Summarizer: {self.config.model.summary if self.config else TEXTRANK}>"

    @overload
    def summarize(self, text: str, **options: Unpack[Options]) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def summarize(self, text: Iterable[str], **options: Unpack[Options]) -> list[str]: ...

    def summarize(self, text: str | Iterable[str], **options: Unpack[Options]) -> str | list[str]:
        """A document's summary, on one line; or for several, a list in the same order. See `Options`."""
        beam, most, sentences = options.get("beam"), options.get("max_tokens"), options.get("sentences")
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"summarize() got an unexpected keyword argument {min(unknown)!r}")
        if any(count is not None and count < 1 for count in (most, sentences)):
            raise SettingsError("--max-tokens and --sentences must be at least 1.")
        check_strings(texts := [text] if isinstance(text, str) else list(text))
        if self.passes:
            if sentences is not None:
                raise SettingsError("--sentences serves textrank. For a model, try --max-tokens.")
            blocks = (texts[first : first + _TEXTS_AT_ONCE] for first in range(0, len(texts), _TEXTS_AT_ONCE))
            found = [summary for block in blocks for summary in _written(self.passes, block, beam, most)]
        elif beam is not None or most is not None:
            raise SettingsError("--beam and --max-tokens serve a model. For textrank, try --sentences.")
        else:
            found = [textrank.pick(one, sentences or _SENTENCES) for one in texts]
        return found[0] if isinstance(text, str) else found


def _written(passes: Passes, texts: Sequence[str], beam: int | None, most: int | None) -> list[str]:
    from wordferry.tasks.translate.translator import checked

    rules, parts = passes.config.generation, [parts_of(text, passes) for text in texts]
    if most:
        passes, rules = copy(passes), rules.model_copy(update={"min_length": min(rules.min_length, most // 2)})
        passes.config = passes.config.model_copy(update={"generation": rules.model_copy(update={"max_length": most})})
    beam = rules.beam if beam is None else checked("beam", beam)
    found = [best for (best,) in passes.translate([x for some in parts for x in some], rules.always, beam, 0)]
    if cut := sum("cut" in x.flags for x in found):
        message = f"Cut {counted(cut, 'text')} at the limit for a summary. Raise it with --max-tokens."
        warnings.warn(message, WordferryWarning, stacklevel=4)
    rest = iter(found)
    return [" ".join(dict.fromkeys([next(rest).text for _ in some])) for some in parts]


def parts_of(text: str, passes: Passes) -> list[str]:
    """A document on one line, in as few parts as fit the model, each of whole sentences and of about one length."""
    whole = " ".join(text.split())
    if (fill := passes.fill(whole)) <= 1:
        return [whole] * bool(whole)
    pieces = [x[a:b] for x in textrank.sentences_of(text) for a, b in split_long(x, 0, len(x), passes.fill)]
    parts: list[list[str]] = []
    share, used = fill / math.ceil(fill / 0.9), math.inf
    for piece in pieces:
        size = passes.fill(f" {piece}")
        if used >= share or used + size > 1:
            parts.append([])
            used = 0
        parts[-1].append(piece)
        used += size
    return list(map(" ".join, parts))
