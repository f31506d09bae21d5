"""Tell a header from a row of data, and what its names say about their columns."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

from wordferry.text.languages import base_language, language_label, same_language

_WORDS_BY_ROLE = {
    "source": "source src original input question prompt quelle quelltext ausgangstext",
    "target": "target tgt trg translation translated reference ref output answer response completion ziel zieltext "
    "übersetzung traduction cible traducción",
    "extra": "id idx index key no nr num number note notes comment comments context score date url author status "
    "attribution license licence domain category split label tag tags unnamed",
    "gloss": "definition definitions description descriptions",
    None: "text texts sentence sentences sent segment phrase phrases word words string line column col field lang "
    "language side a b satz texte term terms",
}
_ROLES = {word: role for role, words in _WORDS_BY_ROLE.items() for word in words.split()}
# Codes that are also whole sentences, as in "No<TAB>Ne".
_EVERYDAY_WORDS = {"Da", "He", "Hi", "Ja", "Ne", "No", "Si", "So"}
_CODE = re.compile(r"[a-z]{2,3}([-_][A-Za-z]{2,4})*")
_NAME = re.compile(r"[^.!?。！？।,;¿¡]{1,40}|\w+(\.\w+)+|N[or]\.")


@dataclass(frozen=True)
class Heading:
    """What the name of a column says."""

    language: str | None = None
    role: str | None = None
    """"source", "target", "extra" (no text to learn from), or "gloss" (extra where two other columns hold text)."""
    is_known: bool = False


def read_heading(name: str) -> Heading:
    """Understand a name such as `de`, `pt-BR`, `English sentence`, `source_text` or `Target (fr)`."""
    name = name.strip().strip("\"'#: ")
    if label := language_label(name):
        return Heading(label, is_known=True)
    if not _NAME.fullmatch(name):
        return Heading()
    words = re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    roles = [_ROLES[word] for word in words if _ROLES.get(word)]
    others = [word for word in words if word not in _ROLES]
    language = language_label(others[0]) if others else None
    has_variety = "(" in name or name.count("-") == 1  # Chinese (Simplified), text_pt-BR
    if not words or (others and not (language and (len(others) == 1 or has_variety))):
        return Heading()
    if "extra" in roles or (roles and {"lang", "language"} & set(words) and not language):
        return Heading(role="extra", is_known=True)
    if "gloss" in roles:
        return Heading(None, "gloss", is_known=True)
    return Heading(language, roles[0] if roles else None, is_known=True)


def header_languages(header: Sequence[str]) -> list[str | None]:
    """Return each column's language. Beside a known language, a code that no library knows is one too."""
    headings = [read_heading(name) for name in header]
    has_language = any(heading.language for heading in headings)
    return [
        name
        if has_language and len(header) == 2 and not heading.is_known and _CODE.fullmatch(name)
        else heading.language
        for name, heading in zip(header, headings, strict=True)
    ]


def names_language(name: str, label: str) -> bool:
    """Tell whether a heading that we do not know is the user's own label, or the English name of its language."""
    if not name or read_heading(name).is_known:
        return False
    return name.casefold() == label.casefold() or same_language(_english_names().get(name.casefold()), label)


@cache
def _english_names() -> dict[str, str]:
    """Of some 600 languages, with their codes. One alone proves nothing, as Afar, Ewe and Slave are among them."""
    from babel import Locale

    return {name.casefold(): code for code, name in Locale("en").languages.items()}


def is_header(row: Sequence[str], below: Sequence[Sequence[str]], labels: Collection[str] = ()) -> bool:
    """Tell whether a row names the columns of the rows below it. `labels` are names that the user has mentioned."""
    names = [cell.strip() for cell in row if cell.strip()]
    if len({name.casefold() for name in names}) < 2 or set(names) <= _EVERYDAY_WORDS:
        return False
    if not all(_NAME.fullmatch(name) for name in names):
        return False
    headings = [read_heading(name) for name in names]
    meanings = {(base_language(heading.language), heading.role) for heading in headings}
    if all(heading.is_known for heading in headings) and len(meanings) == 1 and _is_letters("".join(names)):
        return False  # A word and its translation: "German<TAB>Deutsch".
    mentioned = {label.casefold() for label in labels}
    known = sum(
        h.is_known or "_" in n.strip("_") or n.casefold() in mentioned for n, h in zip(names, headings, strict=True)
    )
    if known >= 2 and not any(" " in name and "_" in name for name in names):
        return True
    # A language that is spelt out, or English, vouches for a neighbour that we do not know: "English<TAB>Tulu".
    if any(name in ("en", "eng") for name in names) and all(_CODE.fullmatch(name) for name in names):
        return True
    is_spelt_out = any(len(name) > 3 and name.isalpha() and language_label(name) for name in names)
    if is_spelt_out and all(name.isascii() and name.istitle() and len(name.split()) <= 2 for name in names):
        return True
    codes = {heading.language or _english_names().get(n.casefold()) for n, heading in zip(names, headings, strict=True)}
    return (None not in codes and len(codes) > 1) or _heads_numbers(row, below)


def is_unmistakable(row: Sequence[str]) -> bool:
    """Tell whether a header is so usual (`en,de`, `source,target`) that even full rows above it must be titles."""
    headings = [read_heading(cell) for cell in row if cell.strip()]
    is_usual = any(heading.role == "source" or base_language(heading.language) == "en" for heading in headings)
    return is_usual and all(heading.is_known for heading in headings)


def _is_letters(text: str) -> bool:
    """Unlike `str.isalpha`, with vowel signs."""
    return all(unicodedata.category(character)[0] in "LM" for character in text)


def _heads_numbers(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Tell whether, in a table too wide to be bare pairs, words stand above a column that holds only numbers."""
    columns = list(zip(row, *(other for other in below if len(other) == len(row)), strict=True))
    return len(row) > 2 and any(
        len(cells) > 1 and not re.search(r"\d", top) and all(re.fullmatch(r"\s*-?\d[\d.,]*\s*", cell) for cell in cells)
        for top, *cells in columns
    )
