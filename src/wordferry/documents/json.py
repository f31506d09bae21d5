"""JSON message files: flat or nested, Chrome's `messages.json`, and Flutter's ARB."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from wordferry.documents.document import MAX_DEPTH, Request
from wordferry.documents.messages import as_messages
from wordferry.documents.plural_keys import Entry
from wordferry.documents.prose import is_prose
from wordferry.documents.source import Source, read_source
from wordferry.documents.splicing import Edit, splice
from wordferry.text.segments import Segment, plain_text

# Chrome and VS Code allow comments. What is never closed runs to the end, or each opening would be tried in turn.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{}:]|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_INDENT = re.compile(r"\n[ \t]*\Z")
_TEXT_FIELDS = {"message", "defaultMessage"}
_NOTE_FIELDS = {"description", "placeholders", "meaning", "context"}


class _Key(NamedTuple):
    """`token` is None in an array. `siblings` is an `Entry`'s, once the object has been read to its end."""

    name: str
    token: re.Match[str] | None
    siblings: dict[str, str]


def read(path: Path, request: Request) -> "Messages":
    return Messages(read_source(path, request), request)


class Messages:
    def __init__(self, source: Source, request: Request) -> None:
        self._source, self._target = source, request.target
        has_notes = _has_notes(_parse(source), Path(source.name).name)
        self._strings: list[tuple[re.Match[str] | None, re.Match[str], Entry]] = []
        self._edits: list[Edit] = []
        for path, token in _values(source.text):
            text, keys = json.loads(token[0]), [key.name for key in path[1:]]
            if keys == ["@@locale"] and request.target:  # Flutter refuses a file whose name says otherwise.
                self._edits.append((*token.span(), json.dumps(request.target.replace("-", "_"))))
            is_note = has_notes and not (len(keys) == 2 and keys[1] in _TEXT_FIELDS)
            if not is_note and not any(key.startswith("@") for key in keys) and is_prose(text):
                name, key, siblings = path[-1]
                siblings[name] = text
                self._strings.append((key, token, Entry(name, text, siblings)))
        self.segments = as_messages([[entry.source(self._target)] for *_, entry in self._strings])

    def render(self, translations: Sequence[Segment]) -> bytes:
        whole, edits = self._source.text, list(self._edits)
        is_escaped = whole.isascii() and bool(re.search(r"\\u(?!00[0-7])", whole))
        for (key, token, entry), new in zip(self._strings, map(plain_text, translations), strict=True):
            value = token[0] if new == entry.text else json.dumps(new, ensure_ascii=is_escaped)
            edits.append((*token.span(), value))
            if key:
                start = key.start()
                for name in entry.missing_keys(self._target):
                    gap = found[0] if (found := _INDENT.search(whole[max(start - 200, 0) : start])) else " "
                    edits.append((start, start, f"{json.dumps(name, ensure_ascii=is_escaped)}: {value},{gap}"))
        return self._source.encode(splice(whole, edits))


def _parse(source: Source) -> Any:
    depth, comments = 0, []
    for token in _TOKEN.finditer(source.text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth > MAX_DEPTH:
            raise source.error(token.start(), f"is nested more than {MAX_DEPTH} deep. Flatten it.")
        if token[0].startswith("/"):
            comments.append((*token.span(), " " * len(token[0])))
    try:
        return json.loads(splice(source.text, comments), parse_int=float)  # `int` refuses very long numbers.
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise source.error(error.pos, f"is not valid JSON ({cause}). Correct it.") from None


def _has_notes(root: Any, name: str) -> bool:
    """Tell whether each message is an object with one field of text, and others that are for translators."""
    return isinstance(root, dict) and all(
        isinstance(entry, dict)
        and any(isinstance(entry.get(field), str) for field in _TEXT_FIELDS)
        and (name == "messages.json" or entry.keys() <= _TEXT_FIELDS | _NOTE_FIELDS)
        for key, entry in root.items()
        if not key.startswith(("@", "$"))
    )


def _values(text: str) -> Iterator[tuple[list[_Key], re.Match[str]]]:
    """Yield each string of valid JSON that is not a key, with the keys that lead to it, after one for the root."""
    keys = [_Key("", None, {})]
    string = None
    for token in _TOKEN.finditer(text):
        if token[0].startswith("/"):
            continue
        if string and token[0] == ":":
            keys[-1] = _Key(json.loads(string[0]), string, keys[-1].siblings)
            keys[-1].siblings[keys[-1].name] = ""
        elif string:
            yield keys, string
        string = token if token[0].startswith('"') else None
        if token[0] in "[{":
            keys.append(_Key("", None, {}))
        elif token[0] in "]}":
            keys.pop()
    if string:
        yield keys, string
