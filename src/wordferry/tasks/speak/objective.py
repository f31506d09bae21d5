"""What a voice learns from: each step of a spectrogram, given the text and the steps before it."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wordferry.nn.packed import Packed
from wordferry.nn.voice import VoiceNetwork
from wordferry.tasks.learning.plan import Plan
from wordferry.tasks.learning.report import Score
from wordferry.tasks.understanding.objective import ReaderObjective
from wordferry.tasks.understanding.task import Item

_SLACK = 0.2  # how far attention may stray from the diagonal (Tachibana et al., 2018)
_END_WEIGHT = 4.0


def voice_losses(network: VoiceNetwork, items: Sequence[Item]) -> tuple[Tensor, Tensor]:
    """The spectrogram's mean error; and the losses of its end and of its attention. An item is a text and a sound."""
    device, sounds = network.embedding.device, [item.texts[1] for item in items]
    steps, read = Packed([x.ids for x in sounds], device), network.states([item.texts[0] for item in items])
    gold = torch.from_numpy(np.concatenate([x.sound for x in sounds], dtype=np.float32)).to(device)
    earlier = functional.pad(gold, (0, 0, 1, steps.rows - steps.tokens))[:-1] * (steps.positions > 0)[:, None]
    found, attention = network.continued(read, earlier, steps)
    is_last = (steps.positions.roll(-1) == 0)[: steps.tokens].float()
    weight = torch.tensor(_END_WEIGHT, device=device)
    ending = functional.binary_cross_entropy_with_logits(found[: steps.tokens, -1], is_last, pos_weight=weight)
    across, down = (x.is_token.cumsum(1) / x.is_token.sum(1, keepdim=True) for x in (read[1], steps))
    strayed = attention * -(-((down[:, :, None] - across[:, None]) ** 2) / (2 * _SLACK**2)).expm1()
    return (found[: steps.tokens, :-1] - gold).abs().mean(), 0.3 * ending + 0.3 * strayed.sum(2)[steps.is_token].mean()


@torch.no_grad()
def spectrogram_error(network: VoiceNetwork, items: Sequence[Item]) -> float:
    return float(voice_losses(network, items)[0])


class VoiceObjective(ReaderObjective):
    network: VoiceNetwork

    def __init__(self, ready: Plan, network: VoiceNetwork, score: Callable[[], Score]) -> None:
        super().__init__(ready, network, score)
        characters, steps = (sum(len(item.texts[side].ids) for item in self.items) for side in range(2))
        network.pace.fill_(steps / characters)

    def mean_loss(self, items: Sequence[Item], random: np.random.Generator) -> Tensor:
        error, others = voice_losses(self.network, items)
        return error + others
