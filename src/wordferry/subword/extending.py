"""Add pieces to a tokenizer, for new characters and languages. Its old pieces keep their ids."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import tokenizers

from wordferry.core.tokens import UNKNOWN
from wordferry.subword.bpe import learn_merges
from wordferry.subword.library import LibraryTokenizer, added_token, control_piece
from wordferry.subword.tokenizer import BYTE_PIECES
from wordferry.subword.vocabulary import count_bpe_runs, count_runs
from wordferry.subword.words import WORDS

_LEAST_COUNT = 20  # of a pair to merge: the model must learn the new piece from these


class Wish(NamedTuple):
    texts: Sequence[str]
    tags: Sequence[str]  # pieces that no text holds
    most: int  # other new pieces
    is_new_language: bool


class Extension(NamedTuple):
    json: str
    first: int  # the first new id. The tags come first.
    parts: list[list[int]]  # for each new piece, the old ids that stood for it


def extend_bpe(stored: str, wish: Wish) -> Extension:
    """Characters that were spelled in bytes; then merges with those, or any merges for a new language.

    A unigram vocabulary gains only the characters.
    """
    description = json.loads(stored)
    is_bpe = isinstance(pieces := description["model"]["vocab"], dict)
    ids: dict[str, int] = pieces if is_bpe else {piece: number for number, (piece, _) in enumerate(pieces)}
    first, runs = len(ids), count_bpe_runs(wish.texts)[0]
    parts: dict[str, list[int]] = {tag: [UNKNOWN] for tag in wish.tags}
    characters = Counter(character for run, count in runs.items() for character in run * count if character not in ids)
    for character, _ in characters.most_common(wish.most):
        parts[character] = [ids[BYTE_PIECES[byte]] for byte in character.encode()]
    ids |= {piece: number for number, piece in enumerate(parts, first)}
    if not is_bpe:
        pieces += [[piece, least] for least in [min(score for _, score in pieces)] for piece in parts]
    elif characters or wish.is_new_language:
        model = tokenizers.Tokenizer.from_str(json.dumps(description)).model
        words = (([x.value for x in model.tokenize(run)], n) for run, n in runs.items() if ids.keys() >= set(run))
        for merge in learn_merges(words, _LEAST_COUNT):
            if len(parts) >= wish.most + len(wish.tags):
                break
            if ids.keys() >= set(merge) and (wish.is_new_language or parts.keys() & merge):
                description["model"]["merges"].append(merge)
                if (piece := "".join(merge)) not in ids:
                    parts[piece], ids[piece] = [x for side in merge for x in parts.get(side, [ids[side]])], len(ids)
    return Extension(json.dumps(description, ensure_ascii=False), first, list(parts.values()))


def extend_words(stored: str, wish: Wish, min_count: int) -> Extension:
    description = json.loads(stored)
    first, counts = len(ids := description["model"]["vocab"]), count_runs(wish.texts, WORDS)[0]
    new = [*wish.tags, *[x for x, count in counts.most_common() if count >= min_count and x not in ids][: wish.most]]
    ids |= {piece: number for number, piece in enumerate(new, first)}
    return Extension(json.dumps(description, ensure_ascii=False), first, [[UNKNOWN]] * len(new))


def unknown_characters(stored: str, texts: Sequence[str]) -> list[str]:
    """Those that a published tokenizer has no piece for, most frequent first."""
    tokenizer, backend = LibraryTokenizer(stored), tokenizers.Tokenizer.from_str(stored)
    counts = Counter[str]()
    for word, count in Counter(word for text in texts for word in text.split()).items():
        counts.update((backend.normalizer.normalize_str(word) if backend.normalizer else word) * count)
    return [character for character, _ in counts.most_common() if tokenizer.unknown in tokenizer.encode(character)]


def extend_published(stored: str, tags: Sequence[str], characters: Sequence[str]) -> Extension:
    backend, description = tokenizers.Tokenizer.from_str(stored), json.loads(stored)
    model: dict[str, Any] = description["model"]
    first, new = len(tokenizer := LibraryTokenizer(stored)), [*map(control_piece, tags), *characters]
    old = [backend.id_to_token(number) for number in range(backend.get_vocab_size())]
    taken = set(old[:first])  # by the other side's tokenizer, a character may be unknown that this one has
    pieces = [*old[:first], *(control_piece(x) if x in taken else x for x in new)]
    pieces += [piece for piece in old[first:] if piece not in new]
    ids = {piece: number for number, piece in enumerate(pieces)}
    if model["type"] == "Unigram":
        scores = dict(model["vocab"])
        model["vocab"] = [[piece, scores.get(piece, least)] for least in [min(scores.values())] for piece in pieces]
    else:
        model["vocab"] = ids
    added = description["added_tokens"] + [added_token(ids[piece], piece) for piece in new[: len(tags)]]
    description["added_tokens"] = [entry | {"id": ids[entry["content"]]} for entry in added]
    return Extension(json.dumps(description, ensure_ascii=False), first, [[tokenizer.unknown or 0]] * len(new))
