"""Open a model folder, and check all that the kernels rely on."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file

from wordferry.bundle.codecs import codecs_of
from wordferry.bundle.config import (
    CASING,
    CHECKPOINT,
    CONFIG,
    FORMAT_VERSION,
    LANGUAGES,
    LEXICON,
    MEMBER,
    METRICS,
    ORIGIN,
    WEIGHTS,
    ModelConfig,
)
from wordferry.bundle.damage import damaged, reading
from wordferry.bundle.lexicon import Lexicon
from wordferry.core.errors import ModelError
from wordferry.simd.arrays import Array
from wordferry.subword.terms import Terms

_VERBS = {"vectors": "compare words", "topics": "find topics"}
_LARGEST = 1e15  # of a weight; the products of larger ones overflow, and gensim crashes on that


class StoredWeights:
    """The arrays of model.safetensors. Each is read when it is asked for, so few are in memory at once."""

    cached: Path | None = None

    def __init__(self, path: Path, shapes: Mapping[str, tuple[int, ...]]) -> None:
        self._path = path
        with self._open() as file:
            if odd := set(file.keys()) ^ set(shapes):
                raise damaged(path, f"it disagrees with {CONFIG} about {min(odd)}")
            for name, shape in shapes.items():
                found = file.get_slice(name)
                if (tuple(found.get_shape()), found.get_dtype()) != (shape, "BOOL" if name == "is_output" else "F32"):
                    raise damaged(path, f"{name} does not have the shape and type that {CONFIG} implies")

    @contextmanager
    def _open(self) -> Iterator[Any]:
        with reading(self._path, SafetensorError), safe_open(self._path, "numpy") as file:
            yield file

    def __getitem__(self, name: str) -> Array:
        return self.rows(name, slice(None))

    def rows(self, name: str, part: slice) -> Array:
        with self._open() as file:
            array = file.get_slice(name)[part]
        least = 1 if name == "counts" else -_LARGEST
        if not (
            array.any() if name == "is_output" else least <= array.min(initial=1) <= array.max(initial=1) < _LARGEST
        ):
            raise damaged(self._path, f"{name} holds impossible values")
        return array


class ModelFolder:
    def __init__(self, path: str | Path, prefix: str = "") -> None:
        self.path, self._prefix = Path(path), prefix
        self.config = _read_config(self.path, prefix + CONFIG)
        self.weights = StoredWeights(self.path / (prefix + WEIGHTS), self.config.model.weight_shapes())
        source, target = self.config.source, self.config.target
        names = source.tokenizer, target.tokenizer, *[CASING] * target.preparation.lowercase
        files = {name: _read_bytes(self._path_of(name)) for name in dict.fromkeys(names)}
        self.source_tokenizer, self.target_tokenizer = codecs_of(self.config, files, self._path_of)

    def _path_of(self, name: str) -> Path:
        return self.path / (name if name == CASING else self._prefix + name)

    def not_for(self, task: str) -> ModelError:
        name, own = self.config.run.get("origin") or self.path, self.config.task
        if own == "embed" and task in ("classify", "tag"):
            return ModelError(
                f"{name}: has no labels. Fine-tune it with `wordferry train --task {task} --from {name}`."
            )
        has, wanted = (_VERBS.get(x, x) for x in (own, task))
        return ModelError(
            f"{name}: is a model to {has} with, and cannot {wanted}. Use `wordferry {own}`, or another model."
        )

    @property
    def terms(self) -> Terms:
        if not isinstance(self.target_tokenizer, Terms):
            raise damaged(self.path / CONFIG, "a table needs a vocabulary of terms")
        return self.target_tokenizer

    def members(self) -> list["ModelFolder"]:
        """The models of an ensemble, or just this one."""
        return [self, *(ModelFolder(self.path, MEMBER.format(n + 2)) for n in range(self.config.reading.members - 1))]

    def token_counts(self) -> dict[str, list[int]]:
        """How often each token occurred in each source language, for a model that may have to tell them apart."""
        with reading(self.path / LANGUAGES, ValueError):
            counts = TypeAdapter(dict[str, list[int]]).validate_json((self.path / LANGUAGES).read_bytes())
        sizes = {label: len(row) for label, row in counts.items()}
        if sizes != dict.fromkeys(self.config.generation.sources, self.config.model.vocabulary):
            raise damaged(self.path / LANGUAGES, f"it disagrees with {CONFIG}")
        return counts

    def lexicon(self) -> Lexicon | None:
        if not (path := self.path / LEXICON).exists():
            return None
        with reading(path, SafetensorError, TypeError):
            if not (lexicon := Lexicon(**load_file(path))).is_whole:
                raise damaged(path, "its arrays do not fit together")
        return lexicon

    def files(self) -> dict[str, bytes]:
        """The content of those about the text, by name."""
        names = self.config.source.tokenizer, self.config.target.tokenizer, CASING, LANGUAGES, LEXICON
        with reading(self.path):
            return {name: (self.path / name).read_bytes() for name in names if (self.path / name).exists()}

    def records(self) -> list[dict[str, Any]]:
        with reading(self.path / METRICS, ValueError):
            return list(map(TypeAdapter(dict[str, Any]).validate_json, (self.path / METRICS).read_bytes().splitlines()))


def _read_bytes(path: Path) -> bytes:
    with reading(path):
        return path.read_bytes()


def _read_config(folder: Path, name: str) -> ModelConfig:
    path = folder / name
    with reading(path, ValueError, RecursionError):
        if not folder.is_dir():
            cause = "is a file, not a model folder" if folder.exists() else "no such model folder"
            raise ModelError(f"{folder}: {cause}. Name the folder that `wordferry train --out` wrote.")
        if not (folder / CONFIG).exists() and (folder / CHECKPOINT / ORIGIN).exists():
            raise ModelError(f"{folder}: its run has not finished. Give its `wordferry train` command --resume.")
        if (folder / "model.bin").exists() and not (folder / WEIGHTS).exists():
            raise ModelError(f"{folder}: is in CTranslate2's format, which cannot be read. Name the original model.")
        check_version(values := json.loads(path.read_bytes()), path)
        return ModelConfig.model_validate(values).check_task()


def check_version(values: object, path: Path) -> None:
    version = values.get("format_version") if isinstance(values, dict) else None
    if not isinstance(version, int):
        raise ModelError(f"{path}: has no format_version. Name a folder that `wordferry train --out` wrote.")
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{path}: has format {version}, and this release reads up to {FORMAT_VERSION}. Upgrade wordferry."
        )
