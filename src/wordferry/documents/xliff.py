"""Fill in the missing targets of XLIFF 1.2 and 2.x. Their inline elements belong to `xliff_inline`."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

from wordferry.core.errors import InputError, WordferryWarning
from wordferry.corpus import xliff
from wordferry.corpus.reading import are_compatible
from wordferry.corpus.xliff import Unit
from wordferry.documents.document import Held, Request
from wordferry.documents.messages import as_messages
from wordferry.documents.xliff_inline import Content
from wordferry.text.languages import same_language
from wordferry.text.segments import Segment
from wordferry.text.xml import XML_LANG, XML_SPACE, Element, child, language_tag, parse_xml, sibling_tag, write_xml


@dataclass(frozen=True)
class Xliff:
    """The tree, in which each new target is already marked for review, and waits for its content."""

    root: Element
    gaps: list[tuple[Content, Element]]

    @property
    def segments(self) -> Sequence[Segment]:
        return as_messages([content.segment for content, _ in self.gaps])

    def render(self, translations: Sequence[Segment]) -> bytes:
        for (content, target), translation in zip(self.gaps, translations, strict=True):
            content.write(translation, target)
        return write_xml(self.root) + b"\n"


def read(path: Path, request: Request) -> Xliff:
    root = xliff.read_xliff(path, request.encoding)
    gaps = []
    for scope, source_attribute, target_attribute in xliff.scopes(root):
        source = xliff.stated_language(scope, source_attribute)
        if source and language_tag(request.source) and not same_language(source, request.source):
            if request.is_source_assumed:
                raise InputError(
                    f"{path}:{scope.sourceline}: says that its source is {source}, but the model translates from "
                    f"{request.source}. Choose another model; or if the file is wrong, add --source {request.source}."
                )
            message = f"{path}: says that its source is {source}, but is translated as {request.source}."
            warnings.warn(message, WordferryWarning, stacklevel=2)
        units = list(xliff.units(scope))
        is_new_language = _set_language(scope, target_attribute, units, language_tag(request.target), path)
        spans: dict[Element, dict[str, bool]] = {}
        for unit in units:
            found = _open_gaps(unit, spans.setdefault(unit.element.getparent(), {}), is_new_language)
            if found and unit.is_version_2 and not scope.get(target_attribute):
                scope.set(target_attribute, "und")  # Version 2 requires one beside a target.
            gaps += found
        if language := xliff.stated_language(scope, target_attribute):
            for unit in units:
                if unit.target is not None and not are_compatible(unit.target.get(XML_LANG), language):
                    unit.target.set(XML_LANG, language)
    return Xliff(root, gaps)


def translations_in(data: bytes) -> set[Held]:
    """Copies of the source are none. A damaged file that has targets counts as one."""
    try:
        root = parse_xml(data, "XLIFF")
    except InputError:
        return {Held("", "", False)} if b"</target>" in data else set()
    held = set()
    for unit in (unit for scope, *_ in xliff.scopes(root) for unit in xliff.units(scope) if unit.target is not None):
        source, target = (xliff.without_codes(side).strip() for side in (unit.source, unit.target))
        if target not in ("", source):
            held.add(Held(source, target, unit.is_suggestion or not unit.has_translation))
    return held


def _set_language(scope: Element, attribute: str, units: list[Unit], wanted: str | None, path: Path) -> bool:
    """State the target language, and tell whether it replaces another."""
    stated = xliff.stated_language(scope, attribute)
    is_new = not are_compatible(stated, wanted)
    # A template's targets are copies of its sources.
    if is_new and any(
        unit.has_translation and xliff.without_codes(unit.target) != xliff.without_codes(unit.source) for unit in units
    ):
        raise InputError(
            f"{path}:{scope.sourceline}: holds translations into {stated}, but {wanted} is wanted. "
            f"Check --target and the model, or export a file for {wanted}."
        )
    if wanted and (is_new or not stated):
        scope.set(attribute, wanted)
    return is_new


def _open_gaps(unit: Unit, spans: dict[str, bool], is_new_language: bool) -> list[tuple[Content, Element]]:
    """Pair what needs translating in a unit with the element that is to hold its translation."""
    sources = xliff.sentences(unit.source) or {"": unit.source}
    contents = {key: Content(source, unit.is_translatable, spans) for key, source in sources.items()}
    contents = {key: content for key, content in contents.items() if content.needs_target}
    if not contents or (unit.state in ("final", "signed-off") and not is_new_language):
        return []
    if unit.has_translation and not is_new_language:
        target: Element = unit.target
        places = {key: place for key, place in xliff.sentences(target).items() if not xliff.has_content(place)}
    else:
        target = _copy_source(unit.element, unit.source)
        places = xliff.sentences(target) or {"": target}
    gaps = [(content, places[key]) for key, content in contents.items() if key in places]
    if gaps and unit.is_version_2:
        unit.element.attrib.update({"state": "translated", "subState": xliff.UNREVIEWED})
        for side in (True, False):
            _copy_ignorables(unit.element, preceding=side)
    elif gaps:
        target.attrib.update({"state": "needs-review-translation", "state-qualifier": "mt-suggestion"})
        if unit.element.get("approved") == "yes":
            unit.element.set("approved", "no")
    return gaps


def _copy_ignorables(segment: Element, *, preceding: bool) -> None:
    """The spaces and codes between sentences belong in the target too."""
    for sibling in segment.itersiblings(sibling_tag(segment, "*"), preceding=preceding):
        source = child(sibling, "source")
        if sibling.tag == segment.tag or source is None:
            break
        if child(sibling, "target") is None:
            _copy_source(sibling, source)


def _copy_source(parent: Element, source: Element) -> Element:
    """Give the target the source's content. A new one is laid out as the source is."""
    if (target := child(parent, "target")) is None:
        target = parent.makeelement(sibling_tag(parent, "target"))
        source.addnext(target)
        target.tail, source.tail = source.tail, parent.text
    if space := source.get(XML_SPACE):
        target.set(XML_SPACE, space)
    target.text, target[:] = source.text, [deepcopy(node) for node in source]
    return target
