"""Train language models and summarisers, and score them on text that they have not seen.

    python benchmarks/writing.py shakespeare|headlines|dialogues --keep FOLDER [--time T] [--only RUN...]

A model that the folder already holds is not trained again.
"""

import html
import json
import re
import tarfile
from pathlib import Path

from experiments import DATA, Bench, Rows, main

import wordferry
from wordferry.text.lines import read_lines

T5 = "google-t5/t5-small"
_STORY = re.compile(r'<REUTERS [^>]*LEWISSPLIT="(\w+)".*?</REUTERS>', re.DOTALL)
_PARTS = re.compile(r"<TITLE>(.*?)</TITLE>.*?<BODY>(.*?)\s*(?i:reuter)?\s*(?:&#3;)?</BODY>", re.DOTALL)


def shakespeare(bench: Bench) -> Rows:
    """The customary split: the last tenth is scored."""
    text = "".join(f"{line}\n" for line in read_lines(DATA / "tinyshakespeare/input.txt.gz"))
    (train := bench.folder / "plays.txt").write_text(text[: len(text) * 9 // 10])
    (test := bench.folder / "last-tenth.txt").write_text(text[len(text) * 9 // 10 :])
    given = [train, "--task", "generate", "--set", "units=char"]
    runs = {"transformer": given, "banded": [*given, "--set", "band=32"], "lstm": [*given, "--set", "network=rnn"]}
    for name, model in bench.train(runs | {"bpe": given[:3]}, "10m"):
        yield {"": name, "nats a character": f"{wordferry.evaluate(model, test).loss_per_character:.3f}"}


def summaries(bench: Bench, name: str, train: Path, test: Path, columns: str | None = None) -> Rows:
    given = [train, "--task", "summarize"]
    runs = bench.train({f"{name}-t5": [*given, "--from", T5], f"{name}-scratch": given}, "5m")
    for label, model in [("textrank", "textrank"), *runs]:
        scores = wordferry.evaluate(model, test, columns=columns)
        yield from [{"": f"first {scores.baseline_sentences}", **scores.baseline}] * (model == "textrank")
        yield {"": label, **scores.figures}


def headlines(bench: Bench) -> Rows:
    """Reuters-21578: 3,000 stories of its training part, and 200 of its test part, with headlines in lower case."""
    parts: dict[str, dict[str, str]] = {"TRAIN": {}, "TEST": {}, "NOT": {}}
    with tarfile.open(DATA / "reuters/reuters21578.tar.gz") as archive:
        files = [archive.extractfile(x).read().decode("latin-1") for x in archive if x.name.endswith(".sgm")]
    for story in _STORY.finditer("".join(files)):
        if found := _PARTS.search(story[0]):
            title, body = (" ".join(html.unescape(part).split()) for part in found.groups())
            parts[story[1]][body] = re.sub(r" ?<[^>]*>", "", title).lower() or title
    for part, count in ("TRAIN", 3000), ("TEST", 200):
        pairs = list(parts[part].items())
        lines = (json.dumps({"text": a, "summary": b}) + "\n" for a, b in pairs[:: len(pairs) // count][:count])
        (bench.folder / f"reuters-{part}.jsonl").write_text("".join(lines))
    return summaries(bench, "headlines", bench.folder / "reuters-TRAIN.jsonl", bench.folder / "reuters-TEST.jsonl")


def dialogues(bench: Bench) -> Rows:
    """DialogSum: its 500 development records, and the first summary of each test record."""
    train, test = (DATA / f"dialogsum/dialogsum.{part}.jsonl.gz" for part in ("dev", "test"))
    return summaries(bench, "dialogues", train, test, "summary=summary1")


if __name__ == "__main__":
    main([shakespeare, headlines, dialogues], __doc__)
