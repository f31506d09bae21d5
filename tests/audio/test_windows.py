from itertools import pairwise
from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wordferry.audio import speech
from wordferry.audio.detector import TICK, Detector
from wordferry.core.hearing import SPEECH_RATE

SECONDS, SILENT, POSSIBLE, SURE = 6, 0.0, 0.3, 0.9
# Each stretch is a pause, sure speech, and an end of it that is less sure; in ticks.
STRETCHES = st.lists(st.tuples(st.integers(0, 400), st.integers(4, 400), st.integers(0, 150)), max_size=4)


class Level:
    """The chance of speech is the first sample of a tick."""

    def chances(self, samples):
        assert len(samples) % TICK == 0
        return samples[::TICK]


def recording(stretches, end=0):
    chances = [x for sizes in stretches for x in np.repeat([SILENT, SURE, POSSIBLE], sizes)] + [SILENT] * end
    return np.repeat(np.array(chances, np.float32), TICK)[:-7]


def windows(samples, size, cut=None):
    """Each one's first sample, and its samples; in two parts if it has more than `cut` ticks."""
    with mock.patch.object(speech, "Detector", Level):
        found = speech.SpeechWindows((samples[i : i + size] for i in range(0, len(samples), size)), SECONDS)
    for window in found:
        assert 0 < window.seconds <= SECONDS and window.is_speech.any()
        rest = window.after(cut * TICK / SPEECH_RATE) if cut and cut < len(window.is_speech) else None
        yield round(window.start * SPEECH_RATE), window.samples[: rest and cut * TICK]
        if rest:
            yield round(rest.start * SPEECH_RATE), rest.samples


@given(STRETCHES, st.integers(0, 300), st.integers(300, 300_000), st.none() | st.integers(30, 200))
def test_all_speech_is_in_exactly_one_window_whatever_the_blocks(stretches, end, size, cut):
    samples = recording(stretches, end)
    found, counts = list(windows(samples, size, cut)), np.zeros(len(samples), int)
    for start, part in found:
        assert np.array_equal(part, samples[start : start + len(part)])
        counts[start : start + len(part)] += 1
    assert (counts[samples > 0] == 1).all() and (counts <= 1).all()
    assert [(a, len(b)) for a, b in found] == [(a, len(b)) for a, b in windows(samples, 10**9, cut)]


def test_long_silence_and_clicks_are_left_out():
    ((start, part),) = windows(recording([(500, 2, 0), (5000, 50, 0)], 500), 65_536)
    assert 5480 < start / TICK < 5502 and len(part) / TICK < 80


def test_long_speech_is_cut_at_its_pauses():
    samples = recording([(10, 60, 0)] * 9)
    found = list(windows(samples, 65_536))
    assert len(found) > 3 and all(samples[start] == SILENT for start, _ in found)


def test_a_quiet_speaker_beside_a_loud_one_is_raised(monkeypatch):
    monkeypatch.setattr(Detector, "chances", lambda _, samples: np.ones(len(samples) // TICK))
    tone = np.sin(np.arange(4 * SPEECH_RATE), dtype=np.float32)
    (window,) = speech.SpeechWindows([0.8 * tone, 0.01 * tone], 30)
    np.testing.assert_allclose(window.samples[: len(tone)], 0.8 * tone)
    np.testing.assert_allclose(window.samples[-SPEECH_RATE:], 0.2 * tone[-SPEECH_RATE:], atol=1e-3)


def test_the_detector_gives_the_same_chances_whatever_the_blocks():
    samples = (np.random.default_rng(0).normal(size=300 * TICK) * np.geomspace(1e-5, 0.1, 300 * TICK)).astype("f")
    detector = Detector()
    parts = [detector.chances(samples[a * TICK : b * TICK]) for a, b in pairwise([0, 1, 1, 170, 300])]
    np.testing.assert_allclose(np.concatenate(parts), Detector().chances(samples), atol=1e-4)
