"""What a transcriber learns from: all the ways in which its steps can spell the text (CTC; Graves et al., 2006)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wordferry.nn.packed import Packed
from wordferry.tasks.understanding.objective import ReaderObjective
from wordferry.tasks.understanding.task import Item


class CtcObjective(ReaderObjective):
    def mean_loss(self, items: Sequence[Item], random: np.random.Generator) -> Tensor:
        sounds = self.noisy([item.texts[0] for item in items], random)
        steps, letters = Packed([x.ids for x in sounds], self.device), [item.answer for item in items]
        scores = steps.pad(self.network.logits(sounds).log_softmax(1)).transpose(0, 1)
        gold = torch.tensor([letter for text in letters for letter in text], device=self.device, dtype=torch.long)
        lengths = tuple(steps.lengths.tolist()), tuple(map(len, letters))
        total = functional.ctc_loss(scores, gold, *lengths, reduction="sum", zero_infinity=True)  # type: ignore[arg-type]
        return total / sum(item.units for item in items)
