"""A command ends in good order, whatever happens to its streams and its process."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import pytest
import toys
from commands import COMMAND, refused, run

from wordferry.cli import process as cli_process
from wordferry.core import files
from wordferry.core.errors import OutputError

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals, limits and a shell")
LINEAR = Path(__file__).parents[1] / "bundle" / "readers-1" / "linear"
EVERY_COMMAND = """
import contextlib, io, sys
from wordferry.cli import main
from wordferry.cli.commands import app

names = [[name] for name in app if name[0] != "-"] + [["screenplay", x] for x in app["screenplay"] if x[0] != "-"]
for name in names:
    for flags, status in (["--help"], 0), (["--jsno"], 2), (["a", "--jsno"], 2):
        with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())):
            try:
                main(name + flags)
            except SystemExit as ending:
                assert ending.code == status, (name, flags)
print(len(names), *{"numpy", "numba", "torch", "pydantic", "fastapi"} & set(sys.modules))
"""


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60, **options)


def test_help_and_a_mistyped_flag_import_nothing_large():
    done = python(EVERY_COMMAND)
    count, *large = done.stdout.split()
    assert int(count) > 25 and large == [] and all(x.startswith("error: ") for x in done.stderr.splitlines())


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_the_earlier_file_and_no_other(tmp_path, name):
    (out := tmp_path / "out.txt").write_text("earlier")
    with subprocess.Popen([*COMMAND, "classify", LINEAR, "-o", out], stdin=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(map(os.path.isfile, tmp_path.glob(files.TEMPORARIES))):
            time.sleep(0.01)
        process.send_signal(number := signal.Signals[name])
        assert process.wait(30) == 128 + number
    assert list(tmp_path.iterdir()) == [out] and out.read_text() == "earlier"


@pytest.mark.parametrize(
    "work",
    [
        "sys.meta_path.insert(0, mock.Mock(find_spec=lambda name, *_: stop() if name == 'cyclopts' else None))",
        "def run(_):\n try: stop()\n finally: raise ImportError\ncli._run = run",
        "def run(_):\n with new_file(Path('a')):\n  try: stop()\n  finally: time.sleep(99)\ncli._run = run",
    ],
    ids=["while starting", "made another error", "held up"],
)
def test_ctrl_c_always_ends_a_command(tmp_path, work):
    code = (
        "import signal, sys, time; from pathlib import Path; from unittest import mock\n"
        "from wordferry import cli; from wordferry.core.files import new_file\n"
        "signal.signal(2, signal.default_int_handler); cli.process._PATIENCE = 0.2\n"
        f"stop = lambda: signal.raise_signal(2)\n{work}\ncli.main(['--version'])"
    )
    done = python(code, cwd=tmp_path)
    assert (done.returncode, set(done.stderr.splitlines())) == (130, {"Interrupted."}) and not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("script", "status", "said"),
    [
        ('"$@" <&-', 0, "Learnt 0"),
        ('echo a | "$@" 2>&-', 0, ""),
        ('echo a | "$@" >&-', 1, "standard output: cannot be written"),
        ('ulimit -f 1; seq 999 | PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1 "$@" > out', 1, "Make room"),
    ],
)
def test_streams_may_be_closed_or_full(tmp_path, script, status, said):
    command = ["sh", "-c", script, "sh", *COMMAND, "bpe", "--merges=1"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.returncode == status and said in done.stderr and "Traceback" not in done.stderr


def test_ctrl_c_never_leaves_half_of_each_model(tmp_path):
    replace, calls = Path.replace, []

    def interrupted(*paths):
        calls.append(paths)
        if len(calls) == 2:
            raise KeyboardInterrupt
        replace(*paths)

    with mock.patch.object(Path, "replace", interrupted), pytest.raises(KeyboardInterrupt):  # noqa: SIM117
        with files.new_folder(tmp_path) as folder:
            for name in "abc":
                (tmp_path / name).write_text("old")
                (folder / name).write_text("new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"] * 3


def test_a_read_only_file_is_not_replaced(tmp_path):
    (out := tmp_path / "a").write_text("earlier")
    # Permissions would not stop root.
    with mock.patch("os.access", return_value=False), pytest.raises(OutputError, match="read-only"):  # noqa: SIM117
        with files.new_file(out):
            pass
    assert out.read_text() == "earlier"


@pytest.mark.parametrize("command", ["align hmm", "bpe --merges=1", "translate m", "vectors m", "report m"])
def test_an_output_is_checked_before_the_work(tmp_path, command):
    assert "is a folder" in refused(*command.split(), "missing", "-o", tmp_path)
    (loop := tmp_path / "loop").symlink_to(loop)
    assert "cannot be written" in refused(*command.split(), "missing", "-o", loop)


def test_ctrl_c_while_saving_keeps_a_fitted_model(tmp_path, twenty_pairs):
    with mock.patch("wordferry.tasks.learning.fitting.destination") as destination:
        destination.side_effect = lambda request, _: signal.raise_signal(signal.SIGINT) or request.out
        assert (
            run("topics", twenty_pairs, "--columns=text,-", "--steps=1", "--topics=2", "-o", tmp_path / "m").status == 0
        )


@pytest.mark.parametrize("is_last", [False, True], ids=["in the next network", "while they are joined"])
def test_ctrl_c_keeps_an_ensemble_however_long_that_takes(tmp_path, monkeypatch, is_last):
    from wordferry.tasks.classify import ensembles

    def interrupted(result):
        try:
            signal.raise_signal(signal.SIGINT)
        finally:
            time.sleep(0.2)
        return result

    monkeypatch.setattr(cli_process, "_PATIENCE", 0.01)
    monkeypatch.setattr("os._exit", ended := mock.Mock())
    monkeypatch.setattr(ensembles, "_runs", lambda *_: [] if is_last else [({}, 1)])
    monkeypatch.setattr(ensembles, "_networks", lambda *_: interrupted([]))
    monkeypatch.setattr(ensembles, "_joined", lambda _, members, __: interrupted(members[0]))
    corpus = toys.write(tmp_path / "a.tsv", toys.labelled(40))
    status = run("train", corpus, "--task=classify", "--columns=label,text", "--steps=1", "-o", tmp_path / "m").status
    assert status == (0 if is_last else 130) and not ended.called and (tmp_path / "m/model.safetensors").exists()


def test_ctrl_c_in_its_training_ends_a_report(tmp_path):
    corpus = toys.write(tmp_path / "a.tsv", toys.labelled(40))
    flags = "--test", corpus, "--train", corpus, "--columns=label,text", "-o", tmp_path / "a.html"
    with mock.patch("wordferry.api.bench.trainer") as trainer:
        trainer.return_value.report.interrupted = True
        assert run("report", LINEAR, *flags).status == 130 and trainer.call_count == 1


def test_a_model_that_fits_nowhere_leaves_nothing(tmp_path, monkeypatch):
    from wordferry.bundle import writing

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with mock.patch.object(writing, "write_files", side_effect=OutputError), pytest.raises(OutputError):
        writing.write_model(tmp_path / "m", None, {}, {})
    assert not any(tmp_path.iterdir())
