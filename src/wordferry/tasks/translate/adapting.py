"""Fit a trained model to the corpus that it is to be fine-tuned on: its vocabulary and weights."""

import json
import math
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from wordferry.bundle.config import CASING, LANGUAGES, LEXICON, ModelConfig, Side
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import SettingsError
from wordferry.core.generation import Tag
from wordferry.core.settings import Settings
from wordferry.core.spool import sample
from wordferry.corpus import Corpus
from wordferry.simd.arrays import Array
from wordferry.subword import extending
from wordferry.subword.extending import Extension, Wish
from wordferry.subword.tokenizer import tag_piece
from wordferry.tasks.learning import planner
from wordferry.tasks.learning.task import Blueprint
from wordferry.tasks.translate.new_languages import NewLanguages
from wordferry.tasks.translate.vocabularies import SUBWORD_PAIRS
from wordferry.text.preparation import Preparation, Steps, learn_casing


def adapt(base: ModelFolder, corpora: Sequence[Corpus], settings: Settings) -> Blueprint:
    """The model with pieces for the corpora's new characters and tags for their new languages."""
    old, files = base.config, base.files()
    languages = NewLanguages(old, corpora)
    if languages.has_new and any(side.preparation != Steps() for side in (old.source, old.target)):
        raise SettingsError(
            f"The model of --from prepares its text for {old.direction} (text.normalize, tokenize or lowercase), "
            f"so it cannot learn {corpora[-1].name}. Fine-tune another model."
        )
    if old.target.preparation.lowercase:
        casing = learn_casing(target for _, target in sample(corpora[0].pairs, SUBWORD_PAIRS, seed=0))
        files[CASING] = json.dumps(casing | json.loads(files[CASING]), ensure_ascii=False).encode()
    for_source, for_target = _extensions(old, files, corpora, languages, settings.text.min_count)
    files |= {old.source.tokenizer: for_source.json.encode(), old.target.tokenizer: for_target.json.encode()}

    # A source's own ids follow the target's, and so move up.
    moved = len(for_target.parts) if old.source.shift else 0
    parts = dict(enumerate(for_target.parts, for_target.first))  # for each new id, the old ones that it is like
    if shift := old.source.shift:
        first = shift + moved + for_source.first
        parts |= {token: [shift + x for x in part] for token, part in enumerate(for_source.parts, first)}
    size = max(old.model.vocabulary + moved, max(parts, default=0) + 1)
    rows = np.array([parts[x][0] if x in parts else x - moved * (x >= shift) for x in range(size)])  # the old ids
    source = old.source.model_copy(update={"shift": old.source.shift + moved})

    def shifted(tags: Mapping[str, Tag]) -> dict[str, Tag]:
        return {label: Tag(source=tuple(x + moved for x in t.source), target=t.target) for label, t in tags.items()}

    rules = old.generation.model_copy(
        update={"targets": shifted(old.generation.targets), **settings.search.model_dump()}
    )
    shape = old.model.model_copy(update={"vocabulary": size})
    config = old.model_copy(update={"source": source, "model": shape, "generation": rules})
    config, models = languages.added_to(config, source.shift + for_source.first)
    parts |= {token: rows[like].tolist() for token, like in models.items()}
    if LANGUAGES in files:
        counts = {label: np.array(row)[rows].tolist() for label, row in base.token_counts().items()}
        files[LANGUAGES] = json.dumps(counts).encode()
    if languages.has_new:
        files.pop(LEXICON, None)
    run = {"new_tokens": len(parts), "has_new_language": languages.has_new}
    return Blueprint(config.model_copy(update={"run": run}), files, _Grown(base, rows, parts))


def _extensions(
    config: ModelConfig, files: Mapping[str, bytes], corpora: Sequence[Corpus], new: NewLanguages, min_count: int
) -> tuple[Extension, Extension]:
    """Of the source's tokenizer and the target's."""
    sides, tags = (config.source, config.target), list(map(tag_piece, new.tagged))
    pairs = [pair for corpus in corpora for pair in sample(corpus.pairs, SUBWORD_PAIRS // len(corpora), seed=0)]
    texts = [
        list(map(Preparation(side.preparation, side.language, {}).apply, its_texts))
        for side, its_texts in zip(sides, zip(*pairs, strict=True), strict=True)
    ]
    stored, most = [files[side.tokenizer].decode() for side in sides], int(6 * math.sqrt(planner.corpus_tokens(pairs)))
    most = max(most, 100)
    if config.is_published:  # the two share their ids
        characters = list(dict.fromkeys(chain(*map(extending.unknown_characters, stored, texts))))
        for_source, for_target = (extending.extend_published(one, tags, characters) for one in stored)
        return for_source, for_target

    def extend(side: Side, wish: Wish) -> Extension:
        if side.tokenizer_kind == "words":
            return extending.extend_words(files[side.tokenizer].decode(), wish, min_count)
        return extending.extend_bpe(files[side.tokenizer].decode(), wish)

    if not config.source.shift:
        return (both := extend(config.source, Wish(texts[0] + texts[1], tags, most, new.has_new))), both
    return extend(sides[0], Wish(texts[0], tags, most, new.has_new)), extend(
        sides[1], Wish(texts[1], (), most, new.has_new)
    )


class _Grown:
    """A model's weights, with a row for each new token. None of those is an output until training makes it one."""

    cached: Path | None = None

    def __init__(self, base: ModelFolder, rows: Array, parts: Mapping[int, list[int]]) -> None:
        self._weights, self._rows, self._parts = base.weights, rows, parts
        self._by_token = {"embedding", base.config.model.output_name, "output_bias", "is_output"}

    def __getitem__(self, name: str) -> Array:
        return self.rows(name, slice(None))

    def rows(self, name: str, part: slice) -> Array:
        if name not in self._by_token or not self._parts:
            return self._weights.rows(name, part)
        grown = (old := self._weights[name])[self._rows]
        for token, like in self._parts.items():
            grown[token] = False if name == "is_output" else old[like].mean(axis=0)
        if old.ndim == 2:  # those that all stood for one token, such as the unknown one, must start apart
            alike = [token for token, like in self._parts.items() if len(like) == 1]
            some = old[:: len(old) // 2000 + 1]
            grown[alike] = np.random.default_rng(0).normal(some.mean(0), some.std(0), (len(alike), old.shape[1]))
        return grown[part]
