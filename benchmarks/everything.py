"""Every feature through every interface, on the least input, a usual amount and ten times that.

    python benchmarks/everything.py DE_EN_MODEL --keep FOLDER [--only FEATURE...] [--peers]

The input is news and FLEURS. A command's time and memory are those of its whole process; Python's and the server's are
of a call to a warm model. --peers then runs the scripts that time the peers, each beside us in one run.
"""

import argparse
import html
import random
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import httpx
from common import SHARED, WORDFERRY, print_table, timed
from encoders import MODELS
from serving import running
from speech import PIPER, WHISPER
from transcribing import join, unpacked
from understanding import write

import wordferry
from wordferry.text.lines import read_lines

T5, GPT = "google-t5/t5-small", "distilbert/distilgpt2"
Input = Callable[[int, Path], Path]  # writes so many units into a folder


class Feature(NamedTuple):
    name: str
    usual: int  # lines, or clips
    input: Input
    command: list[object]  # the input follows
    python: Callable[[Path], object]
    server: Callable[[Path], dict[str, Any]] | None = None  # the arguments of a POST
    least: int = 1


@cache
def news(language: str) -> list[str]:
    lines = [x for file in sorted(SHARED.glob(f"data/wmt-newstest/en-de/*.{language}.gz")) for x in read_lines(file)]
    return random.Random(0).sample(lines, len(lines))


def lines_in(language: str) -> Input:
    return lambda count, folder: write(folder / "lines.txt", news(language)[:count])


def page(count: int, folder: Path) -> Path:
    words = (html.escape(line).partition(" ") for line in news("de")[:count])
    return write(folder / "page.html", (f"<p><b>{first}</b> {rest}</p>" for first, _, rest in words))


def pairs(count: int, folder: Path) -> Path:
    return write(folder / "pairs.tsv", map("\t".join, zip(news("de")[:count], news("en"), strict=False)))


def even_lines(count: int, folder: Path) -> Path:
    """Few lines are spoken, so they must be of one length."""
    return write(folder / "lines.txt", [line for line in news("en") if len(line) == 120][:count])


def labelled(count: int, folder: Path) -> Path:
    rows = (f"{language}\t{line}" for language in ("de", "en") for line in news(language)[: max(count // 2, 10)])
    return write(folder / "labelled.tsv", ["label\ttext", *rows])


def recording(count: int, folder: Path) -> Path:
    """One clip, so many times."""
    return join(unpacked("fleurs", folder, "fleurs-de-*.ogg")[:1] * count, folder / "recording.wav")


def features(translator: str, out: Path) -> Iterator[Feature]:
    load, english, languages = cache(wordferry.load), lines_in("en"), {"source": "de", "target": "en"}
    wav, voices = out / "out.wav", (WHISPER, translator, PIPER)

    def method(name: str, model: str, usual: int, *flags: object, source: Input = english, **options: Any) -> Feature:
        def call(path: Path) -> object:
            return getattr(load(model, task=name), name)(read_lines(path), **options)

        return Feature(name, usual, source, [name, model, *flags], call)

    def upload(route: str, **fields: str) -> Callable[[Path], dict[str, Any]]:
        return lambda path: {"url": route, "data": fields, "files": {"file": (path.name, path.read_bytes())}}

    def training(task: str, usual: int, source: Input, **given: Any) -> Feature:
        given |= {"task": task, "out": out / "trained"}
        command = ["train", "--overwrite", *(f"--{name}={value}" for name, value in given.items())]
        call = partial(wordferry.train, overwrite=True, quiet=True, **given)
        return Feature(f"train {task}", usual, source, command, call, least=100)

    yield method("translate", translator, 200, source=lines_in("de"))._replace(
        server=lambda path: {"url": "/translate", "json": {"q": read_lines(path), **languages}}
    )
    yield Feature(
        "translate HTML", 100, page, ["translate", translator],
        lambda path: wordferry.translate_file(load(translator), path, out / "out.html"),
        upload("/translate_file", **languages),
    )  # fmt: skip
    yield method("generate", GPT, 10, "--lines", "--max-tokens=16", max_tokens=16)
    yield method("summarize", T5, 2, "--lines")
    yield Feature(
        "textrank", 500, english, ["summarize", "textrank"],
        lambda path: wordferry.summarize("textrank", path.read_text("utf-8")),
    )  # fmt: skip
    for task, usual in ("classify", 40), ("tag", 20), ("embed", 150):
        yield method(task, MODELS[task][0], usual)
    yield Feature(
        "align", 200, pairs, ["align", translator, "--columns=source,target"],
        lambda path: list(wordferry.align(load(translator), [x.split("\t")[:2] for x in read_lines(path)])),
    )  # fmt: skip
    yield Feature(
        "bpe", 800, english, ["bpe", "--merges=2000"], lambda path: wordferry.bpe(path, merges=2000, quiet=True)
    )
    yield Feature(
        "score", 300, english, ["score", out / "lines.txt"],
        lambda path: wordferry.score(path, path),
    )  # fmt: skip
    yield training("translate", 500, pairs, steps=10, recipe="tiny", columns="source,target")
    yield training("classify", 500, labelled, recipe="logistic")
    yield training("vectors", 500, english)
    yield training("topics", 500, english, steps=100)
    yield method("speak", PIPER, 1, "-o", wav, source=even_lines)._replace(
        server=lambda path: {"url": "/speak", "json": {"q": path.read_text("utf-8")}}
    )
    yield Feature("transcribe", 1, recording, ["transcribe", WHISPER], load(WHISPER).transcribe, upload("/transcribe"))
    yield Feature(
        "interpret", 1, recording, ["interpret", "-o", wav, *voices],
        lambda path: wordferry.interpret(*map(load, voices), path, wav), upload("/interpret", **languages),
    )  # fmt: skip


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def measured(feature: Feature, folder: Path, client: httpx.Client) -> list[object]:
    def post(path: Path) -> None:
        client.post(**feature.server(path)).raise_for_status()

    calls = [feature.python, *[post] * bool(feature.server)]
    for call in calls:
        call(feature.input(feature.least, folder))
    runs = []
    for count in (sizes := sorted({feature.least, feature.usual, 10 * feature.usual})):
        done = timed([*WORDFERRY, *feature.command, path := feature.input(count, folder)])
        runs.append([f"{done.seconds:.1f}", f"{done.megabytes:.0f}", *(f"{seconds(x, path):.2f}" for x in calls)])
    return [
        feature.name,
        " / ".join(map(str, sizes)),
        *map(" / ".join, zip(*runs, strict=True)),
        *[""] * (2 - len(calls)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--keep", type=Path, required=True, help="the folder for inputs and the peers' models")
    parser.add_argument("--only", nargs="+", default=[])
    parser.add_argument("--peers", action="store_true")
    given = parser.parse_args()
    given.keep.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", wordferry.WordferryWarning)
    serve = [*WORDFERRY, "serve", given.model, "--transcriber", WHISPER, "--voice", PIPER, "--port"]
    with (
        running(serve) as (port, _),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as client,
    ):
        chosen = (x for x in features(given.model, given.keep) if x.name in given.only or not given.only)
        header = ["", "Lines or clips", "Command: seconds", "MB", "Python: seconds", "Server: seconds"]
        print_table(header, (measured(feature, given.keep, client) for feature in chosen))
    for flags in ["--help"], ["translate", "--baem"]:
        took = seconds(lambda x: subprocess.run([*WORDFERRY, *x], capture_output=True, check=False), flags)
        print(f"\nwordferry {' '.join(flags)}: {took:.2f} s")
    peers = [["translating.py", given.model], ["serving.py", "speed", given.model], ["bpe.py"], ["alignment.py"]]
    peers += [["generating.py", "speed", GPT], ["transcribing.py", "--keep", given.keep]]
    peers += [["encoders.py", task, "--keep", given.keep] for task in MODELS]
    for script, *arguments in peers if given.peers else ():
        subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments], check=False)


if __name__ == "__main__":
    main()
