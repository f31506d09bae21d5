"""From the corpora as read to the clean pairs of each direction, with an account of every pair."""

from collections.abc import Sequence
from dataclasses import replace

from wordferry.core.errors import InputError
from wordferry.core.progress import Progress, counted
from wordferry.core.settings import DataSettings
from wordferry.core.spool import spooled
from wordferry.corpus import Corpus, clean
from wordferry.corpus.cleaning import with_more
from wordferry.corpus.splitting import sentence_key, set_aside
from wordferry.text.languages import same_language

_REASONS = {
    "empty": "with an empty side",
    "too_long": "over data.max_characters",
    "length_ratio": "over data.max_ratio",
    "duplicate": "repeated",
}


def split(
    corpora: Sequence[Corpus], given: Sequence[Corpus], settings: DataSettings, progress: Progress
) -> tuple[list[Corpus], list[Corpus]]:
    """The pairs of each direction to train on, and those to validate on: the `given` ones, or some held out."""
    if len(corpora) > 1 or settings.both_directions:
        corpora = _with_common_labels(corpora)
    train, valid = [], []
    for corpus in corpora:
        train.append(_clean(corpus, settings, "training", progress))
        if settings.filter_language or settings.filter_alignment:
            from wordferry.tasks.translate.filters import filtered

            train[-1] = filtered(train[-1], settings, progress)
        if not given:
            train[-1], held = _hold_out(train[-1], settings, progress)
            valid.append(held)
    directions = [*train, *(corpus.turned() for corpus in train if settings.both_directions)]
    valid += [_as_one_of(_clean(corpus, settings, "validation", progress), directions) for corpus in given]
    if settings.both_directions:
        valid += [corpus.turned() for corpus in valid]
    train, valid = _joined(directions), _joined([corpus for corpus in valid if corpus.pairs])
    if given or settings.valid_share:
        _tell_overlap(train, valid, progress)
    elif len(train) > 1:
        train = _without_sources_of(valid, train, progress)
    return train, valid


def _with_common_labels(corpora: Sequence[Corpus]) -> list[Corpus]:
    """One label for each language, where files say `en` and `eng`. Varieties such as pt-BR keep their own."""
    for corpus in corpora:
        if not all(corpus.languages) or corpus.source_language == corpus.target_language:
            raise InputError(
                f"A model of several directions needs the two languages of {corpus.descriptions[0].split(';')[0]}. "
                "Name them, as in --columns en,fr, once for each corpus."
            )
    labels = [str(label) for corpus in corpora for label in corpus.languages]

    def common(label: str | None) -> str:
        plain = [other for other in labels if same_language(label, other) and f"{label}{other}".isalpha()]
        return plain[0] if plain else str(label)

    return [
        replace(c, source_language=common(c.source_language), target_language=common(c.target_language))
        for c in corpora
    ]


def _clean(corpus: Corpus, settings: DataSettings, purpose: str, progress: Progress) -> Corpus:
    for description in corpus.descriptions:
        progress.say(f"Read {description}")
    cleaned = clean(corpus.pairs, max_characters=settings.max_characters, max_ratio=settings.max_ratio)
    dropped = ", ".join(f"{count:,} {_REASONS[reason]}" for reason, count in cleaned.dropped.items()) or "none"
    if not cleaned.pairs:
        raise InputError(
            f"No {purpose} pair is left in {corpus.descriptions[0]} (dropped: {dropped}). Check the files."
        )
    identical = f" Both sides are identical in {cleaned.identical:,}." if cleaned.identical else ""
    progress.say(f"Kept {counted(len(cleaned.pairs), f'{purpose} pair')}; dropped {dropped}.{identical}")
    return corpus.with_pairs(cleaned.pairs)


def _hold_out(corpus: Corpus, settings: DataSettings, progress: Progress) -> tuple[Corpus, Corpus]:
    kept, held = set_aside(corpus.pairs, settings)
    progress.say(f"Held out {counted(len(held), 'pair')} for validation, and left {len(kept):,} for training.")
    return corpus.with_pairs(kept), corpus.with_pairs(held)


def _as_one_of(corpus: Corpus, directions: Sequence[Corpus]) -> Corpus:
    """A validation corpus with the labels of the direction that it belongs to, turned round if need be."""
    if len(directions) == 1:  # it was read for that one
        return directions[0].with_pairs(corpus.pairs)
    for is_same in (lambda a, b: a == b, same_language):
        for way in corpus, corpus.turned():
            for direction in directions:
                if all(map(is_same, way.languages, direction.languages)):
                    return direction.with_pairs(way.pairs)
    raise InputError(
        f"The validation corpus is {corpus.name}, and training has {', '.join(c.name for c in directions)}. "
        "Name its languages with --columns, or score other directions with `wordferry evaluate`."
    )


def _joined(corpora: Sequence[Corpus]) -> list[Corpus]:
    """One corpus for each direction."""
    joined: dict[object, Corpus] = {}
    for corpus in corpora:
        earlier = joined.get(corpus.languages)
        joined[corpus.languages] = with_more(earlier, corpus.pairs) if earlier else corpus
    return list(joined.values())


def _sources(corpora: Sequence[Corpus]) -> set[str]:
    return {sentence_key(source) for corpus in corpora for source, _ in corpus.pairs}


def _tell_overlap(train: Sequence[Corpus], valid: Sequence[Corpus], progress: Progress) -> None:
    for corpus in valid:
        sources = (source for other in train if other.languages == corpus.languages for source, _ in other.pairs)
        seen = {source for source, _ in corpus.pairs}.intersection(sources)
        if count := sum(source in seen for source, _ in corpus.pairs):
            which = f" {corpus.name}" * (len(train) > 1)
            progress.say(f"{count:,} of the {len(corpus.pairs):,}{which} validation sources also occur in training.")


def _without_sources_of(valid: Sequence[Corpus], train: Sequence[Corpus], progress: Progress) -> list[Corpus]:
    """What one direction holds out, another may have as a source."""
    held = _sources(valid)
    kept = [c.with_pairs(spooled(x for x in c.pairs if sentence_key(x[0]) not in held) or c.pairs) for c in train]
    if count := sum(len(c.pairs) for c in train) - sum(len(c.pairs) for c in kept):
        progress.say(f"Left out {counted(count, 'more pair')} whose source is held out in some direction.")
    return kept
