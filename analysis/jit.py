"""Compiling the inner loops with numba, once for each installation."""

import ast
import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@cache
def _sources(module: str) -> frozenset[Path]:
    """The file of a module of this package, and those of all its modules that it imports, directly or not."""
    file = Path(__file__).parent.joinpath(*module.split(".")[2:]).with_suffix(".py")
    if not module.startswith(f"{__package__}.") or not file.is_file():
        return frozenset()
    imports = [line for line in ast.parse(file.read_bytes()).body if isinstance(line, ast.ImportFrom)]
    modules = [name for line in imports for name in (line.module, *(f"{line.module}.{n.name}" for n in line.names))]
    return frozenset({file}).union(*map(_sources, modules))


@cache
def _cache_folder(module: str) -> str:
    """numba notices a change only in a function's own file, so the folder is named after all that the file uses."""
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(_sources(module)))).hexdigest()
    return str(Path(numba.config.CACHE_DIR or Path(__file__).with_name("__pycache__"), digest[:16]))


def _compiler(**options: bool) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_folder(function.__module__)
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        finally:
            numba.config.CACHE_DIR = theirs

    return decorate


compiled = _compiler()
# For functions that allocate nothing. They skip reference counting, on which threads would wait for each other.
inner = _compiler(_nrt=False)
inlined = _compiler(_nrt=False, forceinline=True)  # for small ones, where passing arrays costs more than the work


@inlined
def set_bits(x: np.uint64) -> np.int64:
    """The classic count of set bits, which the compiler turns into one instruction."""
    x = x - ((x >> np.uint64(1)) & np.uint64(0x5555555555555555))
    x = (x & np.uint64(0x3333333333333333)) + ((x >> np.uint64(2)) & np.uint64(0x3333333333333333))
    x = (x + (x >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((x * np.uint64(0x0101010101010101)) >> np.uint64(56))


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Have the processor start to fetch `array[index]`, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte, whole = ir.IntType(8).as_pointer(), ir.IntType(32)
        data = context.make_array(array)(context, builder, arguments[0]).data
        kind = ir.FunctionType(ir.VoidType(), [byte, whole, whole, whole])
        function = builder.module.declare_intrinsic("llvm.prefetch", [byte], kind)
        builder.call(function, [builder.bitcast(builder.gep(data, arguments[1:]), byte), whole(0), whole(3), whole(1)])

    return types.void(array, index), generate
