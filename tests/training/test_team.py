"""Two processes under torchrun, on gloo."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import wordferry
from wordferry.api import SAMPLE

TRAIN = "train", SAMPLE / "train.de-en.tsv", "--device", "cpu", "--set", "precision=fp32", "--set", "valid_pairs=20"


def torchrun(*arguments, processes=2):
    with socket.create_server(("127.0.0.1", 0)) as free:
        place = "--master-addr", "127.0.0.1", "--master-port", free.getsockname()[1]
    command = sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", processes, *place, *arguments
    return subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_two_processes_have_the_gradients_of_one(model_folder, tmp_path):
    given = "--from", model_folder, "--steps", 2, "--set", "dropout=0", "--set", "batches_per_step=2", "--out"
    for name, processes in ("one", 1), ("two", 2):
        script = Path(__file__).with_name("gradients.py"), tmp_path / name
        printed, _ = torchrun(*script, *TRAIN, *given, tmp_path / name, processes=processes).communicate()
        assert printed.count("Saved.") == 1, printed
    alone, first, second = (np.load(tmp_path / f"{name}.npy") for name in ("one0", "two0", "two1"))
    assert (first == second).all() and np.linalg.norm(first - alone) < 1e-4 * np.linalg.norm(alone)


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")
def test_a_run_whose_worker_is_killed_resumes(tmp_path):
    given = "-m", "wordferry", *TRAIN, "--recipe", "tiny", "--set", "lexicon=false", "--steps", 150, "--resume"
    given += "--out", tmp_path / "model"
    with torchrun(*given) as launcher:
        while not (tmp_path / "model/checkpoint/state.safetensors").exists():
            assert launcher.poll() is None
            time.sleep(0.01)
        workers = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
        os.kill(int(workers[-1]), signal.SIGKILL)
        assert "Run again with --resume" in launcher.communicate()[0] and launcher.returncode
    assert re.search(r"Resuming after step \d+", torchrun(*given).communicate()[0])
    assert "dog" in wordferry.load(tmp_path / "model").translate("Der Hund spielt im Garten.")
