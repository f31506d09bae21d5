"""Write files and folders so that a failure leaves what was there before."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from wordferry.core.errors import OutputError

TEMPORARIES = ".wordferry-*.tmp"
_unfinished: set[Path] = set()


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Turn a failure to write into an error that names the place."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        remedy = "Make room, or choose" if error.errno in (errno.ENOSPC, errno.EFBIG) else "Choose"
        raise OutputError(f"{name}: cannot be written ({error.strerror or error}). {remedy} another place.") from None


def temporary_in(folder: Path) -> Path:
    return folder / TEMPORARIES.replace("*", secrets.token_hex(4))


@contextmanager
def _temporary(folder: Path) -> Iterator[Path]:
    """A name for a file or a folder, which is removed unless it has been renamed."""
    _unfinished.add(path := temporary_in(folder))
    try:
        yield path
    finally:
        _remove(path)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
    _unfinished.discard(path)


def remove_unfinished() -> None:
    """For a process that ends without leaving its blocks."""
    for path in list(_unfinished):
        _remove(path)


def contents(folder: Path) -> set[str]:
    """The names in a folder, if it exists, but for what a killed command left half written."""
    return {path.name for path in folder.iterdir() if not path.match(TEMPORARIES)} if folder.is_dir() else set()


@contextmanager
def new_file(path: Path, mode: int | None = None) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path` once the block has ended well."""
    with writing(path):
        if path.exists() and not path.is_file():  # a device or a pipe
            with path.open("wb") as stream:
                yield stream
            return
        with _temporary((final := _replaceable(path)).parent) as temporary:
            with temporary.open("xb") as stream:
                if mode is not None:
                    temporary.chmod(mode)
                elif final.exists():
                    shutil.copymode(final, temporary)
                yield stream
            temporary.replace(final)


def _replaceable(path: Path) -> Path:
    """The file behind any links. A rename would also replace one that its owner has made read-only."""
    with suppress(FileNotFoundError):
        path.stat()  # first, since `resolve` raises no OSError for a loop of links
        if not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
    return path.resolve()


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Give an empty folder whose files move to `path` once the block has ended well. Other files there stay."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        # A folder that exists may be a mount point, or someone's working directory, so it is never renamed.
        with _temporary(path if (existed := path.is_dir()) else path.parent) as temporary:
            temporary.mkdir()
            yield temporary
            files = sorted(temporary.iterdir())
            for file in files:
                with file.open("r+b") as stream:
                    os.fsync(stream.fileno())
            if not existed:
                temporary.rename(path)
                return
            try:
                _move_files(temporary, path)
            except KeyboardInterrupt:  # half of each model would be of no use
                _move_files(temporary, path)
                raise


def _move_files(folder: Path, to: Path) -> None:
    for file in sorted(folder.iterdir()):
        file.replace(to / file.name)


def protect(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write over an input."""
    for given in inputs if os.path.isfile(out) else ():  # noqa: PTH113  Path's raises for a forbidden folder
        with suppress(OSError):  # whoever opens a missing or forbidden file reports it
            if out.samefile(given):
                if out == Path("/dev/stdout"):
                    raise OutputError(f"{given}: is both the input and standard output. Send the output elsewhere.")
                raise OutputError(f"{out}: is an input of this command. Name another file, or add --overwrite.")


def check_new(paths: Iterable[Path]) -> None:
    """Refuse to replace files whose names the command chose, and not the user."""
    for path in filter(os.path.exists, paths):
        raise OutputError(f"{path}: exists, and would be replaced. Name another output, or add --overwrite.")


def check_file(path: Path) -> None:
    """Refuse, before any work is done, a place where `new_file` would fail."""
    with writing(path):
        if path.is_dir():
            raise OutputError(f"{path}: is a folder. Name a file.")
        if not path.parent.is_dir():
            raise OutputError(
                f"{path}: cannot be written, as its folder does not exist. Make it, or choose another place."
            )
        if path.is_file() or not path.exists():
            _probe(_replaceable(path).parent)


def check_folder(path: Path, *, overwrite: bool, marker: str, size: int = 0, is_ours: bool = False) -> None:
    """Refuse, before any work is done, a place where `new_folder` would fail or do harm.

    Args:
        marker: a file that only a folder of the same kind holds; no other folder is ever overwritten.
        size: the bytes to be written.
        is_ours: it is known to be of that kind, even without the marker.
    """
    with writing(path):
        if path.exists() and not path.is_dir():
            raise OutputError(f"{path}: is a file. Name a folder that does not exist yet.")
        if (path / marker).is_file():
            if not overwrite:
                raise OutputError(f"{path}: already holds a model. Name another folder, or add --overwrite.")
        elif contents(path) and not is_ours:
            raise OutputError(f"{path}: holds other files. Name a folder that is empty or does not exist yet.")
        _probe(_nearest(path))
    check_room(path, size)


def check_room(path: Path, size: int) -> None:
    with writing(path):
        if (free := shutil.disk_usage(_nearest(path)).free) < size:
            raise OutputError(
                f"{path}: needs {size / 1e6:,.0f} MB, and the disk has {free / 1e6:,.0f} MB free. "
                "Make room, or choose another place."
            )


def _probe(folder: Path) -> None:
    with _temporary(folder) as probe:
        probe.mkdir()


def _nearest(path: Path) -> Path:
    return next(folder for folder in (path, *path.absolute().parents) if folder.exists())
