"""Tell Word the language of new text, and its direction."""

from collections.abc import Iterator
from copy import deepcopy

from wordferry.documents.direction import is_right_to_left
from wordferry.text.units import pattern
from wordferry.text.xml import Element, child, local_name, sibling_tag

# The schema fixes the order of properties. These are the last of a run's, and of a paragraph's.
_LAST = {
    "rPr": "rtl cs em lang eastAsianLayout specVanish oMath rPrChange",
    "pPr": "bidi adjustRightInd snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap jc "
    "textDirection textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr sectPr pPrChange",
}
_LATIN = pattern(r"(\p{Latin}(?:[\p{Latin}\p{M}\d -/:-@_]*[\p{Latin}\d])?)")


class Language:
    def __init__(self, tag: str) -> None:
        self._tag, self._is_rtl = tag, is_right_to_left(tag)

    def stretches(self, text: str) -> Iterator[tuple[str, bool]]:
        """The text in runs, and whether each goes from the right. In such a run, Latin words would change places."""
        for index, piece in enumerate(_LATIN.split(text) if self._is_rtl else [text]):
            if piece:
                yield piece, self._is_rtl and not index % 2

    def mark_paragraph(self, paragraph: Element) -> None:
        if self._is_rtl or paragraph.find("{*}pPr/{*}bidi") is not None:
            _set(paragraph, "pPr", "bidi", "val", str(int(self._is_rtl)))

    def mark_run(self, run: Element, is_rtl: bool) -> None:
        """Without a language, Word would underline every word as misspelt."""
        is_east_asian = self._tag.partition("-")[0] in ("ja", "ko", "zh")
        _set(run, "rPr", "lang", "bidi" if is_rtl else "eastAsia" if is_east_asian else "val", self._tag)
        if is_rtl or run.find("{*}rPr/{*}rtl") is not None:
            _set(run, "rPr", "rtl", "val", str(int(is_rtl)))
        for name in ("b", "i", "sz") if is_rtl else ():  # Such a run heeds only their twins for complex scripts.
            if (own := child(run[0], name)) is not None and child(run[0], f"{name}Cs") is None:
                own.addnext(twin := deepcopy(own))
                twin.tag += "Cs"


def _set(owner: Element, group: str, name: str, attribute: str, value: str) -> None:
    if (properties := child(owner, group)) is None:
        owner.insert(0, properties := owner.makeelement(sibling_tag(owner, group)))
    if (element := child(properties, name)) is None:
        later = _LAST[group].partition(name)[2].split()
        # Extensions, which are in other namespaces, come last.
        earlier = [node for node in properties.iterchildren(sibling_tag(owner, "*")) if local_name(node) not in later]
        properties.insert(len(earlier), element := owner.makeelement(sibling_tag(owner, name)))
    element.set(sibling_tag(owner, attribute), value)
