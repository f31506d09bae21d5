"""What training gives back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol


class Score(Protocol):
    """A task's scores, as a dataclass."""

    @property
    def figures(self) -> dict[str, float | None]:
        """Those that the model folder records."""
        ...

    @property
    def accuracy(self) -> float | None: ...

    @property
    def merit(self) -> float:
        """Of two models of one run, that with more is kept."""
        ...

    @property
    def summary(self) -> str: ...

    def table(self) -> list[str]: ...


class Sample(NamedTuple):
    """For another task than translation, the input, the model's output and the right one."""

    source: str
    translation: str
    reference: str


Scored = tuple[Score, list[Sample]]
_SAMPLES = 3


def shown_samples(samples: list[Sample]) -> list[Sample]:
    """A few, from all over."""
    return [
        samples[i] for i in sorted({(2 * i + 1) * len(samples) // (2 * _SAMPLES) for i in range(_SAMPLES) if samples})
    ]


@dataclass(frozen=True)
class TrainingReport:
    scores: Any
    """What `evaluate` gives for the task."""
    scored_on: str
    samples: list[Sample]
    steps: int
    seconds: float
    interrupted: bool
    hash: str
    languages: tuple[str | None, str | None]
    """Of the first direction that was trained."""
    before: Any = None
    """The scores of the model that was fine-tuned."""
    kept: str = "last"
    """Which weights were saved: the "last", the "best" in validation, or those at the "start"."""
    folder: Path | None = None
    """Where: `out`, or a folder in it if the run was interrupted and `out` holds a finished model."""
