"""Choose what does the arithmetic. A fast path is used only once it has equalled the reference."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain
from math import inf

import numpy as np

from ....common.errors import StillwebError, require, unknown
from ....common.workers import Spread, core_count, in_threads
from ....corpus.tables import Array
from ....corpus.words import cause_of
from . import rules
from .layers import Arithmetic, Linear, Norm, Tower
from .reference import Reference

VARIABLE = "STILLWEB_INT8"
_TOKENS_IN_CACHE = 192
Engine = Callable[[Tower, Sequence[Array]], list[Array]]
"""Gives each input's `Tower.states`."""


def engine() -> Engine:
    """A GPU is used if the program has loaded torch anyway: importing it takes longer than many queries."""
    if not (name := os.environ.get(VARIABLE)):
        torch = sys.modules.get("torch")
        name = "cuda" if torch and torch.cuda.is_available() else "cpu"
    if name not in _ENGINES:
        raise unknown(f"value of {VARIABLE}", name, _ENGINES)
    return _checked(name)


@cache
def _checked(name: str) -> Engine:
    make, fallback = _ENGINES[name]
    try:
        return make()
    except StillwebError:
        raise
    except Exception as error:  # From a compiler or a driver.
        cause = f"The integer encoders' {name} path failed its check: {cause_of(error)}."
        warnings.warn(f"{cause} The {fallback} path gives the right results instead.", stacklevel=1)
        return _checked(fallback)


def check(ops: Arithmetic) -> None:
    for (name, found), (_, wanted) in zip(_trials(ops), _trials(Reference()), strict=True):
        if ops.unload(found).tobytes() != wanted.tobytes():
            raise ArithmeticError(f"{name} differs from the reference")


def _trials(ops: Arithmetic) -> Iterator[tuple[str, Array]]:
    chance = np.random.default_rng(0)

    def floats(*shape: int) -> Array:
        return chance.standard_normal(shape, np.float32)

    x, layer = (
        floats(2, 19, 1152),
        Linear.of(chance.integers(-127, 128, (70, 1152)), floats(70) / 1e3, floats(70)),
    )
    yield "a linear layer", ops.linear(ops.load(x), layer, rules.GATES["gelu"])
    yield "a norm", ops.norm(ops.load(x), Norm(floats(1152), floats(1152), 1e-6))
    for is_causal in (False, True):
        yield "attention", ops.attend(ops.load(x), 6, is_causal, 19)
    # A row of odd width is not rotated, so these reach the largest sums, on which some instructions saturate.
    signs = np.array([[1], [-1]], np.float32)
    largest = Linear.of(signs * np.full(2049, 127), floats(2), floats(2))
    yield "the largest sum", ops.linear(ops.load(signs[None] * rules.rotation_signs(2049)), largest)


def _batches(inputs: Sequence[Array], most_tokens: float) -> list[list[int]]:
    """Inputs of one length go together. None is padded, so none can change another's result."""
    by_length: dict[int, list[list[int]]] = {}
    for place, each in enumerate(inputs):
        batches = by_length.setdefault(len(each), [[]])
        if len(batches[-1]) * len(each) >= most_tokens:
            batches.append([])
        batches[-1].append(place)
    return [batch for batches in by_length.values() for batch in batches]


def _states(
    ops: Arithmetic, tower: Tower, inputs: Sequence[Array], batches: list[list[int]], spread: Spread = map
) -> list[Array]:
    results = spread(lambda places: tower.states(ops, np.stack([inputs[each] for each in places])), batches)
    found = dict(zip(chain(*batches), chain(*results), strict=True))
    return [found[place] for place in range(len(inputs))]


def in_batches(ops: Arithmetic) -> Engine:
    return lambda tower, inputs: _states(ops, tower, inputs, _batches(inputs, inf))


def _on_cpu() -> Engine:
    from .compiled import Compiled

    check(Compiled(1))

    def states(tower: Tower, inputs: Sequence[Array]) -> list[Array]:
        batches = _batches(inputs, _TOKENS_IN_CACHE)
        ops = Compiled(-(-core_count() // len(batches)))
        return _states(ops, tower, inputs, batches, in_threads if len(batches) > 1 else map)

    return states


def _on_cuda() -> Engine:
    require("models", f"{VARIABLE}=cuda", "torch")
    from .on_gpu import OnDevice

    check(ops := OnDevice("cuda"))
    return in_batches(ops)


_ENGINES: dict[str, tuple[Callable[[], Engine], str]] = {
    "cuda": (_on_cuda, "cpu"),
    "cpu": (_on_cpu, "reference"),
    "reference": (lambda: in_batches(Reference()), ""),
}
