"""Read JSON Lines, or a JSON array, as a grid with a column for each key. Nested keys are joined with dots."""

import json
import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from wordferry.core.errors import InputError
from wordferry.core.spool import spooled
from wordferry.corpus.grid import MAX_COLUMNS, Grid

_ARRAY_OF_RECORDS = re.compile(r"\s*\[\s*[\[{]")

# Numbers keep their spelling, and line breaks that a careless writer left in a string are let through.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: "", strict=False).decode


def parse_jsonl(lines: Sequence[str], name: str) -> Grid:
    """Read records, one a line or all in one array. A record is an object or an array of cells."""
    numbers = array("q", (number for number, line in enumerate(lines, 1) if line.strip()))
    if _ARRAY_OF_RECORDS.match("".join(lines[number - 1] for number in numbers[:2])):
        format, values = "JSON", _parse("\n".join(lines), name, 1)
        records = spooled(_record(value, f"{name}: item {number}") for number, value in enumerate(values, 1))
        numbers = numbers[:1] * len(records)
    else:
        format = "JSON Lines"
        records = spooled(_record(_parse(lines[number - 1], name, number), f"{name}:{number}") for number in numbers)
    keys = _keys(records)
    if len(keys) > MAX_COLUMNS:
        raise InputError(f"{name}: has over {MAX_COLUMNS} different keys. Give every record the same keys.")
    rows = spooled([record.get(key, "") for key in keys] for record in records)
    return Grid(format, rows, numbers, header=None if all(map(str.isdigit, keys)) else keys)


def _keys(records: Sequence[dict[str, str]]) -> list[str]:
    """List the keys as the fullest record orders them, so that a gap in the first cannot swap source and target."""
    fullest = max(records, key=len) if records else {}
    return list(dict.fromkeys(chain(fullest, chain.from_iterable(records))))


def _parse(text: str, name: str, line_number: int) -> Any:
    try:
        return _decode(text)
    except json.JSONDecodeError as error:
        raise _invalid(f"{name}:{line_number + error.lineno - 1}", error.msg) from None
    except RecursionError:
        raise _invalid(f"{name}:{line_number}", "nested too deeply") from None


def _record(value: Any, place: str) -> dict[str, str]:
    if not isinstance(value, dict | list):
        raise _invalid(place, "not an object")
    try:
        record = dict(_cells(value, ""))
        "".join([*record, *record.values()]).encode()  # JSON can spell half a character, which cannot be stored.
    except UnicodeError:
        raise _invalid(place, "half of a surrogate pair") from None
    except RecursionError:
        raise _invalid(place, "nested too deeply") from None
    return record


def _invalid(place: str, cause: str) -> InputError:
    return InputError(
        f'{place}: is not a valid JSON record ({cause}). Write one object a line, as in {{"en": "Hi", "de": "Hallo"}}.'
    )


def _cells(value: Any, prefix: str) -> Iterator[tuple[str, str]]:
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, dict):
            # Hugging Face wraps the languages in "translation".
            yield from _cells(item, prefix if key == "translation" else f"{prefix}{key}.")
        elif item is not None:
            yield f"{prefix}{key}", item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
