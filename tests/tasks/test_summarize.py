"""Summaries. All texts are model-written."""

import json
import random

import numpy as np
import pytest
from commands import refused, run

import wordferry
from wordferry.metrics.rouge import words
from wordferry.tasks.summarize import textrank
from wordferry.tasks.summarize.summarizer import parts_of

STORY = (
    "It was Tuesday. The river flooded the old town after heavy rain. Shops in the old town closed as the river rose. "
    "Somebody lost a hat. Heavy rain will keep the river high."
)
NAMES = "Ada Ben Cleo Dan Eva Finn Gus Hana Ivo Jo".split()  # noqa: SIM905


def test_textrank_picks_central_sentences_in_their_order():
    out = run("summarize", "textrank", "--sentences", 2, input=STORY).out
    assert out == "The river flooded the old town after heavy rain. Shops in the old town closed as the river rose.\n"
    assert run("summarize", "textrank", "--lines", input="One. Two.\n\n!!\n").out == "One. Two.\n\n!!\n"
    assert "--sentences" in refused("summarize", "textrank", "--beam", 2)


def test_its_ranks_solve_pagerank_on_the_matrix_of_cosines():
    sentences = textrank.sentences_of(STORY)
    counts = np.array([[words(x).count(word) for word in set(words(STORY))] for x in sentences])
    vectors = counts * np.log(6 / (counts > 0).sum(0))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    links = vectors @ vectors.T * (1 - np.eye(5))
    expected = np.linalg.solve(np.eye(5) - 0.85 * links / links.sum(0).clip(1e-9), 0.15 / np.arange(1, 6))
    np.testing.assert_allclose(textrank.rank(sentences), expected, atol=0.005)


def test_a_wrapped_line_goes_on_and_a_headline_does_not():
    text = "Flood warning\n\nThe river flooded the old town on a wet\nTuesday, and the shops along both of its banks\n"
    text += "closed. It rained."
    assert [len(x.split()) for x in textrank.sentences_of(text)] == [2, 19, 2]


@pytest.fixture(scope="module")
def winners(tmp_path_factory):
    """The summary names whoever won."""
    rows, chance = [], random.Random(0)
    for _ in range(400):
        first, *others = chance.sample(NAMES, 3)
        sentences = chance.sample([f"{first} won the race.", *(f"{name} fell over." for name in others)], 3)
        rows.append(
            json.dumps({"id": len(rows), "dialogue": "\n".join(sentences), "summary": f"Prize for {first}"}) + "\n"
        )
    (file := (folder := tmp_path_factory.mktemp("winners")) / "races.jsonl").write_text("".join(rows))
    settings = {
        "width": 64,
        "feed_forward": 128,
        "batch_tokens": 512,
        "max_length": 32,
        "dropout": 0,
        "learning_rate": 0.01,
    }
    wordferry.train(file, out=folder / "model", task="summarize", steps=120, settings=settings, quiet=True)
    return folder / "model"


def test_a_trained_model_beats_the_first_sentence(winners):
    scores = json.loads(run("evaluate", winners, winners.parent / "races.jsonl", "--json").out)
    assert scores["rouge1"] > 95 and 5 < scores["baseline"]["rouge1"] < 15
    assert wordferry.info(winners).model.pointer and "wordferry summarize" in refused("translate", winners)


def test_a_long_document_is_summarised_in_parts_and_none_is_left_out(winners):
    model, text = (
        wordferry.load(winners),
        " ".join(f"{name} won the race. Jo fell over. Ivo fell over." for name in NAMES[:6]),
    )
    parts = parts_of(text, model.passes)
    assert " ".join(parts) == text and len(parts) > 1 and all(model.passes.fill(x) <= 1 and x[-1] == "." for x in parts)
    assert model.summarize([text, " "]) == [" ".join(dict.fromkeys(model.summarize(parts))), ""]
