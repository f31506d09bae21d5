"""A model's float arrays, as those who run or convert it read them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np


class Weights(Protocol):
    """Names and shapes are those of `Architecture.weight_shapes`. Each read gives a new array."""

    cached: Path | None  # their file, if it is in a cache of ours that may also hold what is made from them

    def __getitem__(self, name: str) -> np.ndarray[Any, Any]: ...

    def rows(self, name: str, part: slice) -> np.ndarray[Any, Any]:
        """Part of an array, without the memory of the rest."""
        ...


class InMemory:
    cached: Path | None = None

    def __init__(self, arrays: Mapping[str, np.ndarray[Any, Any]]) -> None:
        self._arrays = arrays

    def __getitem__(self, name: str) -> np.ndarray[Any, Any]:
        return self._arrays[name].copy()

    def rows(self, name: str, part: slice) -> np.ndarray[Any, Any]:
        return self._arrays[name][part].copy()
