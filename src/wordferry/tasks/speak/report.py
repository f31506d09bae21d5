"""The sections of a report on voices."""

from collections.abc import Iterator, Sequence

from wordferry.audio.features import sound_of
from wordferry.audio.reading import read_sound
from wordferry.drawing.markup import element
from wordferry.drawing.sound import raster
from wordferry.tasks.report.page import Section
from wordferry.tasks.report.runs import Entry, table
from wordferry.tasks.report.sounds import SHOWN_SECONDS, pictures
from wordferry.tasks.report.understanding import Given
from wordferry.tasks.speak.evaluation import evaluate
from wordferry.tasks.transcribe.evaluation import read_test

_DRAWN, _LONGEST = 3, 60


def sections(entries: Sequence[Entry], given: Given) -> Iterator[Section]:
    if not given.test:
        return
    pairs = read_test(given.test, given.columns, given.encoding)
    errors = [f"{evaluate(entry.model, pairs).decibels:.2f}" for entry in entries]
    yield "Scores", table(["", *(entry.label for entry in entries)], [["error of the next frames, dB", *errors]])
    for path, text in pairs[:: len(pairs) // _DRAWN + 1]:
        rate = entries[0].model.rate
        parts = [element("h3", "The recording"), pictures(read_sound(path, rate, SHOWN_SECONDS), rate)]
        for name, _, voice, _ in entries:
            steps, attention = voice.network.speak(framed := voice.framer.texts([text])[0])
            letters = [voice.tokenizer.spell(token) for token in framed.ids] if len(framed.ids) <= _LONGEST else []
            sound = pictures(sound_of(steps, voice.hearing), voice.rate)
            parts += element("h3", name), sound, raster(attention.T, "Attention to the text", letters)
        yield text, parts
