"""What evaluation gives back."""

from dataclasses import dataclass, field
from typing import NamedTuple

from wordferry.metrics import Scores


class Likelihood(NamedTuple):
    """Over target tokens with the end token. Both figures are None if every pair was skipped."""

    perplexity: float | None
    accuracy: float | None
    skipped: int
    """Pairs with a side that is blank, or too long for the model."""


@dataclass(frozen=True)
class Evaluation(Scores):
    perplexity: float | None
    accuracy: float | None
    beam: int
    directions: dict[str, "Evaluation"] = field(default_factory=dict)
    """Those of each direction, if there are several. The other figures are then their means."""

    @property
    def figures(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in ("bleu", "chrf", "perplexity", "accuracy")}

    @property
    def merit(self) -> float:
        return self.chrf

    @property
    def summary(self) -> str:
        return f"BLEU {self.bleu:.2f} and chrF {self.chrf:.2f}"

    def table(self) -> list[str]:
        lines = super().table()
        if self.perplexity is not None:
            lines += [f"perplexity {self.perplexity:6.2f}", f"accuracy   {self.accuracy:6.3f}"]
        if self.directions:
            lines += ["", "Those are the means of:", f"{'':<12}   BLEU   chrF perplexity accuracy"]
        for name, part in self.directions.items():
            likelihood = f" {part.perplexity:10.2f} {part.accuracy:8.3f}" if part.perplexity else ""
            lines.append(f"{name:<12} {part.bleu:6.2f} {part.chrf:6.2f}{likelihood}")
        return lines
