"""The shape of a Transformer: what torch, the engine, the model folder and the converters must agree on.

A stack is a stream to which branches add: the embedding, then each attention and feed-forward block. Every such
join has a norm, and norms are numbered by join. With `norm_position` "pre" the norm's result only feeds the next
branch; with "post" it also replaces the stream.
"""

import math
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from wordferry.core.shape import Shape, Shapes


class Architecture(Shape):
    """The defaults of the options, from `head_width` on, are what trains fastest; the rest serve published models."""

    network: Literal["transformer"] = "transformer"
    heads: int = Field(default=4, ge=1, le=256)
    feed_forward: int = Field(default=1024, ge=1, le=65536)

    head_width: int = Field(default=0, ge=0, le=1024)  # 0 means width / heads
    heads_per_key: int = Field(default=1, ge=1, le=256)  # query heads that share keys and values in self-attention
    band: int = Field(default=0, ge=0)  # how many tokens the decoder sees, its own included; 0 for all before it
    positions: Literal["rotary", "table", "sinusoid", "relative"] = "rotary"
    rotary_base: float = Field(default=1000.0, gt=1)
    # As in Llama 3: a frequency is divided by the first where a turn takes over so many positions as the third, and
    # kept where it takes under the second.
    rotary_stretch: tuple[float, float, float] = (1.0, 1.0, 2.0)
    relative_buckets: int = Field(default=32, ge=4, le=1024)
    relative_distance: int = Field(default=128, ge=1)
    norm: Literal["rms", "layer"] = "rms"
    norm_position: Literal["pre", "post"] = "pre"
    norm_epsilon: float = Field(default=1e-6, gt=0)
    norm_gains: bool = False  # a layer norm then has biases too
    embedding_norm: bool = True  # False leaves out the first norm of a post-norm stack
    biases: bool = False
    activation: Literal["relu", "gelu", "gelu_tanh", "silu"] = "relu"
    gated: bool = False  # ff_in holds the gate's rows, then as many linear ones
    scale_embedding: bool = True  # by sqrt(width)
    scale_attention: bool = True  # by 1 / sqrt(head_size)
    scale_output: bool = False  # by 1 / sqrt(width)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if not self.head_width and self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        if self.heads_per_key > 1 and self.has_encoder:
            raise ValueError("heads_per_key serves a model without an encoder")
        if self.heads % self.heads_per_key:
            raise ValueError(f"heads ({self.heads}) must be a multiple of heads_per_key ({self.heads_per_key})")
        if not 0 < self.rotary_stretch[1] < self.rotary_stretch[2] or self.rotary_stretch[0] <= 0:
            raise ValueError("rotary_stretch must be a positive factor and two rising lengths")
        if not self.has_encoder and (self.pointer or self.positions == "relative"):
            raise ValueError("a pointer and relative positions need an encoder")
        if self.positions == "rotary" and self.head_size % 2:
            raise ValueError(f"rotary positions need heads of even width, not {self.head_size}")
        if self.positions == "relative" and self.relative_distance <= self.relative_buckets // 2:
            raise ValueError("relative_distance must be over half of relative_buckets")
        if self.norm_position == "pre" and not self.embedding_norm:
            raise ValueError("embedding_norm can be false only if norm_position is post")
        return self

    @property
    def stacks(self) -> dict[str, int]:
        both = {"encoder": self.encoder_layers, "decoder": self.decoder_layers}
        return {name: layers for name, layers in both.items() if layers}

    @property
    def has_relative_bias(self) -> bool:
        return self.positions == "relative"

    @property
    def head_size(self) -> int:
        return self.head_width or self.width // self.heads

    @property
    def key_heads(self) -> int:
        return self.heads // self.heads_per_key

    @property
    def embedding_scale(self) -> float:
        return self.width**0.5 if self.scale_embedding else 1.0

    @property
    def attention_scale(self) -> float:
        return self.head_size**-0.5 if self.scale_attention else 1.0

    @property
    def output_scale(self) -> float:
        return self.width**-0.5 if self.scale_output else 1.0

    def joins(self, stack: str) -> int:
        return 1 + self.stacks[stack] * (3 if stack == "decoder" and self.has_encoder else 2)

    def layer_shapes(self, stack: str) -> Shapes:
        """The arrays in a layer of the "encoder" or the "decoder". Matrices are (outputs, inputs)."""
        width, inner = self.width, self.heads * self.head_size
        shapes: Shapes = {"self_qkv": (inner + 2 * self.key_heads * self.head_size, width), "self_out": (width, inner)}
        if stack == "decoder" and self.has_encoder:
            shapes |= {"cross_query": (inner, width), "cross_kv": (2 * inner, width), "cross_out": (width, inner)}
        shapes |= {"ff_in": (self.feed_forward * (1 + self.gated), width), "ff_out": (width, self.feed_forward)}
        return shapes | {f"{name}_bias": shape[:1] for name, shape in shapes.items() if self.biases}

    def stack_shapes(self, stack: str) -> Shapes:
        """The arrays of a stack that belong to no layer."""
        present = {
            "norm_gains": (self.norm_gains, (self.joins(stack), self.width)),
            "norm_biases": (self.norm_gains and self.norm == "layer", (self.joins(stack), self.width)),
            "positions": (self.positions == "table", (self.max_length, self.width)),
            "relative_bias": (self.has_relative_bias, (self.relative_buckets, self.heads)),
        }
        return {name: shape for name, (is_present, shape) in present.items() if is_present}

    def inner_shapes(self) -> Shapes:
        shapes: Shapes = {}
        for stack, layers in self.stacks.items():
            shapes |= {f"{stack}.{name}": shape for name, shape in self.stack_shapes(stack).items()}
            for layer in range(layers):
                shapes |= {f"{stack}.{layer}.{name}": shape for name, shape in self.layer_shapes(stack).items()}
        return shapes

    @property
    def parameters(self) -> int:
        rows = [name for stack in self.stacks for name in self.stack_shapes(stack) if name.startswith("norm_")]
        return super().parameters - (0 if self.embedding_norm else len(rows) * self.width)  # stored, but not used

    @property
    def summary(self) -> str:
        return self._summary(
            "Transformer",
            f"feed-forward {self.feed_forward}",
            f"{self.heads} heads",
            *[f"band {self.band}"] * (self.band > 0),
        )

    def sinusoids(self) -> NDArray[np.float32]:
        """(max_length, width) the fixed positions of Vaswani et al.: sines in even columns, cosines in odd ones."""
        columns = np.arange(self.width)
        angles = np.outer(np.arange(self.max_length), 10000.0 ** (-(columns - columns % 2) / self.width))
        return np.where(columns % 2, np.cos(angles), np.sin(angles)).astype(np.float32)

    def rotations(self) -> NDArray[np.float32]:
        """(max_length, 2, head_size): at position p, a head x becomes x * [p, 0] + swapped pairs of x * [p, 1]."""
        frequencies = self.rotary_base ** (-np.arange(0, self.head_size, 2) / self.head_size)
        factor, shortest, longest = self.rotary_stretch
        frequencies *= np.interp(frequencies / (2 * np.pi), [1 / longest, 1 / shortest], [1 / factor, 1])
        angles = (np.arange(self.max_length)[:, None] * frequencies).repeat(2, axis=1)
        signs = np.resize([-1, 1], angles.shape[1])
        return np.stack([np.cos(angles), signs * np.sin(angles)], axis=1).astype(np.float32)

    def buckets(self, stack: str) -> NDArray[np.int64]:
        """(2 * max_length - 1,): the row of `relative_bias` for each key's position - query's + max_length - 1.

        As in T5, near distances have a bucket each, and far ones share buckets of growing size. The encoder gives
        half of the buckets to keys ahead.
        """
        ahead = np.arange(1 - self.max_length, self.max_length)
        count = self.relative_buckets // (2 if stack == "encoder" else 1)
        distance, near = np.abs(ahead), count // 2
        growth = np.log(np.maximum(distance, near) / near) / math.log(self.relative_distance / near)
        far = np.minimum(near + (growth * (count - near) + 1e-9).astype(np.int64), count - 1)
        buckets = np.where(distance < near, distance, far)
        return buckets + count * (ahead > 0) if stack == "encoder" else buckets * (ahead < 0)
