"""Write sound as a WAV file."""

import wave
from collections.abc import Iterable
from typing import IO

import numpy as np

from wordferry.core.errors import OutputError
from wordferry.simd.arrays import Array

_MOST_SAMPLES = 2**31 - 100


def write_wav(stream: IO[bytes], blocks: Iterable[Array], rate: int) -> float:
    """As the blocks come, in 16 bits, to a stream that can seek. Returns the seconds."""
    with wave.open(stream, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        for block in blocks:
            if file.getnframes() + len(block) > _MOST_SAMPLES:
                raise OutputError("A WAV file holds at most 4 GB. Split the text.")
            file.writeframesraw(np.rint(block.clip(-1, 1) * 32767).astype(np.int16).tobytes())
        return file.getnframes() / rate
