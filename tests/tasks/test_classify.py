import json
import random
import time
from itertools import product

import numpy as np
import pytest
import toys
from commands import refused, run
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

import wordferry
from wordferry.core.reading import APART
from wordferry.core.settings import RECIPES
from wordferry.subword.terms import Terms
from wordferry.tasks.understanding.framing import Framer

OWN_RECIPES = sorted(path.stem for path in (RECIPES / "classify").glob("*.toml") if "bert" not in path.stem)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return toys.write(tmp_path_factory.mktemp("classify") / "train.tsv", toys.labelled(300))


@pytest.fixture(scope="module")
def folder(corpus):
    assert run("train", corpus, "--task", "classify", "--out", corpus.parent / "model", "--time", "10s").status == 0
    return corpus.parent / "model"


def trained(corpus, out, **options):
    return wordferry.train(corpus, out=out, task="classify", quiet=True, **{"steps": 30} | options)


@pytest.mark.parametrize("recipe", OWN_RECIPES)
def test_every_recipe_learns(recipe, tmp_path):
    draw = random.Random(0)
    rows = [(x, " ".join(draw.choices(toys.TOPICS[x], k=3))) for x in draw.choices(["fruit", "birds"], k=200)]
    settings = {"batch_tokens": 384, "warmup_steps": 3, "dropout": 0.0, "learning_rate": 0.01}
    model = trained(toys.write(tmp_path / "a.tsv", rows), tmp_path / "m", recipe=recipe, settings=settings)
    assert wordferry.evaluate(tmp_path / "m", tmp_path / "a.tsv").accuracy > 0.85
    assert len(model.members) == (3 if recipe in ("rmdl", "snapshots") else 1)


def test_each_line_gets_its_label_and_probability(folder):
    status, out, _ = run("classify", folder, input="a Pear\n\n \nthe heron and a swan\n")
    (first, chance), _, _, (last, _) = (line.split("\t") for line in out.splitlines())
    assert (status, first, last) == (0, "fruit", "birds") and 0.5 < float(chance) <= 1 and out.count("\n\n\n") == 1
    found = json.loads(run("classify", folder, "--top", 9, "--explain", "--json", input="we see the drill").out)
    assert sum(found["labels"].values()) == pytest.approx(1) and next(iter(found["reasons"])) == "drill"
    assert wordferry.classify(folder, ["", "plum"]) == [None, wordferry.classify(folder, "plum")]


def test_a_table_is_read_by_its_column_or_refused(folder, tmp_path):
    table = toys.write(tmp_path / "a.csv", ["id,body", '1,"a saw, a drill"', "2,", "3,swan"])
    assert [x[:5] for x in run("classify", folder, table, "--columns", "text=body").out.splitlines()] == [
        "tools",
        "",
        "birds",
    ]
    assert "--columns" in refused("classify", folder, table)


def test_scores_are_scikit_learns_and_an_unseen_label_is_an_error(folder, tmp_path):
    draw, model = random.Random(0), wordferry.load(folder)
    rows = [(draw.choice([x, x, "fruit", "fish"]), text) for x, text in toys.labelled(80, seed=1)]
    with pytest.warns(wordferry.WordferryWarning, match="lacks 1 label, such as 'fish'"):
        scores = wordferry.evaluate(
            model, toys.write(tmp_path / "a.tsv", [(x.upper() if x == "birds" else x, y) for x, y in rows])
        )
    right, chosen = [x for x, _ in rows], [x.label for x in model.classify([text for _, text in rows])]
    expected = precision_recall_fscore_support(right, chosen, average="macro", zero_division=0)[:3]
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected)
    assert scores.accuracy == np.mean(np.array(right) == chosen)
    assert sum(scores.confusion["fish"].values()) == right.count("fish")
    assert "none of the model's labels" in refused(
        "evaluate", folder, toys.write(tmp_path / "b.tsv", [("0", "a b")] * 3)
    )


@pytest.mark.parametrize("recipe", ["svm", "bag"])
def test_several_labels(recipe, tmp_path):
    draw = random.Random(0)
    topics = [draw.sample(list(toys.TOPICS), draw.randrange(3)) for _ in range(400)]
    rows = [json.dumps({"text": toys.sentence(draw, *some, size=4), "labels": some}) for some in topics]
    model = trained(
        toys.write(tmp_path / "a.jsonl", rows),
        tmp_path / "m",
        recipe=recipe,
        steps=150,
        settings={"learning_rate": 0.01},
    )
    found = model.classify(["a plum pear apple melon saw drill spade clamp", "we see some here"])
    assert [sorted(x.label for x in labels) for labels in found] == [["fruit", "tools"], []]


def test_pairs_of_texts(tmp_path):
    draw = random.Random(0)
    firsts = [text for _, text in toys.labelled(200)]
    rows = [("same", x, f"{x} here") if draw.random() < 0.5 else ("other", x, draw.choice(firsts)) for x in firsts]
    model = trained(toys.write(tmp_path / "a.tsv", rows), tmp_path / "m", recipe="svm")
    assert model.classify((firsts[0], firsts[0])).label == "same"
    assert run("classify", tmp_path / "m", input=f"{firsts[0]}\t{firsts[1]}").out.startswith("other\t")
    assert ":1: expected two texts" in refused("classify", tmp_path / "m", input="alone")


def test_a_label_with_one_example_is_trained_on_and_one_label_is_refused(tmp_path):
    rows = toys.labelled(100) + [(f"fish {number}", f"a trout {number}") for number in range(15)]
    assert len(trained(toys.write(tmp_path / "a.tsv", rows), tmp_path / "m", recipe="svm").labels) == 18
    same = toys.write(tmp_path / "b.tsv", [("a", text) for _, text in rows])
    assert "has 1 label, ['a']" in refused("train", same, "--task", "classify", "--out", tmp_path / "n")


def test_class_weights_favour_a_rare_label(tmp_path):
    rows = [("rare" if number % 8 == 0 else "usual", text) for number, (_, text) in enumerate(toys.labelled(200))]
    corpus, texts = toys.write(tmp_path / "a.tsv", rows), [text for _, text in toys.labelled(50, seed=1)]
    settings = [{"class_weights": x, "valid_pairs": 0, "naive_bayes": False} for x in (0, 1)]
    plain, weighted = (trained(corpus, tmp_path / str(i), recipe="svm", settings=x) for i, x in enumerate(settings))
    assert weighted.probabilities(texts)[:, 0].mean() > 1.5 * plain.probabilities(texts)[:, 0].mean()


def test_the_model_remembers_how_to_prepare_text(tmp_path):
    page = "<html><body><nav><a href='/'>{}</a></nav><article><p>{}</p></article></body></html>"
    for number, (label, text) in enumerate(toys.labelled(24)):
        toys.write(tmp_path / "pages" / label / f"{number}.html", [page.format("menu", f"{text}. " * 20)])
    settings = {"stem": True, "stop_words": True, "letter_ngrams": 0}
    model = trained(tmp_path / "pages", tmp_path / "m", recipe="svm", source="en", settings=settings)
    found = model.probabilities(["cherry " * 60, page.format("swan", "The CHERRIES " * 60)])
    assert np.allclose(*found) and found[0].argmax() == model.labels.index("fruit")
    assert "--source en" in refused(
        "train", tmp_path / "pages", "--task", "classify", "--set", "stem=true", "-o", tmp_path / "n"
    )


def test_the_report_shows_errors_words_and_sizes_as_text(folder, corpus, tmp_path):
    test = toys.write(tmp_path / "a.tsv", [("birds", "<script> a plum"), *toys.labelled(20, seed=1)])
    assert run("report", folder, "--test", test, "--train", corpus, "-o", tmp_path / "r.html").status == 0
    page = (tmp_path / "r.html").read_text()
    assert "Confusion matrix" in page and "plum +" in page and page.count("<circle") >= 4 and "<script" not in page


def test_the_settings_of_a_dry_run_can_be_trained_with(corpus, tmp_path):
    arguments = "train", corpus, "--task", "classify", "--steps", 1, "-o", tmp_path / "m"
    config = toys.write(tmp_path / "a.toml", [run(*arguments, "--dry-run").out])
    assert run(*arguments, "--config", config).status == 0


def test_settings_of_one_kind_of_task_are_refused_by_the_other(corpus, twenty_pairs, tmp_path):
    assert "write no text" in refused("train", twenty_pairs, "--set", "stem=true", "-o", tmp_path / "m")
    arguments = "train", corpus, "--task", "classify", "-o", tmp_path / "m"
    assert "does not serve this task" in refused(*arguments, "--set", "network=rnn")
    assert "is no block" in refused(*arguments, "--set", "blocks=lstm")


@pytest.mark.filterwarnings("error::wordferry.WordferryWarning")
def test_a_network_reads_a_long_text_in_windows(corpus, tmp_path):
    (member,) = trained(corpus, tmp_path / "m", recipe="cnn", steps=3, settings={"max_length": 8}).members
    parts = ["the pear and the plum here", "we see a swan and heron", "a saw and the drill here"]
    first, long, last = member.logits([parts[0], " ".join(parts), parts[2]])
    alone = member.logits(parts)
    assert np.allclose([first, long, last], [alone[0], alone.mean(axis=0), alone[2]], atol=1e-4)


@pytest.fixture(scope="module")
def framer(folder):
    """With room for eight tokens of a pair, and a word for each number."""
    config = wordferry.info(folder)
    rules = config.reading.model_copy(update={"opening": (100,), "middle": (101,), "closing": (102,)})
    config = config.model_copy(update={"reading": rules, "model": config.model.model_copy(update={"max_length": 11})})
    return Framer(config, Terms.of(map(str, range(100))))


@given(st.integers(1, 50), st.integers(1, 50))
def test_every_token_of_a_long_pair_is_in_a_window(framer, first, second):
    texts = [list(range(first)), list(range(50, 50 + second))]
    (windows,) = framer.whole([APART.join(" ".join(map(str, text)) for text in texts)])
    assert max(len(x.ids) for x in windows) <= 11 and (len(windows) == 1) == (first + second <= 8)
    for text, parts in zip(
        texts, zip(*((x.ids[1 : x.second - 1], x.ids[x.second : -1]) for x in windows), strict=True), strict=True
    ):
        assert [token for part in parts for token in part] == text * (len(windows) if len(text) <= 4 else 1)


def test_the_word_that_decided_may_be_the_last_of_hundreds(folder):
    unknown = ["".join(letters) for letters in product("qxzjvkf", repeat=3)]
    assert wordferry.load(folder).explain(" ".join([*unknown, "heron"]))[0][0] == "heron"


def test_an_ensembles_network_gets_the_time_that_is_left(corpus, tmp_path, monkeypatch):
    def refuse(job, settings, seconds):
        assert seconds >= job.deadline - time.monotonic()
        raise wordferry.InputError(f"{job.later_scorings} scorings")

    monkeypatch.setattr("wordferry.tasks.classify.ensembles._networks", refuse)
    with pytest.raises(wordferry.InputError, match="6 scorings"):
        trained(corpus, tmp_path / "m", recipe="snapshots", steps=None, time="20s")
