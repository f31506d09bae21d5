"""A reader made of blocks. Each takes (rows, inputs) packed tokens to (rows, outputs), and never mixes two texts.

rnn, gru, lstm: one layer in each direction. around: an LSTM's outputs beside its inputs, as in a recurrent CNN.
apart: an LSTM whose directions each read only their own half, as in ELMo, added to its inputs.
conv: a convolution for each window, side by side. dense: those beside the inputs.
residual: two convolutions, added to the inputs. highway: one, mixed with the inputs by a gate.
halve: the larger of each two neighbours.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wordferry.core.readers import GATES, LETTER_WINDOW, Block, BlockArchitecture, Encoded
from wordferry.nn import cells, ops
from wordferry.nn.packed import Packed
from wordferry.nn.reader import Reader

_LETTERS = 16  # bytes of a word: its first and its last, with a mark at each end
_DEVIATION = 0.1  # of the embeddings at the start. That of a rare word stays near this, and so does little harm.


class Blocks(Reader):
    shape: BlockArchitecture
    bigram_table: Tensor
    letters: Tensor
    spelling: Tensor
    projection: Tensor

    def __init__(self, shape: BlockArchitecture, dropout: float = 0.0) -> None:
        super().__init__(shape, dropout)
        self.parts = shape.parts
        self.blocks = nn.ModuleList(nn.ParameterDict() for _ in self.parts)
        for name, size in shape.inner_shapes().items():
            owner, _, key = name.rpartition(".")
            weight = _initial(self.parts[int(owner.partition(".")[2])], key, size)
            self.get_submodule(owner).register_parameter(key, nn.Parameter(weight))
        nn.init.normal_(self.embedding, std=_DEVIATION)
        if shape.characters:
            nn.init.normal_(self.letters, std=0.5)
        if shape.step_size:
            nn.init.normal_(self.projection, std=shape.step_size**-0.5)
        if shape.bigrams:
            nn.init.zeros_(self.bigram_table)

    @property
    def matrices(self) -> list[Tensor]:
        return [weight for weight in self.blocks.parameters() if weight.ndim == 2]

    @property
    def dtype(self) -> torch.dtype:
        return next(iter(self.matrices), self.embedding).dtype

    @property
    def pads_sentences(self) -> bool:
        return any(block.kind in GATES for block in self.parts)

    def states(self, texts: Sequence[Encoded]) -> tuple[Tensor, Packed]:
        batch = Packed([text.ids for text in texts], self.embedding.device)
        if self.shape.step_size:
            steps = torch.from_numpy(np.concatenate([text.sound for text in texts], dtype=np.float32))
            x = functional.pad(steps.to(batch.ids.device) @ self.projection.T, (0, 0, 0, batch.rows - batch.tokens))
        else:
            x = self.embedding.index_select(0, batch.ids)
        if self.shape.bigrams:
            following = shifted(batch.ids[:, None], batch, 1)[:, 0]
            x = x + self.bigram_table.index_select(0, (batch.ids * 1_000_003 + following) % self.shape.bigrams)
        if self.shape.characters:
            spelt = self._spelt([word for text in texts for word in text.words])
            x = torch.cat([x, functional.pad(spelt, (0, 0, 0, batch.rows - batch.tokens))], dim=1)
        x = functional.dropout(x, self.dropout, self.training).to(self.dtype)
        for block, weights in zip(self.parts, self.blocks, strict=True):
            if block.kind == "halve":
                x, batch = _halved(x, batch)
            else:
                x = (
                    self._recur(block, weights, x, batch)
                    if block.kind in GATES
                    else self._mix(block, weights, x, batch)
                )
        return x, batch

    def _spelt(self, words: Sequence[str]) -> Tensor:
        """(words, characters): a convolution over each word's bytes, and the largest of each feature."""
        kinds = {word: number for number, word in enumerate(dict.fromkeys(words))}
        marked = (b"\1" + word.encode() + b"\2" for word in kinds)
        fitted = (x.ljust(_LETTERS, b"\0") if len(x) <= _LETTERS else x[:6] + x[6 - _LETTERS :] for x in marked)
        ids = torch.from_numpy(np.frombuffer(b"".join(fitted), np.uint8).astype(np.int64)).to(self.letters.device)
        letters = self.letters.index_select(0, ids).unflatten(0, (-1, _LETTERS))
        windows = torch.cat([letters[:, i : _LETTERS - LETTER_WINDOW + 1 + i] for i in range(LETTER_WINDOW)], dim=2)
        features = functional.linear(windows, self.spelling).max(1).values.tanh()
        return features.index_select(0, torch.tensor([kinds[word] for word in words], device=ids.device))

    def _recur(self, block: Block, weights: Any, x: Tensor, batch: Packed) -> Tensor:
        padded, turned = batch.pad(x), cells.turning(batch.is_token)
        ahead, back = padded.chunk(2, dim=2) if block.kind == "apart" else (padded, padded)
        state = (x.new_zeros(1, len(padded), block.size // 2),) * (2 if GATES[block.kind] == 4 else 1)
        forward = cells.recur(weights, "forward", ahead, state)[0]
        out = batch.unpad(torch.cat([forward, turned(cells.recur(weights, "backward", turned(back), state)[0])], dim=2))
        return x + out if block.kind == "apart" else torch.cat([x, out], dim=1) if block.kind == "around" else out

    def _mix(self, block: Block, weights: Any, x: Tensor, batch: Packed) -> Tensor:
        def convolved(name: str, x: Tensor) -> Tensor:
            window = weights[name].shape[1] // x.shape[1]
            rows = torch.cat([shifted(x, batch, i - (window - 1) // 2) for i in range(window)], dim=1)
            return ops.linear(rows, weights[name], weights[f"{name}_bias"], self.in_int8)

        read = x if block.kind == "conv" else functional.rms_norm(x, x.shape[1:], eps=1e-6)
        if block.kind == "residual":
            return x + convolved("out", convolved("first", read).relu())
        if block.kind == "highway":
            return torch.lerp(x, convolved("first", read).relu(), convolved("gate", read).sigmoid())
        outputs = [convolved(f"of_{i}", read).relu() for i in range(len(block.windows))]
        return torch.cat([x] * (block.kind == "dense") + outputs, dim=1)


def _initial(block: Block, name: str, shape: tuple[int, ...]) -> Tensor:
    if block.kind in GATES:
        return cells.initial(shape, GATES[block.kind])
    if name.endswith("_bias") or name == "out":  # a block starts by changing little
        return torch.full(shape, -2.0 if name == "gate_bias" else 0.0)
    return torch.randn(shape) * shape[1] ** -0.5


def shifted(x: Tensor, batch: Packed, offset: int) -> Tensor:
    """For each row, that of the token so many places on; or zeros, beyond its text."""
    if not offset:
        return x
    is_inside = batch.positions.roll(-offset) == batch.positions + offset
    return x.roll(-offset, 0) * is_inside[:, None]


def _halved(x: Tensor, batch: Packed) -> tuple[Tensor, Packed]:
    half = Packed([range(length) for length in ((batch.lengths + 1) // 2).tolist()], x.device)
    firsts = batch.starts[:-1].repeat(half.lengths) + 2 * half.positions[: half.tokens].cpu().numpy()
    rows = np.stack([firsts, np.minimum(firsts + 1, batch.starts[1:].repeat(half.lengths) - 1)])
    first, second = torch.from_numpy(np.pad(rows, ((0, 0), (0, half.rows - half.tokens)))).to(x.device)
    return x.index_select(0, first).maximum(x.index_select(0, second)), half
