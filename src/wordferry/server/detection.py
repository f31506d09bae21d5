"""Tell which of the served languages a text is in."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from wordferry.server.limits import Refusal
from wordferry.text.languages import base_language, same_language

_SAMPLE = 1000  # characters
_MOST_TRIED = 20  # texts of a list
_SURE = 0.9
_HARDLY = 0.001  # for all served languages together: a foreign text's chance is often spread over its relatives
_CLEARLY = 10  # times as likely as another language; single words reach that by mistake less than once in 1,000
_UNWANTED = 0.1  # the prior of a language that would not be translated: whoever asks, expects a translation
_WORDS = r"(?:https?://|www\.)[^\s<]*|(?P<word>[^\W\d_][^\s<]{0,1000})"
_IN_TEXT = re.compile(_WORDS)
_IN_HTML = re.compile(rf"(?is)<(script|style)\b.*?(?:</\1>|\Z)|<[^<>]*>|&\w{{1,30}};|{_WORDS}")


class Guess(NamedTuple):
    language: str
    confidence: float  # from 0 to 100


NOTHING = Guess("en", 0.0)


class Detector:
    def __init__(self, targets: Mapping[str, Collection[str]]) -> None:
        self._identifier, self._targets = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True), targets
        labels = {base_language(label): label for label in self._identifier.labels}
        labels |= {"nb": "no"} if "no" in labels.values() and "nb" not in labels else {}
        self._labels = {code: labels.get(base_language(code) or code) for code in targets}

    def guesses(self, texts: Sequence[str]) -> list[Guess]:
        """Up to three, best first."""
        chances, _ = self._chances(_sample(texts, _IN_TEXT))
        ranked = sorted(chances, key=chances.__getitem__, reverse=True)[:3]
        return [x for code in ranked if (x := _guess(code, chances)).confidence] or [NOTHING]

    def source(self, texts: Iterable[str], target: str, is_html: bool = False) -> Guess | None:
        """The language to translate from, or None if there are no words."""
        chances, other = self._chances(_words(texts, is_html))
        if other:
            raise Refusal(
                f"source: the text seems to be in {other.language!r}, which no model here reads. Name its language."
            )
        best = max(chances, key=lambda x: chances[x] * (1 if target in self._targets[x] else _UNWANTED), default=None)
        return None if best is None else _guess(best, chances)

    def telling(self, texts: Sequence[str], is_html: bool) -> Sequence[str]:
        """A list that mixes served languages can look foreign as a whole. One of its texts then stands for it."""
        if len(texts) > 1 and self._chances(_words(texts, is_html))[1]:
            for text in texts[:_MOST_TRIED]:
                if sum(self._chances(_words([text], is_html))[0].values()) > 0.5:
                    return [text]
        return texts

    def source_among(self, text: str, usual: Guess, is_html: bool) -> Guess:
        """A short text tells little, so it has the `usual` language of its list unless it is clearly in another."""
        chances, other = self._chances(_words([text], is_html))
        best = max(chances, key=chances.__getitem__, default=None)
        is_clear = best and chances[best] > _CLEARLY * chances[usual.language]
        return other or (_guess(best, chances) if best and is_clear else usual)

    def is_in(self, texts: Iterable[str], label: str | None) -> bool:
        """Whether they are surely in a served language, which is named as its model does."""
        chances, _ = self._chances(_sample(texts, _IN_TEXT))
        return any(chance > _SURE and same_language(code, label) for code, chance in chances.items())

    def _chances(self, text: str) -> tuple[dict[str, float], Guess | None]:
        """Each served language's probability; and another language, if the text is surely in that one."""
        if not text:
            return {}, None
        ranked = dict(self._identifier.rank(text))
        known, top = set(self._labels.values()), next(iter(ranked))
        # Languages that the identifier lacks share what it does not give to a served one.
        strangers = [code for code, label in self._labels.items() if not label]
        rest = max(0.0, 1 - sum(ranked[label] for label in known if label)) / max(len(strangers), 1)
        chances = {code: ranked[label] if label else rest for code, label in self._labels.items()}
        is_clear = ranked[top] > _SURE or sum(chances.values()) < _HARDLY
        is_foreign = not strangers and top not in known and top != "zxx" and is_clear
        return chances, _guess(top, ranked) if is_foreign else None


def _guess(language: str, chances: Mapping[str, float]) -> Guess:
    return Guess(language, round(100 * chances[language], 1))


def _words(texts: Iterable[str], is_html: bool) -> str:
    return (is_html and _sample(texts, _IN_HTML)) or _sample(texts, _IN_TEXT)


def _sample(texts: Iterable[str], pattern: re.Pattern[str]) -> str:
    """The first words, wherever they are."""
    words, size = [], 0
    for word in filter(None, (found["word"] for text in texts for found in pattern.finditer(text))):
        words.append(word)
        if (size := size + len(word) + 1) > _SAMPLE:
            break
    return " ".join(words)
