"""How kernels are compiled and cached.

Kernels allocate nothing and count no references (`_nrt=False`): callers own all memory, and threads that
share weights never fight over a counter. Floating-point sums are never reordered, so results are repeatable.
"""

import contextlib
import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from numba import config, njit
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile, InTreeCacheLocator
from numba.core.codegen import get_host_cpu_features
from numba.core.dispatcher import Dispatcher
from numpy._core._multiarray_umath import __cpu_features__

from wordferry.core.version import VERSION

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


@functools.cache
def _digest(folder: Path) -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).digest()


@functools.cache
def cpu_features() -> str:
    """What kernels may use, as in "+avx2,-avx512f". NUMBA_CPU_FEATURES replaces the machine's own."""
    if config.CPU_FEATURES is not None:
        return config.CPU_FEATURES
    return get_host_cpu_features() + (",+dotprod" if __cpu_features__.get("ASIMDDP") else "")  # LLVM never reports it


def code_identity(*files: str) -> tuple[object, ...]:
    """It changes with the CPU, and with the code beside these files or here."""
    return VERSION, cpu_features(), *map(_digest, sorted({Path(file).parent for file in (*files, __file__)}))


class _ReadOnly(InTreeCacheLocator):
    """For when no folder can be written: the package's own may still have been filled, as an image was built."""

    def ensure_cache_path(self) -> None:
        pass


class _Locating(CompileResultCacheImpl):
    _locator_classes = (*CompileResultCacheImpl._locator_classes, _ReadOnly)


class _KernelCache(FunctionCache):
    """Numba's disk cache, with a file of its own for each version of a kernel.

    Numba notices a change only in a kernel's own file, while ours inline code from their neighbours; and two
    processes that add to one of its indexes at once can leave a key pointing at the other's code.
    """

    _impl_class = _Locating

    def _select(self, signature: Any, codegen: Any, folder: str) -> None:
        imported = [x.py_func for x in self._py_func.__globals__.values() if isinstance(x, Dispatcher)]
        code = code_identity(*(function.__code__.co_filename for function in (self._py_func, *imported)))
        identity = repr((signature, codegen.magic_tuple(), code))
        name = f"{self._impl.filename_base}.{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
        self._cache_file = IndexDataCacheFile(folder, name, source_stamp=None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import its whole compiler here, which takes longer than the rest of a short command.
        beside = str(Path(self._py_func.__code__.co_filename).with_name("__pycache__"))
        for folder in dict.fromkeys([self._cache_path] if config.CACHE_DIR else [self._cache_path, beside]):
            self._select(signature, context.codegen(), folder)
            with contextlib.suppress(OSError, EOFError, UnpicklingError):
                if (compiled := self._load_overload(signature, context)) is not None:
                    return compiled
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._select(signature, compiled.codegen, self._cache_path)
        with contextlib.suppress(OSError):  # a full disk costs only time
            self._cache_file.flush()
            self._save_overload(signature, compiled)


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("wordferry").info("Compiling for this CPU. It takes up to half a minute, the first time only.")


def kernel(function: Callable[..., Any], cached_as: Callable[..., Any] | None = None, nogil: bool = True) -> Any:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = njit(function, _nrt=False, nogil=nogil, **_OPTIONS)
    dispatcher._cache = _KernelCache(cached_as or function)
    return dispatcher


def brief_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that keeps the GIL, because getting it back from another thread would take longer than its work."""
    return kernel(function, nogil=False)


def routine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return njit(function, _nrt=False, no_cpython_wrapper=True, **_OPTIONS)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a routine that is too short to be worth a call."""
    return njit(function, _nrt=False, no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
