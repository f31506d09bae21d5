"""Stop a run, or kill it, and go on."""

import errno
import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from commands import COMMAND, refused, run

import wordferry
from wordferry.api import SAMPLE
from wordferry.bundle import checkpoint
from wordferry.training import loop
from wordferry.training.stepping import Stepper

CORPUS = SAMPLE / "train.de-en.tsv"
SMALL = "--steps", 40, "--set", "dropout=0.1", "--set", "lexicon=false", "--set", "valid_pairs=20"
TINY = *SMALL, "--recipe", "tiny"


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def interrupted(*arguments, step=17):
    def stop(self, rate, original=Stepper.step):
        loss = original(self, rate)
        if self._run.steps == step:
            signal.raise_signal(signal.SIGINT)
        return loss

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Stepper, "step", stop)
        assert run("train", *arguments).status == 130


@pytest.mark.filterwarnings("ignore:Fine-tuning made")
@pytest.mark.parametrize(
    "flags",
    [
        "--recipe tiny --set precision=bf16 --set batch_tokens=128 --set width=16 --set feed_forward=16",
        "--recipe tiny --set optimizer=adam --set batches_per_step=3 --set averaged_checkpoints=50 --set snapshots=7",
        "--recipe rnn-word",
        "--from {model} --lora 4",
        "--recipe tiny --teacher {model}",
    ],
)
def test_a_stopped_run_ends_with_the_weights_of_an_unbroken_one(flags, model_folder, tmp_path):
    (corpus := tmp_path / "pairs.tsv").write_bytes(b"".join(CORPUS.read_bytes().splitlines(True)[:400]))
    given, (whole, parts) = (corpus, *SMALL, *flags.format(model=model_folder).split()), map(tmp_path.joinpath, "ab")
    assert run("train", *given, "--out", whole).status == 0
    interrupted(*given, "--out", parts)
    assert wordferry.info(parts).run["steps"] == 17
    status, _, err = run("train", *given, "--out", parts, "--resume")
    assert status == 0 and "Resuming after step 17" in err

    def files(folder):
        records = [json.loads(line) | {"seconds": 0} for line in (folder / "metrics.jsonl").read_text().splitlines()]
        return records, {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.safetensors")}

    assert files(parts) == files(whole) and not (parts / "checkpoint").exists()


def test_a_killed_run_resumes(tmp_path):
    given = [CORPUS, *map(str, TINY[2:]), "--steps", "100", "--out"]
    with subprocess.Popen([*COMMAND, "train", *given, tmp_path / "a"], stderr=subprocess.DEVNULL) as process:
        while not (tmp_path / "a/checkpoint/state.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert "--resume" in refused("translate", tmp_path / "a") and "--resume" in refused("train", *given, tmp_path / "a")
    (tmp_path / "a/train.log").write_text("mine")
    assert "Resuming" in run("train", CORPUS, "--out", tmp_path / "a", "--resume").err
    assert "from the beginning" in run("train", *given, tmp_path / "b", "--resume").err
    assert weights(tmp_path / "a") == weights(tmp_path / "b")
    assert "has finished" in refused("train", *given, tmp_path / "a", "--resume")


def test_resuming_says_what_changed(twenty_pairs, tmp_path):
    interrupted(twenty_pairs, *TINY, "--out", out := tmp_path / "model")
    error = refused("train", twenty_pairs, "--out", out, "--resume", "--steps", 50, "--set", "dropout=0.2")
    assert "training.dropout was 0.1, and is now 0.2" in error and "was 40 steps, and is now 50 steps" in error
    (other := tmp_path / "other.tsv").write_text(twenty_pairs.read_text() + "cow\tvache\n")
    assert "the training data was 19 " in refused("train", other, "--out", out, "--resume")
    state = out / "checkpoint/state.safetensors"
    state.write_bytes(state.read_bytes()[:-9])
    assert "state.safetensors: is damaged" in refused("train", twenty_pairs, "--out", out, "--resume")
    assert run("train", other, "--steps", 2, "--out", out, "--overwrite").status == 0
    assert not (out / "checkpoint").exists()


def test_a_full_disk_leaves_the_last_checkpoint_usable(twenty_pairs, tmp_path, monkeypatch):
    def half_written(arrays, path, metadata=None):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    run("train", twenty_pairs, *TINY, "--out", tmp_path / "whole")
    interrupted(twenty_pairs, *TINY, "--out", out := tmp_path / "model")
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "save_arrays", half_written)
        patch.setattr(loop, "_SHORTEST_UNSAVED", 0)
        interrupted(twenty_pairs, "--out", out, "--resume", step=30)
    assert "after step 17" in run("train", twenty_pairs, "--out", out, "--resume").err
    assert weights(out) == weights(tmp_path / "whole")


def test_another_folder_called_checkpoint_is_never_touched(twenty_pairs, model_copy):
    (model_copy / "checkpoint").mkdir()
    assert "is in the way" in refused("train", twenty_pairs, "--out", model_copy, "--overwrite")


def test_a_stored_checkpoint_of_format_1_still_resumes(twenty_pairs, tmp_path):
    shutil.copytree(Path(__file__).parent / "checkpoint-1", tmp_path / "model/checkpoint")
    status, _, err = run("train", twenty_pairs, "--out", tmp_path / "model", "--resume")
    assert status == 0 and "after step 190" in err
    assert wordferry.load(tmp_path / "model").translate("red cat") == "chat rouge"  # ten steps alone teach nothing


def test_an_interrupted_run_leaves_a_finished_model_until_it_ends(twenty_pairs, model_copy, model_folder):
    given = twenty_pairs, *TINY, "--out", model_copy, "--overwrite", "--resume"
    for step in 5, 10:
        interrupted(*given, step=step)
        assert weights(model_copy) == weights(model_folder)
        assert wordferry.info(model_copy / "interrupted").run["steps"] == step
    assert run("train", *given).status == 0
    assert wordferry.info(model_copy).run["steps"] == 40 and not (model_copy / "interrupted").exists()


def test_so_does_a_run_without_a_checkpoint(twenty_pairs, model_copy, model_folder, monkeypatch):
    monkeypatch.setattr(
        "wordferry.tasks.learning.fitting.Schedule.update", lambda *_: signal.raise_signal(signal.SIGINT)
    )
    options = {"task": "vectors", "steps": 5, "settings": {"min_count": 1}, "quiet": True}
    report = wordferry.train(twenty_pairs, out=model_copy, overwrite=True, **options).report
    assert weights(model_copy) == weights(model_folder) and wordferry.info(report.folder).task == "vectors"
