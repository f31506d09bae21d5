"""Read the examples of a few-shot prompt, and name their two sides."""

import re
from pathlib import Path

from wordferry.core.errors import InputError
from wordferry.corpus.guessing import is_number
from wordferry.corpus.headers import read_heading
from wordferry.corpus.records import PROMPTS, read_records
from wordferry.tasks.generate.prompts import Examples

_HEADINGS = """
    abbreviation acronym adjective animal antonym author book brand capital category city class code colour color
    comment company continent corrected correction country currency date definition description element email emotion
    example formal genre headline informal intent item keyword keywords language meaning message movie name noun
    number opposite original past person phrase plural population present price problem product query rating reply
    result review sentiment singular solution state subject summary symbol synonym tense term title topic tweet type
    value verb word year
"""


def read_examples(path: str | Path, columns: str | None = None, encoding: str | None = None) -> Examples:
    records = read_records(path, PROMPTS, columns, encoding)
    if not (pairs := [(a.strip(), b.strip()) for a, b in records.pairs if a.strip() and b.strip()]):
        raise InputError(f"{path}: has no row with both a prompt and its answer. Give a table of two columns.")
    names = records.names
    if not any(names) and pairs[1:] and all(_heads(*column) for column in zip(*pairs, strict=True)):
        names, *pairs = pairs
    first, second = map(_name, names)
    first, second = names if first == second else (first, second)
    return Examples(pairs, (first, second)) if first and second else Examples(pairs)


def _heads(top: str, *cells: str) -> bool:
    """Whether it is a usual heading; or a name above numbers, or with a capital above words that have none."""
    if not re.fullmatch(r"[^\W\d]+( [^\W\d]+){0,2}", top):
        return False
    if top.casefold().split()[-1] in _HEADINGS.split():
        return True
    return len(cells) > 1 and (all(map(is_number, cells)) or (top.istitle() and all(map(str.islower, cells))))


def _name(heading: str) -> str:
    """A model knows "German" better than "de"."""
    from babel import Locale

    language = read_heading(heading).language or ""
    return Locale("en").languages.get(language.partition("-")[0], heading[:1].upper() + heading[1:].lower())
