"""What the objectives of networks that read share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
from torch import Tensor

from wordferry.core.readers import Encoded
from wordferry.core.tokens import UNKNOWN
from wordferry.nn.ops import SHORT
from wordferry.nn.reader import Encoder, Reader
from wordferry.simd.arrays import Array
from wordferry.tasks.learning.plan import Plan
from wordferry.tasks.learning.report import Score
from wordferry.tasks.understanding.sounds import masked
from wordferry.tasks.understanding.task import Item


class ReaderObjective(ABC):
    def __init__(self, ready: Plan, network: Reader, score: Callable[[], Score]) -> None:
        self.network, self.items, self.settings = network, ready.examples.train, ready.settings.training
        self.device, self._ready, self._score = network.embedding.device, ready, score
        self.sizes = self.counts = np.array([item.size for item in self.items])
        self._units = np.array([item.units for item in self.items])
        # Labels often go with length, so even a padded batch has several.
        self.bands = 2 if network.pads_sentences or self.sizes.mean() > SHORT else 16
        if ready.config.is_published and isinstance(network, Encoder):
            network.freeze(self.settings.frozen_layers)
        for name in network.shape.head_shapes():  # even beside adapters
            network.get_parameter(name).requires_grad_(True)

    @abstractmethod
    def mean_loss(self, items: Sequence[Item], random: np.random.Generator) -> Tensor:
        """Over their units."""

    def loss(self, examples: list[int], own: slice, random: np.random.Generator, done: float) -> Tensor:
        """The loop weighs a member's part by its tokens, which this turns into its units."""
        units, tokens = (x[examples[own]].sum() / x[examples].sum() for x in (self._units, self.counts))
        return self.mean_loss([self.items[i] for i in examples[own]], random) * float(units / tokens)

    def noisy(self, texts: Sequence[Encoded], random: np.random.Generator) -> Sequence[Encoded]:
        """With `token_dropout` of the ids unknown, but not their spelling; or for sound, with `masking`."""
        if (hearing := self._ready.config.hearing) and (share := self.settings.masking):
            return [masked(text, hearing.stack, share, random) for text in texts]
        if hearing or not (rate := self.settings.token_dropout):
            return texts
        return [x._replace(ids=np.where(random.random(len(x.ids)) < rate, UNKNOWN, x.ids).tolist()) for x in texts]

    def epoch(self, random: np.random.Generator) -> Array:
        return np.arange(len(self.items))

    def parameters(self) -> tuple[list[Tensor], list[Tensor]]:
        return self.network.trained()

    def validate(self) -> dict[str, float]:
        return {"valid_accuracy": max(self._score().merit, 0.0)} if self._ready.job.valid else {}
