"""The innermost loop of a matrix product, written for this CPU's instructions.

A tile is a few rows times a few vectors of columns, whose sums all stay in registers. The right-hand
matrix lies in panels of 16 columns. One step takes 4 bytes of each row and column: four int8, or a float32.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numba.extending
from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target

_PANEL, _STEP = 16, 4
_I8, _I16, _I32, _F32 = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.FloatType()
AddProducts = Callable[[Any, Any, Any, Any], Any]
"""Emits sums + row * columns, given the builder and those three vectors."""


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _as_bytes(builder: Any, vector: Any) -> Any:
    return builder.bitcast(vector, ir.VectorType(_I8, _STEP * vector.type.count))


def _vnni(builder: Any, sums: Any, row: Any, columns: Any) -> Any:
    return _call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * sums.type.count}", sums.type, sums, row, columns)


def _avx2(builder: Any, sums: Any, row: Any, columns: Any) -> Any:
    """Pairs of products saturate at 16 bits. With the row's signs moved to the columns, they stay within."""
    row, columns, halves = _as_bytes(builder, row), _as_bytes(builder, columns), ir.VectorType(_I16, 16)
    sizes = _call(builder, "llvm.x86.avx2.psign.b", row.type, row, row)
    signed = _call(builder, "llvm.x86.avx2.psign.b", row.type, columns, row)
    pairs = _call(builder, "llvm.x86.avx2.pmadd.ub.sw", halves, sizes, signed)
    return builder.add(sums, _call(builder, "llvm.x86.avx2.pmadd.wd", sums.type, pairs, halves([1] * 16)))


def _sdot(builder: Any, sums: Any, row: Any, columns: Any) -> Any:
    row, columns = _as_bytes(builder, row), _as_bytes(builder, columns)
    return _call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", sums.type, sums, row, columns)


def _portable(builder: Any, sums: Any, row: Any, columns: Any) -> Any:
    def pair_sums(vector: Any) -> Any:
        half = vector.type.count // 2
        places = (ir.VectorType(_I32, half)(list(range(first, 2 * half, 2))) for first in (0, 1))
        return builder.add(*(builder.shuffle_vector(vector, vector, each) for each in places))

    count = _STEP * sums.type.count
    factors = (builder.sext(_as_bytes(builder, each), ir.VectorType(_I16, count)) for each in (row, columns))
    pairs = builder.sext(pair_sums(builder.mul(*factors)), ir.VectorType(_I32, count // 2))
    return builder.add(sums, pair_sums(pairs))


def _floats(builder: Any, sums: Any, row: Any, columns: Any) -> Any:
    """Only for whole numbers whose sums float32 holds, where fusing the two operations changes nothing."""
    return _call(builder, f"llvm.fmuladd.v{sums.type.count}f32", sums.type, row, columns, sums)


class Instructions(NamedTuple):
    feature: str
    add_products: AddProducts
    lanes: int
    rows: int
    vectors: int
    offset: int = 0
    """Added to each byte of a row, where the instruction takes those as unsigned."""


_CHOICES = (
    Instructions("avx512vnni", _vnni, 16, 6, 4, 128),
    Instructions("avxvnni", _vnni, 8, 6, 2, 128),
    Instructions("avx2", _avx2, 8, 4, 2),
    Instructions("dotprod", _sdot, 4, 4, 4),
)
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
CHOSEN = next(
    (each for each in _CHOICES if f"+{each.feature}" in _FEATURES), Instructions("none", _portable, 4, 2, 4)
)
ROWS, COLUMNS, OFFSET = CHOSEN.rows, CHOSEN.lanes * CHOSEN.vectors, CHOSEN.offset


def _tile(element: Any, add_products: AddProducts) -> Callable[..., None]:
    """Makes `tile(left, row_bytes, right, panel_bytes, steps, out, out_row_bytes)`, which takes addresses."""
    vector = ir.VectorType(element, CHOSEN.lanes)
    columns = range(0, COLUMNS, CHOSEN.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, row_bytes, right, panel_bytes, steps, out, out_row_bytes = values

        def at(kind: Any, start: Any, *terms: tuple[Any, int]) -> Any:
            offset = start.type(0)
            for value, times in terms:
                offset = builder.add(offset, builder.mul(value, value.type(times)))
            return builder.bitcast(
                builder.gep(builder.inttoptr(start, _I8.as_pointer()), [offset]), kind.as_pointer()
            )

        size = left.type(_STEP)
        sums = [[cgutils.alloca_once_value(builder, vector(None)) for _ in columns] for _ in range(ROWS)]
        with cgutils.for_range(builder, steps) as loop:
            panels = [
                at(
                    vector,
                    right,
                    (panel_bytes, each // _PANEL),
                    (loop.index, _PANEL * _STEP),
                    (size, each % _PANEL),
                )
                for each in columns
            ]
            loaded = [builder.load(each, align=1) for each in panels]
            for row, totals in enumerate(sums):
                one = builder.load(at(element, left, (row_bytes, row), (loop.index, _STEP)), align=1)
                first = builder.insert_element(vector(None), one, _I32(0))
                spread = builder.shuffle_vector(first, first, ir.VectorType(_I32, CHOSEN.lanes)(None))
                for total, each in zip(totals, loaded, strict=True):
                    builder.store(add_products(builder, builder.load(total), spread, each), total)
        for row, totals in enumerate(sums):
            for total, column in zip(totals, columns, strict=True):
                builder.store(
                    builder.load(total), at(vector, out, (out_row_bytes, row), (size, column)), align=1
                )
        return context.get_dummy_value()

    def typed(context: Any, a: Any, b: Any, c: Any, d: Any, e: Any, f: Any, g: Any) -> Any:
        return numba.void(*[numba.intp] * 7), emit

    tile: Callable[..., None] = numba.extending.intrinsic(typed)
    return tile


byte_tile, float_tile = _tile(_I32, CHOSEN.add_products), _tile(_F32, _floats)
