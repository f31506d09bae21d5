"""What a tagger learns from: the tag at the first token of each word."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wordferry.nn.crf import crf_loss
from wordferry.nn.packed import Packed
from wordferry.tasks.understanding.objective import ReaderObjective
from wordferry.tasks.understanding.task import Item


class TagObjective(ReaderObjective):
    def mean_loss(self, items: Sequence[Item], random: np.random.Generator) -> Tensor:
        """An answer is the words' first tokens and their tags."""
        starts = np.cumsum([0, *(item.size for item in items)])
        rows = np.concatenate([start + np.array(item.answer[0]) for start, item in zip(starts, items, strict=False)])
        logits = self.network.logits(self.noisy([item.texts[0] for item in items], random))[torch.from_numpy(rows)]
        gold = Packed([item.answer[1] for item in items], self.device)
        if self.network.shape.crf:
            return crf_loss(gold.pad(logits), gold.padded_ids, gold.is_token, self.network.transitions) / gold.tokens
        return functional.cross_entropy(logits, gold.ids[: gold.tokens], label_smoothing=self.settings.label_smoothing)
