"""The shape of a recurrent network. `nn/recurrent.py` is the network."""

from typing import Literal, Self

from pydantic import model_validator

from wordferry.core.shape import Shape, Shapes


class RecurrentArchitecture(Shape):
    network: Literal["rnn"] = "rnn"
    cell: Literal["lstm", "gru"] = "lstm"
    bidirectional: bool = True  # each direction then has half the width
    reverse_source: bool = False
    attention: Literal["none", "additive", "multiplicative"] = "multiplicative"

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.width % 2:
            raise ValueError(f"width must be even, not {self.width}")
        if self.pointer and not self.has_attention:
            raise ValueError("a pointer needs attention")
        return self

    @property
    def has_attention(self) -> bool:
        return self.has_encoder and self.attention != "none"

    @property
    def directions(self) -> list[str]:
        order = ["backward", "forward"] if self.reverse_source else ["forward", "backward"]
        return order[: 1 + self.bidirectional]

    def inner_shapes(self) -> Shapes:
        """Matrices are (outputs, inputs), with a cell's gates in torch's order."""
        width, gates = self.width, 4 if self.cell == "lstm" else 3
        cells = {
            f"encoder.{layer}.{direction}": (width, width // len(self.directions))
            for layer in range(self.encoder_layers)
            for direction in self.directions
        }
        cells |= {f"decoder.{layer}.forward": (width, width) for layer in range(self.decoder_layers)}
        shapes: Shapes = {"context": (width, width)} if self.has_encoder else {}
        for name, (inputs, size) in cells.items():
            shapes |= {f"{name}_input": (gates * size, inputs), f"{name}_state": (gates * size, size)}
            shapes[f"{name}_bias"] = (gates * size,)
        if self.has_attention and self.attention == "additive":
            shapes |= {"keys": (width // 2, width), "queries": (width // 2, width), "score": (width // 2,)}
        elif self.has_attention:
            shapes["keys"] = (width, width)
        return shapes

    @property
    def summary(self) -> str:
        if not self.has_encoder:
            return self._summary(self.cell.upper())
        name = f"{'bidirectional ' * self.bidirectional}{self.cell.upper()}"
        attention = f"{self.attention if self.has_attention else 'no'} attention"
        return self._summary(name, *("reversed source",) * self.reverse_source, attention)
