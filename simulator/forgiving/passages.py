"""Cut a page into passages, which are its sentences, headings and rows. A snippet is a run of them."""

import re
from collections.abc import Iterator

from ...corpus.words import WORD, shorten
from ..text.snippet_rules import SNIPPET_LENGTH

_END = re.compile(r"\n+|(?<=[^A-Z][.!?]) +(?![a-z0-9])|(?<=[。！？])")
_LINE_MARKS = re.compile(
    r"^ *(?:(?:```|~~~).*|(?:\|? *:?-{3,}:? *)+\|?|([*_=]) ?(?:\1 ?){2,})$|^ *(?:(?:#{1,6}|[>*+|-]) +)+| \|$",
    re.MULTILINE,
)
_LINK = re.compile(r"!?\[([^\[\]\n]{0,500})\]\([^()\n]{0,2000}\)")
_EMPHASIS = re.compile(
    r"(?<![A-Za-z0-9*_])(\*{1,3}|_{1,2}|~~|`+)(?![ *_])([^\n]{1,500}?)(?<! )\1(?![A-Za-z0-9])"
)
_HEADING = re.compile(r"^#{1,6} +(.*?)[:.]? *$(?=\n+[^\n])", re.MULTILINE)
_CELL_WALL = re.compile(r" \|(?: +\|)* ")
_LABEL = re.compile(r"([^:·]{2,60}): .")
_ESCAPE = re.compile(r"\\([][\\`*_#|>~-])")
_LEAST_PIECE, _LONGEST_LATER, _GAP = 60, 100, " ... "


def plain(markdown: str) -> str:
    """Without Markdown's marks. A heading becomes the label of what follows, and dots part the cells."""
    text = _LINE_MARKS.sub(
        "", _HEADING.sub(lambda found: found[1] + ":" * (found[1][-1:] not in "?!"), markdown)
    )
    text = _LINK.sub(r"\1", text)
    for _ in range(2):  # One kind of emphasis may lie inside another.
        text = _EMPHASIS.sub(r"\2", text)
    return _ESCAPE.sub(r"\1", _CELL_WALL.sub(" · ", text))


def passages(text: str) -> Iterator[tuple[int, str]]:
    """Each with its offset in the page's text.

    The label in "Capital: Lima" is a passage too, since a question is more like the label than the value.
    A number by itself means nothing, so it is no passage.
    """
    start = 0
    for end, following in (*(found.span() for found in _END.finditer(text)), (len(text), 0)):
        while start < end:
            piece = shorten(text[start : min(end, start + SNIPPET_LENGTH + 1)], SNIPPET_LENGTH)
            words = " ".join(plain(piece).split())
            if any(not (word.isascii() and word.isdigit()) for word in WORD.findall(words)):
                yield start, words
                if label := _LABEL.match(words):
                    yield start, f"{label[1]}:"
            start += len(piece)
        start = following


def snippet(text: str, starts: list[int]) -> str:
    """The passages at these offsets, as far as there is room. The first is never cut for another."""
    spans: list[tuple[int, int]] = []
    pieces: list[str] = []
    for start in starts:
        room = SNIPPET_LENGTH - sum(len(each) + len(_GAP) for each in pieces)
        if room >= _LEAST_PIECE and not any(first <= start < end for first, end in spans):
            # A label or a heading says nothing without what follows it.
            limit = _limit(start, spans)
            ends = (each.end() for each in _END.finditer(text, start, limit))
            end = next((at for at in ends if len(_shown(text, start, at)) >= _LEAST_PIECE), limit)
            pieces.append(shorten(_shown(text, start, end), _LONGEST_LATER if spans else SNIPPET_LENGTH))
            spans.append((start, end))
    start, _ = spans[-1]
    return shorten(_GAP.join([*pieces[:-1], _shown(text, start, _limit(start, spans))]), SNIPPET_LENGTH)


def _limit(start: int, shown: list[tuple[int, int]]) -> int:
    return min([start + 8 * SNIPPET_LENGTH, *(first for first, _ in shown if first > start)])


def _shown(text: str, start: int, end: int) -> str:
    return " ".join(plain(text[start:end]).split())
