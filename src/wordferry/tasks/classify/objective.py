"""What a classifier's network learns from."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wordferry.nn.reader import Reader
from wordferry.tasks.classify.calibration import label_weights
from wordferry.tasks.classify.labels import Labelled
from wordferry.tasks.learning.plan import Plan
from wordferry.tasks.learning.report import Score
from wordferry.tasks.understanding.objective import ReaderObjective
from wordferry.tasks.understanding.task import Item


class LabelObjective(ReaderObjective):
    def __init__(self, ready: Plan, network: Reader, score: Callable[[], Score]) -> None:
        super().__init__(ready, network, score)
        corpus = ready.job.train[0]
        assert isinstance(corpus, Labelled)
        weights = label_weights(corpus, ready.config.reading.labels, self.settings.class_weights)
        self._weights, self._is_multi_label = torch.tensor(weights).float().to(self.device), corpus.is_multi_label

    def mean_loss(self, items: Sequence[Item], random: np.random.Generator) -> Tensor:
        logits = self.network.logits(self.noisy([item.texts[0] for item in items], random))
        gold = torch.zeros(logits.shape)
        for row, item in enumerate(items):
            gold[row, item.answer] = 1
        if self._is_multi_label:
            losses = functional.binary_cross_entropy_with_logits(logits, gold.to(self.device), pos_weight=self._weights)
            return losses * logits.shape[1]
        smoothing = self.settings.label_smoothing
        return functional.cross_entropy(logits, gold.to(self.device), self._weights, label_smoothing=smoothing)
