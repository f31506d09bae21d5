"""Whisper on our engine, beside faster-whisper in int8: seconds, word error rate and peak memory.

    python benchmarks/transcribing.py --keep FOLDER [--model NAME] [--beam N] [--every N]

Each runs in a process of its own on the FLEURS clips, and on each language's clips joined into one recording. Both are
told the language, give times, and are warm. faster-whisper never falls back to sampling, and for the joined recordings
has its voice detector and batches. On an AMD CPU, also try it with CT2_USE_MKL=1.
"""

import argparse
import json
import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

from common import SHARED, print_table, timed

LANGUAGES = "de", "en", "es", "fr", "pt"
Run = Callable[[Path, str, bool], str]  # from a recording, its language and whether it is long, to its text


def ours(model: str, beam: int) -> Run:
    import wordferry

    loaded = wordferry.load(model)
    return lambda path, language, _: loaded.transcribe(path, language=language, beam=beam).text


def theirs(model: str, beam: int) -> Run:
    sys.modules["torch"] = sys.modules["transformers"] = None  # CTranslate2 would import them, for its converters
    import soundfile
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    loaded = WhisperModel(model, "cpu", compute_type="int8", cpu_threads=len(os.sched_getaffinity(0)))
    options = {"beam_size": beam, "temperature": 0, "condition_on_previous_text": False, "without_timestamps": False}

    def run(path: Path, language: str, is_long: bool) -> str:
        runner, samples = (
            BatchedInferencePipeline(loaded) if is_long else loaded,
            soundfile.read(path, dtype="float32")[0],
        )
        return "".join(segment.text for segment in runner.transcribe(samples, language, **options)[0])

    return run


def work(runner: str, model: str, beam: str, is_long: str, *files: str) -> None:
    run, paths = {"wordferry": ours, "faster-whisper": theirs}[runner](model, int(beam)), list(map(Path, files))
    run(paths[0].with_name("warm.wav"), "en", False)
    start = time.perf_counter()
    texts = [run(path, path.stem.split("-")[1], is_long == "True") for path in paths]
    print(json.dumps([time.perf_counter() - start, texts]))


def unpacked(name: str, folder: Path, pattern: str) -> list[Path]:
    """The recordings of a shared corpus."""
    if not (folder / name).exists():
        shutil.unpack_archive(next(SHARED.glob(f"data/{name}/*.tar.gz")), folder / name, filter="data")
    return sorted((folder / name).resolve().rglob(pattern))


def join(paths: list[Path], out: Path) -> Path:
    from wordferry.audio.reading import stream_sound
    from wordferry.audio.writing import write_wav

    with out.open("wb") as file:
        write_wav(file, (block for path in paths for block in stream_sound(path, 16_000)), 16_000)
    out.with_suffix(".txt").write_text(" ".join(path.with_suffix(".txt").read_text("utf-8") for path in paths), "utf-8")
    return out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--keep", type=Path, required=True, help="the folder for recordings and the peer's model")
    parser.add_argument("--model", default="openai/whisper-base")
    parser.add_argument("--beam", type=int, default=5)
    parser.add_argument("--every", type=int, default=1, help="take one clip of so many")
    given = parser.parse_args()
    from wordferry.audio.reading import sound_facts
    from wordferry.tasks.transcribe.evaluation import error_rates

    given.keep.mkdir(parents=True, exist_ok=True)
    if not (converted := given.keep / given.model.replace("/", "-")).exists():
        converter = [sys.executable, "-m", "ctranslate2.converters.transformers", "--quantization", "int8"]
        timed([*converter, "--model", given.model, "--output_dir", converted, "--copy_files", "tokenizer.json"])
    clips = unpacked("fleurs", given.keep, "*.ogg")[:: given.every]
    short = [join([path], given.keep / f"{path.stem}.wav") for path in clips]
    long = [join([x for x in short if f"-{code}-" in x.name], given.keep / f"joined-{code}.wav") for code in LANGUAGES]
    join(short[:1], given.keep / "warm.wav")
    rows = []
    for kind, paths in ("clips", short), ("joined", long):
        references = [path.with_suffix(".txt").read_text("utf-8") for path in paths]
        for runner, model in ("wordferry", given.model), ("faster-whisper", converted):
            done = timed([sys.executable, __file__, "work", runner, model, given.beam, paths is long, *paths])
            seconds, texts = json.loads(done.out)
            errors = f"{100 * error_rates(texts, references).wer:.1f}"
            rows.append([kind, runner, f"{seconds:.1f}", errors, round(done.megabytes)])
    length = sum(sound_facts(path)[1] for path in short)
    print_table([f"{length:.0f} s of speech", "", "Seconds", "Word error rate", "MB"], rows)


if __name__ == "__main__":
    work(*sys.argv[2:]) if sys.argv[1:2] == ["work"] else main()
