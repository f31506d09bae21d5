"""Put a translation in the place of a Word paragraph's runs."""

import re
from copy import deepcopy
from itertools import count

from lxml.etree import SubElement

from wordferry.documents.docx_language import Language
from wordferry.documents.docx_runs import CHARACTERS, PROPERTIES, Format, Item, Paragraph
from wordferry.text.segments import Segment
from wordferry.text.xml import XML_SPACE, Element, legal_text, local_name, sibling_tag

_ELEMENTS = {character: name for name, character in CHARACTERS.items()}
_SPECIAL = re.compile(f"([{''.join(_ELEMENTS)}])")


class Writer:
    """Writes the paragraphs of one document, whose tracked changes must each have an id of their own."""

    def __init__(self, roots: list[Element], language: str | None) -> None:
        self._language = Language(language) if language else None
        ids = (node.get(sibling_tag(root, "id"), "") for root in roots for node in root.iter("{*}*"))
        taken = set(ids)
        self._ids = (text for text in map(str, count(1)) if text not in taken)
        self._insertion: tuple[Element, Element] = (None, None)  # The last one written, and its original.

    def write(self, paragraph: Paragraph, translation: Segment) -> None:
        stack = [(_emptied(paragraph.element), paragraph.format)]
        if self._language:
            self._language.mark_paragraph(paragraph.element)
        for part in translation:
            parent, format = stack[-1]
            if isinstance(part, str):
                self._add_text(parent, part, format)
                continue
            span = paragraph.spans[part.number]
            if part.kind == "close":
                stack.pop()
            elif part.kind == "open":
                stack.append((parent if span.container is None else _emptied(span.container), span.format))
            for item in span.after if part.kind == "close" else span.before:
                self._add_item(parent, item)

    def _add_item(self, parent: Element, item: Item) -> None:
        # It is moved and not copied, as a text box in it has paragraphs that are yet to be written.
        place = self._add_run(parent, item.format) if item.in_run else self._tracked(parent, item.format)
        place.append(item.element)

    def _add_text(self, parent: Element, text: str, format: Format) -> None:
        for stretch, is_rtl in self._language.stretches(text) if self._language else [(text, False)]:
            run = self._add_run(parent, format)
            if self._language:
                self._language.mark_run(run, is_rtl)
            for piece in filter(None, _SPECIAL.split(legal_text(stretch))):
                element = SubElement(run, sibling_tag(run, _ELEMENTS.get(piece, "t")))
                if piece not in _ELEMENTS:
                    element.text = piece
                    element.set(XML_SPACE, "preserve")

    def _add_run(self, parent: Element, format: Format) -> Element:
        run = SubElement(self._tracked(parent, format), sibling_tag(parent, "r"))
        if format.properties is not None:
            run.append(properties := deepcopy(format.properties))
            for change in properties.iter(sibling_tag(run, "rPrChange")):
                change.set(sibling_tag(run, "id"), next(self._ids))
        return run

    def _tracked(self, parent: Element, format: Format) -> Element:
        """Where content goes: in the parent, or in an insertion at its end."""
        if format.insertion is None:
            return parent
        last, original = self._insertion
        if original is not format.insertion or last.getparent() is not parent or last.getnext() is not None:
            last = SubElement(parent, format.insertion.tag, format.insertion.attrib)
            last.set(sibling_tag(parent, "id"), next(self._ids))
            self._insertion = last, format.insertion
        return last


def _emptied(element: Element) -> Element:
    element[:] = [node for node in element if local_name(node) in PROPERTIES]
    return element
