"""JSON message files: flat or nested, Chrome's `messages.json`, and Flutter's ARB."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from wordferry.documents.document import MAX_DEPTH, Request
from wordferry.documents.messages import as_messages
from wordferry.documents.prose import is_prose
from wordferry.documents.source import Source, read_source
from wordferry.documents.splicing import Edit, splice
from wordferry.text.segments import Segment, plain_text

# Chrome and VS Code allow comments. What is never closed runs to the end, or each opening would be tried in turn.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{}:]|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_TEXT_FIELDS = {"message", "defaultMessage"}
_NOTE_FIELDS = {"description", "placeholders", "meaning", "context"}


def read(path: Path, request: Request) -> "Messages":
    return Messages(read_source(path, request), request)


class Messages:
    def __init__(self, source: Source, request: Request) -> None:
        self._source = source
        has_notes = _has_notes(_parse(source), Path(source.name).name)
        self._strings: list[tuple[re.Match[str], str]] = []
        self._edits: list[Edit] = []
        for keys, token in _values(source.text):
            text = json.loads(token[0])
            if keys == ["@@locale"] and request.target:  # Flutter refuses a file whose name says otherwise.
                self._edits.append((*token.span(), json.dumps(request.target.replace("-", "_"))))
            is_note = has_notes and not (len(keys) == 2 and keys[1] in _TEXT_FIELDS)
            if not is_note and not any(key.startswith("@") for key in keys) and is_prose(text):
                self._strings.append((token, text))
        self.segments = as_messages([[text] for _, text in self._strings])

    def render(self, translations: Sequence[Segment]) -> bytes:
        whole = self._source.text
        is_escaped = whole.isascii() and bool(re.search(r"\\u(?!00[0-7])", whole))
        edits = [
            (*token.span(), json.dumps(new, ensure_ascii=is_escaped))
            for (token, old), new in zip(self._strings, map(plain_text, translations), strict=True)
            if new != old
        ]
        return self._source.encode(splice(whole, self._edits + edits))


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


def _values(text: str) -> Iterator[tuple[list[str], re.Match[str]]]:
    """Yield each string of valid JSON that is not a key, with the keys that lead to it ("" in an array)."""
    keys: list[str] = []
    string = None
    for token in _TOKEN.finditer(text):
        if token[0].startswith("/"):
            continue
        if string and token[0] == ":":
            keys[-1] = json.loads(string[0])
        elif string:
            yield keys, string
        string = token if token[0].startswith('"') else None
        if token[0] in "[{":
            keys.append("")
        elif token[0] in "]}":
            keys.pop()
    if string:
        yield keys, string
