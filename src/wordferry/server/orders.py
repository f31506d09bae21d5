"""Translate along a route, as the command line would with each of its models in turn."""

import gc
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from wordferry.documents import Request, html
from wordferry.server.catalogue import Route
from wordferry.tasks.align.ranges import Link, linked_ranges
from wordferry.tasks.translate.files import translate_marked
from wordferry.tasks.translate.review import Tally
from wordferry.tasks.translate.translation import Translation, by_rank, joined
from wordferry.tasks.translate.translator import Translator
from wordferry.text.glossary import Glossary
from wordferry.text.segments import Segment

Reply = dict[str, Any]
_LINE_END = re.compile(r"(\r?\n)")
_HUGE = 100_000  # characters
_THRESHOLDS = gc.get_threshold()


@dataclass(frozen=True)
class Order:
    """All that a request asks for besides its texts. Called on texts, it gives the fields of a reply for each."""

    route: Route
    beam: int | None = None
    terms: tuple[tuple[str, str | None], ...] = ()
    is_html: bool = False
    alternatives: int = 0
    confidence: bool = False
    alignment: bool = False

    def __call__(self, texts: Sequence[str]) -> list[Reply]:
        with _without_full_collections() if sum(map(len, texts)) > _HUGE else nullcontext():
            return list(map(self._html, texts)) if self.is_html else self._plain(texts)

    def _plain(self, texts: Sequence[str]) -> list[Reply]:
        pieces = [_LINE_END.split(text) for text in texts]
        stages = self.stages([line for some in pieces for line in some[::2]])
        found, replies = iter(stages[-1]), []
        links = iter(self._links(stages) if self.alignment else ())
        for some in pieces:
            lines = list(islice(found, len(some) // 2 + 1))
            replies.append(self._reply(lines[0] if len(some) == 1 else _together(lines, some[1::2])))
            if self.alignment:
                replies[-1]["alignment"] = list(_shifted(links, some, lines))
        return replies

    def stages(self, lines: Sequence[str]) -> list[list[list[Translation]]]:
        """The lines as they are, and then their translations after each leg."""
        stages = [[[Translation(line, certainty=[1.0] * len(line) if self.confidence else ())] for line in lines]]
        for place, (leg, options) in enumerate(zip(self.route, self._options(), strict=False), 1):
            texts, n = [best.text for best, *_ in stages[-1]], int(self.confidence)
            most = self.alternatives + 1 if self.alternatives and place == len(self.route) else n
            found = leg.model.results(texts, most, **options)
            if most > (self.beam or leg.model.config.generation.beam):  # a wider beam must not change the best
                found = [best + rest for best, rest in zip(leg.model.results(texts, n, **options), found, strict=True)]
            if place > 1:
                found = [[_after(x, first) for x in some] for some, (first,) in zip(found, stages[-1], strict=True)]
            stages.append(found)
        return stages

    def segments(self, segments: Sequence[Segment]) -> Sequence[Segment]:
        for leg, options in zip(self.route, self._options(), strict=False):
            segments = _segments(leg.model, segments, options)
        return segments

    def request(self, encoding: str | None = None, columns: str | None = None) -> Request:
        ends = (self.route[0].source, self.route[-1].target) if self.route else (None, None)
        return Request(*ends, encoding, columns)

    def _options(self) -> Iterator[dict[str, Any]]:
        """For each leg. The first puts the terms in, and the second leaves them alone."""
        terms = self.terms
        for leg in self.route:
            glossary = Glossary(terms) if terms else None
            yield {"source": leg.source, "target": leg.target, "beam": self.beam, "glossary": glossary}
            terms = tuple(((target or "").strip() or source, None) for source, target in terms)

    def _html(self, text: str) -> Reply:
        document = html.read_text(text, self.request())
        reply: Reply = {"translatedText": document.render(self.segments(document.segments)).decode()}
        return reply | {"alternatives": []} if self.alternatives else reply

    def _reply(self, found: list[Translation]) -> Reply:
        best = found[0]
        reply: Reply = {"translatedText": best.text}
        if self.alternatives:
            others = [x for x in dict.fromkeys(x.text for x in found) if x and x != best.text]
            reply["alternatives"] = others[: self.alternatives]
        if self.confidence:
            words, end = [], 0
            for word, confidence in best.words:
                end = best.text.index(word, end) + len(word)
                words.append({"start": end - len(word), "end": end, "confidence": round(confidence, 4)})
            reply |= {"confidence": round(best.confidence, 4), "flags": best.flags, "words": words}
        return reply

    def _links(self, stages: list[list[list[Translation]]]) -> list[list[Link]]:
        """For each line. Through a pivot, two words are linked if a word of the pivot is linked to both."""
        links: list[list[Link]] = [[] for _ in stages[0]]
        for place, leg in enumerate(self.route):
            pairs = [(a[0].text, b[0].text) for a, b in zip(stages[place], stages[place + 1], strict=True)]
            found = linked_ranges(pairs, leg.model.context(0, source=leg.source, target=leg.target))
            links = list(map(_composed, links, found)) if place else found
        return links


@contextmanager
def _without_full_collections() -> Iterator[None]:
    """Each would walk through millions of live objects with the GIL, while all other requests wait."""
    gc.set_threshold(*_THRESHOLDS[:2], 2**30)
    try:
        yield
    finally:
        gc.set_threshold(*_THRESHOLDS)
        gc.collect()  # or one such order after another would put it off for ever


def _segments(model: Translator, segments: Sequence[Segment], options: dict[str, Any]) -> Sequence[Segment]:
    tally = Tally("segment")
    segments = translate_marked(model, segments, 0, options, lambda texts, all: tally.add(texts, [x[0] for x in all]))
    tally.warn()
    return segments


def _after(second: Translation, first: Translation) -> Translation:
    """A translation through a pivot is no surer than the way there."""
    factor = first._replace(flags=()).confidence
    flags = tuple(dict.fromkeys(first.flags + second.flags))
    return second._replace(flags=flags, certainty=[factor * x for x in second.certainty])


def _together(lines: list[list[Translation]], ends: list[str]) -> list[Translation]:
    parts = chain.from_iterable(zip(lines, ([Translation(end)] for end in [*ends, ""]), strict=True))
    return list(map(joined, by_rank(list(parts))))


def _composed(firsts: list[Link], seconds: list[Link]) -> list[Link]:
    onward: dict[object, list[Any]] = {}
    for middle, target in seconds:
        onward.setdefault(middle, []).append(target)
    return sorted({(source, target) for source, middle in firsts for target in onward.get(middle, ())})


def _shifted(links: Iterator[list[Link]], pieces: list[str], lines: list[list[Translation]]) -> Iterator[Reply]:
    """The next lines' links, with places in their whole text."""
    before = after = 0
    for source, end, (best, *_) in zip(pieces[::2], [*pieces[1::2], ""], lines, strict=True):
        for (a, b), (c, d) in next(links):
            yield {"source": (before + a, before + b), "target": (after + c, after + d)}
        before, after = before + len(source + end), after + len(best.text + end)
