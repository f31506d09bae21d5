"""Run hashes, TensorBoard logs and reports."""

import json
import re
import shutil
import struct
from types import SimpleNamespace

import pytest
import toys
from commands import refused, run
from sacrebleu.metrics import BLEU
from sacrebleu.significance import PairedTest
from tensorboardX.proto.event_pb2 import Event

import wordferry
from wordferry.api import SAMPLE
from wordferry.metrics.bootstrap import Statistics, estimate
from wordferry.tasks.report import runs
from wordferry.tasks.report.analysis import length_groups, word_accuracy

pytestmark = pytest.mark.filterwarnings("ignore:The translation of")


@pytest.fixture(scope="module")
def weak(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weak")
    given = {"recipe": "rnn-word", "steps": 20, "tensorboard": folder / "logs", "quiet": True}
    wordferry.train(SAMPLE / "train.de-en.tsv", out=folder / "<weak>", **given)
    return folder / "<weak>"


def test_the_hash_follows_the_data_and_the_settings_and_nothing_else(twenty_pairs, tmp_path):
    def of(corpus=twenty_pairs, **options):
        return wordferry.plan(corpus, **{"out": tmp_path / "m", "time": "1m", "quiet": True} | options).job.hash

    (copy := tmp_path / "copy.csv").write_text(twenty_pairs.read_text().replace("\t", ","))
    (other := tmp_path / "other.tsv").write_text(twenty_pairs.read_text().replace("chat", "chatte"))
    assert of() == of(copy, out=tmp_path / "n", time="60s", seed=1, threads=2)
    assert of(settings={"dropout": "0.10"}) == of(settings={"training.dropout": 0.1})
    assert len({of(), of(other), of(seed=2), of(time="2m"), of(recipe="rnn-bpe"), of(settings={"dropout": 0.2})}) == 6


def test_tensorboard_gets_the_records(weak):
    (file,) = (weak.parent / "logs" / f"<weak>-{wordferry.info(weak).run['hash']}").iterdir()
    data, losses = file.read_bytes(), {}
    while data:
        (size,) = struct.unpack("<Q", data[:8])
        event, data = Event.FromString(data[12 : 12 + size]), data[16 + size :]
        losses.update((event.step, value.simple_value) for value in event.summary.value if value.tag == "loss")
    assert len(losses) == 20 and losses[20] < losses[1]


def test_intervals_are_those_of_sacrebleus_paired_bootstrap(sample_pairs):
    references = [target for _, target in sample_pairs]
    output = [" ".join(text.split()[line % 3 :]) for line, text in enumerate(references)]
    ours = Statistics(BLEU(), output, references)
    systems = [("a", output), ("b", references)]
    theirs = PairedTest(systems, {"BLEU": BLEU(references=[references])}, None, test_type="bs")()[1]["BLEU"][0]
    value, low, high = estimate(ours.score(), ours.resampled())
    assert value == pytest.approx(theirs.score) and (high - low) / 2 == pytest.approx(theirs.ci, rel=0.15)


def test_words_are_scored_by_frequency_and_lines_grouped_by_length():
    found = word_accuracy(["a a x", "b"], ["a new", "b"], ["a a a b"], str)
    assert found == pytest.approx({"0": 0, "1": 100, "2–4": 200 / 3})
    groups = length_groups(["w " * n for n in (1, 1, 1, 1, 1, 1, 2, 3, 4, 9)])
    assert {span: len(lines) for span, lines in groups.items()} == {"1–2": 7, "3–9": 3}


def test_a_report_has_every_section_needs_no_network_and_keeps_text_as_text(model_folder, weak, tmp_path):
    test, out = tmp_path / "test.tsv", tmp_path / "report.html"
    test.write_text((SAMPLE / "test.de-en.tsv").read_text("utf-8") + "<script>x</script>\t###\n", "utf-8")
    assert run("report", weak, model_folder, "--test", test, "-o", out).status == 0
    page = out.read_text("utf-8")
    assert len(re.findall("<h2>", page)) == 8 and page.count("<svg") == 2 + 2 + 1 + 4
    assert "&lt;script&gt;x" in page and not re.search("<script|<weak>|src=|href=|url\\(", page)
    assert f">{wordferry.evaluate(model_folder, test).bleu:.1f}<" in page and re.search(r"<b>\+\d", page)
    assert "model.network" in page.partition("<details>")[0] and "training.seed" not in page.partition("<details>")[0]
    assert page.count("per token") == 2
    assert "is an input" in refused("report", weak, "--test", test, "-o", test)


def test_without_a_test_corpus_a_report_says_what_it_lacks(model_folder, tmp_path):
    result = run("report", model_folder, "-o", out := tmp_path / "report.html")
    assert "--test" in result.err and "<polyline" in out.read_text("utf-8")


def test_only_a_report_is_replaced(weak, tmp_path):
    (out := tmp_path / "report.html").write_text("<p>Mine</p>")
    assert "is not a report" in refused("report", weak, "-o", out) and out.read_text() == "<p>Mine</p>"
    assert run("report", weak, "-o", out, "--overwrite").status == run("report", weak, "-o", out).status == 0


def test_a_mean_of_directions_is_called_one(model):
    directions = {"de-en": {"bleu": 3, "chrf": 4}, "fr-en": {"bleu": 5, "chrf": 6}}
    config = model.config.model_copy(update={"run": model.config.run | {"directions": directions}})
    page = runs.models([runs.Entry("two", "red", SimpleNamespace(config=config), [])])
    assert "The mean of 2 directions" in page and "fr-en has BLEU 5.0" in page


def test_unlabelled_pairs_the_wrong_way_round_are_refused(weak, sample_pairs, tmp_path):
    shutil.copytree(weak, folder := tmp_path / "model")
    config = json.loads((folder / "config.json").read_text("utf-8"))
    config["source"]["language"] = config["target"]["language"] = None  # so that only the model can tell
    (folder / "config.json").write_text(json.dumps(config))
    german, english = zip(*sample_pairs[:20], strict=True)
    table = toys.write(tmp_path / "pairs.tsv", zip(english, german, strict=True))
    a, b = toys.write(tmp_path / "a.txt", english), toys.write(tmp_path / "b.txt", german)
    assert "--columns target,source" in refused("evaluate", folder, table)
    assert "--columns target,source" in refused("report", folder, "--test", table, "-o", tmp_path / "report.html")
    assert "b.txt before a.txt" in refused("evaluate", folder, a, b)
    right = wordferry.evaluate(folder, table, columns="target,source")
    assert right == wordferry.evaluate(folder, b, a) == wordferry.evaluate(weak, table)
    assert run("evaluate", folder, b, b).status == 0
