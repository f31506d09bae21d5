"""Stored models of the tasks that write no text must go on giving what they gave. They learnt the corpora of `toys`."""

import json
from pathlib import Path

import pytest

import wordferry

STORED = Path(__file__).with_name("readers-1")
TEXT = "We saw Ada Lind's plums, a pear and the U.S. heron in Lima."
OUTPUTS = {
    "classify": lambda model: model.probabilities([TEXT])[0].tolist(),
    "tag": lambda model: [end for span in model.tag(TEXT) for end in span[:2]],
    "embed": lambda model: model.embed(TEXT).tolist(),
    "topics": lambda model: model.mix(TEXT).tolist(),
    "vectors": lambda model: model["plum"].tolist(),
}


@pytest.mark.parametrize("name", sorted(path.name for path in STORED.iterdir() if path.is_dir()))
def test_a_model_of_format_1_gives_its_pinned_output(name):
    model, expected = wordferry.load(STORED / name), json.loads((STORED / "outputs.json").read_text())[name]
    assert OUTPUTS[model.task](model) == pytest.approx(expected, abs=0.01)
