"""Sound as the bytes of a request or a reply, within the limits."""

import io
from collections.abc import Iterable, Iterator

from wordferry.audio.reading import Samples, read_sound
from wordferry.audio.writing import write_wav
from wordferry.core.errors import InputError
from wordferry.core.hearing import SPEECH_RATE
from wordferry.server.limits import Limits, Refusal
from wordferry.server.notes import on_disk
from wordferry.simd.arrays import Array
from wordferry.tasks.speak.voice import Voice

_SPOKEN = 2  # times the limit of a recording: the longest speech, since a few digits take long to say


def decoded(content: bytes, limits: Limits, notes: list[str]) -> Samples:
    """Decoding stops at the limit, since a small file may hold hours."""
    with on_disk("file", content, notes) as path:
        values = read_sound(path, SPEECH_RATE, limits.sound_seconds + 1)
    if not len(values):
        raise Refusal("file: it is too short to hold a sound. Send the whole recording.")
    if len(values) > limits.sound_seconds * SPEECH_RATE:
        raise Refusal(f"file: it lasts over {limits.sound_seconds:,} seconds. Split it.", 413)
    return Samples(values, SPEECH_RATE)


def check_spoken(text: str, limits: Limits) -> None:
    if len(text) > (most := limits.spoken_characters):
        raise Refusal(f"The text has {len(text):,} characters, and at most {most:,} are spoken. Split it.")


def spoken(voice: Voice, text: str, limits: Limits) -> bytes:
    """A WAV file."""

    def blocks() -> Iterator[Array]:
        size, most = 0, _SPOKEN * limits.sound_seconds
        for block in voice.stream(text):
            if (size := size + len(block)) > most * voice.rate:
                raise Refusal(f"The text takes over {most:,} seconds to speak. Split it.")
            yield block

    try:
        return as_wav(blocks(), voice.rate)
    except InputError as error:
        raise Refusal(str(error)) from None


def as_wav(blocks: Iterable[Array], rate: int) -> bytes:
    write_wav(file := io.BytesIO(), blocks, rate)
    return file.getvalue()
