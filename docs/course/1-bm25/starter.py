"""Assignment 1: BM25 ranking."""

K1, B = 1.2, 0.75


def tokenize(text: str) -> list[str]:
    return text.split()


def scores(documents: list[str], query: str) -> list[float]:
    """For now, how often the query's terms occur in each document."""
    return [sum(tokenize(document).count(term) for term in tokenize(query)) for document in documents]


def rank(documents: list[str], query: str, k: int) -> list[int]:
    raise NotImplementedError
