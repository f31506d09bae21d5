"""Write a text as a YAML scalar: in the style of the one that it replaces, if that reads back the same."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass

import yaml

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

_RESOLVER = yaml.resolver.Resolver()
# What YAML 1.2, Ruby or PHP would take for another type, where PyYAML does not.
_NOT_TEXT = re.compile(r"y|n|yes|no|on|off|true|false|null|[-+.]?\d[\d.,_:/a-fox+-]*|[-+]?\.(inf|nan)|:.*", re.I)
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def reads_as_text(plain: str) -> bool:
    """Tell whether every parser takes a scalar without quotes for a string."""
    return not _NOT_TEXT.fullmatch(plain) and _RESOLVER.resolve(yaml.ScalarNode, plain, (True, False)).endswith(":str")


@dataclass(frozen=True)
class Scalar:
    """A scalar in a file.

    Attributes:
        raw: how it is written, from `start` on, without its anchor and tag.
        style: its first character if that is a quote, `|` or `>`, or else "".
        is_flow: it stands within brackets or braces.
    """

    text: str
    raw: str
    start: int
    style: str
    is_flow: bool

    def rewrite(self, text: str) -> str:
        if self.style in ("|", ">"):
            return self._block(text)
        if self.style == '"' or "\n" in text or _NEEDS_ESCAPE.search(text):
            return double_quoted(text)
        if self.style:
            return "'" + text.replace("'", "''") + "'"
        has_syntax = re.search(r"[][{},:?#\t]| $" if self.is_flow else r": | #|\t|[: ]$", text)
        return text if text[:1].isalnum() and not has_syntax and reads_as_text(text) else double_quoted(text)

    def _block(self, text: str) -> str:
        header, *lines = self.raw.split("\n")
        indent = _indent(lines) - _indent(self.text.split("\n"))
        tail = ""
        while lines and not lines[-1][indent:]:
            tail = "\n" + lines.pop() + tail
        body = text.rstrip("\n")
        if self.style == ">":  # A single line end between two lines that are not indented would read as a space.
            body = re.sub(r"(?m)^([^ \t\n].*+\n++)(?=[^ \t])", "\\1\n", body)
        indicators = header.split()[0].partition("#")[0]

        def indented(width: int) -> str:
            return "".join("\n" + " " * width * bool(line) + line for line in body.split("\n"))

        trial = "k: " + re.sub(r"\d", "1", indicators) + indented(1) + tail.replace(" ", "")
        with suppress(yaml.YAMLError):
            if indent > 0 and text.strip() and not _NEEDS_ESCAPE.search(text):
                events = yaml.parse(trial, LOADER)
                if [event.value for event in events if isinstance(event, yaml.ScalarEvent)] == ["k", text]:
                    return header + indented(indent) + tail
        return double_quoted(text) + header[len(indicators) :] + tail


def _indent(lines: list[str]) -> int:
    return next((len(line) - len(line.lstrip(" ")) for line in lines if line.strip(" ")), 0)


def double_quoted(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04X}", json.dumps(text, ensure_ascii=False))
