"""What an embedder learns from. The layers that these objectives add serve only training."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wordferry.nn import cells
from wordferry.nn.ops import output_loss
from wordferry.nn.packed import Packed
from wordferry.nn.reader import Reader, compared
from wordferry.tasks.learning.plan import Plan
from wordferry.tasks.learning.report import Score
from wordferry.tasks.understanding.objective import ReaderObjective
from wordferry.tasks.understanding.task import Item
from wordferry.training.classes import ClassSampler

_SHARPNESS = 20  # of the softmax over cosines
_HIDDEN = 128


class _Embedding(ReaderObjective):
    def __init__(self, ready: Plan, network: Reader, score: Callable[[], Score]) -> None:
        super().__init__(ready, network, score)
        self.width = network.shape.dense or network.shape.features  # of a text's vector
        self.added = nn.ParameterDict({name: cells.initial(size, 4) for name, size in self.added_shapes().items()})
        network.add_module("added", self.added.to(self.device))

    def added_shapes(self) -> dict[str, tuple[int, ...]]:
        return {}

    def both(self, items: Sequence[Item], random: np.random.Generator) -> tuple[Tensor, ...]:
        """The vectors of the first texts, and those of the second."""
        return self.network.vectors(
            self.noisy([item.texts[side] for side in range(2) for item in items], random)
        ).chunk(2)


class Scores(_Embedding):
    """A pair's cosine should be its score, from 0 to 1 (Reimers and Gurevych, 2019)."""

    def mean_loss(self, items: Sequence[Item], random: np.random.Generator) -> Tensor:
        scores = torch.tensor([item.answer for item in items], device=self.device)
        u, v = self.both(items, random)
        return functional.mse_loss(functional.cosine_similarity(u, v), scores)


class Labels(_Embedding):
    """A pair's label should follow from its two vectors, as in InferSent."""

    def added_shapes(self) -> dict[str, tuple[int, ...]]:
        labels = max(item.answer for item in self.items) + 1
        return {"hidden": (_HIDDEN, 4 * self.width), "labels": (labels, _HIDDEN)}

    def mean_loss(self, items: Sequence[Item], random: np.random.Generator) -> Tensor:
        logits = (compared(*self.both(items, random)) @ self.added["hidden"].T).tanh() @ self.added["labels"].T
        return functional.cross_entropy(logits, torch.tensor([item.answer for item in items], device=self.device))


class Partners(_Embedding):
    """Each text should find its partner among those of the batch."""

    def mean_loss(self, items: Sequence[Item], random: np.random.Generator) -> Tensor:
        u, v = map(functional.normalize, self.both(items, random))
        logits, right = _SHARPNESS * u @ v.T, torch.arange(len(u), device=self.device)
        return (functional.cross_entropy(logits, right) + functional.cross_entropy(logits.T, right)) / 2


class _Predicting(_Embedding):
    """With a sampled softmax over the vocabulary."""

    def __init__(self, ready: Plan, network: Reader, score: Callable[[], Score]) -> None:
        super().__init__(ready, network, score)
        ids = np.fromiter(chain.from_iterable(text.ids for item in self.items for text in item.texts), np.int64)
        counts = np.bincount(ids, minlength=network.shape.vocabulary)
        self._sampler = ClassSampler(counts, counts > 0, len(counts), self.settings.sampled_classes)
        self._priors = torch.tensor(np.log((counts + 0.1) / len(ids))).float().to(self.device)

    def word_loss(self, states: Tensor, gold: Tensor, random: np.random.Generator) -> Tensor:
        classes = self._sampler.draw(gold.cpu().numpy(), random)
        tokens, corrections, spread, places = (torch.from_numpy(x).to(self.device) for x in classes)
        table, bias = self.added["output"].index_select(0, tokens), self._priors[tokens] + corrections
        return output_loss(states.float(), table, bias, places[gold], self.settings.label_smoothing * spread)


class Words(_Predicting):
    """Each direction's state should tell the next word in that direction, as in ELMo (Peters et al., 2018)."""

    def added_shapes(self) -> dict[str, tuple[int, ...]]:
        return {"output": (self.network.shape.vocabulary, self.network.shape.features // 2)}

    def mean_loss(self, items: Sequence[Item], random: np.random.Generator) -> Tensor:
        texts = [item.texts[0] for item in items]
        (states, batch) = self.network.states(self.noisy(texts, random))
        ids = Packed([x.ids for x in texts], self.device).ids
        ahead, back = states.chunk(2, dim=1)
        later = batch.positions.nonzero()[:, 0]  # the rows that have one before them
        states = torch.cat([ahead.index_select(0, later - 1), back.index_select(0, later)])
        return self.word_loss(states, torch.cat([ids[later], ids[later - 1]]), random)


class Neighbours(_Predicting):
    """A sentence's vector should let an LSTM write the sentences around it, as in skip-thought (Kiros et al., 2015)."""

    def added_shapes(self) -> dict[str, tuple[int, ...]]:
        shape, gates = self.network.shape, 4 * _HIDDEN
        cell = {
            "forward_input": (gates, shape.width + _HIDDEN),
            "forward_state": (gates, _HIDDEN),
            "forward_bias": (gates,),
        }
        ways: dict[str, tuple[int, ...]] = dict.fromkeys(("next", "previous"), (_HIDDEN, self.width))
        return ways | cell | {"output": (shape.vocabulary, _HIDDEN)}

    def mean_loss(self, items: Sequence[Item], random: np.random.Generator) -> Tensor:
        first, second = self.both(items, random)
        thoughts = torch.cat([first @ self.added["next"].T, second @ self.added["previous"].T]).tanh()
        written = [item.texts[side].ids for side in (1, 0) for item in items]
        given, gold = (Packed([ids[part] for ids in written], self.device) for part in (slice(-1), slice(1, None)))
        x = functional.embedding(given.padded_ids, self.network.embedding)
        x = torch.cat([x, thoughts[:, None].expand(-1, given.longest, -1)], dim=2)
        states = given.unpad(cells.recur(self.added, "forward", x, (thoughts[None],) * 2)[0])
        return self.word_loss(states, gold.ids[: gold.tokens], random)
