"""The sections of a report on classifiers."""

import json
import random
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from wordferry.audio.reading import read_sound
from wordferry.core.errors import WordferryWarning
from wordferry.core.hearing import SPEECH_RATE
from wordferry.core.progress import counted
from wordferry.core.reading import APART
from wordferry.corpus import Pair
from wordferry.drawing.charts import Series, line_chart
from wordferry.drawing.markup import element
from wordferry.tasks.classify.evaluation import LabelScores, evaluate, read_test
from wordferry.tasks.classify.labels import Labelled
from wordferry.tasks.learning.report import Sample
from wordferry.tasks.report.page import Section
from wordferry.tasks.report.runs import Entry, charts, table
from wordferry.tasks.report.sounds import SHOWN_SECONDS, pictures
from wordferry.tasks.report.understanding import Given, label_table, score_table

_MOST_LABELS, _EXPLAINED, _LONGEST = 30, 5, 400
_SHARES = 1 / 16, 1 / 8, 1 / 4, 1 / 2
_LEAST_SECONDS = 10


def sections(entries: Sequence[Entry], given: Given) -> Iterator[Section]:
    if not given.test:
        return
    tests = [read_test(entry.model, given.test, given.columns, given.encoding) for entry in entries]
    results = [evaluate(entry.model, test) for entry, test in zip(entries, tests, strict=True)]
    yield "Scores", score_table(entries, [x for x, _ in results], ["accuracy", "precision", "recall", "f1", "micro_f1"])
    for entry, test, (scores, samples) in zip(entries, tests, results, strict=True):
        yield f"Labels: {entry.name}", label_table(scores.labels)
        if scores.confusion:
            yield f"Confusion matrix: {entry.name}", _confusion(scores)
        if test.are_sounds:
            yield f"Some recordings: {entry.name}", _drawn(samples)
        else:
            yield f"The words that decided: {entry.name}", _explained(entry, test, samples)
    if not given.train:
        yield "Accuracy by training size", element("p", "Add --train CORPUS to train each model again on parts of it.")
        return
    series = [_by_size(entry, test, x, given) for entry, test, (x, _) in zip(entries, tests, results, strict=True)]
    yield "Accuracy by training size", charts(entries, line_chart(series, "examples", "Accuracy on the test corpus, %"))


def _confusion(scores: LabelScores) -> object:
    labels = list(scores.labels)[:_MOST_LABELS]

    def cell(right: str, chosen: str) -> object:
        count = scores.confusion.get(right, {}).get(chosen, 0)
        strength = 0.6 * (count / max(scores.labels[right]["support"], 1)) ** 0.5
        colour = f"rgba({'0,114,178' if right == chosen else '213,94,0'},{strength:.2f})"
        return element("div", count or "·", style=f"background:{colour};text-align:end;padding:0 .4em")

    return table(["Right ↓ Chosen →", *labels], [[right, *(cell(right, x) for x in labels)] for right in labels])


def _drawn(samples: Sequence[Sample]) -> Iterator[object]:
    """Errors first."""
    for path, chosen, right in sorted(samples, key=lambda x: x.translation == x.reference)[:_EXPLAINED]:
        yield element("h3", f"{Path(path).name}: {right}, heard as {chosen}")
        yield pictures(read_sound(path, SPEECH_RATE, SHOWN_SECONDS), SPEECH_RATE)


def _explained(entry: Entry, test: Labelled, samples: Sequence[Sample]) -> object:
    """Some texts that it got right, and some that it got wrong."""
    rows = []
    for is_right in True, False:
        some = [i for i, x in enumerate(samples) if (x.translation == x.reference) == is_right]
        for number in some[:: len(some) // _EXPLAINED + 1]:
            parts = tuple(test.pairs[number][0].split(APART))
            with warnings.catch_warnings(action="ignore", category=WordferryWarning):
                words = entry.model.explain(parts if parts[1:] else parts[0])
            text, chosen, right = samples[number]
            shown = ", ".join(f"{word} {fall:+.1f}" for word, fall in words)
            rows.append([text[:_LONGEST] + "…" * (len(text) > _LONGEST), right, chosen, shown])
    return table(["Text", "Right", "Chosen", "Words, with the log-odds that each adds"], rows)


def _by_size(entry: Entry, test: Labelled, whole: LabelScores, given: Given) -> Series:
    """Each part gets its share of the time that the model took."""
    train, config, points = read_test(entry.model, given.train, given.columns, given.encoding), entry.model.config, []
    pairs = [(str(Path(x).absolute()) if train.are_sounds else x, side) for x, side in train.pairs]
    random.Random(0).shuffle(pairs)
    options: dict[str, Any] = {"source": config.source.language, "settings": {"multi_label": train.is_multi_label}}
    if config.is_published:
        options["from_model"] = config.run.get("tuned_from") or config.run.get("origin")
    elif config.reading.members == 1:
        options["settings"] |= {"text": config.text, "model": config.model.model_dump(exclude={"vocabulary"})}
    for share in _SHARES:
        some = pairs[: int(share * len(pairs))]
        if 1 < len({side for _, side in some}) <= len(some) / 2 or (train.is_multi_label and len(some) > 50):
            given.progress.say(f"Training {entry.name} again, on {counted(len(some), 'example')}.")
            seconds = max(share * config.run.get("seconds", 0), _LEAST_SECONDS)
            points.append((len(some), 100 * evaluate(_trained(some, given, time=seconds, **options), test)[0].accuracy))
    return Series(entry.name, entry.colour, [*points, (len(pairs), 100 * whole.accuracy)])


def _trained(pairs: Sequence[Pair], given: Given, **options: Any) -> Any:
    rows = (dict(zip(("label", "text", "second"), (side, *text.split(APART)), strict=False)) for text, side in pairs)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore", category=WordferryWarning):
        (file := Path(folder, "part.jsonl")).write_text("".join(json.dumps(row) + "\n" for row in rows))
        model = given.trainer(file, out=Path(folder, "model"), task="classify", quiet=True, **options)
    if model.report.interrupted:  # training took the Ctrl-C for itself
        raise KeyboardInterrupt
    return model
