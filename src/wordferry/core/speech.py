"""The shapes of Whisper and of our own voices."""

from typing import Literal

from pydantic import Field

from wordferry.core.architecture import Architecture
from wordferry.core.readers import Headed
from wordferry.core.shape import Shapes

VOICE_WINDOW = 3


class WhisperArchitecture(Architecture):
    """A Transformer whose encoder reads 2 * max_length frames through two convolutions, the second with stride 2."""

    network: Literal["whisper"] = "whisper"  # type: ignore[assignment]
    bands: int = Field(default=80, ge=8, le=128)

    def outer_shapes(self) -> Shapes:
        """A convolution reads three frames side by side."""
        shapes: Shapes = {"conv1": (self.width, 3 * self.bands), "conv2": (self.width, 3 * self.width)}
        return super().outer_shapes() | shapes | dict.fromkeys(("conv1_bias", "conv2_bias"), (self.width,))


class VoiceArchitecture(Headed):
    """Gated convolutions over the text and over the frames so far, with attention between. See `nn/voice.py`."""

    network: Literal["voice"] = "voice"
    width: int = Field(default=128, ge=8, le=8192, multiple_of=2)
    depth: int = Field(default=3, ge=1, le=8)  # layers in each of its three stacks
    step_size: int = Field(default=1, ge=1)  # the numbers that it writes at a time, which sound.* decides

    def outer_shapes(self) -> Shapes:
        size = self.step_size + 1  # the last says that this is the end
        shapes: Shapes = {"prenet": (self.width, self.step_size), "frames": (size, self.width), "frames_bias": (size,)}
        return super().outer_shapes() | shapes | {"pace": (1,)}

    def inner_shapes(self) -> Shapes:
        layer: Shapes = {"gated": (2 * self.width, VOICE_WINDOW * self.width), "gated_bias": (2 * self.width,)}
        return {f"layers.{number}.{name}": shape for number in range(3 * self.depth) for name, shape in layer.items()}

    @property
    def summary(self) -> str:
        return self._named("convolutional voice", f"3 x {self.depth} layers, width {self.width}")
