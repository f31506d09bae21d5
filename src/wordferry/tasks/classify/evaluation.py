"""Score a classifier."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from wordferry.core.errors import InputError, WordferryWarning
from wordferry.core.progress import counted
from wordferry.core.reading import APART
from wordferry.corpus.texts import read_labelled
from wordferry.metrics.labels import LabelScore, Tally, label_table
from wordferry.tasks.classify.classifier import Classifier
from wordferry.tasks.classify.labels import Labelled, labelled
from wordferry.tasks.learning.report import Sample


@dataclass(frozen=True)
class LabelScores:
    """From 0 to 1.

    Attributes:
        accuracy: the share of texts whose labels are all right.
        precision, recall, f1: the mean over the labels that were right or chosen for some text.
        micro_f1: over all decisions together.
        confusion: for each right label, how often each was chosen. It is empty if a text may have several.
    """

    accuracy: float
    precision: float
    recall: float
    f1: float
    micro_f1: float
    labels: dict[str, LabelScore]
    confusion: dict[str, dict[str, int]]
    texts: int

    @property
    def figures(self) -> dict[str, float | None]:
        return {"accuracy": self.accuracy, "f1": self.f1}

    @property
    def merit(self) -> float:
        return self.micro_f1

    @property
    def summary(self) -> str:
        return f"accuracy {self.accuracy:.2%}"

    def table(self) -> list[str]:
        rows = {"accuracy": self.accuracy, "macro F1": self.f1} | (
            {} if self.confusion else {"micro F1": self.micro_f1}
        )
        return [*(f"{name}  {100 * x:6.2f}" for name, x in rows.items()), "", *label_table(self.labels)]


def read_test(model: Classifier, files: Sequence[str | Path], columns: str | None, encoding: str | None) -> Labelled:
    rules = model.config.reading
    read = labelled(read_labelled(files, columns, encoding), rules.is_multi_label, rules.labels)
    if rules.takes_pairs not in (None, read.are_pairs):
        raise InputError(
            f"{files[0]}: the model classifies {'pairs of' if rules.takes_pairs else 'single'} texts. Check --columns."
        )
    if read.are_sounds != bool(model.config.hearing):
        raise InputError(
            f"{files[0]}: the model classifies {'recordings' if model.config.hearing else 'texts'}. Check the file."
        )
    if not (corpus := read.with_pairs(pair for pair in read.pairs if all(pair))).pairs:
        raise InputError(f"{files[0]}: has no text with a label. Check the file, and --columns.")
    if skipped := len(read.pairs) - len(corpus.pairs):
        warnings.warn(f"The scores leave out {counted(skipped, 'row')} without a text or a label.", WordferryWarning, 3)
    check_known(corpus, rules.labels, files[0])
    return corpus


def check_known(corpus: Labelled, labels: Sequence[str], name: object) -> None:
    unseen, known = [x for x in corpus.counts() if x not in labels], ", ".join(labels[:10])
    if unseen and len(unseen) == len(corpus.counts()):
        raise InputError(f"{name}: has none of the model's labels ({known}), but such as {unseen[:3]}. Rename them.")
    if unseen:
        message = f"The model lacks {counted(len(unseen), 'label')}, such as {unseen[0]!r}. Those count as its errors."
        warnings.warn(message, WordferryWarning, 3)


def evaluate_files(
    model: Classifier, files: Sequence[str | Path], columns: str | None, encoding: str | None
) -> LabelScores:
    return evaluate(model, read_test(model, files, columns, encoding))[0]


def evaluate(model: Classifier, corpus: Labelled) -> tuple[LabelScores, list[Sample]]:
    tally, confusion, samples = Tally(), defaultdict[str, Counter[str]](Counter), []
    for (text, side), row in zip(corpus.pairs, model.joined_probabilities([x for x, _ in corpus.pairs]), strict=True):
        right = corpus.labels(side)
        chosen = sorted(
            model.labels[i] for i in ((row > 0.5).nonzero()[0] if corpus.is_multi_label else [row.argmax()])
        )
        tally.add(right, chosen, set(right) & set(chosen))
        samples.append(Sample(text.replace(APART, " | "), ", ".join(chosen), ", ".join(right)))
        if not corpus.is_multi_label:
            confusion[side][chosen[0]] += 1
    by_label = tally.by_label()
    rows = [(x["precision"], x["recall"], x["f1"]) for x in by_label.values()] or [(0, 0, 0)]
    precision, recall, f1 = map(fmean, zip(*rows, strict=True))
    accuracy, micro_f1 = fmean(sample.translation == sample.reference for sample in samples), tally.overall()["f1"]
    counts = {label: dict(confusion[label]) for label in by_label if label in confusion}
    return LabelScores(accuracy, precision, recall, f1, micro_f1, by_label, counts, len(samples)), samples
