"""The sections of a report on taggers."""

from collections.abc import Iterator, Sequence

from wordferry.tasks.report.page import Section
from wordferry.tasks.report.runs import Entry, table
from wordferry.tasks.report.understanding import Given, label_table, score_table
from wordferry.tasks.tag.evaluation import evaluate, read_test

_SHOWN = 12


def sections(entries: Sequence[Entry], given: Given) -> Iterator[Section]:
    if not given.test:
        return
    results = [evaluate(x.model, read_test(x.model, given.test, given.columns, given.encoding)) for x in entries]
    yield "Scores", score_table(entries, [x for x, _ in results], ["f1", "precision", "recall", "accuracy"])
    for entry, (scores, samples) in zip(entries, results, strict=True):
        wrong = [sample for sample in samples if sample.translation != sample.reference]
        yield f"Labels: {entry.name}", label_table(scores.labels)
        yield f"Some errors: {entry.name}", table(["Sentence", "Chosen", "Right"], wrong[:: len(wrong) // _SHOWN + 1])
