"""Read translation memories (TMX, XLIFF, PO) and termbases (TBX) as grids with a column for each language.

Training wants bare sentences. To be matched, a memory is read `exact`: with its placeholders, as `xliff.without_codes`
gives them, and with a message's context before `END_OF_CONTEXT`.
"""

import gettext
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from wordferry.core.errors import InputError
from wordferry.corpus import xliff
from wordferry.corpus.grid import MAX_COLUMNS, Grid
from wordferry.text.compression import unpacked_name
from wordferry.text.languages import language_of_file
from wordferry.text.po import read_po
from wordferry.text.xml import XML_LANG, Element, child, language_tag, local_name, stream_xml

# A line number, and the texts of each language: first the one to translate into (or ""), then any synonyms.
Entry = tuple[int, Mapping[str, list[str]]]

END_OF_CONTEXT = "\x04"  # as in gettext
_SOURCE, _TARGET = _UNNAMED = ("source", "target")
_STATUS_FIELDS = ("administrativeStatus", "normativeAuthorization", "usageStatus")
_REJECTED = re.compile("deprecated|superseded|not ?recommended|obsolete|forbidden", re.IGNORECASE)


def read_tmx(path: str | Path, encoding: str | None, exact: bool = False) -> Grid:
    entries: list[Entry] = []
    source = None
    tags: dict[str, str] = {}
    for element in stream_xml(path, ["header", "tu"], encoding):
        source = source or language_tag(element.get("srclang"))
        texts: dict[str, list[str]] = {}
        for variant in element.iterchildren("{*}tuv"):
            label = variant.get(XML_LANG) or variant.get("lang") or _no_language(variant, path)
            if (segment := child(variant, "seg")) is not None:
                tag = tags.get(label) or tags.setdefault(label, language_tag(label) or label)
                texts.setdefault(tag, [xliff.without_codes(segment, exact)])
        entries.append((element.sourceline, texts))
    return _grid("TMX", entries, source, path)


def read_tbx(path: str | Path, encoding: str | None) -> Grid:
    entries: list[Entry] = []
    source = None
    for element in stream_xml(path, ["termEntry", "conceptEntry"], encoding):
        source = language_tag(element.get(XML_LANG))  # The root comes last.
        terms: dict[str, list[Element]] = {}
        for section in element.iterchildren("{*}langSet", "{*}langSec"):
            label = section.get(XML_LANG) or section.get("lang") or _no_language(section, path)
            terms.setdefault(language_tag(label) or label, []).extend(section.iter("{*}term"))
        entries.append((element.sourceline, {language: _ranked(found) for language, found in terms.items()}))
    return _grid("TBX", entries, source, path)


def _ranked(terms: list[Element]) -> list[str]:
    """The best term, then the others. A rejected term is still one to recognise in a source."""
    statuses = {" ".join(xliff.without_codes(term).split()): _status(term) for term in terms}
    usable = [text for text, status in statuses.items() if text and not _REJECTED.search(status)]
    best = max(usable, key=lambda text: "preferred" in statuses[text].lower(), default="")
    return [best, *(text for text in statuses if text not in ("", best))]


def _status(term: Element) -> str:
    notes = term.getparent().iter("{*}*")
    return " ".join(note.text or "" for note in notes if note.get("type", local_name(note)) in _STATUS_FIELDS)


def read_xliff(path: str | Path, encoding: str | None, exact: bool = False) -> Grid:
    entries: list[Entry] = []
    first = None
    for scope, *attributes in xliff.scopes(xliff.read_xliff(path, encoding)):
        source, target = _names(*(xliff.stated_language(scope, attribute) for attribute in attributes))
        first = first or source
        for unit in xliff.units(scope):
            if unit.is_translatable and unit.has_translation and not unit.is_suggestion:
                for pair in _sentence_pairs(unit):
                    a, b = (xliff.unwrapped(xliff.without_codes(side, exact), side) for side in pair)
                    entries.append((pair[0].sourceline, {source: [a], target: [b]}))
    return _grid("XLIFF", entries, first, path)


def _sentence_pairs(unit: xliff.Unit) -> list[tuple[Element, Element]]:
    sources, targets = xliff.sentences(unit.source), xliff.sentences(unit.target)
    return [(sources[key], targets[key]) for key in sources if key in targets] or [(unit.source, unit.target)]


def read_catalogue(path: str | Path, encoding: str | None, exact: bool = False) -> Grid:
    catalogue = read_po(path, encoding)
    header = catalogue.metadata
    language = language_tag(header.get("Language", "").partition("@")[0])
    language = language or language_of_file(Path(unpacked_name(path)).stem)
    source, target = _names(language_tag(header.get("X-Source-Language")), language)
    one, many = _plural_forms(header.get("Plural-Forms", ""))

    def entries() -> Iterator[Entry]:
        for entry in catalogue:
            if entry.obsolete or entry.fuzzy:
                continue
            # Where one form serves all numbers, it translates the plural.
            forms = {one: entry.msgid, many: entry.msgid_plural}
            plurals = [(text, entry.msgstr_plural.get(form, "")) for form, text in forms.items()]
            context = entry.msgctxt + END_OF_CONTEXT if exact and entry.msgctxt else ""
            for a, b in plurals if entry.msgid_plural else [(entry.msgid, entry.msgstr)]:
                yield entry.linenum, {source: [context + a], target: [b]}

    return _grid("PO", entries(), source, path)


def _plural_forms(rule: str) -> tuple[int, int]:
    """The forms for one thing and for five: in Arabic, the first form is for none and the third is a dual."""
    if formula := re.search(r"\bplural\s*=([^;]+)", rule):
        with suppress(ValueError, ArithmeticError):  # A template has no formula yet.
            form = gettext.c2py(formula[1].strip())
            return form(1), form(5)
    return 0, 1


def _names(source: str | None, target: str | None) -> tuple[str, str]:
    return source or _SOURCE, target if target and target != source else _TARGET


def _no_language(element: Element, path: str | Path) -> str:
    raise InputError(f"{path}:{element.sourceline}: <{local_name(element)}> has no language. Give it xml:lang.")


def _grid(format: str, entries: Iterable[Entry], source: str | None, path: str | Path) -> Grid:
    """Keep the entries that have two languages. The source's column comes first, and then the fullest."""
    kept = [entry for entry in entries if sum(any(map(str.strip, texts)) for texts in entry[1].values()) > 1]
    if not kept:
        raise InputError(f"{path}: holds no finished translations as {format}. Give a file that has been translated.")
    counts = Counter(name for _, texts in kept for name in texts)
    if len(counts) > MAX_COLUMNS:
        raise InputError(f"{path}: has {len(counts):,} languages, and the limit is {MAX_COLUMNS}. Export fewer.")
    # A header may say `en` of texts in `en-US`.
    header = sorted(counts, key=lambda name: (name != source, name.partition("-")[0] != source, -counts[name]))
    synonyms: list[dict[int, list[str]]] = [{} for _ in header]
    for row, (_, texts) in enumerate(kept):
        for name, (_, *others) in texts.items():
            if others:
                synonyms[header.index(name)][row] = others
    return Grid(
        format,
        [[texts[name][0] if name in texts else "" for name in header] for _, texts in kept],
        [line for line, _ in kept],
        header=header,
        languages=[None if name in _UNNAMED else name for name in header],
        synonyms=synonyms,
    )


MEMORIES: dict[str, Callable[..., Grid]] = {
    "tmx": read_tmx,
    **dict.fromkeys(("xlf", "xliff", "sdlxliff"), read_xliff),
    **dict.fromkeys(("po", "pot"), read_catalogue),
}
READERS: dict[str, Callable[[str | Path, str | None], Grid]] = {"tbx": read_tbx, **MEMORIES}
