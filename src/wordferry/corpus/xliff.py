"""Find the sources and targets of XLIFF 1.x and 2.x. Writing new targets belongs to `documents.xliff`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wordferry.core.errors import InputError
from wordferry.text.segments import ATOM
from wordferry.text.xml import XML_SPACE, Element, child, language_tag, local_name, read_xml, sibling_tag

# XLIFF 2 has no state for "needs review", but lets a tool name a substate.
UNREVIEWED = "wordferry:needs-review"

_UNTRANSLATED = ("new", "needs-translation", "initial")
_WRAPPERS = ("g", "mrk", "pc", "hi")
_PLACEHOLDERS = ("ph", "x", "ut")
_SOFT_WRAP = re.compile(r"(?<![ \t])[ \t]*+\n[ \t\n]*[ \t]")


@dataclass(frozen=True)
class Unit:
    """A `trans-unit` of version 1, or a `segment` of version 2."""

    element: Element
    source: Element
    target: Element | None

    @property
    def is_version_2(self) -> bool:
        return local_name(self.element) != "trans-unit"

    @property
    def state(self) -> str:
        holder = self.element if self.is_version_2 else self.target
        return "" if holder is None else holder.get("state", "")

    @property
    def is_translatable(self) -> bool:
        return inherited(self.element, "translate") != "no" and self.element.get("restype") != "x-gettext-domain-header"

    @property
    def has_translation(self) -> bool:
        return self.target is not None and self.state not in _UNTRANSLATED and has_content(self.target)

    @property
    def is_suggestion(self) -> bool:
        """Whether a machine made the target and nobody has reviewed it."""
        if self.is_version_2:
            return self.state == "translated" and self.element.get("subState") == UNREVIEWED
        origin = None if self.target is None else self.target.get("state-qualifier")
        return self.state.startswith("needs-") and origin in ("mt-suggestion", "leveraged-mt", "fuzzy-match")


def read_xliff(path: str | Path, encoding: str | None) -> Element:
    root = read_xml(path, encoding)
    if local_name(root) != "xliff":
        raise InputError(f"{path}: is not XLIFF, as it starts with <{local_name(root)}>. Correct the file's ending.")
    return root


def scopes(root: Element) -> Iterator[tuple[Element, str, str]]:
    """Each element that states languages, and its attributes for the source and the target."""
    if root.get("version", "").startswith("2"):
        yield root, "srcLang", "trgLang"
    else:
        yield from ((file, "source-language", "target-language") for file in _within(root, "file"))


def stated_language(scope: Element, attribute: str) -> str | None:
    return language_tag(scope.get(attribute))


def units(scope: Element) -> Iterator[Unit]:
    for element in _within(scope, "trans-unit", "segment"):
        if (source := child(element, "source")) is not None:
            segmented = child(element, "seg-source")
            yield Unit(element, source if segmented is None else segmented, child(element, "target"))


def sentences(content: Element) -> dict[str, Element]:
    """The segments that version 1 marks in a source or a target, by their ids."""
    marks = [mark for mark in _within(content, "mrk") if mark.get("mtype") == "seg"]
    return {mark.get("mid", f"#{index}"): mark for index, mark in enumerate(marks)}


def has_content(element: Element) -> bool:
    """Whether there is any text or code. Empty wrappers are what tools leave for the translator to fill."""
    return bool("".join(element.itertext()).strip()) or any(
        local_name(node) not in (*_WRAPPERS, "") for node in element.iterdescendants()
    )


def inherited(element: Element, attribute: str) -> str | None:
    return next((node.get(attribute) for node in (element, *element.iterancestors()) if node.get(attribute)), None)


def unwrapped(text: str, element: Element) -> str:
    """Join lines that were indented with the XML around them. A bare line break is usually meant."""
    return text if "\n" not in text or inherited(element, XML_SPACE) == "preserve" else _SOFT_WRAP.sub(" ", text)


def is_line_break(code: Element) -> bool:
    return bool({code.get("ctype"), code.get("type"), code.get("subType")} & {"lb", "pb", "xlf:lb", "xlf:pb"})


def without_codes(element: Element, placeholders: bool = False) -> str:
    """The text of a source or a target. TMX has the same inline elements.

    With `placeholders`, each is there as its native text, which may be unknown and so empty, between two `ATOM`s.
    """
    if not len(element):
        return element.text or ""
    parts = [element.text or ""]
    for node in element:
        if (name := local_name(node)) in _WRAPPERS:
            parts.append(without_codes(node, placeholders))
        elif is_line_break(node):
            parts.append(" ")
        elif placeholders and name in _PLACEHOLDERS:
            parts += ATOM, _native(node), ATOM
        parts.append(node.tail or "")
    return re.sub("  +", " ", "".join(parts))


def _native(code: Element) -> str:
    if (key := code.get("dataRef")) and (unit := next(code.iterancestors("{*}unit"), None)) is not None:
        code = next((data for data in _within(unit, "data") if data.get("id") == key), code)
    return "".join(code.itertext()) or code.get("equiv-text") or code.get("equiv") or ""


def _within(element: Element, *names: str) -> Iterator[Element]:
    return element.iterdescendants(*(sibling_tag(element, name) for name in names))
