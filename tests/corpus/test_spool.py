"""A corpus that is too large for memory gives what a small one does."""

import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordferry
from wordferry.api import SAMPLE
from wordferry.core import spool

PAIRS = [line.split("\t") for line in (SAMPLE / "train.de-en.tsv").read_text("utf-8").splitlines()[:300]]


@given(st.integers(0, 40), st.slices(45))
def test_it_acts_as_a_list(length, part):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spool, "IN_MEMORY", 5)
        patch.setattr(spool, "_BLOCK", 3)
        items = [(str(n), "ɔ") for n in range(length)]
        found = spool.spooled(iter(items))
        assert list(found) == items and list(found[part]) == items[part] and isinstance(found, list) == (length <= 5)
        assert [found[-n] for n in range(length)] == [items[-n] for n in range(length)]


@pytest.mark.parametrize("names", ["a.tsv", "a.csv", "a.jsonl", "a.de a.en"])
def test_training_sees_the_same_pairs(names, tmp_path, monkeypatch):
    rows = [["de", "en"], *PAIRS, ["", "leer"], *PAIRS[:9]]
    (tmp_path / "a.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in rows), "utf-8")
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"de": a, "en": b}) + "\n" for a, b in rows[1:]))
    with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    for side, language in enumerate(rows[0]):
        (tmp_path / f"a.{language}").write_text("".join(row[side] + "\n" for row in rows[1:]), "utf-8")

    def plan():
        files = [tmp_path / name for name in names.split()]
        return wordferry.plan(files, out=tmp_path / "m", steps=1, both_directions=True, quiet=True)

    small = plan()
    monkeypatch.setattr(spool, "IN_MEMORY", 50)
    monkeypatch.setattr(spool, "_BLOCK", 16)
    large, everything = plan(), list(range(len(small.examples.train.lengths)))
    assert not isinstance(large.job.train[0].pairs, list) and large.job.hash == small.job.hash
    assert large.examples.train.take(everything) == small.examples.train.take(everything)
