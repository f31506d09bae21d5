import json
import random

import numpy as np
import pytest
import toys
from commands import refused, run
from scipy.stats import spearmanr

import wordferry
from wordferry.tasks.embed.nearest import mutual_pairs, nearest, unit

SMALL = {
    "blocks": "lstm:32",
    "width": 32,
    "learning_rate": 0.01,
    "batch_tokens": 512,
    "dropout": 0.0,
    "warmup_steps": 3,
}


def compared(count, values, seed=0):
    """Pairs of texts, with the first value if they share their topic."""
    both = zip(toys.labelled(count, seed), toys.labelled(count, seed + 1), strict=True)
    return [(values[a != b], first, second) for (a, first), (b, second) in both]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    corpus = toys.write(tmp_path_factory.mktemp("embed") / "a.tsv", compared(400, ["4.5", "0.5"]))
    wordferry.train(corpus, out=corpus.parent / "m", task="embed", steps=60, settings=SMALL, quiet=True)
    return corpus.parent / "m"


def test_spearman_is_scipys(folder, tmp_path):
    rows, model = compared(60, ["4.5", "0.5"], seed=5), wordferry.load(folder)
    scores, first, second = zip(*rows, strict=True)
    expected = spearmanr(np.vecdot(model.embed(first), model.embed(second)), list(map(float, scores))).statistic
    assert 0.7 < wordferry.evaluate(model, toys.write(tmp_path / "a.tsv", rows)).spearman == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["labels", "pairs", "words", "neighbours", "doc2vec"])
def test_each_objective_brings_texts_of_one_topic_together(kind, tmp_path):
    rows = [text for _, text in sorted(toys.labelled(400, size=5), key=lambda row: row[0])]
    settings = SMALL | {"pretext": kind}
    if kind in ("labels", "pairs"):
        rows, settings = compared(900, ["entailment", "neutral"]), SMALL
        rows = rows if kind == "labels" else [row[1:] for row in rows if row[0] == "entailment"]
    settings = {"width": 16} if kind == "doc2vec" else settings
    model = wordferry.train(
        toys.write(tmp_path / "a.tsv", rows), out=tmp_path / "m", task="embed", steps=80, settings=settings, quiet=True
    )
    topics, texts = zip(*toys.labelled(60, seed=9, size=5), strict=True)
    vectors = model.embed(texts)
    assert np.mean(np.array(topics)[nearest(vectors, vectors, 2)[0][:, 1]] == topics) > 0.8
    assert np.allclose(wordferry.load(tmp_path / "m").embed(texts[3]), vectors[3], atol=1e-5)


def test_arrays_and_json_lines_have_a_row_for_each_line(folder, tmp_path):
    expected = wordferry.embed(folder, ["a plum", "", "the saw"])
    assert run("embed", folder, "-o", tmp_path / "a.npy", input="a plum\n\nthe saw\n").status == 0
    printed = [json.loads(x)["vector"] for x in run("embed", folder, input="a plum\n\nthe saw\n").out.splitlines()]
    assert np.allclose(np.load(tmp_path / "a.npy"), expected) and np.allclose(printed, expected, atol=1e-5)
    assert np.linalg.norm(expected, axis=1) == pytest.approx([1, 0, 1])
    words = json.loads(run("embed", folder, "--words", input="saw, saw").out)
    assert words["words"] == ["saw", ",", "saw"] and words["vectors"][0] != words["vectors"][2]
    assert "only one" in refused("embed", folder, "--words", "-o", tmp_path / "a.npy")


def test_search_and_mining_give_lines_of_the_other_file(folder, tmp_path):
    lines = toys.write(tmp_path / "a.txt", ["a swan and a wren", "", "the drill the\tsaw", "a plum a pear"])
    out = run("embed", folder, "--search", lines, "--top", 1, input="the spade the clamp\n\n").out
    assert out.startswith("3 0.") and out.endswith(" the drill the saw\n\n")
    assert run("embed", folder, "--mine", lines, input="a lemon a melon\n").out == "a lemon a melon\ta plum a pear\n"


def test_the_margin_finds_planted_pairs_beside_a_hub():
    draw = np.random.default_rng(0)
    sources = draw.normal(size=(200, 64)) + 1
    targets = np.vstack([sources[:100] + 0.7 * draw.normal(size=(100, 64)), np.ones((1, 64))])
    found = {pair[:2] for pair in mutual_pairs(unit(sources), unit(targets)) if pair[2] > 1.06}
    assert len(found & {(i, i) for i in range(100)}) > 95 and len(found) <= 101


def test_a_network_that_would_see_its_answer_is_refused(tmp_path):
    corpus = toys.write(tmp_path / "a.txt", (toys.sentence(random.Random(i), "fruit") for i in range(30)))
    assert "elmo" in refused("train", corpus, "--task", "embed", "--set", "blocks=conv:8", "-o", tmp_path / "m")


@pytest.mark.filterwarnings("error::wordferry.WordferryWarning")
def test_the_end_of_a_long_text_counts(folder):
    model = wordferry.load(folder)
    pears, herons = ([word] * (model.config.model.max_length - 2) for word in ("pear", "heron"))
    first, last, both = model.embed(map(" ".join, [pears, herons, pears + herons]))
    assert first @ last < 0.9 and min(both @ first, both @ last) > first @ last + 0.05
