"""Read the examples of a few-shot prompt, and name their two sides."""

from pathlib import Path

from wordferry.core.errors import InputError
from wordferry.corpus.headers import read_heading
from wordferry.corpus.records import PROMPTS, read_records
from wordferry.tasks.generate.prompts import Examples


def read_examples(path: str | Path, columns: str | None = None, encoding: str | None = None) -> Examples:
    records = read_records(path, PROMPTS, columns, encoding)
    if not (pairs := [(a.strip(), b.strip()) for a, b in records.pairs if a.strip() and b.strip()]):
        raise InputError(f"{path}: has no row with both a prompt and its answer. Give a table of two columns.")
    first, second = map(_name, records.names)
    first, second = records.names if first == second else (first, second)
    return Examples(pairs, (first, second)) if first and second else Examples(pairs)


def _name(heading: str) -> str:
    """A model knows "German" better than "de"."""
    from babel import Locale

    language = read_heading(heading).language or ""
    return Locale("en").languages.get(language.partition("-")[0], heading[:1].upper() + heading[1:].lower())
