"""The sections of a report on embedders."""

from collections.abc import Iterator, Sequence

from wordferry.tasks.embed.evaluation import evaluate, read_test
from wordferry.tasks.report.page import Section
from wordferry.tasks.report.runs import Entry, table
from wordferry.tasks.report.understanding import Given, score_table

_SHOWN = 12


def sections(entries: Sequence[Entry], given: Given) -> Iterator[Section]:
    if not given.test:
        return
    test = read_test(entries[0].model, given.test, given.columns, given.encoding)
    scores, samples = zip(*(evaluate(entry.model, test) for entry in entries), strict=True)
    yield "Scores", score_table(entries, scores, ["spearman", "pearson", "accuracy"])
    rows = [[row[0].source, row[0].reference, *(x.translation for x in row)] for row in zip(*samples, strict=True)]
    yield "Examples", table(["Text", "Right", *(entry.label for entry in entries)], rows[:: len(rows) // _SHOWN + 1])
