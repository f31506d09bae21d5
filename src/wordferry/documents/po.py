"""Gettext catalogues and templates.

Translations are spliced into the file. polib only checks it: saving would rewrap and reorder it, drop some comments
and double the backslash of an escape such as `\\033`.
"""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polib

from wordferry.core.errors import WordferryWarning
from wordferry.core.progress import counted
from wordferry.documents.document import Held, Request
from wordferry.documents.format_strings import ANY, syntaxes_of
from wordferry.documents.messages import as_messages
from wordferry.documents.plurals import Plurals, parse_plurals, plurals_of
from wordferry.documents.source import Source, read_source
from wordferry.documents.splicing import Edit, splice
from wordferry.text.languages import base_language, language_label, same_language
from wordferry.text.po import declared_charset, parse_po
from wordferry.text.segments import Segment, plain_text

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_STRINGS = rf"(?:\s*+{_STRING})++"
_MSGSTR = re.compile(rf"msgstr(?:\[\d\])?({_STRINGS})")
_LINE_START = r"(?<![^\r\n])[ \t]*+"
_ENTRY = re.compile(
    rf"{_LINE_START}(?P<context>msgctxt{_STRINGS}\s*+)?msgid(?P<msgid>{_STRINGS})\s*+"
    rf"(?:msgid_plural(?P<plural>{_STRINGS})\s*+)?(?P<forms>(?:\s*+{_MSGSTR.pattern})++)"
)
_COMMENT = re.compile(rf"{_LINE_START}#([,|~])([^\r\n]*+)")
_OBSOLETE = re.compile(r'(?m)^#~[ \t]*+(?:msgstr\S*+[ \t]*+)?".+"')
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9A-Fa-f]{1,2})|(.))")
_CONTROLS = bytes.maketrans(b"abfnrtv", b"\a\b\f\n\r\t\v")


@dataclass(frozen=True)
class _Entry:
    """A message that is not obsolete. `fuzzy_at` is where the flag belongs: after `#,`, or on a line of its own."""

    match: re.Match[str]
    msgid: str
    plural: str | None
    forms: list[str]
    flags: list[str]
    fuzzy_at: int

    @property
    def context(self) -> str:
        return _unquote(self.match["context"] or "")


def read(path: Path, request: Request) -> "Catalogue":
    source = read_source(path, request, verbatim=True, declared=declared_charset)  # only once: it may be a pipe
    parse_po(source.text.split("\n" if "\n" in source.text else "\r"), path)
    return Catalogue(source, request.target)


def translations_in(data: bytes) -> set[Held]:
    text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", errors="replace")
    return {Held("", line, False) for line in _OBSOLETE.findall(text)} | {
        Held((entry.context, entry.msgid, number), form, "fuzzy" in entry.flags)
        for entry in _entries(text)
        for number, form in enumerate(entry.forms)
        if entry.msgid and form
    }


class Catalogue:
    def __init__(self, source: Source, target: str | None) -> None:
        self._source = source
        self._line_end = found[0] if (found := re.search(r"\r\n?|\n", source.text)) else "\n"
        entries = list(_entries(source.text))
        self._header = next((entry for entry in entries if not entry.msgid and not entry.match["context"]), None)
        messages = [entry for entry in entries if entry.msgid]
        self._fields = self._header.forms[0] if self._header else ""
        plurals = self._settle_header(target, messages)
        # For each unfinished entry, the source of every form that it lacks.
        self._open = [(entry, sources) for entry in messages if any(sources := _missing(entry, plurals))]
        texts = [(entry.context, text) for entry, sources in self._open for text in _distinct(sources)]
        self.segments = as_messages([[text] for _, text in texts], [context for context, _ in texts])

    def render(self, translations: Sequence[Segment]) -> bytes:
        texts = map(plain_text, translations)
        edits, refused = self._header_edits(), []
        for entry, sources in self._open:
            new = {source: _fit(next(texts), source, entry.flags) for source in _distinct(sources)}
            if not all(new.values()):
                refused.append(entry)
                continue
            edits.append(self._forms(entry, [new[text] if text else entry.forms[n] for n, text in enumerate(sources)]))
            if "fuzzy" not in entry.flags:
                edits.append((entry.fuzzy_at, entry.fuzzy_at, " fuzzy," if entry.flags else "#, fuzzy\n"))
        if refused:
            message = f"left {counted(len(refused), 'message')} untranslated, as the placeholders did not survive."
            warnings.warn(str(self._source.error(refused[0].match.start(), message)), WordferryWarning, stacklevel=2)
        edits = [(start, end, new.replace("\n", self._line_end)) for start, end, new in edits]
        return splice(self._source.text, edits).encode()  # gettext takes neither UTF-16 nor a byte-order mark.

    def _settle_header(self, target: str | None, messages: list[_Entry]) -> Plurals | None:
        """Make the header fit the output, and return its plural forms."""
        where = self._header.match.start() if self._header else 0
        language = self._field("Language").partition("@")[0]
        plurals = parse_plurals(self._field("Plural-Forms"))
        if target and not same_language(language, target):
            is_other = bool(base_language(language) and base_language(target))
            if is_other and any(any(entry.forms) for entry in messages):
                cause = f"holds translations into {language}, not {target}"
                raise self._source.error(where, f"{cause}. Translate its template (.pot), or change --target.")
            if is_other:
                plurals = None
            if is_other or language in ("", "LANGUAGE"):
                language = language_label(target) or " ".join(target.split())
                self._set_field("Language", language.replace("-", "_"))
        if not plurals and (plurals := plurals_of(language or target)):
            self._set_field("Plural-Forms", plurals.header)
        if not plurals and any(entry.plural is not None for entry in messages):
            remedy = 'Give a known --target, or a header such as "Plural-Forms: nplurals=2; plural=(n != 1);\\n".'
            raise self._source.error(where, f"the language's plural forms are unknown. {remedy}")
        if not self._field("Content-Type").lower().endswith("charset=utf-8"):
            self._set_field("Content-Type", "text/plain; charset=UTF-8")
        return plurals

    def _field(self, name: str) -> str:
        found = re.search(rf"(?mi)^{name}:(.*)", self._fields)
        return found[1].strip() if found else ""

    def _set_field(self, name: str, value: str) -> None:
        self._fields, count = re.subn(rf"(?mi)^{name}:.*", lambda _: f"{name}: {value}", self._fields)
        if not count:
            self._fields = f"{self._fields.rstrip()}\n{name}: {value}\n".lstrip()

    def _header_edits(self) -> list[Edit]:
        if not self._header:
            return [(0, 0, f'msgid ""\nmsgstr {_quote(self._fields)}\n\n')]
        return [self._forms(self._header, [self._fields])] if self._fields != self._header.forms[0] else []

    @staticmethod
    def _forms(entry: _Entry, forms: list[str]) -> Edit:
        names = ["msgstr" if entry.plural is None else f"msgstr[{n}]" for n in range(len(forms))]
        lines = [f"{name} {_quote(form)}" for name, form in zip(names, forms, strict=True)]
        return *entry.match.span("forms"), "\n".join(lines)


def _entries(text: str) -> Iterator[_Entry]:
    done = 0
    for match in _ENTRY.finditer(text):
        flags: list[str] = []
        place = None
        for comment in _COMMENT.finditer(text, done, match.start()):
            if comment[1] == "~":  # What came before was an obsolete entry's.
                flags, place = [], None
            elif comment[1] == "," and (words := comment[2].replace(",", " ").split()):
                flags, place = flags + words, comment.start(2)  # gettext heeds only the last such line.
            elif comment[1] == "|" and place is None:
                place = comment.start()
        plural = _unquote(match["plural"]) if match["plural"] else None
        forms = [_unquote(strings) for strings in _MSGSTR.findall(match["forms"])]
        yield _Entry(match, _unquote(match["msgid"]), plural, forms, flags, match.start() if place is None else place)
        done = match.end()


def _missing(entry: _Entry, plurals: Plurals | None) -> list[str]:
    """Return the text to translate for each form, or "" where the form has its own."""
    sources = [entry.msgid]
    if entry.plural is not None and plurals:
        sources = [entry.plural or entry.msgid] * plurals.count
        syntaxes = syntaxes_of(entry.flags)
        if plurals.is_alone:
            fits = all(syntax.can_stand_for(entry.msgid, entry.plural) for syntax in syntaxes)
        else:  # "One file" must not serve for 21.
            fits = plurals.count > 1 and all(
                sorted(syntax.directives(entry.msgid)) == sorted(syntax.directives(entry.plural))
                and syntax.can_stand_for(entry.msgid, entry.plural)
                for syntax in syntaxes or [ANY]
            )
        if fits:
            sources[plurals.singular] = entry.msgid
    return ["" if any(entry.forms[n : n + 1]) else source for n, source in enumerate(sources)]


def _distinct(sources: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, sources)))


def _fit(text: str, source: str, flags: list[str]) -> str:
    """Make a translation one that msgfmt accepts, or return ""."""
    if core := source.strip("\n"):
        before, _, after = source.partition(core)
        words = re.sub("[\0\x04]", "", text).strip("\n")  # These two end a message and a context.
        text = words and before + words + after
    for syntax in syntaxes_of(flags):
        text = syntax.mend(text, source) or ""
    return text


def _unquote(strings: str) -> str:
    def unescape(found: re.Match[bytes]) -> bytes:
        if found[3]:
            return found[3].translate(_CONTROLS)
        return bytes([int(found[1], 8) % 256 if found[1] else int(found[2], 16)])

    parts = [_ESCAPE.sub(unescape, string[1:-1].encode()) for string in re.findall(_STRING, strings)]
    return b"".join(parts).decode(errors="replace")


def _quote(text: str) -> str:
    lines = re.findall(r".*\n|.+", text)
    quoted = [f'"{polib.escape(line)}"' for line in (lines if len(lines) == 1 else ["", *lines])]
    return "\n".join(re.sub("[\0-\x1f]", lambda found: f"\\{ord(found[0]):03o}", line) for line in quoted)
