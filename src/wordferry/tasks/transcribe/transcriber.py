"""A transcriber, whichever network it has."""

import warnings
from collections.abc import Iterable, Iterator
from numbers import Real
from pathlib import Path
from typing import Any, Protocol

from wordferry.audio.reading import Recording
from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import SettingsError, WordferryWarning
from wordferry.core.generation import MAX_BEAM
from wordferry.tasks.transcribe.transcript import Segment, Transcript


class Listener(Protocol):
    def segments(self, recording: Recording, language: str | None, beam: int | None, lm: Any) -> Iterator[Segment]: ...


class Transcriber:
    task = "transcribe"
    report: Any = None

    def __init__(self, config: ModelConfig, listener: Listener) -> None:
        self.config, self.listener = config, listener

    def transcribe(self, recording: Recording | Iterable[Recording], **options: Any) -> Any:
        """The `Transcript` of a file, or of a tuple of samples and their rate; or a list with that of each of several.

        See `stream` for the options.
        """
        is_samples = isinstance(recording, tuple) and len(recording) == 2 and isinstance(recording[1], Real)
        if is_samples or isinstance(recording, str) or not isinstance(recording, Iterable):
            return Transcript.of(self.stream(recording, **options))  # type: ignore[arg-type]
        return [Transcript.of(self.stream(one, **options)) for one in recording]  # type: ignore[arg-type]

    def stream(
        self,
        recording: Recording,
        *,
        language: str | None = None,
        beam: int | None = None,
        lm: str | Path | None = None,
    ) -> Iterator[Segment]:
        """Each segment, a few windows at a time. Memory does not grow with the recording.

        Args:
            language: that which is spoken. By default Whisper detects it.
            beam: the width of the search; 1 is greedy.
            lm: for a CTC model, a text file from which to learn a language model.
        """
        if beam is not None and not 1 <= beam <= MAX_BEAM:
            raise SettingsError(f"--beam must be from 1 to {MAX_BEAM}, not {beam}.")
        segment = None
        for segment in self.listener.segments(recording, language, beam, lm):
            yield segment._replace(start=round(segment.start, 2), end=round(segment.end, 2))
        if segment is None:
            name = f" in {recording}" if isinstance(recording, str | Path) else ""
            warnings.warn(f"No speech was heard{name}.", WordferryWarning, stacklevel=2)
