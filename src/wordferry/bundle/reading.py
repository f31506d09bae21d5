"""Open a model folder, and check all that the kernels rely on."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file

from wordferry.bundle.codecs import TOKENIZERS, side_codec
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
    Side,
)
from wordferry.bundle.lexicon import Lexicon
from wordferry.core.errors import ModelError
from wordferry.core.schema import first_problem
from wordferry.simd.arrays import Array
from wordferry.subword import Codec
from wordferry.subword.terms import Terms

T = TypeVar("T")
_VERBS = {"vectors": "compare words", "topics": "find topics"}


def _damaged(path: Path, cause: object) -> ModelError:
    return ModelError(f"{path}: is damaged ({' '.join(str(cause).split())}). Restore it from a copy, or make it anew.")


@contextmanager
def reading(path: Path, *damage: type[Exception]) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise ModelError(f"{path}: is missing. Restore the whole folder from a copy, or make it anew.") from None
    except OSError as error:
        raise ModelError(f"{path}: cannot be read ({error.strerror or error}).") from None
    except damage as error:
        raise _damaged(path, error) from None


class StoredWeights:
    """The arrays of model.safetensors. Each is read when it is asked for, so few are in memory at once."""

    cached: Path | None = None

    def __init__(self, path: Path, shapes: Mapping[str, tuple[int, ...]]) -> None:
        self._path = path
        with self._open() as file:
            if odd := set(file.keys()) ^ set(shapes):
                raise _damaged(path, f"it disagrees with {CONFIG} about {min(odd)}")
            for name, shape in shapes.items():
                found = file.get_slice(name)
                if (tuple(found.get_shape()), found.get_dtype()) != (shape, "BOOL" if name == "is_output" else "F32"):
                    raise _damaged(path, f"{name} does not have the shape and type that {CONFIG} implies")

    @contextmanager
    def _open(self) -> Iterator[Any]:
        with reading(self._path, SafetensorError), safe_open(self._path, "numpy") as file:
            yield file

    def __getitem__(self, name: str) -> Array:
        return self.rows(name, slice(None))

    def rows(self, name: str, part: slice) -> Array:
        with self._open() as file:
            array = file.get_slice(name)[part]
        if not (array.any() if name == "is_output" else np.isfinite(array).all()):
            raise _damaged(self._path, f"{name} holds impossible values")
        return array


class ModelFolder:
    def __init__(self, path: str | Path, prefix: str = "") -> None:
        self.path, self._prefix = Path(path), prefix
        self.config = _read_config(self.path, prefix + CONFIG)
        self.weights = StoredWeights(self.path / (prefix + WEIGHTS), self.config.model.weight_shapes())
        source, target = self.config.source, self.config.target
        for_source = self._read_tokenizer(source)
        for_target = for_source if source.tokenizer == target.tokenizer else self._read_tokenizer(target)
        casing = self._read_json(CASING, dict[str, str]) if target.preparation.lowercase else {}
        self.source_tokenizer = side_codec(source, for_source, {})
        self.target_tokenizer = side_codec(target, for_target, casing)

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
            raise _damaged(self.path / CONFIG, "a table needs a vocabulary of terms")
        return self.target_tokenizer

    def members(self) -> list["ModelFolder"]:
        """The models of an ensemble, or just this one."""
        return [self, *(ModelFolder(self.path, MEMBER.format(n + 2)) for n in range(self.config.reading.members - 1))]

    def token_counts(self) -> dict[str, list[int]]:
        """How often each token occurred in each source language, for a model that may have to tell them apart."""
        counts = self._read_json(LANGUAGES, dict[str, list[int]])
        sizes = {label: len(row) for label, row in counts.items()}
        if sizes != dict.fromkeys(self.config.generation.sources, self.config.model.vocabulary):
            raise _damaged(self.path / LANGUAGES, f"it disagrees with {CONFIG}")
        return counts

    def lexicon(self) -> Lexicon | None:
        if not (path := self.path / LEXICON).exists():
            return None
        with reading(path, SafetensorError, TypeError):
            if not (lexicon := Lexicon(**load_file(path))).is_whole:
                raise _damaged(path, "its arrays do not fit together")
        return lexicon

    def files(self) -> dict[str, bytes]:
        """The content of those about the text, by name."""
        names = self.config.source.tokenizer, self.config.target.tokenizer, CASING, LANGUAGES, LEXICON
        with reading(self.path):
            return {name: (self.path / name).read_bytes() for name in names if (self.path / name).exists()}

    def records(self) -> list[dict[str, Any]]:
        with reading(self.path / METRICS, ValueError):
            return list(map(TypeAdapter(dict[str, Any]).validate_json, (self.path / METRICS).read_bytes().splitlines()))

    def _read_json(self, name: str, kind: type[T]) -> T:
        with reading(self.path / name, ValueError):
            return TypeAdapter(kind).validate_json((self.path / name).read_bytes())

    def _read_tokenizer(self, side: Side) -> Codec:
        path = self.path / (self._prefix + side.tokenizer)
        with reading(path, Exception):  # the tokenizers library raises nothing narrower
            tokenizer = TOKENIZERS[side.tokenizer_kind](path.read_text(encoding="utf-8-sig"))
        # Where the source has ids of its own, they begin at the end of the target's.
        room = self.config.model.vocabulary - side.shift if side is self.config.source else self.config.target_size
        spare = room - len(tokenizer)  # published models often round their size up
        if spare < 0 or (spare and side.tokenizer_kind != "published"):
            raise _damaged(path, f"it has {len(tokenizer)} pieces, and the model {room}")
        return tokenizer


def _read_config(folder: Path, name: str) -> ModelConfig:
    path = folder / name
    with reading(path, ValueError, RecursionError):
        if not folder.is_dir():
            cause = "is a file, not a model folder" if folder.exists() else "no such model folder"
            raise ModelError(f"{folder}: {cause}. Name the folder that `wordferry train --out` wrote.")
        if not (folder / CONFIG).exists() and (folder / CHECKPOINT / ORIGIN).exists():
            raise ModelError(f"{folder}: its run has not finished. Give its `wordferry train` command --resume.")
        values = json.loads(path.read_bytes())
    check_version(values, path)
    try:
        return ModelConfig.model_validate(values)
    except ValidationError as error:
        raise _damaged(path, ": ".join(first_problem(error))) from None


def check_version(values: object, path: Path) -> None:
    version = values.get("format_version") if isinstance(values, dict) else None
    if not isinstance(version, int):
        raise ModelError(f"{path}: has no format_version. Name a folder that `wordferry train --out` wrote.")
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{path}: has format {version}, and this release reads up to {FORMAT_VERSION}. Upgrade wordferry."
        )
