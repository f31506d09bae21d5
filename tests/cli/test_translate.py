import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from commands import COMMAND, refused, run

DOG = "Ein Hund rennt über die Wiese."


def test_one_line_comes_out_for_each_line_in(model_folder, model):
    status, out, _ = run("translate", model_folder, input=f"\ufeff{DOG}\r\n\n \t\na\u2028b\nc\rd\ne\x0cf\x85g\r\n{DOG}")
    lines = out.split("\n")
    assert status == 0 and len(lines) == 8 and lines[0] == lines[6] == model.translate(DOG)
    assert [bool(line.strip()) for line in lines] == [True, False, False, True, True, True, True, False]


def test_files_in_and_out(model_folder, model, tmp_path):
    (source := tmp_path / "in.gz").write_bytes(gzip.compress(f"{DOG}\n".encode("windows-1252")))
    (out := tmp_path / "out.txt").write_text("earlier")
    error = refused("translate", model_folder, source, "-o", out)
    assert "in.gz:1" in error and "--encoding" in error and out.read_text() == "earlier"
    assert run("translate", model_folder, source, "-o", out, "--encoding", "windows-1252").status == 0
    assert out.read_text() == model.translate(DOG) + "\n" and sorted(tmp_path.iterdir()) == [source, out]


def test_an_input_is_not_overwritten_unless_told(model_copy, tmp_path):
    (source := tmp_path / "in.txt").write_text(DOG, "utf-8")
    for out in source, model_copy / "config.json":
        assert "--overwrite" in refused("translate", model_copy, source, "-o", out)
    assert run("translate", model_copy, source, "-o", source, "--overwrite").status == 0
    assert "dog" in source.read_text("utf-8")


def test_nbest_keeps_one_line_for_each(model_folder, model):
    texts = [x.text for x in model.nbest([DOG], 3)[0]]
    assert run("translate", model_folder, "--nbest", 3, input=f"{DOG}\n\n").out == "\t".join(texts) + "\n\n"
    record = json.loads(run("translate", model_folder, "--nbest", 3, "--json", input=DOG).out)
    assert [record["translation"], *(other["translation"] for other in record["alternatives"])] == texts


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["absent.txt"], "absent.txt: no such file"),
        (["--beam", "0"], "--beam must be"),
        (["--threads", "0"], "--threads must be"),
        (["--source", "fr"], "translates de to en"),
        (["-o", "absent/out.txt"], "cannot be written"),
    ],
)
def test_a_mistake_gets_one_clear_error(model_folder, flags, message):
    assert message in refused("translate", model_folder, *flags, input=DOG)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_one_error(model_folder):
    assert "No space left" in refused("translate", model_folder, "-o", "/dev/full", input=DOG)
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*COMMAND, "translate", model_folder], input=b"Hund", stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1 and done.stderr.splitlines()[-1].startswith(b"error: standard output")


def test_a_pipe_is_answered_line_by_line_and_may_close_early(model_folder, model):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "translate", model_folder], **pipes, bufsize=0) as process:
        for text in DOG, "", "Die Frau liest.":
            process.stdin.write(f"{text}\n".encode())
            assert process.stdout.readline().decode() == model.translate(text) + "\n"
        process.stdout.close()
        process.stdin.write(b"Hund\n")
        process.stdin.close()
        assert b"Error" not in process.stderr.read() and process.wait() == 141


def test_everything_but_training_runs_without_torch(model_folder, twenty_pairs, tmp_path):
    def without_torch(*arguments):
        script = "import sys; sys.modules['torch'] = None; from wordferry.cli import main; main()"
        return subprocess.run([sys.executable, "-c", script, *arguments], input="Hund", capture_output=True, text=True)

    evaluate = ["evaluate", model_folder, twenty_pairs, "--columns=de,en"]
    for arguments in ["translate", model_folder], evaluate, ["info", model_folder]:
        assert (done := without_torch(*arguments)).returncode == 0 and done.stdout, done.stderr
    assert "pip install torch" in without_torch("train", twenty_pairs, "--out", tmp_path / "model").stderr


def test_two_first_runs_at_once_compile_and_the_next_does_not(twenty_pairs, tmp_path):
    """The aligner's kernels compile soonest."""

    def start():
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.Popen([*COMMAND, "align", "hmm", twenty_pairs], **pipes, env=environment, text=True)

    expected = run("align", "hmm", twenty_pairs).out
    for process in [start(), start()]:
        out, err = process.communicate()
        assert out == expected != "" and "Compiling" in err
    out, err = start().communicate()
    assert out == expected and "Compiling" not in err
