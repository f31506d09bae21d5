"""Run Numba kernels on torch's own threads.

Numba's `prange` would start a second pool, and idle threads of each pool spin on the cores that the other needs.
`torch_parallel_for` is part of torch's stable C interface.
"""

import ctypes
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from wordferry.simd.arrays import Array
from wordferry.simd.compile import kernel, routine
from wordferry.simd.vector import I8, I32, I64

_LIBRARY = ctypes.CDLL(str(next((Path(torch.__file__).parent / "lib").glob("*torch_cpu.[sd][oly]*"))))  # so, dll, dylib
_PARALLEL_FOR = ctypes.cast(_LIBRARY.torch_parallel_for, ctypes.c_void_p).value
_CALLBACK = ir.FunctionType(ir.VoidType(), [I64, I64, I8.as_pointer()])
_SIGNATURE = ir.FunctionType(I32, [I64, I64, I64, _CALLBACK.as_pointer(), I8.as_pointer()])


def as_array(x: torch.Tensor) -> Array:
    """What a kernel takes for a tensor."""
    x = x.detach().contiguous()
    return (x.view(torch.uint16) if x.dtype == torch.bfloat16 else x).numpy()


def parallel_kernel(function: Callable[..., None]) -> Callable[..., None]:
    """Turn `function(first, last, *arguments)` into `function(count, *arguments)`, run in parts on all threads."""
    body = routine(function)

    @intrinsic
    def share_out(_: Any, address: Any, count: Any, arguments: Any) -> Any:
        compiled = body.get_compile_result(types.void(types.int64, types.int64, *arguments))

        def generate(context: Any, b: Any, _: Any, values: Any) -> None:
            context.add_linking_libs([compiled.library])
            packed = b.alloca(values[2].type)
            b.store(values[2], packed)

            callback = ir.Function(b.module, _CALLBACK, b.module.get_unique_name("part"))
            callback.linkage = "internal"
            inside = ir.IRBuilder(callback.append_basic_block())
            first, last, pointer = callback.args
            unpacked = inside.load(inside.bitcast(pointer, packed.type))
            given = [first, last, *(inside.extract_value(unpacked, i) for i in range(len(arguments)))]
            context.call_internal_no_propagate(inside, compiled.fndesc, compiled.signature, given)
            inside.ret_void()

            parallel_for = b.inttoptr(values[0], _SIGNATURE.as_pointer())
            b.call(parallel_for, [I64(0), values[1], I64(1), callback, b.bitcast(packed, I8.as_pointer())])

        return types.void(address, count, arguments), generate

    def launch(address: int, count: int, arguments: tuple[Any, ...]) -> None:
        share_out(address, count, arguments)

    launch.__qualname__ = f"launch_{function.__name__}"  # names the machine code, which must differ in the cache
    launcher = kernel(launch, cached_as=function)
    return lambda count, *arguments: launcher(_PARALLEL_FOR, count, arguments)
