"""`text.snippets`, step for step, with its regular expressions written out."""

import numpy as np

from ...corpus.tables import Array
from ..text.snippet_rules import LEAD, LONG_LEAD, MAX_LABEL, MAX_MATCHES_A_TERM, REACH, SNIPPET_LENGTH
from .compiling import checked, checked_inner, inner, prefetch, wide

_LINE, _SPACE, _HASH, _QUOTE, _BAR, _DASH, _COLON = map(ord, "\n #>|-:")
_STOPS, _WIDE_STOPS = tuple(map(ord, ".!?")), tuple(map(ord, "。！？"))
_WIDE_SPACES = (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)
_NARROW_SPACES = np.uint64(sum(1 << point for point in range(64) if chr(point).isspace()))
_NARROW_BREAKS = np.uint64(sum(1 << point for point in (_LINE, *_STOPS)))
U = np.uint64


@inner
def _widened(data: Array, text: Array) -> bool:
    """Copy the bytes, which is all that ASCII needs. Was it ASCII?"""
    bits = np.uint8(0)
    for at in range(len(data)):
        text[at], bits = data[at], bits | data[at]
    return bool(bits < 0x80)


@checked
def _decoded(data: Array) -> Array:
    text, count, at = np.empty(len(data), np.int32), 0, 0
    if _widened(data, text):
        return text
    while at < len(data):
        point = np.int32(data[at])
        at += 1
        if point >= 0x80:
            more = 1 + (point >= 0xE0) + (point >= 0xF0)
            point &= 0x3F >> more
            for _ in range(more):
                point, at = point << 6 | data[at] & 0x3F, at + 1
        text[count] = point
        count += 1
    return text[:count]


@checked_inner
def _bits(number: int) -> int:
    count = 0
    while number >> count > 0:
        count += 1
    return count


@inner
def _below(values: Array, limit: int) -> int:
    """How many of the sorted values are less than the limit."""
    at, length = 0, len(values)
    while length > 1:
        half = length >> 1
        at, length = at + half * (values[U(at + half - 1)] < limit), length - half
    return at + (length > 0 and values[U(at)] < limit)


@inner
def _is_among(point: int, bits: np.uint64) -> bool:
    """Without a branch, which would be guessed wrong at every word."""
    return bool((point < 64) & (bits >> U(point & 63) & U(1) > 0))


@inner
def _next_break(text: Array, at: int) -> int:
    """Skip what cannot end a sentence."""
    while at < len(text) and not _is_among(text[U(at)], _NARROW_BREAKS) | (text[U(at)] >= 0x3000):
        at += 1
    return at


@checked
def _sentence_starts(text: Array) -> Array:
    """With 0 before them, and the text's length after."""
    starts, count, at, length = np.empty(len(text) + 2, np.int32), 1, _next_break(text, 0), len(text)
    starts[0] = 0
    while at < length:
        point, end = text[at], at + 1
        if point == _LINE:
            while end < length and text[end] in (_LINE, _SPACE, _HASH, _QUOTE, _BAR, _DASH):
                end += 1
        elif point in _STOPS and at and end < length and text[end] == _SPACE and not 65 <= text[at - 1] <= 90:
            while end < length and text[end] == _SPACE:
                end += 1
            end -= end < length and (97 <= text[end] <= 122 or 48 <= text[end] <= 57)
            if end == at + 1:
                at = _next_break(text, end)
                continue
        elif point not in _WIDE_STOPS:
            at = _next_break(text, end)
            continue
        starts[count], count, at = end, count + 1, _next_break(text, end)
    starts[count] = length
    return starts[: count + 1]


@checked_inner
def _label_end(text: Array, start: int) -> int:
    end = start
    while end < min(len(text), start + MAX_LABEL) and text[end] not in (_LINE, _COLON, _BAR):
        end += 1
    # Only a space can end a label before its longest run does.
    for at in range(end, max(end - 2, start), -1):
        after = text[at + 1] if at + 1 < len(text) else 0
        if at == len(text) or text[at] == _LINE or (text[at] == _SPACE and after == _BAR):
            return at
        if text[at] == _COLON and after in (_SPACE, _LINE):
            return at
    return start


@checked
def _label_score(tokens: Array, slots: Array, weights: Array, stop_words: Array) -> int:
    words = asked = total = 0
    for place in range(len(tokens)):
        is_new = True
        for earlier in range(place):
            is_new &= tokens[earlier] != tokens[place]
        if is_new and slots[place] >= 0:
            words, asked, total = words + 1, asked + 1, total + weights[slots[place]]
        elif is_new:
            words += _below(stop_words, tokens[place]) == _below(stop_words, tokens[place] + 1)
    return total * asked // max(words, 1)


@checked
def _best_start(
    text: Array, tokens: Array, offsets: Array, slots: Array, weights: Array, stop_words: Array
) -> int:
    sentences, tried = _sentence_starts(text), np.zeros(len(weights), np.int64)
    best, best_score, previous = 0, -1, -1
    for match in range(len(tokens)):
        if slots[match] < 0 or tried[slots[match]] == MAX_MATCHES_A_TERM:
            continue
        tried[slots[match]] += 1
        start = wide(sentences[_below(sentences, offsets[match] + 1) - 1])
        if offsets[match] - start > LONG_LEAD:
            start = wide(offsets[_below(offsets, offsets[match] - LEAD)])
        if start == previous:
            continue
        previous, sentence_end = start, min(sentences[_below(sentences, start + 1)], start + REACH)
        first = place = _below(offsets, start)
        score = in_reach = in_sentence = paired = 0  # A bit for each term.
        while place < len(tokens) and offsets[place] < start + REACH:
            slot = slots[place]
            if slot >= 0:
                bit = 1 << slot
                score, in_reach = score + 2 * weights[slot] * (not in_reach & bit), in_reach | bit
                if offsets[place] < sentence_end:
                    score, in_sentence = score + weights[slot] * (not in_sentence & bit), in_sentence | bit
                    if slot and place and slots[place - 1] == slot - 1 and not paired & bit:
                        score, paired = score + min(weights[slot], weights[slot - 1]), paired | bit
            place += 1
        last = _below(offsets, _label_end(text, start))
        score += _label_score(tokens[first:last], slots[first:last], weights, stop_words)
        if score > best_score or (score == best_score and start < best):
            best, best_score = start, score
    return min(best, sentences[_below(sentences, len(text) - SNIPPET_LENGTH)])


@checked_inner
def _past_marks(text: Array, start: int) -> int:
    while start < len(text):
        end = start + 1
        while text[start] == _HASH and end < len(text) and text[end] == _HASH:
            end += 1
        if text[start] in (_SPACE, _LINE):
            start = end
        elif text[start] in (_HASH, _QUOTE, _BAR, _DASH) and end < len(text) and text[end] == _SPACE:
            start = end + 1
        else:
            break
    return start


@checked_inner
def _section_end(text: Array, last_match: int, limit: int) -> int:
    """Of the first line, from the last match's on, that a heading follows. -1 if there is none."""
    line = last_match
    while line and text[line - 1] != _LINE:
        line -= 1
    while line < limit:
        end = line
        while end < limit and text[end] != _LINE:
            end += 1
        following = end
        while following < limit and text[following] == _LINE:
            following += 1
        marks = following
        while marks < limit and text[marks] == _HASH:
            marks += 1
        if text[line] not in (_HASH, _LINE) and following < marks < limit and text[marks] == _SPACE:
            return end
        line = following
    return -1


@inner
def _write(text: Array, out: Array) -> int:
    """With runs of white space as one space, and shortened. Gives the length."""
    count, after_space = 0, True
    for point in text:
        is_space = _is_among(point, _NARROW_SPACES)
        if point >= 0x85:
            is_space = 0x2000 <= point <= 0x200A or point in _WIDE_SPACES
        out[U(count)] = point + (_SPACE - point) * is_space
        count, after_space = count + (not is_space & after_space), is_space
        if count > SNIPPET_LENGTH + 1:
            break
    count -= after_space and count > 0
    if count <= SNIPPET_LENGTH:
        return count
    for place in range(SNIPPET_LENGTH, SNIPPET_LENGTH - 31, -1):
        if out[place] == _SPACE:
            return place
    return SNIPPET_LENGTH


@inner
def _mark(tokens: Array, term: int, slots: Array, slot: int) -> int:
    count = 0
    for place in range(len(tokens)):
        is_term = tokens[place] == np.uint32(term)
        slots[place], count = slots[place] + (slot + 1) * is_term, count + is_term
    return count


@checked
def snippets(
    records: Array,
    terms: Array,
    texts: Array,
    text_offsets: Array,
    all_tokens: Array,
    all_offsets: Array,
    first_token: Array,
    title_lengths: Array,
    first_posting: Array,
    stop_words: Array,
) -> Array:
    """The code points of each record's snippet, and a line feed after it. `terms` has 32 rows at most."""
    out, written = np.empty(len(records) * (SNIPPET_LENGTH + 3), np.int32), 0
    # Their waits for memory overlap if all are asked for now.
    for record in records:
        prefetch(texts[text_offsets[record] : text_offsets[record + 1]])
        prefetch(all_tokens[first_token[record] : first_token[record + 1]])
        prefetch(all_offsets[first_token[record] : first_token[record + 1]])
    for record in records:
        text = _decoded(texts[text_offsets[record] : text_offsets[record + 1]])
        body, end = first_token[record] + title_lengths[record] + 1, first_token[record + 1]
        tokens, offsets = all_tokens[body:end], all_offsets[body:end]
        slots, weights, start = np.full(len(tokens), -1, np.int32), np.zeros(len(terms), np.int64), 0
        has_match = False
        for slot in range(len(terms)):
            term, weight = terms[slot, 0], 48
            for place in range(first_token[record], body - 1):
                weight = 12 if all_tokens[place] == term else weight
            count = _mark(tokens, term, slots, slot)
            if count:
                in_corpus = _bits(len(title_lengths) // (first_posting[term + 1] - first_posting[term]))
                weights[slot], has_match = (in_corpus + _bits(len(tokens) // count)) * weight, True
        if has_match and len(text) > SNIPPET_LENGTH:
            start = _best_start(text, tokens, offsets, slots, weights, stop_words)
        last_match = start = _past_marks(text, start)
        for place in range(_below(offsets, start), _below(offsets, start + REACH)):
            if slots[place] >= 0:
                last_match = wide(offsets[place])
        end = _section_end(text, last_match, min(start + SNIPPET_LENGTH, len(text)))
        written += _write(text[start : end if end >= 0 else start + 3 * SNIPPET_LENGTH], out[written:])
        out[written] = _LINE
        written += 1
    return out[:written]
