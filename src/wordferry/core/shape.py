"""What every network's description has: one table of embeddings, an output layer, and named arrays."""

import math
from typing import Literal

from pydantic import Field

from wordferry.core.schema import Schema

Shapes = dict[str, tuple[int, ...]]
MAX_LENGTH = 8192


class Shape(Schema):
    vocabulary: int = Field(default=8000, ge=1, le=1_000_000)
    width: int = Field(default=256, ge=8, le=8192)
    encoder_layers: int = Field(default=3, ge=0, le=64)  # with none, the decoder reads the source as a prompt
    decoder_layers: int = Field(default=2, ge=1, le=64)
    max_length: int = Field(default=256, ge=8, le=MAX_LENGTH)
    tied_output: bool = True
    pointer: bool = False  # the output mixes in a copy of the source tokens that are attended to

    @property
    def output_name(self) -> str:
        return "embedding" if self.tied_output else "output"

    @property
    def has_encoder(self) -> bool:
        return self.encoder_layers > 0

    @property
    def has_attention(self) -> bool:
        """To the encoder's states."""
        return self.has_encoder

    def outer_shapes(self) -> Shapes:
        """The learnt arrays around the layers."""
        shapes: Shapes = dict.fromkeys(("embedding", self.output_name), (self.vocabulary, self.width))
        return shapes | ({"pointer_gate": (self.width + 1,)} if self.pointer else {})

    def inner_shapes(self) -> Shapes:
        return {}

    def weight_shapes(self) -> Shapes:
        """Every array of a model, by its name in model.safetensors."""
        fixed: Shapes = dict.fromkeys(("output_bias", "is_output"), (self.vocabulary,))
        return fixed | self.outer_shapes() | self.inner_shapes()

    @property
    def parameters(self) -> int:
        """How many numbers training sets."""
        return sum(map(math.prod, (self.outer_shapes() | self.inner_shapes()).values()))

    def _summary(self, name: str, *details: str) -> str:
        size = f"{self.encoder_layers}+" * self.has_encoder + f"{self.decoder_layers} layers, width {self.width}"
        details += ("pointer",) * self.pointer
        return ", ".join([name, size, *details, f"{self.parameters / 1e6:.1f} million parameters"])


class Silent(Shape):
    """Of a model that writes no text."""

    encoder_layers: int = Field(default=1, ge=1, le=1, exclude=True)
    decoder_layers: int = Field(default=0, ge=0, le=0, exclude=True)
    tied_output: Literal[True] = Field(default=True, exclude=True)
    pointer: Literal[False] = Field(default=False, exclude=True)
    outputs: int = Field(default=0, ge=0, le=100_000)  # labels, which the corpus decides

    def weight_shapes(self) -> Shapes:
        return self.outer_shapes() | self.inner_shapes()

    def _named(self, *details: str) -> str:
        return ", ".join([*details, f"{self.parameters / 1e6:.1f} million parameters"])
