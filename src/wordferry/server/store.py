"""Keep translated files for a while, under names that nobody can guess."""

import hashlib
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from wordferry.core.errors import OutputError
from wordferry.core.files import new_file, writing
from wordferry.server.limits import Limits, Refusal

_ENDING = ".download"
_SWEEP_SECONDS = 60


class Store:
    """A file is kept under a hash of its name, so that no name from a client ever becomes a path.

    All state is in the folder, which several servers may share.
    """

    def __init__(self, folder: Path, limits: Limits) -> None:
        self._folder, self._limits = folder, limits

    def put(self, name: str, content: bytes) -> str:
        """Return the name by which to `get` it."""
        secret = f"{uuid.uuid4()}.{name}"
        if self.sweep() + len(content) <= self._limits.stored_bytes:
            with suppress(OutputError), new_file(self._path(secret), mode=0o600) as stream:
                stream.write(content)
        if not self._path(secret).exists():
            raise Refusal("The server has no room for the translated file. Try again later.", 503)
        return secret

    def get(self, secret: str) -> Path:
        if "/" in secret or "\\" in secret:
            raise Refusal("That is not the name of a translated file.")
        with suppress(OSError):
            if time.time() - (path := self._path(secret)).stat().st_mtime < self._limits.file_seconds:
                return path
        raise Refusal("There is no such file, or it has expired. Translate it again.", 404)

    def sweep(self) -> int:
        """Delete what has expired, and return the bytes that are left."""
        total = 0
        for path in self._folder.glob(f"{'[0-9a-f]' * 64}{_ENDING}"):
            with suppress(OSError):  # another server was quicker
                if time.time() - (stat := path.stat()).st_mtime < self._limits.file_seconds:
                    total += stat.st_size
                else:
                    path.unlink()
        return total

    def _path(self, secret: str) -> Path:
        return self._folder / (hashlib.sha256(secret.encode()).hexdigest() + _ENDING)


@contextmanager
def open_store(folder: Path | None, limits: Limits) -> Iterator[Store]:
    """Without a folder, a temporary one."""
    with ExitStack() as stack:
        folder = folder or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="wordferry-")))
        with writing(folder):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        store, closing = Store(folder, limits), threading.Event()

        def sweep() -> None:
            while not closing.is_set():
                store.sweep()
                closing.wait(min(_SWEEP_SECONDS, limits.file_seconds))

        (sweeper := threading.Thread(target=sweep, daemon=True)).start()
        stack.callback(sweeper.join)  # before the folder goes
        stack.callback(closing.set)
        yield store
