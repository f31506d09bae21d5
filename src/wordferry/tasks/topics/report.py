"""The sections of a report on topic models."""

from collections.abc import Iterator, Sequence

from wordferry.tasks.report.page import Section
from wordferry.tasks.report.runs import Entry, table
from wordferry.tasks.report.understanding import Given
from wordferry.tasks.topics.evaluation import evaluate
from wordferry.tasks.understanding.tables import read_documents

_LONGEST = 200


def sections(entries: Sequence[Entry], given: Given) -> Iterator[Section]:
    texts = [x for x, _ in read_documents(given.test, given.columns, given.encoding).pairs] if given.test else []
    for entry in entries:
        yield f"Topics: {entry.name}", entry.model.svg()
        if texts:
            scores, typical = evaluate(entry.model, texts), entry.model.mix(texts).argmax(axis=0)
            rows = [
                [x["number"], f"{x['coherence']:.3f}", " ".join(x["words"]), texts[row][:_LONGEST]]
                for x, row in zip(scores.topics, typical, strict=True)
            ]
            yield (
                f"Coherence {scores.coherence:.3f}: {entry.name}",
                table(["Topic", "Coherence", "Words", "Most typical text"], rows),
            )
