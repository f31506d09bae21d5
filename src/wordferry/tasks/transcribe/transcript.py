"""What was said and when, and its forms as text."""

import math
import textwrap
from collections.abc import Iterable, Iterator
from html import escape
from itertools import accumulate
from typing import NamedTuple

from wordferry.text.sentences import split_long
from wordferry.text.units import space_between

_LINE = 42  # characters of a subtitle, which has two lines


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

    def subtitles(self, format: str = "srt") -> str:
        """ "srt" or "vtt"."""
        return "".join(f"{line}\n" for line in subtitle_lines(self.segments, format))


def joined(texts: Iterable[str]) -> str:
    parts: list[str] = []
    for text in filter(None, texts):
        parts += space_between(parts[-1] if parts else "", text), text
    return "".join(parts)


def subtitle_lines(segments: Iterable[Segment], format: str) -> Iterator[str]:
    is_web = format == "vtt"
    yield from ["WEBVTT", ""] * is_web
    for number, (start, end, text, _) in enumerate((cue for segment in segments for cue in _cues(segment)), 1):
        yield from [str(number)] * (not is_web)
        yield " --> ".join(_clock(time).replace(",", "." if is_web else ",") for time in (start, end))
        width = len(text) if len(text) <= _LINE else math.ceil(len(text) * 0.6)
        lines = textwrap.wrap(text, width, break_long_words=" " not in text, break_on_hyphens=False)
        yield from (escape(line, quote=False) if is_web else line.replace("-->", "→") for line in lines)
        yield ""


def _cues(segment: Segment) -> Iterator[Segment]:
    """A long one is cut, and its parts share its time by their length."""
    parts = [
        segment.text[a:b] for a, b in split_long(segment.text, 0, len(segment.text), lambda x: len(x) / (2 * _LINE))
    ]
    ends = [
        segment.start + (segment.end - segment.start) * x / sum(map(len, parts)) for x in accumulate(map(len, parts))
    ]
    return map(Segment, [segment.start, *ends], ends, parts)


def _clock(seconds: float) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02},{thousandths:03}"
