"""What was said and when, and its forms as text."""

import unicodedata
from collections.abc import Iterable, Iterator
from html import escape
from itertools import accumulate, chain, islice
from typing import Any, NamedTuple

from wordferry.core.errors import SettingsError
from wordferry.text.sentences import split_long
from wordferry.text.units import space_between

_LINE = 42  # columns of a subtitle, which has two lines
_BRIEFEST = 0.01  # seconds; a subtitle must end after it starts


class Segment(NamedTuple):
    start: float  # seconds
    end: float
    text: str
    language: str | None = None


class Transcript(NamedTuple):
    text: str
    language: str | None  # of the last segment
    segments: list[Segment]

    @classmethod
    def of(cls, segments: Iterable[Segment]) -> "Transcript":
        found = list(segments)
        return cls(joined(segment.text for segment in found), found[-1].language if found else None, found)

    def as_dict(self) -> dict[str, Any]:
        return self._asdict() | {"segments": [segment._asdict() for segment in self.segments]}

    def subtitles(self, format: str = "srt") -> str:
        """The format is srt or vtt."""
        return "".join(f"{line}\n" for line in subtitle_lines(self.segments, format))


def joined(texts: Iterable[str]) -> str:
    parts: list[str] = []
    for text in filter(None, texts):
        parts += space_between(parts[-1] if parts else "", text), text
    return "".join(parts)


def subtitle_lines(segments: Iterable[Segment], format: str) -> Iterator[str]:
    if format not in ("srt", "vtt"):
        raise SettingsError(f"There is no format {format!r} of subtitles. Choose one of: srt, vtt.")
    is_web, cues, shown = format == "vtt", chain.from_iterable(map(_cues, segments)), 0.0
    first = list(islice(cues, 1))  # so that a recording that cannot be read prints no header
    yield from ["WEBVTT", ""] * is_web
    for number, (start, end, text, _) in enumerate(chain(first, cues), 1):
        yield from [str(number)] * (not is_web)
        start = max(start, shown)
        shown = max(end, start + _BRIEFEST)
        yield " --> ".join(_clock(time).replace(",", "." if is_web else ",") for time in (start, shown))
        yield from (escape(line, quote=False) if is_web else line.replace("-->", "→") for line in _lines(text))
        yield ""


def _cues(segment: Segment) -> Iterator[Segment]:
    """A long one is cut, and its parts share its time by their length."""
    text = " ".join(segment.text.split())
    parts = [text[a:b] for a, b in split_long(text, 0, len(text), lambda x: _width(x) / (2 * _LINE)) if text]
    ends = [
        segment.start + (segment.end - segment.start) * x / sum(map(len, parts)) for x in accumulate(map(len, parts))
    ]
    return map(Segment, [segment.start, *ends], ends, parts)


def _lines(text: str) -> list[str]:
    """One, or the two that are most even."""
    if _width(text) <= _LINE:
        return [text]
    places = (i for i in range(1, len(text)) if text[i] == " " or not space_between(text[i - 1], text[i]))
    ways = ([text[:i].strip(), text[i:].strip()] for i in places if unicodedata.category(text[i])[0] not in "MP")
    return min(ways, key=lambda lines: max(map(_width, lines)), default=[text])


def _width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)


def _clock(seconds: float) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02},{thousandths:03}"
