"""The twins of `encoders/integer/reference.py`. Each takes the same steps in the same order."""

from math import sqrt
from typing import Any

import numpy as np

from ...corpus.tables import Array
from ..encoders.integer import rules
from .compiling import numeric, numeric_inner
from .tiles import COLUMNS, OFFSET, ROWS, byte_tile, float_tile

F: Any = np.float32
N: Any = np.int32
_PANEL, _MAGNITUDE = 16, 0x7FFFFFFF
_E4, _E3, _E2, _E1, _E0 = rules.EXP_TERMS


@numeric_inner
def _step(peak: float, levels: int) -> Any:
    return max(peak, F(rules.LEAST_PEAK)) * F(1 / levels)


@numeric_inner
def _peak(row: Array) -> Any:
    """Compared as integers, which the compiler is free to do in any order."""
    most = N(0)
    for place in range(len(row)):
        most = max(most, N(F(row[place]).view(N) & _MAGNITUDE))
    return N(most).view(F)


@numeric_inner
def _ordered(bits: int) -> Any:
    """From a float's bits to an integer that sorts alike, and back."""
    return N(bits ^ ((bits >> 31) & _MAGNITUDE))


@numeric_inner
def _exp(x: float) -> Any:
    x = min(max(x, F(-rules.EXP_LIMIT)), F(rules.EXP_LIMIT)) * F(0.5**rules.EXP_SQUARINGS)
    power = (((F(_E4) * x + F(_E3)) * x + F(_E2)) * x + F(_E1)) * x + F(_E0)
    for _ in range(rules.EXP_SQUARINGS):
        power = power * power
    return power


@numeric_inner
def _butterflies(source: Array, sums: Array, differences: Array) -> None:
    for place in range(len(sums)):
        even, odd = source[2 * place], source[2 * place + 1]
        sums[place], differences[place] = even + odd, even - odd


@numeric_inner
def _padded(count: int, unit: int) -> int:
    return (count + unit - 1) // unit * unit


@numeric
def to_bytes(x: Array, signs: Array, stages: int, whole: Array, steps: Array) -> None:
    """Rotates and rounds each row of `x` into `whole`."""
    width, buffers = x.shape[1], np.empty((2, x.shape[1]), F)
    for row in range(len(x)):
        given, first, out = x[row], buffers[0], whole[row]
        for place in range(width):
            first[place] = given[place] * signs[place]
        for stage in range(stages):
            target = buffers[1 - stage % 2]
            _butterflies(buffers[stage % 2], target[: width // 2], target[width // 2 :])
        rotated = buffers[stages % 2]
        steps[row] = step = _step(_peak(rotated), rules.BYTE_LEVELS)
        for place in range(width):
            out[place] = N(np.rint(rotated[place] / step)) + OFFSET


@numeric
def linear(
    whole: Array,
    row_steps: Array,
    panels: Array,
    steps: Array,
    bias: Array,
    sums: Array,
    gate: Array,
    out: Array,
    start: int,
    end: int,
) -> None:
    """Fills the columns from `start` to `end`. `whole` is padded to whole tiles, and `gate` may be empty."""
    span = 256  # So many columns' weights stay in the cache, and their sums are finished while there.
    products = np.empty((len(whole), span + _PANEL), N)
    for first in range(start, end, span):
        last = min(first + span, end)
        for column in range(first, last, COLUMNS):
            for row in range(0, len(whole), ROWS):
                byte_tile(
                    whole[row].ctypes.data,
                    whole.strides[0],
                    panels[column // _PANEL].ctypes.data,
                    panels.strides[0],
                    panels.shape[1],
                    products[row, column - first :].ctypes.data,
                    products.strides[0],
                )
        own_steps, own_bias, own_sums = steps[first:last], bias[first:last], sums[first:last]
        for row in range(len(out)):
            found, y, step = products[row], out[row, first:last], row_steps[row]
            for place in range(len(y)):
                total = N(found[place] - N(OFFSET * own_sums[place]))
                y[place] = F(total) * step * own_steps[place] + own_bias[place]
            if len(gate):
                _gate(y, gate[0], gate[1], gate[2])


@numeric_inner
def _gate(y: Array, a: float, b: float, c: float) -> None:
    for place in range(len(y)):
        near = min(max(y[place], F(-rules.GATE_LIMIT)), F(rules.GATE_LIMIT))
        square = near * near
        y[place] = y[place] / (_exp(-(((square * c + b) * square + a) * near)) + F(1))


@numeric
def norm(x: Array, gain: Array, bias: Array, epsilon: float, out: Array) -> None:
    share = 1 / x.shape[1]
    for row in range(len(x)):
        given, y = x[row], out[row]
        step, total, squares = _step(_peak(given), rules.FINE_LEVELS), 0, 0
        for place in range(len(y)):
            y[place] = whole = np.rint(given[place] / step)
            total += N(whole)
            squares += N(whole) * N(whole)
        mean, wide = total * share, np.float64(step)
        factor = F(wide / sqrt(max(squares * share - mean * mean, 0.0) * wide * wide + epsilon))
        for place in range(len(y)):
            y[place] = (y[place] - F(mean)) * factor * gain[place] + bias[place]


@numeric_inner
def _multiply(left: Array, panels: Array, out: Array) -> None:
    for column in range(0, out.shape[1], COLUMNS):
        float_tile(
            left.ctypes.data,
            left.strides[0],
            panels[column // _PANEL].ctypes.data,
            panels.strides[0],
            panels.shape[1],
            out[0, column:].ctypes.data,
            out.strides[0],
        )


@numeric_inner
def _weigh(scores: Array, query_step: float, key_steps: Array) -> Any:
    """Turns one query's products with the keys into whole weights, and gives their sum."""
    most, total, weights = N(-_MAGNITUDE), 0, N(0)
    for key in range(len(scores)):
        scores[key] = score = scores[key] * query_step * key_steps[key]
        most = max(most, _ordered(F(score).view(N)))
    highest = N(_ordered(most)).view(F)
    for key in range(len(scores)):
        scores[key] = share = np.rint(_exp(scores[key] - highest) * F(rules.FINE_LEVELS))
        total += N(share)
    step = F(total) * F(1 / rules.ATTENTION_TOTAL)
    for key in range(len(scores)):
        scores[key] = weight = np.rint(scores[key] / step)
        weights = N(weights + N(weight))
    return F(weights)


@numeric_inner
def _round_row(row: Array, levels: int, out: Array) -> Any:
    step = _step(_peak(row), levels)
    for place in range(len(row)):
        out[place] = np.rint(row[place] / step)
    return step


@numeric
def attend(mixed: Array, levels: int, is_causal: bool, out: Array, start: int, end: int) -> None:
    """For a run of heads. `mixed` is [token, 3, head, feature], and `out` is [token, head, feature]."""
    tokens, width = len(mixed), mixed.shape[3]
    keys = np.zeros((_padded(tokens, COLUMNS) // _PANEL, width, _PANEL), F)
    values = np.zeros((_padded(width, COLUMNS) // _PANEL, tokens, _PANEL), F)
    queries, scores = np.zeros((ROWS, width), F), np.zeros((ROWS, len(keys) * _PANEL), F)
    results, one = np.zeros((ROWS, len(values) * _PANEL), F), np.zeros(len(values) * _PANEL, F)
    key_steps, value_steps = np.empty(tokens, F), np.empty(width, F)
    query_steps, totals = np.empty(ROWS, F), np.empty(ROWS, F)
    for head in range(start, end):
        value_steps[:] = 0
        for token in range(tokens):
            key_steps[token], value = _round_row(mixed[token, 1, head], levels, one), mixed[token, 2, head]
            for place in range(width):
                keys[token // _PANEL, place, token % _PANEL] = one[place]
            for place in range(width):
                value_steps[place] = max(value_steps[place], abs(value[place]))
        for place in range(width):
            value_steps[place] = _step(value_steps[place], rules.VALUE_LEVELS)
        for token in range(tokens):
            value = mixed[token, 2, head]
            for place in range(width):
                one[place] = np.rint(value[place] / value_steps[place])
            for panel in range(len(values)):
                for place in range(_PANEL):
                    values[panel, token, place] = one[panel * _PANEL + place]
        for first in range(0, len(out), ROWS):
            count = min(ROWS, len(out) - first)
            for row in range(count):
                step = _round_row(mixed[first + row, 0, head], levels, queries[row])
                query_steps[row] = step * F(1 / sqrt(width))
            _multiply(queries, keys, scores)
            for row in range(count):
                seen = first + row + 1 if is_causal else tokens
                totals[row] = _weigh(scores[row, :seen], query_steps[row], key_steps)
                scores[row, seen:tokens] = 0
            _multiply(scores, values, results)
            for row in range(count):
                result, y, total = results[row], out[first + row, head], totals[row]
                for place in range(width):
                    y[place] = result[place] * value_steps[place] / total
