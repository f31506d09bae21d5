"""Score a transcriber by its errors in words and in characters."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wordferry.core.errors import InputError, WordferryWarning
from wordferry.core.extras import needs
from wordferry.corpus import Pair
from wordferry.corpus.sounds import read_spoken
from wordferry.tasks.learning.report import Sample
from wordferry.tasks.transcribe.ctc import spoken
from wordferry.tasks.transcribe.transcriber import Transcriber


@dataclass(frozen=True)
class ErrorRates:
    """Edits for each word and each character of the references, without regard to case and punctuation."""

    wer: float
    cer: float
    recordings: int
    accuracy = None

    @property
    def figures(self) -> dict[str, float | None]:
        return {"wer": self.wer, "cer": self.cer}

    @property
    def merit(self) -> float:
        return 1 - self.cer

    @property
    def summary(self) -> str:
        return f"a word error rate of {self.wer:.2%}"

    def table(self) -> list[str]:
        return [f"word error rate       {100 * self.wer:6.2f}", f"character error rate  {100 * self.cer:6.2f}"]


def read_test(files: Sequence[str | Path], columns: str | None, encoding: str | None) -> list[Pair]:
    pairs = [pair for pair in read_spoken(files, columns, encoding).pairs if pair[0]]
    if not any(spoken(text) for _, text in pairs):
        raise InputError(f"{files[0]}: has no recording with a text. Check the file, and --columns.")
    return pairs


def evaluate_files(
    model: Transcriber, files: Sequence[str | Path], columns: str | None, encoding: str | None, **options: Any
) -> ErrorRates:
    return evaluate(model, read_test(files, columns, encoding), **options)[0]


def evaluate(model: Transcriber, pairs: Sequence[Pair], **options: Any) -> tuple[ErrorRates, list[Sample]]:
    with warnings.catch_warnings(action="ignore", category=WordferryWarning):  # such failures are in the score
        heard = [transcript.text for transcript in model.transcribe([path for path, _ in pairs], **options)]
    samples = [Sample(Path(path).name, text, reference) for (path, reference), text in zip(pairs, heard, strict=True)]
    return error_rates(heard, [reference for _, reference in pairs]), samples


def error_rates(texts: Sequence[str], references: Sequence[str]) -> ErrorRates:
    with needs("jiwer", "Scoring speech"):
        import jiwer

    both = list(map(spoken, references)), list(map(spoken, texts))
    return ErrorRates(jiwer.wer(*both), float(jiwer.cer(*both)), len(texts))
