"""The writer's assistant. The script here is model-written."""

import json

import pytest
import regex
from commands import refused, run
from damage import damaged, result_or_refusal
from hypothesis import assume, given
from hypothesis import strategies as st

import wordferry
from wordferry.tasks.screenplay import forms
from wordferry.tasks.screenplay.reading import read_scenes
from wordferry.tasks.screenplay.scenes import Element, fountain, tagged, untagged

SCRIPT = """    Title: Tide
    Author: A Model

INT. HUT - NIGHT

Rain on the *tin* roof. [[Too dark?]]

MARA (O.S.)
(whispering)
Is 1 < 2?

TOM
Ask me tomorrow.

CUT TO:

ext. pier - day

Gulls.
"""
FIRST = (
    "<bsl> INT. HUT - NIGHT <esl>\n<bal> Rain on the tin roof. <eal>\n<bcn> MARA (O.S.) <ecn>\n"
    "<bd> (whispering) Is 1 ( 2? <ed>\n<bcn> TOM <ecn>\n<bd> Ask me tomorrow. <ed>"
)
LINES = st.lists(
    st.sampled_from(["INT.", "Go", "TO:", "!", "@", "#", "=", ".", "/*", "*/", "*a*", "(x)", "é", "^"]),
    min_size=1,
    max_size=4,
).map(" ".join)


@pytest.mark.parametrize(
    "script",
    [
        SCRIPT,
        "\ufeff" + SCRIPT.replace("\n", "\r\n"),
        SCRIPT.replace("\n\n", "\n\t\n"),
        SCRIPT.replace("\n", "  \n"),
        SCRIPT.replace("INT.", "FADE IN:\n\nINT."),
    ],
)
def test_a_script_becomes_tagged_records(script, tmp_path):
    (file := tmp_path / "tide.fountain").write_text(script, "utf-8", newline="")
    first, second = map(json.loads, run("screenplay", "records", file).out.splitlines())
    assert first == {"prompt": forms.ask_scene("Rain on the tin roof."), "completion": FIRST}
    assert second == {"prompt": forms.ask_next(FIRST), "completion": "<bsl> EXT. PIER - DAY <esl>\n<bal> Gulls. <eal>"}


def test_a_plot_is_shared_out_among_the_acts(tmp_path):
    plot = " ".join(f"Scene {name} ends." for name in "one two three four five six seven eight nine".split())  # noqa: SIM905
    (file := tmp_path / "plots.csv").write_text(f"Title,Logline,Plot\nNine,A count.,{plot}\n")
    ((prompt, completion),) = wordferry.screenplay_records(file)
    assert prompt == forms.ask_plot("A count.") and " ".join(forms.acts_of(completion).values()) == plot
    assert regex.fullmatch(forms.PLOT_FORM, completion)


@given(LINES, LINES, LINES)
def test_whatever_a_model_writes_reads_back_as_the_same_elements(action, name, said):
    assume(action != name)
    scene = [
        Element("heading", "A FIELD"),
        Element("action", action),
        Element("character", name),
        Element("dialogue", said),
    ]
    assert read_scenes(fountain(untagged(tagged(scene)))) == [scene]


@given(damaged(SCRIPT.encode()))
def test_a_damaged_script_gives_records_or_is_refused(tmp_path_factory, data):
    (file := tmp_path_factory.getbasetemp() / "damaged.fountain").write_bytes(data)
    with result_or_refusal():
        assert all(untagged(completion) for _, completion in wordferry.screenplay_records(file))


def test_marks_that_would_stall_or_crash_the_parser():
    assert read_scenes("A \ue701b.") == [[Element("action", "A b.")]]
    for mark in ("/*\n", "[[\n", "**a "):
        with pytest.raises(wordferry.InputError, match="more than 200"):
            read_scenes("a " + mark * 100_000)


def test_real_scripts_read_back_alike(shared_data):
    for file in (shared_data / "screenplays").glob("*.fountain"):
        scenes = read_scenes(file.read_text("utf-8"))
        assert sum(kind == "dialogue" for scene in scenes for kind, _ in scene) > 5
        assert read_scenes("\n\n".join(["Title: Again", *map(fountain, scenes)])) == scenes


@pytest.fixture(scope="module")
def babbler(tmp_path_factory):
    """A model that has learnt next to nothing."""
    (text := (folder := tmp_path_factory.mktemp("babbler")) / "text.txt").write_text(
        (SCRIPT + FIRST + "\nYes. No! So. ") * 3
    )
    settings = {"width": 64, "feed_forward": 64, "decoder_layers": 1, "max_length": 1024, "vocabulary": 330}
    wordferry.train(text, out=folder / "model", task="generate", steps=10, settings=settings, quiet=True)
    return folder / "model"


@pytest.mark.filterwarnings("ignore:The model ran out of room")
def test_even_such_a_model_writes_well_formed_scenes(babbler):
    for command, text in (["scene", babbler, "A storm."], ""), (["next", babbler], SCRIPT):
        (scene,) = read_scenes(run("screenplay", *command, input=text).out)
        assert regex.fullmatch("h(a?cd){2,6}", "".join(kind[0] for kind, _ in scene))
    assert {text for kind, text in scene if kind == "character"} <= {"MARA", "TOM"}


@pytest.mark.filterwarnings("ignore:The model ran out of room")
def test_and_ideas_and_four_acts(babbler):
    assert len(set(run("screenplay", "ideas", babbler, "A storm.", "--samples", 2).out.splitlines())) == 2
    acts = json.loads(run("screenplay", "plot", babbler, "A storm.", "--json").out)["acts"]
    assert list(acts) == ["one", "two-a", "two-b", "three"] and all(acts.values())
    assert "storyline is empty" in refused("screenplay", "scene", babbler, " ")
