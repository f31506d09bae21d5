"""Learn what turns each side's text into ids."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from wordferry.bundle.config import CASING, SOURCE_TOKENIZER, TOKENIZER, Side
from wordferry.core.errors import SettingsError
from wordferry.core.generation import Tag
from wordferry.core.settings import Settings, TextSettings
from wordferry.core.spool import sample
from wordferry.corpus import Corpus, Pair
from wordferry.subword.tokenizer import Tokenizer, tag_piece
from wordferry.subword.vocabulary import RESERVED, learn_tokenizer
from wordferry.subword.words import WordTokenizer, learn_words
from wordferry.tasks.translate.stand_ins import PIECES
from wordferry.text.languages import base_language
from wordferry.text.preparation import INDIC, Preparation, Steps, learn_casing
from wordferry.training.batching import shares

_WORD_PAIRS = 1_000_000
SUBWORD_PAIRS = 100_000  # more would cost time and change only rare pieces


@dataclass(frozen=True)
class Vocabularies:
    sides: tuple[Side, Side]
    size: int  # of both together
    files: dict[str, bytes]  # for the model folder
    tags: dict[str, Tag]  # of each target language, in a model of several directions


def learn_vocabularies(corpora: Sequence[Corpus], settings: Settings) -> Vocabularies:
    text, size = settings.text, settings.model.vocabulary
    languages = [_only({corpus.languages[side] for corpus in corpora}) for side in range(2)]
    targets = sorted({str(corpus.target_language) for corpus in corpora}) if len(corpora) > 1 else []
    stand_ins = PIECES if settings.data.copying_share else []
    if size <= (least := RESERVED + len(targets) + len(stand_ins)):
        raise SettingsError(f"Setting model.vocabulary must be over {least}: bytes and control tokens take that many.")
    steps = _steps(text, corpora)
    pairs: list[Pair] = []
    seen = []
    for corpus, share in zip(corpora, shares([len(x.pairs) for x in corpora], settings.data.temperature), strict=True):
        most = int(share * (_WORD_PAIRS if text.units == "word" else SUBWORD_PAIRS)) + 1
        if text.joint and settings.data.both_directions and corpus.languages[::-1] in seen:
            continue  # the same sentences, turned round
        seen.append(corpus.languages)
        pairs += sample(corpus.pairs, most, settings.data.split_seed)
    casing = learn_casing(target for _, target in pairs) if text.lowercase else {}
    preparations = (Preparation(side, language, {}) for side, language in zip(steps, languages, strict=True))
    texts = [[way.apply(pair[side]) for pair in pairs] for side, way in enumerate(preparations)]

    def learn(sides: list[list[str]], tags: Sequence[str] = ()) -> Tokenizer | WordTokenizer:
        if text.units == "word":
            return learn_words(sides, size, text.min_count, [*tags, *stand_ins])
        return learn_tokenizer(chain(*sides), size, text.min_count, [*tags, *stand_ins], text.units)

    for_source = learn(texts if text.joint else texts[:1], list(map(tag_piece, targets)))
    for_target = for_source if text.joint else learn(texts[1:])
    shift, kind = 0 if text.joint else len(for_target), "words" if text.units == "word" else "wordferry"
    source, target = (
        Side.model_validate({"language": language, "tokenizer_kind": kind, "preparation": side})
        for side, language in zip(steps, languages, strict=True)
    )
    source = source.model_copy(update={"shift": shift, "tokenizer": SOURCE_TOKENIZER if shift else TOKENIZER})
    files = {source.tokenizer: for_source.json, TOKENIZER: for_target.json}
    files |= {CASING: json.dumps(casing, ensure_ascii=False)} if text.lowercase else {}
    return Vocabularies(
        (source, target),
        shift + len(for_source),
        {name: content.encode() for name, content in files.items()},
        {label: Tag(source=(shift + for_source.pieces.index(tag_piece(label)),)) for label in targets},
    )


def _only(labels: set[str | None]) -> str | None:
    return labels.pop() if len(labels) == 1 else None


def _steps(text: TextSettings, corpora: Sequence[Corpus]) -> list[Steps]:
    """For each side. The Indic steps apply to an Indic language alone, and Moses then splits the other."""
    if len(corpora) > 1 and (text.tokenize, text.normalize, text.lowercase) != ("none", "none", False):
        raise SettingsError("text.tokenize, normalize and lowercase serve a model of one direction. Leave them out.")
    are_indic = [base_language(language) in INDIC for language in corpora[0].languages]
    if "indic" in (text.tokenize, text.normalize) and not any(are_indic):
        raise SettingsError(
            f"Indic normalising and tokenising need a side in one of {', '.join(sorted(INDIC))}. "
            "Name the languages, as in --columns en,mr."
        )
    return [
        Steps(
            normalize=text.normalize if is_indic else "none",
            tokenize="moses" if text.tokenize == "indic" and not is_indic else text.tokenize,
            lowercase=text.lowercase,
        )
        for is_indic in are_indic
    ]
