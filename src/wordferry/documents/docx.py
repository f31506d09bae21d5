"""Translate the paragraphs of a Word file, and the descriptions of its pictures. Runs belong to `docx_runs`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wordferry.documents.document import Request
from wordferry.documents.docx_runs import Paragraph
from wordferry.documents.docx_writing import Writer
from wordferry.documents.prose import is_prose
from wordferry.text.office import Package
from wordferry.text.segments import Segment, plain_text
from wordferry.text.xml import Element, language_tag, legal_text, parse_xml, sibling_tag, write_xml

_INDEX = "[Content_Types].xml"
_MAIN = re.compile(r"(wordprocessingml\.(document|template)|ms-word\.\w+(\.macroEnabled)?)\.main\+xml$")
_OTHER = re.compile(r"wordprocessingml\.(header|footer|footnotes|endnotes)\+xml$")


@dataclass(frozen=True)
class Docx:
    package: Package
    roots: dict[str, Element]
    paragraphs: list[tuple[str, Paragraph]]
    descriptions: list[tuple[str, Element, str]]  # the part, the picture and its attribute
    language: str | None

    @property
    def segments(self) -> list[Segment]:
        segments = [paragraph.segment for _, paragraph in self.paragraphs]
        return segments + [[picture.get(key)] for _, picture, key in self.descriptions]

    def render(self, translations: Sequence[Segment]) -> bytes:
        writer = Writer(list(self.roots.values()), self.language)
        changed, count = set(), len(self.paragraphs)
        for (name, picture, key), text in zip(self.descriptions, map(plain_text, translations[count:]), strict=True):
            if text != picture.get(key):
                picture.set(key, legal_text(text))
                changed.add(name)
        for (name, paragraph), translation in zip(self.paragraphs, translations[:count], strict=True):
            if translation != paragraph.segment:
                writer.write(paragraph, translation)
                changed.add(name)
        return self.package.with_parts({name: write_xml(self.roots[name]) for name in changed})


def read(path: Path, request: Request) -> Docx:
    package = Package(path, "DOCX document")
    roots = {name: parse_xml(package.read(name), f"{path}/{name}") for name in _text_parts(package, path)}
    # This also finds the paragraphs of tables and text boxes.
    paragraphs = [(name, Paragraph(p)) for name, root in roots.items() for p in root.iter(sibling_tag(root, "p"))]
    with_text = [(name, paragraph) for name, paragraph in paragraphs if paragraph.has_text]
    descriptions = [
        (name, picture, key)
        for name, root in roots.items()
        for picture in root.iter("{*}docPr")
        for key in ("title", "descr")
        if is_prose(picture.get(key, ""))
    ]
    return Docx(package, roots, with_text, descriptions, language_tag(request.target))


def _text_parts(package: Package, path: Path) -> list[str]:
    """The body first. Parts are known by their types, as writers differ in their names."""
    types = {}
    if _INDEX in package.names:
        for entry in parse_xml(package.read(_INDEX), f"{path}/{_INDEX}").iter("{*}Override", "{*}Default"):
            types[entry.get("PartName", entry.get("Extension", "")).lower()] = entry.get("ContentType", "")
    named = {name: types.get(f"/{name.lower()}", "") for name in package.names}
    main = [name for name, type in named.items() if _MAIN.search(type)]
    # The Open XML SDK may state the body's type as that of all .xml parts.
    if not main and _MAIN.search(types.get("xml", "")):
        main = [name for name in named if re.fullmatch(r"word/document\d*\.xml", name)]
    if not main:
        raise package.unreadable("it has no body")
    return main + [name for name, type in named.items() if _OTHER.search(type)]
