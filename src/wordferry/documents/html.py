"""HTML and XHTML, whole or in fragments: what a page says of its own language and encoding."""

import re
from dataclasses import replace
from pathlib import Path

import langcodes
import webencodings

from wordferry.documents.direction import is_right_to_left
from wordferry.documents.document import Document, Request
from wordferry.documents.html_tags import Tag, write_html
from wordferry.documents.html_tree import Tree
from wordferry.documents.passages import Scope, Spliced, find_passages
from wordferry.documents.source import Source, read_source
from wordferry.text.languages import base_language, same_language

_XML_ENCODING = re.compile(r"""\A(<\?xml\s[^>]*?encoding\s*=\s*["'])([\w.:-]+)""")
_CHARSET = re.compile(r"""(charset\s*=\s*["']?)([\w.:-]+)""", re.IGNORECASE)
_DECLARED = re.compile(rb"""<(?:\?xml\s[^<>]*?encoding|meta\s[^<>]*?charset)\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_HEAD_BYTES = 4096
_XHTML = re.compile(r"\A\s*<\?xml\s|http://www\.w3\.org/1999/xhtml")


def read(path: Path, request: Request) -> Document:
    return _Page(read_source(path, request, declared=_declared_encoding), request).document


def _declared_encoding(data: bytes) -> str | None:
    """Unless the page is valid UTF-8: an editor that converts one leaves its old declaration in it."""
    found = _DECLARED.search(data, 0, _HEAD_BYTES)
    encoding = found and webencodings.lookup(found[1].decode())
    is_other = encoding and not encoding.name.startswith("utf") and data.decode(errors="ignore").encode() != data
    return encoding.name if encoding and is_other else None


def read_text(text: str, request: Request) -> Document:
    """Read HTML that is not in a file. It is rendered as UTF-8."""
    return _Page(Source("HTML", text), request).document


class _Page:
    def __init__(self, source: Source, request: Request) -> None:
        self._encoding = "utf-16" if (source.bom or "").startswith("utf-16") else "utf-8"
        self._from, self._to = request.source, _language_tag(request.target)
        self._direction = "rtl" if self._to and is_right_to_left(self._to) else "ltr"
        source = replace(source, text=_XML_ENCODING.sub(self._true_encoding, source.text))
        is_xml = bool(_XHTML.search(source.text))
        # A page that got by without naming its encoding may not do so any longer.
        self._lacks_charset = not (is_xml or source.bom) and (source.text.isascii() or bool(request.encoding))
        self._head: Tag | None = None
        tree = Tree(source.error, self._visit)
        tree.feed(source.text, is_xml=is_xml)
        parts = find_passages(tree.parts)
        if self._head and self._lacks_charset:
            self._head.parts.append(_Charset())
        self.document = Spliced(source, [Scope(parts, _write)])

    def _visit(self, tag: Tag, translates: bool) -> bool:
        if tag.name == "meta":
            self._correct_charset(tag)
        if tag.name in ("html", "head"):
            self._head = tag
        is_root = tag.name in ("html", "body")
        names = [name for name in ("lang", "xml:lang") if name in tag.attributes]
        language = tag.attributes[names[0]] if names else None
        if is_root:
            self._from = self._from or language
        elif base_language(language) and base_language(self._from) and not same_language(language, self._from):
            return False  # A quotation in another language stays one.
        if translates and self._to and (names or is_root):
            for name in names or ["lang"] * (tag.name == "html"):
                tag.set(name, self._to)
            default = "ltr" if names or tag.name == "html" else "auto"
            if tag.attributes.get("dir", default).lower() not in (self._direction, "auto"):
                tag.set("dir", self._direction)
        return translates

    def _correct_charset(self, tag: Tag) -> None:
        if "charset" in tag.attributes:
            tag.set("charset", self._label(tag.attributes["charset"]))
            self._lacks_charset = False
        elif tag.attributes.get("http-equiv", "").lower() == "content-type":
            content, count = _CHARSET.subn(self._true_encoding, tag.attributes.get("content", ""))
            if count:
                tag.set("content", content)
                self._lacks_charset = False

    def _true_encoding(self, found: re.Match[str]) -> str:
        return found[1] + self._label(found[2])

    def _label(self, declared: str) -> str:
        return declared if declared.lower() == self._encoding else self._encoding


class _Charset(str):
    """The place for a declaration of the encoding, should one be needed."""


def _write(pieces: list[str]) -> str:
    if all(piece.isascii() for piece in pieces):
        return write_html(pieces)
    return write_html(['<meta charset="utf-8">' if isinstance(piece, _Charset) else piece for piece in pieces])


def _language_tag(label: str | None) -> str | None:
    """The label as BCP 47 has it, or None if it names no known language."""
    if not label or not (base := base_language(label)):
        return None
    return langcodes.standardize_tag(label) if langcodes.tag_is_valid(label) else base
