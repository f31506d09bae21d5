"""Cut a text into sentences, and a sentence that is too long into parts. Only white space is left between them."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator

Range = tuple[int, int]
_ENDS = ".!?…।॥؟۔։።"
_WIDE_ENDS = "。！？។။"
_CLOSERS = "\"'’”“»«›)\\]」』）"
_CANDIDATE = re.compile(rf"(?<![{_ENDS}])[{_ENDS}]++(?:\s?[»›]|[{_CLOSERS}])*+\s+|[{_WIDE_ENDS}।]+[”」』）]*\s*")
_VISIBLE = re.compile(r"\S")
_QUOTES = dict.fromkeys(map(ord, "\"'‘’„“”«»‹›()[]「」『』（）"), " ")
# After these a full stop ends no sentence: the start of "z. B.", and a number where it may be an ordinal.
_INITIAL, _ORDINAL = re.compile(r"(?<!\w)\w\.\s\w\."), re.compile(r"(?<![\w.,:])\d{1,3}\.\s")
_WITHOUT_DOTTED_ORDINALS = {"ar", "en", "es", "fr", "hi", "it", "ja", "ko", "mr", "nl", "pt", "ru", "sv", "uk", "zh"}
# Places to cut, best first: after a sentence, after a clause, between words.
_BOUNDARIES = tuple(map(re.compile, (rf"(?s).*[{_ENDS};:]\s", r"(?s).*(?:[,،–—]\s|[，、；。])", r"(?s).*\s")))


def split_sentences(text: str, language: str | None) -> list[Range]:
    """`language` is a base language, whose abbreviations then end no sentence. Without one, those of English count."""
    candidates = [found for found in _CANDIDATE.finditer(text.rstrip()) if found.end() < len(text)]
    if not candidates:
        return stripped(text, 0, len(text))
    import sentencex

    # The library never splits inside quotes, and a model drops sentences there as it does anywhere.
    unquoted = text.translate(_QUOTES)
    ends = [x["end_index"] for x in sentencex.get_sentence_boundaries(language or "en", unquoted)]
    ranges, start = [], 0
    for found in candidates:
        place = bisect_left(ends, found.start() + 1)
        is_end = place < len(ends) and not _VISIBLE.search(unquoted, found.end(), ends[place])
        if is_end and not _goes_on(text, found, language):
            ranges += stripped(text, start, found.end())
            start = found.end()
    return ranges + stripped(text, start, len(text))


def _goes_on(text: str, end: re.Match[str], language: str | None) -> bool:
    stop = end.start()
    if text[end.end() : end.end() + 1].islower() and (end[0].strip() not in ".!?" or text[0].isupper()):
        return end[0].strip() != "." or len(text[max(stop - 5, 0) : stop].split()) > 1  # "Why?" he asked; ca. ten
    is_ordinal = language not in _WITHOUT_DOTTED_ORDINALS and _ORDINAL.search(text, max(stop - 3, 0), stop + 2)
    return bool(is_ordinal or _INITIAL.match(text, max(stop - 1, 0)))


def stripped(text: str, start: int, end: int) -> list[Range]:
    """The range without the white space at its ends, unless nothing is left."""
    body = text[start:end]
    return [(end - len(body.lstrip()), start + len(body.rstrip()))] if body.strip() else []


def split_long(text: str, start: int, end: int, fill: Callable[[str], float]) -> Iterator[Range]:
    """Parts of a stripped range whose `fill` is at most 1, or that are one character."""
    if end - start == 1 or (full := fill(text[start:end])) <= 1:
        yield start, end
        return
    window = max(1, int((end - start) * min(0.9 / full, 0.7)))
    while start < end:
        stop = min(start + window, end)
        if stop < end:
            matches = (boundary.match(text, start + window // 3, stop) for boundary in _BOUNDARIES)
            stop = next((match.end() for match in matches if match), text.rfind(" ", start, stop) + 1 or stop)
        for part in stripped(text, start, stop):
            yield from split_long(text, *part, fill)
        start = stop
