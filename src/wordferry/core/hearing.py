"""How sound becomes the frames that a network reads or writes."""

from typing import Literal

from pydantic import Field

from wordferry.core.generation import Token
from wordferry.core.schema import Schema

SPEECH_RATE = 16_000  # samples a second, of Whisper and of the voice detector
FRAMES_A_SECOND = 100


class SoundSettings(Schema):
    features: Literal["log-mel", "mfcc"] = "log-mel"
    bands: int = Field(default=40, ge=8, le=128)
    stack: int = Field(default=2, ge=1, le=16)  # frames that a network takes in one step

    @property
    def size(self) -> int:
        """Of a step. MFCCs are the lower half of the bands' cosine transform."""
        return self.stack * (self.bands // 2 if self.features == "mfcc" else self.bands)


class Hearing(SoundSettings):
    rate: int = Field(default=SPEECH_RATE, ge=8000, le=48_000, multiple_of=FRAMES_A_SECOND)

    # Of Whisper. The tokens from the first time on count fiftieths of a second.
    first_time: Token = 0
    no_speech: Token = 0
