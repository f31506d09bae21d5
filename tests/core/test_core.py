import inspect
import os
import tomllib
from pathlib import Path

import pytest

import wordferry
from wordferry.core.errors import SettingsError
from wordferry.core.machine import usable_cores
from wordferry.core.settings import RECIPES, gather, parse_time
from wordferry.tasks.learning.planner import Effort, choose_settings

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("time", "seconds"), [("90s", 90), ("2m", 120), ("1h30m", 5400), (" 1.5 Hours ", 5400), ("10 min", 600), (45, 45)]
)
def test_times(time, seconds):
    assert parse_time(time) == seconds


@pytest.mark.parametrize("time", ["", "2", "0s", "-1m", "2ms", "1 month", "9999d", float("nan")])
def test_what_is_not_a_time(time):
    with pytest.raises(SettingsError):
        parse_time(time)


@pytest.mark.parametrize("recipe", [path.stem for path in RECIPES.glob("*.toml")])
def test_every_recipe_gives_an_rnn_or_heads_of_64(recipe):
    model = choose_settings(gather(recipe, None, {}), 1e6, Effort(steps=10)).model
    assert model.network == "rnn" if recipe.startswith("rnn") else model.head_size == 64


def test_the_width_is_fitted_to_the_users_heads():
    model = choose_settings({"model.heads": "3", "training.batch_tokens": "512.0"}, 1e6, Effort(steps=10)).model
    assert (model.heads, model.width) == (3, 144)


def test_more_time_buys_a_larger_model_and_more_epochs_more_dropout():
    def plan(corpus, seconds):
        return choose_settings({}, corpus, Effort(seconds=seconds, multiplications=4e11))

    assert plan(5e6, 20).model.parameters < plan(5e6, 600).model.parameters < plan(5e6, 36000).model.parameters
    assert plan(200, 36000).model.parameters < plan(5e6, 20).model.parameters
    assert plan(5e6, 120).training.dropout < plan(5e4, 120).training.dropout


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs CPU affinity")
@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 6),
        ({"cpu.max": "max 100000\n"}, 6),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "900000 100000\n"}, 6),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 6),
    ],
)
def test_the_default_threads_respect_affinity_and_container_limits(files, cores, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(6)))
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == cores


def test_the_install_without_torch_lists_every_other_dependency():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    listed = [line for line in (ROOT / "requirements-translate.txt").read_text().splitlines() if line[0] != "#"]
    assert sorted(listed) == sorted(line for line in needed if not line.startswith("torch"))


def test_every_public_name_exists_and_train_shows_its_arguments():
    assert all(getattr(wordferry, name) for name in wordferry.__all__)
    assert {"out", "time", "steps"} <= inspect.signature(wordferry.train).parameters.keys()
