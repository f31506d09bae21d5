"""One model for several languages."""

import json

import pytest
from commands import refused, run

import wordferry

WORDS = {
    "en": "water fire milk tree house door",
    "hi": "पानी आग दूध पेड़ घर दरवाज़ा",
    "bn": "জল আগুন দুধ গাছ বাড়ি দরজা",
}
TEXTS = {language: [f"{a} {b}" for a in words.split() for b in words.split()] for language, words in WORDS.items()}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name, languages in {"1.tsv": ("en", "hi"), "2.tsv": ("bn", "en"), "3.tsv": ("hi", "bn")}.items():
        rows = zip(*map(TEXTS.get, languages), strict=True)
        (folder / name).write_text("".join(f"{a}\t{b}\n" for a, b in rows), "utf-8")
    return folder / "1.tsv", folder / "2.tsv", folder / "3.tsv"


@pytest.fixture(scope="module", params=["tiny", "rnn-bpe"])
def folder(request, tables, tmp_path_factory):
    out = tmp_path_factory.mktemp("models") / "many"
    given = "--columns", "en,hi", "--columns", "bn,en", "--both-directions", "--recipe", request.param
    result = run("train", *tables[:2], *given, "-o", out, "--steps", 150, "--set", "valid_pairs=0", "--json")
    assert set(json.loads(result.out)["directions"]) == {"en-hi", "hi-en", "bn-en", "en-bn"}
    return out


def test_the_target_is_the_one_asked_for_and_must_be_known(folder):
    model = wordferry.load(folder)
    assert [model.translate("water fire", target=x) for x in ("hi", "Bengali")] == ["पानी आग", "জল আগুন"]
    assert "bn, en, hi" in refused("translate", folder) and "bn, en, hi" in refused(
        "translate", folder, "--target", "fr"
    )


def test_a_direction_without_pairs_goes_through_a_third_language_line_by_line(folder):
    model = wordferry.load(folder)
    assert model.translate(["पानी आग", "", "milk tree"], target="bn") == ["জল আগুন", "", "দুধ গাছ"]
    through = model.nbest(model.translate(["पानी आग"], target="en"), 1, target="bn")
    assert through == model.nbest(["पानी आग"], 1, source="hi", target="bn", pivot="en")
    assert through == model.nbest(["पानी आग"], 1, target="bn") != model.nbest(["पानी आग"], 1, target="bn", pivot="none")


def test_each_direction_is_scored(folder, tables):
    scores = wordferry.evaluate(folder, tables, columns=["en,hi", "bn,en", "hi,bn"])
    assert list(scores.directions) == ["en-hi", "bn-en", "hi-bn"] and scores.directions["hi-bn"].chrf > 75
    assert scores.chrf == pytest.approx(sum(part.chrf for part in scores.directions.values()) / 3)


def test_one_target_needs_no_flag_and_still_has_its_tag(tables, tmp_path):
    plan = wordferry.plan(tables[:2], columns=["en,hi", "bn,en"], target="en", out=tmp_path / "m", steps=1, quiet=True)
    assert plan.config.generation.directions == (("hi", "en"), ("bn", "en"))
    sources, _ = plan.examples.train.take(list(range(len(plan.examples.train.lengths))))
    assert {plan.codecs[0].spell(source[0]) for source in sources} == {"<2en>"}


def test_no_direction_trains_on_a_source_that_another_holds_out(tables, tmp_path):
    given = {"columns": ["en,hi", "bn,en"], "both_directions": True, "steps": 1, "quiet": True}
    job = wordferry.plan(tables[:2], out=tmp_path / "m", **given).job
    held, trained = ({source for c in corpora for source, _ in c.pairs} for corpora in (job.valid, job.train))
    assert held and not held & trained


def test_corpora_must_name_their_languages(tables, tmp_path):
    train = "train", "-o", tmp_path / "m", "--dry-run"
    assert "--columns en,fr" in refused(*train, tables[0], "--both-directions")
    assert "given 2 times" in refused(*train, *tables, "--columns", "en,hi", "--columns", "bn,en")


def test_a_plain_split_says_how_many_sources_training_has_seen(tmp_path):
    (corpus := tmp_path / "pairs.tsv").write_text("".join(f"same\tother {n}\n" for n in range(50)))
    err = run("train", corpus, "-o", tmp_path / "m", "--dry-run", "--set", "valid_share=0.1").err
    assert "5 of the 5 validation sources also occur in training" in err


def test_a_pivot_that_is_the_source_or_the_target_changes_nothing(folder):
    model = wordferry.load(folder)
    for text, target in ("पानी आग", "en"), ("water fire", "hi"):
        assert model.nbest([text], 1, target=target, pivot="en") == model.nbest([text], 1, target=target)
