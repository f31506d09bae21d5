"""The advice on a library that is missing."""

import sys
import tomllib
from pathlib import Path

import pytest

from wordferry.core.errors import WordferryError
from wordferry.core.extras import SERVER, needs

ROOT = Path(__file__).parents[2]


def advice():
    with pytest.raises(WordferryError) as caught, needs(SERVER, "Serving"):
        raise ModuleNotFoundError(name="fastapi")
    return str(caught.value)


def test_the_advice_installs_into_the_environment_that_runs(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/opt/my venv/bin/python")
    assert 'Run "/opt/my venv/bin/python" -m pip install ".[server]"' in advice()


def test_an_install_without_torch_gets_the_server_without_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "pip install -r requirements-server.txt" in advice()
    extra = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["server"]
    listed = [line for line in (ROOT / "requirements-server.txt").read_text().splitlines() if line[0] != "#"]
    assert listed == ["-r requirements-translate.txt", *extra]
