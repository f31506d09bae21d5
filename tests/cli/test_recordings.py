"""Several recordings at once, and the files that the speech commands write."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import toys
from commands import refused, run

from wordferry import InputError, api
from wordferry.tasks.speak.voice import Voice
from wordferry.tasks.transcribe.transcriber import Transcriber
from wordferry.tasks.transcribe.transcript import Segment

TRANSLATOR = Path(__file__).parents[1] / "bundle" / "format-1"


@pytest.fixture(autouse=True)
def used(monkeypatch, tmp_path):
    """The "ears" hear the lines of a file, and `said` is what the "voice" is given."""

    def segments(file, *_):
        if not (lines := file.read_text().splitlines()):
            raise InputError(f"{file}: is empty.")
        return [Segment(number, number + 1, line) for number, line in enumerate(lines)]

    def load(name, device, **options):
        used.devices.append(device)
        return stubs.get(name) or real(name, **options)

    used, real = SimpleNamespace(said=[], devices=[]), api.load
    voice = Voice(lambda text: used.said.append(text) or np.ones(9, np.float32), 8000, None, 100)
    stubs = {"ears": Transcriber(None, SimpleNamespace(segments=segments)), "voice": voice}
    monkeypatch.setattr(api, "load", load)
    monkeypatch.chdir(tmp_path)
    for name, lines in {"a.wav": ["1.", "2."], "more/b.MP3": ["3."], "._a.wav": [], "notes.csv": ["x,y"]}.items():
        toys.write(Path("in", name), lines)
    return used


def test_a_folder_or_several_files_get_a_line_each():
    expected = f"{Path('in/a.wav')}\t1. 2.\n{Path('in/more/b.MP3')}\t3.\n"
    assert run("transcribe", "ears", "in").out == expected
    assert run("transcribe", "ears", "in/a.wav", "--beam", 1, "in/more/b.MP3").out == expected
    assert run("transcribe", "ears", "in", "-o", "all.jsonl").status == 0
    first = json.loads(Path("all.jsonl").read_text().splitlines()[0])
    assert first == {"file": str(Path("in/a.wav"))} | json.loads(run("transcribe", "ears", "in/a.wav", "--json").out)


def test_a_folder_of_results_replaces_nothing_unless_told_to():
    assert "need a folder" in refused("subtitle", "ears", TRANSLATOR, "in")
    assert run("subtitle", "ears", TRANSLATOR, "in", "-o", "out").status == 0
    assert Path("out/more/b.srt").read_text() == "1\n00:00:00,000 --> 00:00:01,000\n3.\n\n"
    toys.write(Path("in/a.txt"), ["corrected"])
    assert "--overwrite" in refused("transcribe", "ears", "in", "-o", "in")
    assert Path("in/a.txt").read_text() == "corrected\n"
    assert run("transcribe", "ears", "in", "-o", "in", "--overwrite").status == 0
    assert Path("in/a.txt").read_text() == "1.\n2.\n"
    toys.write(Path("in/a.flac"), ["4."])
    assert "Rename one" in refused("transcribe", "ears", "in", "-o", "new")


@pytest.mark.parametrize(("out", "written"), [("out", "out/more/b.txt"), ("out.tsv", "out.tsv")])
def test_a_damaged_recording_does_not_cost_the_others(out, written):
    Path("in/a.wav").write_text("")
    assert "1 of 2 recordings" in refused("transcribe", "ears", "in", "-o", out)
    assert Path(written).read_text().endswith("3.\n")


def test_interpreting_keeps_earlier_texts():
    command = "interpret", "ears", TRANSLATOR, "voice", "in/a.wav", "-o", "en.wav"
    text = toys.write(Path("en.translation.txt"), ["corrected"])
    assert "--overwrite" in refused(*command) and text.read_text() == "corrected\n"
    assert run(*command, "--overwrite").status == 0 and text.read_text() == "1.\n2.\n"
    assert run(*command).status == 0  # they now belong to en.wav


def test_the_device_reaches_every_model(used):
    assert run("speak", "voice", "--text", "1.", "-o", "x.wav", "--device", "torch").status == 0
    for command in ["subtitle", "ears", TRANSLATOR], ["interpret", "ears", TRANSLATOR, "voice", "-o", "x.wav"]:
        assert run(*command, "in/a.wav", "--device", "torch").status == 0
    assert used.devices == ["torch"] * 6


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "# The *dog* runs"),
        ("a.html", "<p>The <b>dog</b> runs</p>"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nThe dog runs"),
    ],
)
def test_markup_is_not_spoken(used, name, text):
    assert run("speak", "voice", toys.write(Path(name), [text]), "-o", "a.wav").status == 0
    assert used.said == ["The dog runs"]
