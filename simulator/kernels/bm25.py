"""The best records for a query, by MaxScore (Turtle and Flood, 1995) over windows of records.

Terms whose highest impacts together cannot beat the k-th best score are only looked up, for records that
the other terms bring. Records come in order and must beat that score, so a tie goes to the earlier.

The k-th highest impact of any one term is a score that k records reach, so the search starts from there.
"""

import numpy as np

from ...corpus.tables import Array
from . import RANKS
from .compiling import checked, compiled, inner, wide

_FIRST_WINDOW, _WINDOW = 1024, 4096
_DENSE = 8
"""A term is added for a whole window, not looked up, if it has under this many postings a candidate."""
_STRIDE = 32
U = np.uint64


@checked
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


@inner
def _seek(records: Array, at: int, end: int, wanted: int) -> int:
    """The first place from `at` whose record is not before the wanted one."""
    step = 8
    while at + step < end and records[U(at + step)] < wanted:
        at, step = at + step, step * 2
    length = min(step + 1, end - at)
    while length > 1:
        half = length >> 1
        at += half * (records[U(at + half - 1)] < wanted)
        length -= half
    return at + (length > 0 and records[U(at)] < wanted)


@inner
def _sink(heap: Array, key: int) -> None:
    """Replace the least."""
    place = 0
    while 2 * place + 1 < len(heap):
        child = 2 * place + 1
        if child + 1 < len(heap) and heap[child + 1] < heap[child]:
            child += 1
        if heap[child] >= key:
            break
        heap[place], place = heap[child], child
    heap[place] = key


@compiled
def _note_top(impacts: Array, top: Array) -> None:
    heap = np.zeros(RANKS[-1], np.int64)
    for impact in impacts:
        if impact > heap[0]:
            _sink(heap, impact)
    ordered = _emptied(heap)
    # The first comes last: other threads take it as the sign that all are there.
    for level in range(len(RANKS) - 1, -1, -1):
        top[level] = ordered[RANKS[level] - 1]


@checked
def _lists(terms: Array, first: Array, impacts: Array, top: Array) -> Array:
    """For each term: where it is, its end, its count and its bound. The least bound comes first."""
    lists = np.empty((len(terms), 4), np.int64)
    for row in range(len(terms)):
        term, count = terms[row, 0], terms[row, 1]
        start, end = first[term], first[term + 1]
        if not 0 <= start <= end <= len(impacts):
            raise IndexError
        if top[term, 0] == 0:
            _note_top(impacts[start:end], top[term])
        place, bound = row, count * top[term, 0]
        while place and lists[place - 1, 3] > bound:
            for column in range(4):
                lists[place, column] = lists[place - 1, column]
            place -= 1
        lists[place, 0], lists[place, 1], lists[place, 2], lists[place, 3] = start, end, count, bound
    return lists


@checked
def best(
    terms: Array, first: Array, records: Array, impacts: Array, top: Array, allowed: Array, k: int
) -> Array:
    """Rows of (record, score), best first. `top` remembers each term's impacts at `RANKS`."""
    lists, reached = _lists(terms, first, impacts[: len(records)], top), 0
    for row in range(len(terms)):
        for level in range(len(RANKS)):
            if k <= RANKS[level]:
                reached = max(reached, terms[row, 1] * top[terms[row, 0], level])
    keys = _search(lists.copy(), records, impacts, allowed, k, max(reached - 1, 0))
    if keys[-1] == 0 and reached > 1:  # Some of those that reach it are not allowed.
        keys = _search(lists, records, impacts, allowed, k, 0)
    rows, count = np.empty((k, 2), np.int64), 0
    for key in keys:
        rows[count, 0], rows[count, 1] = 0xFFFFFFFF - (key & 0xFFFFFFFF), key >> 32
        if key == 0:
            break
        count += 1
    return rows[:count]


@compiled
def _search(lists: Array, records: Array, impacts: Array, allowed: Array, k: int, too_low: int) -> Array:
    """Keys, best first: the score, and below it the record's complement. 0 stands for none."""
    heap = np.zeros(k, np.int64)
    sums, scores = np.zeros(_WINDOW, np.int32), np.empty(_WINDOW, np.int32)
    candidates = np.empty(_WINDOW, np.int32)
    optional = slack = 0
    width, mask = _FIRST_WINDOW, U(_WINDOW - 1)
    while True:
        least = max(heap[0] >> 32, too_low)
        while optional < len(lists) and slack + lists[optional, 3] <= least:
            slack, optional = slack + lists[optional, 3], optional + 1
        base, left = len(allowed), 0
        for row in range(optional, len(lists)):
            if lists[row, 0] < lists[row, 1]:
                base, left = min(base, wide(records[lists[row, 0]])), left + 1
        if base >= len(allowed):
            break
        end, count, floor = min(base + width, len(allowed)), 0, least - slack
        width = min(2 * width, _WINDOW)

        for row in range(optional, len(lists)):
            at, weight = lists[row, 0], lists[row, 2]
            if at == lists[row, 1] or records[U(at)] >= end:
                continue
            lists[row, 0] = beyond = _seek(records, at + 1, lists[row, 1], end)
            if left == 1:
                needed = floor // weight
                for start in range(at, beyond, _STRIDE):
                    if start + _STRIDE <= beyond:
                        most = np.uint16(0)
                        for place in range(_STRIDE):
                            most = max(most, impacts[U(start + place)])
                        if most <= needed:
                            continue
                    for place in range(start, min(start + _STRIDE, beyond)):
                        candidates[U(count) & mask] = U(records[U(place)] - base) & mask
                        scores[U(count) & mask] = impacts[U(place)] * weight
                        count += impacts[U(place)] > needed
            else:
                for place in range(at, beyond):
                    slot = U(records[U(place)] - base) & mask
                    before = sums[slot]
                    sums[slot] = after = before + impacts[U(place)] * weight
                    candidates[U(count) & mask] = slot
                    count += (before <= floor) & (after > floor)
        if left > 1:
            count = _gather(sums, candidates, scores, count, floor)
        count, unseen = min(count, _WINDOW), slack

        for row in range(optional - 1, -1, -1):
            if count == 0:
                break
            stop, weight, unseen = lists[row, 1], lists[row, 2], unseen - lists[row, 3]
            at, kept = _seek(records, lists[row, 0], stop, base), 0
            beyond = _seek(records, at, stop, end)
            if beyond - at < _DENSE * count:
                for place in range(at, beyond):
                    sums[U(records[U(place)] - base) & mask] = impacts[U(place)] * weight
                for place in range(count):
                    scores[place] += sums[U(candidates[place])]
                _clear(sums)
            else:
                for place in range(count):
                    at = _seek(records, at, beyond, base + candidates[place])
                    if at < beyond and records[U(at)] == base + candidates[place]:
                        scores[place] += impacts[U(at)] * weight
            lists[row, 0] = beyond
            for place in range(count):
                candidates[U(kept)], scores[U(kept)] = candidates[place], scores[place]
                kept += scores[place] + unseen > least
            count = kept

        for place in range(count):
            record = base + candidates[place]
            key = wide(scores[place]) << 32 | (0xFFFFFFFF - record)
            if key > heap[0] and record < len(allowed) and allowed[record]:
                _sink(heap, key)
    return _emptied(heap)


@inner
def _clear(sums: Array) -> None:
    """Assigning to a slice is many times slower."""
    for slot in range(_WINDOW):
        sums[slot] = 0


@inner
def _gather(sums: Array, candidates: Array, scores: Array, count: int, floor: int) -> int:
    """Put the candidates in order with their sums, and clear those."""
    if count <= 24:
        for place in range(1, count):
            slot = candidates[place]
            while place and candidates[place - 1] > slot:
                candidates[place] = candidates[place - 1]
                place -= 1
            candidates[place] = slot
    else:
        count = 0
        for start in range(0, _WINDOW, _STRIDE):
            most = np.int32(0)
            for slot in range(_STRIDE):
                most = max(most, sums[U(start + slot)])
            for slot in range(start, start + _STRIDE * (most > floor)):
                candidates[U(count)] = slot
                count += sums[U(slot)] > floor
    for place in range(count):
        scores[place] = sums[U(candidates[place])]
    _clear(sums)
    return count


@compiled
def _emptied(heap: Array) -> Array:
    """Its keys, the highest first."""
    ordered = np.empty_like(heap)
    for place in range(len(heap) - 1, -1, -1):
        ordered[place] = heap[0]
        _sink(heap, 2**62)
    return ordered
