"""What the benchmarks share: corpora, timed processes and tables."""

import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

SHARED = Path(__file__).resolve().parents[2] / "shared"
WORDFERRY = [sys.executable, "-m", "wordferry"]
CORPORA = (
    "multi30k-de-en",
    "multi30k-en-de",
    "multi30k-en-fr",
    "multi30k/tok-en-de",
    "tatoeba-deu",
    "tatoeba-fra",
    "tatoeba-mar",
    "tatoeba-hin",
)

# A process's peak memory starts at its parent's, so a small parent stands between.
_WATCH = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[2], sys.argv[2:]), 0)
with open(sys.argv[1], "w") as file:
    print(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, file=file)
sys.exit(status != 0)
"""


class Finished(NamedTuple):
    out: str
    seconds: float
    megabytes: float  # peak resident memory


def timed(
    command: Sequence[object], environment: Mapping[str, str] | None = None, folder: Path | None = None, text: str = ""
) -> Finished:
    """Run a command with `text` as its input. Its standard error passes through."""
    with tempfile.NamedTemporaryFile("r") as figures:
        watched = [sys.executable, "-S", "-c", _WATCH, figures.name, *map(str, command)]
        where = {"env": os.environ | dict(environment or {}), "cwd": folder}
        done = subprocess.run(watched, input=text.encode(), stdout=subprocess.PIPE, check=False, **where)
        if done.returncode:
            sys.exit(f"Failed: {command}")
        return Finished(done.stdout.decode(), *map(float, figures.read().split()))


def write_corpus(name: str, folder: Path) -> None:
    """Write train, valid and test files that end in .src and .tgt. Tatoeba goes into English."""
    from wordferry.corpus import clean, hold_out, read_corpus

    family, *languages = name.split("-")
    if family.startswith("multi30k"):
        names = {"train": "train", "valid": "val", "test": "test_2016_flickr"}
        files = {part: [SHARED / "data" / family / f"{stem}.{x}.gz" for x in languages] for part, stem in names.items()}
        parts = {part: read_corpus(paths).pairs for part, paths in files.items()}
    else:
        pairs = clean(
            read_corpus([SHARED / f"data/tatoeba/{languages[0]}.txt.gz"], columns="target,source").pairs
        ).pairs
        random.Random(0).shuffle(pairs)
        size = min(1000, len(pairs) // 10)
        rest, test = hold_out(pairs, size, seed=0)
        parts = dict(zip(("train", "valid"), hold_out(rest, size, seed=0), strict=True), test=test)
    for part, pairs in parts.items():
        for suffix, side in zip(("src", "tgt"), zip(*pairs, strict=True), strict=True):
            (folder / f"{part}.{suffix}").write_text("".join(f"{line}\n" for line in side), "utf-8")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in header, ["---"] * len(header), *rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
