"""The figures of docs/speech.md and docs/training-on-sound.md, but those of transcribing.py.

    python benchmarks/speech.py NAME --keep FOLDER [--time T] [--only RUN...]

A model that the folder already holds is not trained again.
"""

import csv
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from common import WORDFERRY, timed
from experiments import DATA, Bench, Rows, main
from transcribing import join, unpacked
from understanding import row, write

import wordferry
from wordferry.audio.reading import read_sound, sound_facts
from wordferry.tasks.transcribe.evaluation import error_rates
from wordferry.text.lines import read_lines

DIGITS = "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"
WHISPER, PIPER = "openai/whisper-base", "en_US-ljspeech-medium"


def table(path: Path, column: str, rows: Iterable[tuple[Path, str]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("audio", column), *rows])
    return path


def digits(bench: Bench, name: str, column: str, is_wanted: Callable[[str, int], bool]) -> Path:
    """`is_wanted` takes the speaker and the take. Takes 0 to 4 are the official test set."""
    found = ((path, *path.stem.split("_")) for path in unpacked("fsdd", bench.folder, "*.wav"))
    rows = ((path, DIGITS[int(digit)]) for path, digit, speaker, take in found if is_wanted(speaker, int(take)))
    return table(bench.folder / f"{name}-{column}.csv", column, rows)


def ctc(bench: Bench) -> Rows:
    parts = {
        "ctc": (lambda _, take: take >= 5, lambda _, take: take < 5),
        "ctc-unseen": (lambda speaker, _: speaker != "theo", lambda speaker, _: speaker == "theo"),
    }
    runs = {name: [digits(bench, name, "text", train), "--task", "transcribe"] for name, (train, _) in parts.items()}
    for name, model in bench.train(runs, "5m"):
        test = digits(bench, f"{name}-test", "text", parts[name][1])
        yield row(name, model, test)
        yield row(f"{name} --lm", model, test, lm=write(bench.folder / "digits.txt", DIGITS * 100))


def classes(bench: Bench) -> Rows:
    train = [digits(bench, "train", "label", lambda _, take: take >= 5), "--task", "classify"]
    for name, model in bench.train({"log-mel": train, "mfcc": [*train, "--set", "sound.features=mfcc"]}, "2m"):
        yield row(name, model, digits(bench, "test", "label", lambda _, take: take < 5))


def esc10(bench: Bench) -> Rows:
    clips = [(path, path.parent.name) for path in unpacked("esc10", bench.folder, "*.ogg")]
    for fold in "12345":
        train, test = (
            table(bench.folder / f"esc10-{x}.csv", "label", (y for y in clips if (y[0].name[0] == fold) == x))
            for x in (False, True)
        )
        for name, model in bench.train({f"fold-{fold}": [train, "--task", "classify"]}, "20s"):
            yield row(name, model, test)


def voices(bench: Bench) -> Rows:
    """Whisper listens to every 40th sentence of NTREX; and to the ten digits in five orders, made and recorded."""
    whisper, piper = wordferry.load(WHISPER), wordferry.load(PIPER)

    def heard(name: str, sounds: list, texts: list[str], seconds: float) -> dict[str, object]:
        found = [x.text for x in whisper.transcribe(sounds, language="en")]
        if name != PIPER:
            found = [x.translate({ord(str(i)): f" {word} " for i, word in enumerate(DIGITS)}) for x in found]
        return {"": name, "wer": 100 * error_rates(found, texts).wer, "seconds for a second": seconds}

    def spoken(name: str, voice: wordferry.Voice, texts: list[str]) -> dict[str, object]:
        start, sounds = time.perf_counter(), [voice.speak(text) for text in texts]
        return heard(name, sounds, texts, (time.perf_counter() - start) / sum(len(x) / rate for x, rate in sounds))

    yield spoken(PIPER, piper, read_lines(DATA / "ntrex/newstest2019-src.eng.txt.gz")[::40])
    orders = [[(step * i + take) % 10 for i in range(10)] for take, step in enumerate((3, 7, 3, 7, 9))]
    train = digits(bench, "voice", "text", lambda speaker, take: speaker == "jackson" and take >= 5)
    for name, voice in bench.train({"voice": [train, "--task", "speak"]}, "2m"):
        yield spoken(name, voice, texts := ["\n".join(DIGITS[i] for i in order) for order in orders])
        clips = {path.stem: path for path in unpacked("fsdd", bench.folder, "*jackson*.wav")}
        sounds = [
            (
                np.concatenate([np.pad(read_sound(clips[f"{i}_jackson_{take}"], 8000, 9), (0, 2000)) for i in order]),
                8000,
            )
            for take, order in enumerate(orders)
        ]
        yield heard("recordings", sounds, texts, 0.0)


def interpreting(bench: Bench) -> Rows:
    """The whole command, with a translator from Tatoeba, as a share of the recording's length."""
    runs = {
        f"{code}-en": [DATA / f"tatoeba/{name}.txt.gz", "--columns=target,source", f"--source={code}", "--target=en"]
        for code, name in (("de", "deu"), ("fr", "fra"))
    }
    for name, translator in bench.train(runs, "2m"):
        clips, out = unpacked("fleurs", bench.folder, f"fleurs-{name[:2]}-*.ogg"), bench.folder / f"{name}.wav"
        models = wordferry.load(WHISPER), translator, wordferry.load(PIPER)
        for path in clips[0], join(clips, bench.folder / "joined.wav"):
            whole = timed([*WORDFERRY, "interpret", WHISPER, bench.folder / name, PIPER, path, "-o", out]).seconds
            wordferry.interpret(*models, clips[1], out)
            start, length = time.perf_counter(), sound_facts(path)[1]
            wordferry.interpret(*models, path, out)
            yield {
                "": name,
                "seconds": length,
                "command": whole / length,
                "loaded": (time.perf_counter() - start) / length,
            }


if __name__ == "__main__":
    main([ctc, classes, esc10, voices, interpreting], __doc__)
