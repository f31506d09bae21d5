"""Parse XML safely, and write it back.

Nothing outside the file is ever read: no DTD and no external entity. Entities that the file defines are expanded.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from lxml import etree

from wordferry.core.errors import InputError
from wordferry.text.compression import read_blocks
from wordferry.text.languages import base_language, language_label
from wordferry.text.limits import MAX_BYTES, MAX_DEPTH
from wordferry.text.lines import BOMS, decode

Element = Any  # lxml has no types of its own.

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"

_OPTIONS = {
    "resolve_entities": "internal",
    "load_dtd": False,  # collect_ids=False would undo this.
    "no_network": True,
    "strip_cdata": False,
    # Embedded files make texts of over 10 MB. In older versions, allowing them also lifts the bound on entities.
    "huge_tree": etree.LIBXML_VERSION >= (2, 11),
}
_FALSE_UTF16 = re.compile(rb"<\?xml[^>]*utf-16", re.IGNORECASE)  # .NET says so of any string, however it is saved.
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TOO_DEEP = f"elements are nested more than {MAX_DEPTH} deep. Flatten them."
_find_too_deep = etree.XPath("/".join("*" * MAX_DEPTH))


def read_xml(path: str | Path, encoding: str | None = None) -> Element:
    """The root of a file, compressed or not. A byte-order mark outranks `encoding`, which outranks the declaration."""
    return next(_parse(_bounded(read_blocks(path), str(path)), str(path), encoding))


def parse_xml(data: bytes, name: str) -> Element:
    """The root of some bytes, which errors call `name`."""
    return next(_parse([data], name))


def stream_xml(path: str | Path, names: Sequence[str], encoding: str | None = None) -> Iterator[Element]:
    """Yield the elements of these names, in any namespace, and last the root. Each is gone once the next is read."""
    return _parse(read_blocks(path), str(path), encoding, names)


def write_xml(root: Element) -> bytes:
    """The whole document in UTF-8, with its DOCTYPE and comments."""
    tree = root.getroottree()
    return etree.tostring(tree, encoding="UTF-8", xml_declaration=True, standalone=tree.docinfo.standalone or None)


def local_name(node: Element) -> str:
    """The tag without its namespace. Comments and processing instructions have none."""
    return node.tag.rpartition("}")[2] if isinstance(node.tag, str) else ""


def child(element: Element, name: str) -> Element | None:
    """The first child of this name in the element's own namespace."""
    return next(element.iterchildren(sibling_tag(element, name)), None)


def sibling_tag(element: Element, name: str) -> str:
    """The tag for a name in the element's namespace."""
    return element.tag[: element.tag.find("}") + 1] + name


def legal_text(text: str) -> str:
    """Text without the characters that XML cannot hold. Those that part words become spaces."""
    return _FORBIDDEN.sub(lambda found: " " * found[0].isspace(), text)


def language_tag(label: str | None) -> str | None:
    """A label as XML formats want it (`pt_br` gives `pt-BR`, `German` gives `de`), or None if it names no language."""
    code, *subtags = (label or "").strip().lower().replace("_", "-").split("-")
    if not re.fullmatch("[a-z]{2,3}(-[a-z0-9]{1,8})*", "-".join([code, *subtags])):
        return language_label(label or "") or base_language(label)
    cased = [{2: subtag.upper(), 4: subtag.title()}.get(len(subtag), subtag) for subtag in subtags]
    return None if code == "und" else "-".join([code, *cased])


def _bounded(blocks: Iterable[bytes], name: str) -> list[bytes]:
    """All the blocks, so that a bomb is refused before it becomes a tree many times its size."""
    kept, size = [], 0
    for block in blocks:
        if (size := size + len(block)) > MAX_BYTES:
            raise InputError(f"{name}: holds more than {MAX_BYTES // 10**6} MB. Split it into smaller files.")
        kept.append(block)
    return kept


def _parse(
    blocks: Iterable[bytes], name: str, encoding: str | None = None, names: Sequence[str] = ()
) -> Iterator[Element]:
    blocks = iter(blocks)
    head = next(blocks, b"")
    if not head.startswith(BOMS) and (encoding or _FALSE_UTF16.match(head)):
        head, encoding = decode(b"".join([head, *blocks]), name, encoding)[0].encode(), "utf-8"
    else:
        encoding = None
    tags = [f"{{*}}{wanted}" for wanted in names]
    parser = etree.XMLPullParser(["end"] if tags else [], tag=tags or None, encoding=encoding, **_OPTIONS)
    try:
        for block in chain([head], blocks):
            parser.feed(block)
            _check_log(parser, name)
            for _, element in parser.read_events():
                yield _shallow(element, name)
                element.clear()
                if (before := element.getprevious()) is not None and before.tag == element.tag:
                    element.getparent().remove(before)
        root = parser.close()
    except etree.XMLSyntaxError as error:
        _check_log(parser, name)
        raise _error(name, error.lineno, error.msg) from None
    _check_log(parser, name)
    yield from (_shallow(element, name) for _, element in parser.read_events())
    yield _shallow(root, name)


def _shallow(element: Element, name: str) -> Element:
    if found := _find_too_deep(element):
        raise InputError(f"{name}:{found[0].sourceline}: {_TOO_DEEP}")
    return element


def _check_log(parser: Any, name: str) -> None:
    """Beside a DTD that is not read, an unknown entity is a mere warning, and its text would be lost."""
    for entry in parser.feed_error_log:
        if entry.level_name == "FATAL" or "ENTITY" in entry.type_name:
            raise _error(name, entry.line, entry.message) from None


def _error(name: str, line: int | None, cause: str) -> InputError:
    cause = " ".join(cause.split())
    if "depth in document" in cause:
        message = _TOO_DEEP
    elif re.search("amplification|entity (reference loop|nesting)", cause):
        message = "its entities expand to over 1 MB and 5 times the file's size, or without end. Write their text out."
    elif entity := re.match("Entity '(.*)' not defined", cause):
        message = (
            f"the entity &{entity[1]}; is not defined in the file, and nothing outside it is read. "
            "Replace it with its text."
        )
    elif re.search("encoding|UTF-8", cause):
        message = f"the text is not in the encoding that the file states ({cause}). Name it with --encoding."
    else:
        message = f"is not well-formed XML ({cause}). Correct it, or export the file again."
    return InputError(f"{name}:{line or 1}: {message}")
