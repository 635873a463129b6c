"""How kernels are compiled."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.extending
import numpy as np
from llvmlite import ir

from ...common.canonical import sha256
from ...corpus.tables import Array

CACHE_LINE = 64
_SOURCES = sha256(b"".join(each.read_bytes() for each in sorted(Path(__file__).parent.glob("*.py"))))[:8]
Function = TypeVar("Function", bound=Callable[..., Any])
wide: Callable[[Any], int] = cast(Any, np.int64)
"""Compiled code keeps a number at its array's width unless it is told otherwise."""


def compiled(function: Function, **options: Any) -> Function:
    """Kept on disk where a folder can be written. Other threads run meanwhile."""
    # A kernel holds copies of those that it calls, and numba watches only its own file for changes.
    function.__qualname__ += f"_{_SOURCES}"
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **options)(function))
    except RuntimeError:
        return cast(Function, numba.njit(nogil=True, **options)(function))


def checked(function: Function) -> Function:
    """An index out of range raises, as in Python."""
    return compiled(function, boundscheck=True)


def inner(function: Function) -> Function:
    """For a helper that makes no array. It counts no references, which would cost more than its work."""
    return compiled(function, _nrt=False)


def checked_inner(function: Function) -> Function:
    return compiled(function, boundscheck=True, _nrt=False)


def numeric(function: Function) -> Function:
    """Division is not checked for zero, which lets the compiler divide many numbers at a time."""
    return compiled(function, error_model="numpy")


def numeric_inner(function: Function) -> Function:
    return compiled(function, error_model="numpy", _nrt=False, forceinline=True)


def _count_bits(context: Any, number: Any) -> Any:
    return number(number), lambda context, builder, signature, values: builder.ctpop(values[0])


count_bits: Callable[[int], int] = numba.extending.intrinsic(_count_bits)


def _fetch_line(context: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), (pointer, number, number, number))
        function = builder.module.declare_intrinsic("llvm.prefetch", (pointer,), kind)
        builder.call(function, (builder.inttoptr(values[0], pointer), number(0), number(3), number(1)))
        return context.get_dummy_value()

    return numba.void(numba.uintp), emit


fetch_line: Callable[[Any], None] = numba.extending.intrinsic(_fetch_line)
"""A hint that the memory at this address will be read soon. No address can make it fail."""


@inner
def prefetch(values: Array) -> None:
    """Of their first kilobyte. The CPU follows on by itself."""
    for offset in range(0, min(values.nbytes, 1024), CACHE_LINE):
        fetch_line(values.ctypes.data + np.uintp(offset))
