"""Find a query's terms in the vocabulary."""

import numpy as np

from ...corpus.tables import Array
from .compiling import checked, checked_inner, wide


@checked_inner
def _find(table: Array, offsets: Array, wanted: Array) -> int:
    low, high = 0, len(offsets) - 1
    while low < high:
        middle = (low + high) // 2
        start, length = offsets[middle], offsets[middle + 1] - offsets[middle]
        order = length - len(wanted)
        for place in range(min(length, len(wanted))):
            if table[start + place] != wanted[place]:
                order = wide(table[start + place]) - wide(wanted[place])
                break
        if order == 0:
            return middle
        low, high = (middle + 1, high) if order < 0 else (low, middle)
    return -1


@checked
def look_up(spelled: bytes, table: Array, offsets: Array, numbers: Array) -> Array:
    """For terms that each end with a line feed: the distinct known ones' numbers, and their counts."""
    text, found = np.frombuffer(spelled, np.uint8), np.zeros((len(spelled), 2), np.int64)
    count = start = 0
    for end in range(len(text)):
        if text[end] == 10:
            place, start = _find(table, offsets, text[start:end]), end + 1
            if place >= 0:
                row = 0
                while row < count and found[row, 0] != numbers[place]:
                    row += 1
                found[row, 0], found[row, 1], count = numbers[place], found[row, 1] + 1, max(count, row + 1)
    return found[:count]
