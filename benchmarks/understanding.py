"""A row for each recipe of docs/classifying.md, tagging.md, embedding.md, vectors.md and topics.md.

    python benchmarks/understanding.py NAME --keep FOLDER [--time T] [--only RUN...]

Scores are on test parts, and seconds are those of the run. A model that the folder already holds is not trained again.
"""

import html
import json
import random
import re
import tarfile
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from experiments import DATA, Bench, Rows, main

import wordferry
from wordferry.core.settings import RECIPES
from wordferry.text.lines import read_lines

R8 = [DATA / f"reuters/r8-{part}-all-terms.txt.gz" for part in ("train", "test")]
CONLL = [DATA / f"conll2003/eng.{part}.gz" for part in ("train", "testa", "testb")]
SICK = [DATA / f"sick/SICK_{part}" for part in ("train.txt.gz", "trial.txt", "test_annotated.txt.gz")]
WORD_LISTS = [DATA / f"word-eval/{name}" for name in ("wordsim353.tsv", "simlex999.txt", "questions-words.txt.gz")]
PUBLISHED = "bert", "distilbert", "roberta"


def write(path: Path, lines: Iterable[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def split(folder: Path, name: str, rows: Sequence[str]) -> list[Path]:
    """Nine tenths of the distinct rows, and the rest."""
    rows = random.Random(0).sample(list(dict.fromkeys(rows)), len(set(rows)))
    edge = len(rows) // 10
    return [write(folder / f"{name}-train.tsv", rows[edge:]), write(folder / f"{name}-test.tsv", rows[:edge])]


def reviews(folder: Path) -> list[Path]:
    lines = {x: read_lines(DATA / f"mr/rt-polarity.{x}.gz", "windows-1252") for x in ("pos", "neg")}
    return split(folder, "mr", [f"{label}\t{line}" for label in lines for line in lines[label]])


def sts(folder: Path, part: str) -> Path:
    rows = ("\t".join(line.split("\t")[4:7]) for line in read_lines(DATA / f"stsb/sts-{part}.csv.gz"))
    return write(folder / f"sts-{part}.tsv", ["score\tsentence1\tsentence2", *rows])


def reuters_stories() -> Iterable[tuple[str, list[str], str]]:
    """The part, the topics and the text of each."""
    with tarfile.open(DATA / "reuters/reuters21578.tar.gz") as archive:
        whole = "".join(archive.extractfile(x).read().decode("latin-1") for x in archive if x.name.endswith(".sgm"))
    for part, topics, rest in re.findall(
        r'(?s)TOPICS="YES" LEWISSPLIT="(\w+)".*?<TOPICS>(.*?)</TOPICS>(.*?)</REUTERS>', whole
    ):
        text = re.sub(r"<[^>]*>|&#\d+;", " ", rest[rest.index("<TEXT") :])
        yield part, re.findall("<D>(.*?)</D>", topics), " ".join(html.unescape(text).split())


def running_text(folder: Path) -> Path:
    """Brown, the BBC's articles and WikiText-2's test and validation parts: 2.5 million words."""
    with zipfile.ZipFile(DATA / "brown/brown.zip") as archive:
        tagged = b"".join(archive.read(x) for x in archive.namelist() if re.fullmatch(r"brown/c\w\d\d", x)).decode()
    lines = re.sub(r"/[^/\s]+(?=\s)", "", tagged).split("\n")
    with tarfile.open(DATA / "bbc-news/bbc-news-summary.tar.gz") as archive:
        articles = (archive.extractfile(x).read() for x in archive if x.isfile() and "Articles" in x.name)
        lines += b"\n".join(articles).decode(errors="ignore").split("\n")
    lines += (line for file in sorted(DATA.glob("wikitext2/*.gz")) for line in read_lines(file))
    return write(folder / "running.txt", filter(None, map(str.strip, lines)))


def row(name: str, model: Any, *test: Path, **options: Any) -> dict[str, Any]:
    figures = wordferry.evaluate(model, test, **options).figures
    shown = {key: f"{100 * x:.1f}" for key, x in figures.items() if x is not None}
    return {"": name, **shown, "seconds": round(model.config.run["seconds"])}


def recipes(task: str, *given: object) -> dict[str, list[object]]:
    names = sorted(path.stem for path in (RECIPES / task).glob("*.toml") if path.stem not in PUBLISHED)
    return {name: [*given, "--task", task, "--recipe", name] for name in names}


def defaults(bench: Bench) -> Rows:
    """With nothing but --time."""
    stories = [x for x in reuters_stories() if x[1]]
    modapte = [
        write(
            bench.folder / f"reuters-{part}.jsonl",
            (json.dumps({"labels": b, "text": c}) for a, b, c in stories if a == part),
        )
        for part in ("TRAIN", "TEST")
    ]
    sms = split(bench.folder, "sms", read_lines(DATA / "sms-spam/SMSSpamCollection.gz"))
    corpora = {"mr": reviews(bench.folder), "r8": R8, "sms": sms, "sick": SICK[::2], "reuters": modapte}
    for name, model in bench.train({name: [x[0], "--task", "classify"] for name, x in corpora.items()}, "1m"):
        scores = wordferry.evaluate(model, corpora[name][1])
        yield row(name, model, corpora[name][1]) | {
            "micro F1": f"{100 * scores.micro_f1:.1f}",
            "models": len(model.members),
        }


def classifiers(bench: Bench) -> Rows:
    train, test = reviews(bench.folder)
    own = recipes("classify", train)
    for recipe, start in ("cnn", "skipgram"), ("char-cnn", "characters"):  # once `vectors` has made those
        if (bench.folder / start).exists():
            own[f"{recipe}-from-{start}"] = [*own[recipe], "--vectors", bench.folder / start]
    runs = [*bench.train(own, "1m")]
    runs += bench.train({name: [train, "--task", "classify", "--recipe", name] for name in PUBLISHED}, "10m")
    return (row(name, model, test) for name, model in runs)


def taggers(bench: Bench) -> Rows:
    given = [CONLL[0], "--valid", CONLL[1], "--task", "tag", "--recipe"]
    runs = [*bench.train({"bilstm-crf": [*given, "bilstm-crf"]}, "3m")]
    runs += bench.train({"conll-roberta": [*given, "roberta"]}, "30m")
    return (row(name, model, CONLL[2]) for name, model in runs)


def embedders(bench: Bench) -> Rows:
    """All are scored on the STS benchmark."""
    train, valid, test = (sts(bench.folder, part) for part in ("train", "dev", "test"))
    runs = recipes("embed", running_text(bench.folder), "--valid", valid)
    runs["siamese"][0] = train
    runs["infersent"][:3] = SICK[0], "--columns", "label=entailment_judgment"
    runs["tuned"] = [train, "--valid", valid, "--task", "embed", "--from", "sentence-transformers/all-MiniLM-L6-v2"]
    return (row(name, model, test) for name, model in bench.train(runs, "1m"))


def vectors(bench: Bench) -> Rows:
    for name, model in bench.train(recipes("vectors", running_text(bench.folder)), "1m"):
        lists = {} if name == "characters" else wordferry.evaluate(model, WORD_LISTS).lists
        scores = {
            file: f"{100 * x.get('spearman', x.get('accuracy')):.1f} on {x['covered']}" for file, x in lists.items()
        }
        yield {"": name, **scores, "seconds": round(model.config.run["seconds"])}


def topics(bench: Bench) -> Rows:
    with tarfile.open(DATA / "bbc-news/bbc-news-summary.tar.gz") as archive:
        articles = [archive.extractfile(x).read() for x in archive if x.isfile() and "Articles" in x.name]
    corpus = write(bench.folder / "bbc.txt", (" ".join(x.decode(errors="ignore").split()) for x in articles))
    runs = {"lda": [corpus, "--task", "topics", "--set", "topics=10"]}
    return (row(name, model, corpus) for name, model in bench.train(runs, "1m"))


def mining(bench: Bench) -> Rows:
    """500 lines of NTREX with their translations, among 500 others on each side."""
    model = wordferry.load("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    english, german = (read_lines(next(DATA.glob(f"ntrex/*.{code}.*"))) for code in ("eng", "deu"))
    found = model.mine(english[:1000], german[500:1500])
    right = len({pair[:2] for pair in found} & set(zip(english, german, strict=True)))
    yield {"pairs": len(found), "precision": 100 * right / len(found), "recall": 100 * right / 500}


if __name__ == "__main__":
    main([defaults, classifiers, taggers, embedders, vectors, topics, mining], __doc__)
