"""Word vectors from a model folder, or from a file in word2vec's or GloVe's text format."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import InputError, SettingsError
from wordferry.core.weights import Weights
from wordferry.corpus.texts import own_encoding
from wordferry.subword.terms import Terms
from wordferry.tasks.understanding.inputs import only, preparer
from wordferry.tasks.vectors.vectors import WordVectors
from wordferry.text.lines import stream_lines

_SIZES = re.compile(r"\s*([0-9]{1,12})\s+([0-9]{1,6})\s*")
_FRACTION = re.compile(r"-?[0-9]\.[0-9]{3,}(e[-+][0-9]+)?")


def view(folder: ModelFolder) -> ModelConfig:
    raise SettingsError("Word vectors are not fine-tuned. Leave --from out.")


def open_model(
    folders: Sequence[ModelFolder], device: str, threads: int | None, settings: Mapping[str, Any] | None = None
) -> WordVectors:
    folder = only(folders, "vectors", settings)
    return stored_vectors(folder.config, folder.terms, folder.weights)


def stored_vectors(config: ModelConfig, terms: Terms, weights: Weights) -> WordVectors:
    ngrams = weights["ngram_table"] if "ngram_table" in config.model.weight_shapes() else None
    return WordVectors(terms.ids, weights["embedding"], config, preparer(config), ngrams)


def read_vectors(path: str | Path, encoding: str | None = None) -> WordVectors:
    """A word and its numbers on each line, perhaps after a line with how many there are of each.

    `encoding` may be meant for a corpus, so it applies only if the file is not UTF-8.
    """
    rows: dict[str, Any] = {}
    stated, width, count = 0, 0, 0
    for number, line in enumerate(chain.from_iterable(stream_lines(path, own_encoding(Path(path), encoding))), 1):
        if not (cells := [cell for cell in line.replace("\t", " ").split(" ") if cell]):
            continue
        if not width and (sizes := _SIZES.fullmatch(line)):
            stated, width = map(int, sizes.groups())
            continue
        width, count = width or len(cells) - 1, count + 1
        try:
            with np.errstate(over="ignore"):
                vector = np.array(cells[-width:], np.float32)
        except ValueError:
            vector = np.array([np.nan])
        # A few of GloVe's words hold spaces, but a number among them shows that a row is too long.
        is_long = len(cells) > width + 1 and (count == 1 or any(map(_FRACTION.fullmatch, cells[1:-width])))
        if not 0 < width < len(cells) or is_long or not np.isfinite(vector).all():
            raise InputError(
                f"{path}:{number}: expected a word and {width or 'its'} numbers. Give word2vec's text format."
            )
        rows.setdefault("_".join(cells[:-width]), vector)
    if not rows or count < stated:
        raise InputError(
            f"{path}: has {count:,} vectors{f' of the {stated:,} that it states' * bool(stated)}. Use a whole copy."
        )
    return WordVectors({word: row for row, word in enumerate(rows)}, np.array(list(rows.values())))
