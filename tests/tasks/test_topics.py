import json

import numpy as np
import pytest
import toys
from commands import refused, run
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel

import wordferry

TEXTS = [text for _, text in toys.labelled(200, size=4)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    corpus = toys.write(tmp_path_factory.mktemp("topics") / "a.txt", TEXTS)
    wordferry.topics(corpus, topics=3, steps=20, out=corpus.parent / "m", quiet=True)
    return corpus.parent / "m"


def test_too_short_a_time_is_said(folder, monkeypatch):
    monkeypatch.setattr("wordferry.tasks.topics.task.CLOSING_SECONDS", 60)
    assert "into the first pass" in run("topics", folder.parent / "a.txt", "--time", "10s").err


def test_planted_topics_are_found_and_mixed(folder):
    model = wordferry.load(folder)
    found = [sorted(topic.words) for topic in model.topics(top=8)]
    assert sorted(found) == sorted(map(sorted, toys.TOPICS.values()))
    mixes = model.mix(["plum pear apple, and a swan", "", "zebra"])
    assert mixes[0, found.index(sorted(toys.TOPICS["fruit"]))] == pytest.approx(0.75, abs=0.08)
    assert mixes.sum(axis=1) == pytest.approx([1, 0, 0]) and np.allclose(model.mix("plum pear apple swan"), mixes[0])


def test_coherence_is_gensims(folder, tmp_path):
    texts = [f"{a} {b} {c}".split() for a, b, c in zip(TEXTS, TEXTS[1:], TEXTS[2:], strict=False)]
    scores = wordferry.evaluate(folder, toys.write(tmp_path / "a.txt", map(" ".join, texts)))
    topics = [topic["words"] for topic in scores.topics]
    theirs = CoherenceModel(
        topics=topics, texts=texts, dictionary=Dictionary(texts), coherence="c_npmi", window_size=99, processes=1
    )
    assert scores.coherence == pytest.approx(theirs.get_coherence(), abs=1e-6)


def test_the_command_finds_lists_mixes_and_draws(folder, tmp_path):
    corpus = folder.parent / "a.txt"
    found = json.loads(run("topics", corpus, "--topics", 4, "--threads", 1, "--plot", tmp_path / "a.svg", "--json").out)
    assert len(found["topics"]) == (tmp_path / "a.svg").read_text().count("Topic ") == 4
    assert len(run("topics", folder).out.splitlines()) == 3
    assert [
        line.count("\t")
        for line in run("topics", folder, "-", input="plum saw\n\nwren wren wren wren\n").out.splitlines()
    ] == [1, 0, 0]
    assert run("report", folder, "--test", corpus, "-o", tmp_path / "r.html").status == 0
    assert "Topic 3" in (tmp_path / "r.html").read_text()
    assert "too few words" in refused("topics", toys.write(tmp_path / "b.txt", ["one line"]))
