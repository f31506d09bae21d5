import errno
import itertools
import json
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
import torch
from commands import COMMAND, refused, run

import wordferry
from wordferry.api import SAMPLE
from wordferry.backends.torch import TorchBackend

CORPUS = SAMPLE / "train.de-en.tsv"


def test_twenty_pairs_are_learnt_with_a_smaller_vocabulary(twenty_pairs, tmp_path):
    out = tmp_path / "new" / "model"
    status, printed, err = run(
        "train", twenty_pairs, "--out", out, "--time", "90s", "--set", "vocabulary=32000", "--json"
    )
    size = wordferry.info(out).model.vocabulary
    assert status == 0 and size < 400 and f"Vocabulary: {size} pieces" in err
    assert "Stopped after" in err and "tokens/s" in err and " left" in err
    assert {"bleu", "chrf", "perplexity", "accuracy"} <= json.loads(printed).keys()
    pairs = [line.split("\t") for line in twenty_pairs.read_text().splitlines()]
    assert sum(wordferry.load(out).translate(source) == target for source, target in pairs) >= 19
    assert {path.name for path in out.iterdir()} == {
        *("config.json", "model.safetensors", "tokenizer.json", "lexicon.safetensors", "metrics.jsonl", "README.md")
    }
    assert not any(str(tmp_path).encode() in path.read_bytes() for path in out.iterdir())


def test_a_single_pair_is_enough(tmp_path):
    (corpus := tmp_path / "one.tsv").write_text("red cat\tchat rouge\n")
    status, printed, _ = run("train", corpus, "--out", tmp_path / "model", "--steps", 30)
    assert status == 0 and "none is held out" in printed and "wordferry  chat rouge" in printed


def test_steps_and_seed_decide_the_weights(twenty_pairs, tmp_path):
    def weights(name, *flags):
        assert run("train", twenty_pairs, "--out", tmp_path / name, "--steps", 8, *flags).status == 0
        return (tmp_path / name / "model.safetensors").read_bytes()

    assert weights("a") == weights("b") != weights("c", "--seed", 2)


def test_a_dry_run_accounts_for_every_pair_and_writes_nothing(twenty_pairs, tmp_path):
    with twenty_pairs.open("a") as file:
        file.write(
            f"red cat\tchat rouge\nalone\t\nOslo\tOslo\n{'x ' * 50000}\t{'x ' * 50000}\n{'x ' * 400}\t{'y ' * 400}\n"
        )
    flags = "--out", tmp_path / "model", "--valid", twenty_pairs, "--dry-run"
    status, printed, err = run("train", twenty_pairs, *flags, "--source", "en", "--target", "fr")
    assert status == 0 and not (tmp_path / "model").exists()
    for fact in "1 with an empty side", "1 over data.max_characters", "1 repeated", "identical in 1", "en to fr":
        assert fact in err
    assert "Skipped 1 training pair with a side of over 256" in err and "Skipped 1 validation pair" in err
    (config := tmp_path / "plan.toml").write_text(printed)
    assert run("train", twenty_pairs, *flags, "--config", config, "--time", "9h").out == printed


def test_later_sources_of_settings_win(twenty_pairs, tmp_path):
    (config := tmp_path / "my.toml").write_bytes(b"\xef\xbb\xbf[model]\r\nwidth = 96\r\nfeed_forward = 80\r\n")
    flags = "--recipe", "small", "--config", config, "--set", "model.width=40", "--dry-run", "--json"
    model = json.loads(run("train", twenty_pairs, "--out", tmp_path / "model", *flags).out)["model"]
    assert (model["encoder_layers"], model["feed_forward"], model["width"]) == (3, 80, 40)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--set", "dropuot=0.1"], "no setting 'dropuot'. Did you mean training.dropout?"),
        (["--set", "training.dropout=2"], "training.dropout = '2'"),
        (["--set", "dropout"], "KEY=VALUE"),
        (["--set", "width=100", "--set", "heads=3"], "multiple of heads"),
        (["--set", "vocabulary=100"], "over 276"),
        (["--time", "2"], "a number and a unit"),
        (["--time", "1m", "--steps", "5"], "not both"),
        (["--recipe", "huge"], "tiny"),
        (["--config", "absent.toml"], "absent.toml: cannot be read"),
        (["--device", "cuda:99"], "no device 'cuda:99'"),
        (["--valid", "absent.tsv"], "absent.tsv: no such file"),
    ],
)
def test_a_mistake_gets_one_clear_error(twenty_pairs, tmp_path, flags, message):
    assert message in refused("train", twenty_pairs, "--out", tmp_path / "model", *flags)
    assert not (tmp_path / "model").exists()


def test_only_line_feeds_end_lines_and_unequal_files_are_refused(tmp_path):
    source, target = tmp_path / "a.txt", tmp_path / "b.txt"
    source.write_bytes("a\u2028b\nc\rd\ne\x0cf\x85g\r\n".encode())
    target.write_text("one\ntwo\nthree\n")
    assert (
        json.loads(run("train", source, target, "--out", tmp_path / "model", "--dry-run", "--json").out)["pairs"] == 3
    )
    target.write_text("one\ntwo\n")
    error = refused("train", source, target, "--out", tmp_path / "model")
    assert all(fact in error.replace(str(tmp_path), "") for fact in ("a.txt", "b.txt", "3", "2"))


def test_nothing_is_overwritten_unless_told(twenty_pairs, model_copy):
    before = (model_copy / "model.safetensors").read_bytes()
    assert "--overwrite" in refused("train", twenty_pairs, "--out", model_copy, "--steps", 1)
    assert "holds other files" in refused("train", twenty_pairs, "--out", twenty_pairs.parent, "--overwrite")
    assert "is a file" in refused("train", twenty_pairs, "--out", twenty_pairs, "--overwrite")
    assert (model_copy / "model.safetensors").read_bytes() == before
    (model_copy / "notes.txt").write_text("mine")
    assert run("train", twenty_pairs, "--out", model_copy, "--steps", 1, "--overwrite").status == 0
    assert wordferry.info(model_copy).run["steps"] == 1 and (model_copy / "notes.txt").read_text() == "mine"


def test_a_disk_that_is_already_full_is_noticed_before_training(twenty_pairs, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert "0 MB free" in refused("train", twenty_pairs, "--out", tmp_path / "model", "--time", "9h")


def test_a_disk_that_fills_up_loses_neither_the_old_model_nor_the_new(twenty_pairs, model_copy, tmp_path, monkeypatch):
    def write_bytes(path, content, write=Path.write_bytes):
        if model_copy in path.parents and path.name == "tokenizer.json":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    before = {path: path.read_bytes() for path in model_copy.iterdir()}
    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    error = refused("train", twenty_pairs, "--out", model_copy, "--steps", 2, "--overwrite")
    (spare,) = tmp_path.glob("wordferry-model-*")
    assert "No space left" in error and str(spare) in error and wordferry.info(spare).run["steps"] == 2
    assert {path: path.read_bytes() for path in model_copy.iterdir()} == before


def test_a_run_that_diverges_saves_nothing(twenty_pairs, tmp_path):
    assert "diverged" in refused(
        "train", twenty_pairs, "--out", tmp_path / "m", "--steps", 50, "--set", "learning_rate=1e30"
    )
    assert not (tmp_path / "m").exists()


def test_the_model_is_saved_even_if_scoring_runs_out_of_memory(twenty_pairs, tmp_path, monkeypatch):
    calls, original = itertools.count(), TorchBackend.logits

    def logits(*arguments):
        return torch.empty(2**60, dtype=torch.uint8) if next(calls) else original(*arguments)

    monkeypatch.setattr(TorchBackend, "logits", logits)
    assert "The model is in" in refused("train", twenty_pairs, "--out", tmp_path / "model", "--steps", 20)
    assert wordferry.info(tmp_path / "model").run["steps"] == 20


@pytest.mark.parametrize("log_is_closed", [False, True])
def test_ctrl_c_leaves_a_usable_model(tmp_path, log_is_closed):
    command = [*COMMAND, "train", CORPUS, "--out", tmp_path / "model", "--steps", "1500", "--recipe", "tiny"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "tokens/s" in line)
        if log_is_closed:  # as by `tee`, which Ctrl-C ends too
            process.stderr.close()
        process.send_signal(signal.SIGINT)
        assert log_is_closed or ("Traceback" not in process.stderr.read() and process.wait() == 130)
    model = wordferry.load(tmp_path / "model")
    assert model.config.run["interrupted"] and model.config.run["steps"] < 1500
    assert "dog" in model.translate("Der Hund spielt im Garten.")
