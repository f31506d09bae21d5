"""Read the scenes of a script in Fountain."""

import io
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from screenplain import types
from screenplain.parsers import fountain

from wordferry.core.errors import InputError
from wordferry.tasks.screenplay.scenes import Element, Scene
from wordferry.text.limits import MAX_DEPTH

_DIVISION = re.compile(r"(ACT|SCENE) [\w-]+[.:]?|[A-Z' ]+ - (DAY|NIGHT)")  # headings that lack INT. or EXT.
_FADE = re.compile(r"FADE (IN|OUT|TO BLACK)[.:]?")
_RESERVED = re.compile("[\ue700-\ue706]")  # The parser marks emphasis with these.
_TITLE_PAGE = re.compile(r"(?i)\s*(title|credit|authors?|source|draft date|date|contact|copyright|notes?):")


def read_scenes(script: str, name: str = "The script") -> list[Scene]:
    """Without its title page, notes, sections and transitions."""
    lines = _RESERVED.sub("", script).replace("\r\n", "\n").split("\n")
    # From each that is left open, the parser searches to the end.
    unclosed = (script.count(start) - script.count(end) for start, end in (("/*", "*/"), ("[[", "]]")))
    if max(*unclosed, *(line.count("*") for line in lines)) > MAX_DEPTH:
        raise InputError(f"{name}: has more than {MAX_DEPTH} open notes, or asterisks in a line. Remove some.")
    # Two spaces alone on a line keep a speech together, unless lines end in spaces anyway.
    kept = "" if any(line.strip() and line.endswith(" ") for line in lines) else "  "
    top, gap, rest = "\n".join(x if x == kept else x.rstrip() for x in lines).strip("\n").partition("\n\n")
    scenes: list[list[Element]] = [[]]
    for paragraph in fountain.parse(
        io.StringIO("\n" * (not _TITLE_PAGE.match(top)) + textwrap.dedent(top) + gap + rest)
    ):
        for element in _elements(paragraph):
            if element.kind == "heading":
                scenes.append([])
            scenes[-1].append(element)
    return [scene for scene in scenes if any(kind != "heading" for kind, _ in scene)]


def _elements(paragraph: Any) -> Iterator[Element]:
    if isinstance(paragraph, types.DualDialog):
        yield from (*_elements(paragraph.left), *_elements(paragraph.right))
    elif isinstance(paragraph, types.Dialog):
        if (name := _text([paragraph.character])) and (said := _text(line for _, line in paragraph.blocks)):
            yield from (Element("character", name), Element("dialogue", said))
    elif (
        isinstance(paragraph, types.Slug | types.Action)
        and (text := _text(paragraph.lines))
        and not _FADE.fullmatch(text)
    ):
        yield Element("heading" if isinstance(paragraph, types.Slug) or _DIVISION.fullmatch(text) else "action", text)


def _text(lines: Any) -> str:
    return " ".join(" ".join(map(str, lines)).split())
