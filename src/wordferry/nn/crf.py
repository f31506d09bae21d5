"""The loss of a linear-chain conditional random field. `decoding/viterbi.py` finds its best tags."""

import torch
from torch import Tensor


def crf_loss(scores: Tensor, gold: Tensor, is_token: Tensor, transitions: Tensor) -> Tensor:
    """The sum of -log p(gold) over the sentences.

    Args:
        scores: (sentences, length, tags).
        gold, is_token: (sentences, length); the latter is False at padding.
        transitions: (tags + 1, tags + 1), from a row's tag to a column's. The last stands for the sentence's edges.
    """
    inner, first, last = transitions[:-1, :-1], transitions[-1, :-1], transitions[:-1, -1]
    sentences, ends = torch.arange(len(gold), device=gold.device), is_token.sum(1) - 1
    right = scores.gather(2, gold[:, :, None])[:, :, 0][is_token].sum() + first[gold[:, 0]].sum()
    right = right + inner[gold[:, :-1], gold[:, 1:]][is_token[:, 1:]].sum() + last[gold[sentences, ends]].sum()

    factors, (opening, *others) = inner.exp(), scores.unbind(1)
    totals = [first + opening]  # of all paths to each tag, as logarithms
    for step in others:
        top = totals[-1].detach().amax(1, keepdim=True)
        totals.append(((totals[-1] - top).exp() @ factors).log() + (top + step))
    return (torch.stack(totals, 1)[sentences, ends] + last).logsumexp(1).sum() - right
