"""Whisper: the Transformer, with frames of sound for its source."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wordferry.nn.packed import Packed
from wordferry.nn.transformer import Transformer


class _Heard(Packed):
    def __init__(self, features: Sequence[Any], device: torch.device) -> None:
        super().__init__([[0] * (len(frames) // 2) for frames in features], device)
        self.features = torch.from_numpy(np.array(features, np.float32)).to(device)  # (recordings, frames, bands)


class Whisper(Transformer):
    def packed(self, sources: Sequence[Any]) -> Packed:
        return _Heard(sources, self.embedding.device)

    def encoder_states(self, source: Packed, added: Tensor | None = None) -> Tensor:
        assert isinstance(source, _Heard)
        x = source.features.mT
        for stride, name in enumerate(("conv1", "conv2"), 1):
            weights = self.get_parameter(name).unflatten(1, (3, -1)).mT
            x = functional.gelu(torch.conv1d(x, weights, self.get_parameter(f"{name}_bias"), stride, padding=1))
        return super().encoder_states(source, source.unpad(x.mT) - self.embedding[0])  # in place of the ids' own
