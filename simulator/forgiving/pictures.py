"""Score pictures by their pixels, their captions, the pages that show them and the entities that own them."""

import numpy as np

from ...corpus.tables import Array
from ..storage.snapshot import Snapshot
from ..text.grammar import plain_query
from ..text.index import TextIndex
from ..text.query import Query
from .index import rarity
from .names import PICTURE, Entities

_ONE = 1000
_PIXELS, _CAPTION, _PAGE, _ENTITY = 100, 120, 90, 40
_FEW = 8
"""What the pages of more pictures than this have in common says less and less of each."""


def picture_scores(
    snapshot: Snapshot, entities: Entities, query: Query, pixels: Array, allowed: Array
) -> Array:
    (pages, pictures), captions = snapshot.corpus, snapshot.caption_index
    mentions = entities.mentioned_in(query.text)
    wordings = [query] + [
        plain_query(query.text[: each.start] + name + query.text[each.end :])
        for each in mentions[:1]
        for name in entities.other_names(each)
    ]
    by_caption, by_page = (
        np.max([_coverage(index, each) for each in wordings], axis=0)
        for index in (captions, snapshot.text_index)
    )
    shown = np.zeros(len(pictures), np.int64)
    placed = np.repeat(np.arange(len(pictures)), np.diff(pictures.first_placement))
    np.maximum.at(shown, placed, (by_page * pages.latest)[captions.facts.placed_on])
    ordered = np.sort(shown[allowed])
    as_good = len(ordered) - ordered.searchsorted(shown)
    scores = _CAPTION * by_caption + _PAGE * shown * _FEW // np.maximum(as_good, _FEW)
    scores += _PIXELS * _ONE * pixels.astype(np.int64) // max(int((pixels * allowed).max(initial=0)), 1)
    for entity in {entity for each in mentions for entity, _ in each.entities}:
        scores += _ENTITY * _ONE * np.isin(pictures.groups, entities.records(entity, PICTURE))
    # Of two captions that have the same words, the shorter is more about them.
    words = captions.scores(query)
    return np.asarray(scores + 4 * by_caption * words // max(int(words.max(initial=0)), 1))


def _coverage(index: TextIndex, query: Query) -> Array:
    """The square of each record's share of the words, by their rarity. Half of a name is worth little."""
    held, total = np.zeros(len(index), np.int64), 0
    for word in dict.fromkeys(query.text.split()[:32]):
        alone = plain_query(word)
        if set(alone.terms) & set(query.terms):
            has_it = index.scores(alone) > 0
            weight = rarity(int(has_it.sum()), len(index))
            held += weight * has_it
            total += weight
    return np.asarray(_ONE * held**2 // max(total, 1) ** 2)
