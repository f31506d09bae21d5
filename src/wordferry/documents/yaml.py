"""YAML message files, as Rails and Symfony have them.

Only the parser's events are read, so no object is built and no alias is followed. `yaml_scalars` writes the values.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from wordferry.documents.document import MAX_DEPTH, Request
from wordferry.documents.messages import as_messages
from wordferry.documents.prose import is_prose
from wordferry.documents.source import Source, read_source
from wordferry.documents.splicing import splice
from wordferry.documents.yaml_scalars import LOADER, Scalar, reads_as_text
from wordferry.text.languages import same_language
from wordferry.text.segments import Segment, plain_text

_PROPERTIES = re.compile(r"(?:[&!]\S*+\s++(?:#.*+\s++)*+)*+")  # an anchor and a tag
_TOO_DEEP = f"is nested more than {MAX_DEPTH} deep. Flatten it."
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")
_PLAIN_TAGS = (None, "!", *(f"tag:yaml.org,2002:{kind}" for kind in ("map", "seq", "omap")))


def read(path: Path, request: Request) -> "Messages":
    return Messages(read_source(path, request), request)


class Messages:
    def __init__(self, source: Source, request: Request) -> None:
        self._source = source
        self._values, roots = _find_scalars(source)
        self._renamed = [
            (key, request.target) for key in roots if request.target and same_language(key.text, request.source)
        ]
        self.segments = as_messages([[value.text] for value in self._values])

    def render(self, translations: Sequence[Segment]) -> bytes:
        changes = [*self._renamed, *zip(self._values, map(plain_text, translations), strict=True)]
        edits = [(old.start, old.start + len(old.raw), old.rewrite(new)) for old, new in changes if new != old.text]
        return self._source.encode(splice(self._source.text, edits))


@dataclass
class _Collection:
    is_mapping: bool
    is_flow: bool = False
    is_fixed: bool = False  # It is part of a key, or of some program's own type.
    nodes: int = 0


def _find_scalars(source: Source) -> tuple[list[Scalar], list[Scalar]]:
    """Return the values to translate, and each key that is alone at the root with a mapping under it."""
    # A mark's index counts bytes in some releases of libyaml. Its column always counts characters.
    lines = [0, *(end.end() for end in re.finditer("[\n\x85\u2028\u2029]", source.text)), len(source.text)]

    def scalar(event: Any, is_flow: bool) -> Scalar:
        start, end = (lines[mark.line] + mark.column for mark in (event.start_mark, event.end_mark))
        if properties := _PROPERTIES.match(source.text, start, end):
            start = properties.end()
        return Scalar(event.value, source.text[start:end], start, event.style or "", is_flow)

    values, roots, key_anchors = [], [], set()
    top: list[Any] = []  # the nodes right under the root
    stack = [_Collection(is_mapping=False)]
    for event in _events(source):
        parent = stack[-1]
        if isinstance(event, yaml.CollectionEndEvent):
            stack.pop()
            if len(stack) == 1:
                if parent.is_mapping and list(map(type, top)) == [yaml.ScalarEvent, yaml.MappingStartEvent]:
                    roots.append(scalar(top[0], parent.is_flow))
                top = []
        if not isinstance(event, yaml.NodeEvent):
            continue
        is_fixed = parent.is_fixed or (parent.is_mapping and parent.nodes % 2 == 0)
        parent.nodes += 1
        if len(stack) == 2 and len(top) < 3:
            top.append(event)
        if isinstance(event, yaml.CollectionStartEvent):
            if len(stack) > MAX_DEPTH:
                raise source.error(lines[event.start_mark.line], _TOO_DEEP)
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            stack.append(_Collection(is_mapping, bool(event.flow_style), is_fixed or event.tag not in _PLAIN_TAGS))
        elif isinstance(event, yaml.AliasEvent):
            if is_fixed:
                key_anchors.add(event.anchor)
        elif not is_fixed and _is_message(event):
            values.append((event.anchor, scalar(event, parent.is_flow)))
    return [value for anchor, value in values if anchor not in key_anchors], roots


def _is_message(event: Any) -> bool:
    is_text = event.tag in _TEXT_TAGS if event.tag else bool(event.style) or reads_as_text(event.value)
    return is_text and is_prose(event.value)


def _events(source: Source) -> Iterator[Any]:
    if control := yaml.reader.Reader.NON_PRINTABLE.search(source.text):
        raise source.error(control.start(), f"has the control character U+{ord(control[0]):04X}. Remove it.")
    try:
        yield from yaml.parse(source.text, LOADER)
    except yaml.MarkedYAMLError as error:
        # An open quote shows only at the end of the file, far from the mistake.
        mark = error.context_mark if "end of stream" in error.problem else error.problem_mark
        index = len("\n".join(source.text.split("\n")[: mark.line + 1]))
        if "nesting depth" in error.problem:  # libyaml looks ahead, and may reach a limit of its own first.
            raise source.error(index, _TOO_DEEP) from None
        raise source.error(index, f"is not valid YAML ({error.problem}). Correct it.") from None
