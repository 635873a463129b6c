"""A whole search for plain words, from its terms to the JSON of its hits, without a Python object between."""

import numpy as np

from ...corpus.tables import Array
from ..text.snippets import SNIPPET_LENGTH
from .bm25 import best
from .compiling import checked, checked_inner, inner, prefetch
from .snippets import snippets
from .terms import look_up

Rows = tuple[Array, Array]
"""A table's bytes, and where each row starts."""

_QUOTE, _BACKSLASH, _LINE = map(ord, '"\\\n')
_ID, _TITLE, _OPENING, _URL, _AFTER_URL, _SNIPPET, _SCORE, _ESCAPE, _DIGITS = (
    np.frombuffer(each, np.uint8)
    for each in (
        *(b'"id":', b'"title":', b'{"id":', b',"url":"', b'","title":', b',"snippet":"', b'","score":'),
        *(b"\\u00", b"0123456789abcdef"),
    )
)
_MARKS_AND_SCORE, _LONGEST_ESCAPE, _DEEPEST = 80, 6, 120
U = np.uint64


@inner
def _put(out: Array, at: int, data: Array) -> int:
    for place in range(len(data)):
        out[U(at + place)] = data[place]
    return at + len(data)


@checked
def _string_after(key: Array, row: Array) -> Array:
    """With its quotes, as it is stored. No key can be spelled inside a string, whose quotes are escaped."""
    start = matched = 0
    while matched < len(key):
        start, matched = (start, matched + 1) if row[start + matched] == key[matched] else (start + 1, 0)
    start, end = start + len(key), start + len(key) + 1
    while row[end] != _QUOTE:
        end += 1 + (row[end] == _BACKSLASH)
    return row[start : end + 1]


@inner
def _put_ascii(out: Array, at: int, points: Array) -> bool:
    """Copy them as bytes. Was that all they needed?"""
    is_odd = False
    for place in range(len(points)):
        point = points[place]
        out[U(at + place)] = point
        is_odd |= (point < 0x20) | (point >= 0x80) | (point == _QUOTE) | (point == _BACKSLASH)
    return not is_odd


@inner
def _put_text(out: Array, at: int, points: Array) -> int:
    """As JSON in UTF-8. They hold no white space but spaces."""
    if _put_ascii(out, at, points):
        return at + len(points)
    for point in points:
        if point in (_QUOTE, _BACKSLASH, 8):
            out[at], out[at + 1], at = _BACKSLASH, ord("b") if point == 8 else point, at + 2
        elif point < 0x20:
            at = _put(out, at, _ESCAPE)
            out[at], out[at + 1], at = _DIGITS[point >> 4 & 1], _DIGITS[point & 15], at + 2
        elif point < 0x80:
            out[at], at = point, at + 1
        else:
            more = 1 + (point >= 0x800) + (point >= 0x10000)
            out[at] = 0xFF80 >> more | point >> 6 * more
            for place in range(1, more + 1):
                out[at + place] = 0x80 | point >> 6 * (more - place) & 0x3F
            at += more + 1
    return at


@inner
def _put_number(out: Array, at: int, number: int) -> int:
    power = 1
    while power <= number // 10:
        power *= 10
    while power:
        out[at], at, power = _DIGITS[number // power % 10], at + 1, power // 10
    return at


@checked
def _row(table: Rows, number: int) -> Array:
    return table[0][table[1][number] : table[1][number + 1]]


@checked_inner
def _without_duplicates(found: Array, groups: Array) -> int:
    """Move the best row of each group to the front, and count them."""
    count = 0
    for row in range(len(found)):
        is_new = True
        for earlier in range(count):
            is_new &= groups[found[earlier, 0]] != groups[found[row, 0]]
        found[count, 0], found[count, 1], count = found[row, 0], found[row, 1], count + is_new
    return count


@checked
def reply(
    spelled: bytes,
    k: int,
    offset: int,
    vocabulary: tuple[Array, Array, Array],
    postings: tuple[Array, Array, Array, Array, Array, Array],
    passages: tuple[Array, ...],
    pages: tuple[Array, Array, Rows, Rows],
) -> Array:
    """Empty if a map must be filled first, or if duplicates crowd the results."""
    (allowed, groups, fields, urls), terms, depth = pages, look_up(spelled, *vocabulary), k + offset
    while True:
        found = best(terms, *postings, allowed, depth)
        if depth > _DEEPEST or (len(found) and found[0, 0] < 0):
            return np.empty(0, np.uint8)
        for row in range(len(found)):  # Their waits for memory overlap if all are asked for now.
            record = found[row, 0]
            prefetch(groups[record : record + 1])
            prefetch(fields[1][record : record + 2])
            prefetch(urls[1][record : record + 2])
        count = _without_duplicates(found, groups)
        if count >= k + offset or len(found) < depth:
            break
        depth *= 3

    found = found[offset : min(count, k + offset)]
    records, room = np.empty(len(found), np.int64), 2
    for row in range(len(found)):
        record = records[row] = found[row, 0]
        prefetch(_row(fields, record))
        prefetch(_row(urls, record))
        room += 2 * len(_row(fields, record)) + len(_row(urls, record))
    points = snippets(records, terms, *passages)
    out = np.empty(room + len(found) * (_LONGEST_ESCAPE * SNIPPET_LENGTH + _MARKS_AND_SCORE), np.uint8)
    out[0], at, start = ord("["), 1, 0
    for row in range(len(found)):
        stored, end = _row(fields, records[row]), start
        while points[end] != _LINE:
            end += 1
        at = _put(out, _put(out, at, _OPENING), _string_after(_ID, stored))
        at = _put(out, _put(out, at, _URL), _row(urls, records[row]))  # A URL's quotes are percent-encoded.
        at = _put(out, _put(out, at, _AFTER_URL), _string_after(_TITLE, stored))
        at = _put_text(out, _put(out, at, _SNIPPET), points[start:end])
        at = _put_number(out, _put(out, at, _SCORE), found[row, 1])
        out[at], out[at + 1], at, start = ord("}"), ord(","), at + 2, end + 1
    at -= len(found) > 0
    out[at] = ord("]")
    return out[: at + 1]
