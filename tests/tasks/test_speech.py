"""Speaking, transcribing and interpreting, with a published voice and the smallest Whisper."""

import io
import json
import shutil
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
import soundfile
from commands import refused, run

import wordferry
from wordferry import api
from wordferry.core.errors import InputError, SettingsError, WordferryWarning
from wordferry.tasks.speak.voice import Voice
from wordferry.tasks.transcribe.ctc import spoken
from wordferry.tasks.transcribe.transcriber import Transcriber
from wordferry.tasks.transcribe.transcript import Segment

WHISPER, PIPER = "openai/whisper-tiny", "en_US-ljspeech-medium"
SAID = "The weather is very nice today."
GERMAN = [Segment(1, 2, "Ein Hund rennt", "de"), Segment(2, 3, "über die Wiese.", "de")]
GERMAN += [Segment(5, 7.5, "Der kleine Junge bleibt im Hotel.", "de")]
SENTENCES = ["Ein Hund rennt über die Wiese.", GERMAN[2].text]


@pytest.fixture(scope="module")
def whisper(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORDFERRY_CACHE", str(cache := tmp_path_factory.mktemp("cache")))
        yield wordferry.load(WHISPER)
    shutil.rmtree(cache)


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    onnxruntime.set_seed(0)
    assert run("speak", PIPER, "-o", path := tmp_path_factory.mktemp("talk") / "talk.wav", input=SAID).status == 0
    return path


def stub_voice(language="en-US", said=None):
    """It takes a sample for each character."""
    said = [] if said is None else said
    return Voice(lambda text: said.append(text) or np.full(len(text), 0.5, np.float32), 8000, language, 100)


@pytest.fixture
def said(monkeypatch, tmp_path):
    """What the model "voice" is given. The model "ears" hears GERMAN. Tests run in a folder of their own."""
    said, load = [], api.load
    stubs = {"voice": stub_voice(said=said), "ears": Transcriber(None, SimpleNamespace(segments=lambda *_: GERMAN))}
    monkeypatch.setattr(api, "load", lambda name, **options: stubs.get(name) or load(name, **options))
    monkeypatch.chdir(tmp_path)
    return said


def test_what_is_spoken_is_transcribed(whisper, talk, tmp_path):
    found = json.loads(run("transcribe", WHISPER, "--json", input=talk.read_bytes()).out)
    assert (spoken(found["text"]), found["language"]) == (spoken(SAID), "en")
    assert run("transcribe", WHISPER, talk, "--beam", 1, "-o", tmp_path / "a.VTT")[:2] == (0, "")
    assert (tmp_path / "a.VTT").read_text().startswith("WEBVTT\n\n00:00:00.")


def test_faint_speech_after_long_silence_keeps_its_time(whisper, talk):
    values, rate = soundfile.read(talk)
    text, _, segments = whisper.transcribe((np.pad(values / 2000, (70 * rate, 5 * rate)), np.int64(rate)), beam=1)
    assert spoken(text) == spoken(SAID)
    assert (segments[0].start, segments[-1].end) == pytest.approx((70, 70 + len(values) / rate), abs=0.7)


def test_windows_that_threads_share_out_keep_their_order(whisper, talk):
    values, rate = soundfile.read(talk)
    spaced = [np.pad(part, (0, 5 * rate)) for part in (values, np.tile(values, 2), values)]
    segments = whisper.transcribe((np.concatenate(spaced), rate), language="en", beam=1).segments
    starts = np.cumsum([0, *map(len, spaced)]) / rate
    for start, end in pairwise(starts):
        assert any("very nice" in x.text and start - 1 < x.start < end - 1 for x in segments)
    assert segments == sorted(segments)


def test_silence_noise_and_music_give_no_words(whisper):
    random, times = np.random.default_rng(0), np.arange(8000) / 16_000
    chords = 220 * 2 ** ((random.choice([0, 5, 7, 9], (20, 1)) + np.array([0, 4, 7, 12, 19])) / 12)
    music = (np.sin(2 * np.pi * chords[:, :, None] * times).mean(axis=1) * np.exp(-4 * times)).ravel()
    for values in np.zeros(1), np.zeros(99_999), random.normal(0, 0.1, 99_999), random.normal(0, 1e-4, 99_999), music:
        with pytest.warns(WordferryWarning, match="No speech was heard"):
            assert whisper.transcribe((values, 16_000)) == ("", None, [])


def test_a_failure_prints_one_error_and_keeps_the_files(whisper, talk, tmp_path):
    (cut := tmp_path / "cut.wav").write_bytes(talk.read_bytes()[:9000])
    (out := tmp_path / "a.srt").write_text("earlier")
    assert "cut.wav: is damaged" in refused("transcribe", WHISPER, cut, "-o", out)
    assert "standard input: is empty" in refused("transcribe", WHISPER, "--format", "vtt")
    assert "--" not in refused("transcribe", WHISPER, talk, "--language", "xx")
    assert "is an input" in refused("transcribe", WHISPER, cut, "-o", cut)
    assert (out.read_text(), cut.stat().st_size) == ("earlier", 9000)
    for options in {"language": "Klingon"}, {"beam": 0}, {"lm": out}:
        with pytest.raises(SettingsError):
            whisper.transcribe(talk, **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_text_is_spoken_sentence_by_sentence(said, tmp_path, encoding):
    text = "Dr. Lind is here. Is\0she?\r\n\r\n* * *\r\nThe café\r\n"
    assert run("speak", "voice", "-o", "a.wav", input=text.encode(encoding)).status == 0
    assert said == ["Dr. Lind is here.", "Is she?", "The café"]
    assert soundfile.info(tmp_path / "a.wav").frames == len("".join(said)) + 2 * 2000


def test_a_very_long_line_is_spoken_whole():
    said, text = [], "and so on " * 300 + "x" * 250
    stub_voice(said=said).write(text, file := io.BytesIO())
    assert max(map(len, said)) <= 100 and "".join(said).replace(" ", "") == text.replace(" ", "")
    assert file.getvalue().startswith(b"RIFF")


@pytest.mark.parametrize(("text", "cause"), [("", "no words"), ("\ufeff\r\n...", "no words"), ("你好。", "a script")])
def test_a_text_with_nothing_to_say_is_an_error(said, tmp_path, text, cause):
    (tmp_path / "a.txt").write_text(text, "utf-8")
    error = refused("speak", "voice", "a.txt", "-o", "a.wav")
    assert "a.txt: " in error and cause in error and not (tmp_path / "a.wav").exists()


def test_sentences_in_a_script_that_the_voice_lacks_are_left_out_with_a_warning():
    said, text = [], "The angle α is 5°.\nПривет, мир.\n42"
    with pytest.warns(WordferryWarning, match="1 sentence .* line 2"):
        stub_voice(said=said).speak(text)
    assert said == ["The angle α is 5°.", "42"]
    for language, own in ("ru-RU", "Привет"), ("zh-CN", "你好"), ("ja", "コーヒーです"), ("hi", "नमस्ते"), (None, "你好"):
        stub_voice(language, said).speak(f"OK\n{own}")
        assert said[-2:] == ["OK", own]


def test_a_voice_or_an_output_that_cannot_serve_is_refused(said, tmp_path):
    (tmp_path / "text").write_text("Hello.")
    assert "is an input" in refused("speak", "voice", "text", "-o", "text")
    assert "written as WAV" in refused("speak", "voice", "text", "-o", "a.mp3")
    (tmp_path / "v.onnx").write_text("Hello.")
    assert "v.onnx.json: is missing" in refused("speak", "v.onnx", "text", "-o", "a.wav")
    (tmp_path / "v.onnx.json").write_text("{}")
    assert "v.onnx.json" in refused("speak", "v.onnx", "text", "-o", "a.wav")


def test_interpreting_speaks_whole_sentences_and_keeps_both_texts(said, model, model_folder, tmp_path):
    status, out, _ = run("interpret", "ears", model_folder, "voice", "in.wav", "-o", "en.wav")
    assert status == 0 and out.splitlines() == said == model.translate(SENTENCES)
    assert (tmp_path / "en.transcript.txt").read_text("utf-8").splitlines() == SENTENCES
    assert (tmp_path / "en.translation.txt").read_text("utf-8") == out
    assert soundfile.info(tmp_path / "en.wav").frames == len("".join(said)) + 2000


def test_subtitles_are_translated_and_keep_their_times(said, model, model_folder):
    first, second = model.translate(SENTENCES)
    expected = f"1 00:00:01,000 --> 00:00:03,000 {first} 2 00:00:05,000 --> 00:00:07,500 {second}"
    assert run("subtitle", "ears", model_folder, "in.wav").out.split() == expected.split()


def test_a_recording_in_another_language_is_refused_and_its_transcript_kept(whisper, model, talk, tmp_path):
    with pytest.raises(SettingsError, match="heard as en"):
        wordferry.interpret(whisper, model, stub_voice(), talk, tmp_path / "a.wav")
    (kept,) = tmp_path.iterdir()
    assert (kept.name, spoken(kept.read_text())) == ("a.transcript.txt", spoken(SAID))


def test_what_cannot_work_is_refused_before_the_recording_is_read(whisper, said, model, model_folder, talk):
    with pytest.raises(SettingsError, match="the voice speaks fr"):
        wordferry.interpret(whisper, model, stub_voice("fr-FR"), "missing.wav", "a.wav")
    with pytest.raises(SettingsError, match="--target fr"):
        wordferry.subtitle(whisper, model, "missing.wav", target="fr")
    with pytest.raises(InputError, match=r"missing\.wav"):
        wordferry.subtitle(whisper, model, "missing.wav")
    assert "cannot be written" in refused("subtitle", WHISPER, model_folder, "missing.wav", "-o", "no/a.srt")
    assert "cannot be written" in refused("interpret", WHISPER, model_folder, "voice", "missing.wav", "-o", "no/a.wav")
    assert "is an input" in refused("interpret", "ears", model_folder, "voice", talk, "-o", talk)
