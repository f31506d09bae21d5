"""Whole, damaged and old model folders."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from commands import refused, run
from damage import damaged, edited, result_or_refusal
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

import wordferry


def edit_config(change):
    def damage(path):
        config = json.loads(path.read_text())
        change(config)
        path.write_text(json.dumps(config))

    return damage


def spoil_weight(path):
    weights = load_file(path)
    weights["decoder.0.ff_in"][3, 3] = np.nan
    save_file(weights, path)


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.safetensors", lambda path: path.write_bytes(pickle.dumps({"w": [1.0]})), "is damaged"),
        ("model.safetensors", halve, "is damaged"),
        ("model.safetensors", spoil_weight, "decoder.0.ff_in"),
        ("model.safetensors", Path.unlink, "is missing"),
        ("tokenizer.json", halve, "is damaged"),
        ("tokenizer.json", edit_config(lambda config: config["model"]["vocab"].update({"<0x41>": 10**6})), "numbered"),
        ("tokenizer.json", edit_config(lambda config: config.update(normalizer=None)), "how to split"),
        ("tokenizer.json", Path.unlink, "is missing"),
        ("config.json", halve, "is damaged"),
        ("config.json", edit_config(lambda config: config.update(format_version=99)), "Upgrade wordferry"),
        ("config.json", edit_config(lambda config: config["model"].update(width=256)), "shape"),
        ("config.json", edit_config(lambda config: config["source"].update(tokenizer="../x.json")), "source.tokenizer"),
        ("config.json", edit_config(lambda config: config["generation"].update(start_token=10**6)), "vocabulary"),
    ],
)
def test_damage_is_one_error_that_names_the_file(model_copy, name, damage, message):
    damage(model_copy / name)
    error = refused("translate", model_copy, input="Hund")
    assert name in error and message in error


READERS = Path(__file__).with_name("readers-1")
STORED = [READERS / name for name in ("../format-1", "doc2vec", "ensemble", "linear", "tagger", "topics", "vectors")]
USES = {"topics": "mix", "vectors": "nearest"}


@pytest.mark.filterwarnings("ignore::wordferry.core.errors.WordferryWarning")
@settings(max_examples=60)
@given(
    st.sampled_from(STORED),
    st.sampled_from(["config.json", "tokenizer.json", "model.safetensors"]),
    st.data(),
)
def test_a_cut_or_edited_model_runs_or_gives_an_error(tmp_path_factory, stored, name, data):
    folder = shutil.copytree(stored, tmp_path_factory.mktemp("damaged") / "model")
    whole = (stored / name).read_bytes()
    is_edited = name.endswith(".json") and data.draw(st.integers(0, 3))
    (folder / name).write_bytes(data.draw((edited if is_edited else damaged)(whole)))
    with result_or_refusal():
        model = wordferry.load(folder, threads=1)
        getattr(model, USES.get(model.task, model.task))("plum" if model.task == "vectors" else "red cat, plum 7 é")


@pytest.mark.parametrize(("name", "factor"), [("counts", 0), ("embedding", 1e30)])
def test_values_that_would_crash_gensim_are_an_error(tmp_path, name, factor):
    folder = shutil.copytree(READERS / "doc2vec", tmp_path / "model")
    weights = load_file(folder / "model.safetensors")
    save_file(weights | {name: factor * weights[name]}, folder / "model.safetensors")
    assert f"{name} holds impossible values" in refused("embed", folder, input="plum")


@pytest.mark.parametrize(("name", "task"), [("tagger", "embed"), ("ensemble", "tag"), ("topics", "classify")])
def test_a_task_that_was_edited_is_an_error(tmp_path, name, task):
    folder = shutil.copytree(READERS / name, tmp_path / "model")
    edit_config(lambda config: config.update(task=task))(folder / "config.json")
    assert f"do not suit the task {task}" in refused(task, folder, input="plum")


def test_info_leaves_out_a_figure_that_is_no_number(tmp_path):
    folder = shutil.copytree(STORED[0], tmp_path / "model")
    edit_config(lambda config: config["run"].update(steps=None, bleu="good"))(folder / "config.json")
    out = run("info", folder).out
    assert "chrF" in out and "BLEU" not in out


def test_a_missing_model_is_one_error(tmp_path):
    assert "no such model folder" in refused("translate", tmp_path / "absent")


def test_info_describes_a_model(model_folder):
    out = run("info", model_folder).out
    assert all(fact in out for fact in ("de to en", "width 128", "250 steps", "BLEU"))
    stored = load_file(model_folder / "model.safetensors")
    described = json.loads(run("info", model_folder, "--json").out)
    assert described["parameters"] == sum(array.size for array in stored.values() if array.ndim == 2)
    assert described["format_version"] == 1 and described["training"]["seed"] == 1


@pytest.mark.parametrize("device", ["cpu", "torch"])
def test_a_stored_model_of_format_1_still_translates(device):
    """The folder is never rewritten: `wordferry train` made it from the `twenty_pairs` fixture."""
    model = wordferry.load(Path(__file__).parent / "format-1", device=device)
    assert model.translate(["red cat", "white horse", "green fish"]) == ["chat rouge", "cheval blanc", "poisson vert"]
    assert (model.config.source.language, model.config.target.language) == ("en", "fr")
