"""The sections of a report on transcribers."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from wordferry.audio.reading import read_sound
from wordferry.core.errors import WordferryWarning
from wordferry.core.hearing import SPEECH_RATE
from wordferry.drawing.markup import element
from wordferry.drawing.sound import raster, spans
from wordferry.simd.arrays import Array
from wordferry.tasks.report.page import Section
from wordferry.tasks.report.runs import Entry, table
from wordferry.tasks.report.sounds import SHOWN_SECONDS, pictures
from wordferry.tasks.report.understanding import Given, score_table
from wordferry.tasks.transcribe.ctc import CtcListener, spoken
from wordferry.tasks.transcribe.evaluation import evaluate, read_test

_DRAWN, _ERRORS = 3, 12


def sections(entries: Sequence[Entry], given: Given) -> Iterator[Section]:
    if not given.test:
        return
    pairs = read_test(given.test, given.columns, given.encoding)
    results = [evaluate(entry.model, pairs) for entry in entries]
    yield "Scores", score_table(entries, [scores for scores, _ in results], ["wer", "cer"])
    for entry, (_, samples) in zip(entries, results, strict=True):
        wrong = [x for x in samples if spoken(x.translation) != spoken(x.reference)]
        if some := wrong[:: len(wrong) // _ERRORS + 1]:
            yield f"Some errors: {entry.name}", table(["Recording", "Heard", "Right"], some)
    for path, text in pairs[:: len(pairs) // _DRAWN + 1]:
        sound = read_sound(path, SPEECH_RATE, SHOWN_SECONDS)
        yield (
            Path(path).name,
            [element("p", text), pictures(sound, SPEECH_RATE), [_alignment(x, sound) for x in entries]],
        )


def _alignment(entry: Entry, sound: Array) -> object:
    """When each letter is heard; or each segment."""
    if isinstance(listener := entry.model.listener, CtcListener):
        chances, letters = listener.probabilities(sound).T, entry.model.config.reading.labels
        rows = sorted(
            (i for i in range(len(letters)) if chances[i].max() > 0.1), key=lambda i: chances[i].argmax() * (i > 0)
        )
        return raster(
            chances[rows],
            f"Alignment: {entry.name}",
            [{"": "blank", " ": "space"}.get(letters[i], letters[i]) for i in rows],
        )
    with warnings.catch_warnings(action="ignore", category=WordferryWarning):
        segments = entry.model.transcribe((sound, SPEECH_RATE)).segments
    return spans([x[:3] for x in segments], len(sound) / SPEECH_RATE, f"Segments: {entry.name}")
