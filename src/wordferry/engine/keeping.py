"""Keep packed weights on disk: reading them is several times faster than rounding and packing them again."""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from wordferry.core.architecture import Architecture
from wordferry.core.errors import OutputError
from wordferry.core.files import new_file
from wordferry.simd.arrays import Array
from wordferry.simd.compile import code_identity


def fill_once(arrays: Sequence[Array], fill: Callable[[], None], shape: Architecture, stored: Path | None) -> None:
    """`fill` writes the arrays from the file `stored`, beside which they are kept. None keeps nothing."""
    if stored is None:
        return fill()
    file = stored.stat()
    identity = repr((code_identity(__file__), shape, file.st_size, file.st_mtime_ns))
    path = stored.with_name(f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.packed")
    with suppress(OSError), path.open("rb") as stream:
        if os.fstat(stream.fileno()).st_size == sum(array.nbytes for array in arrays):
            for array in arrays:
                stream.readinto(array.data)
            return None
    fill()
    with suppress(OSError, OutputError):  # a full or forbidden disk costs only time
        for earlier in stored.parent.glob("*.packed"):
            earlier.unlink()
        with new_file(path) as out:
            out.writelines(array.data for array in arrays)
            out.flush()
            os.fsync(out.fileno())
    return None
