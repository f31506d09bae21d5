"""Fine-tuning our own models; and teachers, back-translation, ensembles and filters."""

import json
import random

import numpy as np
import pytest
import tokenizers
from commands import refused, run
from safetensors.numpy import load_file

import wordferry
from wordferry.api import SAMPLE
from wordferry.decoding.ensemble import EnsembleState

pytestmark = pytest.mark.filterwarnings("ignore:The translation of")
CORPUS = SAMPLE / "train.de-en.tsv"
PAIRS = [tuple(line.split("\t")) for line in CORPUS.read_text("utf-8").splitlines()]
QUICK = {"quiet": True, "settings": {"lexicon": False, "valid_pairs": 30}}


def table(path, pairs):
    path.write_text("".join(f"{a}\t{b}\n" for a, b in pairs), "utf-8")
    return path


def vocabulary(folder, name="tokenizer.json"):
    return tokenizers.Tokenizer.from_file(str(folder / name)).get_vocab()


@pytest.mark.parametrize("settings", [{}, {"joint": False}, {"network": "rnn", "units": "word", "min_count": 1}])
def test_new_characters_are_learnt_and_old_tokens_keep_their_ids(settings, twenty_pairs, tmp_path):
    base, out = tmp_path / "base", tmp_path / "tuned"
    wordferry.train(twenty_pairs, out=base, steps=60, settings=settings, quiet=True)
    corpus = table(tmp_path / "new.tsv", [("child", "ɔba"), ("ŋa cat", "chat ɛ")])
    options = {"settings": {"min_count": 1}, "quiet": True}
    model = wordferry.train(corpus, out=out, from_model=base, steps=60, **options)
    assert model.translate(["child", "ŋa cat"]) == ["ɔba", "chat ɛ"]
    for file in base.glob("*tokenizer.json"):
        assert vocabulary(base, file.name).items() < vocabulary(out, file.name).items()
    # Before any step, the grown model is the old one.
    plan = wordferry.plan(corpus, out=tmp_path / "no", from_model=base, steps=1, **options)
    ids = [codec.encode("red cat") for codec in (plan.codecs[0], wordferry.load(base).passes.source)]
    assert (plan.start.weights["embedding"][ids[0]] == load_file(base / "model.safetensors")["embedding"][ids[1]]).all()


@pytest.mark.parametrize("flags", [[], ["--lora", 8]])
def test_a_model_takes_on_new_wording(flags, model_folder, tmp_path):
    pairs = [(b.replace("dog", "cat").replace(" the ", " this ").replace(" is ", " was "), a) for a, b in PAIRS[:600]]
    corpus = table(tmp_path / "turned.en-de.tsv", pairs)
    given = "--from", model_folder, "--out", tmp_path / "m", "--steps", 80, "--json"
    given += "--valid", table(tmp_path / "held.tsv", pairs[:40])
    status, printed, err = run("train", corpus, *given, *flags)
    report = json.loads(printed)
    assert status == 0 and "Turned the pairs round, to de-en" in err and report["bleu"] > report["before"]["bleu"] > 30
    dogs = wordferry.load(tmp_path / "m").translate([a for a, b in PAIRS[600:] if "dog" in b][:40])
    assert sum("cat" in text for text in dogs) > 10 and sum(" was " in text for text in dogs) > 3
    old, new = (load_file(folder / "model.safetensors") for folder in (model_folder, tmp_path / "m"))
    ranks = [np.linalg.matrix_rank(new[x] - old[x], tol=1e-2) for x in old if x.endswith("ff_in")]
    assert (max(ranks) <= 8 and (old["embedding"] == new["embedding"]).all()) == bool(flags)


def test_a_model_never_comes_back_worse(model_folder, sample_pairs, tmp_path):
    noise = table(
        tmp_path / "noise.tsv", [(a, f"{b}ɔ") for (a, _), (_, b) in zip(PAIRS[:300], PAIRS[300:600], strict=True)]
    )
    valid = table(tmp_path / "valid.tsv", sample_pairs)
    with pytest.warns(wordferry.WordferryWarning, match="made the model worse"):
        model = wordferry.train(noise, out=tmp_path / "m", from_model=model_folder, valid=valid, steps=40, quiet=True)
    assert model.report.kept == "start" and model.report.scores == model.report.before
    assert (tmp_path / "m/model.safetensors").read_bytes() == (model_folder / "model.safetensors").read_bytes()


def test_a_model_gains_languages_one_after_another(model_folder, tmp_path):
    def corpus(language, spell):
        return table(tmp_path / f"pairs.de-{language}.tsv", [(a, spell(b)) for a, b in PAIRS[:500]])

    greek = str.maketrans("abdegiklmnoprstu", "αβδεγικλμνοπρστυ")
    corpora = [corpus("en", str), corpus("el", lambda text: text.translate(greek))]
    two = wordferry.train(corpora, out=tmp_path / "two", from_model=model_folder, steps=150, **QUICK)
    assert "δογ" in two.translate("Der Hund spielt.", target="el") and "dog" in two.translate("Der Hund.", target="en")
    assert " δογ" in vocabulary(tmp_path / "two")
    more = table(tmp_path / "more.nl-fy.tsv", PAIRS[:100])
    three = wordferry.train(more, out=tmp_path / "three", from_model=tmp_path / "two", steps=5, **QUICK)
    assert set(three.config.generation.directions) == {("de", "en"), ("de", "el"), ("nl", "fy")}
    assert three.translate("Der Hund.", source="nl", target="fy")


def test_varieties_stay_apart_and_prepared_text_takes_no_new_language(model_folder, twenty_pairs, tmp_path):
    given = {"out": tmp_path / "m", "steps": 1, "quiet": True}
    plan = wordferry.plan([twenty_pairs] * 2, columns=["de,en-GB", "de,en-US"], from_model=model_folder, **given)
    assert set(plan.config.generation.targets) == {"en-GB", "en-US"}
    wordferry.train(twenty_pairs, columns="en,fr", settings={"lowercase": True}, **given)
    flags = "--columns", "en,de", "--from", tmp_path / "m", "--out", tmp_path / "n"
    assert "cannot learn en-de" in refused("train", twenty_pairs, *flags)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--lora 4", "Name one with --from"),
        ("--from {model} --set width=64", "model.width is 128 in the model of --from"),
        ("--from {model} --set lowercase=true", "text.lowercase is False"),
        ("--from {model} --set vocabulary=500", "model.vocabulary is"),
        ("--from absent", "no such model folder"),
        ("--source-text {model}/README.md", "Name one with --teacher"),
        ("--back-translate absent.txt", "absent.txt: no such file"),
        ("--teacher {model} --source en --target fr", "it translates de to en, and the corpus is en-fr"),
        ("--set filter_language=true", "knows neither language"),
        ("--set filter_alignment=true", "needs 2,000 pairs"),
    ],
)
def test_a_mistake_gets_one_clear_error(flags, message, twenty_pairs, model_folder, tmp_path):
    assert message in refused("train", twenty_pairs, "--out", tmp_path / "m", *flags.format(model=model_folder).split())
    assert not (tmp_path / "m").exists()


def test_a_student_learns_what_only_its_teacher_knew(model_folder, sample_pairs, tmp_path):
    few, valid = table(tmp_path / "few.tsv", PAIRS[:30]), table(tmp_path / "valid.tsv", sample_pairs)
    (text := tmp_path / "text.de").write_text("".join(f"{a}\n" for a, _ in PAIRS + sample_pairs), "utf-8")
    given = {"valid": valid, "steps": 150, "recipe": "tiny", **QUICK}
    model = wordferry.train(few, out=tmp_path / "m", teacher=model_folder, source_text=text, **given)
    assert model.report.scores.chrf > 60 and 2900 < model.config.run["pairs"] <= 3030  # none is validated on


def test_back_translation_adds_real_targets(tmp_path):
    (text := tmp_path / "text.en").write_text(
        "".join(f"{b}\n" for _, b in PAIRS[500:800])
        + "".join(f"The zebra {b.split(maxsplit=2)[2]}\n" for _, b in PAIRS[:30])
    )
    few = table(tmp_path / "few.tsv", PAIRS[:500])
    model = wordferry.train(few, out=tmp_path / "m", back_translate=text, steps=80, recipe="tiny", **QUICK)
    outputs = load_file(tmp_path / "m/model.safetensors")["is_output"]
    assert model.config.run["pairs"] > 600 and outputs[model.passes.target.encode("zebra")].all()


def test_an_ensemble_state_gives_the_mean_of_the_probabilities():
    class Member:
        def __init__(self, seed):
            self.chances = np.random.default_rng(seed).dirichlet([0.02] * 200, 7).astype(np.float32) + 1e-30

        def best(self, k):
            ids = np.argsort(-self.chances, axis=1)[:, :k].astype(np.int32)
            return np.log(np.take_along_axis(self.chances, ids, axis=1)), ids

    members = [Member(0), Member(0), Member(1)]
    scores, ids = EnsembleState(members).best(4)
    mean = np.mean([member.chances for member in members], axis=0)
    assert (ids == np.argsort(-mean, axis=1)[:, :4]).all() and scores.dtype == np.float32
    assert np.exp(scores) == pytest.approx(np.take_along_axis(mean, ids, axis=1), abs=2e-3)


def test_other_seeds_and_snapshots_make_an_ensemble(model_folder, model, sample_pairs, twenty_pairs, tmp_path):
    settings = {"snapshots": 2, "lexicon": False, "vocabulary": model.config.model.vocabulary}
    wordferry.train(CORPUS, out=tmp_path / "m", steps=30, seed=2, recipe="rnn-bpe", settings=settings, quiet=True)
    others, sources = [tmp_path / "m", *sorted((tmp_path / "m").glob("snapshot-*"))], [a for a, _ in sample_pairs[:9]]
    assert wordferry.load(model_folder, ensemble=model_folder).translate(sources) == model.translate(sources)
    perplexities = [wordferry.load(x).likelihood(sample_pairs).perplexity for x in (model_folder, *others)]
    together = wordferry.load(model_folder, ensemble=others)
    assert len(set(perplexities)) == 4 and together.likelihood(sample_pairs).perplexity < np.prod(perplexities) ** 0.25
    printed = run("translate", model_folder, "--ensemble", *others, input="\n".join(sources)).out
    assert printed.splitlines() == [together.translate(source) for source in sources]
    wordferry.train(twenty_pairs, out=tmp_path / "m", steps=1, source="de", target="en", overwrite=True, quiet=True)
    assert "another vocabulary" in refused("translate", model_folder, "--ensemble", tmp_path / "m")
    assert not others[1].exists()


def test_filters_drop_bad_pairs_of_a_real_corpus_and_few_others(shared_data, tmp_path):
    def pairs(other):
        return wordferry.read_pairs([shared_data / f"multi30k/train.{x}.gz" for x in ("en", other)]).pairs[-4000:]

    good, french = pairs("de")[:3600], pairs("fr")[3600:3800]
    shifted = [(a, b) for (a, _), (_, b) in zip(pairs("de")[3800:], good, strict=False)]
    corpus = table(tmp_path / "noisy.en-de.tsv", random.Random(0).sample(good + french + shifted, 4000))
    settings = {"filter_language": True, "filter_alignment": True, "valid_pairs": 0}
    kept = set(wordferry.plan(corpus, out=tmp_path / "m", steps=1, settings=settings, quiet=True).job.train[0].pairs)
    assert len(kept & {*good}) > 3500 and len(kept & {*french}) < 5 and len(kept & {*shifted}) < 60
