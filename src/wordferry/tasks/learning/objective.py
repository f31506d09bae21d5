"""What a network that writes learns from: the next target token, given the source and the tokens before it."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from wordferry.backends import Pair
from wordferry.backends.batches import force_all
from wordferry.backends.protocol import forced_inputs
from wordferry.backends.torch import TorchBackend
from wordferry.core.settings import TrainingSettings
from wordferry.core.tokens import END, START
from wordferry.nn.network import Network, Seen
from wordferry.nn.ops import SHORT, output_loss
from wordferry.simd.arrays import Array
from wordferry.subword.library import LibraryTokenizer
from wordferry.tasks.learning.plan import Plan
from wordferry.training.batching import balanced_epoch
from wordferry.training.classes import ClassSampler
from wordferry.training.examples import TokenPairs

_NEVER = -1e4  # the bias of a token of the source's own vocabulary


class NextTokenObjective:
    def __init__(
        self,
        network: Network,
        train: TokenPairs,
        shares: Sequence[float],
        valid: Sequence[Pair],
        settings: TrainingSettings,
        outputs: int,
        start: int = START,
        is_fresh: bool = True,
        silent: Sequence[int] = (),
    ) -> None:
        """`shares` are those of the groups of `train`. Only the first `outputs` ids are the target's vocabulary.

        Every token of the targets becomes one that a search may choose, unless it is `silent`.
        """
        self.network, self._shares, self._valid, self._settings = network, shares, valid, settings
        self._pairs, self._device, self._prefix = train, network.embedding.device, [start] * network.shape.has_encoder
        self.sizes = train.lengths.max(axis=1) if network.shape.has_encoder else train.lengths.sum(axis=1) - 1
        self.counts = train.lengths[:, 1]
        self.bands = 1 if network.pads_sentences or self.sizes.mean() > SHORT else 16

        counts = torch.from_numpy(np.sum(train.frequencies, axis=0)[1]).to(self._device)
        priors = ((counts + 0.1) / counts.sum()).log()  # spare learning the frequencies
        if is_fresh:
            network.is_output.fill_(False)
            network.is_output[END:] = not network.shape.has_encoder  # a pattern may call for any character
            network.output_bias.copy_(priors)
            network.output_bias[outputs:] = _NEVER
        is_class, is_new = network.is_output | (counts > 0), ~network.is_output & (counts > 0)
        is_new[list(silent)] = False
        network.is_output |= is_new
        network.output_bias[is_new] = network.output_bias.maximum(priors)[is_new]
        self._sampler = ClassSampler(counts.cpu().numpy(), is_class.cpu().numpy(), outputs, settings.sampled_classes)

    def epoch(self, random: np.random.Generator) -> Array:
        return balanced_epoch(self._pairs.group_sizes, self._shares, random)

    def parameters(self) -> tuple[list[Tensor], list[Tensor]]:
        return self.network.trained()

    def loss(self, examples: list[int], own: slice, random: np.random.Generator, done: float) -> Tensor:
        network, device, training = self.network, self._device, self._settings
        sources, targets = self._pairs.take(examples, random)
        right = np.fromiter(chain.from_iterable(targets), np.int64)
        classes = self._sampler.draw(right, random, is_whole=done >= training.sampled_until)
        sources, targets = (x[own] * (2 if training.consistency else 1) for x in (sources, targets))
        read, inputs = forced_inputs(list(zip(sources, targets, strict=True)), self._prefix)
        seen: Seen = [] if network.shape.pointer or training.coverage_loss else None
        states, source, target = network.predict(read, inputs, seen, training.token_dropout)
        gold = torch.from_numpy(np.fromiter(chain.from_iterable(targets), np.int64)).to(device)
        tokens, corrections, spread, places = (torch.from_numpy(x).to(device) for x in classes)
        table, bias = network.output_table.index_select(0, tokens).to(states.dtype), network.output_bias[tokens]
        given = states, table, bias + corrections, places[gold], training.label_smoothing * spread, training.consistency
        if not seen:
            return output_loss(*given, in_int8=network.in_int8)

        attention, mix = seen[-1].mean(1), None  # (sentences, length, source length)
        if network.shape.pointer:
            generated, copied = network.point(states[: len(gold)], attention[target.is_token])
            is_gold = source.padded_ids[target.is_token.nonzero()[:, 0]] == gold[:, None]
            mix = generated[:, 0], (copied * is_gold).sum(1)
        loss = output_loss(*given, mix)
        if training.coverage_loss:  # like the smoothing, it is left out of the loss that is shown
            pull = training.coverage_loss * repeated_attention(attention)[target.is_token].mean()
            loss = loss + pull - pull.detach()
        return loss

    def validate(self) -> dict[str, float]:
        if not self._valid:
            return {}
        total, correct = force_all(TorchBackend(self.network), self._valid, self._prefix)
        tokens = sum(len(target) for _, target in self._valid)
        return {"valid_loss": -total / tokens, "valid_accuracy": correct / tokens} if math.isfinite(total) else {}


def next_token_objective(ready: Plan, network: Network) -> NextTokenObjective:
    config, examples = ready.config, ready.examples
    silent = [token for tag in config.generation.tags for token in tag.target]  # a search is given those
    if isinstance(codec := ready.codecs[1], LibraryTokenizer) and codec.unknown is not None:
        silent.append(codec.unknown)
    return NextTokenObjective(
        network, examples.train, examples.shares, examples.valid_ids, ready.settings.training,
        config.target_size, config.generation.start_token, is_fresh=not ready.start.weights, silent=silent,
    )  # fmt: skip


def repeated_attention(attention: Tensor) -> Tensor:
    """(sentences, length) how much of each step's attention goes where earlier steps' went: the coverage loss."""
    return torch.minimum(attention, attention.cumsum(1) - attention).sum(2)
