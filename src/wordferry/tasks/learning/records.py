"""From records as read to those to train and validate on, with an account of every one."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TypeVar

from wordferry.core.errors import InputError, SettingsError
from wordferry.core.progress import Progress, counted
from wordferry.core.settings import Settings
from wordferry.core.tasks import WRITERS
from wordferry.corpus import Corpus, Pair
from wordferry.corpus.records import clean_records
from wordferry.corpus.splitting import HELD_OUT_SHARE, set_aside
from wordferry.tasks.learning.job import Request

C = TypeVar("C", bound=Corpus)
Reader = Callable[[Sequence[str | Path], str | None, str | None], C]  # of files, --columns and --encoding


def read_given(request: Request, settings: Settings, read: Reader[C]) -> tuple[C, C | None]:
    """The corpus and any --valid, for a task that is not about two languages."""
    reading, data = request.reading, settings.data
    foreign = {"--source": request.task in WRITERS and reading["source"]}  # for the others, the text's language
    foreign |= {"--target": reading["target"], "--both-directions": data.both_directions}
    foreign |= {
        "--teacher": request.teacher,
        "--source-text": request.source_text,
        "--back-translate": request.target_text,
    }
    foreign |= {"data.filter_language": data.filter_language, "data.filter_alignment": data.filter_alignment}
    if given := [flag for flag, value in foreign.items() if value]:
        raise SettingsError(f"{given[0]} serves translation, and the task is {request.task}. Leave it out.")
    options = only_columns(reading["columns"]), reading["encoding"]
    corpus, valid = read(request.corpus, *options), read(request.valid, *options) if request.valid else None
    for description in [*corpus.descriptions, *(valid.descriptions if valid else ())]:
        request.progress.say(f"Read {description}")
    return corpus, valid


def only_columns(columns: str | Sequence[str] | None) -> str | None:
    if columns is None or isinstance(columns, str):
        return columns
    if len(columns) > 1:
        raise SettingsError("For this task, give --columns once.")
    return next(iter(columns), None)


def split_records(
    corpus: C, valid: C | None, settings: Settings, progress: Progress, share: float = HELD_OUT_SHARE
) -> tuple[list[C], list[C]]:
    corpus = _clean(corpus, "training", progress)
    if valid:
        return [corpus], [_clean(valid, "validation", progress)]
    kept, held = set_aside(corpus.pairs, settings.data, share)
    progress.say(f"Held out {counted(len(held), 'record')} for validation, and left {len(kept):,} for training.")
    return [corpus.with_pairs(kept)], [corpus.with_pairs(held)] * bool(held)


def with_every_label(train: C, held: list[C], labels: Callable[[Pair], Iterable[str]]) -> tuple[C, list[C]]:
    """Give training back those held out that have a label's only examples."""
    known, pairs = {label for pair in train.pairs for label in labels(pair)}, held[0].pairs if held else ()
    rare = {pair: None for pair in pairs if not known.issuperset(labels(pair))}
    left = [pair for pair in pairs if pair not in rare]
    return train.with_pairs(chain(train.pairs, rare)), [train.with_pairs(left)] * bool(left)


def _clean(corpus: C, purpose: str, progress: Progress) -> C:
    cleaned = clean_records(corpus.pairs)
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in cleaned.dropped.items()) or "none"
    if not cleaned.pairs:
        raise InputError(
            f"No {purpose} record is left in {corpus.descriptions[0]} (dropped: {dropped}). Check the files."
        )
    progress.say(f"Kept {counted(len(cleaned.pairs), f'{purpose} record')}; dropped {dropped}.")
    return corpus.with_pairs(cleaned.pairs)
