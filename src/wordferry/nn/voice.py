"""A small voice after Deep Voice 3 (Ping et al., 2018): from characters to the steps of a log-mel spectrogram.

The text and the steps so far each go through gated convolutions. Each step then attends to the text, with positions
that favour an even pace, and more convolutions write the next step.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from wordferry.core.readers import Encoded
from wordferry.core.speech import VOICE_WINDOW, VoiceArchitecture
from wordferry.nn import ops
from wordferry.nn.blocks import shifted
from wordferry.nn.network import attention_weights
from wordferry.nn.packed import Packed
from wordferry.nn.reader import Reader
from wordferry.simd.arrays import Array

_PRENET_DROPOUT = 0.5  # or it would learn only to copy the step before
_SLOWEST = 3  # times the steps that the usual pace gives a text


class VoiceNetwork(Reader):
    shape: VoiceArchitecture
    prenet: Tensor
    frames: Tensor
    frames_bias: Tensor
    pace: Tensor  # steps for each character, which the corpus decides

    def __init__(self, shape: VoiceArchitecture, dropout: float = 0.0) -> None:
        super().__init__(shape, dropout, deviation=0.5 * shape.width**0.5)
        self.layers = nn.ModuleList(nn.ParameterDict() for _ in range(3 * shape.depth))
        for name, size in shape.inner_shapes().items():
            owner, _, key = name.rpartition(".")
            weight = torch.randn(size) * size[-1] ** -0.5 * (len(size) == 2)
            self.get_submodule(owner).register_parameter(key, nn.Parameter(weight))
        nn.init.normal_(self.prenet, std=shape.step_size**-0.5)
        nn.init.normal_(self.frames, std=0.02)
        self.pace.requires_grad_(False)

    @property
    def matrices(self) -> list[Tensor]:
        return [weight for weight in self.layers.parameters() if weight.ndim == 2]

    @property
    def dtype(self) -> torch.dtype:
        return self.matrices[0].dtype

    def states(self, texts: Sequence[Encoded]) -> tuple[Tensor, Packed]:
        batch = Packed([text.ids for text in texts], self.embedding.device)
        return self._stack(0, self.embedding.index_select(0, batch.ids), batch), batch

    def continued(
        self, read: tuple[Tensor, Packed], earlier: Tensor, steps: Packed, first: int = 0
    ) -> tuple[Tensor, Tensor]:
        """After each of the (steps.rows, step_size) `earlier` steps, the next and its logit of being the last.

        Also the attention, (texts, steps, characters). `first` is the number of the first step.
        """
        (states, texts), x = read, functional.linear(earlier, self.prenet).relu()
        x = self._stack(1, functional.dropout(x, _PRENET_DROPOUT, self.training), steps)
        queries = steps.pad(x + self._positions(steps.positions + first))
        scores = queries @ texts.pad(states + self._positions(texts.positions * self.pace)).mT * x.shape[1] ** -0.5
        attention = attention_weights(scores[:, None], texts.is_token)[:, 0]
        x = self._stack(2, x + steps.unpad(attention @ texts.pad(states)), steps)
        return functional.linear(x, self.frames, self.frames_bias), attention

    @torch.no_grad()
    def speak(self, text: Encoded) -> tuple[Array, Array]:
        """(steps, step_size), and (steps, characters) the attention."""
        read, device, attention = self.states([text]), self.embedding.device, []
        written = [torch.zeros(self.shape.step_size, device=device)]
        reach = 2 * (VOICE_WINDOW - 1) * 2**self.shape.depth  # no earlier step changes the next
        for step in range(int(_SLOWEST * float(self.pace) * len(text.ids)) + 1):
            steps = Packed([range(len(recent := written[-reach:]))], device)
            earlier = functional.pad(torch.stack(recent), (0, 0, 0, steps.rows - steps.tokens))
            found, seen = self.continued(read, earlier, steps, step + 1 - len(recent))
            written.append(found[steps.tokens - 1, :-1])
            attention.append(seen[0, -1])
            if found[steps.tokens - 1, -1] > 0:
                break
        return torch.stack(written[1:]).cpu().numpy(), torch.stack(attention).cpu().numpy()

    def _stack(self, number: int, x: Tensor, batch: Packed) -> Tensor:
        """All but the first see only the past, ever further back."""
        for depth, layer in enumerate(list(self.layers)[number * self.shape.depth :][: self.shape.depth]):
            offsets = [-i * 2**depth if number else i - VOICE_WINDOW // 2 for i in range(VOICE_WINDOW)]
            read = functional.dropout(x, self.dropout, self.training).to(self.dtype)
            rows = torch.cat([shifted(read, batch, offset) for offset in offsets], dim=1)
            x = x + functional.glu(ops.linear(rows, layer.gated, layer.gated_bias, self.in_int8))  # type: ignore[arg-type]
        return x

    def _positions(self, places: Tensor) -> Tensor:
        half = self.shape.width // 2
        angles = places[:, None] * 0.5 * 1000 ** -(torch.arange(half, device=places.device) / half)
        return torch.cat([angles.sin(), angles.cos()], dim=1)
