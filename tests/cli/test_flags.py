"""A flag means the same in every command."""

import csv
import json
import os
import shutil
import subprocess
from pathlib import Path
from unittest import mock

import pytest
import toys
from commands import COMMAND, refused, run

import wordferry
from wordferry.cli.commands import app

STORED = Path(__file__).parents[1] / "bundle"
TOPICS, VECTORS, LINEAR = (STORED / "readers-1" / name for name in ("topics", "vectors", "linear"))
DOC2VEC = STORED / "readers-1" / "doc2vec"


@pytest.mark.parametrize(
    "command",
    [
        *("train a -o m", "evaluate m a", "align m", "report m", "generate m", "screenplay records a"),
        *("classify m", "tag m", "embed m", "topics a"),
    ],
)
def test_columns_may_skip_the_first(command):
    _, bound, _ = app.parse_args([*command.split(), "--columns", "-,text"], exit_on_error=False)
    assert bound.arguments["columns"] in ("-,text", ["-,text"])


@pytest.mark.skipif(not Path("/dev/stdin").exists(), reason="needs /dev/stdin")
def test_the_file_behind_a_hyphen_is_not_overwritten(tmp_path):
    with (file := toys.write(tmp_path / "a.txt", ["plum"])).open() as stdin:
        command = [*COMMAND, "classify", LINEAR, "-", "-o", file]
        result = subprocess.run(command, stdin=stdin, capture_output=True, text=True)
    assert "is an input of this command" in result.stderr and file.read_text() == "plum\n"


def test_a_hyphen_is_standard_input_to_columns_too():
    assert "standard input: give plain text" in refused("topics", TOPICS, "-", "--columns", "text=body")


def test_align_and_report_take_a_device(tmp_path):
    for command in ["align"], ["report", "-o", tmp_path / "a.html"]:
        assert "abacus" in refused(*command, STORED / "format-1", "--device", "abacus")


def test_the_demo_has_the_flag_that_its_error_names(tmp_path):
    folder = shutil.copytree(TOPICS, tmp_path / "m")
    assert "add --overwrite" in refused("demo", "-o", folder)
    assert run("demo", "-o", folder, "--overwrite", "--time", "3s", "--threads", 1).status == 0


def test_topics_refuses_a_picture_before_the_work_and_takes_steps(tmp_path):
    corpus = toys.write(tmp_path / "a.txt", [text for _, text in toys.labelled(50, size=4)])
    command = "topics", corpus, "--steps", 5, "--topics", 3, "--threads", 1, "--json"
    assert ".svg or .png" in refused(*command, "--plot", tmp_path / "a.jpg")
    found, fewer = (json.loads(run(*command, *flags).out) for flags in ([], ["--top", 2]))
    assert [x["words"][:2] for x in found["topics"]] == [x["words"] for x in fewer["topics"]]
    assert found["coherence"] == fewer["coherence"]


@pytest.mark.parametrize(
    "line",
    [
        *("embed m --margin 1.1", "embed m --top 3", "embed m -o a.npy --json", "vectors m -o a.vec --top 3"),
        *("evaluate VECTORS a.tsv --no-ter", "evaluate VECTORS a.tsv --no-protect", "evaluate VECTORS a.tsv --beam 0"),
        *("topics a.txt --whole", "topics TOPICS --whole", "topics TOPICS a.txt --top 3", "align hmm --head 1"),
        *("align hmm --device cuda", "report LINEAR --source de", "report TOPICS --test a --train a"),
        *("classify LINEAR a.csv --columns text=a --whole", "summarize textrank a.csv --columns text=a --lines"),
        *("transcribe m --format srt --json", "speak m --text a --encoding cp1252", "translate m --review -"),
        "evaluate v.vec a.tsv --set beam=2",
    ],
)
def test_no_flag_is_ignored_in_silence(line, tmp_path, monkeypatch):
    monkeypatch.chdir(toys.write(tmp_path / "v.vec", ["a 1 2"]).parent)
    toys.write(tmp_path / "a.csv", ["a,b", "plum,1"])
    words = [{"TOPICS": TOPICS, "VECTORS": VECTORS, "LINEAR": LINEAR}.get(word, word) for word in line.split()]
    assert run(*words).err.split()[1] == f"--{line.rpartition(' --')[2].split()[0]}"


def test_a_harmless_flag_stops_no_program():
    status, out, err = run("topics", TOPICS, "--whole")
    assert (status, out) == run("topics", TOPICS)[:2] and err.startswith("warning: --whole")


@pytest.mark.parametrize("line", ["embed DOC2VEC -o a.npy --json", "report TRANSLATOR --train missing.tsv"])
def test_a_flag_that_is_warned_of_is_ignored(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = [{"DOC2VEC": DOC2VEC, "TRANSLATOR": STORED / "format-1"}.get(word, word) for word in line.split()]
    status, _, err = run(*words, input="plum")
    assert status == 0 and err.startswith("warning: --")


def test_pairs_are_ignored_for_a_recording(tmp_path):
    (sound := tmp_path / "a.wav").touch()
    with mock.patch("wordferry.api.load") as load:
        load().classify.return_value = [wordferry.Label("dog", 1.0)]
        assert run("classify", "m", sound, "--pairs")[:2] == (0, "dog\t1.0000\n")


def test_a_csv_file_gets_cells_and_its_folder_is_walked_once(tmp_path):
    for name, text in {"a, b.txt": 'A plum, and a "pear".', "c.txt": "", "d.txt": "-1"}.items():
        toys.write(tmp_path / "in" / name, [text])
    out = tmp_path / "out.CSV"
    for command in ["classify", LINEAR], ["topics", TOPICS], ["summarize", "textrank"]:
        with mock.patch("os.walk", wraps=os.walk) as walk:
            printed = run(*command, tmp_path / "in").out
        assert [call.args[0] for call in walk.call_args_list].count(tmp_path / "in") == 1
        assert run(*command, tmp_path / "in", "-o", out).status == 0
        rows = csv.reader(out.read_text("utf-8-sig").splitlines())
        assert list(rows) == [line.split("\t") for line in printed.splitlines()]
    run("summarize", "textrank", "-o", out, input="=A1")
    assert out.read_text("utf-8-sig") == "'=A1\n"
    assert "not CSV" in refused("embed", DOC2VEC, "-o", out, input="plum")


def test_columns_do_not_serve_word_lists():
    assert "--columns does not serve" in refused("evaluate", VECTORS, "a.tsv", "--columns", "a,b,score")


def test_the_device_auto_is_the_engine_without_a_gpu(model_folder, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert type(wordferry.load(model_folder, device="auto").passes.backend).__name__ == "EngineBackend"


def test_a_device_that_a_model_cannot_use_is_said():
    assert "only on the CPU" in run("classify", LINEAR, "--device", "cuda").err


@pytest.mark.parametrize(
    "line",
    [
        *("train a -o m b", "evaluate m a --json b", "score o a --json b", "bpe a --undo b", "align m a --json b"),
        *("report a --overwrite b", "topics a --json b", "screenplay records a --overwrite b", "vectors m a --json b"),
    ],
)
def test_files_may_stand_on_both_sides_of_a_flag(line):
    _, bound, _ = app.parse_args(line.split())
    given = [str(x) for value in bound.args for x in (value if isinstance(value, list) else [value])]
    assert given[-2:] == ["a", "b"]


@pytest.mark.parametrize("line", ["train a", "demo", "export m", "report m", "topics a"])
def test_a_hyphen_never_becomes_a_name(line):
    status, _, err = run(*line.split(), "-o", "-")
    assert status and "cannot" in err and not Path("-").exists()


def test_a_second_glossary_is_not_taken_for_a_corpus():
    assert "repeat --glossary" in refused("evaluate", "m", "a.tsv", "--glossary", "b.csv", "c.csv")


def test_a_wrong_command_line_gets_one_line():
    assert run("tag", "m", "a", "b") == (
        2,
        "",
        "error: b: is more than this command takes. See `wordferry tag --help`.\n",
    )


def test_the_encoding_reaches_a_file_of_vectors(tmp_path):
    (file := tmp_path / "a.VEC").write_text("café 1 2\ntea 1 3\ndog 3 1\n", "cp1252")
    (pairs := tmp_path / "a.txt").write_text("café tea 9\ncafé dog 1\n", "cp1252")
    assert run("vectors", file, "tea", "--top", 1, "--encoding", "cp1252").out.startswith("tea\tcafé ")
    assert run("evaluate", file, pairs, "--encoding", "cp1252").status == 0
    assert wordferry.evaluate(file, pairs, encoding="cp1252").lists


def test_a_page_is_labelled_by_its_text(tmp_path):
    page = toys.write(tmp_path / "a.html", ["<script>hammer, drill, wrench</script><p>plum</p>"])
    assert run("classify", LINEAR, page, "--whole").out == run("classify", LINEAR, input="plum").out


def test_word_lists_of_one_name_are_both_scored(tmp_path):
    files = [toys.write(tmp_path / x / "a.txt", ["plum pear 9", "plum swan 1"]) for x in ("en", "de")]
    assert list(json.loads(run("evaluate", VECTORS, *files, "--json").out)["lists"]) == list(map(str, files))


@pytest.mark.parametrize("command", ["ideas", "plot", "scene", "next"])
def test_the_shared_flags_of_screenplay_have_their_help(command):
    assert all(
        x.parameter.help
        for x in app["screenplay"][command].assemble_argument_collection(parse_docstring=True)
        if x.show
    )


def test_a_folder_gets_a_line_for_each_file(tmp_path):
    (tmp_path / "in/more").mkdir(parents=True)
    texts = {tmp_path / "in/a.txt": "plum", tmp_path / "in/b.txt": "", tmp_path / "in/more/c.txt": "hammer"}
    for path, text in texts.items():
        path.write_text(text)
    for command in ["classify", LINEAR], ["topics", TOPICS], ["summarize", "textrank"], ["embed", DOC2VEC]:
        alone = [run(*command, path, "--json", *["--whole"] * (command[0] != "summarize")).out for path in texts]
        together = run(*command, tmp_path / "in", "--json").out.splitlines()
        assert list(map(json.loads, together)) == [
            {"file": str(path)} | json.loads(line) for path, line in zip(texts, alone, strict=True)
        ]
    assert "is an input" in refused("classify", LINEAR, tmp_path / "in", "-o", tmp_path / "in/a.txt")


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nThe <i>dog</i>\n\n2\n00:00:02,000 --> 00:00:03,000\nruns.\n", []),
        ("a.html", "<script>var x;</script><p>The <b>dog</b> runs.</p>", []),
        ("a.csv", "id,body\n1,The dog runs.\n", ["--columns", "text=body"]),
    ],
)
def test_a_summary_has_no_markup(tmp_path, name, content, flags):
    (path := tmp_path / name).write_text(content)
    assert run("summarize", "textrank", path, *flags).out == "The dog runs.\n"


def test_files_of_the_wrong_kind_are_refused(tmp_path):
    assert "--columns" in refused("summarize", "textrank", toys.write(tmp_path / "a.csv", ["id,body"]))
    assert "transcribe" in refused("classify", LINEAR, toys.write(tmp_path / "a.ogg", ["OggS"]))
    assert "not XLSX" in refused("classify", LINEAR, "-o", tmp_path / "a.xlsx", input="plum")
    assert "Add --json" in refused("classify", LINEAR, "-o", tmp_path / "a.jsonl", input="plum")
    assert "folder does not exist" in refused("bpe", "--merges=1", "--codes", tmp_path / "c", "-o", tmp_path / "no/x")
    assert not (tmp_path / "c").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full and /dev/stdout")
def test_standard_output_is_neither_an_input_nor_full(tmp_path):
    file = toys.write(tmp_path / "a.txt", ["plum"])
    for place, command, cause in (file, ["classify", LINEAR, file], "both"), (Path("/dev/full"), ["--help"], "space"):
        with place.open("a") as out:
            result = subprocess.run([*COMMAND, *command], stdout=out, stderr=subprocess.PIPE, text=True, timeout=20)
        assert result.returncode == 1 and cause in result.stderr and "Traceback" not in result.stderr


def test_an_interruption_is_said():
    with mock.patch("wordferry.api.load", side_effect=KeyboardInterrupt):
        assert run("classify", LINEAR) == (130, "", "Interrupted.\n")
