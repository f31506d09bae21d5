"""Stored models of the tasks that write no text must go on giving what they gave.

They learnt the corpora of `toys`; or `tones`, with their letters.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import wordferry

STORED = Path(__file__).with_name("readers-1")
TEXT = "We saw Ada Lind's plums, a pear and the U.S. heron in Lima."


def tones(text):
    """A low one for each "a", and a high one for each "b", at 8,000 samples a second."""
    waves = [np.sin(np.arange(640) * {"a": 0.3, "b": 1.5}[x]) * np.hanning(640) for x in text]
    return 0.5 * np.concatenate([np.pad(wave, 160) for wave in waves])


def spoken(voice):
    """Not the samples themselves, whose phases hang on the last bit of each sum."""
    steps, _ = voice.network.speak(voice.framer.texts(["ab"])[0])
    return [len(voice.speak("ab")[0]), *steps.mean(axis=0).tolist()]


OUTPUTS = {
    "classify": lambda model: model.probabilities([TEXT])[0].tolist(),
    "tag": lambda model: [end for span in model.tag(TEXT) for end in span[:2]],
    "embed": lambda model: model.embed(TEXT).tolist(),
    "topics": lambda model: model.mix(TEXT).tolist(),
    "vectors": lambda model: model["plum"].tolist(),
    "transcribe": lambda model: model.transcribe((tones("bab"), 8000)).text,
    "speak": spoken,
}


@pytest.mark.parametrize("name", sorted(path.name for path in STORED.iterdir() if path.is_dir()))
def test_a_model_of_format_1_gives_its_pinned_output(name):
    model, expected = wordferry.load(STORED / name), json.loads((STORED / "outputs.json").read_text())[name]
    assert OUTPUTS[model.task](model) == pytest.approx(expected, abs=0.01)
