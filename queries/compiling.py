"""Compiling the inner loops with numba, once for each installation."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _cache_folder() -> str:
    """numba would reuse a function's machine code after an upgrade had changed only a function that it calls."""
    here = Path(__file__).parent
    sources = [text for file in sorted(here.rglob("*.py")) if b"queries.compiling" in (text := file.read_bytes())]
    return str(Path(numba.config.CACHE_DIR or here / "__pycache__", hashlib.sha256(b"".join(sources)).hexdigest()[:16]))


_CACHE = _cache_folder()


def _compiler(**options: bool) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        finally:
            numba.config.CACHE_DIR = theirs

    return decorate


compiled = _compiler()
# For what allocates nothing. Not counting references to the corpus's arrays keeps threads from contending.
inner = _compiler(_nrt=False)
inlined = _compiler(_nrt=False, forceinline=True)  # passing the arrays would cost more than the work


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
