"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
wide: Callable[[Any], int] = cast(Any, np.int64)
"""Compiled code keeps a number at its array's width unless it is told otherwise."""


def compiled(function: Function, **options: Any) -> Function:
    """Kept on disk where a folder can be written. Other threads run meanwhile."""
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
