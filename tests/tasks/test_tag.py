import json
import random
import warnings

import pytest
import toys
from commands import refused, run
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score
from seqeval.metrics.sequence_labeling import get_entities
from seqeval.scheme import BILOU, Entities

import wordferry
from wordferry.metrics.spans import spans_of
from wordferry.tasks.tag.schemes import as_bioes, bioes_labels, bioes_transitions


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    corpus = toys.write_conll(tmp_path_factory.mktemp("tag") / "train.conll", toys.tagged(200))
    settings = {
        "blocks": "lstm:64",
        "width": 32,
        "characters": 16,
        "max_length": 32,
        "learning_rate": 0.01,
        "dropout": 0.0,
    }
    return wordferry.train(
        corpus, out=corpus.parent / "m", task="tag", steps=60, settings=settings, quiet=True
    ), corpus.parent / "m"


@given(st.lists(st.sampled_from(["O", *(f"{place}-{kind}" for place in "BIES" for kind in "XY")])))
def test_spans_are_those_of_seqeval_in_any_scheme(tags):
    spans = spans_of(tags, has_spans=True)
    assert spans == [(start, last + 1, label) for label, start, last in get_entities(tags)]
    assert spans_of(as_bioes(tags), has_spans=True) == spans


@given(st.lists(st.sampled_from(["O", *(f"{place}-{kind}" for place in "BIES" for kind in "XY")])))
def test_bilou_marks_the_same_spans_and_only_well_formed_tags_can_be_decoded(tags):
    bilou = [tag.replace("E-", "L-").replace("S-", "U-") for tag in as_bioes(tags)]
    theirs = Entities([bilou], BILOU).entities[0]
    assert spans_of(bilou, has_spans=True) == [(x.start, x.end, x.tag) for x in theirs]
    labels = bioes_labels(["B-X", "B-Y"])
    path = [len(labels), *map(labels.index, tags), len(labels)]
    assert (bioes_transitions(labels)[path[:-1], path[1:]].sum() == 0) == (tags == as_bioes(tags))


def test_raw_text_gives_spans_with_offsets(tagger):
    status, out, _ = run("tag", tagger[1], input="😀 we see  Cem van Dijk here.\n\nthe New Delhi of Bo.\n")
    assert (status, out.splitlines()[1:]) == (0, ["", "4 13 LOC New Delhi\t17 19 PER Bo"])
    assert "10 22 PER Cem van Dijk" in out.splitlines()[0]
    whole = json.loads(run("tag", tagger[1], "--whole", "--json", input="we see\r\none Oslo.").out)
    assert whole == {"spans": [{"start": 11, "end": 15, "label": "LOC", "text": "Oslo"}]}


def test_a_sentence_far_longer_than_the_window_loses_nothing(tagger):
    assert [span.text for span in tagger[0].tag("we see Ada Lind and one Lima " * 300)] == ["Ada Lind", "Lima"] * 300


@given(st.text(max_size=60))
def test_any_text_gives_spans_in_order(tagger, text):
    spans = tagger[0].tag(text)
    ends = [end for span in spans for end in span[:2]]
    assert ends == sorted(ends) and all(span.text == text[span.start : span.end] != "" for span in spans)


def test_f1_is_that_of_seqeval(tagger, tmp_path):
    draw = random.Random(0)
    noisy = [[(word, draw.choice([tag] * 9 + ["O", "I-ORG"])) for word, tag in x] for x in toys.tagged(40, seed=1)]
    with pytest.warns(wordferry.WordferryWarning, match="lacks 1 label"):
        scores = wordferry.evaluate(tagger[0], toys.write_conll(tmp_path / "a.conll", noisy))
    (chosen,) = tagger[0].tag_words([[[word for word, _ in x] for x in noisy]])
    assert 0.4 < scores.f1 == pytest.approx(f1_score([[tag for _, tag in x] for x in noisy], chosen))
    with warnings.catch_warnings(action="ignore"):
        wordferry.report(tagger[1], test=tmp_path / "a.conll", out=tmp_path / "r.html")
    assert "Some errors" in (tmp_path / "r.html").read_text()
    assert "--columns" in refused("evaluate", tagger[1], toys.write(tmp_path / "b.conll", ["Bo NOUN", "sees VERB"]))


def test_plain_tags_in_subwords(tmp_path):
    sentences = [[(word, "NAME" if word.istitle() else "rest") for word, _ in x] for x in toys.tagged(100)]
    settings = {
        "network": "encoder",
        "units": "bpe",
        "width": 32,
        "heads": 2,
        "encoder_layers": 1,
        "learning_rate": 0.01,
    }
    corpus = toys.write_conll(tmp_path / "a.conll", sentences)
    model = wordferry.train(corpus, out=tmp_path / "m", task="tag", steps=30, settings=settings, quiet=True)
    assert [span.label for span in model.tag("we see Ada Lind here")] == ["rest", "rest", "NAME", "NAME", "rest"]
