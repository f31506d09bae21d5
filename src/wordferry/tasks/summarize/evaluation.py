"""Score summaries with ROUGE, beside what a text's first sentences score."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import fmean

from wordferry.core.errors import InputError, WordferryWarning
from wordferry.core.progress import counted
from wordferry.core.spool import spooled
from wordferry.corpus import Corpus, Pair
from wordferry.corpus.records import SUMMARIES, read_records
from wordferry.metrics.rouge import NAMES, rouge
from wordferry.tasks.learning.report import Sample
from wordferry.tasks.summarize.summarizer import Summarizer
from wordferry.tasks.summarize.textrank import sentences_of


@dataclass(frozen=True)
class Rouge:
    """F1, from 0 to 100.

    Attributes:
        baseline: the three scores of each text's first `baseline_sentences`, as many as the references have.
    """

    rouge1: float
    rouge2: float
    rougeL: float
    baseline: dict[str, float]
    baseline_sentences: int
    texts: int
    accuracy = None  # teacher-forced, which is not measured

    @property
    def figures(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in NAMES}

    @property
    def merit(self) -> float:
        return self.rouge1

    @property
    def summary(self) -> str:
        return f"ROUGE-1 {self.rouge1:.2f} and ROUGE-2 {self.rouge2:.2f}"

    def table(self) -> list[str]:
        first = f"first {self.baseline_sentences} sentences" if self.baseline_sentences > 1 else "first sentence"
        rows = [
            f"ROUGE-{name[-1]}    {getattr(self, name):9.2f}  {self.baseline[name]:{len(first)}.2f}" for name in NAMES
        ]
        return [f"{'':<11}summaries  {first}", *rows]


def read_summaries(paths: Sequence[str | Path], columns: str | None, encoding: str | None) -> Corpus:
    parts = [read_records(path, SUMMARIES, columns, encoding) for path in paths]
    return Corpus(spooled(chain.from_iterable(x.pairs for x in parts)), None, None, [x.description for x in parts])


def evaluate_files(
    model: Summarizer, files: Sequence[str | Path], columns: str | None, encoding: str | None, beam: int | None = None
) -> Rouge:
    read = read_summaries(files, columns, encoding).pairs
    if not (pairs := [pair for pair in read if all(map(str.strip, pair))]):
        raise InputError("No record has both a text and its summary. Check the files, and --columns.")
    if skipped := len(read) - len(pairs):
        warnings.warn(f"The scores leave out {counted(skipped, 'record')} with an empty side.", WordferryWarning, 3)
    return evaluate(model, pairs, beam)[0]


def evaluate(model: Summarizer, pairs: Sequence[Pair], beam: int | None = None) -> tuple[Rouge, list[Sample]]:
    texts, references = ([pair[side] for pair in pairs] for side in range(2))
    count = max(1, round(fmean(len(sentences_of(reference)) for reference in references)))
    summaries = model.summarize(texts, beam=beam, sentences=None if model.passes else count)
    baseline = rouge([" ".join(sentences_of(text)[:count]) for text in texts], references)
    scores = Rouge(**rouge(summaries, references), baseline=baseline, baseline_sentences=count, texts=len(texts))
    return scores, list(map(Sample, texts, summaries, references))
