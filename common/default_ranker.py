"""The ranker of a caller who chose none."""


class _Unchosen(str):
    """It equals "bm25", which released signatures have as their default."""


UNCHOSEN: str = _Unchosen("bm25")
"""As a `ranker` argument, it stands for the one that the snapshot's recipe names, or else for bm25."""


def is_unchosen(ranker: object) -> bool:
    return isinstance(ranker, _Unchosen)
