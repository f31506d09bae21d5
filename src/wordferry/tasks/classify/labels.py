"""From the cells of a column of labels to the labels that they mean."""

import ast
import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from unicodedata import normalize

from wordferry.corpus.texts import Texts

_SEPARATORS = re.compile("[,;|]")
_PLURALS = "labels", "tags", "topics", "categories"
_SEVERAL = 0.01  # of the cells must hold several labels


@dataclass(frozen=True)
class Labelled(Texts):
    """A pair's second side is its label; or, if a text may have several, their list in JSON."""

    is_multi_label: bool = False

    def labels(self, side: str) -> list[str]:
        return json.loads(side) if self.is_multi_label else [side]

    def counts(self) -> Counter[str]:
        return Counter(label for _, side in self.pairs for label in self.labels(side))


def _listed(cell: str) -> list[str] | None:
    """In JSON or as pandas writes it. Three or more of only 0 and 1 give the places of the ones, from 1."""
    for parse in (json.loads, ast.literal_eval) if cell[:1] == "[" else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(items := parse(cell), list):
                keys = [_key(str(item)) for item in items]
                is_hot = len(keys) > 2 and {*keys} <= {"0", "1"}
                return [str(i) for i, key in enumerate(keys, 1) if key == "1"] if is_hot else list(map(str, items))
    return None


def _key(label: str) -> str:
    return re.sub(r"^(-?\d+)\.0$", r"\1", " ".join(normalize("NFKC", label).split()).casefold())


def has_several(texts: Texts) -> bool:
    """Whether cells are JSON lists, hold labels that also occur alone, or are under a heading such as "labels"."""
    cells = Counter(cell for _, cell in texts.pairs)
    alone = set(map(_key, cells))

    def is_several(cell: str) -> bool:
        if (items := _listed(cell)) is not None:
            return len(items) != 1
        parts = list(map(_key, _SEPARATORS.split(cell)))
        return len(parts) > 1 and (texts.heading.casefold() in _PLURALS or alone.issuperset(parts))

    return sum(count for cell, count in cells.items() if is_several(cell)) > _SEVERAL * cells.total()


def labelled(texts: Texts, is_multi_label: bool, known: Sequence[str] = ()) -> Labelled:
    """Labels that differ only in case or spacing get the `known` spelling, or else the most frequent."""
    spellings, cells = {_key(label): label for label in known}, Counter(cell for _, cell in texts.pairs)

    def side(cell: str) -> str:
        if (items := _listed(cell)) is None or not (is_multi_label or len(items) == 1):
            items = _SEPARATORS.split(cell) if is_multi_label and _key(cell) not in spellings else [cell]
        labels = sorted({spellings.setdefault(_key(item), " ".join(item.split())) for item in items} - {""})
        return json.dumps(labels, ensure_ascii=False) if is_multi_label else "".join(labels)

    sides = {cell: side(cell) for cell, _ in cells.most_common()}
    return Labelled(
        **vars(texts.with_pairs((text, sides[cell]) for text, cell in texts.pairs)), is_multi_label=is_multi_label
    )
