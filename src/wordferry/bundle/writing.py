"""Write a model folder."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import save_file

from wordferry.bundle.card import model_card
from wordferry.bundle.config import (
    CARD,
    CHECKPOINT,
    CONFIG,
    FILES,
    MEMBER,
    METRICS,
    ORIGIN,
    SNAPSHOT,
    TOKENIZER,
    WEIGHTS,
    ModelConfig,
)
from wordferry.core.errors import OutputError
from wordferry.core.files import check_folder, contents, new_folder, writing
from wordferry.simd.arrays import Array


def check_destination(path: Path, overwrite: bool, parameters: int = 0) -> None:
    with writing(path):
        has_run = (path / CHECKPOINT / ORIGIN).exists()
    check_folder(path, overwrite=overwrite, marker=WEIGHTS, size=model_bytes(parameters), is_ours=has_run)


def model_bytes(parameters: int) -> int:
    return 4 * parameters + 2_000_000


def check_unfinished(path: Path, overwrite: bool) -> None:
    """Refuse to begin a run where its checkpoint would replace something."""
    with writing(path):
        if (path / CHECKPOINT).exists() and ORIGIN not in contents(path / CHECKPOINT):
            raise OutputError(f"{path / CHECKPOINT}: is in the way of the run's own. Move it, or name another folder.")
        if (path / CHECKPOINT).exists() and not overwrite:
            raise OutputError(f"{path}: holds an unfinished run. Add --resume to go on, or --overwrite to start again.")


def write_model(
    path: Path,
    config: ModelConfig,
    weights: Mapping[str, Array],
    tokenizers: Mapping[str, str | bytes],
    records: Iterable[Mapping[str, Any]] = (),
    overwrite: bool = False,
) -> None:
    """Write the folder whole or not at all. If that fails, a model that cost hours is put where there is room.

    Args:
        tokenizers: the content of each tokenizer, and of the other files about the text, by name.
    """
    parts = config, weights, tokenizers, list(records)
    try:
        check_destination(path, overwrite)  # again: another run may have taken the name since this one began
        write_files(path, *parts)
    except OutputError as error:
        try:
            with ExitStack() as unless_written:
                unless_written.callback((spare := Path(tempfile.mkdtemp(prefix="wordferry-model-"))).rmdir)
                write_files(spare, *parts)
                unless_written.pop_all()
        except (OSError, OutputError):
            raise error from None
        raise OutputError(f"{error} The model is in {spare} instead.") from None


def write_files(
    path: Path,
    config: ModelConfig,
    weights: Mapping[str, Array],
    tokenizers: Mapping[str, str | bytes],
    records: Iterable[Mapping[str, Any]] = (),
) -> None:
    """Write the folder whole or not at all, over whatever is there, and without a second copy of the weights."""
    texts = {
        CONFIG: config.model_dump_json(indent=2) + "\n",
        **tokenizers,
        METRICS: "".join(json.dumps(record) + "\n" for record in records),
        CARD: model_card(config),
    }
    with new_folder(path) as folder:
        for name, text in texts.items():
            (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        save_arrays(weights, folder / WEIGHTS)
    with writing(path):  # the rest of a model that this one replaces
        members = (MEMBER.format(number) + name for number in range(2, 10) for name in (CONFIG, WEIGHTS, TOKENIZER))
        for name in {*FILES, *members} - {WEIGHTS, *texts}:
            (path / name).unlink(missing_ok=True)
        for snapshot in path.glob(f"{SNAPSHOT}[1-8]/{WEIGHTS}"):
            shutil.rmtree(snapshot.parent)


def save_arrays(arrays: Mapping[str, Array], path: Path, metadata: dict[str, str] | None = None) -> None:
    path.touch()
    mode = path.stat().st_mode  # the library lets only the owner read its file
    try:
        save_file(dict(arrays), path, metadata)
    except SafetensorError as error:  # such as a full disk
        raise OSError(str(error).rpartition("I/O error: ")[2]) from None
    path.chmod(mode)
