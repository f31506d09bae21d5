"""Score a tagger on whole spans, as conlleval does."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from wordferry.core.errors import InputError, WordferryWarning
from wordferry.core.progress import counted
from wordferry.corpus import Pair
from wordferry.corpus.conll import read_conll, sentences_of
from wordferry.metrics.labels import LabelScore, Tally, label_table
from wordferry.metrics.spans import WordSpan, marks_spans, spans_of
from wordferry.tasks.learning.report import Sample
from wordferry.tasks.tag.schemes import as_bioes
from wordferry.tasks.tag.tagger import Tagger


@dataclass(frozen=True)
class SpanScores:
    """From 0 to 1. A span is right if its label and both its ends are. `accuracy` is that of the words' tags."""

    precision: float
    recall: float
    f1: float
    accuracy: float
    labels: dict[str, LabelScore]
    sentences: int

    @property
    def figures(self) -> dict[str, float | None]:
        return {"f1": self.f1, "accuracy": self.accuracy}

    @property
    def merit(self) -> float:
        return self.f1

    @property
    def summary(self) -> str:
        return f"F1 {100 * self.f1:.2f}"

    def table(self) -> list[str]:
        rows = {"F1": self.f1, "precision": self.precision, "recall": self.recall, "accuracy": self.accuracy}
        return [*(f"{name:<9}  {100 * x:6.2f}" for name, x in rows.items()), "", *label_table(self.labels)]


def tags_in(pairs: Sequence[Pair]) -> set[str]:
    return {tag for _, side in pairs for tags in sentences_of(side) for tag in tags}


def read_test(model: Tagger, files: Sequence[str | Path], columns: str | None, encoding: str | None) -> Sequence[Pair]:
    rules, tags = model.config.reading, tags_in(pairs := read_conll(files, columns, encoding).pairs)
    theirs, ours = ({x for _, _, x in spans_of(sorted(some), rules.has_spans)} for some in (tags, rules.labels))
    if (rules.has_spans and not marks_spans([*tags, "B"])) or (theirs and not theirs & ours):
        raise InputError(
            f"{files[0]}: has such tags as {', '.join(sorted(tags)[:4])}, and the model has "
            f"{', '.join(rules.labels[:4])}. Choose their column, as in --columns word,-,tag."
        )
    if unseen := sorted(theirs - ours):
        message = f"The model lacks {counted(len(unseen), 'label')}, such as {unseen[0]!r}. Those count as its errors."
        warnings.warn(message, WordferryWarning, 3)
    return pairs


def evaluate_files(model: Tagger, files: Sequence[str | Path], columns: str | None, encoding: str | None) -> SpanScores:
    return evaluate(model, read_test(model, files, columns, encoding))[0]


def evaluate(model: Tagger, pairs: Sequence[Pair]) -> tuple[SpanScores, list[Sample]]:
    documents, has_spans = [sentences_of(words) for words, _ in pairs], model.config.reading.has_spans
    gold, tally, samples, equal = chain.from_iterable(sentences_of(x) for _, x in pairs), Tally(), [], 0
    for words, tags, right_tags in zip(chain(*documents), chain(*model.tag_words(documents)), gold, strict=True):
        chosen, right = spans_of(tags, has_spans), spans_of(right_tags, has_spans)
        tally.add(*([label for _, _, label in spans] for spans in (right, chosen, set(right) & set(chosen))))
        equal += sum(map(str.__eq__, *(as_bioes(x) if has_spans else x for x in (tags, right_tags))))
        samples.append(Sample(" ".join(words), _shown(words, chosen), _shown(words, right)))
    overall, accuracy = tally.overall(), equal / sum(map(len, chain(*documents)))
    scores = SpanScores(
        overall["precision"], overall["recall"], overall["f1"], accuracy, tally.by_label(), len(samples)
    )
    return scores, [sample for sample in samples if sample.reference]


def _shown(words: Sequence[str], spans: Sequence[WordSpan]) -> str:
    return " ".join(f"[{' '.join(words[start:end])}]{label}" for start, end, label in spans)
