"""The shapes of networks that write no text. They give a vector or labels, for a text or for each token."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from wordferry.core.architecture import Architecture
from wordferry.core.shape import Shapes, Silent

GATES = {"rnn": 1, "gru": 3, "lstm": 4, "around": 4, "apart": 4}
LETTER_WIDTH, LETTER_WINDOW = 32, 3
_BLOCK = re.compile(
    r"(?:(?P<kind>rnn|gru|lstm|around|apart|conv|dense):(?P<size>[1-9]\d{0,3})|(?P<plain>residual|highway|halve))"
    r"(?:(?<=\d):(?P<windows>[1-9](?:,[1-9])*))?(?:\*(?P<times>[1-9]\d?))?"
)


class Encoded(NamedTuple):
    """What a reader is given."""

    ids: Sequence[int]
    second: int = 0  # where the second text of a pair starts
    words: Sequence[str] = ()  # the spelling of each id, for a network with character features
    sound: Any = None  # (len(ids), step_size) in place of the ids, for a network that hears


class Headed(Silent):
    """The states of the tokens are pooled, unless each gets a label; then come any hidden layer and the labels."""

    pooling: Literal["first", "mean", "max", "attention", "none"] = "mean"
    hidden: Literal["none", "tanh", "relu"] = "none"
    twin: bool = False  # the texts of a pair are read apart, as u and v; the labels follow from u, v, |u - v| and u * v
    crf: bool = False
    dense: int = Field(default=0, ge=0, le=8192)  # the size of a layer after an embedder's pooling; `hidden` follows it

    @model_validator(mode="after")
    def _head_fits(self) -> Self:
        if self.crf and self.pooling != "none":
            raise ValueError("crf serves the task tag")
        if self.dense and self.outputs:
            raise ValueError("dense serves the task embed")
        return self

    @property
    def features(self) -> int:
        """The width of a token's last state."""
        return self.width

    def head_shapes(self) -> Shapes:
        inputs = self.features * (4 if self.twin else 1)
        shapes: Shapes = {"pool_query": (self.features,)} if self.pooling == "attention" else {}
        shapes |= {"dense": (self.dense, inputs), "dense_bias": (self.dense,)} if self.dense else {}
        if self.outputs and self.hidden != "none":
            shapes |= {"hidden": (self.features, inputs), "hidden_bias": (self.features,)}
            inputs = self.features
        shapes |= {"labels": (self.outputs, inputs), "labels_bias": (self.outputs,)} if self.outputs else {}
        # From each tag to the next. The last row and column stand for the edges of the sentence.
        return shapes | ({"transitions": (self.outputs + 1,) * 2} if self.crf else {})

    def outer_shapes(self) -> Shapes:
        return super().outer_shapes() | self.head_shapes()

    @property
    def head_summary(self) -> list[str]:
        return ["CRF"] * self.crf + [f"{self.pooling} pooling"] * (self.pooling != "none")


class EncoderArchitecture(Headed, Architecture):
    """The Transformer without a decoder."""

    network: Literal["encoder"] = "encoder"  # type: ignore[assignment]
    encoder_layers: int = Field(default=2, ge=1, le=64)
    segments: bool = False  # each text of a pair has an embedding to add
    also_relative: bool = False  # relative positions beside a table, as in MPNet

    @model_validator(mode="after")
    def _engine_fits(self) -> Self:
        if self.pooling == "attention" or self.twin:
            raise ValueError("attention pooling and twin serve model.network = blocks")
        if self.segments and self.positions != "table":
            raise ValueError("segments need positions = table")
        return self

    @property
    def has_relative_bias(self) -> bool:
        return self.also_relative or super().has_relative_bias

    def stack_shapes(self, stack: str) -> Shapes:
        return super().stack_shapes(stack) | ({"segments": (2, self.width)} if self.segments else {})

    @property
    def summary(self) -> str:
        return self._named("Transformer", f"{self.encoder_layers} layers, width {self.width}", *self.head_summary)


class Block(NamedTuple):
    kind: str
    inputs: int
    size: int
    windows: tuple[int, ...]

    @property
    def outputs(self) -> int:
        return self.size * len(self.windows) + self.inputs * (self.kind in ("around", "dense"))


class BlockArchitecture(Headed):
    """Embeddings, then the blocks that `blocks` names, as in "conv:64:3 residual*2 halve". `nn/blocks.py` has each."""

    network: Literal["blocks"] = "blocks"
    width: int = Field(default=128, ge=8, le=8192)
    blocks: str = "conv:96:3,4,5"
    characters: int = Field(default=0, ge=0, le=1024)  # features of each word's spelling
    bigrams: int = Field(default=0, ge=0, le=10_000_000)  # rows of a hashed table, for each token with the next
    step_size: int = Field(default=0, ge=0)  # the numbers in a step of sound, for a network that hears

    @model_validator(mode="after")
    def _blocks_fit(self) -> Self:
        if self.step_size and (self.characters or self.bigrams or self.twin):
            raise ValueError("characters, bigrams and twin serve text, not sound")
        for block in self.parts:
            if block.kind in GATES and block.size % 2:
                raise ValueError(f"the size of {block.kind} must be even, as it has two directions")
            if block.kind == "apart" and block.inputs != block.size:
                raise ValueError(f"apart:{block.size} must follow a recurrent block of that size")
            if block.kind == "halve" and self.pooling == "none":
                raise ValueError("this task needs a state for each word or step, so it can have no halve")
        return self

    @property
    def parts(self) -> list[Block]:
        parts, inputs = [], self.width + self.characters
        for written in self.blocks.split():
            if not (found := _BLOCK.fullmatch(written)) or (found["windows"] and found["kind"] in GATES):
                raise ValueError(f"{written!r} is no block. Write such as lstm:256, conv:96:3,4,5, residual*2 or halve")
            for _ in range(int(found["times"] or 1)):
                windows = tuple(map(int, (found["windows"] or "3").split(",")))
                parts.append(Block(found["kind"] or found["plain"], inputs, int(found["size"] or inputs), windows))
                inputs = parts[-1].outputs
        return parts

    @property
    def features(self) -> int:
        return self.parts[-1].outputs if self.parts else self.width + self.characters

    def outer_shapes(self) -> Shapes:
        shapes: Shapes = {"bigram_table": (self.bigrams, self.width)} if self.bigrams else {}
        shapes |= {"projection": (self.width, self.step_size)} if self.step_size else {}
        if self.characters:  # of bytes
            shapes |= {"letters": (256, LETTER_WIDTH), "spelling": (self.characters, LETTER_WINDOW * LETTER_WIDTH)}
        return super().outer_shapes() | shapes

    def inner_shapes(self) -> Shapes:
        """Matrices are (outputs, inputs). That of a convolution reads the tokens of its window side by side."""
        shapes: Shapes = {}
        for number, (kind, inputs, size, windows) in enumerate(self.parts):
            if kind in GATES:
                rows, inputs = GATES[kind] * size // 2, inputs // (2 if kind == "apart" else 1)
                cell: Shapes = {"input": (rows, inputs), "state": (rows, size // 2), "bias": (rows,)}
                own = {f"{way}_{name}": x for way in ("forward", "backward") for name, x in cell.items()}
            else:
                names = {"residual": ("first", "out"), "highway": ("first", "gate"), "halve": ()}.get(kind)
                spans = dict.fromkeys(names, 3) if names is not None else {f"of_{i}": x for i, x in enumerate(windows)}
                own = {name: (size, window * inputs) for name, window in spans.items()}
                own |= {f"{name}_bias": (size,) for name in spans}
            shapes |= {f"blocks.{number}.{name}": shape for name, shape in own.items()}
        return shapes

    @property
    def summary(self) -> str:
        inputs = [
            f"{'steps' if self.step_size else 'embeddings'} of {self.width}",
            *["bigrams"] * bool(self.bigrams),
            *["spelling"] * bool(self.characters),
        ]
        return self._named(*inputs, *filter(None, [self.blocks]), *self.head_summary)
