"""YAML message files, as Rails and Symfony have them.

Only the parser's events are read, so no object is built and no alias is followed. `yaml_scalars` writes the values.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from wordferry.documents.document import MAX_DEPTH, Request
from wordferry.documents.messages import as_messages
from wordferry.documents.plural_keys import Entry
from wordferry.documents.prose import is_prose
from wordferry.documents.source import Source, read_source
from wordferry.documents.splicing import splice
from wordferry.documents.yaml_scalars import LOADER, Scalar, double_quoted, reads_as_text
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
        self._source, self._target = source, request.target
        self._values, roots = _find_scalars(source)
        self._renamed = [
            (key, request.target) for key in roots if request.target and same_language(key.text, request.source)
        ]
        self.segments = as_messages([[value.entry.source(self._target)] for value in self._values])

    def render(self, translations: Sequence[Segment]) -> bytes:
        changes, edits = list(self._renamed), []
        for (old, entry, key), new in zip(self._values, map(plain_text, translations), strict=True):
            changes.append((old, new))
            if key:
                for name in entry.missing_keys(self._target):
                    added = f"{name if name.isidentifier() else double_quoted(name)}: {double_quoted(new)}"
                    edits.append((key.start, key.start, added + (", " if old.is_flow else "\n" + " " * key.column)))
        edits += [(old.start, old.start + len(old.raw), old.rewrite(new)) for old, new in changes if new != old.text]
        return self._source.encode(splice(self._source.text, edits))


class _Key(NamedTuple):
    """A key of the form `name:`, before which another entry can go."""

    name: str
    start: int
    column: int


class _Value(NamedTuple):
    scalar: Scalar
    entry: Entry
    key: _Key | None


@dataclass
class _Collection:
    is_mapping: bool
    is_flow: bool = False
    is_fixed: bool = False  # It is part of a key, or of some program's own type.
    nodes: int = 0
    siblings: dict[str, str] = field(default_factory=dict)
    key: _Key | None = None  # of the value that comes next


def _find_scalars(source: Source) -> tuple[list[_Value], list[Scalar]]:
    """Return the values to translate, and each key that is alone at the root with a mapping under it."""
    # A mark's index counts bytes in some releases of libyaml. Its column always counts characters.
    lines = [0, *(end.end() for end in re.finditer("[\n\x85\u2028\u2029]", source.text)), len(source.text)]

    def scalar(event: Any, is_flow: bool) -> Scalar:
        start, end = (lines[mark.line] + mark.column for mark in (event.start_mark, event.end_mark))
        if properties := _PROPERTIES.match(source.text, start, end):
            start = properties.end()
        return Scalar(event.value, source.text[start:end], start, event.style or "", is_flow)

    def key(event: Any, parent: _Collection) -> _Key | None:
        if not isinstance(event, yaml.ScalarEvent):
            return None
        parent.siblings[event.value] = ""
        start, end = (lines[mark.line] + mark.column for mark in (event.start_mark, event.end_mark))
        is_simple = source.text.startswith(":", end)
        return _Key(event.value, start, event.start_mark.column) if is_simple else None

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
        is_key = parent.is_mapping and parent.nodes % 2 == 0
        is_fixed = parent.is_fixed or is_key
        if is_key:
            parent.key = key(event, parent)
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
            entry = Entry(parent.key.name if parent.key else "", event.value, parent.siblings)
            parent.siblings[entry.key] = entry.text
            values.append((event.anchor, _Value(scalar(event, parent.is_flow), entry, parent.key)))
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
