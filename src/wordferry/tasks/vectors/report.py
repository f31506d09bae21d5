"""The sections of a report on word vectors."""

from collections.abc import Iterator, Sequence

from wordferry.drawing.markup import element
from wordferry.tasks.report.page import Section
from wordferry.tasks.report.runs import Entry
from wordferry.tasks.report.understanding import Given
from wordferry.tasks.vectors.evaluation import evaluate_files


def sections(entries: Sequence[Entry], given: Given) -> Iterator[Section]:
    for entry in entries:
        if given.test:
            scores = evaluate_files(entry.model, given.test, given.columns, given.encoding)
            yield f"Scores: {entry.name}", element("pre", "\n".join(scores.table()))
        yield f"Frequent words: {entry.name}", entry.model.svg()
