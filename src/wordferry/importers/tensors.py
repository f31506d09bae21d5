"""Read a checkpoint's arrays one at a time, as float32."""

import json
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from wordferry.core.errors import ModelError
from wordferry.core.extras import needs
from wordferry.importers.checkpoint import Checkpoint, reading
from wordferry.simd.arrays import Array

Tensors = dict[str, Callable[[], Array]]

_FILES = "model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json"
_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}


def open_tensors(checkpoint: Checkpoint, folder: str = "") -> Tensors:
    """A reader for each array, by its name without the prefix that only some checkpoints put first."""
    file = checkpoint.first_of(*(folder + name for name in _FILES))
    shards = sorted(set(checkpoint.json(file)["weight_map"].values())) if file.endswith(".json") else [file]
    open_shard = _open_safetensors
    if file.startswith(f"{folder}pytorch"):
        with needs("torch", f"Converting {checkpoint.name}, which has only {file},"):
            from wordferry.importers.pytorch_bin import open_pickle as open_shard
    return {
        name.removeprefix("model.").removeprefix("transformer."): read
        for shard in shards
        for name, read in open_shard(checkpoint.path(shard)).items()
    }


def _open_safetensors(path: Path) -> Tensors:
    # The library checks the file, but cannot give bfloat16 to NumPy.
    with reading(path), safe_open(path, "numpy") as checked, path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        return {name: partial(_read, path, file.tell(), name, header[name]) for name in checked.offset_keys()}


def _read(path: Path, start: int, name: str, entry: dict[str, Any]) -> Array:
    kind, shape = entry["dtype"], entry["shape"]
    if kind not in _TYPES:
        raise ModelError(f"{path}: {name} has type {kind}, which is not supported. Use the model's float weights.")
    with reading(path):
        array = np.fromfile(path, _TYPES[kind], math.prod(shape), offset=start + entry["data_offsets"][0])
        if kind == "BF16":  # the upper half of a float32
            array = np.left_shift(array, 16, dtype=np.uint32).view(np.float32)
        return array.astype(np.float32, copy=False).reshape(shape)
