"""Read a page for a goal."""

import re
from collections import Counter

from ...corpus.records import Page
from ...corpus.words import SENTENCE_END, folded_words, one_line, shorten, spaced_words
from ...simulator.text.terms import ranking_terms, terms_of
from ..models.json_replies import Reply, shape, text
from ..models.model import Model
from .settings import Settings

_EVIDENCE_LENGTH, _BRIEF_EVIDENCE_LENGTH, _LONGEST_PIECE = 1500, 400, 400
_LONGEST_QUOTATION = 4000


def passages_for(goal: str, page_text: str, length: int) -> str:
    """The sentences with the goal's rarest words, each with the one that follows, in the page's order."""
    if len(page_text) <= length:
        return page_text
    lines = filter(None, map(one_line, page_text.splitlines()))
    pieces = [
        shorten(each, min(_LONGEST_PIECE, length - 1)) for line in lines for each in SENTENCE_END.split(line)
    ]
    wanted = set(ranking_terms(terms_of(goal)))
    found = [wanted.intersection(terms_of(each)) for each in pieces]
    counts = Counter(term for each in found for term in each)
    own = [sum((len(pieces) // counts[term]).bit_length() for term in each) for each in found]
    # Facts follow their labels.
    scores = [3 * score + 2 * before for score, before in zip(own, [0, *own], strict=False)]
    kept = []
    for place in sorted(range(len(pieces)), key=lambda place: -scores[place]):
        if (length := length - len(pieces[place]) - 1) < 0:
            break
        kept.append(place)
    return "\n".join(pieces[place] for place in sorted(kept))


def read_for(goal: str, page: Page, model: Model, settings: Settings, version: int) -> dict[str, str]:
    """The evidence is always the page's own words."""
    picked = passages_for(goal, page.text, _BRIEF_EVIDENCE_LENGTH if settings.brief else _EVIDENCE_LENGTH)
    if settings.reader == "passages" or not page.text:
        return {"evidence": picked}
    held_to, kept, max_tokens = (
        (300, 500, 1024) if version == 1 else (_LONGEST_QUOTATION, _LONGEST_QUOTATION, 2048)
    )
    reading = shape(
        {"evidence": text("the words that matter, copied exactly", held_to), "summary": text("what they say")}
    )
    prompt = (
        f"Page: {page.title}\n{passages_for(goal, page.text, settings.page_characters)}\n\n"
        f"Goal: {goal}\n\nFind what this page says on the goal. Reply with JSON alone: {reading.example}"
    )
    pattern = reading.pattern if settings.constrain else None
    reply = Reply(model.reply(prompt, max_tokens=max_tokens, pattern=pattern).said)
    quoted = reply.text("evidence", kept)
    is_quote = quoted and (quoted in one_line(page.text) if version == 1 else _is_quoted(quoted, page.text))
    return {"evidence": quoted if is_quote else picked, "summary": reply.text("summary")}


def _is_quoted(quoted: str, page_text: str) -> bool:
    """Each of its passages must be on the page, word for word. The page's Markdown marks may be left out."""
    passages = (each for part in re.split(r"\[?(?:\.\.\.|…)\]?", quoted) for each in SENTENCE_END.split(part))
    wanted, page = [spaced_words(each) for each in passages if folded_words(each)], spaced_words(page_text)
    return bool(wanted) and all(each in page for each in wanted)
