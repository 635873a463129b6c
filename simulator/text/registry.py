"""Text rankers by name. Each is a function from a snapshot to a `Ranker`."""

from collections.abc import Callable

from ...common.errors import Unavailable, require
from ...common.registry import Registry
from ..forgiving.ranker import WebRanker
from ..storage.snapshot import Snapshot
from .rankers import DenseRanker, FusedRanker, Ranker

RankerFactory = Callable[[Snapshot], Ranker]


def _bm25(snapshot: Snapshot) -> Ranker:
    return snapshot.rules.keyword_ranker(snapshot.text_index)


def _dense(snapshot: Snapshot, name: str = "dense") -> Ranker:
    if snapshot.text_vectors is None:
        raise Unavailable(
            f"The {name} ranker needs text vectors, and this snapshot has none. "
            "Build it with --text-encoder int8:sentence-transformers/all-MiniLM-L6-v2."
        )
    return DenseRanker(snapshot.text_vectors, snapshot.encoders["text"])


def _hybrid(snapshot: Snapshot) -> Ranker:
    return FusedRanker(_bm25(snapshot), _dense(snapshot, "hybrid"))


def _whoosh(snapshot: Snapshot) -> Ranker:
    require("whoosh", "The whoosh ranker", "whoosh")
    from .whoosh_ranker import WhooshRanker

    return WhooshRanker(snapshot.text_index, snapshot.manifest.id)


RANKERS = Registry[RankerFactory](
    "ranker", {"bm25": _bm25, "web": WebRanker, "dense": _dense, "hybrid": _hybrid, "whoosh": _whoosh}
)
