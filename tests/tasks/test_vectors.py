import numpy as np
import pytest
import toys
from commands import refused, run
from gensim.models import KeyedVectors
from scipy.spatial.distance import pdist

import wordferry
from wordferry.subword.terms import Terms
from wordferry.tasks.vectors.counting import cooccurrences

WORDS = [word for words in toys.TOPICS.values() for word in words]


def trained(folder, recipe, lines=None):
    corpus = toys.write(folder / "a.txt", lines or [text for _, text in toys.labelled(600, size=5)])
    options = {"recipe": recipe, "steps": 30, "settings": {"width": 8}, "quiet": True}
    return wordferry.train(corpus, out=folder / "m", task="vectors", **options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    trained(place := tmp_path_factory.mktemp("vectors"), "skipgram").save(place / "a.vec")
    return place


@pytest.mark.parametrize("recipe", ["skipgram", "cbow", "fasttext", "glove", "cooccurrence", "tfidf"])
def test_the_nearest_word_is_of_the_same_topic(recipe, tmp_path):
    model = trained(tmp_path, recipe)
    assert sum(model.nearest(x.upper())[0][0] in words for words in toys.TOPICS.values() for x in words) >= 20
    if recipe == "fasttext":
        assert model.nearest("cherries")[0][0] in toys.TOPICS["fruit"]


def test_phrases_become_words(tmp_path):
    lines = [text + ", new york" * (number % 9 == 0) for number, (_, text) in enumerate(toys.labelled(300))]
    model = trained(tmp_path, "phrases", lines)
    assert [word for word in model.words if "_" in word] == ["new_york"] and "New York" in model


def test_neighbours_count_by_distance_within_a_text():
    counts = cooccurrences([["a", "b", "x", "c"], ["c", "a"]], Terms.of("abc"), window=2).toarray()
    assert counts.tolist() == [[0, 1, 1.5], [1, 0, 1], [1.5, 1, 0]]


def test_files_and_scores_agree_with_gensim(folder, tmp_path):
    theirs, ours = KeyedVectors.load_word2vec_format(folder / "a.vec"), wordferry.load(folder / "m")
    assert [x for x, _ in ours.analogy("saw", "drill", "pear")] == [
        x for x, _ in theirs.most_similar(["drill", "pear"], ["saw"])
    ]
    draw = np.random.default_rng(0)
    pairs = [(*draw.choice([*WORDS, "zebra"], 2, replace=False), f"{draw.random():.2f}") for _ in range(50)]
    questions = [" ".join(draw.choice(WORDS, 4, replace=False)) for _ in range(400)]
    files = toys.write(tmp_path / "p", ["# a note", *pairs]), toys.write(tmp_path / "q", [": all", *questions])
    theirs.save_word2vec_format(tmp_path / "glove.txt", write_header=False)
    lists = wordferry.evaluate(tmp_path / "glove.txt", files).lists
    assert lists["p"]["spearman"] == pytest.approx(theirs.evaluate_word_pairs(files[0])[1].statistic)
    assert lists["q"]["accuracy"] == pytest.approx(theirs.evaluate_word_analogies(files[1])[0])


def test_the_command_looks_up_and_draws(folder, tmp_path):
    status, out, _ = run("vectors", folder / "a.vec", "plum", "--top", 2, "--plot", tmp_path / "a.svg")
    assert status == 0 and out.count("\t") == 2 and (tmp_path / "a.svg").read_text().count("<circle") == 3
    assert "lack the word 'zebra'" in refused("vectors", folder / "m", "zebra")
    lines = (folder / "a.vec").read_text().splitlines()
    assert "that it states" in refused("vectors", toys.write(tmp_path / "cut.vec", lines[:5]), "a")
    assert ":3: expected a word and 8" in refused("vectors", toys.write(tmp_path / "bad.vec", [*lines[:2], "a 1"]), "a")


def test_vectors_start_any_network(folder, tmp_path):
    rows = toys.write(tmp_path / "a.tsv", toys.labelled(300))
    for task, recipe in ("classify", "cnn"), ("translate", "rnn-word"):
        options = {"recipe": recipe, "vectors": folder / "a.vec", "settings": {"learning_rate": 1e-9, "lexicon": False}}
        wordferry.train(rows, out=tmp_path / task, task=task, steps=1, quiet=True, **options)
        stored = wordferry.api.models.open_folder(tmp_path / task)
        table = stored.weights["embedding"][[stored.target_tokenizer.encode(word)[0] for word in WORDS]]
        given = [(model := wordferry.load(folder / "a.vec")).units[model.find(word)] for word in WORDS]
        assert np.corrcoef(pdist(table), pdist(given))[0, 1] > 0.999
