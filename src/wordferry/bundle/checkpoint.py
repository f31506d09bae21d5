"""The folder `checkpoint/` of an unfinished run: how the run began, written once, and its latest state."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from safetensors import SafetensorError, safe_open

from wordferry.bundle.codecs import codecs_of
from wordferry.bundle.config import CHECKPOINT, ORIGIN, WEIGHTS, FileName, ModelConfig
from wordferry.bundle.damage import reading
from wordferry.bundle.reading import StoredWeights, check_version
from wordferry.bundle.writing import save_arrays
from wordferry.core.files import TEMPORARIES, new_folder, temporary_in, writing
from wordferry.core.schema import Schema
from wordferry.core.settings import Settings
from wordferry.core.spool import spooled
from wordferry.core.weights import Weights
from wordferry.simd.arrays import Array

_STATE, _SYNTHETIC = "state.safetensors", "synthetic.jsonl"


class Origin(Schema):
    """What a run was asked for, and what was chosen for it. Nothing of that is chosen again."""

    format_version: Literal[1] = 1
    inputs: dict[str, str]  # the data, the length and the models that it was given, in words
    given: dict[str, Any]  # the settings
    steps: int | None
    seconds: float | None
    settings: Settings
    config: ModelConfig
    tokens: float | None  # that it was expected to get through
    files: list[FileName] = []  # noqa: RUF012  pydantic copies it
    is_tuning: bool = False


class Start(NamedTuple):
    origin: Origin
    files: Mapping[str, bytes]  # for the model folder
    weights: Weights | None = None  # of the model that is fine-tuned
    synthetic: Sequence[tuple[str, str]] = ()  # pairs that a model made


class State(NamedTuple):
    arrays: dict[str, Array]
    facts: dict[str, Any]


class Checkpoint:
    def __init__(self, model: Path) -> None:
        self._model, self.path = model, model / CHECKPOINT

    def exists(self) -> bool:
        return (self.path / ORIGIN).is_file()

    def has_state(self) -> bool:
        return (self.path / _STATE).is_file()

    def write_start(self, start: Start) -> None:
        """In place of any checkpoint that is there."""
        self.remove()
        origin = start.origin.model_copy(update={"files": list(start.files), "is_tuning": start.weights is not None})
        with new_folder(self.path) as folder:
            for name, content in {ORIGIN: origin.model_dump_json(indent=2).encode(), **start.files}.items():
                (folder / name).write_bytes(content)
            with (folder / _SYNTHETIC).open("w", encoding="ascii") as file:
                file.writelines(json.dumps(pair) + "\n" for pair in start.synthetic)
            if weights := start.weights:
                save_arrays({name: weights[name] for name in origin.config.model.weight_shapes()}, folder / WEIGHTS)

    def read_start(self) -> Start:
        with reading(path := self.path / ORIGIN, ValueError, RecursionError):
            check_version(values := json.loads(path.read_bytes()), path)
            origin = Origin.model_validate(values)
        with reading(self.path):
            files = {name: (self.path / name).read_bytes() for name in origin.files}
        codecs_of(origin.config, files, self.path.joinpath)
        with reading(path := self.path / _SYNTHETIC, ValueError, TypeError), path.open("rb") as file:
            synthetic = spooled((source, target) for source, target in map(json.loads, file))
        weights = StoredWeights(self.path / WEIGHTS, origin.config.model.weight_shapes()) if origin.is_tuning else None
        return Start(origin, files, weights, synthetic)

    def write_state(self, state: State) -> None:
        """One file, which replaces the last only once it is whole."""
        with new_folder(self.path) as folder:
            save_arrays(state.arrays, folder / _STATE, {"run": json.dumps(state.facts)})

    def read_state(self) -> State | None:
        if not self.has_state():
            return None
        with reading(path := self.path / _STATE, SafetensorError, ValueError), safe_open(path, "numpy") as file:
            return State({name: file.get_tensor(name) for name in file.keys()}, json.loads(file.metadata()["run"]))  # noqa: SIM118

    def remove(self) -> None:
        """And what killed runs left half written."""
        with writing(self.path):
            if self.exists():
                self.path.rename(temporary_in(self._model))
                for leftover in self._model.glob(TEMPORARIES):
                    shutil.rmtree(leftover, ignore_errors=True)
