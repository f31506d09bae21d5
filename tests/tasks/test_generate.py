"""Train small language models, and write with them. All texts are model-written."""

import json
import re

import pytest
from commands import refused, run

import wordferry
from wordferry.api import SAMPLE
from wordferry.tasks.generate.evaluation import windows

TINY = {"width": 64, "feed_forward": 128, "decoder_layers": 2, "batch_tokens": 512, "learning_rate": 0.01}
VERSE = "One for the mouse,\none for the crow,\none to rot — and one to grow.\n\n"
pytestmark = pytest.mark.filterwarnings("error::wordferry.WordferryWarning")


def train(corpus, out, steps, **settings):
    return wordferry.train(corpus, out=out, task="generate", steps=steps, settings=TINY | settings, quiet=True)


@pytest.fixture(scope="module")
def verse(tmp_path_factory):
    (text := (folder := tmp_path_factory.mktemp("verse")) / "verse.txt").write_text(VERSE * 200, "utf-8")
    train(text, folder / "model", 120, units="char", max_length=48, dropout=0)
    return folder / "model"


def test_it_recites_beyond_its_window_and_scores_what_it_learnt(verse):
    model = wordferry.load(verse)
    assert "One for the m" + model.generate("One for the m", temperature=0, max_tokens=150) == (VERSE * 3)[:163]
    scores = json.loads(run("evaluate", verse, verse.parent / "verse.txt", "--json").out)
    assert scores["perplexity"] < 1.2 and scores["tokens"] == len(VERSE) * 200
    assert scores["loss"] == pytest.approx(scores["loss_per_character"])


def test_a_stop_string_ends_the_text_and_never_shows_in_a_stream(verse):
    options = {"temperature": 0, "stop": ["one to gr", "zebra"]}
    pieces = list(wordferry.load(verse).stream("one for the cr", **options))
    assert "".join(pieces) == "ow,\none to rot — and " and len(pieces) > 5
    assert run("generate", verse, "--temperature", 0, "--stop", r"\n", input="One for the m\r\n").out == "ouse,\n"


def test_a_text_depends_on_its_seed_and_not_on_its_batch(verse):
    model, options = wordferry.load(verse), {"temperature": 3, "max_tokens": 60}
    prompts = ["One", "", *(VERSE[:end] for end in range(20, 40))]
    together = model.generate(prompts, **options)
    assert together[:3] == [model.generate(prompt, **options) for prompt in prompts[:3]]
    assert together[0] == "".join(model.stream("One", **options)) != model.generate("One", seed=2, **options)
    (samples,) = model.samples(["One"], 4, **options)
    assert samples[0].text == together[0] and len({x.text for x in samples}) == 4


def test_each_line_gets_one_line(verse):
    status, out, _ = run("generate", verse, "--lines", "--samples", 2, "--max-tokens", 30, input="One\n\n \none to\n")
    assert status == 0 and [line.count("\t") for line in out.split("\n")] == [1, 0, 0, 1, 0]


def test_a_pattern_holds_whatever_the_model_would_rather_write(verse):
    pattern = r"\d{3}-(yes|no)"
    assert all(re.fullmatch(pattern, x.text) for x in wordferry.load(verse).samples(["One"], 3, pattern=pattern)[0])


def test_a_stop_string_ends_only_a_text_that_matches_the_pattern(verse):
    model, options = wordferry.load(verse), {"temperature": 0, "stop": "\n"}
    assert model.generate("One for the m", pattern="[a-z]+,", **options) == "ouse,"
    assert re.fullmatch("ouse,[a-z]{3}", model.generate("One for the m", pattern="[a-z]+,[a-z]{3}", **options))


def test_held_out_text_comes_from_all_over(tmp_path):
    (file := tmp_path / "count.txt").write_text(" ".join(map(str, range(60_000))))
    job = wordferry.plan(file, out=tmp_path / "m", task="generate", steps=1, quiet=True).job
    kept, held = ([int(x) for _, block in part[0].pairs for x in block.split()] for part in (job.train, job.valid))
    assert sorted(kept + held) == list(range(60_000)) and held[0] < 20_000 and 40_000 < held[-1] < kept[-1]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--prompt", "one " * 20], "The prompt has 81 tokens, and the model reads at most 48"),
        (["--prompt", "a", "--top-p", 2], "--top-p"),
        (["--prompt", "a", "--samples", 0], "--samples"),
        (["--prompt", "a", "--pattern", "("], "--pattern"),
        (["--prompt", "a", "--system", "Be brief."], "chat template"),
    ],
)
def test_a_mistake_is_one_error(verse, flags, cause):
    assert cause in refused("generate", verse, *flags)


def test_a_model_of_another_task_is_refused(verse, model_folder):
    assert "wordferry translate" in refused("generate", model_folder, "--prompt", "a")
    for command in ["translate"], ["summarize"], ["export", "-o", verse.parent / "export"], ["serve"]:
        assert "wordferry generate" in refused(command[0], verse, *command[1:])


@pytest.mark.parametrize(
    ("table", "shown"),
    [
        ("de,en\nJa,Yes\n", "German: Ja\nEnglish: Yes\n\nGerman: x\nEnglish:"),
        ("\ufeffLABEL;Text\r\n+;Fine\r\n", "Text: Fine\nLabel: +\n\nText: x\nLabel:"),
        ("label,content\n+,Fine\n", "Content: Fine\nLabel: +\n\nContent: x\nLabel:"),
        ("instruction,input,output\nAdd,1 2,3\n", "Instruction: Add\n\n1 2\nOutput: 3\n\nInstruction: x\nOutput:"),
        ("Country,Capital\nPeru,Lima\n", "Country: Peru\nCapital: Lima\n\nCountry: x\nCapital:"),
        ("Tier,Beine\nant,6\nhen,2\n", "Tier: ant\nBeine: 6\n\nTier: hen\nBeine: 2\n\nTier: x\nBeine:"),
        ("Stadt,city\nHund,dog\n", "Input: Stadt\nOutput: city\n\nInput: Hund\nOutput: dog\n\nInput: x\nOutput:"),
        ("2+2,4\n3+1,4\n", "Input: 2+2\nOutput: 4\n\nInput: 3+1\nOutput: 4\n\nInput: x\nOutput:"),
    ],
)
def test_examples_are_shown_under_their_headings(verse, tmp_path, table, shown):
    (file := tmp_path / "examples.csv").write_text(table, "utf-8", newline="")
    prompt = (model := wordferry.load(verse)).prompts.frame("x", wordferry.read_examples(file))
    assert (model.codec.decode(prompt.ids), prompt.stops) == (shown, ("\n",))


@pytest.mark.parametrize("settings", [{}, {"network": "rnn", "decoder_layers": 1}], ids=["transformer", "lstm"])
def test_records_are_answered_with_their_completion_alone(tmp_path, settings):
    answers = {"cat": "It purrs.\nSoftly.", "dog": "It barks.", "cow": "It moos."}
    (file := tmp_path / "records.jsonl").write_text(
        "".join(json.dumps({"completion": b, "prompt": a}) + "\n" for a, b in answers.items())
    )
    given = {key: x for key, x in (TINY | settings).items() if key != "feed_forward" or not settings}
    model = wordferry.train(
        file, out=tmp_path / "m", task="generate", steps=80, settings=given | {"dropout": 0}, quiet=True
    )
    assert model.generate(list(answers)) == list(answers.values())
    assert model.report.scores.tokens == sum(len(model.codec.encode(text)) + 1 for text in answers.values())


def test_fine_tuning_on_records_starts_from_the_model_and_adds_a_separator(verse, tmp_path):
    (file := tmp_path / "records.tsv").write_text("prompt\tcompletion\nmouse\tone\ncrow\tgrow\n")
    model = wordferry.train(file, out=tmp_path / "m", task="generate", steps=60, from_model=verse, quiet=True)
    assert model.report.scores.loss < model.report.before.loss and model.generate(["mouse", "crow"]) == ["one", "grow"]


def test_a_record_is_scored_as_often_as_it_is_given(verse, tmp_path):
    (file := tmp_path / "records.tsv").write_text("prompt\tcompletion\n" + "mouse\tone\n" * 3)
    model = wordferry.load(verse)
    assert wordferry.evaluate(model, file).tokens == 3 * (len(model.codec.encode("one")) + 1)


def test_a_dry_run_counts_bad_records_and_writes_the_rest(tmp_path):
    rows = ['a,"b\r\nc"', "d,", ",e", 'a,"b\r\nc"', "f," + "1" * 300, "g, h "]
    (file := tmp_path / "records.csv").write_text("\r\n".join(["Prompt,Completion", *rows]), newline="")
    given = "train", file, "--task", "generate", "--out", tmp_path / "m", "--dry-run", "--cleaned"
    err = run(*given, cleaned := tmp_path / "clean.jsonl").err
    assert "dropped 2 empty, 1 duplicate" in err and "Skipped 1 training record with over 256 tokens" in err
    assert list(map(json.loads, cleaned.read_text().splitlines())) == [
        {"prompt": "a", "completion": "b\nc"},
        {"prompt": "g", "completion": "h"},
    ]
    assert str(file) in refused(*given, file) and not (tmp_path / "m").exists()


def test_prose_with_tabs_is_plain_text_and_loses_no_character(tmp_path):
    (file := tmp_path / "book.txt").write_text(text := (SAMPLE / "test.de-en.tsv").read_text("utf-8"), "utf-8")
    plan = wordferry.plan(file, out=tmp_path / "m", task="generate", steps=1, settings={"valid_pairs": 0}, quiet=True)
    parts = list(windows(plan.job.train[0].pairs, plan.config, plan.codecs[1], 50))
    assert plan.codecs[1].decode(parts[0][0] + [token for _, part in parts for token in part]) == text


def test_a_language_model_gets_a_report(verse, tmp_path):
    assert run("report", verse, "--test", verse.parent / "verse.txt", "-o", page := tmp_path / "a.html").status == 0
    assert "Scores: " in page.read_text("utf-8")
