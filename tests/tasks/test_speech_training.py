"""Networks that hear or speak, on tones: "a" is a low one, and "b" a high one."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import soundfile
import toys
from commands import refused, run

import wordferry
from wordferry.core.errors import InputError
from wordferry.corpus.sounds import read_spoken

TEXTS = ["".join(letters) for size in (1, 2, 3) for letters in product("ab", repeat=size)]
QUICK = {"warmup_steps": 3, "learning_rate": 0.02, "dropout": 0.0, "masking": 0.0}
QUICK |= {"valid_pairs": 0}  # which are held out follows from their paths, and those differ from run to run


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, random, rows = tmp_path_factory.mktemp("tones"), np.random.default_rng(0), []
    (folder / "clips").mkdir()
    for number, text in enumerate(TEXTS * 3):
        tones = [np.sin(np.arange(640) * {"a": 0.3, "b": 1.5}[x]) * np.hanning(640) for x in text]
        values = np.concatenate([np.pad(tone, 160) for tone in tones])
        soundfile.write(folder / f"clips/{number}.wav", 0.5 * values + random.normal(0, 0.001, len(values)), 8000)
        rows.append((f"clips/{number}.wav", text))
    toys.write(folder / "text.tsv", [("audio", "text"), *rows])
    toys.write(folder / "label.tsv", [("audio", "label"), *((a, b[0]) for a, b in rows if len(set(b)) == 1)])
    return folder


def trained(table, task, steps, **settings):
    wordferry.train(table, out=(out := table.with_name(task)), task=task, steps=steps, settings=settings, quiet=True)
    assert run("report", out, "--test", table, "-o", page := out.with_suffix(".html")).status == 0
    assert "<svg" in page.read_text("utf-8")
    return out, json.loads(run("evaluate", out, table, "--json").out)


def test_a_transcriber_learns(folder):
    out, scores = trained(folder / "text.tsv", "transcribe", 80, blocks="conv:32:5", **QUICK)
    assert scores["cer"] < 0.2
    clip, lm = folder / f"clips/{TEXTS.index('ab')}.wav", toys.write(folder / "lm.txt", ["\ufeffAb!\r", "", "ba"])
    assert run("transcribe", out, clip).out == run("transcribe", out, clip, "--lm", lm).out == "ab\n"
    assert "has no words" in refused("transcribe", out, clip, "--lm", toys.write(lm, ["..."]))


def test_a_classifier_learns(folder):
    out, scores = trained(folder / "label.tsv", "classify", 20, blocks="conv:16:3", **QUICK)
    assert scores["accuracy"] > 0.9
    assert run("classify", out, folder / "clips/1.wav").out.startswith("b\t")
    a, b = (soundfile.read(folder / f"clips/{TEXTS.index(x)}.wav")[0] for x in ("aaa", "bbb"))
    soundfile.write(long := folder / "long.wav", np.append(np.resize(a, 41 * 8000), np.resize(b, 160 * 8000)), 8000)
    (member,) = wordferry.load(out).members
    of_a, of_long = member.logits([str(folder / "clips/0.wav"), str(long)]) @ [1, -1]
    assert of_long < of_a / 2  # only its first 41 seconds are of "a"


def test_a_voice_is_trained_and_speaks(folder):
    out, _ = trained(folder / "text.tsv", "speak", 3)
    values, rate = wordferry.speak(out, "ab")
    assert rate == 8000 and 0.5 < np.abs(values).max() <= 1
    with pytest.raises(wordferry.InputError, match="knows no letter"):
        wordferry.speak(out, "你好")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "\ufeffText;Audio\r\nOne, two;clips\\0.wav\r\n\r\n  Three ; clips/1.wav \r\n"),
        ("b.tsv", "One, two\tclips/0.wav\nThree\tclips/1.wav\n"),
        ("c.tsv", "client_id\tpath\tsentence\tup_votes\nx\t0.wav\tOne, two\t2\ny\t1.wav\tThree\t0\n"),
        ("d.jsonl", '{"audio_filepath": "0.wav", "text": "One, two"}\n{"audio_filepath": "1.wav", "text": "Three"}\n'),
        ("e.csv", 'audio,text\n0,"One, two"\n1,Three\n'),
    ],
)
def test_tables_are_read_as_people_save_them(folder, name, content):
    (folder / name).write_bytes(content.encode())
    expected = [(str(folder / "clips/0.wav"), "One, two"), (str(folder / "clips/1.wav"), "Three")]
    assert list(read_spoken([folder / name], None, None).pairs) == expected


def test_a_librispeech_folder_is_read(tmp_path):
    toys.write(tmp_path / "8/1/8-1.trans.txt", ["8-1-0 GOOD DAY\r", "", "8-1-1\tYES"])
    (tmp_path / "8/1/._8-1.trans.txt").write_bytes(b"\0\5\x16\7\xff")
    for name in "8-1-0.flac", "8-1-1.wav":
        (tmp_path / "8/1" / name).touch()
    pairs = read_spoken([tmp_path], None, None).pairs
    assert [(Path(path).name, text) for path, text in pairs] == [("8-1-0.flac", "GOOD DAY"), ("8-1-1.wav", "YES")]


def test_what_is_no_corpus_of_recordings_is_refused(folder):
    table = toys.write(folder / "gap.tsv", [("audio", "text"), ("0.wav", "a"), ("gone.wav", "b")])
    for path, cause in (table, r"gap\.tsv.*'gone\.wav' is missing"), (folder, "trans"), (folder / "0.wav", "is one"):
        with pytest.raises(InputError, match=cause):
            read_spoken([path], None, None)
