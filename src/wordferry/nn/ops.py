"""Residual sum with norm, rotation, attention and the output loss: fused kernels on a CPU, plain torch elsewhere.

The plain forms define the result, and tests hold the kernels equal to them.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wordferry.nn import int8, kernels
from wordferry.nn.network import attention_weights
from wordferry.nn.packed import Packed
from wordferry.nn.threads import as_array
from wordferry.simd.arrays import LANES, round_up

SHORT = 100  # tokens in a sentence; beyond about that, attention by blocks beats ours by rows


def has_kernel(x: Tensor, width: int) -> bool:
    return x.is_cpu and width % LANES == 0


def can_fuse(x: Tensor, width: int) -> bool:
    """Without gradients there is too little work to repay compiling."""
    return x.requires_grad and has_kernel(x, width)


def linear(x: Tensor, matrix: Tensor, bias: Tensor | None = None, in_int8: bool = False) -> Tensor:
    """x @ matrix.T + bias."""
    if not (in_int8 and torch.is_grad_enabled() and int8.fits(x, matrix)):
        return functional.linear(x, matrix, None if bias is None else bias.to(x.dtype))
    out = int8.Product.apply(x.contiguous(), matrix)
    return out if bias is None else out + bias


def add_norm(stream: Tensor, branch: Tensor, dropout: float, epsilon: float, centred: bool) -> tuple[Tensor, Tensor]:
    """Return stream + dropout(branch), and its RMS norm, or its layer norm if `centred`. All are (rows, width)."""
    if can_fuse(branch, branch.shape[1]) and not centred:
        return _AddNorm.apply(stream, branch, dropout, epsilon)
    summed = stream + functional.dropout(branch, dropout)
    return summed, (functional.layer_norm if centred else functional.rms_norm)(summed, summed.shape[1:], eps=epsilon)


class _AddNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, stream: Tensor, branch: Tensor, dropout: float, epsilon: float) -> tuple[Tensor, Tensor]:
        summed, normed = torch.empty_like(branch), torch.empty_like(branch)
        ctx.gains, ctx.noise = np.empty(len(branch), np.float32), (dropout, int(torch.randint(2**31, ())))
        results = as_array(summed), as_array(normed), ctx.gains
        kernels.add_norm(len(branch), as_array(stream), as_array(branch), *ctx.noise, epsilon, *results)
        ctx.save_for_backward(normed)
        return summed, normed

    @staticmethod
    def backward(ctx: Any, d_summed: Tensor, d_normed: Tensor) -> tuple[Tensor, Tensor, None, None]:
        (normed,) = ctx.saved_tensors
        d_stream, d_branch = torch.empty_like(normed), torch.empty_like(normed)
        given = as_array(d_summed), as_array(d_normed), as_array(normed)
        kernels.add_norm_backward(len(normed), *given, ctx.gains, *ctx.noise, as_array(d_stream), as_array(d_branch))
        return d_stream, d_branch, None, None


def rotate(projected: Tensor, rotations: Tensor, positions: Tensor) -> Tensor:
    """Give rotary positions to the queries and keys in `projected`, which may be changed in place.

    Args:
        projected: (rows, 3 * width) queries, keys and values.
        rotations: from `Architecture.rotations`.
        positions: (rows,).
    """
    size = rotations.shape[2]
    if can_fuse(projected, size):
        return _Rotate.apply(projected, rotations.flatten(1), positions)
    heads, values = projected.tensor_split([projected.shape[1] // 3 * 2], dim=1)
    heads, (cosines, sines) = heads.unflatten(1, (-1, size)), rotations[positions].split(1, dim=1)
    rotated = heads * cosines + heads.unflatten(2, (-1, 2)).flip(3).flatten(2) * sines
    return torch.cat([rotated.flatten(1).to(values.dtype), values], dim=1)


class _Rotate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, projected: Tensor, rotations: Tensor, positions: Tensor) -> Tensor:
        ctx.angles = as_array(rotations), as_array(positions)
        kernels.rotate_rows(len(projected), as_array(projected), *ctx.angles, 1.0)
        ctx.mark_dirty(projected)
        return projected

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        gradient = gradient.contiguous()  # attention made it, and nothing else reads it
        kernels.rotate_rows(len(gradient), as_array(gradient), *ctx.angles, -1.0)
        return gradient, None, None


def attend_padded(
    queries: Tensor,
    memory: Tensor,
    heads: int,
    visible: Tensor | None,
    causal: bool = False,
    bias: Tensor | None = None,
) -> Tensor:
    """Multi-head attention on padded sentences.

    Args:
        queries: (sentences, length, width).
        memory: (sentences, memory length, 2 * width) keys, then values.
        visible: (sentences, memory length) bool, False at padding; None if `causal`.
        bias: (heads, length, memory length), added to the scores.
    """
    query, key, value = (x.unflatten(2, (heads, -1)).transpose(1, 2) for x in (queries, *memory.chunk(2, dim=2)))
    mask = None if visible is None else visible[:, None, None]
    if bias is not None:
        mask = torch.ones_like(bias[0], dtype=torch.bool).tril() if causal else mask
        mask, causal = (bias if mask is None else bias.where(mask, -torch.inf)).to(query.dtype), False
    return functional.scaled_dot_product_attention(query, key, value, mask, is_causal=causal).transpose(1, 2).flatten(2)


def padded_weights(queries: Tensor, memory: Tensor, heads: int, visible: Tensor) -> Tensor:
    """The attention that `attend_padded` applies and does not show."""
    query, key = (x.unflatten(2, (heads, -1)).transpose(1, 2).float() for x in (queries, memory.chunk(2, dim=2)[0]))
    return attention_weights(query @ key.mT * query.shape[3] ** -0.5, visible)


def attend(
    queries: Tensor,
    batch: Packed,
    memory: Tensor | None,
    source: Packed,
    heads: int,
    causal: bool,
    bias: Tensor | None = None,
) -> Tensor:
    """Multi-head attention from each sentence of `batch` to the same sentence of `source`.

    Args:
        queries: (batch.rows, width); for self-attention (batch.rows, 3 * width), with the keys and values.
        memory: (source.rows, 2 * width) keys, then values; None for self-attention.
        bias: as for `attend_padded`.

    Returns:
        (batch.rows, width), zeros in the spare rows.
    """
    width = queries.shape[1] // (3 if memory is None else 1)
    if can_fuse(queries, width // heads) and bias is None and source.tokens <= SHORT * len(source.lengths):
        return _Attend.apply(queries, memory, batch, source, width, heads, causal)
    if memory is None:
        queries, memory = queries.split([width, 2 * width], dim=1)
    visible = None if causal else source.is_token
    return batch.unpad(attend_padded(batch.pad(queries), source.pad(memory), heads, visible, causal, bias))


def _blank(like: Tensor, width: int, batch: Packed) -> Tensor:
    """An unfilled matrix, but for the spare rows, which no kernel writes."""
    blank = like.new_empty(batch.rows, width)
    blank[batch.tokens :] = 0
    return blank


class _Attend(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        queries: Tensor,
        memory: Tensor | None,
        batch: Packed,
        source: Packed,
        width: int,
        heads: int,
        causal: bool,
    ) -> Tensor:
        ctx.save_for_backward(queries, memory)
        ctx.batches = batch, source
        ctx.layout = batch.starts, source.starts, np.arange(max(batch.rows, source.rows), dtype=np.int32), causal
        ctx.weights = np.empty((batch.rows * heads, round_up(source.longest)), np.float32)
        out = _blank(queries, width, batch)
        given = as_array(queries), as_array(queries if memory is None else memory)
        kernels.attend(len(batch.lengths), *given, *ctx.layout, heads, ctx.weights, as_array(out))
        return out

    @staticmethod
    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
        (queries, memory), (batch, source) = ctx.saved_tensors, ctx.batches
        d_queries = _blank(queries, queries.shape[1], batch)
        d_memory = None if memory is None else _blank(memory, memory.shape[1], source)
        given = as_array(queries), as_array(queries if memory is None else memory)
        results = as_array(d_queries), as_array(d_queries if d_memory is None else d_memory)
        scores = ctx.weights, np.empty_like(ctx.weights)
        kernels.attend_backward(len(batch.lengths), *given, *ctx.layout, *scores, as_array(d_out), *results)
        return d_queries, d_memory, None, None, None, None, None


def output_loss(
    hidden: Tensor,
    table: Tensor,
    bias: Tensor,
    gold: Tensor,
    spread: Tensor,
    consistency: float = 0.0,
    mix: tuple[Tensor, Tensor] | None = None,
    in_int8: bool = False,
) -> Tensor:
    """The output layer and its mean cross-entropy.

    The value is the plain cross-entropy, which is what a person wants to watch; the gradient also has the smoothing
    and the consistency.

    Args:
        hidden: (rows, width); rows beyond those of `gold` are ignored.
        table, bias: (classes, width) and (classes,). The bias gets no gradient.
        gold: (tokens,) the right classes.
        spread: (classes,) the probability that label smoothing moves from the right class to each.
        consistency: above 0, the two halves of `gold` are the same, and each token's distribution is pulled towards
            its twin's with this weight (R-Drop; Liang et al., 2021).
        mix: each (tokens,), a factor for the right class's probability and a term to add to it.
    """
    if can_fuse(hidden, len(table)) and mix is None:
        matmul = int8.matmul if in_int8 and int8.fits(hidden, table) else torch.matmul
        return _OutputLoss.apply(hidden, table, bias, gold, spread, consistency, matmul)
    log_probabilities = ((hidden[: len(gold)] @ table.T).float() + bias).log_softmax(1)
    right = log_probabilities.gather(1, gold[:, None])[:, 0]
    loss = -(right if mix is None else (mix[0] * right.exp() + mix[1] + 1e-30).log()).mean()
    pull = -(log_probabilities @ spread).mean() - spread.sum() * loss
    if consistency:
        twins = log_probabilities.detach().roll(len(gold) // 2, 0).exp()
        pull = pull - consistency * (twins * log_probabilities).sum(1).mean()
    return loss + pull - pull.detach()


class _OutputLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, hidden: Tensor, table: Tensor, bias: Tensor, gold: Tensor, spread: Tensor, pull: float, matmul: Any
    ) -> Tensor:
        logits, losses, tokens = matmul(hidden, table.T), torch.empty(len(gold)), len(gold)
        scratch = np.empty((torch.get_num_threads(), len(table)), np.float32)
        given = as_array(logits[:tokens]), as_array(torch.stack([bias, -spread])), as_array(gold)
        kernels.cross_entropy(len(scratch), *given, 1 - float(spread.sum()), scratch, as_array(losses))
        logits[tokens:] = 0
        if pull:  # the twins' gradients differ by what their distributions do
            first, second = logits[:tokens].chunk(2)
            apart = first - second
            first.add_(apart, alpha=pull)
            second.sub_(apart, alpha=pull)
        ctx.gradients = matmul(logits, table), matmul(logits.T, hidden) if ctx.needs_input_grad[1] else None
        ctx.tokens = tokens
        return losses.mean()

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        factor = float(d_loss) / ctx.tokens
        return *(None if x is None else x * factor for x in ctx.gradients), None, None, None, None, None
