"""The best records for a query, exactly, while reading little of its common terms' postings.

Rare terms' postings are summed, a window of records at a time. A common term is only looked up, through
its map, for records that could still enter the top k. Records without a rare term come last, from one
common term after another, until the highest impacts of those left cannot reach the top k (MaxScore, by
Turtle and Flood, 1995).

A key is a score with the record's complement below it, so a tie goes to the earlier record.
A map has a word for each 32 records: a bit for each that has the term, and above them how many came before.
"""

import numpy as np

from ...corpus.tables import Array
from .compiling import checked, count_bits, inner, wide

_WINDOW, _STRIDE, _CHUNK = 8192, 32, 512
_MOST_LOOKED_UP = 8
"""Each may be looked up for the records of all the others, so further ones are summed."""
_LOW = 0xFFFFFFFF
AT, END, COUNT, MAP, BOUND = range(5)
U = np.uint64


@checked
def fill_map(records: Array, words: Array) -> None:
    at = 0
    for word in range(len(words)):
        bits, before = 0, at
        while at < len(records) and records[at] >> 5 == word:
            bits, at = bits | 1 << (records[at] & 31), at + 1
        words[word] = before << 32 | bits


@checked
def best(
    terms: Array,
    first: Array,
    records: Array,
    impacts: Array,
    map_of: Array,
    maps: Array,
    highest: Array,
    allowed: Array,
    k: int,
) -> Array:
    """Rows of (record, score), best first. Or (-1, term), if that term's map must be filled first."""
    lists, rows = np.empty((len(terms), 5), np.int64), np.empty((k, 2), np.int64)
    common = 0
    for row in range(len(terms)):
        term, count = terms[row, 0], terms[row, 1]
        start, end, own = first[term], first[term + 1], map_of[term] - 1
        if not 0 <= start <= end <= min(len(records), len(impacts)) or len(allowed) > 32 * maps.shape[1]:
            raise IndexError
        if own >= 0 and highest[own] == 0:
            rows[0, 0], rows[0, 1] = -1, term
            return rows[:1]
        place, bound, common = row, count * highest[own] if own >= 0 else _LOW, common + (own >= 0)
        while place and lists[place - 1, BOUND] > bound:
            for column in range(5):
                lists[place, column] = lists[place - 1, column]
            place -= 1
        for column, value in enumerate((start, end, count, own, bound)):
            lists[place, column] = value
    common = min(common, _MOST_LOOKED_UP)

    heap, sums = np.zeros(k, np.int64), np.zeros(_WINDOW, np.int32)
    found, scores = np.empty(_WINDOW + 1, np.uint32), np.empty(_WINDOW, np.int32)
    _sum_rare(lists[common:], lists[:common], records, impacts, maps, allowed, heap, sums, found, scores)
    for row in range(common - 1, -1, -1):
        if _slack(lists[: row + 1]) < heap[0] >> 32:
            break
        # A record with an earlier term is in the heap, or has lost even with its whole score.
        taken = np.zeros(maps.shape[1], np.uint32)
        for key in heap:
            if key:
                taken[(_LOW - (key & _LOW)) >> 5] |= 1 << (~key & 31)
        _scan_common(lists[row], lists[:row], records, impacts, maps, allowed, heap, taken, found, scores)

    count = 0
    for place in range(k - 1, -1, -1):
        rows[place, 0], rows[place, 1], count = _LOW - (heap[0] & _LOW), heap[0] >> 32, count + (heap[0] > 0)
        _sink(heap, 2**62)
    return rows[:count]


@inner
def _sum_rare(
    rare: Array,
    common: Array,
    records: Array,
    impacts: Array,
    maps: Array,
    allowed: Array,
    heap: Array,
    sums: Array,
    found: Array,
    scores: Array,
) -> None:
    slack, mask, width = _slack(common), U(_WINDOW - 1), _WINDOW // 8
    while True:
        base = len(allowed)
        for row in range(len(rare)):
            if rare[row, AT] < rare[row, END]:
                base = min(base, wide(records[U(rare[row, AT])]))
        if base >= len(allowed):
            return
        end, seen, count, width = min(base + width, len(allowed)), 0, 0, min(2 * width, _WINDOW)
        for row in range(len(rare)):
            at, stop, weight = rare[row, AT], rare[row, END], rare[row, COUNT]
            while at < stop and records[U(at)] < end:
                slot = U(records[U(at)]) & mask
                before = sums[slot]
                sums[slot], found[U(min(seen, _WINDOW))] = before + impacts[U(at)] * weight, records[U(at)]
                at, seen = at + 1, seen + (before == 0)
            rare[row, AT] = at
        floor = (heap[0] >> 32) - slack
        for place in range(min(seen, _WINDOW)):
            record = found[place]
            score, sums[U(record) & mask] = sums[U(record) & mask], 0
            found[U(count)], scores[U(count)], count = record, score, count + (score >= floor)
        for place in range(_completed(common, impacts, maps, heap[0] >> 32, found, scores, count)):
            _offer(heap, allowed, found[place], scores[place])


@inner
def _scan_common(
    own: Array,
    others: Array,
    records: Array,
    impacts: Array,
    maps: Array,
    allowed: Array,
    heap: Array,
    taken: Array,
    found: Array,
    scores: Array,
) -> None:
    slack, weight = _slack(others), own[COUNT]
    for chunk in range(own[AT], own[END], _CHUNK):
        needed, count = ((heap[0] >> 32) - slack) // weight, 0
        for start in range(chunk, min(chunk + _CHUNK, own[END]), _STRIDE):
            if start + _STRIDE <= own[END]:
                most = np.uint16(0)
                for place in range(_STRIDE):
                    most = max(most, impacts[U(start + place)])
                if most < needed:
                    continue
            for place in range(start, min(start + _STRIDE, own[END])):
                found[U(count)], scores[U(count)] = records[U(place)], impacts[U(place)] * weight
                count += (impacts[U(place)] >= needed) & (records[U(place)] < len(allowed))
        for place in range(_completed(others, impacts, maps, heap[0] >> 32, found, scores, count)):
            if not taken[found[place] >> 5] >> (found[place] & 31) & 1:
                _offer(heap, allowed, found[place], scores[place])


@inner
def _slack(common: Array) -> int:
    """The most that these terms can add to a score."""
    total = 0
    for row in range(len(common)):
        total += common[row, BOUND]
    return total


@inner
def _completed(
    common: Array, impacts: Array, maps: Array, least: int, found: Array, scores: Array, count: int
) -> int:
    """Add these terms' impacts, and keep the records that reach `least`. Gives how many do."""
    floor = least - _slack(common)
    for row in range(len(common) - 1, -1, -1):
        words, start, weight = maps[common[row, MAP]], common[row, AT], common[row, COUNT]
        floor, kept = floor + common[row, BOUND], 0
        for place in range(count):
            record = found[place]
            word, bit = words[U(record >> 5)], wide(record & 31)
            has = word >> bit & 1
            posting = start + ((word >> 32) + count_bits(word & ((1 << bit) - 1)) & -has)
            score = scores[place] + (impacts[U(posting)] * weight & -has)
            found[U(kept)], scores[U(kept)], kept = record, score, kept + (score >= floor)
        count = kept
    return count


@inner
def _offer(heap: Array, allowed: Array, record: int, score: int) -> None:
    key = wide(score) << 32 | (_LOW - record)
    if key > heap[0] and allowed[record]:
        _sink(heap, key)


@inner
def _sink(heap: Array, key: int) -> None:
    """Replace the least."""
    place = 0
    while 2 * place + 1 < len(heap):
        child = 2 * place + 1
        child += child + 1 < len(heap) and heap[U(child + 1)] < heap[U(child)]
        if heap[U(child)] >= key:
            break
        heap[U(place)], place = heap[U(child)], child
    heap[U(place)] = key
