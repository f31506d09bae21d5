"""The classic preparation of text (normalise, tokenise, lower-case, stem), and its undoing where it has one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Literal

from wordferry.core.extras import needs
from wordferry.core.schema import Schema
from wordferry.text.languages import base_language

INDIC = frozenset(["hi", "mr", "sa", "ne", "pa", "gu", "bn", "as", "or", "ml", "kn", "ta", "te"])
_REMEMBERED_RUNS = 500_000
_WORD_OR_STOP = re.compile(r"[^\W_]+|[.!?](?=\W*\s)")


class Steps(Schema):
    normalize: Literal["none", "indic"] = "none"
    tokenize: Literal["none", "moses", "indic", "words"] = "none"
    lowercase: bool = False
    html: bool = False
    stop_words: tuple[str, ...] = ()
    lemmas: bool = False
    stem: bool = False


class _ByWord(dict[str, str]):
    """The steps that take a word at a time, remembered for each run of text between spaces."""

    def __init__(self, steps: Steps, language: str) -> None:
        from wordferry.text import words

        self._split = words.WORD.findall if steps.tokenize == "words" else str.split
        self._dropped = frozenset(steps.stop_words)
        self._steps = [words.lemmatiser(language)] if steps.lemmas else []
        self._steps += [str.lower] * steps.lowercase + ([words.stemmer(language)] if steps.stem else [])

    def __missing__(self, run: str) -> str:
        if len(self) > _REMEMBERED_RUNS:
            self.clear()
        found = [word for word in self._split(unicodedata.normalize("NFC", run)) if word.lower() not in self._dropped]
        for step in self._steps:
            found = list(map(step, found))
        self[run] = prepared = " ".join(found)
        return prepared

    def apply(self, text: str) -> str:
        return " ".join(filter(None, map(self.__getitem__, text.split())))


class Preparation:
    """`casing` has the usual spelling of those lower-cased words that had capitals."""

    def __init__(self, steps: Steps, language: str | None, casing: Mapping[str, str]) -> None:
        code = base_language(language) or "en"
        self._forward: list[Callable[[str], str]] = []
        self._back: list[Callable[[str], str]] = []
        if steps.html:
            from wordferry.text.words import main_text

            self._forward.append(main_text)
        if steps.normalize == "indic":
            with needs("indicnlp", "text.normalize"):
                from indicnlp.normalize.indic_normalize import IndicNormalizerFactory
            self._forward.append(IndicNormalizerFactory().get_normalizer(code).normalize)
        if steps.tokenize == "indic":
            with needs("indicnlp", "text.tokenize"):
                from indicnlp.tokenize.indic_detokenize import trivial_detokenize_indic
                from indicnlp.tokenize.indic_tokenize import trivial_tokenize_indic
            self._forward.append(lambda text: " ".join(trivial_tokenize_indic(text)))
            self._back.append(trivial_detokenize_indic)
        elif steps.tokenize == "moses":
            with needs("sacremoses", "text.tokenize"):
                from sacremoses import MosesDetokenizer, MosesTokenizer
            self._forward.append(partial(MosesTokenizer(code).tokenize, return_str=True, escape=False))
            joiner = MosesDetokenizer(code)
            self._back.append(lambda text: joiner.detokenize(text.split(), unescape=False))
        if steps.tokenize == "words" or steps.stop_words or steps.lemmas or steps.stem:
            self._forward.append(_ByWord(steps, code).apply)
        elif steps.lowercase:
            self._forward.append(str.lower)
            self._back.append(partial(restore_case, casing=casing))

    def apply(self, text: str) -> str:
        for step in self._forward:
            text = step(text)
        return text

    def undo(self, text: str) -> str:
        for step in self._back:
            text = step(text)
        return text


def _words(text: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Each word, and whether it starts a sentence."""
    is_first = True
    for match in _WORD_OR_STOP.finditer(text):
        if not (is_stop := match[0] in ".!?"):
            yield match, is_first
        is_first = is_stop


def learn_casing(texts: Iterable[str]) -> dict[str, str]:
    """The spelling that a word mostly has inside a sentence, where that recurs and is not lower case.

    The key "" stands for the start of a sentence, and is there if most sentences start with a capital.
    """
    inside: Counter[str] = Counter()
    capitals = 0
    for text in texts:
        for match, is_first in _words(text):
            if is_first:
                capitals += match[0][0].isupper() - match[0][0].islower()
            else:
                inside[match[0]] += 1
    usual = {word.lower(): word for word, count in reversed(inside.most_common()) if count > 1}
    return {lower: word for lower, word in usual.items() if lower != word} | ({"": ""} if capitals > 0 else {})


def restore_case(text: str, casing: Mapping[str, str]) -> str:
    parts: list[str] = []
    end = 0
    for match, is_first in _words(text):
        word = casing.get(match[0], match[0])
        is_capitalised = is_first and "" in casing and word.islower()
        parts += text[end : match.start()], word.capitalize() if is_capitalised else word
        end = match.end()
    return "".join(parts) + text[end:]
