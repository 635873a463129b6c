"""Cut and join a page's passages without breaking or repeating a fact."""

from ..corpus.words import SENTENCE_END, one_line, shorten, spaced_words
from ..simulator import ImageHit


def whole_sentences(text: str, length: int) -> str:
    """As many from the start as fit. One that is too long by itself is cut, and marked so."""
    text = one_line(text)
    if len(text) <= length:
        return text
    ends = [each.start() for each in SENTENCE_END.finditer(text, 0, length + 1)]
    return text[: ends[-1]] if ends else f"{shorten(text, length - 4)} ..."


def without_repeats(first: str, rest: str) -> str:
    """The sentences of `rest` that `first` does not hold."""
    known = spaced_words(first)
    return " ".join(each for each in SENTENCE_END.split(rest) if spaced_words(each) not in known)


def snippet_and_lead(snippet: str, lead: str, length: int) -> str:
    """The passage that fits the query, and the page's start, each said once."""
    if spaced_words(snippet) in spaced_words(shorten(lead, length)):
        return lead
    return " ... ".join(filter(None, (snippet, without_repeats(snippet, lead))))


def caption_of(hit: ImageHit) -> str:
    """A hit's title is cut at a fixed length. Where it is the start of the caption, this is all of that."""
    return hit.caption if hit.caption.startswith(hit.title) else hit.title
