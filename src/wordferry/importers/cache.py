"""Where conversions are kept."""

import hashlib
import os
import shutil
import sys
from pathlib import Path

from wordferry.core.errors import ModelError

_EDITION = "v1"  # a new one makes every model convert again; change it when conversion gives another result
_INPUTS = (".json", ".safetensors", ".bin", ".model", ".spm", ".jinja", "merges.txt", "vocab.txt")


def root() -> Path:
    if chosen := os.environ.get("WORDFERRY_CACHE"):
        return Path(chosen).expanduser()
    if base := os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"):
        return Path(base, "wordferry")
    return Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache") / "wordferry"


def holds(place: Path) -> bool:
    return os.path.isfile(place / "config.json")  # noqa: PTH113 - Path.is_file raises where a folder is unreadable


def place_of_name(name: str) -> Path:
    return root() / _EDITION / "hub" / name.lower().replace("/", "--")


def files_of(folder: Path) -> set[str]:
    """Those of a checkpoint. sentence-transformers has a folder for each of its modules."""
    found = *folder.iterdir(), *folder.glob("*/config.json"), *folder.glob("*Dense/*")
    return {path.relative_to(folder).as_posix() for path in found if path.is_file()}


def place_of_folder(folder: Path) -> Path:
    """A place that changes whenever one of the checkpoint's files does."""
    try:
        files = {name: (folder / name).stat() for name in files_of(folder) if name.endswith(_INPUTS)}
    except OSError as error:
        raise ModelError(f"{folder}: cannot be read ({error.strerror or error}).") from None
    # A copy can keep a file's size and modification time, but not its change time.
    state = sorted((name, file.st_size, file.st_mtime_ns, file.st_ctime_ns) for name, file in files.items())
    return root() / _EDITION / "local" / _digest(str(folder.resolve())) / _digest(state)


def drop_earlier(place: Path) -> None:
    """Remove the conversions of a local folder's earlier states, but not another process's work in progress."""
    for other in place.parent.glob("[!.]*"):
        if other != place:
            shutil.rmtree(other, ignore_errors=True)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
